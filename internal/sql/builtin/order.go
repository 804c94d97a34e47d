package builtin

import (
	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/types"
)

// OrderKey returns a value that DuckDB sorts as Spark sorts e, of type t. A null inside an array
// or a struct is least in Spark and greatest in DuckDB, so each part that may be null gets a flag before it.
func OrderKey(e ducksql.Expr, t types.Type) ducksql.Expr {
	if !mayNestNull(t) {
		return e
	}
	flagged := func(part ducksql.Expr, t types.Type) ducksql.Expr {
		return ducksql.Pack(ducksql.T("$1 IS NOT NULL", part), OrderKey(part, t))
	}
	switch t := t.(type) {
	case *types.Array:
		return listTransform(e, func(x ducksql.Expr) ducksql.Expr { return flagged(x, t.Elem) })
	case *types.Struct:
		return ducksql.Let(e, func(e ducksql.Expr) ducksql.Expr {
			fields := make([]ducksql.Expr, len(t.Fields))
			for i, f := range t.Fields {
				fields[i] = flagged(ducksql.Field(e, i), f.Type)
			}
			return ducksql.When(ducksql.T("$1 IS NOT NULL", e), ducksql.Pack(fields...))
		})
	default:
	}
	return e
}

// aggregateOrder returns the ORDER BY of an aggregate. It leaves out constants, which DuckDB refuses.
func aggregateOrder(keys ...OrderArg) []ducksql.Order {
	var orders []ducksql.Order
	for _, key := range keys {
		if key.Fold == nil {
			orders = append(orders,
				ducksql.Order{Expr: OrderKey(key.SQL, key.Type), Descending: key.Descending, NullsFirst: key.NullsFirst})
		}
	}
	return orders
}
