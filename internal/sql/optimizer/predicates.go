package optimizer

import (
	"github.com/iskra-data/iskra/internal/sql/builtin"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/sql/ir"
	"github.com/iskra-data/iskra/internal/table"
	"github.com/iskra-data/iskra/types"
)

// This file restates a condition as the predicates that a table can check against its statistics.

// comparisons has the predicate that each function of a column and constants stands for.
var comparisons = map[string]table.Op{
	"=": table.In, "<=>": table.In, "in": table.In, "isnull": table.IsNull, "isnotnull": table.IsNotNull,
	"<": table.Less, "<=": table.LessOrEqual, ">": table.Greater, ">=": table.GreaterOrEqual,
}

// mirrored has the name of each comparison with its operands swapped.
var mirrored = map[string]string{"=": "=", "<=>": "<=>", "<": ">", "<=": ">=", ">": "<", ">=": "<="}

// predicatesOf returns what a call says of a column of the table, or nil. indexOf finds a column there.
func predicatesOf(call *ir.Call, indexOf func(*ir.Ref) int) (predicates []table.Predicate) {
	name, args := call.Bound.Func.Name, call.Args
	if name == "between" {
		for i, comparison := range []string{">=", "<="} {
			if half, err := ir.Bind(&builtin.Call{Name: comparison, Conf: call.Bound.Conf}, args[0], args[1+i]); err == nil {
				predicates = append(predicates, predicatesOf(half, indexOf)...)
			}
		}
		return predicates
	}
	if mirrored[name] != "" && !ir.Has(args[0], ir.Varies) {
		name, args = mirrored[name], []ir.Expr{args[1], args[0]}
	}
	op, ok := comparisons[name]
	if !ok {
		return nil
	}
	ref, ok := withoutWidening(args[0]).(*ir.Ref)
	if !ok || indexOf(ref) < 0 {
		return nil
	}
	values := make([]any, len(args)-1)
	for i, arg := range args[1:] {
		values[i], _ = ir.Constant(arg)
		if values[i] == nil || !types.Equal(ir.TypeOf(arg), ir.TypeOf(args[0])) {
			return nil
		}
	}
	return []table.Predicate{{Column: indexOf(ref), Op: op, Values: values}}
}

// withoutWidening looks through the cast that compares an int column with a bigint, or the like.
// It changes no stored number.
func withoutWidening(e ir.Expr) ir.Expr {
	cast, ok := e.(*ir.Call)
	if !ok || !cast.Implicit {
		return e
	}
	from := ir.TypeOf(cast.Args[0])
	narrow, isDecimal := from.(types.Decimal)
	wide, toDecimal := cast.Type.(types.Decimal)
	widens := isDecimal && toDecimal && narrow.Scale == wide.Scale && narrow.Precision <= wide.Precision ||
		coerce.IsIntegral(from) && coerce.IsIntegral(cast.Type) && from.(types.Atomic) <= cast.Type.(types.Atomic)
	if widens {
		return cast.Args[0]
	}
	return e
}
