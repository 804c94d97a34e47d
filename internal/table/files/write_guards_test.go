//go:build cgo

package files_test

import (
	"os"
	"testing"

	"github.com/iskra-data/iskra"
)

func TestASingleFileReplacesNoFolder(t *testing.T) {
	s, dir := open(t), folder(t, "reports/2024/keep.txt", "x")
	for _, path := range []string{"/reports", "/reports/", "/new/"} {
		expectError(t, s.Range(0, 1).Write().SingleFile().Mode(iskra.Overwrite).CSV(t.Context(), dir+path), "PATH_ALREADY_EXISTS", "folder")
	}
	if got := tree(t, dir); got != "reports/2024/keep.txt" {
		t.Errorf("the folder has %s", got)
	}
}

func TestTheWorkingAndHomeDirectoriesAreNotOverwritten(t *testing.T) {
	s, dir := open(t), folder(t, "a/work/keep", "x", "b/home/keep", "x")
	must(t, os.Symlink(dir+"/a", dir+"/link"))
	t.Chdir(dir + "/a/work")
	t.Setenv("HOME", dir+"/b/home")
	writer := s.Range(0, 1).Write().Mode(iskra.Overwrite)
	for _, path := range []string{".", "./", "..", "out/..", dir, dir + "/link",
		dir + "/link/work", dir + "/b", "file://" + dir + "/b/home"} {
		expectError(t, writer.CSV(t.Context(), path), "UNSUPPORTED_OVERWRITE.PATH", "directory")
	}
	must(t, writer.CSV(t.Context(), "out"))
	if got := tree(t, dir); got != "a/work/keep a/work/out/_SUCCESS a/work/out/c000.csv b/home/keep link" {
		t.Errorf("the folder has %s", got)
	}
}

func TestAnOverwriteRefusesUnknownOptions(t *testing.T) {
	s, dir := open(t), folder(t, "k=0/old.csv", "0")
	writer := query(t, s, "SELECT 1 v, 1 k").Write().PartitionBy("k")
	for option, mention := range map[string]string{
		"replaceWhere": "Delta", "partitionOverwiteMode": "Did you mean partitionOverwriteMode?", "mode": "append",
		"spark.sql.sources.partitionOverwriteMode": "Did you mean partitionOverwriteMode?",
	} {
		expectError(t, writer.Mode(iskra.Overwrite).Option(option, "append").CSV(t.Context(), dir), "INVALID_OPTIONS", mention)
	}
	must(t, writer.Mode(iskra.Append).Option("anything", 1).CSV(t.Context(), dir))
	expect(t, s.Load(dir), "_c0:int,k:int {0, 0} {1, 1}")
	harmless := writer.Option("header", true).Option("overwriteSchema", true).Option("parquet.block.size", 1).Option("mode", "overwrite")
	must(t, harmless.Mode(iskra.Overwrite).Parquet(t.Context(), dir))
	expect(t, s.Load(dir), "v:int,k:int {1, 1}")
}

func TestAPartitionIsReplacedHoweverItIsSpelled(t *testing.T) {
	s, dir := open(t), folder(t, "Region=a/old.csv", "0", "region=b%20c/old.csv", "0", "Region=d/old.csv", "0")
	rows := query(t, s, "SELECT 1 v, explode(array('a', 'b c')) region")
	must(t, rows.Write().ReplacePartitions("Region").CSV(t.Context(), dir))
	if got := tree(t, dir); got != "Region=a/c000.csv Region=b c/c000.csv Region=d/old.csv _SUCCESS" {
		t.Errorf("the folder has %s", got)
	}
}

func TestAWriteKeepsTheFoldersPartitionColumns(t *testing.T) {
	s := open(t)
	writer := query(t, s, "SELECT 1 v, 1 a, 1 b").Write()
	adding := writer.Mode(iskra.Append)
	for old, writers := range map[string][]iskra.Writer{
		"a=1/b=2/old.csv": {adding, adding.PartitionBy("b", "a"), adding.PartitionBy("a"), writer.ReplacePartitions("a"),
			writer.Mode(iskra.Overwrite).Option("partitionOverwriteMode", "dynamic")},
		"000000_0": {adding.PartitionBy("a"), writer.ReplacePartitions("a")},
	} {
		dir := folder(t, old, "0")
		for _, w := range writers {
			expectError(t, w.CSV(t.Context(), dir), "CONFLICTING_PARTITION_COLUMN_NAMES", old)
		}
		if got := tree(t, dir); got != old {
			t.Errorf("the folder has %s", got)
		}
		must(t, writer.Mode(iskra.Overwrite).PartitionBy("b").CSV(t.Context(), dir))
		expect(t, s.Load(dir), "_c0:int,_c1:int,b:int {1, 1, 1}")
	}
}
