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
	slices.Sort(values)
	nans := 0
	for nans < len(values) && math.IsNaN(values[nans]) {
		nans++
	}
	if nans > 0 {
		for i := copy(values, values[nans:]); i < len(values); i++ {
			values[i] = math.NaN()
		}
	}
	first, _ := slices.BinarySearchFunc(values, 0, compare)
	for i := first; i < len(values) && values[i] == 0; i++ {
		if math.Signbit(values[i]) {
			values[first], values[i] = values[i], values[first]
			first++
		}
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

// Continuous interpolates between the two values round the fraction p.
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

// Summary is a Greenwald-Khanna summary, built in the batches that Spark uses for one partition.
type Summary struct {
	samples       []sample
	count         int64
	relativeError float64
	// slack is half the widest uncertainty about a sample's rank.
	slack int64
}

// sample stands for gap values, and its rank may be up to delta above the sum of the gaps so far.
type sample struct {
	value      float64
	gap, delta int64
}

// Summarize sorts values, of which there is at least one, so that the order in which threads
// gathered them does not matter.
func Summarize(values []float64, accuracy int64) Summary {
	const batchSize, compressAt = 50000, 10000
	s := Summary{relativeError: 1 / float64(accuracy)}
	sortValues(values)
	for batch := range slices.Chunk(values, batchSize) {
		s.insert(batch)
		if len(batch) == batchSize && len(s.samples) >= compressAt {
			s.compress()
		}
	}
	s.compress()
	for _, sample := range s.samples {
		s.slack = max(s.slack, (sample.gap+sample.delta)/2)
	}
	return s
}

// insert adds values that are not below any before them. The ranks of the extremes are exact.
func (s *Summary) insert(batch []float64) {
	s.samples = slices.Grow(s.samples, len(batch))
	for i, value := range batch {
		s.count++
		next := sample{value: value, gap: 1}
		if len(s.samples) > 0 && i < len(batch)-1 {
			next.delta = int64(2 * s.relativeError * float64(s.count))
		}
		s.samples = append(s.samples, next)
	}
}

// compress merges samples into their successors, from the end. The minimum stays.
func (s *Summary) compress() {
	limit := 2 * s.relativeError * float64(s.count)
	kept := len(s.samples) - 1
	for i := kept - 1; i >= 0; i-- {
		if head := &s.samples[kept]; i > 0 && float64(s.samples[i].gap+head.gap+head.delta) < limit {
			head.gap += s.samples[i].gap
		} else {
			kept--
			s.samples[kept] = s.samples[i]
		}
	}
	s.samples = s.samples[kept:]
}

// Quantile returns a value whose rank is close to the fraction p.
func (s Summary) Quantile(p float64) float64 {
	if p <= s.relativeError {
		return s.samples[0].value
	}
	if p < 1-s.relativeError {
		rank, least := int64(math.Ceil(p*float64(s.count))), int64(0)
		for _, sample := range s.samples {
			least += sample.gap
			if least+sample.delta-s.slack <= rank && rank <= least+s.slack {
				return sample.value
			}
		}
	}
	return s.samples[len(s.samples)-1].value
}
