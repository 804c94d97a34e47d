// Package stats holds the aggregates that DuckDB lacks or defines differently.
package stats

import "math"

// Moments holds a count, and the sums of the first four powers of the distances from an origin.
//
// The origin starts as the first value, so that a few small integers give exact sums. It moves to
// the mean whenever the count has doubled, which keeps the sums accurate where the mean dwarfs the spread.
type Moments struct{ n, centredAt, origin, s1, s2, s3, s4 float64 }

// Add adds a value.
func (m *Moments) Add(x float64) {
	if m.n == 0 {
		m.origin = x
	}
	d := x - m.origin
	m.grow(1, d, d*d, d*d*d, d*d*d*d)
}

// Merge adds the values of other.
func (m *Moments) Merge(other Moments) {
	if other.n > m.n {
		*m, other = other, *m
	}
	if other.n > 0 {
		other.moveTo(m.origin)
		m.grow(other.n, other.s1, other.s2, other.s3, other.s4)
	}
}

func (m *Moments) grow(n, s1, s2, s3, s4 float64) {
	const few = 16
	m.n, m.s1, m.s2, m.s3, m.s4 = m.n+n, m.s1+s1, m.s2+s2, m.s3+s3, m.s4+s4
	if m.n > few && m.n >= 2*m.centredAt {
		m.centredAt = m.n
		m.moveTo(m.origin + m.s1/m.n)
	}
}

func (m *Moments) moveTo(origin float64) {
	d := m.origin - origin
	m.s4 += d * (4*m.s3 + d*(6*m.s2+d*(4*m.s1+d*m.n)))
	m.s3 += d * (3*m.s2 + d*(3*m.s1+d*m.n))
	m.s2 += d * (2*m.s1 + d*m.n)
	m.s1 += d * m.n
	m.origin = origin
}

// central returns the sums of the second to fourth powers of the deviations from the mean.
// It divides last, and its conversions forbid fused multiply-adds, so that a symmetric input gives 0.
func (m *Moments) central() (m2, m3, m4 float64) {
	n, s1 := m.n, m.s1
	spread := float64(n*m.s2) - float64(s1*s1)
	m3 = float64(n*(float64(n*m.s3)-float64(s1*m.s2))) - float64(2*s1*spread)
	m4 = n*n*(n*m.s4-4*s1*m.s3) + 3*s1*s1*(n*m.s2+spread)
	return spread / n, m3 / (n * n), m4 / (n * n * n)
}

// Skewness returns the population's skewness, which values that do not vary lack.
func (m *Moments) Skewness() (float64, bool) {
	m2, m3, _ := m.central()
	return math.Sqrt(m.n) * m3 / math.Sqrt(m2*m2*m2), m.n > 0 && m2 != 0
}

// Kurtosis returns the population's excess kurtosis, which values that do not vary lack.
func (m *Moments) Kurtosis() (float64, bool) {
	m2, _, m4 := m.central()
	return m.n*m4/(m2*m2) - 3, m.n > 0 && m2 != 0
}
