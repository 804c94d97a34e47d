package csv

import (
	"bytes"
	"math/bits"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/iskra-data/iskra/internal/kernel/number"
	"github.com/iskra-data/iskra/internal/kernel/word"
	"github.com/iskra-data/iskra/internal/vector"
)

// Block is a run of regular records, cut into fields all at once so that they can be converted by column.
//
// A regular record is one line of valid UTF-8 with the expected number of fields, and has quotes only around whole
// fields or doubled inside them. Any other is for the [Splitter].
type Block struct {
	Rows int

	splitter Splitter
	width    int
	text     []byte
	// ends has the offset of the separator or line feed after each field, with -1 before the first.
	ends []int32
	// wanted is the separator, the quote, the line feed and the escape.
	wanted [4]byte
	// checked is how much of the text is known to be UTF-8.
	checked int
}

// NewBlock returns a Block for records of width fields, or nil if the options allow no regular record.
func NewBlock(o *Options, width int) *Block {
	b := &Block{splitter: Splitter{o: o}, width: width, wanted: [...]byte{o.Sep[0], o.Quote, '\n', o.Escape}}
	if o.Escape == o.Quote {
		b.wanted[3] = '\n'
	}
	clash := o.Sep[0] == o.Quote || o.Sep[0] == o.Escape || strings.ContainsAny(string([]byte{o.Sep[0], o.Quote, o.Escape}), "\r\n")
	blankQuote := o.Quote <= ' ' && (o.trimLeftIn || o.trimRightIn)
	if clash || blankQuote || len(o.Sep) > 1 || o.LineSep != "" || o.maxChars >= 0 || 0 <= o.maxColumns && o.maxColumns < width ||
		width == 0 ||
		o.escapeEscape != 0 && (o.escapeEscape != o.Escape || o.Escape == o.Quote) {
		return nil
	}
	return b
}

// quoting is where the last block has left off. Each field is 0 or 1, but inside, which has all its bits alike.
type quoting struct{ inside, afterField, afterQuote uint64 }

// Split takes the regular records that text starts with, up to most of them. It leaves the last hundred bytes or so.
func (b *Block) Split(text []byte, most int) {
	// So many fields and their text stay in the processor's nearest cache from one column to the next.
	const maxFields = 2048
	most = min(most, max(16, maxFields/b.width))
	var batch [32]word.Masks
	var fieldEnds [len(batch)]uint64
	room := most*b.width + (len(batch)+1)*word.BlockSize
	ends := slices.Grow(b.ends[:0], room)[:room]
	b.text, b.ends, b.Rows, b.checked, ends[0] = text, ends, 0, 0, -1
	state, fields, lines := quoting{afterField: 1}, 0, 0
	for base, ahead, regular := 0, 4, true; regular && b.Rows < most; ahead = len(batch) {
		blocks := batch[:max(0, min(ahead, (len(text)-number.Padding-base)/word.BlockSize))]
		word.Classify(blocks, text[base:], &b.wanted)
		regular = len(blocks) > 0
		n := 0
		for ; n < len(blocks) && regular; n++ {
			m := &blocks[n]
			marks := m.A | m.C
			m.Rest &^= marks
			if m.B|m.Rest|state.inside|state.afterQuote != 0 {
				marks, regular = b.outsideQuotes(m, base+n*word.BlockSize, &state)
			}
			fieldEnds[n], state.afterField, lines = marks, marks>>63, lines+bits.OnesCount64(m.C&marks)
		}
		fields += word.Positions(ends[fields+1:], fieldEnds[:n], base)
		base += n * word.BlockSize
		regular = b.addRows(fields, lines) && regular
	}
	b.Rows = min(b.Rows, most)
}

