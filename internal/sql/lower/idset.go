package lower

import (
	"slices"

	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/internal/sql/ir"
)

// idSet is a set of columns.
type idSet []uint64

func setOf(refs []*ir.Ref) idSet {
	var s idSet
	for _, ref := range refs {
		s.add(column(ref))
	}
	return s
}

func (s *idSet) add(c ducksql.Column) {
	if missing := int(c)/64 + 1 - len(*s); missing > 0 {
		*s = append(*s, make([]uint64, missing)...)
	}
	(*s)[c/64] |= 1 << (c % 64)
}

func (s idSet) has(c ducksql.Column) bool { return int(c)/64 < len(s) && s[c/64]&(1<<(c%64)) != 0 }

func (s idSet) within(other idSet) bool {
	for i, word := range s {
		if i < len(other) {
			word &^= other[i]
		}
		if word != 0 {
			return false
		}
	}
	return true
}

func (s idSet) clone() idSet { return slices.Clone(s) }

// addAlwaysRead adds the columns that e reads on every row.
func (s *idSet) addAlwaysRead(e ir.Expr) {
	for ref := range ir.AlwaysRead(e) {
		s.add(column(ref))
	}
}
