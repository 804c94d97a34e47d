//go:build cgo

package files_test

import (
	"os"
	"path/filepath"
	"testing"
)

func TestParquetFilesAreMatchedByName(t *testing.T) {
	s, dir := open(t), filepath.Join(t.TempDir(), "k=[*]")
	for name, text := range map[string]string{
		"1.parquet": "SELECT 1L n, named_struct('a', 1) s",
		"2.parquet": "SELECT 'x' extra, named_struct('b', 3, 'A', 2) S, 2L n",
	} {
		must(t, query(t, s, text).Write().SingleFile().Parquet(t.Context(), filepath.Join(dir, name)))
	}
	expect(t, s.Read().Parquet(dir), "n:bigint,s:struct<a:int> {1, {1}} {2, {2}}")
	expect(t, s.Read().Option("mergeSchema", true).Parquet(dir),
		"n:bigint,s:struct<a:int,b:int>,extra:string {1, {1, null}, null} {2, {2, 3}, x}")
	expect(t, s.Read().SchemaDDL("s struct<a:double>").Parquet(dir), "s:struct<a:double> {{1.0}} {{2.0}}")
	expectFailure(t, s.Read().SchemaDDL("n int").Parquet(dir), "FAILED_READ_FILE.PARQUET_COLUMN_DATA_TYPE_MISMATCH", "1.parquet")
	must(t, query(t, s, "SELECT 2.5D n").Write().SingleFile().Parquet(t.Context(), filepath.Join(dir, "3.parquet")))
	expectFailure(t, s.Read().Parquet(dir), "FAILED_READ_FILE.PARQUET_COLUMN_DATA_TYPE_MISMATCH", "3.parquet")
	expectFailure(t, s.Load(dir), "CANNOT_MERGE_SCHEMAS", "3.parquet")
}

func TestManyFilesWithOddNames(t *testing.T) {
	s := open(t)
	for _, name := range []string{"it's [a]", "a|b"} {
		dir := filepath.Join(t.TempDir(), name)
		must(t, s.Range(0, 12).Write().Option("maxRecordsPerFile", 1).Parquet(t.Context(), dir))
		expect(t, s.Load(dir).SelectExpr("sum(id) n"), "n:bigint {66}")
	}
}

func TestDamagedParquetIsNamed(t *testing.T) {
	s, path := open(t), filepath.Join(t.TempDir(), "f.parquet")
	must(t, query(t, s, "SELECT id, string(id) s FROM range(100)").Write().SingleFile().Parquet(t.Context(), path))
	whole, err := os.ReadFile(path)
	must(t, err)
	for _, size := range []int{0, 5, len(whole) / 2, len(whole) - 1} {
		must(t, os.WriteFile(path, whole[:size], 0o666))
		expectFailure(t, s.Load(path), "FAILED_READ_FILE.CANNOT_READ_FILE_FOOTER", path)
	}
	copy(whole[4:], "this is not the header of a page")
	must(t, os.WriteFile(path, whole, 0o666))
	expectFailure(t, s.Load(path), "FAILED_READ_FILE", path)
}
