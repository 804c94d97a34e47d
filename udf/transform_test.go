//go:build cgo

package udf_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"iter"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/iskra-data/iskra"
	"github.com/iskra-data/iskra/fn"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/udf"
	"github.com/iskra-data/iskra/value"
)

type options = []iskra.TransformOption

func query(t *testing.T, s *iskra.Session, text string) iskra.DataFrame {
	t.Helper()
	df, err := s.SQL(t.Context(), text)
	if err != nil {
		t.Fatal(err)
	}
	return df
}

// table returns the columns and then the sorted rows as text.
func table(t *testing.T, df iskra.DataFrame) (string, error) {
	schema, err := df.Schema(t.Context())
	if err != nil {
		return "", err
	}
	rows, err := iskra.Collect[value.Row](t.Context(), df)
	var lines []string
	for _, row := range rows {
		lines = append(lines, strings.ReplaceAll(fmt.Sprint(row.Values), "<nil>", "null"))
	}
	slices.Sort(lines)
	return schema.String() + " " + strings.Join(lines, ""), err
}

func want(t *testing.T, df iskra.DataFrame, text string) {
	t.Helper()
	if got, err := table(t, df); got != text || err != nil {
		t.Errorf("got  %s, %v\nwant %s", got, err, text)
	}
}

const readings = "SELECT * FROM VALUES ('a', 1, 4D), ('b', 2, 10D), (NULL, 3, 1D), ('a', 4, 8D), (NULL, 5, 3D) AS t(site, at, v)"

type reading struct{ V float64 }

func centre(rows []reading) []reading {
	var sum float64
	for _, r := range rows {
		sum += r.V
	}
	for i := range rows {
		rows[i].V -= sum / float64(len(rows))
	}
	return rows
}

type size struct{ N int }

func count[T any](rows []T) []size { return []size{{len(rows)}} }

func TestForms(t *testing.T) {
	type values struct{ V []float64 }
	type scale struct{ By float64 }
	df, bySite := query(t, open(t), readings), iskra.PartitionBy("site")
	const centred = "struct<site:string,at:int,v:double> [a 1 -2][a 4 2][b 2 0][null 3 -1][null 5 1]"
	for _, c := range []struct {
		name    string
		f       iskra.Transformer
		options options
		want    string
	}{
		{"rows", udf.Rows(centre), options{bySite, iskra.OutputSchema("*")}, centred},
		{"more partitions than threads", udf.Rows(centre),
			options{bySite, iskra.OutputSchema("*"), iskra.Partitions(40, iskra.Even)}, centred},
		{"pointers", udf.Rows(slices.Clone[[]*reading]), options{bySite, iskra.OutputSchema("*-site")},
			"struct<at:int,v:double> [1 4][2 10][3 1][4 8][5 3]"},
		{"own schema", udf.Rows(centre), options{bySite}, "struct<V:double> [-1][-2][0][1][2]"},
		{"columns", udf.Columns(func(_ context.Context, in values) (values, error) {
			return values{[]float64{slices.Max(in.V)}}, nil
		}), options{bySite, iskra.OutputSchema("*-at")}, "struct<site:string,v:double> [a 8][b 10][null 3]"},
		{"stream with presort", udf.Stream(func(_ context.Context, rows iter.Seq[reading], yield func(reading) bool) error {
			for row := range rows {
				yield(row)
				break
			}
			return nil
		}), options{bySite, iskra.Presort(fn.Col("at").Desc()), iskra.OutputSchema("site:str,v:float")},
			"struct<site:string,v:float> [a 8][b 10][null 3]"},
		{"a stream's buffer is used again", udf.Stream(func(_ context.Context, rows iter.Seq[reading], yield func(values) bool) error {
			buffer := []float64{0}
			for row := range rows {
				buffer[0] = row.V
				yield(values{buffer})
			}
			return nil
		}), nil, "struct<V:array<double>> [[10]][[1]][[3]][[4]][[8]]"},
		{"arrow", udf.Arrow(func(_ context.Context, batches iter.Seq[arrow.RecordBatch], yield func(arrow.RecordBatch) bool) error {
			for b := range batches {
				first := b.NewSlice(0, 1)
				yield(first)
				first.Release()
			}
			return nil
		}), options{bySite, iskra.Presort(fn.Col("v")), iskra.OutputSchema("at:long")}, "struct<at:bigint> [1][2][3]"},
		{"key", udf.TryRows(func(ctx context.Context, rows []reading) ([]string, error) {
			key, err := udf.Key[sql.Null[string]](ctx)
			return []string{fmt.Sprint(key.Valid, len(rows), key.V)}, err
		}), options{bySite}, "struct<value:string> [false 2][true 1b][true 2a]"},
		{"parameters", udf.WithParams(func(p scale) (iskra.Transformer, error) {
			return udf.Map(func(r reading) float64 { return r.V * p.By }), nil
		}), options{iskra.Params(map[string]any{"by": 2}), iskra.OutputSchema("*,twice:double-site,v")},
			"struct<at:int,twice:double> [1 8][2 20][3 2][4 16][5 6]"},
		{"flat map", udf.FlatMap(func(r struct{ At int }) []size { return make([]size, max(0, r.At-3)) }),
			options{iskra.OutputSchema("v:double,n:int")}, "struct<v:double,n:int> [3 0][3 0][8 0]"},
		{"filter", udf.Filter(func(r reading) bool {
			return r.V > 3.5
		}), nil, "struct<site:string,at:int,v:double> [a 1 4][a 4 8][b 2 10]"},
		{"one partition", udf.Rows(count[reading]), nil, "struct<N:bigint> [5]"},
		{"even", udf.Rows(count[struct{}]), options{iskra.Partitions(3, iskra.Even)}, "struct<N:bigint> [1][2][2]"},
	} {
		t.Run(c.name, func(t *testing.T) { want(t, df.Transform(c.f, c.options...), c.want) })
	}
	twice := udf.FlatMap(func(struct{}) []size { return make([]size, 2) })
	want(t, df.Transform(twice).GroupBy().Count(), "struct<count:bigint> [10]")
	want(t, df.Transform(twice).Transform(udf.Filter(func(size) bool { return false })).GroupBy().Count(), "struct<count:bigint> [0]")
	want(t, df.Limit(0).Transform(udf.Rows(count[reading])), "struct<N:bigint> [0]")
	want(t, df.Limit(0).Transform(udf.Rows(count[reading]), bySite), "struct<N:bigint> ")
}

