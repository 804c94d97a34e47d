package stats

import (
	"math"
	"slices"
	"sync"
)

const (
	// batchSize is the number of values that Spark sorts and inserts at a time.
	batchSize = 50_000
	// Up to exactValues wait for the end, when they are sorted as one. The result for so few then
	// does not depend on the order in which threads deliver them.
	exactValues = 20 * batchSize
)

// Summary is a Greenwald-Khanna summary. Of values that come in ascending order, or fill no more
// than one batch, it is the one that Spark builds for a single partition.
type Summary struct {
	// Accuracy is the inverse of the relative error in a rank.
	Accuracy int64
	// waiting has the keys of the values that are not in the samples yet, in their order of arrival.
	waiting []sortKey
	samples []sample
	// count is the number of values that the samples stand for.
	count int64
}

// sample stands for gap values, and its rank may be up to delta above the sum of the gaps so far.
type sample struct {
	key        sortKey
	gap, delta int64
}

// workspace holds the buffers that a thread needs for an insertion.
type workspace struct {
	keys, unsorted []sortKey
	samples        []sample
	// result has the samples during a query.
	result []sample
}

var workspaces = sync.Pool{New: func() any { return new(workspace) }}

// Size returns the bytes that s holds.
func (s *Summary) Size() int { return 8*cap(s.waiting) + 24*cap(s.samples) }

// Add takes in values. If scarce is set, no more of them wait than in Spark.
func (s *Summary) Add(values []float64, scarce bool) {
	s.waiting = slices.Grow(s.waiting, len(values))
	for _, x := range values {
		s.waiting = append(s.waiting, keyOf(x))
	}
	if len(s.waiting) >= batchSize {
		s.insertFullBatches(scarce)
	}
}

func (s *Summary) insertFullBatches(scarce bool) {
	// With a high accuracy, the samples would be no smaller than the values.
	if n := int64(len(s.waiting)); s.count == 0 && (n <= 4*s.Accuracy || n <= exactValues && !scarce) {
		return
	}
	w := workspaces.Get().(*workspace)
	defer workspaces.Put(w)
	rest := s.waiting
	for ; len(rest) >= batchSize; rest = rest[batchSize:] {
		w.sort(rest[:batchSize])
		s.insert(rest[:batchSize], w)
	}
	if cap(s.waiting) > 2*batchSize {
		s.waiting = make([]sortKey, 0, batchSize+batchSize/8)
	}
	s.waiting = append(s.waiting[:0], rest...)
}

func (s *Summary) uncertainty(count int64) float64 {
	return 2 * (1 / float64(s.Accuracy)) * float64(count)
}

// compressor takes samples in descending order, and merges each into its successor where that
// keeps the uncertainty about a rank below limit. It fills out from the end.
type compressor struct {
	out   []sample
	head  int
	limit int64
}

func (w *workspace) newCompressor(samples int, limit float64) compressor {
	w.samples = slices.Grow(w.samples[:0], samples)[:samples]
	return compressor{out: w.samples, head: samples, limit: int64(math.Ceil(limit))}
}

// add never merges the least sample, whose rank stays exact.
func (c *compressor) add(next sample, least bool) {
	if c.head < len(c.out) && !least {
		if head := &c.out[c.head]; next.gap+head.gap+head.delta < c.limit {
			head.gap += next.gap
			return
		}
	}
	c.head--
	c.out[c.head] = next
}

// insert adds a sorted batch, and compresses. The ranks of new extremes are exact.
func (s *Summary) insert(batch []sortKey, w *workspace) {
	old, perValue := s.samples, s.uncertainty(1)
	c := w.newCompressor(len(old)+len(batch), s.uncertainty(s.count+int64(len(batch))))
	j := len(old) - 1
	for i, key := range slices.Backward(batch) {
		for ; j >= 0 && old[j].key > key; j-- {
			c.add(old[j], false)
		}
		next, least := sample{key: key, gap: 1}, i == 0 && j < 0
		if !least && c.head < len(c.out) {
			next.delta = int64(perValue * float64(s.count+int64(i)+1))
		}
		c.add(next, least)
	}
	for ; j >= 0; j-- {
		c.add(old[j], j == 0)
	}
	s.samples, s.count = append(old[:0], c.out[c.head:]...), s.count+int64(len(batch))
}

// Merge takes in the values of other.
func (s *Summary) Merge(other *Summary, scarce bool) {
	if other.count > 0 {
		s.mergeSamples(other)
	}
	s.waiting = append(s.waiting, other.waiting...)
	if len(s.waiting) >= batchSize {
		s.insertFullBatches(scarce)
	}
}

// mergeSamples widens each sample's delta by the values of the other side that may or may not precede it.
func (s *Summary) mergeSamples(other *Summary) {
	w := workspaces.Get().(*workspace)
	defer workspaces.Put(w)
	s.count += other.count
	sides := [2][]sample{s.samples, other.samples}
	left := len(sides[0]) + len(sides[1])
	c := w.newCompressor(left, s.uncertainty(s.count))
	// unsure has that number of values for the last sample taken from each side.
	var unsure [2]int64
	for ; left > 0; left-- {
		a, b, side := sides[0], sides[1], 0
		if len(a) == 0 || len(b) > 0 && b[len(b)-1].key >= a[len(a)-1].key {
			side = 1
		}
		last := len(sides[side]) - 1
		next := sides[side][last]
		sides[side], unsure[side] = sides[side][:last], next.gap+next.delta-1
		next.delta += unsure[1-side]
		c.add(next, left == 1)
	}
	s.samples = append(s.samples[:0], c.out[c.head:]...)
}

// Query calls use with a function that returns a value whose rank is close to the fraction p.
// There must be at least one value.
func (s *Summary) Query(use func(quantile func(p float64) float64)) {
	w := workspaces.Get().(*workspace)
	defer workspaces.Put(w)
	all := Summary{Accuracy: s.Accuracy, samples: append(w.result[:0], s.samples...), count: s.count}
	w.sort(s.waiting)
	if s.count == 0 && all.uncertainty(int64(len(s.waiting))) < 1 {
		// No two samples would merge, and no rank would be in doubt.
		use(func(p float64) float64 { return s.waiting[max(s.rank(p, int64(len(s.waiting))), 1)-1].value() })
		return
	}
	for batch := range slices.Chunk(s.waiting, batchSize) {
		all.insert(batch, w)
	}
	w.result = all.samples
	// slack is half the widest uncertainty about a sample's rank.
	var slack int64
	for _, sample := range all.samples {
		slack = max(slack, (sample.gap+sample.delta)/2)
	}
	use(func(p float64) float64 { return all.quantile(p, slack).value() })
}

// rank returns 0 for a fraction that is within the error of the minimum, and count for one as near the maximum.
func (s *Summary) rank(p float64, count int64) int64 {
	switch relativeError := 1 / float64(s.Accuracy); {
	case p <= relativeError:
		return 0
	case p >= 1-relativeError:
		return count
	}
	return int64(math.Ceil(p * float64(count)))
}

func (s *Summary) quantile(p float64, slack int64) sortKey {
	rank, least := s.rank(p, s.count), int64(0)
	if rank == 0 {
		return s.samples[0].key
	}
	if p < 1-1/float64(s.Accuracy) {
		for _, sample := range s.samples {
			least += sample.gap
			if least+sample.delta-slack <= rank && rank <= least+slack {
				return sample.key
			}
		}
	}
	return s.samples[len(s.samples)-1].key
}
