//go:build cgo

package files_test

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/iskra-data/iskra"
)

const (
	unreadable = "FAILED_READ_FILE"
	avroSync   = "0123456789abcdef"
)

// encoded joins Avro's encodings of integers and strings, and bytes as they are.
func encoded(values ...any) (data []byte) {
	for _, value := range values {
		switch v := value.(type) {
		case int:
			data = binary.AppendVarint(data, int64(v))
		case string:
			data = append(binary.AppendVarint(data, int64(len(v))), v...)
		case []byte:
			data = append(data, v...)
		}
	}
	return data
}

// avroRecord returns the schema of a record R, given pairs of a name and the JSON that follows "type".
func avroRecord(fields ...string) string {
	var texts []string
	for pair := range slices.Chunk(fields, 2) {
		texts = append(texts, `{"name":"`+pair[0]+`","type":`+pair[1]+"}")
	}
	return `{"type":"record","name":"R","namespace":"a.b","fields":[` + strings.Join(texts, ",") + "]}"
}

// avroFile returns a file of one block.
func avroFile(schema string, records int, values ...any) string {
	return "Obj\x01" + string(encoded(1, "avro.schema", schema, 0, []byte(avroSync), records, string(encoded(values...)), []byte(avroSync)))
}

func TestAvroUnions(t *testing.T) {
	read := open(t).Read().Format("avro")
	const point = `{"type":"record","name":"P","fields":[{"name":"x","type":"long"}]}`
	dir := folder(t, "f.avro",
		avroFile(avroRecord("u", `["null","int","string",`+point+"]", "il", `["int","long"]`, "p", `["null","P"]`), 4,
			1, 1, 0, 1, 0, 2, "s", 1, 1<<40, 1, 1, 3, 3, 0, 0, 0, 0, 0, 0, 0))
	expect(t, read.Load(dir), "u:struct<member0:int,member1:string,member2:struct<x:bigint>>,il:bigint,p:struct<x:bigint> "+
		"{{1, null, null}, 1, null} {{null, s, null}, 1099511627776, {1}} {{null, null, {3}}, 0, null} {null, 0, null}")
	expect(t, read.Option("enableStableIdentifiersForUnionType", true).Load(dir).SelectExpr("u.member_P.x"),
		"x:bigint {null} {null} {3} {null}")
	evolved := avroRecord("k", `"long","aliases":["il"]`, "z",
		`["string","null"],"default":"dd"`, "u", `["string","long","null",{"type":"record",`+
			`"name":"P","fields":[{"name":"x","type":"double"},{"name":"y","type":{"type":"array","items":"int"},"default":[1,2]}]}]`)
	expect(t, read.Option("avroSchema", evolved).Load(dir),
		"k:bigint,z:string,u:struct<member0:string,member1:bigint,member2:struct<x:double,y:array<int>>> "+
			"{1, dd, {null, 1, null}} {1099511627776, dd, {s, null, null}} {0, dd, {null, null, {3.0, [1, 2]}}} {0, dd, null}")
	expectFailure(t, read.Option("avroSchema", avroRecord("z", `"int"`)).Load(dir), unreadable, "f.avro", "`z`", "default")
}

func TestAvroRecursion(t *testing.T) {
	read := open(t).Read().Format("avro")
	dir := folder(t, "f.avro", avroFile(avroRecord("id", `"int"`, "next", `["null","R"]`), 1, 1, 1, 2, 1, 3, 0))
	expectFailure(t, read.Load(dir), unreadable, "f.avro", "recursiveFieldMaxDepth")
	expect(t, read.Option("recursiveFieldMaxDepth", 2).Load(dir), "id:int,next:struct<id:int> {1, {2}}")
	endless := folder(t, "f.avro", avroFile(avroRecord("next", `"R"`, "id", `"int"`), 1, 1))
	expectFailure(t, read.SchemaDDL("id int").Load(endless), unreadable, "f.avro")
}

func TestAvroFilesAreMatchedByName(t *testing.T) {
	s := open(t)
	first := avroFile(avroRecord("n", `"int"`, "s", `"string"`), 1, 1, "x")
	dir := folder(t, "1.avro", first, "2.avro",
		avroFile(avroRecord("l", `{"type":"array","items":"int"}`, "N", `"int"`), 1, 2, 7, 8, -1, 1, 9, 0, 2))
	expect(t, s.Read().Format("avro").Load(dir), "n:int,s:string {1, x} {2, null}")
	expect(t, s.Load(dir), "n:int,s:string,l:array<int> {1, x, null} {2, null, [7, 8, 9]}")
	clash := folder(t, "1.avro", first, "2.avro", avroFile(avroRecord("n", `"string"`), 1, "y"))
	expectFailure(t, s.Read().Format("avro").Load(clash), unreadable, "2.avro", "`n`")
	expectFailure(t, s.Load(clash), "CANNOT_MERGE_SCHEMAS", "2.avro")
}

func TestAvroWithAbsurdSizes(t *testing.T) {
	s := open(t)
	number, nulls := avroRecord("n", `"int"`), avroRecord("l", `{"type":"array","items":"null"}`)
	header := strings.SplitAfter(avroFile(number, 0), avroSync)[0]
	for _, content := range []string{
		"Obj\x01" + string(encoded(1<<60, 1<<60)), header + string(encoded(1, 1<<60, 1, []byte(avroSync))),
		header + string(encoded(1, -1, []byte(avroSync))),
		avroFile(number, 1<<60, 1), avroFile(number, -1, 1), avroFile(number, 1, 1, 2), avroFile(number, 1, 1<<40),
		avroFile(avroRecord("n", `"null"`), 1<<60), avroFile(nulls, 1, 1<<60, 0),
		avroFile(avroRecord("l", `{"type":"map","values":"int"}`), 1, 1<<40, 0),
		avroFile(avroRecord("s", `"string"`), 1, 1<<50), avroFile(avroRecord("s", `"string"`), 1, "\xff"),
		avroFile(avroRecord("u", `["null","int"]`), 1, 2),
		avroFile(`"int"`, 1, 1), avroFile("{", 1, 1), "", "a,b\n",
	} {
		expectFailure(t, s.Load(folder(t, "f.avro", content)), unreadable, "f.avro")
	}
}

