//go:build cgo

package e2e_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/iskra-data/iskra"
	"github.com/iskra-data/iskra/fn"
	"github.com/iskra-data/iskra/internal/testkit/sessiontest"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/value"
)

// TestCluster runs these on Spark too, which so confirms their values.

func site(t *testing.T) sessiontest.Site { return sessiontest.Open(t, engineOptions(t)...) }

func TestGoValuesAreOperands(t *testing.T) {
	s, id := site(t), fn.Col("id")
	s.Expect(s.Range(0, 5).Filter(id.Between(1, 3).And(id.Ne(2))).Select(id.Times(1.5), fn.When(id.Le(1), "id").Otherwise(nil),
		fn.Lpad(id, 3, "0"), fn.Lag(id, 1, -1).Over(iskra.Window().OrderBy(id)), fn.Array(id).GetItem(0), fn.ConcatWs("-", id, id),
		fn.Aggregate(fn.Array(id, id), int64(0), iskra.Column.Plus)), "{1.5, id, 001, -1, 1, 1-1, 2} {4.5, null, 003, 1, 3, 3-3, 6}")
	s.ExpectFailure(s.Range(0, 1).Select(id.Plus(func() {})), "ENCODER_NOT_FOUND", "func")
	text, err := json.Marshal(collect[value.Row](t, s.Query("SELECT double('NaN') AS a, array(float('-Infinity')) AS b")))
	if string(text) != `[{"a":"NaN","b":["-Infinity"]}]` {
		t.Errorf("got %s (error: %v)", text, err)
	}
}

func TestRangesOfDaysFollowTheZone(t *testing.T) {
	s, at := site(t), fn.Col("at")
	s.Must(s.Set(t.Context(), "spark.sql.session.timeZone", "America/New_York"))
	// Every ten minutes, for four days round each change of the clocks.
	df := s.Query(`SELECT id %% 2 AS k, if(id = 7, NULL, timestamp_seconds(start + id * 600)) AS at
		FROM range(600), VALUES (1709856000), (1730419200) t(start)`)
	const day = 24 * time.Hour
	w := iskra.Window().PartitionBy(fn.Col("k")).OrderBy(at)
	var sums []iskra.Column
	for _, frame := range []iskra.WindowSpec{w.RangeBetween(-day, iskra.CurrentRow), w.RangeBetween(day, 2*day),
		w.OrderBy(at.Desc()).RangeBetween(-36*time.Hour, -day), w.RangeBetween(value.Months(-8), 0)} {
		name := fmt.Sprint("n", len(sums))
		df, sums = df.WithColumn(name, fn.Count(at).Over(frame)), append(sums, fn.Sum(fn.Hash(at, fn.Col(name))))
	}
	s.Expect(df.Agg(append(sums, fn.Min(fn.NullIf(fn.Col("n1"), 0)), fn.Max(fn.Col("n0")))...),
		"{-62582000386, 50413331971, 40287770352, 39668261685, 1, 76}")
	days := s.Query("SELECT explode(sequence(DATE'2024-01-01', DATE'2024-01-04')) AS at")
	s.Expect(days.Select(fn.Count(at).Over(iskra.Window().OrderBy(at).RangeBetween(-2*day, 0))), "{1} {2} {3} {3}")
}

