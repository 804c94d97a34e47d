//go:build cgo

package database_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/iskra-data/iskra"
	"github.com/iskra-data/iskra/fn"
	"github.com/iskra-data/iskra/internal/testkit/sessiontest"
	"github.com/iskra-data/iskra/internal/testkit/sparktest"
	"github.com/iskra-data/iskra/value"
)

// beyondSpark has the types that Spark fails to read, or garbles, and their first value.
var beyondSpark = map[string]string{"postgresql numeric(5,-2)": "1234500", "postgresql time[]": `["1970-01-01T13:14:15.123Z"]`,
	"postgresql timetz[]": `["1970-01-01T07:44:15.000Z"]`, "postgresql money[]": `["$1.50"]`, "mysql bit(10)": `"AoM="`}

// fillTypes makes the table t, with a column for each line of the database's file, and returns their types.
func (s *site) fillTypes() (names []string) {
	text, err := os.ReadFile("testdata/" + s.kind + "_types.txt")
	s.Must(err)
	if s.kind == postgres {
		s.exec("CREATE TYPE mood AS ENUM ('glad')", "CREATE TYPE pair AS (a int, b text)", "CREATE DOMAIN positive AS int")
	}
	columns, rows := "n int", make([]string, 8)
	for line := range strings.Lines(string(text)) {
		parts := strings.Split(line, "|")
		columns, names = columns+fmt.Sprintf(", c%d %s", len(names), parts[0]), append(names, strings.TrimSpace(parts[0]))
		for i := range rows {
			switch {
			case i+1 >= len(parts):
				rows[i] += ", NULL"
			case strings.HasPrefix(parts[i+1], " b'"):
				rows[i] += "," + parts[i+1]
			default:
				rows[i] += ", '" + strings.TrimSpace(parts[i+1]) + "'"
			}
		}
	}
	s.exec("CREATE TABLE t (" + columns + ")")
	for i, row := range rows {
		s.exec(fmt.Sprint("INSERT INTO t VALUES (", i, row, ")"))
	}
	return names
}

func TestTypesAndValuesAreSparks(t *testing.T) {
	for _, kind := range []string{postgres, mysql} {
		t.Run(kind, func(t *testing.T) {
			s := newSite(t, kind)
			spark, names := *s, s.fillTypes()
			spark.Site = sessiontest.Open(t, iskra.Remote(sparktest.Address(t)))
			if kind == mysql {
				// Spark's driver takes a TIMESTAMP as the connection shows it.
				spark.url += "?sessionVariables=time_zone='+00:00'"
			}
			var columns, items []string
			for i, name := range names {
				if column := fmt.Sprint("c", i); beyondSpark[kind+" "+name] != "" {
					s.Expect(s.read("t").FilterExpr("n = 0").SelectExpr("to_json(array("+column+"))"), "{["+beyondSpark[kind+" "+name]+"]}")
				} else {
					columns = append(columns, column)
					items = append(items, fmt.Sprintf("concat('%s: ', typeof(%s), to_json(named_struct('v', %[2]s)), xxhash64(%[2]s))",
						strings.ReplaceAll(name, "'", ""), column))
				}
			}
			query := "SELECT n, " + strings.Join(columns, ", ") + " FROM t"
			texts := func(df iskra.DataFrame) []string {
				all, err := iskra.Collect[string](t.Context(), df.OrderBy(fn.Col("n")).
					SelectExpr("explode(array("+strings.Join(items, ", ")+"))"))
				s.Must(err)
				return all
			}
			// As TIMESTAMP_NTZ, Spark fails on the infinities of the later rows, and drops the BC of a year.
			for prefers, query := range map[string]string{"false": query, "true": query + " WHERE n < 2"} {
				want := texts(spark.read("", "query", query, "preferTimestampNTZ", prefers))
				frames := []iskra.DataFrame{s.read("", "query", query, "preferTimestampNTZ", prefers)}
				if prefers == "false" {
					frames = append(frames, s.fromDB(query))
				}
				for _, df := range frames {
					for i, got := range texts(df) {
						if got != want[i] {
							t.Errorf("with preferTimestampNTZ %s:\ngot  %q\nwant %q", prefers, got, want[i])
						}
					}
				}
			}
		})
	}
}

