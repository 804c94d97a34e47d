package worker_test

import (
	"database/sql"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/iskra-data/iskra"
	"github.com/iskra-data/iskra/fn"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/udf"
	"github.com/iskra-data/iskra/value"
)

func same[T any]() iskra.Function { return udf.Of1(func(x T) T { return x }).Named("same") }

type nested struct {
	Name string
	Tags []*string
	By   map[string][]int32
	Next *struct{ At time.Time }
}

// calls has each function with its argument, which is null where id is 1.
var calls = []struct {
	f   iskra.Function
	arg string
}{
	{same[bool](), "id = 0"},
	{same[int8](), "id - 128"},
	{same[int16](), "32767BD"},
	{same[int32](), "-2147483648"},
	{same[int](), "tinyint(id)"},
	{same[uint32](), "4294967295"},
	{same[float32](), "float(if(id = 0, 'NaN', '-0.0'))"},
	{same[float64](), "double(if(id = 0, 'NaN', '-Infinity'))"},
	{same[float64](), "float(0.1)"},
	{same[float64](), "id + 9007199254740991"},
	{same[float64](), "id * 1.96"},
	{same[string](), "repeat('żółw🐢', int(id) * 5)"},
	{same[*string](), "NULL"},
	{same[sql.Null[[]byte]](), "X'00ff'"},
	{same[value.Decimal](), "id * 1.50"},
	{same[value.Date](), "DATE'0001-01-01'"},
	{same[time.Time](), "TIMESTAMP'2024-03-31 03:00:00.000001'"},
	{same[time.Time](), "DATE'2024-07-01'"},
	{same[time.Time](), "TIMESTAMP_NTZ'2024-03-31 02:30:00'"},
	{same[value.TimestampNTZ](), "DATE'1969-07-01'"},
	{same[time.Duration](), "INTERVAL 3 HOURS"},
	{same[[]*float64](), "array(id, NULL)"},
	{same[[][]int](), "array(array(), array(1, 2))"},
	{same[map[int64]*float64](), "map(1, 2.5, 2, NULL)"},
	{same[nested](), "named_struct('tags', array('a', NULL), 'name', 'n', 'by', map('k', " +
		"array(1)), 'next', if(id = 0, NULL, named_struct('at', TIMESTAMP'2000-01-01 00:00:00')))"},
	{udf.Of1(func(x any) string { return fmt.Sprintf("%T %[1]v", x) }), "array(named_struct('a', id))"},
	{udf.Vector1(func(a []int, out []int) error { copy(out, a); return nil }), "id"},
}

var (
	repeat = udf.Of2(strings.Repeat)
	lookUp = udf.Bind(func(table map[string]nested) iskra.Function {
		return udf.Of1(func(key string) string { return table[key].Name })
	})
)

func TestScalarFunctions(t *testing.T) {
	compare(t,
		query{name: "every type", build: func(s *iskra.Session) iskra.DataFrame {
			var columns []iskra.Column
			for i, c := range calls {
				columns = append(columns, c.f.Call(fn.Expr("if(id = 1, NULL, "+c.arg+")")).As(fmt.Sprint("c", i)))
			}
			return s.Range(0, 3).Select(columns...)
		}},
		query{name: "chained, with parameters, over many batches", build: func(s *iskra.Session) iskra.DataFrame {
			first, second := lookUp(map[string]nested{"1": {Name: "one"}}), lookUp(map[string]nested{"oneone": {Name: "eleven"}})
			return s.Range(0, 50_000).SelectExpr("string(id % 3) AS key", "id % 5 AS n").
				Select(second.Named("second").Call(repeat.Call(first.Named("first").Call(fn.Col("key")), fn.Col("n")))).
				GroupBy("second(Repeat(first(key), n))").Count()
		}},
		query{name: "from SQL", build: func(s *iskra.Session) iskra.DataFrame {
			if err := s.RegisterFunction(t.Context(), "times", repeat); err != nil {
				t.Error(err)
			}
			df, _ := s.SQL(t.Context(), "SELECT times('ab', id) FROM range(3) WHERE times('x', id) <> 'x'")
			return df
		}},
	)
}

func outOfRange(n int) int { return []int{}[n] }

var (
	panics   = udf.Of1(outOfRange)
	fails    = udf.Try1(func(int) (int, error) { return 0, errors.New("out of ink") }).Named("printer")
	exits    = udf.Of1(func(int) int { os.Exit(7); return 0 })
	usesLate = udf.Of1(func(key string) int { return filledLate[key] })
	narrow   = same[int8]()
	process  = udf.Of1(func(int) int { fmt.Print(""); return os.Getpid() }).Nondeterministic()
)

func TestFailures(t *testing.T) {
	offset := 1
	inWorkers(t, func(t *testing.T, s *iskra.Session) {
		for _, c := range []struct {
			f         iskra.Function
			arg       string
			condition sparkerr.Condition
			mentions  string
		}{
			{panics, "id", "FAILED_EXECUTE_UDF",
				`(?s)outOfRange failed: panic.*index out of range.*worker_test\.outOfRange.*scalar_test\.go:\d+`},
			{fails, "id", "FAILED_EXECUTE_UDF", "printer failed: out of ink"},
			{exits, "id", "FAILED_EXECUTE_UDF", "exited.*status 7"},
			{narrow, "id + 128", "CAST_OVERFLOW", "TINYINT"},
			{narrow, "2.7D", "DATATYPE_MISMATCH", "DOUBLE"},
			{udf.Of1(func(n int) int {
				return n + offset
			}), "id", sparkerr.NotSupported, `scalar_test\.go:\d+\) cannot run in a worker.*udf\.Bind`},
			{usesLate, "'a'", sparkerr.NotSupported, `variable filledLate, which is set at .*main_test\.go:\d+`},
		} {
			_, err := iskra.Collect[int](t.Context(), s.Range(0, 1).Select(c.f.Call(fn.Expr(c.arg))))
			if !errors.Is(err, c.condition) || !regexp.MustCompile(c.mentions).MatchString(err.Error()) {
				t.Errorf("got %v, want %s and %s", err, c.condition, c.mentions)
			}
		}
		pids, err := iskra.Collect[int](t.Context(), s.Range(0, 1).Select(process.Call(fn.Col("id"))))
		if err != nil || pids[0] == os.Getpid() {
			t.Errorf("after the failures, a function ran in %v, %v, and the test is %d", pids, err, os.Getpid())
		}
	})
}
