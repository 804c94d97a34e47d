// Package fuzztest has the properties that the fuzz tests of all parsers share.
//
// Go's fuzzer itself fails an input that panics, or that takes more than 10 s.
package fuzztest

import (
	"errors"
	"flag"
	"regexp"
	"runtime/metrics"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/iskra-data/iskra/sparkerr"
)

var stretchTo = flag.Int("stretch", 32<<10, "the size in `bytes` to which a fuzz test repeats the parts of an input between « and »")

// Text fuzzes check on valid UTF-8, with [Bounded] memory. The parts of an input between « and » are
// all repeated the same number of times, so that short inputs stand for deep and long ones.
func Text(f *testing.F, seeds []string, check func(t *testing.T, text string)) {
	for _, seed := range seeds {
		f.Add(seed)
	}
	marked := regexp.MustCompile(`«[^«»]+»`)
	f.Fuzz(func(t *testing.T, text string) {
		text = strings.ToValidUTF8(text, "é")
		parts := marked.FindAllString(text, -1)
		if size := len(strings.Join(parts, "")) - len(parts)*len("«»"); size > 0 {
			text = marked.ReplaceAllStringFunc(text, func(part string) string {
				return strings.Repeat(strings.Trim(part, "«»"), *stretchTo/size)
			})
		}
		Bounded(t, len(text), func() { check(t, text) })
	})
}

// Bounded fails if work allocates more than a generous multiple of the size of its input.
func Bounded(t *testing.T, size int, work func()) {
	t.Helper()
	const fixed, perByte = 48 << 20, 2 << 10
	before := allocated()
	work()
	if n := allocated() - before; n > fixed+perByte*uint64(size) {
		t.Errorf("%d bytes of input took %d MiB", size, n>>20)
	}
}

func allocated() uint64 {
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

// Accepted reports whether err is nil. Any error must blame the input, with a condition, and be text.
func Accepted(t *testing.T, err error) bool {
	t.Helper()
	if err == nil {
		return true
	}
	e, ok := errors.AsType[*sparkerr.Error](err)
	switch {
	case !ok || e.Condition == "" || e.Condition == sparkerr.Bug:
		t.Errorf("the error does not blame the input: %.2000v", err)
	case e.Position.Offset > len(e.Position.SQL) && e.Position.SQL != "":
		t.Errorf("the error points past the input: %.2000v", e.Message)
	case e.Message == "" || !utf8.ValidString(err.Error()):
		t.Errorf("the error is not text: %.2000q", err)
	}
	return false
}
