package stats

import (
	"math"
	"math/bits"
	"slices"
)

// sortKey is a double as an integer of the same order, with -0.0 before 0.0 and NaN last.
type sortKey uint64

const signBit = 1 << 63

func keyOf(x float64) sortKey {
	if math.IsNaN(x) {
		x = math.NaN()
	}
	b := math.Float64bits(x)
	return sortKey(b ^ (uint64(int64(b)>>63) | signBit))
}

func (k sortKey) value() float64 {
	return math.Float64frombits(uint64(k) ^ (uint64(^int64(k)>>63) | signBit))
}

const (
	digitBits = 11
	digitMask = 1<<digitBits - 1
	digits    = 3
	// fewKeys sort faster by comparison than the counters of the digits can be summed.
	fewKeys = 256
)

// sort is a radix sort on the highest bits in which the keys differ. Few keys tie in all of
// those, and each run that does is then sorted on its own.
func (w *workspace) sort(keys []sortKey) {
	if len(keys) <= fewKeys || len(keys) > math.MaxUint32>>1 {
		slices.Sort(keys)
		return
	} else if slices.IsSorted(keys) {
		return
	}
	var differing sortKey
	for _, k := range keys {
		differing |= k ^ keys[0]
	}
	lowest := bits.TrailingZeros64(uint64(differing))
	shift := max(bits.Len64(uint64(differing))-digits*digitBits, lowest)
	w.sortByDigits(keys, uint(shift))
	if shift == lowest {
		return
	}
	for from, to := 0, 1; from < len(keys); from, to = to, to+1 {
		for to < len(keys) && (keys[to]^keys[from])>>shift == 0 {
			to++
		}
		if to-from > 1 {
			w.sort(keys[from:to])
		}
	}
}

// sortByDigits sorts by the digits above the lowest shift bits.
func (w *workspace) sortByDigits(keys []sortKey, shift uint) {
	var counts [digits][1 << digitBits]uint32
	for _, k := range keys {
		k >>= shift & 63
		counts[0][k&digitMask]++
		counts[1][k>>digitBits&digitMask]++
		counts[2][k>>(2*digitBits)&digitMask]++
	}
	w.keys = slices.Grow(w.keys[:0], len(keys))[:len(keys)]
	from, to := keys, w.keys
	for d := range counts {
		next, at := &counts[d], shift+uint(d)*digitBits
		if int(next[keys[0]>>at&digitMask]) == len(keys) {
			continue
		}
		var start uint32
		for i, n := range next {
			next[i], start = start, start+n
		}
		for _, k := range from {
			place := &next[k>>(at&63)&digitMask]
			to[*place] = k
			*place++
		}
		from, to = to, from
	}
	if &from[0] != &keys[0] {
		copy(keys, from)
	}
}