func TestKeysAreEqualAsInGroupBy(t *testing.T) {
	s := open(t)
	for _, key := range []string{
		"element_at(array(0D, -0D, double('NaN'), -double('NaN'), NULL), int(id % 5 + 1))", "array(nullif(id % 3, 0) * -0F, id % 2)",
		"named_struct('a', nullif(id % 3, 1), 'b', repeat('long text ', int(id % 4)))",
		"cast(id % 7 AS decimal(30, 2))", "id % 2 = 0", "NULL",
	} {
		df := s.Range(0, 5000).SelectExpr(key + " AS k")
		expected, err := table(t, df.GroupBy("k").Count().SelectExpr("count AS N"))
		if err != nil {
			t.Fatal(err)
		}
		want(t, df.Transform(udf.Rows(count[struct{}]), iskra.PartitionBy("k")), expected)
	}
}

// TestAgainstWindows numbers each group's rows in Go and in SQL. Under the small limit, the rows
// go to files, and DuckDB sorts the bucket of the large group.
func TestAgainstWindows(t *testing.T) {
	type row struct {
		ID int64
		N  int32
	}
	numbered := udf.Rows(func(rows []struct{ ID int64 }) (out []row) {
		for i, r := range rows {
			out = append(out, row{r.ID, int32(i + 1)})
		}
		return out
	})
	for _, c := range []struct {
		key         string
		rows, limit int64
	}{{"id div 700", 300_000, 0}, {"string(hash(id) % 9000)", 150_000, 0}, {"IF(id % 2 = 0, NULL, hash(id) % 50)", 400_000, 96 << 20}} {
		s, err := iskra.Open(t.Context(), iskra.MemoryLimit(c.limit), iskra.Threads(2))
		if err != nil {
			t.Fatal(err)
		}
		defer s.Close()
		const rest = "nullif(id % 5, 0) AS o, array(string(id), NULL) AS list, concat('a text that is long ', nullif(id % 9, 0)) AS text"
		source := fmt.Sprintf("SELECT id, %s AS k, %s FROM range(%d)", c.key, rest, c.rows)
		df, digest := query(t, s, source), fn.Expr("sum(hash(id, k, o, list, text, n))").As("digest")
		expected, err := table(t, query(t, open(t), source).
			WithColumn("n", fn.Expr("row_number() OVER (PARTITION BY k ORDER BY o DESC, id)")).Agg(digest))
		if err != nil {
			t.Fatal(err)
		}
		want(t, df.Transform(numbered, iskra.PartitionBy("k"), iskra.Presort(fn.Col("o").Desc(), fn.Col("id")),
			iskra.OutputSchema("*,n:int")).Agg(digest), expected)
		if expected, err = table(t, df.GroupBy("k").Count().SelectExpr("count AS N")); err != nil {
			t.Fatal(err)
		}
		want(t, df.Transform(udf.Rows(count[struct{}]), iskra.PartitionBy("k")), expected)
	}
}

