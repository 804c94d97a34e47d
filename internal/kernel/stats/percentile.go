package stats

import (
	"cmp"
	"math"
	"slices"
)

// compare orders as Spark does, with NaN last.
func compare(a, b float64) int { return cmp.Compare(-b, -a) }

// sortValues puts NaN last, and -0.0 before 0.0.
func sortValues(values []float64) {
	w := workspaces.Get().(*workspace)
	defer workspaces.Put(w)
	w.unsorted = w.unsorted[:0]
	for _, x := range values {
		w.unsorted = append(w.unsorted, keyOf(x))
	}
	w.sort(w.unsorted)
	for i, key := range w.unsorted {
		values[i] = key.value()
	}
}

// Ranked is a sorted multiset of Count values, of which At returns the one at a position from 0.
type Ranked struct {
	Count int64
	At    func(position int64) float64
}

// Rank sorts values in place.
func Rank(values []float64) Ranked {
	sortValues(values)
	return Ranked{int64(len(values)), func(i int64) float64 { return values[i] }}
}

// RankWeighted counts each value as often as its frequency, which is not negative.
func RankWeighted(values []float64, frequencies []int64) Ranked {
	type run struct {
		value float64
		end   int64
	}
	runs := make([]run, len(values))
	for i, value := range values {
		runs[i] = run{value, frequencies[i]}
	}
	slices.SortFunc(runs, func(a, b run) int { return compare(a.value, b.value) })
	var count int64
	for i := range runs {
		count += min(runs[i].end, math.MaxInt64-count)
		runs[i].end = count
	}
	return Ranked{count, func(position int64) float64 {
		i, _ := slices.BinarySearchFunc(runs, position+1, func(r run, end int64) int { return cmp.Compare(r.end, end) })
		return runs[min(i, len(runs)-1)].value
	}}
}

// Reversed returns r in descending order.
func (r Ranked) Reversed() Ranked {
	return Ranked{r.Count, func(i int64) float64 { return r.At(r.Count - 1 - i) }}
}

// Continuous interpolates between the two values around the fraction p.
func (r Ranked) Continuous(p float64) float64 {
	position := float64(r.Count-1) * p
	below, above := math.Floor(position), math.Ceil(position)
	low, high := r.At(int64(below)), r.At(int64(above))
	if low == high {
		return low
	}
	// The conversions forbid a fused multiply-add, which would change the last digit.
	return float64((above-position)*low) + float64((position-below)*high)
}

// Discrete returns the first value whose cumulative share is at least p.
func (r Ranked) Discrete(p float64) float64 {
	return r.At(max(int64(math.Ceil(float64(r.Count)*p))-1, 0))
}
