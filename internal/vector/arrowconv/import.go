package arrowconv

import (
	"errors"
	"fmt"
	"time"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"github.com/iskra-data/iskra/internal/kernel/word"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

var errNotUTF8 = errors.New("not valid UTF-8")

var sparkTypes = map[arrow.Type]types.Type{
	arrow.NULL: types.Void, arrow.BOOL: types.Boolean,
	arrow.INT8: types.Byte, arrow.INT16: types.Short, arrow.INT32: types.Int, arrow.INT64: types.Long,
	arrow.UINT8: types.Short, arrow.UINT16: types.Int, arrow.UINT32: types.Long, arrow.UINT64: types.Decimal{Precision: 20},
	arrow.FLOAT16: types.Float, arrow.FLOAT32: types.Float, arrow.FLOAT64: types.Double,
	arrow.STRING: types.String, arrow.LARGE_STRING: types.String, arrow.STRING_VIEW: types.String,
	arrow.BINARY: types.Binary, arrow.LARGE_BINARY: types.Binary, arrow.BINARY_VIEW: types.Binary, arrow.FIXED_SIZE_BINARY: types.Binary,
	arrow.TIME32: types.Time{Precision: types.MaxTimePrecision}, arrow.TIME64: types.Time{Precision: types.MaxTimePrecision},
	arrow.DATE32: types.Date, arrow.DATE64: types.Date,
	arrow.DURATION:                types.DayTimeInterval{Start: types.Day, End: types.Second},
	arrow.INTERVAL_MONTHS:         types.YearMonthInterval{Start: types.Year, End: types.Month},
	arrow.INTERVAL_MONTH_DAY_NANO: types.CalendarInterval,
}

// ImportSchema returns schema in Spark's terms.
func ImportSchema(schema *arrow.Schema) (*types.Struct, error) { return importFields(schema.Fields()) }

func importFields(fields []arrow.Field) (*types.Struct, error) {
	s := &types.Struct{Fields: make([]types.Field, len(fields))}
	for i, f := range fields {
		t, err := importType(f.Type)
		if err != nil {
			return nil, err
		}
		s.Fields[i] = types.Field{Name: f.Name, Type: t, Nullable: f.Nullable || t == types.Void}
	}
	return s, nil
}

func importType(t arrow.DataType) (types.Type, error) {
	if isVariant(t) {
		return types.Variant, nil
	}
	switch t := t.(type) {
	case *arrow.TimestampType:
		if t.TimeZone == "" {
			return types.TimestampNTZ, nil
		}
		return types.Timestamp, nil
	case arrow.DecimalType:
		if p, s := int(t.GetPrecision()), int(t.GetScale()); 0 <= s &&
			max(s, 1) <= p && p <= types.MaxPrecision && t.ID() != arrow.DECIMAL256 {
			return types.Decimal{Precision: p, Scale: s}, nil
		}
	case *arrow.DictionaryType:
		return importType(t.ValueType)
	case arrow.ExtensionType:
		return importType(t.StorageType())
	case *arrow.StructType:
		return importFields(t.Fields())
	case *arrow.MapType:
		entry, err := importFields([]arrow.Field{t.KeyField(), t.ItemField()})
		if err != nil {
			return nil, err
		}
		return &types.Map{Key: entry.Fields[0].Type, Value: entry.Fields[1].Type, ValueContainsNull: entry.Fields[1].Nullable}, nil
	case arrow.ListLikeType:
		list, err := importFields([]arrow.Field{t.ElemField()})
		if err != nil {
			return nil, err
		}
		return &types.Array{Elem: list.Fields[0].Type, ContainsNull: list.Fields[0].Nullable}, nil
	}
	if spark, ok := sparkTypes[t.ID()]; ok {
		return spark, nil
	}
	return nil, sparkerr.New("UNSUPPORTED_ARROWTYPE", "The Arrow type %s has no Spark type.", t)
}

// ReadAll copies all of r's batches.
func ReadAll(r array.RecordReader) (*types.Struct, []*vector.Batch, error) {
	schema, err := ImportSchema(r.Schema())
	if err != nil {
		return nil, nil, err
	}
	var batches []*vector.Batch
	for r.Next() {
		record := r.RecordBatch()
		if !record.Schema().Equal(r.Schema()) {
			return nil, nil, sparkerr.New("ARROW_TYPE_MISMATCH", "An Arrow batch does not have its reader's schema.")
		}
		more, err := Import(schema, record)
		if err != nil {
			return nil, nil, err
		}
		batches = append(batches, more...)
	}
	if err := r.Err(); err != nil {
		return nil, nil, sparkerr.New("FAILED_READ_FILE.NO_HINT", "Cannot read the Arrow batches: %w", err)
	}
	return schema, batches, nil
}

// Import copies record, whose schema gave the one here, into batches of at most vector.MaxRows rows.
func Import(schema *types.Struct, record arrow.RecordBatch) ([]*vector.Batch, error) {
	var batches []*vector.Batch
	for from, n := 0, int(record.NumRows()); from < n; from += vector.MaxRows {
		b := vector.NewBatch(schema, min(n-from, vector.MaxRows))
		for j, f := range schema.Fields {
			if copyPlain(record.Column(j), from, b.Columns[j]) {
				continue
			}
			copyRow := copier(record.Column(j), b.Columns[j], f.Nullable)
			for i := range b.Len {
				if err := copyRow(i, from+i); errors.Is(err, errNotUTF8) {
					return nil, sparkerr.New("INVALID_UTF8_STRING",
						"Cannot take the column `%s` as strings: %w. Keep such bytes as binary.", f.Name, err)
				} else if err != nil {
					return nil, sparkerr.New("ARROW_TYPE_MISMATCH", "Cannot take the Arrow column `%s`: %w.", f.Name, err)
				}
			}
		}
		batches = append(batches, b)
	}
	return batches, nil
}

// copyPlain fills v from row from of a at once, if a is numbers with no nulls.
func copyPlain(a arrow.Array, from int, v *vector.Vector) bool {
	return a.NullN() == 0 &&
		(copyAll[int32](types.Int, a, from, v) || copyAll[int64](types.Long, a, from, v) || copyAll[float64](types.Double, a, from, v))
}

func copyAll[T int32 | int64 | float64](t types.Type, a arrow.Array, from int, v *vector.Vector) bool {
	if v.Type != t || a.DataType().ID() != atomicTypes[t].ID() {
		return false
	}
	copy(vector.Output[T](v), arrow.GetValues[T](a.Data(), 1)[from:])
	return true
}

// copyFunc copies row from of an array to row to of a vector.
type copyFunc func(to, from int) error

func copier(a arrow.Array, v *vector.Vector, nullable bool) copyFunc {
	copyValue := valueCopier(a, v, nullable)
	return func(to, from int) error {
		switch {
		case v.Type != types.Void && a.IsValid(from):
			return copyValue(to, from)
		case !nullable:
			return errors.New("there is a null where the schema allows none")
		}
		v.SetNull(to)
		return nil
	}
}

func valueCopier(a arrow.Array, v *vector.Vector, nullable bool) copyFunc {
	switch a := a.(type) {
	case *array.Dictionary:
		copyEntry := copier(a.Dictionary(), v, nullable)
		return func(to, from int) error { return copyEntry(to, a.GetValueIndex(from)) }
	case array.ExtensionArray:
		return valueCopier(a.Storage(), v, nullable)
	case *array.Struct:
		if v.Type == types.Variant {
			return variantCopier(a, v)
		}
		return structCopier(a, v)
	case array.ListLike:
		return listCopier(a, v)
	case interface{ Value(int) string }:
		return func(to, from int) error {
			text := a.Value(from)
			if !word.IsASCII(text) && !utf8.ValidString(text) {
				return fmt.Errorf("%.40q is %w", text, errNotUTF8)
			}
			v.SetString(to, text)
			return nil
		}
	case interface{ Value(int) []byte }:
		return func(to, from int) error {
			v.SetBytes(to, a.Value(from))
			return nil
		}
	}
	if _, ok := v.Type.(types.Decimal); ok {
		return decimalCopier(a, v)
	}
	return fixedCopier(a, v)
}

func fixedCopier(a arrow.Array, v *vector.Vector) copyFunc {
	switch a := a.(type) {
	case *array.Boolean:
		return store(v, a.Value)
	case *array.Int8:
		return store(v, a.Value)
	case *array.Int16:
		return store(v, a.Value)
	case *array.Int32:
		return store(v, a.Value)
	case *array.Int64:
		return store(v, a.Value)
	case *array.Uint8:
		return store(v, func(i int) int16 { return int16(a.Value(i)) })
	case *array.Uint16:
		return store(v, func(i int) int32 { return int32(a.Value(i)) })
	case *array.Uint32:
		return store(v, func(i int) int64 { return int64(a.Value(i)) })
	case *array.Float16:
		return store(v, func(i int) float32 { return a.Value(i).Float32() })
	case *array.Float32:
		return store(v, a.Value)
	case *array.Float64:
		return store(v, a.Value)
	case *array.Date32:
		return store(v, func(i int) int32 { return int32(a.Value(i)) })
	case *array.Date64:
		return tryStore(v, func(i int) (int32, error) { return days(int64(a.Value(i))) })
	case *array.MonthInterval:
		return store(v, func(i int) int32 { return int32(a.Value(i)) })
	case *array.Timestamp:
		unit := a.DataType().(*arrow.TimestampType).Unit
		return tryStore(v, func(i int) (int64, error) { return micros(int64(a.Value(i)), unit) })
	case *array.Time32:
		unit := a.DataType().(*arrow.Time32Type).Unit
		return tryStore(v, func(i int) (int64, error) { return timeOfDay(int64(a.Value(i)), unit) })
	case *array.Time64:
		unit := a.DataType().(*arrow.Time64Type).Unit
		return tryStore(v, func(i int) (int64, error) { return timeOfDay(int64(a.Value(i)), unit) })
	case *array.Duration:
		unit := a.DataType().(*arrow.DurationType).Unit
		return tryStore(v, func(i int) (int64, error) { return micros(int64(a.Value(i)), unit) })
	case *array.MonthDayNanoInterval:
		return tryStore(v, func(i int) (vector.Interval, error) {
			x := a.Value(i)
			n, err := micros(x.Nanoseconds, arrow.Nanosecond)
			return vector.Interval{Months: x.Months, Days: x.Days, Micros: n}, err
		})
	}
	return func(int, int) error { return fmt.Errorf("%T is not a known kind of array", a) }
}

// store takes the output slice for each row, since the elements of a list move as they grow.
func store[T vector.Scalar](v *vector.Vector, value func(i int) T) copyFunc {
	return tryStore(v, func(i int) (T, error) { return value(i), nil })
}

//go:noinline
func tryStore[T vector.Scalar](v *vector.Vector, value func(i int) (T, error)) copyFunc {
	return func(to, from int) (err error) {
		vector.Output[T](v)[to], err = value(from)
		return err
	}
}

func micros(n int64, unit arrow.TimeUnit) (int64, error) {
	if unit == arrow.Nanosecond {
		if n%1000 != 0 {
			return 0, fmt.Errorf("%d ns is not a whole number of microseconds", n)
		}
		return n / 1000, nil
	}
	factor := int64(unit.Multiplier()) / 1000
	if n*factor/factor != n {
		return 0, fmt.Errorf("%d %s is out of range", n, unit)
	}
	return n * factor, nil
}

func timeOfDay(n int64, unit arrow.TimeUnit) (int64, error) {
	ofDay, err := micros(n, unit)
	if err == nil && (ofDay < 0 || ofDay >= (24*time.Hour).Microseconds()) {
		err = fmt.Errorf("%d %s is not a time of day", n, unit)
	}
	return ofDay * 1000, err
}

func days(millis int64) (int32, error) {
	const perDay = 24 * 60 * 60 * 1000
	n := int32(millis / perDay)
	if int64(n)*perDay != millis {
		return 0, fmt.Errorf("%d ms is not the start of a day", millis)
	}
	return n, nil
}

func decimalCopier(a arrow.Array, v *vector.Vector) copyFunc {
	var value func(i int) decimal128.Num
	switch a := a.(type) {
	case *array.Uint64:
		value = func(i int) decimal128.Num { return decimal128.FromU64(a.Value(i)) }
	case *array.Decimal32:
		value = func(i int) decimal128.Num { return decimal128.FromI64(int64(a.Value(i))) }
	case *array.Decimal64:
		value = func(i int) decimal128.Num { return decimal128.FromI64(int64(a.Value(i))) }
	case *array.Decimal128:
		value = a.Value
	}
	precision := int32(v.Type.(types.Decimal).Precision)
	return func(to, from int) error {
		n := value(from)
		if !n.FitsInPrecision(precision) {
			return fmt.Errorf("a value has more than %d digits", precision)
		}
		v.SetDecimal(to, vector.Int128{Lo: n.LowBits(), Hi: n.HighBits()})
		return nil
	}
}

func structCopier(a *array.Struct, v *vector.Vector) copyFunc {
	fields := make([]copyFunc, len(v.Children))
	for j, f := range v.Type.(*types.Struct).Fields {
		fields[j] = copier(a.Field(j), v.Children[j], f.Nullable)
	}
	return func(to, from int) error {
		for _, copyField := range fields {
			if err := copyField(to, from); err != nil {
				return err
			}
		}
		return nil
	}
}

func listCopier(a array.ListLike, v *vector.Vector) copyFunc {
	list, isArray := v.Type.(*types.Array)
	copyElement := copier(a.ListValues(), v.Children[0], isArray && list.ContainsNull)
	return func(to, from int) error {
		start, end := a.ValueOffsets(from)
		n := int(end - start)
		offset := v.SetList(to, n)
		for j := range n {
			if err := copyElement(offset+j, int(start)+j); err != nil {
				return err
			}
		}
		if !isArray && v.Children[0].Children[0].HasDuplicates(offset, n) {
			return errors.New("a map has the same key twice")
		}
		return nil
	}
}
