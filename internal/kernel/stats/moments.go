// Package stats holds the aggregates that DuckDB lacks or defines differently, as functions
// of all of a group's values.
package stats

import "math"

// Moments holds a count, and the sums of the second to fourth powers of deviations from the mean.
type Moments struct{ n, m2, m3, m4 float64 }

// MomentsOf uses Terriberry's updates, which stay accurate where the mean dwarfs the spread.
func MomentsOf(values []float64) Moments {
	var m Moments
	var mean float64
	for _, x := range values {
		m.n++
		delta := x - mean
		step := delta / m.n
		mean += step
		m.m2 += delta * (delta - step)
		m.m3 = m.m3 - 3*step*m.m2 + delta*(delta*delta-step*step)
		m.m4 = m.m4 - 4*step*m.m3 - 6*(step*step)*m.m2 + delta*(delta*(delta*delta)-step*(step*step))
	}
	return m
}

// Skewness returns the population's skewness, which values that do not vary lack.
func (m Moments) Skewness() (float64, bool) {
	return math.Sqrt(m.n) * m.m3 / math.Sqrt(m.m2*m.m2*m.m2), m.m2 != 0
}

// Kurtosis returns the population's excess kurtosis, which values that do not vary lack.
func (m Moments) Kurtosis() (float64, bool) { return m.n*m.m4/(m.m2*m.m2) - 3, m.m2 != 0 }
