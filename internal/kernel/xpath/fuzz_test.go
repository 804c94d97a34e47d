package xpath

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/iskra-data/iskra/internal/testkit/fuzztest"
)

// An input is a path, a line feed, and a document.
func FuzzXPath(f *testing.F) {
	fuzztest.Text(f, []string{
		"a/b[@k='1' and position()<last()]/text() | //comment()\n<a><b k='1'>x<![CDATA[<]]>&#233;</b><!--c--><b/></a>",
		"concat(substring(a, 2, 1), sum(//n:b), translate(a, 'é', 'e'))\n<?xml version='1.0'?><a xmlns:n='u'>éa<n:b>1.5</n:b></a>",
		"«(»1«)»\n<a/>", "«a/»a\n<a/>", "«1+»1\n<a/>", "«-»1\n<a/>", "a«[a]»\n<a/>",
		"«a|»a\n<a/>", "a\n«<a>»«</a>»", "//b\n<a>«<b/>»</a>", "a\n<a>«x<![CDATA[y]]>»</a>",
	}, func(t *testing.T, text string) {
		source, document, _ := strings.Cut(text, "\n")
		path, err := Compile(source)
		if !fuzztest.Accepted(t, err) {
			return
		}
		if result, err := path.Evaluate(document); fuzztest.Accepted(t, err) && !utf8.ValidString(result.Text()) {
			t.Errorf("the result is %q", result.Text())
		}
	})
}
