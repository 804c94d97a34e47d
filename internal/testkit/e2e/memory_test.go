//go:build cgo

package e2e_test

import (
	"context"
	"errors"
	"iter"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/iskra-data/iskra"
	"github.com/iskra-data/iskra/fn"
	"github.com/iskra-data/iskra/internal/engine/duck"
	"github.com/iskra-data/iskra/internal/engine/memory"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
	"github.com/iskra-data/iskra/udf"
	"github.com/iskra-data/iskra/value"
)

func TestMemoryLimit(t *testing.T) {
	const rows = 200_000
	s, err := iskra.Open(t.Context(), iskra.Remote(""), iskra.Threads(1), iskra.MemoryLimit(96<<20))
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	type note struct{ Text string }
	// These are 110 MB, whose rows the functions count.
	notes := s.Range(0, rows).SelectExpr("id % 500 AS key", "0 AS same", "concat(id, repeat('x', 540)) AS text")
	whole := udf.Rows(func(notes []note) []int { return []int{len(notes)} })
	zipped := udf.Zip2(func(_ context.Context, a, _ []note) ([]int, error) { return []int{len(a)}, nil })
	streaming := udf.Stream(func(_ context.Context, notes iter.Seq[note], yield func(int) bool) error {
		n := 0
		for range notes {
			n++
		}
		yield(n)
		return nil
	})
	total := func(df iskra.DataFrame) ([]int64, error) {
		return iskra.Collect[int64](t.Context(), df.ToDF("n").Agg(fn.Sum(fn.Col("n"))))
	}
	// One batch of these is more than the limit, and DuckDB finds that out inside a call from Go.
	wide := s.Range(0, 2048)
	text, list := strings.Repeat("x", 100_000), make([]int64, 12_000)
	texts := udf.Rows(func([]int64) []string { return []string{text} })
	lists := udf.Rows(func([]int64) [][]int64 { return [][]int64{list} })
	byKey, asOne := iskra.PartitionBy("key"), iskra.PartitionBy("same")
	for name, df := range map[string]iskra.DataFrame{
		"one group":        notes.Transform(whole, asOne),
		"one partition":    notes.Transform(whole, iskra.Partitions(1, iskra.Hash)),
		"one zipped group": notes.Transform(zipped, asOne, iskra.Zip(iskra.Inner, notes.Limit(1))),
		"long strings":     wide.Transform(texts, iskra.PartitionBy("id")).ToDF("x").SelectExpr("length(x)"),
		"long arrays":      wide.Transform(lists, iskra.PartitionBy("id")).ToDF("x").SelectExpr("size(x)"),
		"one list":         notes.SelectExpr("size(collect_list(text))"),
		"one Go aggregate": notes.Agg(udf.Aggregate1(func(texts []string) (int, error) { return len(texts), nil }).Call(fn.Col("text"))),
	} {
		if _, err := total(df); !errors.Is(err, sparkerr.Condition("UNABLE_TO_ACQUIRE_MEMORY")) ||
			!strings.Contains(err.Error(), "limit of 96MiB") {
			t.Errorf("%s gives %v, want an error that names the limit", name, err)
		}
	}
	// What failed has to have given its memory back.
	for name, df := range map[string]iskra.DataFrame{
		"small groups":       notes.Transform(whole, byKey),
		"one streamed group": notes.Transform(streaming, asOne),
		"large partitions":   notes.Transform(whole, iskra.Partitions(7, iskra.Even)),
	} {
		if got, err := total(df); err != nil || got[0] != rows {
			t.Errorf("%s gives %v, %v; want %d", name, got, err, rows)
		}
	}
}

func TestTheEnvironmentGivesTheDefaultMemoryLimit(t *testing.T) {
	t.Setenv("ISKRA_MEMORY_LIMIT", "plenty")
	_, err := iskra.Open(t.Context(), iskra.Remote(""))
	wantError(t, err, "INVALID_CONF_VALUE", "ISKRA_MEMORY_LIMIT")
	t.Setenv("ISKRA_MEMORY_LIMIT", "64m")
	oneList := open(t, iskra.Threads(1)).Range(0, 200_000).SelectExpr("size(collect_list(concat(id, repeat('x', 540))))")
	wantError(t, failure[int32](t, oneList), "UNABLE_TO_ACQUIRE_MEMORY", "limit of 64MiB")
}

func TestTooMuchStateForOneGroupIsRefused(t *testing.T) {
	s, err := iskra.Open(t.Context(), iskra.Remote(""))
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	columns := make([]string, 5000)
	for i := range columns {
		columns[i] = "kurtosis(id + " + strconv.Itoa(i) + ")"
	}
	_, err = iskra.Collect[value.Row](t.Context(), s.Range(0, 3).SelectExpr(columns...))
	if !errors.Is(err, sparkerr.Condition("NOT_SUPPORTED_BY_ISKRA")) {
		t.Errorf("got %v, want a refusal", err)
	}
}

