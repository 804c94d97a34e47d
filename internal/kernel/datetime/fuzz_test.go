package datetime

import (
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/iskra-data/iskra/internal/testkit/fuzztest"
	"github.com/iskra-data/iskra/types"
)

// An input is a pattern, a bar, and a text to parse with it.
func FuzzLargePattern(f *testing.F) {
	fuzztest.Text(f, []string{"«[»d«]»|1", "«[d]»|«1»x", "«[-]»d|«-»", "«y»|«1»", "'«''»|'", "«dH»|«1»", "«[a[»|am", "«yM-»|«11-»"},
		func(t *testing.T, text string) {
			pattern, input, _ := strings.Cut(text, "|")
			if p, err := NewParser(pattern); fuzztest.Accepted(t, err) {
				p.Timestamp(input, time.UTC)
			}
			if p, err := NewFormatter(pattern, types.Timestamp); fuzztest.Accepted(t, err) && !utf8.Valid(p.Append(nil, 0, time.UTC)) {
				t.Errorf("%.100q prints what is not text", pattern)
			}
		})
}
