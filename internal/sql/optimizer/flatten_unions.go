package optimizer

import "github.com/iskra-data/iskra/internal/sql/ir"

// flattenUnions makes a chain of UNION ALL one step, so that later rules see all its operands side by side.
func flattenUnions(_ *optimizer, rel ir.Rel) ir.Rel {
	union, ok := rel.(*ir.SetOp)
	if !ok {
		return nil
	}
	operands := ir.Operands(union)
	if len(operands) == len(union.Operands) {
		return nil
	}
	union.Operands = operands
	return union
}