// openSmall returns a session whose limit the tests below exceed.
func openSmall(t *testing.T) *iskra.Session {
	t.Helper()
	return open(t, iskra.Remote(""), iskra.Threads(2), iskra.MemoryLimit(96<<20))
}

func groupBy(df iskra.DataFrame, key string) iskra.Grouped {
	return df.WithColumn("key", fn.Expr(key)).GroupBy("key")
}

// wantSameAsWithRoom checks that a query of one bigint gives in a small limit what it gives in a large one.
func wantSameAsWithRoom(t *testing.T, query func(*iskra.Session) iskra.DataFrame) {
	t.Helper()
	want := collect[int64](t, query(open(t, iskra.Remote(""), iskra.MemoryLimit(4<<30))))
	wantRows(t, query(openSmall(t)), want...)
}

// rowGroups returns the number of rows in each row group of each file that matches.
func rowGroups(t *testing.T, pattern string) (files [][]int64) {
	t.Helper()
	db, err := duck.Open(duck.Config{Threads: 1, Memory: &memory.Budget{Limit: 1 << 30}, TempDir: t.TempDir()})
	check(t, err)
	defer db.Close()
	conn, err := db.Connect(t.Context(), nil)
	check(t, err)
	defer conn.Close()
	rows, err := conn.Query("SELECT list(row_group_num_rows ORDER BY row_group_id) FROM parquet_metadata('"+pattern+
		"') WHERE column_id = 0 GROUP BY file_name ORDER BY file_name", []types.Type{types.ArrayOf(types.Long)}, true)
	check(t, err)
	batch, err := rows.Next()
	check(t, err)
	for i := range batch.Len {
		offset, n := batch.Columns[0].List(i)
		files = append(files, slices.Clone(vector.Slice[int64](batch.Columns[0].Children[0])[offset:offset+n]))
	}
	return files
}

func TestWideRowsAreWrittenAsParquet(t *testing.T) {
	s, roomy := openSmall(t), open(t, iskra.Remote(""), iskra.MemoryLimit(4<<30))
	for name, rows := range map[string]iskra.DataFrame{
		"2 KB": s.Range(0, 50_000).SelectExpr("id", "id % 3 AS k", "repeat(md5(string(id)), 64) AS w"),
		"400 KB nested": s.Range(0, 300).SelectExpr("id", "id % 3 AS k",
			"if(id % 7 = 0, null, named_struct('a', array(repeat(md5(string(id)), 12800), null), "+
				"'m', map(id, 'x'))) AS w"),
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			hashes := func(df iskra.DataFrame) iskra.DataFrame {
				return df.SelectExpr("xxhash64(id, bigint(k), string(w))")
			}
			want, id := collect[int64](t, hashes(rows)), fn.Col("id")
			check(t, rows.Write().Parquet(t.Context(), dir+"/plain"))
			wantRows(t, hashes(roomy.Load(dir+"/plain")), want...)

			stored := s.Load(dir + "/plain")
			check(t, stored.Write().PartitionBy("k").Parquet(t.Context(), dir+"/parts"))
			wantRows(t, hashes(roomy.Load(dir+"/parts").OrderBy(id)), want...)

			check(t, stored.Write().Option("maxRecordsPerFile", len(want)/2-1).Parquet(t.Context(), dir+"/limited"))
			wantRows(t, hashes(roomy.Load(dir+"/limited")), want...)
			if files := rowGroups(t, dir+"/limited/*.parquet"); len(files) != 3 || files[2][0] != 2 {
				t.Errorf("the files have the row groups %v, want two full files and one of 2 rows", files)
			}

			check(t, stored.OrderBy(id.Desc()).Write().SingleFile().Parquet(t.Context(), dir+"/sorted.parquet"))
			slices.Reverse(want)
			wantRows(t, hashes(roomy.Load(dir+"/sorted.parquet")), want...)
		})
	}
}

func TestNarrowRowsKeepFullRowGroups(t *testing.T) {
	dir := t.TempDir() + "/narrow"
	check(t, openSmall(t).Range(0, 300_000).SelectExpr("id", "string(id) AS s").Write().Parquet(t.Context(), dir))
	got := rowGroups(t, dir+"/*.parquet")
	if len(got) != 1 || !slices.Equal(got[0], []int64{122_880, 122_880, 54_240}) {
		t.Errorf("the row groups are %v", got)
	}
}

