//go:build cgo

package e2e_test

import (
	"database/sql"
	"fmt"
	"math"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/iskra-data/iskra"
	"github.com/iskra-data/iskra/udf"
	"github.com/iskra-data/iskra/value"
)

// travels sends values through the engine in every way that there is, in more than one batch.
func travels[T any](t *testing.T, s *iskra.Session, ddl string, values ...T) {
	t.Run(ddl, func(t *testing.T) {
		type row struct{ V T }
		rows := make([]row, 2100)
		for i := range rows {
			rows[i].V = values[i%len(values)]
		}
		df := iskra.FromSlice(s, rows)
		schema, err := df.Schema(t.Context())
		check(t, err)
		if schema.Fields[0].Type.String() != ddl {
			t.Errorf("the type is %s", schema.Fields[0].Type)
		}
		same := func(how string, df iskra.DataFrame) {
			t.Helper()
			got := collect[row](t, df)
			for i := range rows {
				if len(got) != len(rows) || !reflect.DeepEqual(got[i], rows[i]) {
					t.Fatalf("%s: %d rows, and row %d of %.200v is not %v", how, len(got), i, fmt.Sprint(got), rows[i])
				}
			}
		}
		same("collected", df)
		if !onCluster(t) { // closures cannot travel
			same("by row", df.Select(udf.Of1(func(v T) T { return v }).Call(col("v")).As("v")))
			same("by vector", df.Select(udf.Vector1(func(in, out []T) error { copy(out, in); return nil }).Call(col("v")).As("v")))
		}

		reader, err := df.Arrow(t.Context())
		check(t, err)
		defer reader.Release()
		same("through Arrow", s.FromArrow(reader))

		var dynamic [][]any
		for _, r := range collect[value.Row](t, df) {
			dynamic = append(dynamic, r.Values)
		}
		same("as value.Row", s.FromRows(schema.DDL(), dynamic))
		for _, v := range values {
			wantRows(t, s.Range(0, 1).Select(lit(v).As("v")), row{v})
		}
	})
}

func TestEveryTypeTravels(t *testing.T) {
	type label string
	type point struct {
		X     int16
		Tags  []string      `iskra:"tag list"`
		Price value.Decimal `decimal:"4,2"`
		Next  *struct{ On bool }
	}
	s, long := open(t), strings.Repeat("längre ", 9)
	huge, err := value.ParseDecimal("-99999999999999999999.999999999999999999")
	check(t, err)
	travels(t, s, "boolean", true, false)
	travels[int8](t, s, "tinyint", math.MinInt8, math.MaxInt8)
	travels[int16](t, s, "smallint", math.MinInt16, 1)
	travels[int32](t, s, "int", math.MinInt32, 1)
	travels(t, s, "bigint", math.MinInt, math.MaxInt, 1)
	travels[uint8](t, s, "smallint", 0, math.MaxUint8)
	travels[uint32](t, s, "bigint", math.MaxUint32)
	travels[uint64](t, s, "bigint", math.MaxInt64)
	travels[float32](t, s, "float", 0.1, math.MaxFloat32)
	travels(t, s, "double", math.Inf(-1), math.SmallestNonzeroFloat64)
	travels(t, s, "string", "", "a\x00'b", long)
	travels[label](t, s, "string", "named")
	travels(t, s, "binary", []byte{}, []byte{0xff, 0}, []byte(long))
	travels(t, s, "decimal(38,18)", value.NewDecimal(15, 18), huge)
	travels(t, s, "date", value.NewDate(1, 1, 1), value.NewDate(2024, 2, 29))
	travels(t, s, "timestamp", time.UnixMicro(-1).UTC(), time.Date(9999, 12, 31, 0, 0, 0, 0, time.UTC))
	travels(t, s, "timestamp_ntz", value.NewTimestampNTZ(time.Unix(1e9, 0)))
	travels(t, s, "interval day to second", -time.Microsecond, 99*time.Hour)
	travels[value.Months](t, s, "interval year to month", -14)
	travels(t, s, "interval", value.Interval{Months: 1, Days: -2, Micros: 3})
	travels(t, s, "double", nil, new(1.5), nil, nil, new(0.0))
	travels(t, s, "string", sql.Null[string]{}, sql.Null[string]{V: long, Valid: true})
	travels(t, s, "int", sql.NullInt32{}, sql.NullInt32{Int32: 7, Valid: true})
	travels(t, s, "array<array<string>>", [][]*string{}, [][]*string{{nil, &long}, {}})
	travels(t, s, "array<bigint>", nil, &[]int{1, 2}, &[]int{})
	travels(t, s, "map<string,array<double>>", map[label][]float64{}, map[label][]float64{"b": {1}, "a": {}})
	travels(t, s, "array<struct<>>", []struct{}{{}, {}}, []struct{}{})
	travels(t, s, "map<date,int>", map[value.Date]*int32{{}: nil})
	travels(t, s, "struct<X:smallint,tag list:array<string>,Price:decimal(4,2),Next:struct<On:boolean>>",
		nil, &point{1, []string{long}, value.NewDecimal(-9999, 2), &struct{ On bool }{true}},
		&point{2, []string{}, value.NewDecimal(0, 2), nil})
}

