package stats

import "slices"

// Bin is the centre and the height of a histogram's bar.
type Bin struct{ X, Y float64 }

// Histogram is Ben-Haim and Tom-Tov's streaming histogram: each value starts a bin, and beyond
// the limit the closest two merge.
type Histogram struct {
	Bins  []Bin
	limit int
	ties  javaRandom
}

// NewHistogram returns a histogram of at most limit bins.
func NewHistogram(limit int) Histogram {
	return Histogram{limit: limit, ties: newJavaRandom(31183)} // Spark's seed
}

// Size returns the bytes that h holds.
func (h *Histogram) Size() int { return 16 * cap(h.Bins) }

// Add takes in values.
func (h *Histogram) Add(values []float64) {
	for _, x := range values {
		h.add(Bin{x, 1})
		h.trim()
	}
}

// Merge takes in the bins of other.
func (h *Histogram) Merge(other *Histogram) {
	for _, bin := range other.Bins {
		h.add(bin)
	}
	h.trim()
}

func (h *Histogram) add(bin Bin) {
	if i := searchBins(h.Bins, bin.X); i < len(h.Bins) && h.Bins[i].X == bin.X {
		h.Bins[i].Y += bin.Y
	} else {
		h.Bins = slices.Insert(h.Bins, i, bin)
	}
}

func (h *Histogram) trim() {
	for len(h.Bins) > h.limit {
		i := closestPair(h.Bins, &h.ties)
		a, b := h.Bins[i], h.Bins[i+1]
		height := a.Y + b.Y
		h.Bins = slices.Replace(h.Bins, i, i+2, Bin{float64(a.X*(a.Y/height)) + float64(b.X/height*b.Y), height})
	}
}

// searchBins returns the place for x. Like Spark's search, it stops at the first NaN that it meets.
func searchBins(bins []Bin, x float64) (i int) {
	for low, high := 0, len(bins); low < high; {
		i = (low + high) / 2
		switch {
		case bins[i].X > x:
			high = i
		case bins[i].X < x:
			i++
			low = i
		default:
			return i
		}
	}
	return i
}

func closestPair(bins []Bin, ties *javaRandom) int {
	best, least, tied := 0, bins[1].X-bins[0].X, 1.0
	for i := 1; i < len(bins)-1; i++ {
		switch gap := bins[i+1].X - bins[i].X; {
		case gap < least:
			best, least, tied = i, gap, 1
		case gap == least:
			tied++
			if ties.float() <= 1/tied {
				best = i
			}
		}
	}
	return best
}

// javaRandom is the linear congruential generator of java.util.Random.
type javaRandom uint64

const javaMultiplier = 0x5DEECE66D

func newJavaRandom(seed uint64) javaRandom { return javaRandom(seed ^ javaMultiplier) }

func (r *javaRandom) next(bits int) uint64 {
	*r = (*r*javaMultiplier + 11) & (1<<48 - 1)
	return uint64(*r >> (48 - bits))
}

func (r *javaRandom) float() float64 { return float64(r.next(26)<<27+r.next(27)) / (1 << 53) }
