package maths

import "math"

// Hypot corrects Go's estimate by one Newton step. Go's own is often a digit off, also
// where the answer is a whole number.
func Hypot(x, y float64) float64 {
	h := math.Hypot(x, y)
	if !(h > 1e-140 && h < 1e140) {
		return h
	}
	x, y = max(math.Abs(x), math.Abs(y)), min(math.Abs(x), math.Abs(y))
	hh, xx := float64(h*h), float64(x*x)
	excess := math.FMA(-y, y, hh-xx) + math.FMA(h, h, -hh) - math.FMA(x, x, -xx)
	return h - excess/(2*h)
}

// WidthBucket returns which of n equal buckets between from and to holds x, counted from 1.
// It gives 0 before the first and n+1 after the last, and false if there are no such buckets.
func WidthBucket(x, from, to float64, n int64) (int64, bool) {
	finite := math.Abs(from) <= math.MaxFloat64 && math.Abs(to) <= math.MaxFloat64
	if n <= 0 || n == math.MaxInt64 || math.IsNaN(x) || from == to || !finite {
		return 0, false
	}
	if from > to {
		x, from, to = -x, -from, -to
	}
	switch {
	case x < from:
		return 0, true
	case x >= to:
		return n + 1, true
	}
	return Truncate(float64(n)*(x-from)/(to-from)) + 1, true
}
