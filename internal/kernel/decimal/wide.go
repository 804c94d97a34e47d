package decimal

import (
	"math/bits"

	"github.com/holiman/uint256"

	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

// powers holds each power of ten that fits 256 bits.
var powers = func() (p [78]uint256.Int) {
	p[0].SetOne()
	for i := 1; i < len(p); i++ {
		p[i].Mul(&p[i-1], uint256.NewInt(10))
	}
	return p
}()

// wide is an intermediate result. It holds the product of any two decimals.
type wide struct {
	size     uint256.Int
	negative bool
}

func widen(n vector.Int128) wide {
	size := Abs(n)
	return wide{uint256.Int{size.Lo, uint64(size.Hi)}, n.Hi < 0}
}

// narrow returns the low 128 bits.
func (w wide) narrow() vector.Int128 {
	n := vector.Int128{Lo: w.size[0], Hi: int64(w.size[1])}
	if w.negative {
		return Neg(n)
	}
	return n
}

// shifted returns w*10^digits, and whether that fits.
func (w wide) shifted(digits int) (wide, bool) {
	switch {
	case digits == 0 || w.size.IsZero():
		return w, true
	case digits < 20 && w.size.IsUint64():
		w.size[1], w.size[0] = bits.Mul64(w.size[0], powers[digits][0])
		return w, true
	case digits >= len(powers):
		return w, false
	}
	_, overflow := w.size.MulOverflow(&w.size, &powers[digits])
	return w, !overflow
}

func (w wide) plus(v wide) wide {
	if w.negative == v.negative {
		w.size.Add(&w.size, &v.size)
		return w
	}
	if w.size.Lt(&v.size) {
		w, v = v, w
	}
	w.size.Sub(&w.size, &v.size)
	return w
}

// divide returns w/d for a positive d.
func (w wide) divide(d *uint256.Int, mode Rounding) wide {
	q := wide{negative: w.negative}
	var rest, lacking uint256.Int
	if w.size[3]|w.size[2] == 0 && d.IsUint64() && w.size[1] < d[0] {
		q.size[0], rest[0] = bits.Div64(w.size[1], w.size[0], d[0])
	} else {
		q.size.DivMod(&w.size, d, &rest)
	}
	if rest.IsZero() {
		return q
	}
	var away bool
	lacking.Sub(d, &rest)
	switch mode {
	case HalfUp:
		away = !rest.Lt(&lacking)
	case HalfEven:
		away = rest.Gt(&lacking) || rest == lacking && q.size[0]&1 == 1
	case Floor:
		away = w.negative
	case Ceiling:
		away = !w.negative
	case Down:
	}
	if away {
		q.size.AddUint64(&q.size, 1)
	}
	return q
}

// fit converts w, which has the given scale, to the type t.
func (w wide) fit(scale int, t types.Decimal) (vector.Int128, bool) {
	ok := true
	switch drop := scale - t.Scale; {
	case drop >= len(powers):
		return vector.Int128{}, true
	case drop > 0:
		w = w.divide(&powers[drop], HalfUp)
	case drop < 0:
		w, ok = w.shifted(-drop)
	}
	return w.narrow(), ok && w.size.Lt(&powers[t.Precision])
}
