//go:build cgo

package files_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/iskra-data/iskra"
)

func TestJSONModes(t *testing.T) {
	s := open(t)
	dir := folder(t, "a.json",
		"{\"a\":1,\"b\":\"x\"}\n{\"a\":\"no\",\"b\":\"y\"}\n{\"a\":3,\n\n[{\"a\":4},{\"a\":5}]\n{\"a\":6} {\"a\":7}\n")
	expect(t, s.Read().Option("mode", "PERMISSIVE").JSON(dir),
		`_corrupt_record:string,a:string,b:string {null, 1, x} {null, no, y} {{"a":3,, null, null} {null, 4, null} {null, 5, null} {null, 6, null}`)
	drop := s.Read().Option("mode", "DROPMALFORMED")
	expect(t, drop.JSON(dir), "a:string,b:string {1, x} {no, y} {4, null} {5, null} {6, null}")
	expect(t, drop.SchemaDDL("a int, b string").JSON(dir), "a:int,b:string {1, x} {4, null} {5, null} {6, null}")
	corrupt := s.Read().SchemaDDL("a int, b string, _corrupt_record string").JSON(dir)
	expect(t, corrupt, `a:int,b:string,_corrupt_record:string {1, x, null} {null, y, {"a":"no","b":"y"}} {null, null, {"a":3,} `+
		"{4, null, null} {5, null, null} {6, null, null}")
	expectFailure(t, corrupt.SelectExpr("_corrupt_record"), "UNSUPPORTED_FEATURE.QUERY_ONLY_CORRUPT_RECORD_COLUMN")

	expectFailure(t, s.Read().JSON(dir), malformed, "a.json, line 3, column 7", "PERMISSIVE")
	expectFailure(t, s.Read().SchemaDDL("a int").JSON(dir), malformed, "a.json, line 2, column 9", `"a"`, "INT")
	expectFailure(t, s.Read().JSON(folder(t, "a.json", "{}\r\n{\"é\":6} {\"é\":7}")), malformed, "line 2, column 8", "follows")
}

func TestJSONSchemas(t *testing.T) {
	read := open(t).Read()
	file := func(text string) string { return folder(t, "f.json", text) }
	expect(t, read.JSON(folder(t, "1.json", `{"z":[1,2.5],"a":{"n":null,"big":12345678901234567890}}`,
		"2.json", "{\"a\":{\"k\":[{\"v\":true}]},\"z\":null,\"m\":1}\n{\"m\":{\"q\": 1}}")),
		"a:struct<big:decimal(20,0),k:array<struct<v:boolean>>,n:string>,m:string,z:array<double> "+
			`{{12345678901234567890, null, null}, null, [1.0, 2.5]} {{null, [{true}], null}, 1, null} {null, {"q": 1}, null}`)
	expect(t, read.JSON(file("")), "")
	expect(t, read.JSON(file("{}\n{}")), " {} {}")
	expectFailure(t, read.JSON(file(`{"a":{"x":1,"X":2}}`)), "COLUMN_ALREADY_EXISTS")
	expectFailure(t, read.SchemaDDL("a map<int,int>").JSON(file(`{"a":{"1":1}}`)), "INVALID_JSON_SCHEMA_MAP_TYPE")
	latin := file("{}\n{\"a\":\"caf\xe9\"}")
	expectFailure(t, read.JSON(latin), "MALFORMED_CHARACTER_CODING", "f.json", "line 2", "encoding")
	expect(t, read.Option("encoding", "ISO-8859-1").JSON(latin), "a:string {null} {café}")
}

func TestMultiLineJSON(t *testing.T) {
	read := open(t).Read().Option("multiLine", true)
	file := func(text string) string { return folder(t, "f.json", text) }
	expect(t, read.Option("allowComments", true).
		JSON(file(`/* { */ [{"a":"}\"{"}, // }`+"\n"+` {'a':'"}' /* } **/}]`)), `a:string {}"{} {"}}`)
	const misfit = "[{\"a\":1},\n{\"a\":\"x\"}]"
	expect(t, read.SchemaDDL("a int, _corrupt_record string").JSON(file(misfit)),
		"a:int,_corrupt_record:string {1, "+misfit+"} {null, "+misfit+"}")
	expectFailure(t, read.SchemaDDL("a int").JSON(file(misfit)), malformed, "line 2, column 8")
	more := file("[{\"a\":1},\n{\"a\":2}] {\"a\":3}")
	expect(t, read.Option("mode", "FAILFAST").JSON(more), "a:bigint {1} {2}")
	expectFailure(t, read.JSON(more), malformed, "line 2, column 10", "follows")
	for _, text := range []string{`[{"a":1}`, `[{"a":1},`, `[{"a":1},]`, `[{"a":1}{"a":2}]`, `[{"a":`, `[1]`, `[[{"a":1}]]`, `[,{"a":1}]`} {
		expectFailure(t, read.JSON(file(text)), malformed, "f.json, line 1")
	}
}

