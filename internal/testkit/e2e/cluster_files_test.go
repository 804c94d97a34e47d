//go:build cgo

package e2e_test

import (
	"bytes"
	"compress/gzip"
	"database/sql"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/iskra-data/iskra"
	"github.com/iskra-data/iskra/iskratest"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/value"
)

// folder writes files, given as name and content, and returns their folder.
func folder(t *testing.T, files ...string) string {
	dir := t.TempDir()
	for i := 0; i < len(files); i += 2 {
		path := filepath.Join(dir, files[i])
		check(t, os.MkdirAll(filepath.Dir(path), 0o777))
		check(t, os.WriteFile(path, []byte(files[i+1]), 0o666))
	}
	return dir
}

func TestClusterLoadsAsTheEmbeddedEngineDoes(t *testing.T) {
	local, cluster := open(t, iskra.Remote(""), iskra.Setting("spark.sql.session.timeZone", "UTC")), open(t)
	var zipped bytes.Buffer
	zip := gzip.NewWriter(&zipped)
	_, err := zip.Write([]byte("1\t2.5\n3\t4\n"))
	check(t, err)
	check(t, zip.Close())
	for name, c := range map[string]struct {
		path  string
		files []string
	}{
		"european": {"a b.csv", []string{"a b.csv", "\uFEFFname;price;day;at;ok;zip;;\r\n" +
			"\"a;\"\"b\"\"\";1.234,5;31.01.2024;31/1/2024 9:05 " +
			"PM;true;00501;;\r\n;;;;;;;\r\nc;NA;2-Feb-2024;2024-03-01 10:00:00;FALSE;1;;\r\n"}},
		"past the sample": {"a.csv",
			[]string{"a.csv", "same,wide,fraction,code,late,day,note\n" + strings.Repeat("1,1,1,1,,01/02/2024,x\n", 1100) +
				"2,3000000000,2.5,007,true,02/13/2024,\"two\nlines\"\n"}},
		"no header":  {"", []string{"a.tsv.gz", zipped.String()}},
		"partitions": {"*/*.csv", []string{"zip=00501/a.csv", "n,s\n1,\"a\\\"b\"\n", "zip=12345/a.csv", "n,s\n2,c\n"}},
		"json array": {"a.json", []string{"a.json", "[\n{\"a\": 1, \"b\": {\"c\": [1.5]}},\n{\"a\": null}\n]"}},
		"json lines": {"", []string{"k=007/a.jsonl", "{\"a\": 1}\n\n{\"b\": \"é\"}\n"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			path := filepath.Join(folder(t, c.files...), c.path)
			iskratest.Equal(t, cluster.Load(path), local.Load(path))
		})
	}
}

func TestClusterReadsLoseNothing(t *testing.T) {
	ctx, s := t.Context(), open(t)
	dir := folder(t, "title.csv", "Sales\nitem,n,m\npen,1,2\n", "two.json",
		"{\"a\":\n1}\n{\"a\":\n2}\n", "bad.csv", "1,a\nx,b\n", "short.csv", "1,a\n2\n",
		"days.csv", "day\n01/02/2024\n", "mixed/a.csv", "a,b\n1,2\n", "mixed/b.csv", "b,a\n3,4\n",
		"latin.csv", "1,caf\xe9\n", "late.json", strings.Repeat("{\"a\": \"b\"}\n", 1100)+"{\"a\": \"caf\xe9\"}\n")
	at := func(name string) string { return filepath.Join(dir, name) }
	typed := s.Read().SchemaDDL("n int, s string")
	wantError(t, failure[value.Row](t, s.Load(at("title.csv"))), sparkerr.NotSupported, "above the header")
	wantError(t, failure[value.Row](t, s.Load(at("two.json"))), sparkerr.NotSupported, "one JSON document")
	wantError(t, failure[value.Row](t, s.Load(at("days.csv"))), "UNABLE_TO_INFER_SCHEMA", "day or the month first")
	wantError(t, failure[value.Row](t, s.Read().Option("header", true).CSV(at("mixed"))), "FAILED_READ_FILE", "another order")
	wantError(t, failure[value.Row](t, typed.CSV(at("bad.csv"))), "MALFORMED_RECORD_IN_PARSING", "bad.csv")
	wantError(t, failure[value.Row](t, typed.CSV(at("short.csv")).Select(col("n"))), "MALFORMED_RECORD_IN_PARSING", "short.csv")
	wantError(t, failure[value.Row](t, typed.CSV(at("latin.csv"))), "MALFORMED_RECORD_IN_PARSING", "option encoding")
	wantError(t, failure[value.Row](t, s.Read().JSON(at("late.json"))), "MALFORMED_RECORD_IN_PARSING", "option encoding")
	wantRows(t, typed.Option("encoding", "ISO-8859-1").CSV(at("latin.csv")).Select(col("s")), "café")
	check(t, os.Mkdir(at("empty"), 0o777))
	wantRows[int64](t, typed.CSV(at("empty")).GroupBy().Count(), 0)
	wantRows(t, typed.Option("mode", "PERMISSIVE").CSV(at("bad.csv")).Select(col("n")), new(1), nil)

	df, err := s.SQL(ctx, "SELECT a + b + id FROM '"+at("mixed/a.csv")+"' JOIN ids WHERE id IN (:ids)",
		sql.Named("ids", s.Range(0, 9)), sql.Named("ids", []int{4, 20}))
	check(t, err)
	wantRows[int64](t, df, 7)
	tables, err := s.SQL(ctx, "SHOW TABLES")
	check(t, err)
	if shown := collect[value.Row](t, tables); len(shown) > 0 {
		t.Errorf("the views that pin files are listed: %v", shown)
	}
}