func TestOrderWithoutKeys(t *testing.T) {
	const rows = 1_500_000
	s, err := iskra.Open(t.Context(), iskra.MemoryLimit(32<<20), iskra.Threads(2))
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	same := udf.Rows(func(ids []int64) []int64 { return ids })
	for name, df := range map[string]iskra.DataFrame{
		"map":   s.Range(0, rows).Transform(udf.Map(func(id int64) int64 { return id })),
		"rows":  s.Range(0, rows).Transform(same),
		"seven": s.Range(0, rows).Transform(same, iskra.Partitions(7, iskra.Even)),
	} {
		ids, err := iskra.Collect[int64](t.Context(), df)
		if err != nil || len(ids) != rows || !slices.IsSorted(ids) || len(slices.Compact(ids)) != rows {
			t.Errorf("%s: got %d rows, %v; want all, in order", name, len(ids), err)
		}
	}
	sizes, err := iskra.Collect[size](t.Context(), s.Range(0, 9000).Transform(udf.Rows(count[int64]), iskra.Partitions(3, iskra.Random)))
	if err != nil || len(sizes) != 3 || sizes[0].N+sizes[1].N+sizes[2].N != 9000 {
		t.Errorf("got %v, %v; want three partitions", sizes, err)
	}
}

func TestZip(t *testing.T) {
	type pair struct{ Left, Right string }
	s := open(t)
	left, right := query(t, s, readings), query(t, s,
		"SELECT * FROM VALUES ('a', 'x'), (NULL, 'y'), ('c', 'z'), ('a', 'w') AS t(site, tag)")
	both := udf.Zip2(func(_ context.Context, a []reading, b []struct{ Tag string }) ([]pair, error) {
		return []pair{{fmt.Sprint(a), fmt.Sprint(b)}}, nil
	})
	const a, b, c, null = "[a [{8} {4}] [{w} {x}]]", "[b [{10}] []]", "[c [] [{z}]]", "[null [{3} {1}] [{y}]]"
	presort := iskra.Presort(fn.Col("v").Desc(), fn.Col("tag"))
	for how, rows := range map[iskra.JoinType]string{iskra.Inner: a + null,
		iskra.Left: a + b + null, iskra.Right: a + c + null, iskra.Full: a + b + c + null} {
		want(t, left.Transform(both, iskra.Zip(how, right), presort, iskra.OutputSchema("site:str,left:str,right:str")),
			"struct<site:string,left:string,right:string> "+rows)
	}
	want(t, left.Transform(both, iskra.CrossZip(right), presort),
		"struct<Left:string,Right:string> [[{10} {8} {4} {3} {1}] [{w} {x} {y} {z}]]")
	sizes := udf.Zip3(func(_ context.Context, a, b, c []struct{}) ([]int, error) {
		return []int{len(a)*100 + len(b)*10 + len(c)}, nil
	})
	want(t, s.Range(0, 2).Transform(sizes, iskra.Zip(iskra.Full, s.Range(1, 3).SelectExpr("int(id) AS id"), s.Range(2, 4))),
		"struct<value:bigint> [100][110][11][1]")
}

