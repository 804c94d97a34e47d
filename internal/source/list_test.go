//go:build cgo

package source_test

import (
	"testing"

	"github.com/iskra-data/iskra"
)

func TestListing(t *testing.T) {
	read := open(t).Read()
	dir := folder(t, "[x]/a.csv", "1", "[x]/b.txt", "2", "[x]/_SUCCESS", "3", "[x]/.a.crc", "4", "[x]/sub/c.csv", "5", "[x]/_tmp/d.csv", "6") + "/[x]"
	expect(t, read.CSV(dir), "_c0:string {1} {2}")
	expect(t, read.CSV(dir+"/b.txt", "file://"+dir+"/a.csv"), "_c0:string {2} {1}")
	expect(t, read.CSV(dir+"/*"), "_c0:string {1} {2} {5}")
	expect(t, read.CSV(dir+"/*/{c,d}.csv"), "_c0:string {5}")
	expect(t, read.Option("recursiveFileLookup", true).Option("pathGlobFilter", "*.csv").CSV(dir), "_c0:string {1} {5}")
	expectFailure(t, read.CSV(dir, dir+"/*.tsv"), "PATH_NOT_FOUND", "*.tsv")
	expectFailure(t, read.CSV(t.TempDir()), "UNABLE_TO_INFER_SCHEMA")
	expect(t, read.SchemaDDL("a int").CSV(t.TempDir()), "a:int")
}

func TestPartitionFolders(t *testing.T) {
	read := open(t).Read()
	dir := folder(t, "n=01/day=2024-01-31/s=a%2Fb/f", "x", "n=2.5/day=__HIVE_DEFAULT_PARTITION__/s=7/f", "y")
	expect(t, read.CSV(dir), "_c0:string,n:double,day:date,s:string {x, 1.0, 2024-01-31, a/b} {y, 2.5, null, 7}")
	expect(t, read.CSV(dir+"/n=01"), "_c0:string,day:date,s:string {x, 2024-01-31, a/b}")
	expect(t, read.Option("basePath", dir).CSV(dir+"/n=01").SelectExpr("n"), "n:int {1}")
	expect(t, read.SchemaDDL("n string, v string").CSV(dir).SelectExpr("v", "n"), "v:string,n:string {x, 01} {y, 2.5}")
	expectFailure(t, read.SchemaDDL("n int, v string").CSV(dir), "INVALID_PARTITION_VALUE", "2.5")
	expectFailure(t, read.CSV(folder(t, "a=1/f", "x", "b=1/f", "y")), "CONFLICTING_PARTITION_COLUMN_NAMES")
}

func TestFiltersOnPartitionsSkipFiles(t *testing.T) {
	s, dir := open(t), folder(t, "k=1/f", "10", "k=2/f", "not a number", "k=3/f", "30", "k=x/f", "\xff")
	must(t, s.Read().SchemaDDL("v int").CSV(dir).CreateOrReplaceTempView(t.Context(), "t"))
	expect(t, query(t, s, "SELECT v, k FROM t WHERE k <> 'x' AND k % 2 = 1 AND v > 0"), "v:int,k:string {10, 1} {30, 3}")
	expect(t, query(t, s, "SELECT v FROM t JOIN range(99) ON id = v WHERE k = '3'"), "v:int {30}")
	expect(t, query(t, s, "SELECT v FROM t WHERE k = 'none'"), "v:int")
	expectFailure(t, query(t, s, "SELECT v FROM t WHERE k = '1' OR v = 30"), malformed)
}

func TestInputFileName(t *testing.T) {
	s, dir := open(t), t.TempDir()+"/a b"
	for _, format := range []string{"csv", "parquet"} {
		rows := query(t, s, "SELECT id file_index, id k FROM range(3)")
		must(t, rows.Write().Format(format).Mode(iskra.Overwrite).PartitionBy("k").Save(t.Context(), dir))
		must(t, s.Read().Format(format).Load(dir).CreateOrReplaceTempView(t.Context(), "t"))
		const names = "SELECT regexp_extract(input_file_name(), '^file:///.*/(a%20b/k=.)/part', 1) f FROM t"
		expect(t, query(t, s, names+" WHERE k > 0 UNION ALL "+names+" WHERE k = 0"), "f:string {a%20b/k=1} {a%20b/k=2} {a%20b/k=0}")
		expect(t, query(t, s, "SELECT count(*) n FROM t GROUP BY input_file_name()"), "n:bigint {1} {1} {1}")
	}
}
