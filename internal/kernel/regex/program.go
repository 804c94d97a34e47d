package regex

import (
	"regexp/syntax"
	"unicode"
	"unicode/utf8"
)

// program is a short pattern that repeats only single characters without bound, as most patterns do.
// It is matched on the bytes of a text, several times faster than by a general engine.
type program struct {
	code []instruction
	// ambiguities counts the instructions that may have to be gone back to.
	ambiguities int
}

// The limits of a program. A position's visited choices fit a uint16.
const (
	maxInstructions = 128
	maxChoices      = 16
)

type opcode uint8

const (
	opText     opcode = iota
	opRun             // from least to most characters of a class
	opSplit           // tries the next instruction, and then that at target
	opJump            // goes on at target
	opSave            // notes the position as the bound numbered target
	opStart           // of the text
	opEnd             // of the text
	opBoundary        // of a word
	opMatch
)

type instruction struct {
	op   opcode
	lazy bool
	// ambiguous says that more than one way may lead on. choice is the bit, among those visited, of such an instruction
	// or of a run with no bound, which could be read again and again.
	ambiguous           bool
	choice              uint16
	target, least, most int
	text                string
	class               set
	// members has the class's ASCII characters, and all other bytes if it has all other characters.
	members *byteSet
	// first has the bytes with which a match can go on from here.
	first byteSet
}

type byteSet [256]bool

func (s *byteSet) add(other *byteSet) {
	for i := range s {
		s[i] = s[i] || other[i]
	}
}

func (s *byteSet) meets(other *byteSet) bool {
	for i := range s {
		if s[i] && other[i] {
			return true
		}
	}
	return false
}

// newProgram compiles a pattern in RE2's syntax, or returns nil.
func newProgram(tree *syntax.Regexp) *program {
	p := new(program)
	if !p.compile(tree) {
		return nil
	}
	p.emit(instruction{op: opMatch})
	// Every jump is forwards, so one pass from the end finds what can follow.
	atMatch, choices := make([]bool, len(p.code)), 0
	for pc := len(p.code) - 1; pc >= 0; pc-- {
		in := &p.code[pc]
		in.ambiguous = p.link(pc, atMatch)
		if in.ambiguous {
			p.ambiguities++
		}
		if in.ambiguous || in.op == opRun && in.most == unbounded {
			in.choice, choices = 1<<choices, choices+1
		}
	}
	if choices > maxChoices {
		return nil
	}
	return p
}

// link sets an instruction's first bytes, and reports whether it is ambiguous. atMatch marks those that lead straight to the match.
func (p *program) link(pc int, atMatch []bool) (ambiguous bool) {
	switch in := &p.code[pc]; in.op {
	case opText:
		in.first[in.text[0]] = true
	case opRun:
		in.first = *in.members
		for c := utf8.RuneSelf; c < len(in.first); c++ {
			in.first[c] = in.class[len(in.class)-1].hi >= utf8.RuneSelf
		}
		next := &p.code[pc+1].first
		ambiguous = in.least < in.most && (in.lazy || in.first.meets(next) && !atMatch[pc+1])
		if in.least == 0 {
			in.first.add(next)
		}
	case opSplit:
		in.first = p.code[pc+1].first
		ambiguous = in.first.meets(&p.code[in.target].first)
		in.first.add(&p.code[in.target].first)
	case opJump:
		in.first, atMatch[pc] = p.code[in.target].first, atMatch[in.target]
	case opSave, opStart, opBoundary:
		in.first, atMatch[pc] = p.code[pc+1].first, atMatch[pc+1] && in.op == opSave
	case opMatch:
		for c := range in.first {
			in.first[c] = true
		}
		atMatch[pc] = true
	case opEnd:
	}
	return ambiguous
}

func (p *program) emit(in instruction) int {
	p.code = append(p.code, in)
	return len(p.code) - 1
}

