package ir

import (
	"fmt"
	"hash/maphash"
)

var hashSeed = maphash.MakeSeed()

// Hash returns a number that is the same for expressions that are [Equal].
// It sums over the columns and literals, so that their order does not count.
func Hash(e Expr) (sum uint64) {
	for node := range Walk(e) {
		switch node := node.(type) {
		case *Ref:
			sum += maphash.Comparable(hashSeed, node.ID)
		case *Literal:
			sum += maphash.String(hashSeed, fmt.Sprint(node.Value))
		default:
		}
	}
	return sum
}
