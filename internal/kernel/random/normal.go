package random

import "math"

// pairsPerMark is the distance between remembered states.
const pairsPerMark = 64

// Normal is a sequence of standard normal numbers. The polar method makes them in pairs and rejects
// some draws, so no jump can find a row: it walks the sequence once, and remembers states on the way.
type Normal struct{ marks *marks[State] }

// NewNormal returns the sequence that starts at first.
func NewNormal(first State) *Normal {
	return &Normal{newMarks(first, pairsPerMark, func(s *State) { s.point() })}
}

// point draws a point inside the unit circle, with its squared distance from the centre.
func (s *State) point() (xy [2]float64, square float64) {
	for square == 0 || square >= 1 {
		xy = [2]float64{2*s.Double() - 1, 2*s.Double() - 1}
		square = float64(xy[0]*xy[0]) + float64(xy[1]*xy[1]) // the conversions forbid a fused multiply-add
	}
	return xy, square
}

// Reader returns the function from a row to its number, for one thread.
func (n *Normal) Reader() func(row int64) float64 {
	var state State
	var xy [2]float64
	var square float64
	drawn := int64(math.MaxInt64) // the pair that xy holds
	return func(row int64) float64 {
		pair := row / 2
		if pair < drawn || pair-drawn > pairsPerMark {
			state, drawn = n.marks.at(pair/pairsPerMark), pair-pair%pairsPerMark-1
		}
		for ; drawn < pair; drawn++ {
			xy, square = state.point()
		}
		return xy[row%2] * math.Sqrt(-2*math.Log(square)/square)
	}
}