func TestLargeAvroKeepsOrder(t *testing.T) {
	s, path := open(t), filepath.Join(t.TempDir(), "f.avro")
	df := query(t, s, "SELECT id, repeat('x', 200) pad, sequence(0, IF(id = 9, 5000, 1)) l FROM range(50000)")
	must(t, df.Write().Option("compression", "uncompressed").SingleFile().Save(t.Context(), path))
	expect(t, s.Load(path).SelectExpr("count(pad) n", "sum(l[size(l) - 1]) l"), "n:bigint,l:bigint {50000, 54999}")
	ids, err := iskra.Collect[int64](t.Context(), s.Load(path).SelectExpr("id"))
	must(t, err)
	if !slices.IsSorted(ids) || len(slices.Compact(ids)) != 50000 {
		t.Error("the rows are not those written, in order")
	}
}

func TestWriteAvroWithSchema(t *testing.T) {
	s, dir := open(t), filepath.Join(t.TempDir(), "out")
	schema := avroRecord("t", `{"type":"long","logicalType":"local-timestamp-millis"}`, "e",
		`{"type":"enum","name":"E","symbols":["A","B"]}`,
		"d", `{"type":"bytes","logicalType":"decimal","precision":5,"scale":2}`, "u", `["int","string"]`, "absent", `["null","int"]`)
	write := func(e string) error {
		df := query(t, s, "SELECT "+e+" e, TIMESTAMP_NTZ'1969-12-31 23:59:59.9995' t, -128.00 d, struct(CAST(NULL AS INT), 'x') u")
		return df.Write().Mode(iskra.Overwrite).Format("avro").Option("avroSchema", schema).Save(t.Context(), dir)
	}
	must(t, write("'B'"))
	expectError(t, write("'C'"), "TASK_WRITE_FAILED", `"C"`)
	expectError(t, write("CAST(NULL AS STRING)"), "AVRO_CANNOT_WRITE_NULL_FIELD", "`e`")
	expectError(t, write("1"), "INVALID_OPTIONS", "`e`")
	expect(t, s.Load(dir), "t:timestamp_ntz,e:string,d:decimal(5,2),u:struct<member0:int,member1:string>,absent:int "+
		"{1969-12-31 23:59:59.999, B, -128.00, {null, x}, null}")
}

// Text that is not compressed cannot show that it was cut short, unless it is JSON.
func TestCompressedAndTruncatedFiles(t *testing.T) {
	s := open(t)
	df := query(t, s, "SELECT md5(string(id)) s FROM range(200)")
	want, err := content(t, df)
	must(t, err)
	for format, codecs := range map[string]string{
		"avro": "uncompressed snappy deflate zstandard bzip2 xz",
		"json": "none gzip zstd deflate bzip2 snappy lz4", "csv": "lz4", "parquet": "snappy",
	} {
		for codec := range strings.FieldsSeq(codecs) {
			dir := filepath.Join(t.TempDir(), "out")
			must(t, df.Write().Format(format).Option("compression", codec).Option("header", true).Save(t.Context(), dir))
			expect(t, s.Load(dir), want)
			parts, err := filepath.Glob(dir + "/part-*")
			must(t, err)
			data, err := os.ReadFile(parts[0])
			must(t, err)
			for _, size := range []int{3, 30, len(data)/2 + 7, len(data) - 2} {
				must(t, os.WriteFile(parts[0], data[:size], 0o666))
				if _, err := content(t, s.Load(dir)); err == nil || !strings.Contains(err.Error(), parts[0]) {
					t.Errorf("%s with %s, cut to %d bytes: got the error %v", format, codec, size, err)
				}
			}
		}
	}
}

// The specification has a reader pass over an invalid logical type, and promote an int to a float.
func TestAvroFromCarelessWriters(t *testing.T) {
	read := open(t).Read().Format("avro")
	schema := avroRecord("n", `"int","default":null`, "d", `{"type":"bytes","logicalType":"decimal","precision":2,"scale":5}`,
		"ok", `{"type":"bytes","logicalType":"decimal","precision":3,"scale":1}`)
	dir := folder(t, "empty.avro", "", "f.avro", avroFile(schema, 1, 1<<24+1, "a", "a"))
	expect(t, read.Load(dir), "n:int,d:binary,ok:decimal(3,1) {16777217, a, 9.7}")
	expect(t, read.Option("avroSchema", avroRecord("n", `"float"`)).Load(dir), "n:float {1.6777216E7}")
	expectFailure(t, read.SchemaDDL("n float").Load(dir), unreadable, "16777217")
	expect(t, read.SchemaDDL("n float").Load(folder(t, "f.avro", avroFile(avroRecord("n", `"int"`), 1, 5))), "n:float {5.0}")
	dates := folder(t, "f.avro", avroFile(avroRecord("d", `{"type":"int","logicalType":"date"}`), 1, -719164))
	expect(t, read.Option("datetimeRebaseMode", "LEGACY").Load(dates), "d:date {0001-01-01}")
}
