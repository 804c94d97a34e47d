package regex

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"
)

// search runs a program over one text. It backtracks, as Java does. Once that has taken longer than it should, it
// remembers the choices that have failed at each position, which keeps the time linear in the length of the text.
type search struct {
	*program
	text   string
	bounds []int
	// budget counts down the work that may be done without remembering.
	budget  int
	visited []uint16
}

func (s *search) start(p *program, text string, bounds []int) {
	s.program, s.text, s.bounds, s.budget, s.visited = p, text, bounds, 8*len(text)+256, s.visited[:0]
}

// next finds the first match from a position on, and sets the bounds.
func (s *search) next(from int) bool {
	text, lead := s.text, &s.code[0]
	if len(s.bounds) > 2 {
		clear(s.bounds)
	}
	if len(s.visited) > 0 && from <= len(text) {
		s.visited[from] = 0 // the choices of the last match did not fail
	}
	for pc := 0; lead.op == opSave; lead = &s.code[pc] {
		pc++
	}
	for i := from; i <= len(text); i++ {
		switch {
		case lead.op == opStart && i > 0:
			return false
		case lead.op == opText:
			at := strings.Index(text[i:], lead.text)
			if at < 0 {
				return false
			}
			i += at
		default:
			for first := &lead.first; i < len(text) && (!first[text[i]] || !utf8.RuneStart(text[i])); {
				i++
			}
		}
		if end := s.match(0, i); end >= 0 {
			s.bounds[0], s.bounds[1] = i, end
			return true
		}
		if lead.op == opRun && lead.most == unbounded {
			// A later start in the same run has no new way to go on.
			i = lead.skip(text, i, len(text))
		}
	}
	return false
}

// match returns where the match ends that goes on from the instruction pc at position i, or -1.
func (s *search) match(pc, i int) int {
	for text := s.text; ; pc++ {
		switch in := &s.code[pc]; in.op {
		case opText:
			if len(in.text) == 1 && (i == len(text) || text[i] != in.text[0]) || len(in.text) > 1 && !strings.HasPrefix(text[i:], in.text) {
				return -1
			}
			i += len(in.text)
		case opRun:
			i = in.take(text, i)
			if i < 0 {
				return -1
			} else if in.ambiguous || in.choice != 0 && s.budget < 0 {
				return s.chooseEnd(pc, i)
			}
			end := in.skip(text, i, in.most-in.least)
			s.budget, i = s.budget-(end-i), end
		case opSplit:
			if i == len(text) || s.code[pc+1].first[text[i]] {
				if in.ambiguous && s.failedBefore(in, i) {
					return -1
				}
				if end := s.branch(pc+1, i); end >= 0 {
					return end
				}
			}
			pc = in.target - 1
		case opJump:
			pc = in.target - 1
		case opSave:
			s.bounds[in.target] = i
		case opStart, opEnd:
			if in.op == opStart && i > 0 || in.op == opEnd && i < len(text) {
				return -1
			}
		case opBoundary:
			if (i > 0 && isWordByte(text[i-1])) == (i < len(text) && isWordByte(text[i])) {
				return -1
			}
		case opMatch:
			return i
		}
	}
}

// branch is match that leaves the bounds as they were if it fails.
func (s *search) branch(pc, i int) int {
	var room [16]int
	saved := append(room[:0], s.bounds[2:]...)
	end := s.match(pc, i)
	if end < 0 {
		copy(s.bounds[2:], saved)
	}
	return end
}

func isWordByte(c byte) bool { return c|0x20-'a' < 26 || c-'0' <= 9 || c == '_' }

