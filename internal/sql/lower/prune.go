package lower

import (
	"slices"

	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/internal/sql/ir"
)

// notePruning records, for the scans below rel, conjuncts that rel's rows have to meet.
func (l *lowerer) notePruning(rel ir.Rel, conjuncts []ir.Expr) {
	switch r := ir.Unwrap(rel).(type) {
	case *ir.Scan:
		l.pruning[r] = append(slices.Clip(conjuncts), l.pruning[r]...)
	case *ir.Filter:
		if !ir.Has(r.Condition, ir.Volatile) {
			l.notePruning(r.Input, conjuncts)
		}
	case *ir.Extend:
		if !slices.ContainsFunc(r.Defs, func(d ir.Def) bool { return ir.Has(d.Expr, ir.Volatile) }) {
			l.notePruning(r.Input, conjuncts)
		}
	case *ir.Sort:
		l.notePruning(r.Input, conjuncts)
	case *ir.Generate:
		l.notePruning(r.Input, conjuncts)
	case *ir.Join:
		if r.Type != plan.RightJoin && r.Type != plan.FullJoin {
			l.notePruning(r.Left, conjuncts)
		}
		if r.Type == plan.InnerJoin || r.Type == plan.CrossJoin || r.Type == plan.RightJoin {
			l.notePruning(r.Right, conjuncts)
		}
	case *ir.SetOp:
		if isUnionAll(r) {
			l.pruneOperands(r, conjuncts)
		}
	default:
	}
}

// pruneOperands restates conjuncts in the columns of each operand of a union.
func (l *lowerer) pruneOperands(union *ir.SetOp, conjuncts []ir.Expr) {
	for _, operand := range ir.Operands(union) {
		own := map[ir.ID]*ir.Ref{}
		for i, c := range union.Columns {
			own[c.ID] = operand.Columns[i]
		}
		restated := make([]ir.Expr, len(conjuncts))
		for i, conjunct := range conjuncts {
			restated[i] = ir.Substitute(conjunct, own)
		}
		l.notePruning(operand.Rel, restated)
	}
}

// partitionFilter returns the Filter of the source.ScanRequest for rel.
func (l *lowerer) partitionFilter(rel *ir.Scan) func([]ducksql.Expr) []ducksql.Expr {
	conjuncts := l.pruning[rel]
	delete(l.pruning, rel)
	return func(columns []ducksql.Expr) []ducksql.Expr {
		known := map[ducksql.Expr]ducksql.Expr{}
		for i, e := range columns {
			known[column(rel.Columns[i])] = e
		}
		var conditions []ducksql.Expr
	next:
		for _, conjunct := range conjuncts {
			if ir.Has(conjunct, ir.Volatile|ir.HasSubquery|ir.HasUDF) {
				continue
			}
			for e := range ir.Walk(conjunct) {
				if ref, ok := e.(*ir.Ref); ok && known[column(ref)] == nil {
					continue next
				}
			}
			s := l.newStep(request{})
			s.conditional++
			if sql := s.expr(conjunct); s.err == nil && s.ahead == nil {
				conditions = append(conditions, ducksql.Substitute(sql, func(leaf ducksql.Expr) ducksql.Expr { return known[leaf] }))
			}
		}
		if conditions == nil {
			return nil
		}
		return []ducksql.Expr{inOrder(conditions)}
	}
}
