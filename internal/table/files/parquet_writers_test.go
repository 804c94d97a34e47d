//go:build cgo

package files_test

import (
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/iskra-data/iskra"
	"github.com/iskra-data/iskra/fn"
)

// These tests edit the footers of iskra's files into those that other writers leave. The values are Spark 4.1.2's.

// edited writes the rows of a query as one file, without Spark's metadata, and lets edit change its footer.
func edited(t *testing.T, s *iskra.Session, text string, edit func(*format.FileMetaData)) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "f.parquet")
	must(t, query(t, s, text).Write().SingleFile().Parquet(t.Context(), path))
	data, footer := footerOf(t, path)
	footer.KeyValueMetadata = nil
	edit(footer)
	encoded, err := thrift.Marshal(new(thrift.CompactProtocol), footer)
	must(t, err)
	data = binary.LittleEndian.AppendUint32(append(data, encoded...), uint32(len(encoded)))
	must(t, os.WriteFile(path, append(data, "PAR1"...), 0o666))
	return path
}

func footerOf(t *testing.T, path string) (before []byte, footer *format.FileMetaData) {
	data, err := os.ReadFile(path)
	must(t, err)
	start := len(data) - 8 - int(binary.LittleEndian.Uint32(data[len(data)-8:]))
	footer = new(format.FileMetaData)
	must(t, thrift.Unmarshal(new(thrift.CompactProtocol), data[start:len(data)-8], footer))
	return slices.Clone(data[:start]), footer
}

// annotate leaves a column with only a logical type, which may be nil.
func annotate(footer *format.FileMetaData, name string, logical format.LogicalTypeValue) *format.SchemaElement {
	e := &footer.Schema[slices.IndexFunc(footer.Schema, func(e format.SchemaElement) bool { return e.Name == name })]
	e.ConvertedType.Reset()
	e.Scale.Reset()
	e.Precision.Reset()
	e.LogicalType.Value = logical
	return e
}

func withMetadata(pairs ...string) func(*format.FileMetaData) {
	return func(footer *format.FileMetaData) {
		for pair := range slices.Chunk(pairs, 2) {
			footer.KeyValueMetadata = append(footer.KeyValueMetadata, format.KeyValue{Key: pair[0], Value: pair[1]})
		}
	}
}

func TestDeprecatedStatisticsDoNotPrune(t *testing.T) {
	s := open(t)
	const rows = `SELECT id, s, named_struct('s', s) st, if(id % 2 = 0, -1, 1) u, decimal(id % 2 * 127 + 1) + 0e30BD d
		FROM (SELECT id, if(id % 2 = 0, 'Århus', 'Berlin') s FROM range(300000))`
	path := edited(t, s, rows, func(footer *format.FileMetaData) {
		annotate(footer, "u", nil).ConvertedType.Set(deprecated.Uint32)
		for _, group := range footer.RowGroups {
			for i := 1; i < len(group.Columns); i++ {
				// Compared as signed, each column has its two values the other way round.
				stats := &group.Columns[i].MetaData.Statistics
				*stats = format.Statistics{Min: stats.MaxValue, Max: stats.MinValue}
				if i == 3 {
					stats.Min, stats.Max = stats.Max, stats.Min
				}
			}
		}
	})
	must(t, s.Load(path).CreateOrReplaceTempView(t.Context(), "t"))
	for _, filter := range []string{"s = 'Berlin'", "s > 'C'", "st.s = 'Århus'", "u = 1", "u > 4e9", "d = 1", "d > 100",
		"s IN (SELECT max(string(id) || 'x') FROM range(1) UNION SELECT 'Berlin')"} {
		expect(t, query(t, s, "SELECT count(*) n FROM t WHERE "+filter), "n:bigint {150000}")
	}
	expect(t, query(t, s, "SELECT min(s) a, max(s) b, max(u) u, int(min(d)) d FROM t"),
		"a:string,b:string,u:bigint,d:int {Berlin, Århus, 4294967295, 1}")
	expect(t, query(t, s, "SELECT int(d) d, u, count(*) n FROM t GROUP BY d, u ORDER BY u"),
		"d:int,u:bigint,n:bigint {128, 1, 150000} {1, 4294967295, 150000}")
}

