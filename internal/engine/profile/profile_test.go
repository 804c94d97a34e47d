//go:build cgo

package profile_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/iskra-data/iskra"
	"github.com/iskra-data/iskra/fn"
	"github.com/iskra-data/iskra/internal/testkit/sparktest"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/udf"
)

func must[T any](result T, err error) T {
	if err != nil {
		panic(err)
	}
	return result
}

func open(t *testing.T, statements ...string) *iskra.Session {
	s := must(iskra.Open(t.Context(), iskra.Remote(""), iskra.Threads(2)))
	t.Cleanup(func() { s.Close() })
	for _, sql := range statements {
		must(s.SQL(t.Context(), sql))
	}
	return s
}

func explain(t *testing.T, s *iskra.Session, sql string) string {
	return must(iskra.Collect[string](t.Context(), must(s.SQL(t.Context(), "EXPLAIN ANALYZE "+sql))))[0]
}

// want checks that the report has no generated name, and has these lines in this order, less their
// times and with single spaces. In a line, … is any text.
func want(t *testing.T, report string, lines ...string) {
	t.Helper()
	if name := regexp.MustCompile(`\b(c\d{2,}|go\d+|go_scan\w*|stage\d+|cache\d+)\b|#|__internal`).
		FindString(regexp.MustCompile(`/\S*`).ReplaceAllString(report, "")); name != "" {
		t.Errorf("the report has the generated name %s:\n%s", name, report)
	}
	times := regexp.MustCompile(`[\d.]+ ms`)
	for line := range strings.Lines(report) {
		if len(lines) == 0 {
			break
		}
		pattern := "^" + strings.ReplaceAll(regexp.QuoteMeta(lines[0]), "…", ".*") + "$"
		if regexp.MustCompile(pattern).MatchString(strings.Join(strings.Fields(times.ReplaceAllString(line, "")), " ")) {
			lines = lines[1:]
		}
	}
	if len(lines) > 0 {
		t.Errorf("no line %q in its place in:\n%s", lines[0], report)
	}
}

func TestJoinOfFiles(t *testing.T) {
	dir := t.TempDir()
	towns, sales := filepath.Join(dir, "towns.csv"), filepath.Join(dir, "sales")
	if err := os.WriteFile(towns, []byte("code,town,size\n0,Oulu,5\n1,Pori,0\n2,Vaasa,7\n"), 0o666); err != nil {
		t.Fatal(err)
	}
	s := open(t)
	// c1 is the user's name here, and not a generated one.
	if err := s.Range(0, 3000).SelectExpr("CAST(id % 3 AS INT) AS shop", "id AS c1").Write().Parquet(t.Context(), sales); err != nil {
		t.Fatal(err)
	}
	must(s.SQL(t.Context(), "CREATE TEMP VIEW sales AS SELECT * FROM parquet.`"+sales+"`"))
	report := explain(t, s, "SELECT town, sum(c1) AS sold FROM sales JOIN '"+towns+
		"' ON shop = code WHERE size > 1 AND c1 >= 600 GROUP BY town ORDER BY sold")
	want(t, report, "Find the files and schema of csv …towns.csv", "Stage 1: output town, sold", "2 Sort by sold ASC, town ASC",
		"2 Aggregate c1 by town", "1,600 Hash join (inner) on shop = code", "… Scan parquet …sales… (in sales) where c1 >= 600",
		"2 Filter size > 1", "3 Scan csv …towns.csv", "Planning and the rest", "2 Total")
}

type point struct{ Key, Value int64 }

func double(n int64) int64 { return 2 * n }

func negate(in, out []int64) error {
	for i, n := range in {
		out[i] = -n
	}
	return nil
}

func first(values []int64) (int64, error) { return values[0], nil }

func firstTwo(group []point) []point { return group[:2] }

func isEven(p point) bool { return p.Value%2 == 0 }

func points(s *iskra.Session) iskra.DataFrame {
	return s.Range(0, 1000).SelectExpr("id % 10 AS key", "id AS value")
}

func TestFunctions(t *testing.T) {
	df := points(open(t)).WithColumn("twice", udf.Of1(double).Call(fn.Col("value"))).GroupBy("key").
		Agg(udf.Aggregate1(first).Call(fn.Col("twice")).As("one")).Select(udf.Vector1(negate).Call(fn.Col("one")).As("result"))
	report := must(df.ExplainAnalyze(t.Context()))
	want(t, report, "10 Compute result", "10 Aggregate … by key", "1,000 Range 0 to 1000 by 1", "10 Total",
		"rows in rows out calls time your code")
	want(t, report, "1,000 1,000 1 double (function)")
	want(t, report, "1,000 10 10 first (aggregate)")
	want(t, report, "10 10 … negate (function)")
}

