//go:build cgo

package files_test

import (
	"net/url"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/iskra-data/iskra"
	"github.com/iskra-data/iskra/fn"
	"github.com/iskra-data/iskra/sparkerr"
)

func TestListing(t *testing.T) {
	read := open(t).Read()
	dir := folder(t, "[x]/a.csv", "1", "[x]/b.txt", "2", "[x]/_SUCCESS", "3",
		"[x]/.a.crc", "4", "[x]/sub/c.csv", "5", "[x]/_tmp/d.csv", "6") + "/[x]"
	expect(t, read.CSV(dir), "_c0:string {1} {2}")
	expect(t, read.CSV(dir+"/b.txt", "file://"+dir+"/a.csv"), "_c0:string {2} {1}")
	expect(t, read.CSV(dir+"/*"), "_c0:string {6} {1} {2} {5}")
	expect(t, read.CSV(dir+"/*/{c,d}.csv"), "_c0:string {6} {5}")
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

// The rows and errors of Read are Spark 4.1.2's.
func TestPartitionsStartInOneFolder(t *testing.T) {
	const conflict = "CONFLICTING_DIRECTORY_STRUCTURES"
	s := open(t)
	read := s.Read()
	backup := folder(t, "k=1/a.csv", "1", "old/k=1/a.csv", "2")
	for _, df := range []iskra.DataFrame{read.CSV(backup),
		read.Option("pathGlobFilter", "x").CSV(backup), s.Load(backup), s.Load(backup + "/*")} {
		expectFailure(t, df, conflict, "old/k=1")
	}
	expect(t, read.Option("ignoreInvalidPartitionPaths", true).CSV(backup), "_c0:string,k:int {1, 1} {2, 1}")
	_, err := s.SQL(t.Context(), "CREATE TABLE t (v INT, k INT) USING csv PARTITIONED BY (k) LOCATION '"+backup+"'")
	must(t, err)
	query(t, s, "REPAIR TABLE t")
	expect(t, query(t, s, "SELECT * FROM t"), "v:int,k:int {1, 1}")

	two := folder(t, "a/k=1/a.csv", "1", "a/README.md", "x", "b/k=2/a.csv", "2", "b/notes/a.txt", "x")
	expectFailure(t, read.CSV(two+"/a", two+"/b"), conflict)
	expectFailure(t, read.CSV(two+"/b"), conflict, "notes")
	expect(t, s.Load(two+"/a", two+"/b"), "_c0:int,k:int {1, 1} {2, 2}")
	expect(t, read.CSV(two+"/a", two+"/a"), "_c0:string,k:int {1, 1}")
	expectFailure(t, read.CSV(folder(t, "k=1/a.csv", "1", "b.csv", "2")), "CONFLICTING_PARTITION_COLUMN_NAMES", "b.csv")
	expect(t, read.CSV(folder(t, "a=1.0E7/b=1.50e1/c=%31/f", "x", "empty", "")),
		"_c0:string,a:decimal(8,0),b:double,c:string {x, 10000000, 15.0, 1}")
}

func TestGlobsMatchHiddenFolders(t *testing.T) {
	s := open(t)
	dir := folder(t, "_late/a.csv", "1", ".old/a.csv", "2", "day/a.csv", "3", "day/_b.csv", "4",
		".iskra-0-new/a.csv", "5", "_spark_metadata/a.csv", "6")
	for _, glob := range []string{"/*", "/*/*.csv"} {
		expect(t, s.Read().CSV(dir+glob), "_c0:string {2} {1} {3}")
		expect(t, s.Load(dir+glob), "_c0:int {2} {1} {3}")
	}
	expect(t, s.Load(dir+"/**/*.csv"), "_c0:int {3}")
}

func TestAStreamingSinksLogChoosesTheFiles(t *testing.T) {
	s, dir := open(t), folder(t, "k=a b%3A/a.csv", "1", "k=a b%3A/b.csv", "2", "k=a b%3A/c.csv", "3", "_spark_metadata/.3.tmp", "")
	log := func(batch, name string) {
		uri := url.URL{Scheme: "file", Path: dir + "/k=a b%3A/" + name}
		must(t, os.WriteFile(dir+"/_spark_metadata/"+batch, []byte("v1\n"+`{"path":"`+uri.String()+`","action":"add"}`), 0o666))
	}
	log("1", "c.csv")
	expectFailure(t, s.Read().CSV(dir), unreadable, "lacks the batch 0")
	log("2.compact", "a.csv")
	log("3", "b.csv")
	expect(t, s.Read().CSV(dir), "_c0:string,k:string {1, a b:} {2, a b:}")
	expect(t, s.Load(dir), "_c0:int,k:string {1, a b:} {2, a b:}")
	expect(t, s.Read().CSV(dir+"/*"), "_c0:string {1} {2} {3}")
	err := query(t, s, "SELECT 4 v, 'x' k").Write().Mode(iskra.Append).PartitionBy("k").CSV(t.Context(), dir)
	expectError(t, err, sparkerr.NotSupported, "_spark_metadata")
	log("4", "gone.csv")
	expectFailure(t, s.Read().CSV(dir), "FAILED_READ_FILE.FILE_NOT_EXIST", "gone.csv")
}

func TestLoadRefusesTheFilesOfATableFormat(t *testing.T) {
	s := open(t)
	for format, c := range map[string]struct{ marker, data string }{
		"Delta Lake": {"_delta_log/00000000000000000000.json", "k=1"},
		"Iceberg":    {"metadata/v1.metadata.json", "data/k=1"},
		"Hudi":       {".hoodie/hoodie.properties", "k=1"},
	} {
		dir := folder(t, "t/"+c.marker, "{}", "t/"+c.data+"/a.csv", "1")
		for _, path := range []string{"", "/t", "/t/" + c.data, "/t/" + c.data + "/*.csv", "/**/*.csv"} {
			if path != "/t" || format == "Hudi" {
				expectFailure(t, s.Load(dir+path), sparkerr.NotSupported, format)
			}
		}
		expect(t, s.Load(dir+"/t/"+c.data+"/a.csv"), "_c0:int {1}")
	}
}

func TestMetadataColumn(t *testing.T) {
	s, dir := open(t), t.TempDir()
	for name, rows := range map[string]int64{"k=1/a b.parquet": 300000, "k=2/c.parquet": 2} {
		must(t, s.Range(0, rows).Write().SingleFile().Save(t.Context(), filepath.Join(dir, name)))
		must(t, os.Chtimes(filepath.Join(dir, name), time.Time{}, time.UnixMicro(1234567)))
	}
	df := s.Read().Parquet(dir)
	expect(t, df.SelectExpr("k").Filter(fn.Expr("_metadata.row_index % 250000 = 1")).SelectExpr("k", "_metadata.file_name",
		"_metadata.row_index", "unix_micros(_metadata.file_modification_time) m", "_metadata.file_path LIKE 'file:/_%k=%' p"),
		"k:int,file_name:string,row_index:bigint,m:bigint,p:boolean "+
			"{1, a%20b.parquet, 1, 1234000, true} {1, a%20b.parquet, 250001, 1234000, true} {2, c.parquet, 1, 1234000, true}")
	expect(t, query(t, s, "SELECT t.*, r.id r FROM parquet.`"+dir+"/k=2` t JOIN range(1, 9) r ON t._metadata.row_index = r.id"),
		"id:bigint,r:bigint {1, 1}")
	expectFailure(t, df.Union(df).SelectExpr("_metadata"), "UNRESOLVED_COLUMN")
	own := s.Load(folder(t, "a.csv", "_metadata\n1\n"))
	expect(t, own.SelectExpr("_metadata", "__metadata.file_size"), "_metadata:int,file_size:bigint {1, 12}")
}