// chooseEnd tries each end of a run that has its least characters at i.
func (s *search) chooseEnd(pc, i int) int {
	in, text, next := &s.code[pc], s.text, &s.code[pc+1].first
	tryAt := func(end int) int {
		if end < len(text) && (!next[text[end]] || !utf8.RuneStart(text[end])) {
			return -1
		}
		return s.branch(pc+1, end)
	}
	// Without a bound, what can follow depends only on the position, and not on where the run started.
	if in.most != unbounded && s.failedBefore(in, i) {
		return -1
	}
	if in.lazy {
		for more := in.most - in.least; in.most != unbounded || !s.failedBefore(in, i); more-- {
			if end := tryAt(i); end >= 0 {
				return end
			}
			after := in.step(text, i)
			if more == 0 || after == i {
				break
			}
			i = after
		}
		return -1
	}
	last := i
	if s.budget >= 0 || in.most != unbounded {
		last = in.skip(text, i, in.most-in.least)
		s.budget -= last - i + 1
	} else if s.failedBefore(in, i) {
		return -1
	} else {
		for after := in.step(text, last); after > last && !s.failedBefore(in, after); after = in.step(text, last) {
			last = after
		}
	}
	for ; last >= i; last-- {
		if end := tryAt(last); end >= 0 {
			return end
		}
	}
	return -1
}

// failedBefore reports whether a choice has been tried at a position, and notes that it now is.
func (s *search) failedBefore(in *instruction, i int) bool {
	s.budget--
	if s.budget >= 0 {
		return false
	}
	if len(s.visited) == 0 {
		s.visited = slices.Grow(s.visited, len(s.text)+1)[:len(s.text)+1]
		clear(s.visited)
	}
	before := s.visited[i]&in.choice != 0
	s.visited[i] |= in.choice
	return before
}

// step returns the position after the character at i if that is in the class, and otherwise i.
func (in *instruction) step(text string, i int) int {
	switch {
	case i == len(text):
	case text[i] >= utf8.RuneSelf:
		if r, size := utf8.DecodeRuneInString(text[i:]); in.class.holds(r) {
			return i + size
		}
	case in.members[text[i]]:
		return i + 1
	}
	return i
}

// take returns the position after a run's least characters, or -1.
func (in *instruction) take(text string, i int) int {
	for range in.least {
		if i < len(text) && text[i] < utf8.RuneSelf && in.members[text[i]] {
			i++
		} else if after := in.step(text, i); after > i {
			i = after
		} else {
			return -1
		}
	}
	return i
}

// skip returns the position after as many characters of the class as there are, up to most.
func (in *instruction) skip(text string, i, most int) int {
	for members := in.members; most > 0; most-- {
		start, limit := i, text[:i+min(most, len(text)-i)]
		for i < len(limit) && members[limit[i]] {
			i++
		}
		most -= i - start
		if most == 0 || i == len(text) || text[i] < utf8.RuneSelf {
			break
		}
		after := in.step(text, i)
		if after == i {
			break
		}
		i = after
	}
	return i
}

// asClass returns the one instruction of a program such as [^a-z] or \s+, or nil.
func (p *program) asClass() *instruction {
	if p == nil || len(p.code) != 2 {
		return nil
	}
	if in := &p.code[0]; in.op == opRun && !in.lazy && in.least == 1 && (in.most == 1 || in.most == unbounded) {
		return in
	}
	return nil
}

// replace appends text with each match of a class replaced by at most one byte. Cleaning text has so many
// short matches that a loop with no branch for them is several times faster than a search.
func (in *instruction) replace(buf []byte, text, with string) []byte {
	buf = slices.Grow(buf, len(text)+1)
	out, n := buf[len(buf):len(buf)+len(text)+1], 0
	// fresh is what a match adds to the length: nothing, within a run.
	filler, fresh, run := cmp.Or(with, " ")[0], len(with), 0
	if in.most == unbounded {
		run = 1
	}
	for i := 0; i < len(text); i++ {
		c := text[i]
		member := in.members[c]
		if c >= utf8.RuneSelf {
			r, size := utf8.DecodeRuneInString(text[i:])
			member = in.class.holds(r)
			if !member {
				n += copy(out[n:], text[i:i+size-1])
			}
			i += size - 1
			c = text[i]
		}
		var mask int
		if member {
			mask = 1
		}
		mask = -mask
		out[n], n, fresh = c^(c^filler)&byte(mask), n+1+(fresh-1)&mask, len(with)&^(mask&run)
	}
	return buf[:len(buf)+n]
}
