package json

import (
	stdjson "encoding/json"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/iskra-data/iskra/internal/conf"
	"github.com/iskra-data/iskra/internal/sql/parser"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func usualOptions() *Options { return must(ParseOptions(nil, conf.Default())) }

// readRecord returns the rows of a file's record, written as JSON again.
func readRecord(o *Options, schema *types.Struct, record string) (rows []string, fault *Fault) {
	d, e := NewFileDecoder(must(NewSchema(o, schema))), must(NewEncoder(o, schema))
	n, fault := d.Parse(record)
	batch := vector.NewBatch(schema, n)
	for i := range n {
		d.Store(i, batch.Columns, i)
	}
	e.Bind(batch.Columns)
	for i := range n {
		rows = append(rows, string(e.Append(nil, i)))
	}
	return rows, fault
}

func TestFileRecords(t *testing.T) {
	schema := must(parser.Schema("n INT, s STRING, _corrupt_record STRING"))
	for record, want := range map[string]string{
		`{"n": 1, "s": {"k" : 1.50}}`: `{"n":1,"s":"{\"k\" : 1.50}"}`,
		`{"s": 1e2 }`:                 `{"s":"1e2"}`,
		`[{"n": 1}, {"s": true}]`:     `{"n":1} {"s":"true"}`,
		`[]`:                          ``,
		` `:                           ``,
		`[{"n":1},{"n":[]}]`:          `{"n":1,"_corrupt_record":"[{\"n\":1},{\"n\":[]}]"} {"_corrupt_record":"[{\"n\":1},{\"n\":[]}]"}`,
		`[{"n":1},null]`:              `{"_corrupt_record":"[{\"n\":1},null]"}`,
		`[{"n":1},2]`:                 `{"_corrupt_record":"[{\"n\":1},2]"}`,
	} {
		rows, fault := readRecord(usualOptions(), schema, record)
		if got := strings.Join(rows, " "); got != want || (fault != nil) != strings.Contains(want, "_corrupt") {
			t.Errorf("%s gave %s and the fault %v, want %s", record, got, fault, want)
		}
	}
}

func TestFaultNamesTheField(t *testing.T) {
	_, fault := readRecord(usualOptions(), must(parser.Schema("a STRUCT<n: INT>")), `{"a": {"n": 1.5}}`)
	if want := `a value is not a valid INT, in the field "n" at byte 15`; fault == nil || fault.Error() != want {
		t.Errorf("got %v, want %s", fault, want)
	}
}

var sampleRecords = []string{
	`{"id": 1, "tags": []}`, `{"id": 2.5, "user": {"name": null}}`, `[{"tags": [{"x": 1}]}, {"big": 1}]`, `null`,
	`{"big": 123456789012345678901, "mixed": [1]}`, `{"mixed": {"k": 1}, "user": {"age": 7}}`, `{"lost": 1, "bad": oops}`, `7`,
}

func TestInferenceIgnoresOrderAndSplit(t *testing.T) {
	const want = "struct<_corrupt_record:string,big:decimal(21,0),id:double,mixed:string,tags:array<struct<x:bigint>>,user:struct<age:bigint,name:string>>"
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		parts, faults := [2]*Inferrer{must(NewInferrer(usualOptions())), must(NewInferrer(usualOptions()))}, 0
		for _, i := range random.Perm(len(sampleRecords)) {
			if parts[random.IntN(2)].AddRecord(sampleRecords[i]) != nil {
				faults++
			}
		}
		parts[0].Merge(parts[1])
		if got := parts[0].Schema(true).String(); got != want || faults != 2 {
			t.Fatalf("got %s and %d faults, want %s and 2", got, faults, want)
		}
	}
}

func TestNoAllocationPerRecord(t *testing.T) {
	const record = `{"id": 12, "name": "caf\u00e9", "skipped": {"x": [1, 2]}, "score": 0.25, "user": {"ok": true}}`
	schema := must(parser.Schema("id BIGINT, name STRING, score DOUBLE, user STRUCT<ok: BOOLEAN>"))
	d, in := NewFileDecoder(must(NewSchema(usualOptions(), schema))), must(NewInferrer(usualOptions()))
	batch := vector.NewBatch(schema, 1)
	if n := testing.AllocsPerRun(10, func() {
		_ = in.AddRecord(record)
		_, _ = d.Parse(record)
		d.Store(0, batch.Columns, 0)
	}); n > 0 {
		t.Errorf("%v allocations for a record", n)
	}
}

// FuzzDocument checks that nothing panics, that all text stays valid UTF-8,
// and that a standard document keeps its meaning.
func FuzzDocument(f *testing.F) {
	for _, record := range sampleRecords {
		f.Add(record, "$.tags[*].x")
	}
	f.Add(`{'a': [[1, "\ud83d\ude42\ud83d"], {"m": {"k": -INF}}], /* c */ s: 01}`, "$['a'][*][*]")
	f.Add(strings.Repeat(`{"user":`, 2*MaxDepth), "$")
	schema := must(parser.Schema("id DECIMAL(5,1), s STRING, a ARRAY<ARRAY<INT>>, m MAP<STRING, BINARY>, " +
		"user STRUCT<name: STRING, age: DATE>, tags ARRAY<STRUCT<x: FLOAT>>"))
	lenient := usualOptions()
	lenient.syntax = syntax{true, true, true, true, true, true, true}
	f.Fuzz(func(t *testing.T, document, pathText string) {
		if !utf8.ValidString(document) {
			return
		}
		for _, o := range []*Options{usualOptions(), lenient} {
			in := must(NewInferrer(o))
			_ = in.AddRecord(document)
			for _, schema := range []*types.Struct{schema, in.Schema(true)} {
				if strings.Contains(document, o.CorruptColumn) {
					continue
				}
				rows, _ := readRecord(o, schema, document)
				for _, row := range rows {
					if !utf8.ValidString(row) || !stdjson.Valid([]byte(row)) {
						t.Fatalf("wrote %q", row)
					}
				}
			}
		}
		s := &selector{scanner: scanner{syntax: querySyntax}}
		if path, ok := parsePath(pathText); ok {
			if text, found := s.selectFrom(document, path); found && !utf8.ValidString(text) {
				t.Fatalf("selected %q", text)
			}
		}
		var before, after []any
		if list := "[" + document + "]"; len(list) < MaxDepth && stdjson.Unmarshal([]byte(list), &before) == nil {
			text, _ := s.selectFrom(list, nil)
			if err := stdjson.Unmarshal([]byte(text), &after); err != nil || !reflect.DeepEqual(before, after) {
				t.Fatalf("%s became %s", list, text)
			}
		}
	})
}

func BenchmarkDecode(b *testing.B) {
	const record = `{"id": 1234567, "name": "a name of usual length", "skipped": {"x": [1, 2], "y": "some more text"}, "score": 0.25, "ok": true}`
	schema := must(parser.Schema("id BIGINT, name STRING, score DOUBLE, ok BOOLEAN"))
	d, batch := NewFileDecoder(must(NewSchema(usualOptions(), schema))), vector.NewBatch(schema, 1)
	b.SetBytes(int64(len(record)))
	for b.Loop() {
		_, _ = d.Parse(record)
		d.Store(0, batch.Columns, 0)
	}
}
