package golden

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// Case is a case of a golden file that records iskra's own output.
type Case struct {
	Directive string
	Args      []string
	Input     string
}

// RunOwn is [Run] for files of iskra's own output, such as plans and SQL, which -update rewrites.
// open is called for each file. Its result returns a case's output, which is empty for a case that only prepares others.
func RunOwn(t *testing.T, pattern string, open func(t *testing.T) func(Case) string) {
	eachFile(t, pattern, func(t *testing.T, path string, blocks []*block) {
		run := open(t)
		for _, b := range blocks {
			if b.directive == "" {
				continue
			}
			var got []string
			if text := run(Case{b.directive, b.args, b.input}); text != "" {
				got = textLines(text)
			}
			if *update {
				b.want = got
			} else if !slices.Equal(got, b.want) {
				t.Errorf("%s:%d:\n%s\n---- got\n%s\n---- want\n%s",
					filepath.Base(path), b.line, b.input, strings.Join(got, "\n"), strings.Join(b.want, "\n"))
			}
		}
	})
}
