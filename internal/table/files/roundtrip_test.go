//go:build cgo

package files_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/iskra-data/iskra"
	"github.com/iskra-data/iskra/internal/testkit/sparktest"
)

// Each column has three values, and then a null.
var (
	flatValues = [][3]string{
		{"true", "false", "true"}, {"-128Y", "127Y", "0Y"}, {"-32768S", "32767S", "0S"}, {"-2147483648", "2147483647", "0"},
		{"-9223372036854775808L", "9223372036854775807L", "0L"},
		{"float('NaN')", "float('-Infinity')", "1.1754944E-38F"}, {"double('Infinity')", "-0.0D", "1.7976931348623157E308D"},
		{"-9.99", "0.01", "1.00"}, {"-999999999999999.999", "0.001", "0.000"},
		{"9999999999999999999999999999.9999999999", "-0.0000000001", "-1.5"},
		{`'a,"b"\\ é😀'`, "''", `' two\nlines '`}, {"X'616263'", "X''", "X'C3A9'"},
		{"DATE'0001-01-01'", "DATE'9999-12-31'", "DATE'1582-10-10'"},
		{"TIMESTAMP'1969-12-31 23:59:59.999999'", "TIMESTAMP'2024-02-29 12:00:00+05:30'", "TIMESTAMP'1500-01-01'"},
		{"TIMESTAMP_NTZ'1969-12-31 23:59:59.999999'", "TIMESTAMP_NTZ'9999-12-31 23:59:59'", "TIMESTAMP_NTZ'0001-01-01'"},
		{"INTERVAL '-1-2' YEAR TO MONTH", "INTERVAL '100-0' YEAR TO MONTH", "INTERVAL '0-0' YEAR TO MONTH"},
		{"INTERVAL '-1 02:03:04.000005' DAY TO SECOND", "INTERVAL '999 0:0:0' DAY TO SECOND", "INTERVAL '0 0:0:0' DAY TO SECOND"},
		{"INTERVAL '5' HOUR", "INTERVAL '-30' HOUR", "INTERVAL '0' HOUR"},
	}
	nestedValues = [][3]string{
		{"array(1, NULL)", "array()", "array(3)"},
		// Spark keeps no order among the entries of a map in Avro.
		{"map('k', 1.5)", "map()", "map('', NULL)"},
		{"named_struct('a', array(map('k', array(DATE'2024-01-31'))), 'b', X'00FF')",
			"named_struct('a', NULL, 'b', NULL)", "named_struct('a', array(NULL), 'b', X'')"},
	}
)

// TestRoundTripWithSpark holds each pair of writer and reader to what Spark gets back from its own files.
func TestRoundTripWithSpark(t *testing.T) {
	options := []iskra.Option{iskra.Setting("spark.iskra.read.mode", "PERMISSIVE"),
		iskra.Setting("spark.sql.codegen.factoryMode", "NO_CODEGEN")}
	for key, value := range sparktest.Settings() {
		options = append(options, iskra.Setting(key, value))
	}
	spark, err := iskra.Open(t.Context(), append(options, iskra.Remote(sparktest.Address(t)))...)
	must(t, err)
	t.Cleanup(func() { spark.Close() })
	own := open(t)
	must(t, own.Set(t.Context(), "spark.sql.session.timeZone", "UTC"))
	for _, c := range []struct {
		format, sparks, codec string
		values                [][3]string
	}{
		{"parquet", "parquet", "snappy", slices.Concat(flatValues, nestedValues, [][3]string{{"map(1, 'a')", "map()", "map(2, NULL)"}})},
		{"json", "json", "snappy", slices.Concat(flatValues, nestedValues, [][3]string{{"NULL", "NULL", "NULL"}})},
		{"csv", "csv", "lz4", flatValues},
		// Spark has this class even without the package that gives it its short name.
		{"avro", "org.apache.spark.sql.avro.AvroFileFormat", "snappy", slices.Concat(flatValues, nestedValues)},
	} {
		formats := map[*iskra.Session]string{own: c.format, spark: c.sparks}
		rows := valuesTable(c.values)
		t.Run(c.format, func(t *testing.T) {
			t.Parallel()
			schema, err := query(t, spark, rows).Schema(t.Context())
			must(t, err)
			var want string
			for _, writer := range []*iskra.Session{spark, own} {
				dir := filepath.Join(t.TempDir(), "out")
				must(t, query(t, writer, rows).Coalesce(1).Write().Format(formats[writer]).
					Option("compression", c.codec).Save(t.Context(), dir))
				for _, reader := range []*iskra.Session{spark, own} {
					read := reader.Read().Format(formats[reader])
					if c.format == "csv" || c.format == "json" {
						read = read.Schema(schema).Option("multiLine", c.format == "csv")
					}
					got := typedRows(t, read.Load(dir))
					if want == "" {
						want = got
					}
					if got != want {
						t.Errorf("written by Spark %t, read by Spark %t:\ngot  %s\nwant %s", writer == spark, reader == spark, got, want)
					}
				}
			}
		})
	}
}

func valuesTable(columns [][3]string) string {
	rows := make([][]string, 4)
	for _, values := range columns {
		for i, value := range append(values[:], "NULL") {
			rows[i] = append(rows[i], value)
		}
	}
	var texts []string
	for _, row := range rows {
		texts = append(texts, "("+strings.Join(row, ", ")+")")
	}
	return "SELECT * FROM VALUES " + strings.Join(texts, ", ")
}

// typedRows returns a frame's schema, and its rows with every digit and byte.
func typedRows(t *testing.T, df iskra.DataFrame) string {
	t.Helper()
	schema, err := df.Schema(t.Context())
	must(t, err)
	rows, err := iskra.Collect[string](t.Context(),
		df.SelectExpr("to_json(struct(*), map('timestampFormat', 'yyyy-MM-dd HH:mm:ss.SSSSSS', "+
			"'timestampNTZFormat', 'yyyy-MM-dd HH:mm:ss.SSSSSS'))"))
	must(t, err)
	if len(rows) != 4 {
		t.Errorf("got %d rows, want 4", len(rows))
	}
	return schema.String() + "\n" + strings.Join(rows, "\n")
}
