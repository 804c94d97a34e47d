// Package stats holds the aggregates that DuckDB lacks or defines differently, as functions
// of all of a group's values.
package stats

import "math"

// Moments holds a count, and the sums of the second to fourth powers of scaled deviations from the mean.
type Moments struct{ n, m2, m3, m4 float64 }

// MomentsOf measures from the first value, which stays accurate where the mean dwarfs the spread.
// It scales by the count in place of dividing by it, so that small integers give exact sums.
func MomentsOf(values []float64) Moments {
	m := Moments{n: float64(len(values))}
	var sum float64
	for _, x := range values {
		sum += x - values[0]
	}
	_, exponent := math.Frexp(m.n)
	shrink := math.Ldexp(1, -exponent) // a power of two, which undoes the growth and loses nothing
	for _, x := range values {
		d := (m.n*(x-values[0]) - sum) * shrink
		m.m2, m.m3, m.m4 = m.m2+d*d, m.m3+d*d*d, m.m4+d*d*d*d
	}
	return m
}

// Skewness returns the population's skewness, which values that do not vary lack.
func (m Moments) Skewness() (float64, bool) {
	return math.Sqrt(m.n) * m.m3 / math.Sqrt(m.m2*m.m2*m.m2), m.m2 != 0
}

// Kurtosis returns the population's excess kurtosis, which values that do not vary lack.
func (m Moments) Kurtosis() (float64, bool) { return m.n*m.m4/(m.m2*m.m2) - 3, m.m2 != 0 }