func (p *program) compile(re *syntax.Regexp) bool {
	if len(p.code) > maxInstructions {
		return false
	}
	if class := classOf(re); class != nil && (re.Op != syntax.OpLiteral || len(class) > 1) {
		return p.run(class, 1, 1, false)
	}
	switch re.Op {
	case syntax.OpLiteral:
		p.emit(instruction{op: opText, text: string(re.Rune)})
		return re.Flags&syntax.FoldCase == 0 || p.folded(re)
	case syntax.OpConcat:
		for _, part := range re.Sub {
			if !p.compile(part) {
				return false
			}
		}
	case syntax.OpCapture:
		p.emit(instruction{op: opSave, target: 2 * re.Cap})
		ok := p.compile(re.Sub[0])
		p.emit(instruction{op: opSave, target: 2*re.Cap + 1})
		return ok
	case syntax.OpAlternate:
		return p.alternatives(re.Sub)
	case syntax.OpStar, syntax.OpPlus, syntax.OpQuest, syntax.OpRepeat:
		return p.repeat(re)
	case syntax.OpBeginText:
		p.emit(instruction{op: opStart})
	case syntax.OpEndText:
		p.emit(instruction{op: opEnd})
	case syntax.OpWordBoundary:
		p.emit(instruction{op: opBoundary})
	default:
		return re.Op == syntax.OpEmptyMatch
	}
	return true
}

// folded replaces the last instruction with a class for each letter, which is how Go's parser stores [Aa][Bb].
func (p *program) folded(re *syntax.Regexp) bool {
	p.code = p.code[:len(p.code)-1]
	for i := range re.Rune {
		p.run(classOf(&syntax.Regexp{Op: syntax.OpLiteral, Flags: re.Flags, Rune: re.Rune[i : i+1]}), 1, 1, false)
	}
	return true
}

// classOf returns nil unless re is one character.
func classOf(re *syntax.Regexp) set {
	switch re.Op {
	case syntax.OpCharClass:
		return ranges(re.Rune...)
	case syntax.OpAnyChar:
		return anyChar
	case syntax.OpAnyCharNotNL:
		return chars("\n").not()
	case syntax.OpLiteral:
		if len(re.Rune) > 1 {
			return nil
		}
		cases := []rune{re.Rune[0]}
		for c := unicode.SimpleFold(cases[0]); c != cases[0] && re.Flags&syntax.FoldCase != 0; c = unicode.SimpleFold(c) {
			cases = append(cases, c)
		}
		return chars(string(cases))
	default:
		return nil
	}
}

func (p *program) run(class set, least, most int, lazy bool) bool {
	members, allWide := new(byteSet), len(class) > 0 && class[len(class)-1].lo <= utf8.RuneSelf && class[len(class)-1].hi == unicode.MaxRune
	for c := range members {
		members[c] = c < utf8.RuneSelf && class.holds(rune(c)) || c >= utf8.RuneSelf && allWide && most == unbounded
	}
	p.emit(instruction{op: opRun, class: class, members: members, least: least, most: most, lazy: lazy})
	return len(class) > 0
}

func (p *program) alternatives(branches []*syntax.Regexp) bool {
	if len(branches) == 1 {
		return p.compile(branches[0])
	}
	split := p.emit(instruction{op: opSplit})
	ok := p.compile(branches[0])
	jump := p.emit(instruction{op: opJump})
	p.code[split].target = len(p.code)
	ok = ok && p.alternatives(branches[1:])
	p.code[jump].target = len(p.code)
	return ok
}

func (p *program) repeat(re *syntax.Regexp) bool {
	least, most, lazy := re.Min, re.Max, re.Flags&syntax.NonGreedy != 0
	if counts, ok := map[syntax.Op][2]int{syntax.OpStar: {0, -1}, syntax.OpPlus: {1, -1}, syntax.OpQuest: {0, 1}}[re.Op]; ok {
		least, most = counts[0], counts[1]
	}
	if most < 0 {
		most = unbounded
	}
	if class := classOf(re.Sub[0]); class != nil {
		return p.run(class, least, most, lazy)
	}
	if most > maxChoices || lazy {
		return false
	}
	var splits []int
	for n := range most {
		if n >= least {
			splits = append(splits, p.emit(instruction{op: opSplit}))
		}
		if !p.compile(re.Sub[0]) {
			return false
		}
	}
	for _, split := range splits {
		p.code[split].target = len(p.code)
	}
	return true
}
