package csv

import (
	"fmt"
	"slices"

	"github.com/iskra-data/iskra/internal/kernel/datetime"
	"github.com/iskra-data/iskra/internal/kernel/interval"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// Corrupt, as a Column's Field, stands for the text of a malformed record.
const Corrupt = -1

// Column says where a Decoder finds one of its output columns.
type Column struct {
	Name string
	Type types.Type
	// Field is a position in the record, or Corrupt.
	Field int
	// Respell, if set, appends the usual spelling of a value to buf. Appending nothing means null.
	Respell func(buf []byte, text string) ([]byte, bool)
	// KeepsUsual says that Respell would not change a value in its usual spelling.
	KeepsUsual bool
}

// Columns returns the columns of schema, and the number of fields that a record should have.
func Columns(o *Options, schema *types.Struct) (columns []Column, width int, err error) {
	for _, f := range schema.Fields {
		c := Column{Name: f.Name, Type: f.Type, Field: width}
		if err := o.CheckColumn(f); err != nil {
			return nil, 0, err
		}
		switch {
		case f.Name == o.CorruptColumn:
			c.Field = Corrupt
		case f.Type == types.Variant:
			return nil, 0, sparkerr.Unsupported("reading CSV as a variant")
		case coerce.IsNested(f.Type) || f.Type == types.Void || coerce.Is[types.Time](f.Type):
			return nil, 0, sparkerr.New("UNSUPPORTED_DATATYPE", "CSV cannot hold the column %s of the type %s.", f.Name, types.SQL(f.Type))
		default:
			width++
		}
		columns = append(columns, c)
	}
	return columns, width, o.CheckReading()
}

// Fault says why a record is malformed. It is valid until the Decoder's next call.
type Fault struct {
	// Column is nil where the record as a whole is at fault.
	Column *Column
	Value  string
	// Fields is the number of fields that the record has, and Width the number that it should.
	Fields, Width int
	// Unclosed says that the record ends inside quotes.
	Unclosed bool
	problem  string
}

func (f *Fault) Error() string {
	switch {
	case f.problem != "":
		return f.problem
	case f.Column != nil:
		return fmt.Sprintf("%.100q in column %d (%s) is not a valid %s", f.Value, f.Column.Field+1, f.Column.Name, types.SQL(f.Column.Type))
	case f.Fields < f.Width:
		return fmt.Sprintf("column %d is missing: the record has %d of %d fields", f.Fields+1, f.Fields, f.Width)
	}
	return fmt.Sprintf("column %d is one too many: the record has %d fields, not %d", f.Width+1, f.Fields, f.Width)
}

// PastLimit reports whether f, which may be nil, breaks a limit in the options. That is an error in every mode.
func (f *Fault) PastLimit() bool { return f != nil && (f.problem == tooLong || f.problem == tooWide) }

// Decoder converts records into rows of vectors.
type Decoder struct {
	// AnyWidth accepts records with too few or too many fields. Padded accepts surplus fields that are empty.
	AnyWidth, Padded bool

	splitter Splitter
	columns  []Column
	width    int
	out      []*vector.Vector
	// stores has nil for a column of text.
	stores  []func(row int, text string) bool
	fault   Fault
	respelt []byte
	// For blocks, usual says which columns can take values in their usual spelling as they are.
	usual []bool
	nulls []cell
}

// NewDecoder returns a Decoder for records of width fields.
func NewDecoder(o *Options, columns []Column, width int) *Decoder {
	d := &Decoder{splitter: Splitter{o: o}, columns: columns, width: width}
	for _, c := range columns {
		d.usual = append(d.usual, (c.Respell == nil || c.KeepsUsual) && o.keepsUsual(c.Type))
	}
	return d
}

// Bind sets the vectors that Decode fills, one for each column.
func (d *Decoder) Bind(out []*vector.Vector) {
	d.out, d.stores = out, d.stores[:0]
	for i, c := range d.columns {
		d.stores = append(d.stores, d.splitter.o.storer(c.Type, out[i]))
	}
}

// Split returns the fields of record, for Decode and Check.
func (d *Decoder) Split(record string) []string { return d.splitter.Split(record) }

// Decode stores record in a row, as PERMISSIVE does: what is missing or not valid is null.
// It returns the first fault, if there is one.
func (d *Decoder) Decode(record string, row int) *Fault {
	return d.DecodeFields(record, d.Split(record), row)
}

// DecodeFields is Decode for the record that was last split.
func (d *Decoder) DecodeFields(record string, fields []string, row int) *Fault {
	fault, corrupt, null := d.checkShape(fields), -1, d.splitter.o.Null
	for i := range d.columns {
		c, out := &d.columns[i], d.out[i]
		switch {
		case c.Field == Corrupt:
			corrupt = i
		case c.Field >= len(fields) || fields[c.Field] == null:
			out.SetNull(row)
		case d.stores[i] == nil:
			out.SetString(row, fields[c.Field])
		default:
			stored, ok := d.store(i, row, fields[c.Field])
			if !stored {
				out.SetNull(row)
			}
			if !ok && fault == nil {
				fault = d.badValue(c, fields)
			}
		}
	}
	if corrupt >= 0 && fault != nil {
		d.out[corrupt].SetString(row, record)
	} else if corrupt >= 0 {
		d.out[corrupt].SetNull(row)
	}
	return fault
}

// Check returns the fault that DecodeFields would, and leaves the row free to be written.
func (d *Decoder) Check(fields []string, row int) *Fault {
	if fault := d.checkShape(fields); fault != nil {
		return fault
	}
	for i := range d.columns {
		if c := &d.columns[i]; d.stores[i] != nil && c.Field < len(fields) && fields[c.Field] != d.splitter.o.Null {
			if _, ok := d.store(i, row, fields[c.Field]); !ok {
				return d.badValue(c, fields)
			}
		}
	}
	return nil
}

func (d *Decoder) store(column, row int, text string) (stored, ok bool) {
	if respell := d.columns[column].Respell; respell != nil {
		if d.respelt, ok = respell(d.respelt[:0], text); !ok || len(d.respelt) == 0 {
			return false, ok
		}
		text = vector.AsString(d.respelt)
	}
	ok = d.stores[column](row, text)
	return ok, ok
}

func (d *Decoder) badValue(c *Column, fields []string) *Fault {
	d.fault = Fault{Column: c, Value: fields[c.Field], Unclosed: d.splitter.unclosed}
	return &d.fault
}

func (d *Decoder) checkShape(fields []string) *Fault {
	fits := len(fields) == d.width || d.AnyWidth || d.Padded && len(fields) > d.width &&
		!slices.ContainsFunc(fields[d.width:], func(field string) bool { return field != d.splitter.o.Null })
	if fits && d.splitter.problem == "" {
		return nil
	}
	d.fault = Fault{Fields: len(fields), Width: d.width, Unclosed: d.splitter.unclosed, problem: d.splitter.problem}
	return &d.fault
}

// Unclosed reports whether the last record ended inside quotes.
func (d *Decoder) Unclosed() bool { return d.splitter.unclosed }

func into[T vector.Scalar](v *vector.Vector, parse func(string) (T, bool)) func(int, string) bool {
	values := vector.Output[T](v)
	return func(row int, text string) (ok bool) {
		values[row], ok = parse(text)
		return ok
	}
}

// storer returns the function that converts a text and stores it in a row of v.
func (o *Options) storer(t types.Type, v *vector.Vector) func(row int, text string) bool {
	switch t := t.(type) {
	case types.Decimal:
		switch {
		case t.Precision <= 4:
			return into(v, shortDecimal[int16](o, t))
		case t.Precision <= 9:
			return into(v, shortDecimal[int32](o, t))
		case t.Precision <= 18:
			return into(v, shortDecimal[int64](o, t))
		}
		return into(v, func(s string) (vector.Int128, bool) { return o.parseDecimal(s, t) })
	case types.Time:
		return into(v, datetime.ParseTime) // the name of a partition
	case types.YearMonthInterval:
		return into(v, func(s string) (int32, bool) { n, err := interval.ParseYearMonth(s, t); return n, err == nil })
	case types.DayTimeInterval:
		return into(v, func(s string) (int64, bool) { n, err := interval.ParseDayTime(s, t); return n, err == nil })
	default:
	}
	switch t {
	case types.CalendarInterval:
		return into(v, func(s string) (vector.Interval, bool) { n, err := interval.ParseCalendar(s); return n, err == nil })
	case types.Boolean:
		return into(v, parseBool)
	case types.Byte:
		return into(v, parseNarrow[int8])
	case types.Short:
		return into(v, parseNarrow[int16])
	case types.Int:
		return into(v, parseNarrow[int32])
	case types.Long:
		return into(v, ParseInt)
	case types.Float:
		return into(v, func(s string) (float32, bool) { f, ok := o.parseFloat(s, 32); return float32(f), ok })
	case types.Double:
		return into(v, func(s string) (float64, bool) { return o.parseFloat(s, 64) })
	case types.Date:
		return into(v, o.ParseDate)
	case types.Timestamp:
		return into(v, o.ParseTimestamp)
	case types.TimestampNTZ:
		return into(v, o.ParseTimestampNTZ)
	}
	return nil
}

func shortDecimal[T int16 | int32 | int64](o *Options, t types.Decimal) func(string) (T, bool) {
	return func(s string) (T, bool) {
		n, ok := o.parseDecimal(s, t)
		return T(n.Lo), ok
	}
}
