package regex

import (
	"testing"

	"github.com/iskra-data/iskra/internal/testkit/fuzztest"
)

func FuzzLargePattern(f *testing.F) {
	fuzztest.Text(f, []string{`«(»a«)»`, `«[a&&»b«]»`, `«(?<=»a«)»`, `«a|»b`, `(?i)[«a-z»]`, `«(a)»\1`, `a{«9»}`, `(?x)«#\n»`, `\Q«.»`},
		func(t *testing.T, source string) {
			if p, err := compile(source); fuzztest.Accepted(t, err) {
				if _, err := p.engine(); err != nil {
					t.Errorf("%.100q is translated into what does not compile: %.200v", source, err)
				}
			}
		})
}