// sparkValues has an array of each type that a database can keep.
var sparkValues = []string{"array(true, false)", "array(-128Y, 127Y)", "array(-32768S, 32767S)", "array(-2147483648, 2147483647)",
	"array(-9223372036854775808L, 9223372036854775807L)", "array(1.1F, 16777216F, 3.4028234E38F, 1.17549435E-38F)",
	"array(0.1D, 1.7976931348623157E308D, -2.2250738585072014E-308D)", "array(-1234567.89, 0.00)", "array(123456789012345.678)",
	"array(1234567890123456789012345678.0123456789, -0.0000000001)", "array(CAST(-5 AS DECIMAL(3, 0)))",
	`array('', ' a ', 'é😀', 'a\tb\nc\r\\N\\', '\\.', 'NULL', '\'); DROP TABLE t; --', '{"a", b}', '007', repeat('x', 70000))`,
	`array(X'', X'00FF5C0A', binary(repeat('x', 70000)))`, "array(DATE'2024-02-29', DATE'1000-01-01', DATE'1582-10-10', DATE'9999-12-31')",
	"array(TIMESTAMP'2024-11-03 05:30:00.000001Z', TIMESTAMP'2024-11-03 06:30:00Z', TIMESTAMP'1970-01-02 00:00:00Z')",
	"array(TIMESTAMP_NTZ'2024-03-10 02:30:00.123456', TIMESTAMP_NTZ'1500-01-01 00:00:01')"}

func TestEveryTypeSurvivesAWriteAndARead(t *testing.T) {
	eachDatabase(t, func(s *site) {
		arrays := sparkValues
		if s.kind == postgres {
			arrays = append(arrays[:len(arrays):len(arrays)], "array(double('NaN'), double('-Infinity'), -0D)", "array(float('NaN'))",
				"array(DATE'-0043-03-15', DATE'0000-01-01', DATE'+12345-01-01')",
				"array(TIMESTAMP'1800-01-01 00:00:00Z')", "array(array(1, null))")
		}
		for _, array := range arrays {
			frames := []iskra.DataFrame{s.Query("SELECT explode(array_append(%s, null)) AS `a \"b$`", array)}
			if s.kind == postgres {
				frames = append(frames, s.Query("SELECT explode(array(array_append(%s, %[1]s[0]), null)) AS a", array))
			}
			if s.kind == postgres {
				// Beside an array, a value goes in the text format of COPY.
				s.Must(s.write(frames[0].SelectExpr("*", "array(1) AS list"), iskra.Overwrite, "texts"))
				s.Must(s.write(frames[0], iskra.Overwrite, "t"))
				s.expectSame(s.read("texts").Drop("list"), s.read("t"), array+" as text")
			}
			for _, df := range frames {
				schema, err := df.Schema(s.Context())
				s.Must(err)
				prefers := fmt.Sprint(strings.Contains(array, "NTZ"))
				back := func() iskra.DataFrame {
					f := schema.Fields[0]
					return s.read("t", "preferTimestampNTZ", prefers).ToDF("c").Select(fn.Col("c").Cast(f.Type).As(f.Name))
				}
				s.Must(s.write(df, iskra.Overwrite, "t"))
				s.expectSame(back(), df, array)
				s.Must(df.Write().Mode(iskra.Overwrite).SaveToDB(s.Context(), s.db, "t"))
				s.expectSame(back(), df, array+" through a pool")
			}
		}
	}, iskra.Setting("spark.sql.session.timeZone", "America/New_York"))
}

func TestSparkReadsWhatIsWrittenAsItsOwnWrite(t *testing.T) {
	s := newSite(t, postgres)
	spark := *s
	spark.Site = sessiontest.Open(t, iskra.Remote(sparktest.Address(t)))
	var items []string
	for i, array := range sparkValues {
		// Spark moves the ten days that the calendar skipped.
		array = strings.Replace(array, "1582-10-10", "1582-10-15", 1)
		items = append(items, fmt.Sprintf("get(%s, int(id)) AS c%d", array, i))
	}
	items = append(items, "array(1, null) AS list", "array('a', '') AS texts")
	s.Must(s.write(s.Range(0, 11).SelectExpr(items...), iskra.ErrorIfExists, "ours"))
	s.Must(spark.write(spark.Range(0, 11).SelectExpr(items...), iskra.ErrorIfExists, "theirs"))
	const columns = `SELECT attname::text, format_type(atttypid, atttypmod), attnotnull FROM pg_attribute WHERE attrelid = $1::text::regclass`
	s.expectSame(s.fromDB(columns, "ours"), s.fromDB(columns, "theirs"), "the columns")
	s.expectSame(s.read("ours"), s.read("theirs"), "the rows")
}

