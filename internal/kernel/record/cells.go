package record

import (
	"math"

	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

// Cell is a converted value. A document is converted into cells before it is stored, since
// a vector's rows are written once, while a field may come twice and an array may fail half way.
type Cell struct {
	Present bool
	// The fields of a struct are adjacent cells from First on. The Count elements of an array, or
	// keys of a map, are linked by Next. A key's value is in the cell after it.
	First, Count, Next int
	Bits               vector.Int128
	Text               string
}

// Cells holds the values of one document.
type Cells []Cell

// Integer returns a cell for any type that is held as one, if ok.
func Integer[T int32 | int64](n T, ok bool) (Cell, bool) {
	return Cell{Present: true, Bits: vector.Int128From(int64(n))}, ok
}

// Float returns a cell for a float or a double.
func Float(f float64) Cell { return Cell{Present: true, Bits: vector.Int128{Lo: math.Float64bits(f)}} }

// Store writes the value of a cell to a row.
func (cells Cells) Store(t types.Type, at int, v *vector.Vector, row int) {
	c := &cells[at]
	if !c.Present {
		v.SetNull(row)
		return
	}
	switch t := t.(type) {
	case types.Atomic:
		storeAtomic(t, c, v, row)
	case *types.Struct:
		for i, field := range t.Fields {
			cells.Store(field.Type, c.First+i, v.Children[i], row)
		}
	case *types.Array:
		offset := v.SetList(row, c.Count)
		for i, at := 0, c.First; i < c.Count; i, at = i+1, cells[at].Next {
			cells.Store(t.Elem, at, v.Children[0], offset+i)
		}
	case *types.Map:
		offset, entries := v.SetList(row, c.Count), v.Children[0].Children
		for i, at := 0, c.First; i < c.Count; i, at = i+1, cells[at].Next {
			entries[0].SetString(offset+i, cells[at].Text)
			cells.Store(t.Value, at+1, entries[1], offset+i)
		}
	case types.YearMonthInterval:
		storeAtomic(types.Int, c, v, row)
	case types.DayTimeInterval, types.Time:
		storeAtomic(types.Long, c, v, row)
	case types.Decimal:
		switch {
		case t.Precision <= 4:
			storeAtomic(types.Short, c, v, row)
		case t.Precision <= 9:
			storeAtomic(types.Int, c, v, row)
		case t.Precision <= 18:
			storeAtomic(types.Long, c, v, row)
		default:
			vector.Output[vector.Int128](v)[row] = c.Bits
		}
	}
}

func storeAtomic(t types.Atomic, c *Cell, v *vector.Vector, row int) {
	switch bits := c.Bits.Lo; t {
	case types.String, types.Binary, types.Variant:
		v.SetString(row, c.Text)
	case types.Boolean, types.Void:
		vector.Output[bool](v)[row] = bits != 0
	case types.Byte:
		vector.Output[int8](v)[row] = int8(bits)
	case types.Short:
		vector.Output[int16](v)[row] = int16(bits)
	case types.Int, types.Date:
		vector.Output[int32](v)[row] = int32(bits)
	case types.Long, types.Timestamp, types.TimestampNTZ:
		vector.Output[int64](v)[row] = int64(bits)
	case types.Float:
		vector.Output[float32](v)[row] = float32(math.Float64frombits(bits))
	case types.Double:
		vector.Output[float64](v)[row] = math.Float64frombits(bits)
	case types.CalendarInterval:
		vector.Output[vector.Interval](v)[row] = vector.Interval{Months: int32(c.Bits.Hi >> 32),
			Days: int32(c.Bits.Hi), Micros: int64(bits)}
	}
}
