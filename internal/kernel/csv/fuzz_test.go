package csv

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/iskra-data/iskra/internal/testkit/fuzztest"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

func FuzzRecord(f *testing.F) {
	fuzztest.Text(f, []string{`1,"a,""b""", "c\"d" ,é"x,`, "2044-02-29;;1e3;;\"\n\"", `«"»`, "«,»", `"«\\»`, `«"a"b»`, "« »a"},
		func(t *testing.T, record string) {
			for _, pairs := range [][]string{nil, {"escape", `"`, "multiline", "true"}, {"sep", ";;", "ignoreleadingwhitespace", "true"}} {
				fields := NewSplitter(options(t, pairs...)).Split(record)
				if i := slices.IndexFunc(fields, func(s string) bool { return !utf8.ValidString(s) }); i >= 0 {
					t.Fatalf("a field is %q", fields[i])
				}
				NewInferrer(options(t, pairs...), len(fields)).Add(fields)
			}
			// As a value, any text comes back from the record that it is written in.
			o := options(t, "escape", `"`, "multiline", "true", "ignoreleadingwhitespace", "false", "ignoretrailingwhitespace", "false")
			schema := types.StructOf(types.Field{Name: "a", Type: types.String}, types.Field{Name: "b", Type: types.String})
			encoder, err := NewEncoder(o, schema)
			if err != nil {
				t.Fatal(err)
			}
			batch := vector.NewBatch(schema, 1)
			batch.Columns[0].Set(0, record)
			batch.Columns[1].Set(0, "end")
			encoder.Bind(batch.Columns)
			line := string(encoder.Append(nil, 0))
			// Line ends in a value are normalized, as in Spark.
			if fields := NewSplitter(o).Split(line); !slices.Equal(fields, []string{record, "end"}) && !strings.Contains(record, "\r") {
				t.Errorf("%.100q reads back as %.100q", line, fields)
			}
		})
}