func TestCollectMatchesNamesAndWidens(t *testing.T) {
	type base struct{ ID int64 }
	type row struct {
		base
		PageViews float64
		Day       time.Time     `iskra:"the day"`
		Total     value.Decimal `iskra:"id"`
		Skipped   chan int      `iskra:"-"`
	}
	df := open(t).Range(0, 1).SelectExpr("'unused'", "7 AS page_views", "DATE'2024-03-01' AS `the day`", "3Y AS id")
	wantRows(t, df, row{base: base{3}, PageViews: 7, Day: time.Date(2024, 3, 1, 0, 0, 0, 0, time.UTC), Total: value.NewDecimal(3, 0)})
}

func TestCollectLosesNothing(t *testing.T) {
	one := open(t).Range(0, 1).SelectExpr
	type tree struct{ Children []tree }
	wantError(t, failure[int32](t, one("1L AS n")), "CANNOT_UP_CAST_DATATYPE", "`n`")
	wantError(t, failure[float64](t, one("1L")), "CANNOT_UP_CAST_DATATYPE", "BIGINT")
	wantError(t, failure[string](t, one("1")), "CANNOT_UP_CAST_DATATYPE", "string")
	wantError(t, failure[uint](t, one("-1 AS n")), "CAST_OVERFLOW", "`n`")
	wantError(t, failure[uint8](t, one("256 AS n")), "CAST_OVERFLOW", "uint8")
	wantError(t, failure[time.Duration](t, one("INTERVAL 200000 DAYS")), "CAST_OVERFLOW", "Duration")
	wantError(t, failure[struct{ N int }](t, one("int(NULL) AS n")), "NOT_NULL_ASSERT_VIOLATION", "`n`")
	wantError(t, failure[[]int](t, one("array(1, NULL) AS a")), "NOT_NULL_ASSERT_VIOLATION", "`a.element`")
	wantError(t, failure[int](t, one("NULL AS n")), "NOT_NULL_ASSERT_VIOLATION", "`n`")
	wantError(t, failure[int](t, one("1", "2")), "UNSUPPORTED_DESERIALIZER", "one column")
	wantError(t, failure[struct{ B int }](t, one("1 AS a")), "UNRESOLVED_COLUMN", "field B")
	wantError(t, failure[struct{ A int }](t, one("1 AS a", "2 AS a")), "AMBIGUOUS_REFERENCE", "field A")
	wantError(t, failure[tree](t, one("1")), "ENCODER_NOT_FOUND", "contains itself")
	wantRows[*int](t, one("NULL"), nil)
}

func TestFromSliceLosesNothing(t *testing.T) {
	type priced struct {
		P value.Decimal `decimal:"3,1"`
	}
	s := open(t)
	refused := func(df iskra.DataFrame) error { return failure[value.Row](t, df) }
	wantError(t, refused(iskra.FromSlice(s, []struct{ S []string }{{[]string{"\xff"}}})), "INVALID_UTF8_STRING", "`S.element`")
	wantError(t, refused(iskra.FromSlice(s, []uint64{math.MaxUint64})), "CAST_OVERFLOW", "BIGINT")
	wantError(t, refused(iskra.FromSlice(s, []priced{{value.NewDecimal(125, 2)}})), "NUMERIC_VALUE_OUT_OF_RANGE", "1.25")
	wantError(t, refused(iskra.FromSlice(s, []priced{{value.NewDecimal(100, 0)}})), "NUMERIC_VALUE_OUT_OF_RANGE", "100")
	wantError(t, refused(iskra.FromSlice(s, []*priced{nil})), "NOT_NULL_ASSERT_VIOLATION", "nil")
	wantError(t, refused(iskra.FromSlice(s, []map[float64]int{{math.NaN(): 1, -math.NaN(): 2}})), "DUPLICATED_MAP_KEY", "DOUBLE")
	wantError(t, refused(iskra.FromSlice(s, []struct {
		*priced
		N int
	}{})), "ENCODER_NOT_FOUND", "embed it by value")
	wantError(t, refused(s.FromRows("a tinyint", [][]any{{128}})), "CAST_OVERFLOW", "`a`")
	wantError(t, refused(s.FromRows("a int", [][]any{{"1"}})), "INVALID_EXTERNAL_TYPE", "`a`")
	wantError(t, refused(s.FromRows("a int not null", [][]any{{nil}})), "NOT_NULL_ASSERT_VIOLATION", "`a`")
	wantError(t, refused(s.FromRows("a int", [][]any{{1, 2}})), "STRUCT_ARRAY_LENGTH_MISMATCH", "2 values")

	rows := []priced{{value.NewDecimal(-1200, 3)}, {value.NewDecimal(99, 0)}}
	df := iskra.FromSlice(s, rows)
	clear(rows)
	wantRows(t, df, priced{value.NewDecimal(-12, 1)}, priced{value.NewDecimal(990, 1)})
}

