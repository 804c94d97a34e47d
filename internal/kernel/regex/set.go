package regex

import (
	"cmp"
	"slices"
	"sync"
	"unicode"
)

// set is a set of characters, as sorted ranges that neither touch nor overlap.
type set []span

type span struct{ lo, hi rune }

// ranges returns the set whose ranges start and end at each pair of bounds.
func ranges(bounds ...rune) set {
	var s set
	for i := 0; i < len(bounds); i += 2 {
		s = append(s, span{bounds[i], bounds[i+1]})
	}
	return union(s)
}

func chars(list string) set {
	var s set
	for _, r := range list {
		s = append(s, span{r, r})
	}
	return union(s)
}

func tables(list ...*unicode.RangeTable) set {
	var s set
	add := func(lo, hi, stride rune) {
		if stride == 1 {
			s = append(s, span{lo, hi})
			return
		}
		for r := lo; r <= hi; r += stride {
			s = append(s, span{r, r})
		}
	}
	for _, table := range list {
		for _, r := range table.R16 {
			add(rune(r.Lo), rune(r.Hi), rune(r.Stride))
		}
		for _, r := range table.R32 {
			add(rune(r.Lo), rune(r.Hi), rune(r.Stride))
		}
	}
	return union(s)
}

// union also accepts ranges that are out of order.
func union(sets ...set) set {
	all := slices.Concat(sets...)
	slices.SortFunc(all, func(a, b span) int { return cmp.Compare(a.lo, b.lo) })
	merged := all[:0]
	for _, r := range all {
		if n := len(merged); n > 0 && r.lo <= merged[n-1].hi+1 {
			merged[n-1].hi = max(merged[n-1].hi, r.hi)
		} else {
			merged = append(merged, r)
		}
	}
	return merged
}

func (s set) not() set {
	var rest set
	next := rune(0)
	for _, r := range s {
		if r.lo > next {
			rest = append(rest, span{next, r.lo - 1})
		}
		next = r.hi + 1
	}
	if next <= unicode.MaxRune {
		rest = append(rest, span{next, unicode.MaxRune})
	}
	return rest
}

func (s set) and(other set) set { return union(s.not(), other.not()).not() }

func (r span) holds(c rune) bool { return r.lo <= c && c <= r.hi }

func fold(r rune) rune { return unicode.ToLower(unicode.ToUpper(r)) }

type casing struct{ char, upper, folded rune }

var casedChars = sync.OnceValue(func() (list []casing) {
	for _, r := range unicode.CaseRanges {
		for c := rune(r.Lo); c <= rune(r.Hi); c++ {
			list = append(list, casing{c, unicode.ToUpper(c), fold(c)})
		}
	}
	return list
})

// matching returns what r matches under the given flags. Without (?u), only ASCII has case.
func (r span) matching(f flags) set {
	s := set{r}
	switch {
	case f&ignoreCase == 0:
		return s
	case f&unicodeCase == 0:
		for c := 'A'; c <= 'Z'; c++ {
			if lower := unicode.ToLower(c); r.holds(c) || r.holds(lower) {
				s = append(s, span{c, c}, span{lower, lower})
			}
		}
		return union(s)
	case r.lo == r.hi && fold(r.lo) == unicode.ToUpper(r.lo):
		return s
	case r.lo == r.hi:
		r = span{fold(r.lo), fold(r.lo)}
	}
	for _, c := range casedChars() {
		if r.holds(c.upper) || r.holds(c.folded) {
			s = append(s, span{c.char, c.char})
		}
	}
	return union(s)
}

func (s set) holds(c rune) bool {
	i, _ := slices.BinarySearchFunc(s, c, func(r span, c rune) int { return int(r.hi - c) })
	return i < len(s) && s[i].lo <= c
}
