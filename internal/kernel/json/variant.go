package json

import (
	"strconv"
	"strings"

	"github.com/iskra-data/iskra/internal/kernel/number"
	"github.com/iskra-data/iskra/internal/variant"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

// VariantParser converts standard JSON into variants.
type VariantParser struct {
	scanner
	builder variant.Builder
}

// Append appends a document as a variant is stored. The error is a [Fault], or one of [variant.Builder.Finish].
func (p *VariantParser) Append(buf []byte, document string) ([]byte, error) {
	if p.reset(document); p.next() == end {
		p.fail("the text is empty")
	}
	if p.fault.Reason != "" || !p.addVariant(&p.builder) {
		p.builder.Reset()
		return buf, &p.fault
	}
	return p.builder.Finish(buf)
}

// addVariant adds the current value.
func (s *scanner) addVariant(b *variant.Builder) bool {
	switch s.token {
	case beginObject:
		m := b.Begin()
		for t := s.next(); t != endObject; t = s.next() {
			name, _ := s.name()
			if b.Key(valid(name)); t != fieldName || s.next() == failed || !s.addVariant(b) {
				return false
			}
		}
		b.EndObject(m)
	case beginArray:
		m := b.Begin()
		for t := s.next(); t != endArray; t = s.next() {
			if b.Element(); t == failed || !s.addVariant(b) {
				return false
			}
		}
		b.EndArray(m)
	case stringValue:
		text, ok := s.readString()
		if s.loneSurrogate {
			text = valid(text)
		}
		b.String(text)
		return ok
	case intValue, floatValue:
		addNumber(b, s.text)
	case trueValue, falseValue:
		b.Bool(s.token == trueValue)
	case nullValue:
		b.Null()
	default:
		return false
	}
	return true
}

// addNumber keeps the digits of a number that has no exponent, if a decimal can hold them.
func addNumber(b *variant.Builder, text string) {
	digits, negative := strings.CutPrefix(text, "-")
	var n int64
	scale, point := 0, false
	for i := range len(digits) {
		if c := digits[i]; c == '.' {
			scale, point = len(digits)-i-1, true
		} else if n = n*10 + int64(c-'0'); c > '9' || c < '0' {
			b.Double(parseFloat(text, 64))
			return
		}
	}
	if negative {
		n = -n
	}
	unscaled, err := vector.Int128From(n), error(nil)
	if len(digits) > 18 {
		if n, err = strconv.ParseInt(text, 10, 64); err != nil && scale <= types.MaxPrecision {
			point = true
			unscaled, err = number.ParseDecimal(text, types.Decimal{Precision: types.MaxPrecision, Scale: scale})
		}
	}
	switch {
	case err != nil:
		b.Double(parseFloat(text, 64))
	case point:
		b.Decimal(unscaled.Lo, unscaled.Hi, scale)
	default:
		b.Long(n)
	}
}

// variant puts the current value in a cell.
func (d *Decoder) variant(at int) outcome {
	first := len(d.variants)
	if !d.addVariant(&d.builder) {
		d.builder.Reset()
		d.fail("a value is malformed")
		return lost
	}
	var err error
	if d.variants, err = d.builder.Finish(d.variants); err != nil {
		d.fail("an object in a variant has a key twice, or the variant is too large")
		return lost
	}
	d.cells[at].Present, d.cells[at].Text = true, vector.AsString(d.variants[first:])
	return whole
}