func TestAFrameUsedTwiceRunsOnce(t *testing.T) {
	var calls atomic.Int64
	s, byID := open(t), iskra.PartitionBy("id")
	for _, how := range []options{{byID}, nil} {
		calls.Store(0)
		drawn := s.Range(0, 50).Transform(udf.Map(func(int64) int64 {
			return calls.Add(1)
		}), append(how, iskra.OutputSchema("*,n:long"))...)
		again := drawn.Transform(udf.Rows(slices.Clone[[]size]), byID, iskra.OutputSchema("*"))
		want(t, drawn.JoinUsing(again, iskra.Inner, "id", "n").Union(drawn).GroupBy().Count(), "struct<count:bigint> [100]")
		if calls.Load() != 50 {
			t.Errorf("the function saw %d rows, want 50", calls.Load())
		}
	}
}

func TestOutputFeedsOtherStatements(t *testing.T) {
	s, path := open(t), filepath.Join(t.TempDir(), "out")
	df := query(t, s, readings).Transform(udf.Rows(centre), iskra.PartitionBy("site"), iskra.OutputSchema("*"))
	if err := errors.Join(df.CreateTempView(t.Context(), "centred"),
		df.Write().PartitionBy("site").Parquet(t.Context(), path)); err != nil {
		t.Fatal(err)
	}
	want(t, s.Load(path).SelectExpr("sum(abs(v)) AS v"), "struct<v:double> [6]")
	const correlated = "SELECT (SELECT max(v) FROM centred WHERE at < id) AS v FROM range(3, 6)"
	want(t, query(t, s, correlated), "struct<v:double> [0][0][2]")
	if text, err := df.ExplainExtended(t.Context()); err != nil || !strings.Contains(text, "Transform centre by site") {
		t.Errorf("got %s, %v", text, err)
	}
	if err := df.Cache(t.Context()); err != nil {
		t.Fatal(err)
	}
	want(t, query(t, s, correlated), "struct<v:double> [0][0][2]")
}

func TestPartitionsOverlapPastTheCores(t *testing.T) {
	const groups = 70
	var waiting sync.WaitGroup
	waiting.Add(groups)
	meet := udf.Each(func(context.Context, []int64) error {
		waiting.Done()
		waiting.Wait()
		return nil
	})
	if err := open(t).Range(0, groups).
		OutTransform(t.Context(), meet, iskra.PartitionBy("id"), iskra.Partitions(groups, iskra.Hash)); err != nil {
		t.Error(err)
	}
}

func TestAFailureStopsTheOthers(t *testing.T) {
	s, err := iskra.Open(t.Context(), iskra.Threads(2))
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	for _, partitions := range []int{0, 8} {
		var calls atomic.Int64
		failing := udf.Each(func(ctx context.Context, _ []int64) error {
			if calls.Add(1) == 1 {
				return io.ErrUnexpectedEOF
			}
			<-ctx.Done()
			return ctx.Err()
		}).Named("upload")
		err := s.Range(0, 5000).OutTransform(t.Context(), failing, iskra.PartitionBy("id"), iskra.Partitions(partitions, iskra.Hash))
		if !errors.Is(err, io.ErrUnexpectedEOF) || !strings.Contains(err.Error(), "`upload` failed on the group id=") || calls.Load() > 8 {
			t.Errorf("got %v after %d calls", err, calls.Load())
		}
	}
}

func TestLeavingEarlyEndsTheFunction(t *testing.T) {
	var running atomic.Int64
	endless := udf.Stream(func(_ context.Context, _ iter.Seq[int64], yield func(int64) bool) error {
		running.Add(1)
		defer running.Add(-1)
		for yield(7) {
		}
		return nil
	})
	want(t, open(t).Range(0, 1).Transform(endless).Limit(2), "struct<value:bigint> [7][7]")
	if running.Load() != 0 {
		t.Error("the function outlives its query")
	}
}