func TestLogicalTypesAlone(t *testing.T) {
	s := open(t)
	const rows = `SELECT 375 m, -1 u, 7 y, binary('é') s, 1 d, array(id) l, map('k', id) mp, timestamp'2020-01-01' ts
		FROM range(300000)`
	path := edited(t, s, rows, func(footer *format.FileMetaData) {
		annotate(footer, "m", &format.DecimalType{Precision: 9, Scale: 2})
		annotate(footer, "u", &format.IntType{BitWidth: 32})
		annotate(footer, "y", &format.IntType{BitWidth: 8, IsSigned: true})
		annotate(footer, "s", &format.StringType{})
		annotate(footer, "d", &format.DateType{})
		annotate(footer, "l", &format.ListType{})
		annotate(footer, "mp", &format.MapType{})
	})
	expect(t, s.Load(path).Filter(fn.Expr("l[0] = 250000 AND m = 3.75 AND u > 0")),
		"m:decimal(9,2),u:bigint,y:tinyint,s:string,d:date,l:array<bigint>,mp:map<string,bigint>,ts:timestamp "+
			"{3.75, 4294967295, 7, é, 1970-01-02, [250000], {k -> 250000}, 2020-01-01 00:00:00}")
}

func TestRareAnnotations(t *testing.T) {
	s := open(t)
	path := edited(t, s, "SELECT binary('a') b, map('k', 1) m, binary('w') geometry", func(footer *format.FileMetaData) {
		annotate(footer, "b", &format.BsonType{}).ConvertedType.Set(deprecated.Bson)
		annotate(footer, "m", nil).ConvertedType.Set(deprecated.MapKeyValue)
		withMetadata("geo", `{"version":"1.0.0","columns":{"geometry":{"encoding":"WKB","geometry_types":[]}}}`)(footer)
	})
	expect(t, s.Read().Parquet(path), "b:binary,m:map<string,int>,geometry:binary {a, {k -> 1}, w}")

	path = edited(t, s, "SELECT CAST(258 AS DECIMAL(38)) id", func(footer *format.FileMetaData) {
		annotate(footer, "id", &format.UUIDType{})
	})
	expect(t, s.Load(path), "id:string {00000000-0000-0000-0000-000000000102}")
	expect(t, s.Read().SchemaDDL("id binary").Parquet(path).SelectExpr("hex(id) h"), "h:string {00000000000000000000000000000102}")
	expectFailure(t, s.Read().Parquet(path), "PARQUET_TYPE_ILLEGAL", "UUID")
}

func TestSchemaReinterpretsIntegers(t *testing.T) {
	s := open(t)
	path := edited(t, s, "SELECT 1 a, 190 b, date'1970-04-11' c, 1500L d, 1500L e", func(footer *format.FileMetaData) {
		annotate(footer, "d", &format.TimestampType{Unit: format.TimeUnit{Value: &format.NanoSeconds{}}})
		annotate(footer, "e", &format.TimestampType{Unit: format.TimeUnit{Value: &format.MilliSeconds{}}, IsAdjustedToUTC: true})
	})
	read := func(schema string) iskra.DataFrame { return s.Read().SchemaDDL(schema).Parquet(path) }
	expect(t, read("a date, b short, c int, d long, e long"),
		"a:date,b:smallint,c:int,d:bigint,e:bigint {1970-01-02, 190, 100, 1500, 1500}")
	expectFailure(t, read("b byte"), unreadable, "`b`", "does not fit TINYINT")
	expectFailure(t, read("d timestamp"), "PARQUET_TYPE_ILLEGAL", "nanoseconds")
}

func TestTheLargestTimestampIsNotNull(t *testing.T) {
	s := open(t)
	const rows = "SELECT n us, n ns FROM VALUES (9223372036854775807L), (-9223372036854775807L), (1L), (NULL) t(n)"
	path := edited(t, s, rows, func(footer *format.FileMetaData) {
		annotate(footer, "us", &format.TimestampType{Unit: format.TimeUnit{Value: &format.MicroSeconds{}}, IsAdjustedToUTC: true})
		annotate(footer, "ns", &format.TimestampType{Unit: format.TimeUnit{Value: &format.NanoSeconds{}}})
	})
	df, again := s.Read().SchemaDDL("us timestamp, ns long").Parquet(path), filepath.Join(t.TempDir(), "again")
	must(t, df.Write().Parquet(t.Context(), again))
	for _, df := range []iskra.DataFrame{df, s.Load(again)} {
		expect(t, df.SelectExpr("us > timestamp'9999-01-01' late", "us < timestamp'0001-01-01' early", "ns"),
			"late:boolean,early:boolean,ns:bigint {true, false, 9223372036854775807} {false, true, -9223372036854775807} "+
				"{false, false, 1} {null, null, null}")
	}
}