func TestTransforms(t *testing.T) {
	df := points(open(t)).Transform(udf.Filter(isEven)).Transform(udf.Rows(firstTwo), iskra.PartitionBy("key")).Filter(fn.Expr("key > 2"))
	report := must(df.ExplainAnalyze(t.Context()))
	want(t, report, "Stage 1: gather the input of firstTwo", "Finish the groups",
		"500 Gather", "500 Transform isEven", "1,000 Range 0 to 1000 by 1",
		"Stage 2: output Key, Value", "6 Filter Key > 2", "10 Transform firstTwo", "6 Total",
		"500 10 5 firstTwo (transform)", "1,000 500 … isEven (transform)")
}

func TestCacheIsFilledOnce(t *testing.T) {
	s := open(t, "CACHE LAZY TABLE squares AS SELECT id, id * id AS square FROM range(100)")
	const query = "SELECT id FROM squares WHERE square > 8100"
	want(t, explain(t, s, query), "Stage 1: for the cache, id, square", "100 Compute square", "Stage 2: output id",
		"9 Cached id, square where square > 8100")
	want(t, explain(t, s, query), "Stage 1: output id", "9 Total")
}

func TestTemporaryTables(t *testing.T) {
	df := open(t).Range(0, 7)
	for i := range 70 {
		df = df.Select(fn.Expr(fmt.Sprintf("(id * id + %d) %% 1000", i)).As("id"))
	}
	want(t, must(df.ExplainAnalyze(t.Context())),
		"Stage 1: store rows for later stages", "7 Range 0 to 7 by 1", "7 Rows of stage 1", "Stage …: output id", "7 Total")
}

func TestNoShapeShowsAGeneratedName(t *testing.T) {
	s := open(t, "CREATE TEMP VIEW t AS SELECT id, id % 4 AS k, string(id) AS s, array(id, 1) AS a FROM range(20)")
	for sql, rows := range map[string]int{
		"SELECT 1":                                                                                    1,
		"SELECT * FROM t WHERE false":                                                                 0,
		"SELECT id FROM t LIMIT 3":                                                                    3,
		"SELECT explode(a) FROM t":                                                                    40,
		"SELECT DISTINCT k FROM t":                                                                    4,
		"SELECT k FROM t EXCEPT SELECT 1":                                                             3,
		"SELECT k, s, count(*) FROM t GROUP BY ROLLUP (k, s)":                                         25,
		"SELECT lag(s) OVER (PARTITION BY k ORDER BY id) FROM t":                                      20,
		"SELECT * FROM t WHERE exists(a, x -> x > 17) OR s RLIKE '^1$'":                               3,
		"SELECT * FROM (SELECT k, id FROM t) PIVOT (sum(id) FOR k IN (0, 1))":                         1,
		"SELECT id FROM t o WHERE EXISTS (SELECT 1 FROM t WHERE k = o.k AND id > o.id)":               16,
		"WITH g AS (SELECT k, avg(id) m FROM t GROUP BY k) SELECT * FROM g x JOIN g y ON x.m < y.m":   6,
		"WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r WHERE n < 5) SELECT * FROM r": 5,
	} {
		want(t, explain(t, s, sql), "Stage 1: output …", fmt.Sprint(rows, " Total"))
	}
}

func TestFailureIsTheQuerys(t *testing.T) {
	s := open(t)
	if _, err := s.Range(0, 5).SelectExpr("1 DIV id").ExplainAnalyze(t.Context()); !errors.Is(err, sparkerr.Condition("DIVIDE_BY_ZERO")) {
		t.Errorf("got %v", err)
	}
	if _, err := s.SQL(t.Context(), "EXPLAIN ANALYZE DROP VIEW v"); !errors.Is(err, sparkerr.NotSupported) {
		t.Errorf("got %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	stop := udf.Of1(func(n int64) int64 { cancel(); return n })
	if _, err := s.Range(0, 1e12).Select(stop.Call(fn.Col("id"))).ExplainAnalyze(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestOnACluster(t *testing.T) {
	s := must(iskra.Open(t.Context(), iskra.Remote(sparktest.Address(t))))
	defer s.Close()
	want(t, explain(t, s, "SELECT id FROM range(1000) WHERE id % 10 = 0"), "100 Filter", "1,000 Range", "100 Total")
}
