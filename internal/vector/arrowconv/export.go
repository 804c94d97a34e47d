// Package arrowconv copies between Arrow's arrays and vectors, with Spark's mapping of types.
package arrowconv

import (
	"math"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/iskra-data/iskra/internal/engine"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

var atomicTypes = map[types.Type]arrow.DataType{
	types.Void:             arrow.Null,
	types.Boolean:          arrow.FixedWidthTypes.Boolean,
	types.Byte:             arrow.PrimitiveTypes.Int8,
	types.Short:            arrow.PrimitiveTypes.Int16,
	types.Int:              arrow.PrimitiveTypes.Int32,
	types.Long:             arrow.PrimitiveTypes.Int64,
	types.Float:            arrow.PrimitiveTypes.Float32,
	types.Double:           arrow.PrimitiveTypes.Float64,
	types.String:           arrow.BinaryTypes.String,
	types.Binary:           arrow.BinaryTypes.Binary,
	types.Date:             arrow.FixedWidthTypes.Date32,
	types.Timestamp:        &arrow.TimestampType{Unit: arrow.Microsecond, TimeZone: "UTC"},
	types.TimestampNTZ:     &arrow.TimestampType{Unit: arrow.Microsecond},
	types.Variant:          variantType,
	types.CalendarInterval: arrow.FixedWidthTypes.MonthDayNanoInterval,
}

// ExportSchema returns schema in Arrow's terms.
func ExportSchema(schema *types.Struct) *arrow.Schema {
	return arrow.NewSchema(exportFields(schema), nil)
}

func exportFields(t *types.Struct) []arrow.Field {
	fields := make([]arrow.Field, len(t.Fields))
	for i, f := range t.Fields {
		fields[i] = exportField(f.Name, f.Type, f.Nullable)
	}
	return fields
}

func exportField(name string, t types.Type, nullable bool) arrow.Field {
	f := arrow.Field{Name: name, Nullable: nullable || t == types.Void}
	switch t := t.(type) {
	case types.Decimal:
		f.Type = &arrow.Decimal128Type{Precision: int32(t.Precision), Scale: int32(t.Scale)}
	case types.Time:
		f.Type = arrow.FixedWidthTypes.Time64ns
	case types.YearMonthInterval:
		f.Type = arrow.FixedWidthTypes.MonthInterval
	case types.DayTimeInterval:
		f.Type = arrow.FixedWidthTypes.Duration_us
	case *types.Array:
		f.Type = arrow.ListOfField(exportField("element", t.Elem, t.ContainsNull))
	case *types.Map:
		m := arrow.MapOf(exportField("key", t.Key, false).Type, exportField("value", t.Value, true).Type)
		m.SetItemNullable(t.ValueContainsNull || t.Value == types.Void)
		f.Type = m
	case *types.Struct:
		f.Type = arrow.StructOf(exportFields(t)...)
	default:
		f.Type = atomicTypes[t]
	}
	return f
}

// Export copies b, whose columns are those of a schema from [ExportSchema].
func Export(schema *arrow.Schema, b *vector.Batch) (arrow.RecordBatch, error) {
	rows := make([]int, b.Len)
	for i := range rows {
		rows[i] = i
	}
	columns := make([]arrow.Array, len(b.Columns))
	for i, v := range b.Columns {
		data, err := export(schema.Field(i).Type, v, rows)
		if err != nil {
			return nil, err
		}
		columns[i] = array.MakeFromData(data)
	}
	return array.NewRecordBatch(schema, columns, int64(b.Len)), nil
}

// export copies the given rows of v. The buffers are Go's, so nothing needs to be released.
func export(t arrow.DataType, v *vector.Vector, rows []int) (arrow.ArrayData, error) {
	if t.ID() == arrow.NULL {
		return array.NewData(t, len(rows), []*memory.Buffer{nil}, nil, len(rows), 0), nil
	}
	buffers, nulls := []*memory.Buffer{nil}, 0
	if v.HasNulls() {
		buffers[0], nulls = bitmap(rows, func(row int) bool { return !v.IsNull(row) })
	}
	values, children, err := exportValues(t, v, rows)
	if err != nil {
		return nil, err
	}
	return array.NewData(t, len(rows), append(buffers, values...), children, nulls, 0), nil
}

func exportValues(t arrow.DataType, v *vector.Vector, rows []int) (buffers []*memory.Buffer, children []arrow.ArrayData, err error) {
	var values *memory.Buffer
	switch t.ID() {
	case arrow.STRUCT:
		if isVariant(t) {
			v, rows = variantParts(v, rows)
		}
		children, err = exportChildren(t, v, rows)
		return nil, children, err
	case arrow.LIST, arrow.MAP:
		offsets, elements := make([]int32, len(rows)+1), []int(nil)
		for i, row := range rows {
			if !v.IsNull(row) {
				for offset, n := v.List(row); n > 0; offset, n = offset+1, n-1 {
					elements = append(elements, offset)
				}
			}
			offsets[i+1] = int32(len(elements))
		}
		if len(elements) > math.MaxInt32 {
			return nil, nil, errTooLarge
		}
		children, err = exportChildren(t, v, elements)
		values = memory.NewBufferBytes(arrow.GetBytes(offsets))
	case arrow.STRING, arrow.BINARY:
		buffers, err = exportTexts(v, rows)
		return buffers, nil, err
	case arrow.BOOL:
		bools := vector.Slice[bool](v)
		values, _ = bitmap(rows, func(row int) bool { return !v.IsNull(row) && bools[row] })
	case arrow.INT8:
		values = gather(v, rows, same[int8])
	case arrow.INT16:
		values = gather(v, rows, same[int16])
	case arrow.INT32, arrow.DATE32, arrow.INTERVAL_MONTHS:
		values = gather(v, rows, same[int32])
	case arrow.FLOAT32:
		values = gather(v, rows, same[float32])
	case arrow.FLOAT64:
		values = gather(v, rows, same[float64])
	case arrow.DECIMAL128:
		values = gather(v, rows, func(n vector.Int128) decimal128.Num { return decimal128.New(n.Hi, n.Lo) })
	case arrow.INTERVAL_MONTH_DAY_NANO:
		values = gather(v, rows, func(n vector.Interval) arrow.MonthDayNanoInterval {
			if n.Micros*1000/1000 != n.Micros {
				err = sparkerr.New("ARITHMETIC_OVERFLOW", "An interval of %d microseconds does not fit Arrow's nanoseconds.", n.Micros)
			}
			return arrow.MonthDayNanoInterval{Months: n.Months, Days: n.Days, Nanoseconds: n.Micros * 1000}
		})
	default:
		values = gather(v, rows, same[int64])
	}
	return []*memory.Buffer{values}, children, err
}

var errTooLarge = sparkerr.Unsupported("an Arrow batch with more than 2 GiB in one column")

func exportChildren(t arrow.DataType, v *vector.Vector, rows []int) (children []arrow.ArrayData, err error) {
	children = make([]arrow.ArrayData, len(v.Children))
	for i, f := range t.(arrow.NestedType).Fields() {
		if children[i], err = export(f.Type, v.Children[i], rows); err != nil {
			return nil, err
		}
	}
	return children, nil
}

func exportTexts(v *vector.Vector, rows []int) ([]*memory.Buffer, error) {
	offsets, total := make([]int32, len(rows)+1), 0
	for i, row := range rows {
		if !v.IsNull(row) {
			total += len(v.String(row))
		}
		offsets[i+1] = int32(total)
	}
	if total > math.MaxInt32 {
		return nil, errTooLarge
	}
	data := make([]byte, 0, total)
	for _, row := range rows {
		if !v.IsNull(row) {
			data = append(data, v.String(row)...)
		}
	}
	return []*memory.Buffer{memory.NewBufferBytes(arrow.GetBytes(offsets)), memory.NewBufferBytes(data)}, nil
}

func same[T any](x T) T { return x }

func gather[S vector.Scalar, T arrow.FixedWidthType](v *vector.Vector, rows []int, convert func(S) T) *memory.Buffer {
	src, dst := vector.Slice[S](v), make([]T, len(rows))
	for i, row := range rows {
		if !v.IsNull(row) {
			dst[i] = convert(src[row])
		}
	}
	return memory.NewBufferBytes(arrow.GetBytes(dst))
}

func bitmap(rows []int, isSet func(row int) bool) (bits *memory.Buffer, unset int) {
	b := make([]byte, (len(rows)+63)/64*8)
	for i, row := range rows {
		if isSet(row) {
			b[i/8] |= 1 << (i % 8)
		} else {
			unset++
		}
	}
	return memory.NewBufferBytes(b), unset
}

// reader is a query's rows as Arrow batches.
type reader struct {
	stream     engine.Stream // nil once it is closed
	schema     *arrow.Schema
	blame      func(error) error
	references atomic.Int64
	batch      arrow.RecordBatch
	err        error
}

// NewReader takes over stream. It passes an error through blame before it reports it.
func NewReader(stream engine.Stream, blame func(error) error) array.RecordReader {
	r := &reader{stream: stream, schema: ExportSchema(stream.Schema()), blame: blame}
	r.Retain()
	return r
}

func (r *reader) Next() bool {
	r.batch = nil
	if r.stream == nil {
		return false
	}
	batch, err := r.stream.Next()
	if batch != nil && err == nil {
		r.batch, err = Export(r.schema, batch)
	}
	if r.batch == nil {
		r.err = r.blame(err)
		r.close()
	}
	return r.batch != nil
}

func (r *reader) close() {
	if r.stream != nil {
		r.stream.Close()
		r.stream = nil
	}
}

func (r *reader) Release() {
	if r.references.Add(-1) == 0 {
		r.close()
	}
}

func (r *reader) Retain()                        { r.references.Add(1) }
func (r *reader) Schema() *arrow.Schema          { return r.schema }
func (r *reader) RecordBatch() arrow.RecordBatch { return r.batch }
func (r *reader) Record() arrow.RecordBatch      { return r.batch }
func (r *reader) Err() error                     { return r.err }
