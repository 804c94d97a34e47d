package ducksql

import (
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

// Opaque returns e, of type t, in a form that DuckDB's optimizer can conclude nothing from. DuckDB does
// not fold it, merge it with an equal expression, move a filter through it, or use its statistics.
// It costs a copy of each value.
func Opaque(e Expr, t types.Type) Expr {
	return &Kernel{KernelFunc: &KernelFunc{Name: "opaque", Run: passThrough, Result: t, Volatile: true}, Args: []Expr{e}}
}

func passThrough(args []*vector.Vector, out *vector.Vector) error {
	out.Copy(0, args[0], 0, out.Len)
	return nil
}
