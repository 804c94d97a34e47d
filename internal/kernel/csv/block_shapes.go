package csv

import (
	"math"

	"github.com/iskra-data/iskra/internal/kernel/datetime"
	"github.com/iskra-data/iskra/internal/kernel/number"
	"github.com/iskra-data/iskra/internal/kernel/word"
	"github.com/iskra-data/iskra/internal/vector"
)

// Shapes is a set of shapes. Values of one shape are alike to type inference, which needs to see only the first of each.
// Any value that is not a number, date, timestamp or boolean in its usual spelling has no shape.
type Shapes uint16

const (
	intShape     Shapes = 1 << (2 * iota) // each kind of number has the next bit for when it is negative
	longShape                             // exceeds an int
	hugeShape                             // has more digits than a double keeps
	decimalShape                          // has a fraction
	groupedShape                          // has a fraction of three digits, which could also be thousands, as in 1.500
	dateShape
	timestampShape = dateShape << 1
	utcShape       = dateShape << 2 // a timestamp that ends in Z
	booleanShape   = dateShape << 3

	numberShapes = dateShape - 1
)

// EachNew passes visit the values of a field that are not null, but for those with a shape in *seen, until it returns false.
// It is for visit to add to *seen.
func (b *Block) EachNew(field int, seen *Shapes, visit func(value string, shape Shapes) bool) {
	last := b.Rows * b.width
	for at := field; at < last; at += b.width {
		at = b.skipSeen(at, last, *seen)
		if at >= last {
			break
		}
		var shape Shapes
		switch text := b.inner(at); {
		case len(text) == 0:
		case len(text) >= len("yyyy-MM-dd") && text[7] == '-':
			shape = shapeOfTime(vector.AsString(text))
		case text[0] > '9':
			shape = shapeOfWord(text)
		default:
			if p, ok := number.ScanPlain(text); ok {
				shape = shapeOfNumber(p, text)
			}
		}
		if shape&*seen == 0 {
			if value := b.value(at); value != b.splitter.o.Null && !visit(value, shape) {
				return
			}
		}
	}
}

// skipSeen passes over empty fields, and the commonest values that have a shape in seen, at a third of the cost of finding shapes.
func (b *Block) skipSeen(at, last int, seen Shapes) int {
	text, ends, width := b.text, b.ends[:last+1], b.width
	switch {
	case seen&decimalShape != 0:
		return b.skipDecimals(at, last, seen)
	case seen&intShape != 0:
		for ; at < len(ends)-1; at += width {
			start := int(ends[at]) + 1
			w, n := word.Load(text, start), int(ends[at+1])-start
			if word.Digits(w) != n || byte(w) == '0' && n > 1 {
				break
			}
		}
	case seen&dateShape != 0:
		for ; at < len(ends)-1 && datetime.IsDate(vector.AsString(text[ends[at]+1:ends[at+1]])); at += width {
		}
	case seen&timestampShape != 0:
		for ; at < len(ends)-1 && datetime.IsClock(vector.AsString(text[ends[at]+1:ends[at+1]])); at += width {
		}
	}
	return at
}

func (b *Block) skipDecimals(at, last int, seen Shapes) int {
	text, ends, width := b.text, b.ends[:last+1], b.width
	for ; at < len(ends)-1; at += width {
		start, end, known := int(ends[at])+1, int(ends[at+1]), seen
		if text[start] == '-' {
			start, known = start+1, seen>>1
		} else if start == end {
			continue
		}
		w := word.Load(text, start)
		whole := word.Digits(w)
		point := start + whole
		if scale := end - point - 1; text[point] != '.' || word.Digits(word.Load(text, point+1)) != scale || whole == 0 || scale == 0 ||
			byte(w) == '0' && whole > 1 || known&decimalShape == 0 || known&groupedShape == 0 && scale == 3 {
			break
		}
	}
	return at
}

func shapeOfNumber(p number.Plain, text []byte) Shapes {
	var sign uint
	if p.Negative {
		sign = 1
	}
	shape, zero := intShape, text[sign] == '0'
	switch {
	case p.Whole > 1 && zero:
		return 0
	case p.Scale > 0:
		shape = decimalShape
		if p.Scale == 3 && p.Whole <= 3 && !zero {
			shape = groupedShape
		}
	case p.Digits <= math.MaxInt32+uint64(sign):
	case p.Digits <= 1<<53:
		shape = longShape
	default:
		shape = hugeShape
	}
	return shape << sign
}

func shapeOfTime(text string) Shapes {
	if _, ok := datetime.ScanDate(text); ok {
		return dateShape
	}
	switch _, utc, ok := datetime.ScanClock(text); {
	case !ok:
		return 0
	case utc:
		return utcShape
	}
	return timestampShape
}

func shapeOfWord(text []byte) Shapes {
	const lowerTrue, lowerFalse = 0x65757274, 0x65736c6166
	if w := word.Load(text, 0) | word.Ones*0x20; len(text) == 4 && uint32(w) == lowerTrue || len(text) == 5 && w<<24>>24 == lowerFalse {
		return booleanShape
	}
	return 0
}