func TestSketchesDoNotHoldTheValues(t *testing.T) {
	const rows = 8_000_000
	s, dir := openSmall(t), t.TempDir()+"/numbers"
	// These are the numbers below rows, out of order.
	check(t, s.Range(0, rows).SelectExpr("id * 7919 % 8000000 AS x").Write().Parquet(t.Context(), dir))
	numbers := s.Load(dir)
	for name, df := range map[string]iskra.DataFrame{
		"one group":  numbers.SelectExpr("percentile_approx(x, array(0.1, 0.5), 1000)[1]"),
		"few groups": groupBy(numbers, "x % 4").Agg(fn.Expr("percentile_approx(x, 0.5, 1000)")).Drop("key"),
	} {
		for _, got := range collect[int64](t, df) {
			if max(got-rows/2, rows/2-got) > rows/1000 {
				t.Errorf("the median of %s is %d", name, got)
			}
		}
	}
	wantRows(t, numbers.SelectExpr("aggregate(histogram_numeric(x, 3), 0d, (n, bin) -> n + bin.y)"), float64(rows))
	bitmaps := s.Range(0, 40_000).SelectExpr("unhex(rpad(lpad('1', int(id % 8192) + 1, '0'), 8192, '0')) AS b")
	wantRows(t, bitmaps.SelectExpr("bitmap_count(bitmap_or_agg(b)) + bitmap_count(bitmap_and_agg(b))"), int64(8192))
}

func TestOnlyOneGroupHasToFit(t *testing.T) {
	longest := udf.Aggregate1(func(texts []string) (string, error) { return slices.Max(texts), nil })
	for name, test := range map[string]struct {
		key  string
		aggs []iskra.Column
	}{
		"lists":   {"id % 500", []iskra.Column{fn.Expr("collect_list(s)"), fn.Expr("sum(id) FILTER (WHERE id > 9)")}},
		"large":   {"nullif(id % 23, 0)", []iskra.Column{fn.Expr("array_agg(s)"), fn.Expr("count(*)")}},
		"sets":    {"array(id % 500 * -0.5d)", []iskra.Column{fn.Expr("collect_set(s)")}},
		"strings": {"string(id % 500)", []iskra.Column{fn.Expr("listagg(s, ',') WITHIN GROUP (ORDER BY id DESC)")}},
		"Go's":    {"id % 500", []iskra.Column{longest.Call(fn.Col("s")), fn.Expr("median(id)")}},
	} {
		t.Run(name, func(t *testing.T) {
			wantSameAsWithRoom(t, func(s *iskra.Session) iskra.DataFrame {
				rows := s.Range(0, 250_000).SelectExpr("id", "if(id % 11 = 0, null, concat(id, repeat('x', 440))) AS s")
				groups := groupBy(rows, test.key).Agg(test.aggs...)
				return groups.SelectExpr("xxhash64(*) AS h").OrderBy(fn.Col("h"))
			})
		})
	}
	// This one gives its rows as it goes, and so fails only once they are asked for.
	sizes := groupBy(openSmall(t).Range(0, 250_000), "id % 500").
		Agg(fn.Expr("size(collect_list(concat(id, repeat('x', 440))))")).Drop("key")
	wantRows(t, sizes, slices.Repeat([]int32{500}, 500)...)
}

func TestLargeValuesComeAFewAtATime(t *testing.T) {
	const rows, width = 600, 200_000
	s := openSmall(t)
	var calls atomic.Int64
	grow := udf.Of1(func(id int64) string {
		calls.Add(1)
		return strings.Repeat("x", width-3) + strconv.FormatInt(100+id, 10)
	})
	same := udf.Vector1(func(in, out []string) error {
		copy(out, in)
		if len(in)*width > 16<<20 {
			t.Errorf("one call has %d values", len(in))
		}
		return nil
	})
	id := fn.Col("id")
	total := func(text iskra.Column) iskra.DataFrame {
		return s.Range(0, rows).WithColumn("text", text).SelectExpr("sum(length(text))")
	}
	for _, text := range []iskra.Column{
		same.Call(fn.Expr("concat(repeat('x', 199997), id + 100)")),
		same.Call(fn.Concat(fn.Lit(strings.Repeat("x", width-3)), fn.Expr("id + 100"))),
		same.Call(fn.Expr("repeat(string(id + 1000), int(id * 0) + 50000)")),
		same.Call(grow.Call(id)),
	} {
		wantRows(t, total(text), int64(rows*width))
	}
	filtered := s.Range(0, rows).Filter(fn.Length(grow.Call(id)).Eq(fn.Lit(width)))
	wantRows(t, filtered.Agg(fn.Expr("count(*)")), int64(rows))
	// A function with side effects must not run twice, so its batch cannot be cut once it has proved too large.
	calls.Store(0)
	err := failure[int64](t, total(grow.Nondeterministic().Call(id)))
	wantError(t, err, "UNABLE_TO_ACQUIRE_MEMORY", "limit of 96MiB")
	if calls.Load() > rows/2 {
		t.Errorf("the function made %d values before the query failed", calls.Load())
	}
}