func TestTransformErrors(t *testing.T) {
	type uneven struct{ A, B []int }
	df, bySite := query(t, open(t), readings), iskra.PartitionBy("site")
	onB := func(fail func()) iskra.Transformer {
		return udf.Stream(func(ctx context.Context, _ iter.Seq[reading], _ func(size) bool) error {
			if key, _ := udf.Key[any](ctx); key == "b" {
				fail()
			}
			return nil
		})
	}
	for _, c := range []struct {
		f         iskra.Transformer
		options   options
		condition sparkerr.Condition
		text      string
	}{
		{onB(func() { panic("no data") }), options{bySite}, "FAILED_EXECUTE_UDF", "on the group site=b: panic: no data"},
		{onB(runtime.Goexit), options{bySite}, "FAILED_EXECUTE_UDF", "on the group site=b: it ended its goroutine"},
		{udf.Rows(func([]reading) []size {
			runtime.Goexit()
			return nil
		}), options{bySite}, "FAILED_EXECUTE_UDF", "it ended its goroutine"},
		{udf.Map(func(reading) size { runtime.Goexit(); return size{} }), nil, "FAILED_EXECUTE_UDF", "it ended its goroutine"},
		{udf.Map(func(reading) *size { return nil }), nil, "NOT_NULL_ASSERT_VIOLATION", "nil"},
		{udf.WithParams(func(size) (iskra.Transformer, error) { panic("no plan") }), nil, "FAILED_EXECUTE_UDF", "no plan"},
		{udf.Rows(centre), options{iskra.Params(map[string]any{"a": []struct{ n int }{{1}}})}, "INVALID_PARAMETER_VALUE", "not exported"},
		{udf.Rows(centre), options{iskra.Params([]string{"\xff"})}, "INVALID_PARAMETER_VALUE", "UTF-8"},
		{udf.Rows(count[struct{ Site string }]), options{bySite}, "NOT_NULL_ASSERT_VIOLATION", "site=NULL"},
		{udf.Stream(func(_ context.Context, rows iter.Seq[struct{ Site string }], yield func(int) bool) error {
			yield(len(slices.Collect(rows)))
			return nil
		}), nil, "NOT_NULL_ASSERT_VIOLATION", "`site`"},
		{udf.Rows(count[reading]), options{iskra.OutputSchema("*,n:long")}, "FAILED_EXECUTE_UDF", "returned 1 rows for 5"},
		{udf.Columns(func(context.Context, struct{}) (uneven, error) {
			return uneven{A: []int{1}}, nil
		}), nil, "FAILED_EXECUTE_UDF", "1 values of A, but 0 of B"},
		{udf.Map(func(reading) size { return size{300} }), options{iskra.OutputSchema("n:byte")}, "CAST_OVERFLOW", "300"},
		{udf.Map(func(reading) string { return "\xff" }), nil, "INVALID_UTF8_STRING", "UTF-8"},
		{udf.TryMap(func(reading) (int, error) { return 0, io.EOF }), nil, "FAILED_EXECUTE_UDF", "EOF"},
		{udf.Rows(centre), options{iskra.OutputSchema("v:int")}, "CANNOT_UP_CAST_DATATYPE", "`centre`"},
		{udf.Rows(centre), options{iskra.OutputSchema("*,score:double")}, "INVALID_PARAMETER_VALUE", "does not return the column `score`"},
		{udf.Rows(count[reading]), options{iskra.OutputSchema("*")}, "INVALID_PARAMETER_VALUE", "returns `N`"},
		{udf.Rows(centre), options{iskra.PartitionBy("sight")}, "UNRESOLVED_COLUMN", "sight"},
		{udf.Rows(centre), options{iskra.Presort(fn.Col("when"))}, "UNRESOLVED_COLUMN", "when"},
		{udf.Rows(centre), options{iskra.Zip(iskra.Inner, df)}, "WRONG_NUM_ARGS", "given 2"},
		{udf.Rows(centre), options{iskra.Params(size{1})}, "INVALID_PARAMETER_VALUE", "no parameters"},
		{udf.WithParams(func(size) (iskra.Transformer, error) {
			return udf.Rows(centre), nil
		}), options{iskra.Params(reading{})}, "INVALID_PARAMETER_VALUE", "unknown field"},
		{udf.Rows(centre), options{iskra.Partitions(-1, iskra.Hash)}, "INVALID_PARAMETER_VALUE", "-1"},
		{udf.Rows[int, int](nil), nil, "INVALID_PARAMETER_VALUE", "nil"},
		{iskra.Transformer{}, nil, "INVALID_PARAMETER_VALUE", "zero value"},
	} {
		_, err := table(t, df.Transform(c.f, c.options...))
		if !errors.Is(err, c.condition) || !strings.Contains(err.Error(), c.text) || !strings.Contains(err.Error(), "transform_test.go") {
			t.Errorf("got %v\nwant %s, %q and the line", err, c.condition, c.text)
		}
	}
}

