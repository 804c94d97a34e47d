package parser

import (
	"os"
	"regexp"
	"strings"

	"github.com/iskra-data/iskra/internal/conf"
	"github.com/iskra-data/iskra/sparkerr"
)

var reference = regexp.MustCompile(`\$\{(?:(\w+?):)?(\S+?)\}`)

// maxSubstituted bounds what references may add to a text, since each value may have further ones.
const maxSubstituted = 16 << 20

// Substitute replaces each ${name} by that setting's value, and ${env:NAME} by the environment's. As in Spark,
// that includes those in strings, and a setting that has no value becomes the empty string.
func Substitute(sql string, c *conf.Query) (string, error) {
	if !strings.Contains(sql, "${") || !conf.Substitute.In(c) {
		return sql, nil
	}
	s := &substitution{settings: c.Values, open: map[string]bool{}}
	return s.in(sql), s.err
}

type substitution struct {
	settings map[string]string
	// open has the references whose values are being worked out.
	open map[string]bool
	size int
	err  error
}

func (s *substitution) in(text string) string {
	return reference.ReplaceAllStringFunc(text, func(ref string) string {
		parts := reference.FindStringSubmatch(ref)
		value, found := s.settings[parts[2]], true
		switch parts[1] {
		case "", "spark", "sparkconf", "hivevar", "hiveconf":
		case "env":
			value, found = os.LookupEnv(parts[2])
		case "system":
			s.err = sparkerr.Unsupported("%s, which is a property of the JVM", ref)
		default:
			found = false
		}
		s.size += len(value) + 1
		if s.open[ref] {
			s.err = sparkerr.New("_ILLEGAL_ARGUMENT", "The value of %s refers to itself.", ref)
		} else if s.size > maxSubstituted {
			s.err = sparkerr.New(tooComplex, "The values of ${…} add more than %d MiB to the text.", maxSubstituted>>20)
		}
		if !found || s.err != nil {
			return ref
		}
		s.open[ref] = true
		defer delete(s.open, ref)
		return s.in(value)
	})
}
