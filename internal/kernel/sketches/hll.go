package sketches

import (
	"cmp"
	"encoding/binary"
	"math"

	"github.com/apache/datasketches-go/hll"

	"github.com/iskra-data/iskra/internal/kernel"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/sparkerr"
)

// The layout of a stored sketch.
const (
	lgKAt, flagsAt, modeAt                    = 3, 5, 7
	setCountAt, exceptionCountAt, registersAt = 8, 36, 40
	hasList, hasSet, hasRegisters             = 0, 1, 2
	needsRebuild                              = 32
)

// DefaultLgK is the logarithm of the usual number of registers, and of entries in a theta sketch.
const DefaultLgK = 12

// HLL counts values.
type HLL struct{ sketch hll.HllSketch }

// NewHLL returns a sketch of 2^lgK registers.
func NewHLL(lgK int) *HLL { return &HLL{must(hll.NewHllSketch(lgK, hll.TgtHllTypeHll8))} }

func (s *HLL) AddRows(input *vector.Vector, from, to int) (int, error) {
	updater{s.sketch.UpdateInt64, s.sketch.UpdateSlice}.add(input, from, to)
	return s.size(), nil
}

func (s *HLL) size() int { return 256 + s.sketch.GetUpdatableSerializationBytes() }

func (s *HLL) Merge(other kernel.RowState) (int, error) {
	union := must(hll.NewUnion(s.sketch.GetLgConfigK()))
	for _, sketch := range []hll.HllSketch{s.sketch, other.(*HLL).sketch} {
		if err := union.UpdateSketch(sketch); err != nil {
			return 0, err
		}
	}
	s.sketch = must(union.GetResult(hll.TgtHllTypeHll8))
	return s.size(), nil
}

func (s *HLL) Bytes() []byte                     { return must(s.sketch.ToUpdatableSlice()) }
func (s *HLL) Write(out *vector.Vector, row int) { out.SetBytes(row, s.Bytes()) }

// HLLUnion merges stored sketches.
type HLLUnion struct {
	// AnySize lets them differ in their number of registers.
	AnySize bool
	// LgK is the most that the result has. If 0, it is that of the first sketch.
	LgK   int
	union hll.Union
}

func invalidHLL() error {
	return sparkerr.New("HLL_INVALID_INPUT_SKETCH_BUFFER", "The bytes are not an HLL sketch, such as `hll_sketch_agg` makes.")
}

func eachHLL(input *vector.Vector, from, to int, visit func(hll.HllSketch) error) error {
	return eachSketch(input, from, to, invalidHLL, func(stored []byte) error {
		if !plausible(stored) {
			return invalidHLL()
		}
		sketch, err := hll.NewHllSketchFromSlice(stored[:len(stored):len(stored)], true)
		if err != nil {
			return invalidHLL()
		}
		return visit(sketch)
	})
}

// plausible checks the sizes of tables, which the library would allocate unchecked.
func plausible(stored []byte) bool {
	var count uint32
	switch stored[modeAt] & 3 {
	case hasList:
	case hasSet:
		count = binary.LittleEndian.Uint32(stored[setCountAt:])
	case hasRegisters:
		count = binary.LittleEndian.Uint32(stored[exceptionCountAt:])
	default:
		return false
	}
	lgK, lgTable := stored[lgKAt], stored[lgKAt+1]
	return lgK >= 4 && lgK <= 21 && lgTable <= max(lgK, 5) && int(count) <= len(stored)/4
}

// LgKOf returns the size of a stored sketch, if it is valid.
func LgKOf(stored []byte) int {
	if len(stored) <= lgKAt {
		return DefaultLgK
	}
	return min(max(int(stored[lgKAt]), 4), 21)
}

func (u *HLLUnion) AddRows(input *vector.Vector, from, to int) (int, error) {
	err := eachHLL(input, from, to, u.add)
	return u.size(), err
}

func (u *HLLUnion) size() int {
	if u.union == nil {
		return 64
	}
	return 256 + u.union.GetUpdatableSerializationBytes()
}

func (u *HLLUnion) add(sketch hll.HllSketch) error {
	lgK := sketch.GetLgConfigK()
	if u.union == nil {
		u.union = must(hll.NewUnion(cmp.Or(u.LgK, lgK)))
	}
	if own := u.union.GetLgConfigK(); lgK != own && !u.AnySize {
		return sparkerr.New("HLL_UNION_DIFFERENT_LG_K",
			"The sketches have the sizes %d and %d. To merge them, set allowDifferentLgConfigK to true.", own, lgK)
	} else if lgK < own && sketch.GetCurMode() == hasRegisters {
		earlier := must(u.union.GetResult(hll.TgtHllTypeHll8))
		u.union = must(hll.NewUnion(lgK))
		if err := u.add(earlier); err != nil {
			return err
		}
	} else if lgK > own && sketch.GetCurMode() == hasRegisters {
		sketch = fold(sketch, own)
	}
	if u.union.UpdateSketch(sketch) != nil {
		return invalidHLL()
	}
	return nil
}

// fold returns the sketch that fewer registers would have given. The library's union cannot yet do that.
func fold(sketch hll.HllSketch, lgK int) hll.HllSketch {
	stored := must(must(sketch.CopyAs(hll.TgtHllTypeHll8)).ToUpdatableSlice())
	registers, n := stored[registersAt:], 1<<lgK
	for i, value := range registers {
		registers[i%n] = max(registers[i%n], value)
	}
	stored[lgKAt], stored[flagsAt] = byte(lgK), stored[flagsAt]|needsRebuild
	return must(hll.NewHllSketchFromSlice(stored[:registersAt+n], true))
}

func (u *HLLUnion) Merge(other kernel.RowState) (_ int, err error) {
	if union := other.(*HLLUnion).union; union != nil {
		err = u.add(must(union.GetResult(hll.TgtHllTypeHll8)))
	}
	return u.size(), err
}

func (u *HLLUnion) Bytes() []byte {
	if u.union == nil {
		return NewHLL(DefaultLgK).Bytes()
	}
	return must(u.union.ToUpdatableSlice())
}

func (u *HLLUnion) Write(out *vector.Vector, row int) { out.SetBytes(row, u.Bytes()) }

// EstimateHLL returns about how many distinct values the sketch in a row has seen.
func EstimateHLL(input *vector.Vector, row int) (n int64, err error) {
	err = eachHLL(input, row, row+1, func(sketch hll.HllSketch) error {
		n = int64(math.Round(must(sketch.GetEstimate())))
		return nil
	})
	return n, err
}