// addRows counts the records that the fields and line feeds so far complete. It reports false at one of another width.
func (b *Block) addRows(fields, lines int) bool {
	endsLine := func(end int32) bool { return b.text[end] == '\n' }
	rows := b.Rows
	for (rows+1)*b.width <= fields && endsLine(b.ends[(rows+1)*b.width]) {
		rows++
	}
	if rows == lines {
		b.Rows = rows
		return fields < (rows+1)*b.width
	}
	for b.Rows < rows && !slices.ContainsFunc(b.ends[b.Rows*b.width+1:(b.Rows+1)*b.width], endsLine) {
		b.Rows++
	}
	return false
}

// outsideQuotes returns the separators and line feeds of a block that end a field. They stop at the first
// byte that makes a record irregular, if there is one.
func (b *Block) outsideQuotes(m *word.Masks, base int, state *quoting) (marks uint64, regular bool) {
	marks = m.A | m.C
	var inside, misplaced uint64
	if quotes := m.B; quotes|state.inside|state.afterQuote != 0 {
		// A byte is inside quotes if an odd number of them come before it or at it.
		inside = quotes ^ quotes<<1
		inside ^= inside << 2
		inside ^= inside << 4
		inside ^= inside << 8
		inside ^= inside << 16
		inside ^= inside<<32 ^ state.inside
		marks &^= inside
		opening, closing := quotes&inside, quotes&^inside
		afterQuote := closing<<1 | state.afterQuote
		var doubled uint64
		if o := b.splitter.o; o.Escape == o.Quote {
			doubled = opening & afterQuote
		}
		misplaced = (opening&^(marks<<1|state.afterField)|afterQuote&^marks)&^doubled | m.C&inside
		state.inside, state.afterQuote = uint64(int64(inside)>>63), closing>>63
	}
	for doubts := m.Rest | misplaced; doubts != 0; doubts &= doubts - 1 {
		i, bit := base+bits.TrailingZeros64(doubts), doubts&-doubts
		switch c := b.text[i]; {
		case c == '\r':
			regular = inside&bit == 0 && b.text[i+1] == '\n'
		case misplaced&bit != 0:
			regular = false
		case c >= utf8.RuneSelf:
			regular = i < b.checked || b.checkRunes(i)
		default:
			regular = inside&bit == 0 || c != b.wanted[3]
		}
		if !regular {
			return marks & (bit - 1), false
		}
	}
	return marks, true
}

// checkRunes reports whether the bytes from start to the next ASCII character are UTF-8.
func (b *Block) checkRunes(start int) bool {
	end := start + 1
	for end < len(b.text) && b.text[end] >= utf8.RuneSelf {
		end++
	}
	b.checked = end
	return utf8.Valid(b.text[start:end])
}

// Size returns the length of the text of the first rows.
func (b *Block) Size(rows int) int { return int(b.ends[rows*b.width]) + 1 }

// CutAt ends the block before the first record for which stop holds. It asks only of those that start with one of the marked bytes.
func (b *Block) CutAt(marked *[256]bool, stop func(record string) bool) {
	for row := range b.Rows {
		if start := b.Size(row); marked[b.text[start]] &&
			stop(vector.AsString(bytes.TrimSuffix(b.text[start:b.Size(row+1)-1], []byte("\r")))) {
			b.Rows = row
			return
		}
	}
}

// raw returns a field as it is written, given its place among all those of the block.
func (b *Block) raw(at int) []byte {
	start, end := b.ends[at]+1, b.ends[at+1]
	if end > start && b.text[end-1] == '\r' {
		end--
	}
	return b.text[start:end]
}

// inner is raw without any quotes around the field. Where the field is a number or a date, that is its value.
func (b *Block) inner(at int) []byte {
	field := b.raw(at)
	if len(field) > 1 && field[0] == b.wanted[1] {
		return field[1 : len(field)-1]
	}
	return field
}

// value returns a field as the Splitter would. It is valid until the next call.
func (b *Block) value(at int) string {
	field := vector.AsString(b.raw(at))
	if field == "" || field[0] != b.wanted[1] {
		return b.splitter.bare(field)
	}
	b.splitter.unescaped = b.splitter.unescaped[:0]
	field, _ = b.splitter.quoted(field[1:])
	return field
}
