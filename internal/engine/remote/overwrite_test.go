package remote

import (
	"slices"
	"testing"
)

func TestSpellingsOfALocation(t *testing.T) {
	for _, spellings := range [][]string{
		{"s3://b/x/y", "s3a://b/x//y/", "S3N://b/x/./z/../y"},
		{"hdfs://node:8020/x/y", "hdfs://NODE/x/y", "webhdfs://node:9870/x/y"},
		{"abfss://c@a.dfs.core.windows.net/x/y", "wasbs://c@a.blob.core.windows.net/x/y"},
		{"file:/x/y", "file:///x/y", "file://localhost/x/y"},
	} {
		for _, text := range spellings {
			if got := parseLocation(text); got != parseLocation(spellings[0]) || got.path != "/x/y" || got.store == "" {
				t.Errorf("%s is %+v", text, got)
			}
		}
	}
	if parseLocation("s3://b/x").store == parseLocation("gs://b/x").store ||
		parseLocation("/x").overlaps(parseLocation("/x2")) {
		t.Error("different places are taken for one")
	}
}

func TestPathsThatAPlanCutsShort(t *testing.T) {
	for text, want := range map[string][]string{
		"(2 paths)[file:/a, b], file:/c], PartitionFilters: []":  {"file:/a, b]", "file:/c"},
		"(1 paths)[file:/a/b/lon..., PartitionFilters: []":       {"file:/a/b/"},
		"(3 paths)[file:/a, file:/b..., PartitionFilters: []":    nil,
		"(3 paths)[file:/a, file:/b, ...], PartitionFilters: []": nil,
	} {
		got, complete := scannedPaths("FileScan csv Location: InMemoryFileIndex" + text)
		if complete != (want != nil) || complete && !slices.Equal(got, want) {
			t.Errorf("%s: got %q, %v", text, got, complete)
		}
	}
}

func FuzzFindOverwrites(f *testing.F) {
	f.Add("WITH a AS (SELECT 1) FROM a INSERT OVERWRITE d.t PARTITION (k = 1) SELECT * " +
		"INSERT OVERWRITE DIRECTORY 'p' SELECT 1")
	f.Add("INSERT OVERWRITE IDENTIFIER(")
	f.Add("INSERT OVERWRITE t. ) PARTITION")
	f.Fuzz(func(t *testing.T, text string) {
		inserts, _ := findOverwrites(text)
		for _, insert := range inserts {
			if len(insert.query) > len(text) {
				t.Errorf("the query of %q is %q", text, insert.query)
			}
		}
	})
}
