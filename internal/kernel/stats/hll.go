package stats

import (
	_ "embed"
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// HLL is the precision of a HyperLogLog++ sketch: the number of hash bits that pick a register.
type HLL int

// The range of precisions. Above MaxHLL, Spark's count of registers overflows.
const (
	MinHLL HLL = 4
	MaxHLL HLL = 30
)

const (
	rankBits = 6
	rankMask = 1<<rankBits - 1
)

// HLLFor returns the least precision with the given relative standard deviation.
func HLLFor(relativeSD float64) HLL {
	return HLL(min(max(math.Ceil(2*math.Log(1.106/relativeSD)/math.Log(2)), 0), 64))
}

// Observe returns a hash's register, with its rank in the low bits. Few of these are distinct,
// so the set of them can stand for the sketch.
func (p HLL) Observe(hash int64) int64 {
	h := uint64(hash)
	return int64(h>>(64-p))<<rankBits | int64(bits.LeadingZeros64(h<<p|1<<(p-1))+1)
}

var linearCountingLimits = [...]float64{10, 20, 40, 80, 220, 400, 900, 1800, 3100, 6500, 15500, 20000, 50000, 120000, 350000}

// Estimate returns the number of distinct hashes behind the observations.
func (p HLL) Estimate(observations []int64) int64 {
	var ranks rankCounts
	for _, o := range p.highest(observations) {
		ranks[o&rankMask]++
	}
	return p.estimate(&ranks)
}

// rankCounts holds the number of registers with each rank. That of the empty ones is not read.
type rankCounts [1 << rankBits]int32

func (p HLL) estimate(ranks *rankCounts) int64 {
	m := float64(int64(1) << p)
	empty, harmonic := m, 0.0
	for rank := 1; rank < len(ranks); rank++ {
		empty -= float64(ranks[rank])
		harmonic += float64(ranks[rank]) / float64(uint64(1)<<rank)
	}
	estimate := p.alpha(m) * m * m / (harmonic + empty)
	measured := int(p-MinHLL) < len(linearCountingLimits)
	linear := m * math.Log(m/empty)
	switch {
	case empty > 0 && (estimate <= 2.5*m || measured && linear <= linearCountingLimits[p-MinHLL]):
		estimate = linear
	case measured && estimate < 5*m:
		estimate -= p.bias(estimate)
	}
	return int64(math.Round(estimate))
}

// MaxObservation returns a bound on what Observe returns.
func (p HLL) MaxObservation() int64 { return 1<<(p+rankBits) - 1 }

// EstimateSet is Estimate for a set with a bit for each possible observation, the highest bit of a byte first.
func (p HLL) EstimateSet(set []byte) int64 {
	var observations []int64
	for register := range int64(len(set) / 8) {
		if ranks := binary.BigEndian.Uint64(set[8*register:]); ranks != 0 {
			observations = append(observations, register<<rankBits|int64(63-bits.TrailingZeros64(ranks)))
		}
	}
	return p.Estimate(observations)
}

// highest returns the greatest observation of each register. An empty one is left out, or is 0.
func (p HLL) highest(observations []int64) []int64 {
	if len(observations) < 1<<p/8 {
		sorted := slices.Clone(observations)
		slices.Sort(sorted)
		slices.Reverse(sorted)
		return slices.CompactFunc(sorted, func(a, b int64) bool { return a>>rankBits == b>>rankBits })
	}
	registers := make([]int64, 1<<p)
	for _, o := range observations {
		registers[o>>rankBits] = max(registers[o>>rankBits], o)
	}
	return registers
}

func (p HLL) alpha(m float64) float64 {
	if p <= 6 {
		return [...]float64{0.673, 0.697, 0.709}[p-MinHLL]
	}
	return 0.7213 / (1 + 1.079/m)
}

// bias averages the measured biases of the nearest raw estimates.
func (p HLL) bias(estimate float64) float64 {
	const neighbours = 6
	raw, biases := biasTable()[2*(p-MinHLL)], biasTable()[2*(p-MinHLL)+1]
	at, _ := slices.BinarySearch(raw, estimate)
	low := max(at-neighbours+1, 0)
	high := min(low+neighbours, len(raw))
	for high < len(raw) && math.Abs(raw[high]-estimate) < math.Abs(raw[low]-estimate) {
		low, high = low+1, high+1
	}
	var sum float64
	for _, b := range biases[low:high] {
		sum += b
	}
	return sum / float64(high-low)
}

//go:embed hll_bias.txt
var biasText string

var biasTable = sync.OnceValue(func() (table [][]float64) {
	for line := range strings.Lines(biasText) {
		if line[0] == '#' {
			continue
		}
		var row []float64
		for field := range strings.FieldsSeq(line) {
			value, _ := strconv.ParseFloat(field, 64)
			row = append(row, value)
		}
		table = append(table, row)
	}
	return table
})

// Registers is a sketch that lists its observations for as long as that is smaller than a byte for each register.
type Registers struct {
	Precision HLL
	listed    []int64
	ranks     []byte
}

// Size returns the bytes that r holds.
func (r *Registers) Size() int { return 8*cap(r.listed) + len(r.ranks) }

// Add takes in an observation.
func (r *Registers) Add(o int64) {
	if r.ranks != nil {
		r.ranks[o>>rankBits] = max(r.ranks[o>>rankBits], byte(o&rankMask))
		return
	}
	r.listed = append(r.listed, o)
	if len(r.listed) >= 1<<r.Precision/8 {
		r.fill()
	}
}

func (r *Registers) fill() {
	r.ranks = make([]byte, 1<<r.Precision)
	for _, o := range r.listed {
		r.Add(o)
	}
	r.listed = nil
}

// Merge takes in another sketch of the same precision.
func (r *Registers) Merge(other *Registers) {
	if other.ranks != nil && r.ranks == nil {
		r.fill()
	}
	keepGreater(r.ranks, other.ranks)
	for _, o := range other.listed {
		r.Add(o)
	}
}

// Estimate returns the number of distinct hashes that r has seen.
func (r *Registers) Estimate() int64 {
	if r.ranks == nil {
		return r.Precision.Estimate(r.listed)
	}
	return r.Precision.estimateRanks(r.ranks)
}

func (p HLL) estimateRanks(registers []byte) int64 {
	var ranks rankCounts
	for _, rank := range registers {
		ranks[rank&rankMask]++
	}
	return p.estimate(&ranks)
}