func TestAsOfJoinFindsTheClosestRow(t *testing.T) {
	s := site(t)
	events := s.Range(0, 6000).SelectExpr("id", "nullif(id % 5, 4) AS k", "nullif(int(pmod(hash(id), 400)), 9) AS t")
	rates := s.Range(0, 500).SelectExpr("nullif(id % 6, 3) AS k", "nullif(pmod(hash(id, 1), 300) + 50L, 60) AS since", "id AS rate")
	at, since := events.Col("t"), rates.Col("since")
	for closest, match := range map[string]iskra.Column{"since": at.Ge(since),
		" since": at.Gt(since), "-since": at.Le(since), " -since": at.Lt(since)} {
		for _, keys := range [][]string{{"k"}, nil} {
			on := match
			if keys != nil {
				on = on.And(events.Col("k").Eq(rates.Col("k")))
			}
			want := events.Join(rates, iskra.Left, on).GroupBy("id").Agg(fn.Expr("max_by(rate, struct(" + closest + ", rate)) AS rate"))
			summary := func(df iskra.DataFrame) iskra.DataFrame { return df.SelectExpr("count(*)", "sum(hash(id, rate))") }
			for how, want := range map[iskra.JoinType]iskra.DataFrame{iskra.Left: want.FilterExpr("ifnull(rate, 1) % 2 = 1"),
				iskra.Inner: want.FilterExpr("rate % 2 = 1")} {
				sum, err := s.Rows(summary(want))
				s.Must(err)
				// The filter must not change which row is the closest.
				s.Expect(summary(events.JoinAsOf(rates, how, match, keys...).Filter(fn.Nvl(rates.Col("rate"), fn.Lit(1)).Mod(2).Eq(1))),
					sum)
			}
		}
	}
	s.ExpectFailure(events.JoinAsOf(rates, iskra.Left, at.Eq(since)), "INVALID_PARAMETER_VALUE", "as-of")
	const sql = "SELECT e.t, r.v FROM VALUES (1, 5), (1, 1), (2, 5) e(k, t) %s VALUES (1, 2, 'a'), (1, 4, 'b'), (1, 6, 'c') r(k, t, v) %s"
	if onCluster(t) {
		_, err := s.SQL(t.Context(), fmt.Sprintf(sql, "ASOF JOIN", "USING (t)"))
		s.ExpectError(err, sparkerr.NotSupported, "JoinAsOf")
		return
	}
	s.Expect(s.Query(sql, "ASOF LEFT JOIN", "USING (k, t)"), "{5, b} {1, null} {5, null}")
	s.Expect(s.Query(sql, "ASOF JOIN", "ON r.t > e.t AND e.k = r.k"), "{5, c} {1, a}")
	s.Expect(s.Query(sql, "ASOF JOIN", "ON e.t >= r.t WHERE v = 'a'"), "")
	s.Expect(s.Query("SELECT count(*) FROM range(3) ASOF JOIN (SELECT 0 AS since UNION SELECT 1) ON id >= since"), "{3}")
	for _, on := range []string{"ON e.k = r.k", "ON e.t > r.t AND v = 'a'", "ON e.t > r.t OR e.k = r.k", ""} {
		_, err := s.SQL(t.Context(), fmt.Sprintf(sql, "ASOF JOIN", on))
		s.ExpectError(err, "INVALID_PARAMETER_VALUE", "as-of")
	}
}

func TestSubqueriesAreColumns(t *testing.T) {
	s, id := site(t), fn.Col("id")
	outer, inner := s.Range(0, 5).As("o"), s.Range(2, 4).ToDF("n")
	later := inner.Filter(fn.Col("n").Gt(fn.Col("o.id")))
	s.Expect(outer.Filter(id.IsIn(inner).Not()).Select(id, later.Exists(), later.Agg(fn.Sum(fn.Col("n"))).Scalar()).OrderBy(id),
		"{0, true, 5} {1, true, 5} {4, false, null}")
}

func TestStatisticsAndCheckpoints(t *testing.T) {
	s, ctx := site(t), t.Context()
	df := s.Range(0, 100).SelectExpr("id", "id * 2 AS twice", "id % 2 AS odd")
	corr, corrErr := df.Corr(ctx, "id", "twice")
	cov, covErr := df.Cov(ctx, "odd", "odd")
	quantiles, err := df.ApproxQuantile(ctx, "id", []float64{0.5, 1}, 0)
	s.Must(errors.Join(corrErr, covErr, err))
	if math.Abs(corr-1) > 1e-9 || math.Abs(cov-25.0/99) > 1e-9 || !slices.Equal(quantiles, []float64{49, 99}) {
		t.Errorf("got %v, %v and %v", corr, cov, quantiles)
	}
	s.Expect(df.Crosstab("odd", "odd").OrderBy(fn.Col("odd_odd")), "{0, 50, 0} {1, 0, 50}")
	s.Expect(df.FreqItems(0.4, "odd").SelectExpr("sort_array(odd_freqItems)"), "{[0, 1]}")
	s.Expect(df.SampleBy("odd", map[int]float64{1: 1}, 7).SelectExpr("count(*)", "min(id)"), "{50, 1}")
	s.Expect(iskra.Union(df.RandomSplit(7, 1, 3)...).SelectExpr("count(*)", "sum(id)"), "{100, 4950}")
	s.Expect(df.Limit(2).Transpose("id"), "{twice, 0, 2} {odd, 0, 1}")
	path := filepath.Join(t.TempDir(), "t")
	s.Must(df.Write().Parquet(ctx, path))
	kept, err := s.Read().Parquet(path).Checkpoint(ctx)
	s.Must(errors.Join(err, os.RemoveAll(path)))
	s.Expect(kept.Agg(fn.Sum(kept.Col("id"))), "{4950}")
}

func TestCatalogReports(t *testing.T) {
	s, ctx := site(t), t.Context()
	c := s.Catalog()
	s.Query("CREATE DATABASE shop_report LOCATION '%s'", t.TempDir())
	defer s.Query("DROP DATABASE shop_report CASCADE")
	s.Query("CREATE TABLE shop_report.orders (id INT) USING parquet COMMENT 'all'")
	s.Must(s.Range(0, 1).CreateTempView(ctx, "v"))
	tables, err := c.Tables(ctx, "shop_report")
	s.Must(errors.Join(err, c.Refresh(ctx, "shop_report.orders"), c.ClearCache(ctx)))
	databases, _ := c.Databases(ctx)
	functions, _ := c.Functions(ctx)
	current, _ := c.CurrentDatabase(ctx)
	if got := fmt.Sprint(tables, slices.Contains(databases, "shop_report"), slices.Contains(functions, "abs"), current); got !=
		"[{orders shop_report all MANAGED} {v   TEMPORARY}] true truedefault" {
		t.Errorf("got %s", got)
	}
	for name, want := range map[string]bool{"v": true, "shop_report.orders": true, "orders": false, "none.orders": false} {
		if got, err := c.TableExists(ctx, name); got != want || err != nil {
			t.Errorf("%s: got %v (error: %v)", name, got, err)
		}
	}
}