func TestValuesComeBackInTheirColumnsTypes(t *testing.T) {
	type row struct {
		Day        time.Time
		Price      value.Decimal
		Count      int
		Wide, Fine value.Decimal
	}
	df := query(t, open(t), "SELECT DATE'2024-02-29' AS day, 12.50 AS price, 3Y AS count, "+
		"1234567890123456789012345 AS wide, 0.1234567890123456789012345 AS fine, map('k', array(1)) AS other")
	expected, err := table(t, df)
	if err != nil {
		t.Fatal(err)
	}
	want(t, df.Transform(udf.Rows(slices.Clone[[]row]), iskra.OutputSchema("*")), expected)
}

func TestKeysKeepTheirValues(t *testing.T) {
	s, same := open(t), udf.Rows(slices.Clone[[]size])
	zeros := query(t, s, "SELECT * FROM VALUES (-0D, 'a', 1), (0D, 'b', 2) AS t(k, name, n)")
	want(t, zeros.Transform(same, iskra.PartitionBy("k"), iskra.OutputSchema("*")), "struct<k:double,name:string,n:int> [-0 a 1][0 b 2]")
	nested := query(t, s, "SELECT named_struct('k', 1) AS s, 5 AS k, 2 AS n")
	want(t, nested.Transform(same, iskra.PartitionBy("s.k"), iskra.OutputSchema("*")), "struct<s:struct<k:int>,k:int,n:int> [{1} 5 2]")
	left := udf.Zip2(func(_ context.Context, a, _ []struct{}) ([]size, error) { return count(a), nil })
	want(t, query(t, s, "SELECT 1.5 AS k").
		Transform(left, iskra.Zip(iskra.Full, query(t, s, "SELECT 1.54 AS k")), iskra.OutputSchema("*,n:int")),
		"struct<k:decimal(3,2),n:int> [1.50 1][1.54 0]")
}

func TestOutTransformRunsDespiteACache(t *testing.T) {
	var kept []context.Context
	df, byID := open(t).Range(0, 1), iskra.PartitionBy("id")
	keep := udf.Each(func(ctx context.Context, _ []int64) error { kept = append(kept, ctx); return nil })
	cached := df.Transform(keep, byID)
	err := cached.Cache(t.Context())
	if err == nil {
		_, err = cached.Count(t.Context())
	}
	if err := errors.Join(err, df.OutTransform(t.Context(), keep, byID)); err != nil || len(kept) != 2 {
		t.Fatalf("%d calls, %v; want 2", len(kept), err)
	}
	for _, ctx := range []context.Context{kept[1], nil} {
		if key, err := udf.Key[int64](ctx); err == nil {
			t.Errorf("got the key %d outside a call", key)
		}
	}
}

func TestNoFunctionEndsTheProcess(t *testing.T) {
	many, id := open(t).Range(0, 140_000), fn.Col("id")
	for name, end := range map[string]func(){"it ended its goroutine": runtime.Goexit, "EOF": func() { panic(io.EOF) }} {
		for _, df := range []iskra.DataFrame{
			many.Select(udf.Of1(func(int) int { end(); return 0 }).Call(id)),
			many.Select(udf.Vector1(func(_, _ []int) error { end(); return nil }).Call(id)),
			many.GroupBy("id").Agg(udf.Aggregate1(func([]int) (int, error) { end(); return 0, nil }).Call(id)),
		} {
			if _, err := table(t, df); !errors.Is(err, sparkerr.Condition("FAILED_EXECUTE_UDF")) || !strings.Contains(err.Error(), name) {
				t.Errorf("got %v, want %q", err, name)
			}
		}
	}
	_, built := table(t, many.Select(udf.Bind(func(int) iskra.Function { panic(io.EOF) })(1).Call(id)))
	_, merged := udf.FoldParallel(0, func(n, _ int) int { return n }, func(int, int) int { panic(io.EOF) }).Run(t.Context(), many)
	if !errors.Is(built, io.EOF) || !errors.Is(merged, io.EOF) {
		t.Errorf("got %v and %v", built, merged)
	}
}

