package variant

import (
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/iskra-data/iskra/sparkerr"
)

// Path is a list of keys and indexes.
type Path []step

// step is a key if its index is negative.
type step struct {
	key   string
	index int
}

var stepSyntax = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:\[(\d+)\]|\.([^.\[]+)|\['([^']*)'\]|\["([^"]*)"\])`)
})

// ParsePath reads one such as $.a['b c'][0].
func ParsePath(text string) (Path, error) {
	path := Path{}
	rest, ok := strings.CutPrefix(strings.Clone(text), "$")
	for ok && rest != "" {
		m := stepSyntax().FindStringSubmatch(rest)
		if ok = m != nil; !ok {
			break
		}
		s := step{m[2] + m[3] + m[4], -1}
		if m[1] != "" {
			index, err := strconv.ParseInt(m[1], 10, 32)
			s.index, ok = int(index), err == nil
		}
		path, rest = append(path, s), rest[len(m[0]):]
	}
	if !ok {
		return nil, sparkerr.New("INVALID_VARIANT_GET_PATH",
			"The path `%.200s` is not $ followed by steps such as .name, ['name'] and [0].", text)
	}
	return path, nil
}

// Follow returns the value at the end of a path, which may be absent.
func (v Value) Follow(path Path) Value {
	for _, s := range path {
		if s.index < 0 {
			v = v.Member(s.key)
		} else {
			v = v.Element(s.index)
		}
	}
	return v
}