func TestAValueThatWouldChangeIsRefused(t *testing.T) {
	eachDatabase(t, func(s *site) {
		for _, item := range []string{"struct(1)", "map(1, 2)", "INTERVAL 1 DAY"} {
			s.ExpectError(s.write(s.Query("SELECT %s AS a", item), iskra.Append, "t"), "UNSUPPORTED_DATA_TYPE_FOR_DATASOURCE", "`a`")
		}
		for _, item := range map[string][]string{postgres: {`'a\0'`, "array(array(1), array())", "array(array(1), array(1, 2))"},
			mysql:  {"double('NaN')", "TIMESTAMP'1960-01-01'", "DATE'+12345-01-01'"},
			sqlite: {"double('NaN')", "DATE'+12345-01-01'"}}[s.kind] {
			if err := s.write(s.Query("SELECT %s AS a", item), iskra.Overwrite, "t"); err == nil {
				got, _ := s.Rows(s.read("t"))
				s.Errorf("%s is written as %s", item, got)
			}
		}
		s.exec("CREATE TABLE odd (a numeric(40, 0), b text)", "INSERT INTO odd VALUES (1e39, 'x')")
		s.ExpectFailure(s.read("odd"), "CAST_INVALID_INPUT", "`a`")
		s.ExpectFailure(s.read("odd", "customSchema", "a double, b int"), "CAST_INVALID_INPUT", "`b`")
		s.Expect(s.read("odd", "customSchema", "A double"), "{1.0E39, x}")
	})
}

func TestSQLiteValuesOfAnyKind(t *testing.T) {
	s := newSite(t, sqlite)
	s.exec("CREATE TABLE t (n INTEGER, any, day DATE, at DATETIME)",
		"INSERT INTO t VALUES (1, 1, '2024-02-29', '2024-02-29T10:00:00+02:00'), ('x', 2.5, 1709164800000, 1709164800123)")
	s.Expect(s.read("t").Drop("n"), "{1.0, 2024-02-29, 2024-02-29 08:00:00} {2.5, 2024-02-29, 2024-02-29 00:00:00.123}")
	s.ExpectFailure(s.read("t"), "CAST_INVALID_INPUT", `"x"`)
	s.Expect(s.fromDB("SELECT count(*), max(day) FROM t WHERE n = ?", 1), "{1, 2024-02-29}")
}

func init() {
	iskra.MapType(func(id uuid.UUID) (string, error) { return id.String(), nil }, uuid.Parse)
}

func TestGoValuesGoBothWays(t *testing.T) {
	type payment struct {
		ID    uuid.UUID     `iskra:"id"`
		Payer *uuid.UUID    `iskra:"payer"`
		Sum   value.Decimal `iskra:"sum" decimal:"12,2"`
		Day   value.Date    `iskra:"day"`
	}
	eachDatabase(t, func(s *site) {
		sum, err := value.ParseDecimal("1234567890.12")
		s.Must(err)
		want := payment{ID: uuid.New(), Sum: sum, Day: value.NewDate(2024, 2, 29)}
		clock := value.NewTimestampNTZ(time.Date(2024, 3, 10, 2, 30, 0, 1000, time.UTC))
		s.exec("CREATE TABLE t (id uuid, payer uuid, sum decimal(12, 2), day date, at " + map[string]string{postgres: "timestamp",
			mysql: "datetime(6)", sqlite: "datetime"}[s.kind] + ")")
		s.Must(iskra.FromSlice(s.Session, []payment{want}).Write().Mode(iskra.Append).SaveToDB(s.Context(), s.db, "t"))
		statement := "UPDATE t SET at = $1 WHERE sum = $2 AND day = $3"
		if s.kind == mysql {
			statement = strings.NewReplacer("$1", "?", "$2", "?", "$3", "?").Replace(statement)
		}
		_, err = s.db.ExecContext(s.Context(), statement, clock, want.Sum, want.Day)
		s.Must(err)
		var got payment
		var at value.TimestampNTZ
		s.Must(s.db.QueryRowContext(s.Context(), "SELECT * FROM t").Scan(&got.ID, &got.Payer, &got.Sum, &got.Day, &at))
		rows, err := iskra.Collect[payment](s.Context(), s.fromDB("SELECT id, payer, sum, day FROM t"))
		if err != nil || fmt.Sprint(rows, at) != fmt.Sprint([]payment{want}, clock) || fmt.Sprint(got) != fmt.Sprint(want) {
			s.Errorf("got %v, %v and %v (error: %v), want %v and %v", rows, got, at, err, want, clock)
		}
		if _, err := iskra.Collect[uuid.UUID](s.Context(), s.Query("SELECT 'x'")); err == nil || !strings.Contains(err.Error(), "UUID") {
			s.Errorf("a text that is no UUID gives the error %v", err)
		}
	})
}