func TestGoValuesKeepTheirNamesAndOrder(t *testing.T) {
	type pair struct{ B, A int }
	s := open(t)
	wantRows(t, s.FromRows("p struct<a:int,b:int>", [][]any{{pair{B: 1, A: 2}}}).SelectExpr("p.*"), pair{B: 1, A: 2})
	for text, m := range map[string]any{
		"{9 -> a, 10 -> b}":           map[any]any{10: "b", 9: "a"},
		"{{1, 9} -> a, {1, 10} -> b}": map[pair]string{{1, 10}: "b", {1, 9}: "a"},
		"{2 -> a, 1 -> b}":            value.Map{Keys: []any{2, 1}, Values: []any{"a", "b"}},
	} {
		wantRows(t, s.Range(0, 1).Select(lit(m).As("m")).SelectExpr("string(m)"), text)
	}
	prices := map[value.Decimal]bool{value.NewDecimal(10, 0): true, value.NewDecimal(95, 1): true, value.NewDecimal(-1, 0): true}
	wantRows(t, s.Range(0, 1).Select(lit(prices).As("m")).SelectExpr("map_keys(m)::array<double>"), []float64{-1, 9.5, 10})
}

func TestArrowTypesIn(t *testing.T) {
	s := open(t)
	from := func(dataType arrow.DataType, json string) iskra.DataFrame {
		values, _, err := array.FromJSON(memory.DefaultAllocator, dataType, strings.NewReader(json))
		check(t, err)
		schema := arrow.NewSchema([]arrow.Field{{Name: "v", Type: dataType, Nullable: true}}, nil)
		// Skip the first value, so that offsets matter.
		batch := array.NewRecordBatch(schema, []arrow.Array{values}, -1).NewSlice(1, int64(values.Len()))
		reader, err := array.NewRecordReader(schema, []arrow.RecordBatch{batch})
		check(t, err)
		return s.FromArrow(reader).SelectExpr("typeof(v) || ' ' || coalesce(string(v), 'null')")
	}
	wantRows(t, from(arrow.PrimitiveTypes.Uint64, `[0, 18446744073709551615]`), "decimal(20,0) 18446744073709551615")
	wantRows(t, from(arrow.BinaryTypes.LargeString, `["", "é", null]`), "string é", "string null")
	wantRows(t, from(&arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int8, ValueType: arrow.BinaryTypes.String},
		`["a", "b", "a"]`), "string b", "string a")
	wantRows(t, from(arrow.FixedSizeListOf(2, arrow.PrimitiveTypes.Uint8), `[[1, 2], [255, null]]`), "array<smallint> [255, null]")
	wantRows(t, from(&arrow.TimestampType{Unit: arrow.Second}, `[0, 61]`), "timestamp_ntz 1970-01-01 00:01:01")
	wantRows(t, from(arrow.Null, `[null, null]`), "void null")
	wantError(t, failure[string](t, from(&arrow.TimestampType{Unit: arrow.Nanosecond}, `[0, 1]`)), "ARROW_TYPE_MISMATCH", "microseconds")
	wantRows(t, from(arrow.FixedWidthTypes.Time32s, `[0, 61]`), "time(6) 00:01:01")
	wantError(t, failure[string](t, from(arrow.FixedWidthTypes.DayTimeInterval, `[null, null]`)), "UNSUPPORTED_ARROWTYPE", "day_time")
}

func TestArrowOut(t *testing.T) {
	s := open(t)
	reader, err := s.Range(0, 2).SelectExpr("id", "NULL AS n", "if(id = 0, map('k', array(1.5, NULL)), NULL) AS m").Arrow(t.Context())
	check(t, err)
	defer reader.Release()
	var got strings.Builder
	for reader.Next() {
		check(t, array.RecordToJSON(reader.RecordBatch(), &got))
	}
	check(t, reader.Err())
	if want := `{"id":0,"m":[{"key":"k","value":["1.5",null]}],"n":null}` +
		"\n" + `{"id":1,"m":null,"n":null}` + "\n"; got.String() != want {
		t.Errorf("got %s", &got)
	}
}
