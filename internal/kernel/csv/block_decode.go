package csv

import (
	"slices"

	"github.com/iskra-data/iskra/internal/kernel/datetime"
	"github.com/iskra-data/iskra/internal/kernel/number"
	"github.com/iskra-data/iskra/internal/kernel/word"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

// cell is a place in a Decoder's output.
type cell struct{ column, row int }

// DecodeBlock stores the records of b from the row first on, and returns how many it has stored.
// It stops before one with a value that is not valid. order, unless it is nil, has the place of each field in a record.
func (d *Decoder) DecodeBlock(b *Block, order []int, first int) (rows int) {
	fieldOf := func(c *Column) int {
		if order != nil {
			return order[c.Field]
		}
		return c.Field
	}
	// Nothing makes a null valid again, so nulls and texts wait until the number of rows is known.
	rows, d.nulls = b.Rows, d.nulls[:0]
	for i := range d.columns {
		if c := &d.columns[i]; c.Field != Corrupt && d.stores[i] != nil {
			rows = d.convertColumn(b, i, fieldOf(c), first, rows)
		}
	}
	for _, null := range d.nulls {
		if null.row < first+rows {
			d.out[null.column].SetNull(null.row)
		}
	}
	for i := range d.columns {
		if c := &d.columns[i]; c.Field == Corrupt {
			for row := range rows {
				d.out[i].SetNull(first + row)
			}
		} else if d.stores[i] == nil {
			b.copyTexts(d.out[i], fieldOf(c), first, rows)
		}
	}
	return rows
}

// convertColumn returns the number of rows before the first value that is not valid.
func (d *Decoder) convertColumn(b *Block, column, field, first, rows int) int {
	c, o := &d.columns[column], b.splitter.o
	for row := 0; row < rows; row++ {
		if d.usual[column] {
			if row = (run{b, field, row, rows, first}).convertUsual(c.Type, d.out[column]); row == rows {
				break
			}
		}
		stored, ok := false, true
		if text := b.value(row*b.width + field); text != o.Null {
			stored, ok = d.store(column, first+row, text)
		}
		if !ok {
			return row
		}
		if !stored {
			d.nulls = append(d.nulls, cell{column, first + row})
		}
	}
	return rows
}

// keepsUsual reports whether the options leave the usual spelling of a type's values its usual meaning.
func (o *Options) keepsUsual(t types.Type) bool {
	hasDigit := func(text string) bool {
		return slices.ContainsFunc([]byte(text), func(c byte) bool { return c-'0' <= 9 })
	}
	switch _, isDecimal := t.(types.Decimal); {
	case hasDigit(o.Null):
		return false
	case isDecimal:
		return o.IsDefault()
	case t == types.Double:
		return !hasDigit(o.nan) && !hasDigit(o.positiveInf) && !hasDigit(o.negativeInf)
	case t == types.Date:
		return o.Date.Parser == nil
	case t == types.Timestamp:
		return o.Timestamp.Parser == nil
	}
	return t == types.Int || t == types.Long
}

// run is one field of the rows of a block from row to before end. They go to the output from first + row on.
type run struct {
	b                      *Block
	field, row, end, first int
}

// convertUsual stores values for as long as they have their usual spelling, and returns the row at which it stops.
func (r run) convertUsual(t types.Type, v *vector.Vector) int {
	b, row := r.b, r.row
	switch t {
	case types.Int:
		return convertDecimals[int32](r, v, 9, 0)
	case types.Long:
		return convertDecimals[int64](r, v, 18, 0)
	case types.Double:
		for out := vector.Output[float64](v)[r.first:]; row < r.end; row++ {
			p, ok := number.ScanPlain(b.inner(row*b.width + r.field))
			if ok {
				out[row], ok = p.Double()
			}
			if !ok {
				break
			}
		}
	case types.Date:
		for out, ok := vector.Output[int32](v)[r.first:], false; row < r.end; row++ {
			if out[row], ok = datetime.ScanDate(vector.AsString(b.inner(row*b.width + r.field))); !ok {
				break
			}
		}
	case types.Timestamp:
		for out, ok := vector.Output[int64](v)[r.first:], false; row < r.end; row++ {
			if out[row], ok = datetime.ScanTimestamp(vector.AsString(b.inner(row*b.width+r.field)), b.splitter.o.Zone); !ok {
				break
			}
		}
	}
	switch t, isDecimal := t.(types.Decimal); {
	case !isDecimal || t.Precision > 18:
		return row
	case t.Precision > 9:
		return convertDecimals[int64](r, v, t.Precision, t.Scale)
	case t.Precision > 4:
		return convertDecimals[int32](r, v, t.Precision, t.Scale)
	default:
		return convertDecimals[int16](r, v, t.Precision, t.Scale)
	}
}

func convertDecimals[T int16 | int32 | int64](r run, v *vector.Vector, precision, scale int) int {
	b, out := r.b, vector.Output[T](v)[r.first:]
	for row := r.row; row < r.end; row++ {
		if scale == 0 && precision >= 8 {
			if row = convertDigits(run{b, r.field, row, r.end, r.first}, out); row == r.end {
				break
			}
		}
		p, ok := number.ScanPlain(b.inner(row*b.width + r.field))
		if !ok {
			return row
		}
		n, ok := p.Decimal(precision, scale)
		if !ok {
			return row
		}
		out[row] = T(n)
	}
	return r.end
}

// convertDigits is convertUsual for up to eight digits with no sign, which most integers are.
func convertDigits[T int16 | int32 | int64](r run, out []T) int {
	text, ends, width := r.b.text, r.b.ends, r.b.width
	for row, at := r.row, r.row*width+r.field; row < r.end; row, at = row+1, at+width {
		start := int(ends[at]) + 1
		w, n := word.Load(text, start), int(ends[at+1])-start
		if n == 0 || word.Digits(w) != n {
			return row
		}
		out[row] = T(word.Number(w, n))
	}
	return r.end
}

func (b *Block) copyTexts(out *vector.Vector, field, first, rows int) {
	o := b.splitter.o
	for row, at := 0, field; row < rows; row, at = row+1, at+b.width {
		if text := b.text[b.ends[at]+1 : b.ends[at+1]]; len(text) > 0 && text[0] > ' ' && text[0] != o.Quote &&
			text[len(text)-1] > ' ' && string(text) != o.Null {
			out.SetFromBuffer(first+row, text)
		} else if value := b.value(at); value != o.Null {
			out.SetString(first+row, value)
		} else {
			out.SetNull(first + row)
		}
	}
}
