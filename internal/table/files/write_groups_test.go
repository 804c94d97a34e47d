//go:build cgo

package files_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/iskra-data/iskra"
	"github.com/iskra-data/iskra/fn"
	"github.com/iskra-data/iskra/internal/testkit/sparktest"
)

func sortedTexts(t *testing.T, df iskra.DataFrame, expr string) []string {
	t.Helper()
	texts, err := iskra.Collect[string](t.Context(), df.SelectExpr(expr))
	must(t, err)
	slices.Sort(texts)
	return texts
}

// The first partitions go through DuckDB's PARTITION_BY, the small ones after them share a COPY, and the large last one has its own.
func TestEachOfManyPartitionsGetsItsOwnRows(t *testing.T) {
	s := open(t)
	const rows = `SELECT id, if(id % 5 = 0, NULL, repeat('x', id % 40)) text, array(named_struct('n', id), NULL) items,
		least(int(sqrt(id * 40)), 900) p FROM range(30000)`
	for _, c := range []struct {
		order string
		limit int
	}{{"", 0}, {" ORDER BY id DESC", 0}, {"", 5000}} {
		df, dir := query(t, s, rows+c.order), filepath.Join(t.TempDir(), "out")
		must(t, df.Write().PartitionBy("p").Option("maxRecordsPerFile", c.limit).Parquet(t.Context(), dir))
		read := s.Read().Parquet(dir)
		if !slices.Equal(sortedTexts(t, read, "string(struct(*))"), sortedTexts(t, df, "string(struct(*))")) {
			t.Errorf("%+v: the rows are not those written", c)
		}
		partitions, err := df.SelectExpr("p").Distinct().Count(t.Context())
		must(t, err)
		if files, _ := filepath.Glob(filepath.Join(dir, "*", "*")); len(files) != int(partitions)+min(1, c.limit) {
			t.Errorf("%+v: %d files for %d partitions", c, len(files), partitions)
		}
		// A filter trusts each file's statistics.
		expect(t, read.Filter(fn.Expr("id = 20001 AND text IS NOT NULL")).SelectExpr("p"), "p:int {894}")
	}
}

func TestSparkReadsFilesThatWereWrittenAsOne(t *testing.T) {
	spark, err := iskra.Open(t.Context(), iskra.Remote(sparktest.Address(t)), iskra.Setting("spark.sql.session.timeZone", "UTC"))
	must(t, err)
	t.Cleanup(func() { spark.Close() })
	own := open(t)
	must(t, own.Set(t.Context(), "spark.sql.session.timeZone", "UTC"))
	rows := "SELECT *, monotonically_increasing_id() p FROM (" + valuesTable(slices.Concat(flatValues, nestedValues)) + ") ORDER BY p"
	dir := filepath.Join(t.TempDir(), "out")
	must(t, query(t, own, rows).Write().PartitionBy("p").Parquet(t.Context(), dir))
	const text = "to_json(struct(*))"
	got, want := sortedTexts(t, spark.Read().Parquet(dir), text), sortedTexts(t, query(t, own, rows), text)
	if !slices.Equal(got, want) {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestDeepArraysInParquet(t *testing.T) {
	s, dir := open(t), filepath.Join(t.TempDir(), "out")
	deep := strings.Repeat("array(", 40) + "id, NULL" + strings.Repeat(")", 40)
	df := query(t, s, fmt.Sprintf("SELECT id, if(id %% 3 = 0, NULL, array(named_struct('n', id, 'deep', %s))) a FROM range(5000)", deep))
	must(t, df.Write().Option("maxRecordsPerFile", 3000).Parquet(t.Context(), dir))
	for _, expr := range []string{"string(struct(*))", "string(id)"} {
		if !slices.Equal(sortedTexts(t, s.Read().Parquet(dir), expr), sortedTexts(t, df, expr)) {
			t.Errorf("%s differs from what was written", expr)
		}
	}
}
