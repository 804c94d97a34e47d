// Package strict has functions that give the same bits as Java's StrictMath, which Spark calls.
//
// The methods and coefficients are those of fdlibm (Copyright (C) 1993, 2004 by Sun Microsystems,
// Inc. Permission to use, copy, modify, and distribute this software is freely granted, provided
// that this notice is preserved). A conversion round each product keeps the compiler from fusing it.
package strict

import "math"

const (
	ln2High = 6.93147180369123816490e-01
	ln2Low  = 1.90821492927058770002e-10
)

func highWord(x float64) int32 { return int32(math.Float64bits(x) >> 32) }

// step is one step of Horner's rule.
func step(c, x, rest float64) float64 { return c + float64(x*rest) }

// Exp returns e to the power of x.
func Exp(x float64) float64 {
	switch magnitude := highWord(math.Abs(x)); {
	case math.IsNaN(x):
		return x
	case x > 7.09782712893383973096e+02:
		return math.Inf(1)
	case x < -7.45133219101941108420e+02:
		return 0
	case magnitude < 0x3e300000:
		return 1 + x
	case magnitude <= 0x3fd62e42:
		c := expCorrection(x)
		return 1 - (float64(x*c)/(c-2) - x)
	case magnitude < 0x3ff0a2b2:
		return scaledExp(x, math.Copysign(1, x))
	}
	return scaledExp(x, math.Trunc(float64(1.44269504088896338700e+00*x)+math.Copysign(0.5, x)))
}

// scaledExp is Exp for an x that is close to k times ln 2.
func scaledExp(x, k float64) float64 {
	high, low := x-float64(k*ln2High), float64(k*ln2Low)
	r := high - low
	c := expCorrection(r)
	y := 1 - ((low - float64(r*c)/(2-c)) - high)
	if k < -1021 {
		return math.Ldexp(y, int(k)+1000) * 0x1p-1000
	}
	return math.Float64frombits(math.Float64bits(y) + uint64(int64(k)<<52))
}

func expCorrection(r float64) float64 {
	t := float64(r * r)
	return r - float64(t*step(1.66666666666666019037e-01, t, step(-2.77777777770155933842e-03, t,
		step(6.61375632143793436117e-05, t, step(-1.65339022054652515390e-06, t, 4.13813679705723846039e-08)))))
}

// Cosh returns the hyperbolic cosine of x.
func Cosh(x float64) float64 {
	x = math.Abs(x)
	switch magnitude := highWord(x); {
	case magnitude < 0x3fd62e43:
		t := math.Expm1(x)
		return 1 + float64(t*t)/(2*(1+t))
	case magnitude < 0x40360000:
		t := Exp(x)
		return float64(0.5*t) + 0.5/t
	case magnitude < 0x40862e42:
		return 0.5 * Exp(x)
	}
	w := Exp(0.5 * x)
	return 0.5 * w * w
}

// Log returns the natural logarithm of x.
func Log(x float64) float64 {
	if !(x > 0) || math.IsInf(x, 1) {
		return math.Log(x)
	}
	exponent := -1023
	if x < 0x1p-1022 {
		x, exponent = x*0x1p54, exponent-54
	}
	// The fraction is from the root of a half to the root of two.
	bits, mantissa := math.Float64bits(x), highWord(x)&0xfffff
	halved := uint64(mantissa+0x95f64) >> 20
	fraction := math.Float64frombits(bits&(1<<52-1) | (1023-halved)<<52)
	exponent += int(bits>>52 + halved)
	f, k := fraction-1, float64(exponent)
	high, low := float64(k*ln2High), float64(k*ln2Low)
	if (2+mantissa)&0xfffff < 3 {
		return high - ((float64(float64(f*f)*step(0.5, -0.33333333333333333, f)) - low) - f)
	}
	s := f / (2 + f)
	z := float64(s * s)
	w := float64(z * z)
	r := float64(z*step(6.666666666666735130e-01, w,
		step(2.857142874366239149e-01, w, step(1.818357216161805012e-01, w, 1.479819860511658591e-01)))) +
		float64(w*step(3.999999999940941908e-01, w, step(2.222219843214978396e-01, w, 1.531383769920937332e-01)))
	if 0x6147a <= mantissa && mantissa <= 0x6b851 {
		half := float64(0.5 * f * f)
		return high - ((half - step(low, s, half+r)) - f)
	}
	return high - ((float64(s*(f-r)) - low) - f)
}