func TestClusterWrites(t *testing.T) {
	ctx, s, dir := t.Context(), open(t), t.TempDir()
	one := filepath.Join(dir, "one.csv")
	writer := s.Range(0, 3).SelectExpr("if(id = 1, NULL, date_add(DATE'2024-01-01', int(id))) AS day").Write().SingleFile()
	check(t, writer.Save(ctx, one))
	wantError(t, writer.Save(ctx, one), "PATH_ALREADY_EXISTS", one)
	if text, err := os.ReadFile(one); string(text) != "day\n2024-01-01\n\"\"\n2024-01-03\n" {
		t.Errorf("got %q, %v", text, err)
	}
	if entries, err := os.ReadDir(dir); len(entries) != 1 {
		t.Errorf("the folder has %v, %v", entries, err)
	}
	wantError(t, writer.Save(ctx, "hdfs:///one.csv"), sparkerr.NotSupported, "Coalesce(1)")

	parts := filepath.Join(dir, "parts")
	check(t, s.Range(0, 2).SelectExpr("id AS k", "'old' AS v").Write().PartitionBy("k").Parquet(ctx, parts))
	check(t, s.Range(1, 2).SelectExpr("id AS k", "'new' AS v").Write().ReplacePartitions("k").Parquet(ctx, parts))
	rows := s.Range(0, 1).SelectExpr("id AS k", "'lost' AS v").Write()
	wantError(t, rows.Mode(iskra.Append).Parquet(ctx, parts), "CONFLICTING_PARTITION_COLUMN_NAMES", "partitionBy")
	wantError(t, rows.ReplacePartitions("v").Parquet(ctx, parts), "CONFLICTING_PARTITION_COLUMN_NAMES", "partitionBy")
	wantError(t, rows.Mode(iskra.Overwrite).Option("replaceWhere", "k = 0").Parquet(ctx, parts), "INVALID_OPTIONS", "replaceWhere")
	t.Setenv("HOME", parts)
	wantError(t, rows.Mode(iskra.Overwrite).Parquet(ctx, dir), "UNSUPPORTED_OVERWRITE.PATH", "home directory")
	wantRows(t, s.Load(parts).OrderBy(col("k")).Select(col("v")), "old", "new")
}

func TestClusterLoadsWithASchema(t *testing.T) {
	local, cluster := open(t, iskra.Remote(""), iskra.Setting("spark.sql.session.timeZone", "UTC")), open(t)
	const schema = "item STRING, amount DECIMAL(12,2), n INT, day DATE"
	dir := folder(t, "plain.csv", "a,b,c,d\nx,1.5,2,2024-01-31\n", "order.csv", "n,day,item,amount\n2,2024-01-31,x,1.5\n",
		"european.csv", "item;amount;n;day\n"+strings.Repeat("a;1;1;2024-01-01\n", 1100)+"007;1.234,50;00501;31.01.2024\nb;NA;1.000;\n",
		"delta/_delta_log/0.json", "{}", "delta/k=1/a.csv", "1", "iceberg/metadata/v1.metadata.json", "{}", "iceberg/data/k=1/a.csv", "1")
	for _, name := range []string{"plain.csv", "order.csv", "european.csv"} {
		path := filepath.Join(dir, name)
		iskratest.Equal(t, cluster.Loader().SchemaDDL(schema).Load(path), local.Loader().SchemaDDL(schema).Load(path))
	}
	df, err := cluster.SQL(t.Context(), "SELECT t._c0 FROM '"+dir+"/plain.csv' WITH (header = false) t ORDER BY 1")
	check(t, err)
	wantRows(t, df, "a", "x")
	wantError(t, failure[value.Row](t, cluster.Load(dir+"/delta")), "DATA_SOURCE_NOT_FOUND", "delta") // the test's Spark lacks it
	wantError(t, failure[value.Row](t, cluster.Load(dir+"/iceberg/data")), sparkerr.NotSupported, "Iceberg")
}
