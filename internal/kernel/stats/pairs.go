package stats

import (
	"encoding/binary"
	"slices"

	"github.com/iskra-data/iskra/internal/kernel"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

// The fields of the result of PairFold. A sum is that of the products of the distances from the means.
const (
	Count = iota
	MeanY
	MeanX
	SumYY
	SumXX
	SumXY
	pairFields
)

// pairs is updated as Spark updates its own, by Welford's method. The conversions forbid fused multiply-adds.
type pairs [pairFields]float64

func (p *pairs) add(y, x float64) {
	p[Count]++
	dy, dx := y-p[MeanY], x-p[MeanX]
	p[MeanY] += dy / p[Count]
	p[MeanX] += dx / p[Count]
	p[SumYY] += float64(dy * (y - p[MeanY]))
	p[SumXX] += float64(dx * (x - p[MeanX]))
	p[SumXY] += float64(dy * (x - p[MeanX]))
}

func (p *pairs) merge(other *pairs) {
	if p[Count] == 0 {
		*p = *other
		return
	} else if other[Count] == 0 {
		return
	}
	n := p[Count] + other[Count]
	dy, dx, weight := other[MeanY]-p[MeanY], other[MeanX]-p[MeanX], p[Count]*other[Count]/n
	p[MeanY] += dy / n * other[Count]
	p[MeanX] += dx / n * other[Count]
	p[SumYY] += other[SumYY] + dy*dy*weight
	p[SumXX] += other[SumXX] + dx*dx*weight
	p[SumXY] += other[SumXY] + dy*dx*weight
	p[Count] = n
}

func doubles(n int) types.Type {
	return types.StructOf(slices.Repeat([]types.Field{{Type: types.Double, Nullable: true}}, n)...)
}

// PairFold takes structs of y and x, skips those with a null, and gives a struct of doubles, or null for no pairs.
var PairFold = &kernel.Fold{
	Name: "pairs", Input: doubles(2), Result: doubles(pairFields), Size: binary.Size(pairs{}),
	Add: func(states vector.States, input *vector.Vector) {
		y, x := input.Children[0], input.Children[1]
		ys, xs := vector.Slice[float64](y), vector.Slice[float64](x)
		for i := range states {
			if !y.IsNull(i) && !x.IsNull(i) {
				vector.State[pairs](states, i).add(ys[i], xs[i])
			}
		}
	},
	Merge: func(into, from vector.States) {
		for i := range into {
			vector.State[pairs](into, i).merge(vector.State[pairs](from, i))
		}
	},
	Finish: func(states vector.States, out *vector.Vector, offset int) {
		for field, child := range out.Children {
			results := vector.Output[float64](child)[offset:]
			for i := range states {
				results[i] = vector.State[pairs](states, i)[field]
			}
		}
		for i := range states {
			if vector.State[pairs](states, i)[Count] == 0 {
				out.SetNull(offset + i)
			}
		}
	},
}
