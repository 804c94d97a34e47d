package sketches

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"

	"github.com/apache/datasketches-go/theta"

	"github.com/iskra-data/iskra/internal/kernel"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/sparkerr"
)

// Theta counts values, or merges stored sketches, in 2^lgK entries.
type Theta struct {
	lgK    uint8
	stored bool
	// Each of these is nil until it is needed.
	values *theta.QuickSelectUpdateSketch
	union  *theta.Union
	// merged is a bound on the entries in union.
	merged int
}

// NewTheta returns a sketch of values.
func NewTheta(lgK int) *Theta { return &Theta{lgK: uint8(lgK)} }

// NewThetaUnion returns a union of stored sketches.
func NewThetaUnion(lgK int) *Theta { return &Theta{lgK: uint8(lgK), stored: true} }

func (s *Theta) AddRows(input *vector.Vector, from, to int) (_ int, err error) {
	if s.stored {
		err = eachTheta(input, from, to, s.add)
		return s.size(), err
	}
	if s.values == nil {
		s.values = must(theta.NewQuickSelectUpdateSketch(theta.WithUpdateSketchLgK(s.builtLgK())))
	}
	updater{s.values.UpdateInt64, s.values.UpdateBytes}.add(input, from, to)
	return s.size(), nil
}

// builtLgK is at least what the library takes. The result is cut down to lgK.
func (s *Theta) builtLgK() uint8 { return max(s.lgK, theta.MinLgK) }

func (s *Theta) size() int {
	entries := min(s.merged, 2<<s.lgK)
	if s.values != nil {
		entries += int(s.values.NumRetained())
	}
	return 1024 + 32*entries
}

func (s *Theta) add(sketch theta.Sketch) error {
	if s.union == nil {
		s.union = must(theta.NewUnion(theta.WithUnionLgK(s.builtLgK())))
	}
	s.merged += int(sketch.NumRetained())
	return s.union.Update(sketch)
}

func (s *Theta) Merge(other kernel.RowState) (int, error) {
	err := s.add(other.(*Theta).result())
	return s.size(), err
}

// result has the 2^lgK least hashes, so it is the same in whatever order and on whichever threads the values came.
func (s *Theta) result() *theta.CompactSketch {
	if s.union == nil && s.values != nil {
		s.values.Trim()
		return s.values.CompactOrdered()
	}
	all := must(theta.NewUnion(theta.WithUnionLgK(s.builtLgK())))
	if s.union != nil {
		all = s.union
	}
	if s.values != nil {
		must(0, all.Update(s.values))
	}
	return must(all.OrderedResult())
}

func (s *Theta) Bytes() []byte {
	sketch := s.result()
	if most := 1 << s.lgK; int(sketch.NumRetained()) > most {
		// In the plain layout, the count is at 8, theta at 16 and the entries from 24.
		hashes := slices.Collect(sketch.All())
		plain := binary.LittleEndian.AppendUint64(must(sketch.MarshalBinary())[:8], uint64(most))
		plain[0] = 3
		plain = must(binary.Append(binary.LittleEndian.AppendUint64(plain, hashes[most]), binary.LittleEndian, hashes[:most]))
		sketch = must(theta.Decode(plain, theta.DefaultSeed))
	}
	return encodeTheta(sketch)
}

func (s *Theta) Write(out *vector.Vector, row int) { out.SetBytes(row, s.Bytes()) }

// encodeTheta has the headers of Java's library, where Go's differ.
func encodeTheta(sketch *theta.CompactSketch) []byte {
	if sketch.IsEmpty() {
		return []byte{1, 3, 3, 0, 0, 0x1e, 0, 0}
	}
	var buf bytes.Buffer
	encoder := theta.NewEncoder(&buf, true)
	must(0, encoder.Encode(sketch))
	if sketch.NumRetained() == 1 && !sketch.IsEstimationMode() {
		buf.Bytes()[flagsAt] = 0x3a
	} else if buf.Bytes()[0] == 3 {
		binary.LittleEndian.PutUint32(buf.Bytes()[12:], math.Float32bits(1)) // the rate of sampling
	}
	return buf.Bytes()
}

func invalidTheta() error {
	return sparkerr.New("THETA_INVALID_INPUT_SKETCH_BUFFER", "The bytes are not a theta sketch, such as `theta_sketch_agg` makes.")
}

var emptyTheta = NewTheta(DefaultLgK).result

func eachTheta(input *vector.Vector, from, to int, visit func(theta.Sketch) error) error {
	return eachSketch(input, from, to, invalidTheta, func(stored []byte) error {
		// Java writes no seed for an empty sketch, and the library wants one.
		const version, isEmpty = 1, 4
		if len(stored) == 8 && stored[version] == 3 && stored[flagsAt]&isEmpty != 0 {
			return visit(emptyTheta())
		} else if stored[version] == 4 && (stored[3] == 0 || stored[3] > 63) {
			return invalidTheta() // entries of no bits could be any number
		}
		sketch, err := theta.Decode(stored[:len(stored):len(stored)], theta.DefaultSeed)
		if err != nil || sketch.Theta64() == 0 {
			return invalidTheta()
		}
		return visit(sketch)
	})
}

// ThetaIntersection keeps what all of some stored sketches have seen.
type ThetaIntersection struct {
	common *theta.Intersection
	size   int
}

func (s *ThetaIntersection) AddRows(input *vector.Vector, from, to int) (int, error) {
	err := eachTheta(input, from, to, s.add)
	return s.size, err
}

func (s *ThetaIntersection) add(sketch theta.Sketch) error {
	if s.common == nil {
		s.common, s.size = theta.NewIntersection(), 256+32*int(sketch.NumRetained())
	}
	if s.common.Update(sketch) != nil {
		return invalidTheta()
	}
	return nil
}

func (s *ThetaIntersection) Merge(other kernel.RowState) (_ int, err error) {
	if common := other.(*ThetaIntersection).common; common != nil {
		err = s.add(must(common.OrderedResult()))
	}
	return s.size, err
}

// Bytes is nil if there was no sketch.
func (s *ThetaIntersection) Bytes() []byte {
	if s.common == nil {
		return nil
	}
	return encodeTheta(must(s.common.OrderedResult()))
}

func (s *ThetaIntersection) Write(out *vector.Vector, row int) {
	if s.common == nil {
		out.SetNull(row)
	} else {
		out.SetBytes(row, s.Bytes())
	}
}

// ThetaDifference returns the sketch of what a's sketch in a row has seen, and b's has not.
func ThetaDifference(a, b *vector.Vector, row int) (stored []byte, err error) {
	err = eachTheta(a, row, row+1, func(kept theta.Sketch) error {
		return eachTheta(b, row, row+1, func(removed theta.Sketch) error {
			stored = encodeTheta(must(theta.ANotB(kept, removed, theta.DefaultSeed, true)))
			return nil
		})
	})
	return stored, err
}

// EstimateTheta is EstimateHLL for a theta sketch.
func EstimateTheta(input *vector.Vector, row int) (n int64, err error) {
	err = eachTheta(input, row, row+1, func(sketch theta.Sketch) error {
		n = int64(math.Round(sketch.Estimate()))
		return nil
	})
	return n, err
}