func TestFolds(t *testing.T) {
	s, ctx := open(t), t.Context()
	subtract, add := func(a, b int) int { return a - b }, func(a, b int) int { return a + b }
	numbers, many := iskra.FromSlice(s, []int{1, 7, 5, 2}), s.Range(0, 400_000)
	for i, c := range []struct {
		f    udf.Reducer[int]
		df   iskra.DataFrame
		want int
		err  error
	}{
		{udf.Reduce(subtract), numbers, -13, nil},
		{udf.Fold(0, subtract), numbers, -15, nil},
		{udf.Reduce(subtract), numbers.OrderBy(fn.Col("value").Desc()), -1, nil},
		{udf.Reduce(subtract), numbers.Limit(0), 0, udf.ErrNoRows},
		{udf.Fold(9, subtract), numbers.Limit(0), 9, nil},
		{udf.Fold(0, func(next, id int) int { return next + 1 + (id-next)*(id-next) }), many, 400_000, nil},
		{udf.FoldParallel(0, func(n, _ int) int { return n + 1 }, add), many, 400_000, nil},
	} {
		if got, err := c.f.Run(ctx, c.df); got != c.want || !errors.Is(err, c.err) {
			t.Errorf("case %d: got %d, %v; want %d, %v", i, got, err, c.want, c.err)
		}
	}
	tally := udf.Fold(map[bool]int{}, func(seen map[bool]int, n int) map[bool]int {
		seen[n > 1]++
		return seen
	})
	for range 2 {
		if got, err := tally.Run(ctx, numbers); err != nil || fmt.Sprint(got) != "map[false:1 true:3]" {
			t.Errorf("got %v, %v; want each run to start afresh", got, err)
		}
	}
}

func TestAggregateRunsOncePerPartition(t *testing.T) {
	var calls atomic.Int64
	first := udf.Aggregate1(func(v []float64) (float64, error) {
		calls.Add(1)
		return v[0], nil
	})
	s := open(t)
	if err := s.RegisterFunction(t.Context(), "head", first); err != nil {
		t.Fatal(err)
	}
	want(t, query(t, s, `SELECT h, count(*) AS n FROM (
		SELECT head(id) OVER (PARTITION BY id % 2 ORDER BY id DESC ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING) AS h FROM range(100000)
	) GROUP BY h`), "struct<h:double,n:bigint> [99998 50000][99999 50000]")
	if n := calls.Load(); n != 2 {
		t.Errorf("got %d calls, want one for each of 2 partitions", n)
	}
}

func TestAggregates(t *testing.T) {
	s := open(t)
	df := query(t, s, readings)
	span := udf.Aggregate1(func(v []float64) (float64, error) { return slices.Max(v) - slices.Min(v), nil }).Named("span")
	pairs := udf.Aggregate2(func(_ []string, v []*float64) (int, error) { return len(v), nil }).Named("pairs")
	want(t, df.GroupBy("site").
		Agg(span.Call(fn.Col("at")), fn.Max(fn.Col("v")), pairs.Call(fn.Col("site"), fn.Expr("nullif(v, 4D)")).As("n")),
		"struct<site:string,span(at):double,max(v):double,n:bigint> [a 3 8 2][b 0 10 1][null 2 3 null]")
	want(t, df.Limit(0).Agg(span.Call(fn.Col("v"))), "struct<span(v):double> [null]")
	want(t, df.Select(span.Call(fn.Col("v")).Over(iskra.Window().PartitionBy(fn.Col("site"))).As("s")), "struct<s:double> [0][2][2][4][4]")
	if err := s.RegisterFunction(t.Context(), "span", span); err != nil {
		t.Fatal(err)
	}
	want(t, query(t, s, "SELECT span(v) FILTER (WHERE at > 2) AS s FROM ("+readings+") HAVING span(at) = 4"), "struct<s:double> [7]")
	if _, err := table(t, df.Agg(span.Call(fn.Col("site")))); !errors.Is(err, sparkerr.Condition("DATATYPE_MISMATCH")) {
		t.Errorf("got %v, want a mismatch", err)
	}
}
