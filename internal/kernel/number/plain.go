package number

import (
	"math"

	"github.com/iskra-data/iskra/internal/kernel/word"
)

// Plain is a number in its usual spelling: an optional minus, digits, and optionally a point and more digits.
type Plain struct {
	// Digits is the value without the sign and the point.
	Digits uint64
	// Whole and Scale count the digits before and after the point.
	Whole, Scale int
	Negative     bool
}

// Padding is the spare capacity that ScanPlain needs after a text.
const Padding = 16

// maxPlainDigits always fit an int64.
const maxPlainDigits = 18

var powersOfTen = [...]uint64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18}

// ScanPlain reads a Plain of up to 18 digits, which is most numbers in files. It reports false for any other text.
func ScanPlain(text []byte) (Plain, bool) {
	if len(text) == 0 {
		return Plain{}, false
	}
	negative, start := text[0] == '-', 0
	if negative {
		start = 1
	}
	n := len(text) - start
	if uint(n-1) >= 8 {
		return scanLongPlain(text, start)
	}
	w := word.Load(text, start)
	whole := word.Digits(w)
	if whole >= n {
		return Plain{word.Number(w, n), n, 0, negative}, true
	}
	// Close the gap that the point leaves.
	before := uint64(1)<<(8*uint(whole)&63) - 1
	w = w&before | w>>8&^before
	return Plain{word.Number(w, n-1), whole, n - 1 - whole, negative},
		text[start+whole] == '.' && whole > 0 && whole < n-1 && word.Digits(w) >= n-1
}

func scanLongPlain(text []byte, start int) (Plain, bool) {
	if len(text) > start+maxPlainDigits+1 {
		return Plain{}, false
	}
	digits, point := addDigits(0, text, start)
	p := Plain{Digits: digits, Whole: point - start, Negative: start > 0}
	if point == len(text) {
		return p, p.Whole > 0 && p.Whole <= maxPlainDigits
	}
	var end int
	p.Digits, end = addDigits(digits, text, point+1)
	p.Scale = end - point - 1
	return p, text[point] == '.' && end == len(text) && p.Whole > 0 && p.Scale > 0
}

// addDigits appends the digits from text[i] on to value, and returns where they end.
func addDigits(value uint64, text []byte, i int) (uint64, int) {
	for n := 8; n == 8; i += n {
		w := word.Load(text, i)
		n = min(word.Digits(w), len(text)-i)
		value = value*powersOfTen[n] + word.Number(w, n)
	}
	return value, i
}

// Unscaled returns the digits with their sign.
func (p Plain) Unscaled() int64 {
	n := int64(p.Digits)
	if p.Negative {
		n = -n
	}
	return n
}

// Double reports false if there are more digits than a double holds. Up to that, one division rounds correctly.
func (p Plain) Double() (float64, bool) {
	var sign uint64
	if p.Negative {
		sign = 1 << 63
	}
	size := float64(int64(p.Digits)) / float64(int64(powersOfTen[p.Scale]))
	return math.Float64frombits(math.Float64bits(size) | sign), p.Digits <= 1<<53
}

// Decimal returns the unscaled value in a decimal type of up to 18 digits. It reports false unless that is exact.
func (p Plain) Decimal(precision, scale int) (int64, bool) {
	if p.Scale > scale || p.Whole > precision-scale {
		return 0, false
	}
	return p.Unscaled() * int64(powersOfTen[scale-p.Scale]), true
}
