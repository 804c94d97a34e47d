package arith

import (
	"github.com/iskra-data/iskra/internal/kernel"
	"github.com/iskra-data/iskra/internal/kernel/cast"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

type integer interface{ int8 | int16 | int32 | int64 }

// Integer returns the kernel of op, which is not Div, on two integers of type t.
func Integer(op Op, t types.Type, mode cast.Mode) kernel.Func {
	switch t {
	case types.Byte:
		return binary[int8](op, t, mode)
	case types.Short:
		return binary[int16](op, t, mode)
	case types.Int:
		return binary[int32](op, t, mode)
	}
	return binary[int64](op, t, mode)
}

// wrapping returns op as Java computes it, and whether that is the true result.
func wrapping[T integer](op Op) func(a, b T) (T, bool) {
	switch op {
	case Add:
		return func(a, b T) (T, bool) { return a + b, (a^(a+b))&(b^(a+b)) >= 0 }
	case Sub:
		return func(a, b T) (T, bool) { return a - b, (a^b)&(a^(a-b)) >= 0 }
	case Mul:
		return func(a, b T) (T, bool) { return a * b, multiply(int64(a), int64(b)) == vector.Int128From(int64(a*b)) }
	case Quot:
		return func(a, b T) (T, bool) { return a / b, b != -1 || a >= 0 || -a > 0 }
	case Rem:
		return func(a, b T) (T, bool) { return a % b, true }
	case Div, Pmod:
	}
	return pmod[T]
}

func pmod[T integer](a, b T) (T, bool) {
	switch r := a % b; {
	case r >= 0:
		return r, true
	case isNarrow[T]():
		// Java adds the narrow types as ints, so their sum does not wrap around.
		return T((int32(r) + int32(b)) % int32(b)), true
	default:
		return (r + b) % b, true
	}
}

func binary[T integer](op Op, t types.Type, mode cast.Mode) kernel.Func {
	if op.Divides() {
		return rowByRow[T](op, t, mode)
	}
	return tightLoop[T](op, rowByRow[T](op, t, mode))
}

func rowByRow[T integer](op Op, t types.Type, mode cast.Mode) kernel.Func {
	apply, divides := wrapping[T](op), op.Divides()
	return func(args []*vector.Vector, out *vector.Vector) error {
		a, b, results := vector.Slice[T](args[0]), vector.Slice[T](args[1]), vector.Output[T](out)
		out.InheritNulls(args[0])
		out.InheritNulls(args[1])
		for i := range results {
			var exact bool
			if byZero := divides && b[i] == 0; !byZero {
				results[i], exact = apply(a[i], b[i])
				if exact || mode == cast.Legacy {
					continue
				}
			}
			switch {
			case mode != cast.ANSI || out.IsNull(i):
				out.SetNull(i)
			case divides && b[i] == 0:
				return op.ByZero(mode)
			default:
				return binaryOverflow(op, t, int64(a[i]), int64(b[i]))
			}
		}
		vector.Commit(out, results)
		return nil
	}
}

func binaryOverflow(op Op, t types.Type, a, b int64) error {
	condition := sparkerr.Condition("ARITHMETIC_OVERFLOW")
	if t == types.Byte || t == types.Short {
		condition = "BINARY_ARITHMETIC_OVERFLOW"
	}
	return sparkerr.New(condition, "%d %s %d overflows %s. Use a wider type or a try_ function, "+ansiAdvice, a, op, b, types.SQL(t))
}

// Negate returns the kernel that negates an integer of type t, or with abs only a negative one.
func Negate(t types.Type, abs bool, mode cast.Mode) kernel.Func {
	switch t {
	case types.Byte:
		return negate[int8](t, abs, mode)
	case types.Short:
		return negate[int16](t, abs, mode)
	case types.Int:
		return negate[int32](t, abs, mode)
	}
	return negate[int64](t, abs, mode)
}

func negate[T integer](t types.Type, abs bool, mode cast.Mode) kernel.Func {
	return kernel.Try1(func(n T) (T, error) {
		switch {
		case n >= 0 && abs:
			return n, nil
		case n < 0 && -n < 0 && mode == cast.ANSI:
			return n, sparkerr.New("ARITHMETIC_OVERFLOW", "-(%d) overflows %s. Use a wider type, "+ansiAdvice, n, types.SQL(t))
		}
		return -n, nil
	})
}

// isNarrow reports whether T has fewer than 32 bits.
func isNarrow[T integer]() bool {
	bit := int32(1 << 16)
	return T(bit) == 0
}
