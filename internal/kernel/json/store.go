package json

import (
	"math"

	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

// Store writes the nth row of the last document to a row of columns: one for each field
// of a struct, or a single one for an array or a map.
func (d *Decoder) Store(nth int, columns []*vector.Vector, row int) {
	root, at := d.schema.root, d.rows[nth]
	if root.index == nil {
		d.store(root, at, columns[0], row)
		return
	}
	for i, column := range columns {
		switch {
		case i == d.schema.corrupt && d.fault.Reason != "":
			column.SetString(row, d.src)
		case d.cells[at].present:
			d.store(root.children[i], d.cells[at].first+i, column, row)
		default:
			column.SetNull(row)
		}
	}
}

func (d *Decoder) store(n *node, at int, v *vector.Vector, row int) {
	c := &d.cells[at]
	if !c.present {
		v.SetNull(row)
		return
	}
	switch t := n.t.(type) {
	case types.Atomic:
		storeAtomic(t, c, v, row)
	case *types.Struct:
		for i, field := range n.children {
			d.store(field, c.first+i, v.Children[i], row)
		}
	case *types.Array:
		offset := v.SetList(row, c.count)
		for i, at := 0, c.first; i < c.count; i, at = i+1, d.cells[at].next {
			d.store(n.children[0], at, v.Children[0], offset+i)
		}
	case *types.Map:
		offset, entries := v.SetList(row, c.count), v.Children[0].Children
		for i, at := 0, c.first; i < c.count; i, at = i+1, d.cells[at].next {
			entries[0].SetString(offset+i, d.cells[at].text)
			d.store(n.children[0], at+1, entries[1], offset+i)
		}
	case types.YearMonthInterval:
		storeAtomic(types.Int, c, v, row)
	case types.DayTimeInterval:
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
			vector.Output[vector.Int128](v)[row] = c.bits
		}
	}
}

func storeAtomic(t types.Atomic, c *cell, v *vector.Vector, row int) {
	switch bits := c.bits.Lo; t {
	case types.String, types.Binary:
		v.SetString(row, c.text)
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
		vector.Output[vector.Interval](v)[row] = vector.Interval{Months: int32(c.bits.Hi >> 32),
			Days: int32(c.bits.Hi), Micros: int64(bits)}
	}
}
