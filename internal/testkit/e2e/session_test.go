//go:build cgo

package e2e_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/iskra-data/iskra"
	"github.com/iskra-data/iskra/fn"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
	"github.com/iskra-data/iskra/udf"
	"github.com/iskra-data/iskra/value"
)

var col, lit = fn.Col, fn.Lit

func open(t *testing.T, options ...iskra.Option) *iskra.Session {
	t.Helper()
	s, err := iskra.Open(t.Context(), append(engineOptions(t), options...)...)
	check(t, err)
	t.Cleanup(func() { s.Close() })
	return s
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func collect[T any](t *testing.T, df iskra.DataFrame) []T {
	t.Helper()
	rows, err := iskra.Collect[T](t.Context(), df)
	check(t, err)
	return rows
}

func wantRows[T any](t *testing.T, df iskra.DataFrame, want ...T) {
	t.Helper()
	if got := collect[T](t, df); !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func wantError(t *testing.T, err error, condition sparkerr.Condition, mention string) {
	t.Helper()
	if !errors.Is(err, condition) || !strings.Contains(err.Error(), mention) {
		t.Errorf("got %v\nwant %s with %q", err, condition, mention)
	}
}

func failure[T any](t *testing.T, df iskra.DataFrame) error {
	_, err := iskra.Collect[T](t.Context(), df)
	return err
}

func TestChildSessionHasItsOwnState(t *testing.T) {
	const zone = "spark.sql.session.timeZone"
	ctx, s := t.Context(), open(t, iskra.Setting(zone, "Europe/Oslo"), iskra.Threads(1), iskra.MemoryLimit(256<<20))
	child, err := s.NewSession(ctx)
	check(t, err)
	check(t, child.Set(ctx, zone, "Asia/Tokyo"))
	check(t, child.Range(0, 1).CreateTempView(ctx, "mine"))
	for session, want := range map[*iskra.Session]string{s: "Europe/Oslo", child: "Asia/Tokyo"} {
		if got, err := session.Get(ctx, zone); got != want || err != nil {
			t.Errorf("got %q, %v, want %q", got, err, want)
		}
	}
	_, err = s.Get(ctx, "no.such.setting")
	wantError(t, err, "SQL_CONF_NOT_FOUND", "no.such.setting")
	wantError(t, failure[int64](t, s.Table("mine")), "TABLE_OR_VIEW_NOT_FOUND", "mine")
	wantError(t, failure[int64](t, s.Range(0, 1).Union(child.Table("mine"))), "INVALID_PARAMETER_VALUE", "different Sessions")

	check(t, child.DropTempView(ctx, "mine"))
	wantError(t, failure[int64](t, child.Table("mine")), "TABLE_OR_VIEW_NOT_FOUND", "mine")
	check(t, child.Close())
	if failure[int64](t, child.Range(0, 1)) == nil {
		t.Error("a closed session ran a query")
	}
	wantRows[int64](t, s.Range(0, 1), 0)
}

func TestParametersStayValues(t *testing.T) {
	const text = "x' OR '1'='1 -- ?"
	df, err := open(t).SQL(t.Context(), "SELECT ? || ?", text, "!")
	check(t, err)
	wantRows(t, df, text+"!")
}

func here(df iskra.DataFrame) (iskra.DataFrame, int) {
	_, _, line, _ := runtime.Caller(1)
	return df, line
}

func TestErrorsNameTheLine(t *testing.T) {
	s := open(t)
	df, id := s.Range(0, 3), col("id")
	blamed := func(bad iskra.DataFrame, line int) {
		t.Helper()
		e, ok := errors.AsType[*sparkerr.Error](failure[value.Row](t, bad.Limit(5)))
		if !ok || filepath.Base(e.Position.File) != "session_test.go" || e.Position.Line != line {
			t.Errorf("want an error at line %d, got %v", line, e)
		}
	}
	blamed(here(df.Select(fn.Cols("absent")...)))
	blamed(here(df.GroupBy("absent").Count()))
	blamed(here(df.FilterExpr("id +")))
	blamed(here(df.SelectExpr("absent")))
	blamed(here(df.Select(id.Between(fn.Array(), id))))
	blamed(here(df.Select(id.GetField("x"))))
	blamed(here(df.Select(fn.CountDistinct(col("absent")))))
	blamed(here(df.Select(fn.Transform(id, func(x iskra.Column) iskra.Column { return x }))))
	blamed(here(df.Select(lit(make(chan int)))))
	blamed(here(df.Select(lit("x").Cast(types.Int))))
	if !onCluster(t) {
		blamed(here(df.Select(udf.Try1(func(int) (int, error) { return 0, io.EOF }).Call(id))))
	}
	blamed(here(iskra.Union(df, df.Select(id, id))))
	blamed(here(s.Load("/no/such/file.csv")))
}

func TestMisuseIsAnError(t *testing.T) {
	s := open(t)
	df, id := s.Range(0, 3), col("id")
	cyclic := []any{nil}
	cyclic[0] = cyclic
	for mention, bad := range map[string]iskra.DataFrame{
		"DataFrame is a zero value": iskra.DataFrame{}.Filter(id).GroupBy("a").Count(),
		"Column is a zero value":    df.Select(iskra.Column{}.Plus(id)),
		"Function is a zero value":  df.Select(iskra.Function{}.Named("f").Call(id)),
		"no Session":                (*iskra.Session)(nil).Range(0, 1),
		"Get one from iskra.Open":   iskra.Reader{}.CSV("a.csv"),
		"Get one from a Session":    df.CrossJoin(iskra.DataFrame{}),
		"given no DataFrames":       iskra.Union(),
		"only follow When":          df.Select(fn.When(id, id).Otherwise(id).Otherwise(id)),
		"has no name":               df.WithColumns(id),
		"not a valid type":          df.Select(id.Cast(types.ArrayOf(nil))),
		"not a JoinType":            df.Join(df, 99, id),
		"step":                      s.RangeStep(0, 1, 0),
		"no path":                   s.Load(),
		"reader is nil":             s.FromArrow(nil),
		"levels deep":               df.Select(lit(cyclic)),
		"apply is nil":              df.Select(fn.Transform(fn.Array(id), nil)),
		"takes a map":               df.Replace(nil),
		"not a number":              df.FillNull(nil),
	} {
		wantError(t, failure[value.Row](t, bad), "INVALID_PARAMETER_VALUE", mention)
	}
	wantError(t, iskra.Writer{}.Save(t.Context(), "out"), "INVALID_PARAMETER_VALUE", "no Session")
	wantError(t, df.ShowTo(t.Context(), nil, iskra.ShowOptions{}), "INVALID_PARAMETER_VALUE", "writer is nil")
}

func TestRowOrderIsKept(t *testing.T) {
	const n = 400_000
	ctx, s := t.Context(), open(t, iskra.Threads(4))
	want := make([]int64, n)
	for i := range want {
		want[i] = int64(i)
	}
	local, id := iskra.FromSlice(s, want).ToDF("id"), col("id")
	csv, parquet := filepath.Join(t.TempDir(), "a.csv"), filepath.Join(t.TempDir(), "a.parquet")
	check(t, local.Write().SingleFile().CSV(ctx, csv))
	check(t, local.Write().SingleFile().Parquet(ctx, parquet))
	cached := s.Range(0, n).Filter(id.Ge(lit(0)))
	check(t, cached.Cache(ctx))
	for name, df := range map[string]iskra.DataFrame{
		"range":    s.Range(0, n),
		"local":    local,
		"function": local.Select(udf.Of1(func(n int64) int64 { return n }).Call(id)),
		"csv":      s.Read().SchemaDDL("id bigint").CSV(csv),
		"parquet":  s.Load(parquet),
		"cached":   cached,
		"union":    iskra.Union(local.Limit(n/2), s.Range(n/2, n-9), local.Tail(9)),
		"sorted":   s.RangeStep(n+9, -1, -1).OrderBy(id).WithColumn("x", id).Filter(id.Lt(lit(n + 5))).Limit(n).Drop("id"),
	} {
		if !slices.Equal(collect[int64](t, df), want) {
			t.Errorf("%s: the rows are out of order", name)
		}
	}
}

func TestCacheComputesOnce(t *testing.T) {
	var calls atomic.Int64
	next := udf.Of1(func(int64) int64 { return calls.Add(1) }).Nondeterministic()
	df := open(t).Range(0, 1).Select(next.Call(col("id")).As("n"))
	check(t, df.Cache(t.Context()))
	wantRows[int64](t, df, 1)
	wantRows[int64](t, df.Select(col("n").Neg()), -1)
	check(t, df.Unpersist(t.Context()))
	wantRows[int64](t, df, 2)
}

func TestCancelStopsTheQuery(t *testing.T) {
	s := open(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	stop := udf.Of1(func(n int64) int64 { cancel(); return n })
	if _, err := iskra.Collect[int64](ctx, s.Range(0, 1<<50).Agg(fn.Max(stop.Call(col("id"))))); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want context.Canceled", err)
	}
	for n, err := range iskra.Rows[int64](t.Context(), s.Range(0, 1<<50)) {
		check(t, err)
		if n == 5000 {
			break
		}
	}
	wantRows[int64](t, s.Range(0, 1), 0)
}

func TestConcurrentUse(t *testing.T) {
	s := open(t)
	shared := s.Range(0, 5000).Select(udf.Of1(func(n int) string { return fmt.Sprint(n % 10) }).Call(col("id")).As("digit"))
	var group sync.WaitGroup
	for i := range 8 {
		group.Go(func() {
			view := fmt.Sprint("v", i)
			err := shared.FilterExpr("digit < ?", fmt.Sprint(i)).CreateOrReplaceTempView(t.Context(), view)
			if n, countErr := s.Table(view).Count(t.Context()); n != int64(500*i) {
				t.Errorf("%s has %d rows (%v)", view, n, errors.Join(err, countErr))
			}
		})
	}
	group.Wait()
}

func TestWriteModesAndPartitions(t *testing.T) {
	type sale struct {
		Item string
		Year int32
	}
	ctx, s, dir := t.Context(), open(t), filepath.Join(t.TempDir(), "sales")
	a, b := sale{"pen, blue", 2023}, sale{"ink", 2024}
	writer := iskra.FromSlice(s, []sale{a, b}).Write().Format("csv").Option("header", true).PartitionBy("Year")
	read := func() iskra.DataFrame { return s.Read().Option("HEADER", true).CSV(dir).OrderBy(col("year")) }
	check(t, writer.Save(ctx, dir))
	_, err := os.Stat(filepath.Join(dir, "Year=2024"))
	check(t, err)
	wantError(t, writer.Save(ctx, dir), "PATH_ALREADY_EXISTS", dir)
	check(t, writer.Mode(iskra.Ignore).Save(ctx, dir))
	check(t, writer.Mode(iskra.Append).Save(ctx, dir))
	wantRows(t, read(), a, a, b, b)
	check(t, writer.Mode(iskra.Overwrite).Save(ctx, dir))
	wantRows(t, read(), a, b)
}

func TestExplainNamesTheSteps(t *testing.T) {
	df := open(t).Range(0, 9).FilterExpr("id > 4321")
	for _, explain := range []func(context.Context) (string, error){df.Explain, df.ExplainExtended} {
		if text, err := explain(t.Context()); !strings.Contains(text, "Filter") {
			t.Errorf("got %q, %v", text, err)
		}
	}
}

func TestRandomColumnIsTheSameInEachAction(t *testing.T) {
	df := open(t).Range(0, 10_000).Select(fn.Rand())
	wantRows(t, df, collect[float64](t, df)...)
}

func TestSaveWithoutAPath(t *testing.T) {
	ctx, s, path := t.Context(), open(t), filepath.Join(t.TempDir(), "out")
	w := s.Range(0, 2).Coalesce(1).Write().Mode(iskra.Overwrite)
	check(t, w.Format("noop").Save(ctx, ""))
	check(t, w.Option("path", path).Save(ctx, ""))
	wantRows(t, s.Load(path), 0, 1)
	wantError(t, w.Save(ctx, ""), "INVALID_PARAMETER_VALUE", "empty")
}

func TestATableIsGivenOnce(t *testing.T) {
	s := open(t)
	_, err := s.SQL(t.Context(), "SELECT * FROM t", sql.Named("t", s.Range(0, 1)), sql.Named("T", s.Range(0, 2)))
	wantError(t, err, "INVALID_PARAMETER_VALUE", "twice")
}
