package arith

import (
	"github.com/iskra-data/iskra/internal/kernel"
	"github.com/iskra-data/iskra/internal/vector"
)

// tightLoop adds, subtracts or multiplies a batch with no branch, and leaves it to general if any row may have overflowed.
//
//go:noinline
func tightLoop[T integer](op Op, general kernel.Func) kernel.Func {
	return func(args []*vector.Vector, out *vector.Vector) error {
		results := vector.Output[T](out)
		a, b := vector.Slice[T](args[0])[:len(results)], vector.Slice[T](args[1])[:len(results)]
		var overflows T // is negative after one
		switch op {
		case Add:
			for i := range results {
				sum := a[i] + b[i]
				results[i], overflows = sum, overflows|(a[i]^sum)&(b[i]^sum)
			}
		case Sub:
			for i := range results {
				difference := a[i] - b[i]
				results[i], overflows = difference, overflows|(a[i]^b[i])&(a[i]^difference)
			}
		default:
			// The largest operands bound every product.
			var sizeA, sizeB T
			for i := range results {
				results[i], sizeA, sizeB = a[i]*b[i], sizeA|max(a[i], ^a[i]), sizeB|max(b[i], ^b[i])
			}
			if bound := (float64(sizeA) + 1) * (float64(sizeB) + 1); bound >= 0x1p62 || float64(T(int64(bound))) != bound {
				overflows = -1
			}
		}
		if overflows < 0 {
			return general(args, out)
		}
		out.InheritNulls(args[0])
		out.InheritNulls(args[1])
		return nil
	}
}