func TestErrorsHaveSparksParameters(t *testing.T) {
	s, dir := site(t), t.TempDir()
	s.Must(os.WriteFile(dir+"/bad.parquet", []byte("not a Parquet file"), 0o600))
	expect := func(err error, condition sparkerr.Condition, params string) {
		t.Helper()
		e, _ := errors.AsType[*sparkerr.Error](err)
		for pair := range strings.SplitSeq(strings.ReplaceAll(params, "DIR", dir), " ") {
			if name, want, _ := strings.Cut(pair, "="); !errors.Is(err, condition) || e.Params[name] != want {
				t.Errorf("got %#v, want %s with %s", e, condition, pair)
			}
		}
	}
	for _, c := range [][3]string{
		{"SELECT 1 +, 2", string(sparkerr.ParseSyntax), "error=','"},
		{"SELECT t.nope FROM range(1) t", string(sparkerr.UnresolvedColumn), "objectName=`t`.`nope`"},
		{"SELECT nope(1)", string(sparkerr.UnresolvedFunction), "routineName=`nope`"},
		{"SELECT id FROM range(1), range(1)", string(sparkerr.AmbiguousReference), "name=`id`"},
		{"SELECT struct(1 AS a).b", string(sparkerr.FieldNotFound), "fieldName=`b`"},
		{"CREATE TABLE twice (a INT, a INT) USING parquet", string(sparkerr.ColumnExists), "columnName=`a`"},
		{"SELECT * FROM default.nope", string(sparkerr.TableNotFound), "relationName=`default`.`nope`"},
		{"USE nope", string(sparkerr.SchemaNotFound), "schemaName=`spark_catalog`.`nope`"},
		{"SELECT :x", string(sparkerr.UnboundParameter), "name=x"},
		{"SELECT abs(1, 2)", string(sparkerr.WrongNumArgs), "functionName=`abs`"},
		{"SELECT id FROM range(1) GROUP BY id % 2", string(sparkerr.MissingAggregation), `expression="id"`},
		{"SELECT * FROM parquet.`" + dir + "/none`", string(sparkerr.PathNotFound), "path=file:DIR/none"},
		{"SELECT int(concat('x', id)) FROM range(1)", string(sparkerr.InvalidCast), `expression='x0' sourceType="STRING" targetType="INT"`},
		{"SELECT array(1)[id + 2] FROM range(1)", string(sparkerr.InvalidArrayIndex), "indexValue=2 arraySize=1"},
		{"SELECT raise_error('no')", string(sparkerr.UserRaised), "errorMessage=no"},
	} {
		df, _ := s.SQL(t.Context(), c[0])
		expect(failure[value.Row](t, df), sparkerr.Condition(c[1]), c[2])
	}
	expect(s.Range(0, 1).Write().Parquet(t.Context(), dir), sparkerr.PathExists, "outputPath=file:DIR")
	expect(failure[value.Row](t, s.Read().SchemaDDL("a int").Parquet(dir+"/bad.parquet")),
		sparkerr.ReadFailed, "path=file://DIR/bad.parquet")
}

func TestLoadTakesSomeTypes(t *testing.T) {
	s, dir := site(t), t.TempDir()
	s.Must(os.WriteFile(dir+"/a.csv", []byte("id;Day;amount;n\n1;01/02/2024;1,50;7\n2;03/04/2024;2,25;8\n"), 0o600))
	s.Must(os.WriteFile(dir+"/a.json", []byte(`{"id": 1, "amount": 1.50}`), 0o600))
	typed := func(columns string) iskra.Reader { return s.Loader().Option("columnTypes", columns) }
	s.Expect(typed("amount DECIMAL(9,2), day STRING, id STRING").Load(dir+"/a.csv").SelectExpr("*", "typeof(id)", "typeof(n)"),
		"{1, 01/02/2024, 1.50, 7, string, int} {2, 03/04/2024, 2.25, 8, string, int}")
	s.ExpectFailure(typed("price INT").Load(dir+"/a.csv"), sparkerr.UnresolvedColumn, "price")
	if !onCluster(t) {
		s.Expect(typed("amount DECIMAL(9,2)").Load(dir+"/a.json"), "{1.50, 1}")
	}
}