func TestOldCalendars(t *testing.T) {
	const (
		version, zone = "org.apache.spark.version", "org.apache.spark.timeZone"
		rows          = `SELECT date_from_unix_date(d) d, timestamp_micros(t) t, t raw
			FROM VALUES (-141428, -12219330858892288), (-719162, -62135511141194152), (0, 0) v(d, t)`
		columns   = "d:int,shift:bigint "
		unchanged = "{-141428, 0} {-719162, 0} {0, 0}"
	)
	s := open(t)
	shifts := func(read iskra.Reader, metadata ...string) iskra.DataFrame {
		path := edited(t, s, rows, withMetadata(metadata...))
		return read.Parquet(path).SelectExpr("unix_date(d) d", "(unix_micros(t) - raw) div 1000000 shift")
	}
	for name, shift := range map[string][2]int{
		"UTC": {-864000, 172800}, "America/Los_Angeles": {-864422, 172378}, "Asia/Kolkata": {-865408, 171392},
	} {
		want := fmt.Sprintf("%s{-141438, %d} {-719160, %d} {0, 0}", columns, shift[0], shift[1])
		expect(t, shifts(s.Read(), version, "2.4.8", zone, name), want)
		expect(t, shifts(s.Read(), version, "3.5.1", zone, name, "org.apache.spark.legacyDateTime", ""), want)
		expect(t, shifts(s.Read().Option("datetimeRebaseMode", "legacy"), zone, name), want)
	}
	expect(t, shifts(s.Read(), version, "3.0.3"), columns+unchanged)
	expect(t, shifts(s.Read(), version, "3.5.1", "org.apache.spark.legacyINT96", ""), columns+unchanged)
	expect(t, shifts(s.Read().Option("datetimeRebaseMode", "LEGACY"), version, "3.5.1"), columns+unchanged)
	expectFailure(t, shifts(s.Read().Option("datetimeRebaseMode", "EXCEPTION")), "INCONSISTENT_BEHAVIOR_CROSS_VERSION")
}

func TestWrittenFilesNameSparksVersion(t *testing.T) {
	s := open(t)
	for _, format := range []string{"parquet", "avro"} {
		dir := filepath.Join(t.TempDir(), "out")
		must(t, query(t, s, "SELECT date'1000-01-01' d").Write().Format(format).Save(t.Context(), dir))
		// The option is only for files that do not say who wrote them.
		expect(t, s.Read().Format(format).Option("datetimeRebaseMode", "LEGACY").Load(dir), "d:date {1000-01-01}")
	}
}

func TestSummariesAndEmptyFiles(t *testing.T) {
	s, dir := open(t), folder(t, "0.parquet", "")
	write := func(name, text string) {
		must(t, query(t, s, text).Write().SingleFile().Parquet(t.Context(), filepath.Join(dir, name)))
	}
	write("a.parquet", "SELECT 1 a")
	write("b.parquet", "SELECT 2 a, 'x' b")
	expect(t, s.Read().Parquet(dir), "a:int {1} {2}")
	write("_metadata", "SELECT 0 a, '' b LIMIT 0")
	expect(t, s.Read().Parquet(dir), "a:int,b:string {1, null} {2, x}")
	write("_common_metadata", "SELECT '' b, 0 c LIMIT 0")
	expect(t, s.Read().Parquet(dir+"/*"), "b:string,c:int {null, null} {x, null}")
	expect(t, s.Read().Option("mergeSchema", true).Parquet(dir), "a:int,b:string,c:int {1, null, null} {2, x, null}")
	expect(t, s.Load(dir), "a:int,b:string {1, null} {2, x}")
}