func TestLoadJSON(t *testing.T) {
	s := open(t)
	for _, text := range []string{
		"{\"a\":1}\n{\"a\":2}\n", "\uFEFF\r\n{\"a\":1}\r\n \r\n{\"a\":2}", "{\"a\":1}\r{\"a\":2}\r", "{\"a\":1},\n{\"a\":2},\n",
		`[{"a":1},{"a":2}]`, "[\n {\n  \"a\": 1\n },\n {\"a\": 2},\n]\n", "{\n\"a\":1\n}\n{\n\"a\":2\n}", `{"a":1}{"a":2}`,
		"{\"a\":1}\n{\n\"a\":2}", "[{\"a\":1}]\n[{\"a\":2}]", "\x1e{\"a\":1}\n\x1e{\"a\":2}\n",
		"\xff\xfe" + strings.Join(strings.Split("{\"a\":1}\n{\"a\":2}", ""), "\x00") + "\x00",
	} {
		expect(t, s.Load(folder(t, "f.json", text)), "a:bigint {1} {2}")
	}
	expectFailure(t, s.Load(folder(t, "f.ndjson", "{\"a\":1}\n{\"a\":2\n{\"a\":3}\n")), malformed, "f.ndjson, line 2")
}

func TestLargeJSONKeepsOrderAndTypes(t *testing.T) {
	const rows = 50_000
	records := make([]string, rows)
	for i := range records {
		records[i] = fmt.Sprintf(`{"id":%d,"v":1,"pad":["%s\\"]}`, i, strings.Repeat("}", 90))
	}
	records[rows-1] = fmt.Sprintf(`{"id":%d,"v":2.5}`, rows-1)
	s, array := open(t), "["+strings.Join(records, ",")+"]"
	for _, df := range []iskra.DataFrame{
		s.Load(folder(t, "f.jsonl", strings.Join(records, "\n"))),
		s.Load(folder(t, "f.json", array)), s.Read().JSON(folder(t, "f.json", array)),
	} {
		expect(t, df.SelectExpr("sum(v) v", "count(pad) n"), "v:double,n:bigint {50001.5, 49999}")
		ids, err := iskra.Collect[int64](t.Context(), df.SelectExpr("id"))
		must(t, err)
		for i, id := range ids {
			if id != int64(i) {
				t.Fatalf("row %d has the id %d", i, id)
			}
		}
	}
}

func TestWriteJSON(t *testing.T) {
	s, dir := open(t), t.TempDir()
	df := query(t, s, `SELECT 1 k, 'a"b' s, CAST(NULL AS INT) n, array(named_struct('d', DATE'2024-01-31')) l, map('x', 1.50) m`)
	must(t, df.Write().SingleFile().Save(t.Context(), filepath.Join(dir, "f.jsonl")))
	text, err := os.ReadFile(filepath.Join(dir, "f.jsonl"))
	if want := `{"k":1,"s":"a\"b","l":[{"d":"2024-01-31"}],"m":{"x":1.50}}` + "\n"; err != nil || string(text) != want {
		t.Errorf("got %s (error: %v), want %s", text, err, want)
	}
	must(t, df.Write().PartitionBy("k").Option("compression", "gzip").JSON(t.Context(), filepath.Join(dir, "out")))
	expect(t, s.Load(filepath.Join(dir, "out")),
		`l:array<struct<d:string>>,m:struct<x:double>,s:string,k:int {[{2024-01-31}], {1.5}, a"b, 1}`)
}

// Where Read answers, the values are Spark 4.1.2's.
func TestJSONAsPeopleWriteIt(t *testing.T) {
	s := open(t)
	file := func(lines ...string) string { return folder(t, "a.json", strings.Join(lines, "\n")) }
	blanks := file(`{"a":{"x":"","y":1},"b":""}`, `{"a":{"x":true},"b":1.5}`, `{"a":""}`)
	expect(t, s.Read().JSON(blanks), "a:struct<x:boolean,y:bigint>,b:double {{null, 1}, null} {{true, null}, 1.5} {null, null}")
	expectFailure(t, s.Read().Option("mode", "FAILFAST").JSON(blanks), malformed)

	expect(t, s.Read().JSON(file(`{"A":1,"B":1}`, `{"a":3,"b":2.5}`)), "A:bigint,B:double {1, 1.0} {null, null}")
	expect(t, s.Read().JSON(file(`{"l":[{"x":1},{"X":2}]}`)), "l:array<struct<x:bigint>> {[{1}, {null}]}")
	uneven := file(strings.Repeat(`{"a":1,"b":{"c":1}}`+"\n", 400000), `{"A":3}`, `{"B":{"C":5}}`)
	expectFailure(t, s.Read().JSON(uneven), "COLUMN_ALREADY_EXISTS")
	for _, load := range []iskra.Reader{s.Loader(), s.Loader().SchemaDDL("a LONG, b STRUCT<c: LONG>")} {
		expect(t, load.Load(uneven).SelectExpr("sum(a) a", "sum(b.c) c"), "a:bigint,c:bigint {400003, 400005}")
	}
	expectFailure(t, s.Load(file(`{"a":1,"A":2}`)), "COLUMN_ALREADY_EXISTS")

	texts := s.Read().SchemaDDL("a string, b string").Option("encoding", "UTF-8")
	expect(t, texts.JSON(file(`{"a":1.50,"b":{ "x" : [1.0, 2e3] }}`)), `a:string,b:string {1.5, {"x":[1.0,2000.0]}}`)
}
