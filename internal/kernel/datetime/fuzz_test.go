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

// FuzzLegacyPattern takes a pattern of Spark 2 and a text, with a line end between them.
func FuzzLegacyPattern(f *testing.F) {
	zone, _ := LoadZone("America/New_York")
	seeds := []string{"yyyy-MM-dd'T'HH:mm:ss.SSSXXX\n2020-1-5T1:2:3.4+01:00", "EEE MMM d hh a z YYYY w u G\nSun Jan 5 12 PM PST 2020 2 7 AD", "«y»\n«9»", "yyMMddDDDkK\n«1»",
		"dd/MM/yyyy HH:mm:ss\n01/11/2020 01:30:00", "yyyyMMdd'T'HHmm\n20200308T0230"}
	fuzztest.Text(f, seeds, func(t *testing.T, input string) {
		pattern, text, _ := strings.Cut(input, "\n")
		if nanos, ok := ParseTime(text); ok && (nanos < 0 || nanos >= Day*1000) {
			t.Errorf("%q is the time %d", text, nanos)
		}
		for _, dialect := range []Dialect{Simple, Fast} {
			parser, unreadable := dialect.NewParser(pattern)
			formatter, err := dialect.NewFormatter(pattern, types.Timestamp)
			if fuzztest.Accepted(t, unreadable) && fuzztest.Accepted(t, err) {
				micros, ok := parser.Timestamp(text, zone)
				parser.legacy.layout = layout{}
				if slowly, slowOK := parser.Timestamp(text, zone); ok != slowOK || ok && micros != slowly {
					t.Errorf("the layout reads %d, %v and the letters %d, %v", micros, ok, slowly, slowOK)
				}
				if printed := formatter.Append(nil, micros, zone); !utf8.Valid(printed) {
					t.Errorf("printed %q", printed)
				}
			}
		}
	})
}
