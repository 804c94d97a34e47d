package json

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	arrowvariant "github.com/apache/arrow-go/v18/parquet/variant"

	"github.com/iskra-data/iskra/internal/kernel/cast"
	"github.com/iskra-data/iskra/internal/testkit/fuzztest"
	"github.com/iskra-data/iskra/internal/variant"
)

func FuzzPath(f *testing.F) {
	const document = `{"a": [{"b c": [1, [2, "é"]]}, {"b c": null}], "": {"a": {}}}`
	fuzztest.Text(f, []string{"$.a[*]['b c'][1][*]", "$ .*['*'][ 0]", "$«.a»", "$«[*]»", "$[«9»]", "$«  ».a", "$«['a']»"},
		func(t *testing.T, text string) {
			path, ok := parsePath(text)
			if !ok {
				return
			}
			s := &selector{scanner: scanner{syntax: querySyntax}}
			if selected, found := s.selectFrom(document, path); found && !utf8.ValidString(selected) {
				t.Errorf("selected %q", selected)
			}
			var written strings.Builder
			for _, step := range path {
				switch {
				case step.index >= 0:
					fmt.Fprintf(&written, "[%d]", step.index)
				case step.index != byName:
					written.WriteString(map[int64]string{everyElement: "[*]", everyField: "['*']"}[step.index])
				case strings.Contains(step.name, "'") || step.name == "*":
					return
				default:
					written.WriteString("['" + step.name + "']")
				}
			}
			if again, ok := parsePath("$" + written.String()); !ok || !slices.Equal(path, again) {
				t.Errorf("%.100q reads back as %v", written.String(), again)
			}
		})
}

// FuzzVariant checks that a variant is valid to Arrow's reader too, and that its JSON reads back the same.
func FuzzVariant(f *testing.F) {
	seeds := []string{`{"b": [1.50, -0, 1e3, null, 99999999999999999999], "é": {"a": "\ud83d"}}`, "«[»1«]»", `«{"a":»1«}»`, "[«1,»1]", `"«x»"`, "0.«0»1"}
	fuzztest.Text(f, seeds, func(t *testing.T, text string) {
		stored, err := new(VariantParser).Append(nil, text)
		if err != nil {
			return
		}
		metadata, value := variant.Split(string(stored))
		if _, err := arrowvariant.New([]byte(metadata), []byte(value)); err != nil && len(text) < 200 || variant.Check(metadata, value) != nil {
			t.Fatalf("%.200q gives an invalid variant: %v", text, err)
		}
		printed := string(cast.AppendJSON(nil, variant.Of(string(stored)), time.UTC))
		if _, err := new(VariantParser).Append(nil, printed); err != nil {
			t.Errorf("%.200q is printed as %.200q: %v", text, printed, err)
		}
	})
}

// FuzzStoredVariant checks that whatever passes for a variant can be printed and copied.
func FuzzStoredVariant(f *testing.F) {
	for _, text := range []string{`{"b": [1.50, 1e3, null, 99999999999999999999, true], "é": {"a": "x"}}`, "[[[]]]", "70000"} {
		stored, _ := new(VariantParser).Append(nil, text)
		metadata, value := variant.Split(string(stored))
		f.Add([]byte(metadata), []byte(value), "$.b[0]['c']")
	}
	f.Add([]byte("1\x01\x03\x040000"), []byte("\x02\x02\x00\x00\x00\x00\x02\x05000"), "") // two members share their bytes
	f.Fuzz(func(t *testing.T, metadata, value []byte, pathText string) {
		fuzztest.Bounded(t, len(metadata)+len(value)+len(pathText), func() {
			stored, err := variant.Join(nil, string(metadata), string(value))
			if !fuzztest.Accepted(t, err) {
				return
			}
			v := variant.Of(string(stored))
			if path, err := variant.ParsePath(pathText); err == nil && !v.Follow(path).Absent() {
				v = v.Follow(path)
			}
			copied, err := new(variant.Builder).Extract(nil, v)
			if printed := cast.AppendJSON(nil, v, time.UTC); !utf8.Valid(printed) {
				t.Errorf("printed as %q", printed)
			} else if fuzztest.Accepted(t, err) && variant.Check(variant.Split(string(copied))) != nil {
				t.Errorf("the copy of %.200s is invalid", printed)
			}
		})
	})
}
