package json

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/iskra-data/iskra/internal/testkit/fuzztest"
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
