package lower

import (
	"slices"

	"github.com/iskra-data/iskra/internal/ducksql"
	"github.com/iskra-data/iskra/internal/ir"
	"github.com/iskra-data/iskra/internal/plan"
)

func (l *lowerer) extend(rel *ir.Extend, r request) (*block, error) {
	s := l.newStep(r)
	var reversed []def
	for _, d := range slices.Backward(rel.Defs) {
		if s.need.has(column(d.Column)) {
			s.ahead = nil
			sql := s.top(d.Expr)
			slices.Reverse(s.ahead)
			reversed = append(append(reversed, def{column(d.Column), sql}), s.ahead...)
		}
	}
	slices.Reverse(reversed)
	s.ahead = reversed
	return s.input(rel.Input)
}

func (l *lowerer) filter(rel *ir.Filter, r request) (*block, error) {
	s := l.newStep(r)
	where := s.conditions(rel.Condition, rel.Input)
	l.notePruning(rel.Input, ir.Conjuncts(rel.Condition))
	b, err := s.input(rel.Input)
	if err != nil {
		return nil, err
	}
	var used idSet
	for _, e := range where {
		for c := range l.columnsIn(e) {
			used.add(c)
		}
	}
	if slices.ContainsFunc(b.defs, func(d def) bool { return used.has(d.column) }) {
		b = l.flat(b, s.need)
	}
	b.where, b.sorted = append(b.where, where...), nil
	return b, nil
}

// conditions lowers a predicate as the conjuncts that DuckDB pushes down and joins on.
//
// Spark stops at the first conjunct that is false, so `kind = 'n' AND CAST(v AS INT) > 0` never
// casts a word. DuckDB reorders them, so one that may fail repeats those before it in a CASE.
func (s *step) conditions(predicate ir.Expr, below ir.Rel) []ducksql.Expr {
	parts := withSharedKeys(ir.Conjuncts(predicate))
	keyed := slices.ContainsFunc(parts, isJoinKey)
	var earlier []ir.Expr
	if below != nil && ir.Has(predicate, ir.MayFail) {
		earlier = established(below, maxGuards)
	}
	s.conditional++
	defer func() { s.conditional-- }()
	var lowered []ducksql.Expr
	for i, part := range parts {
		var guards []ducksql.Expr
		s.joinsOnRange = !keyed && isJoinBound(part)
		for _, guard := range slices.Concat(earlier, parts[max(0, i-maxGuards):i]) {
			if !s.joinsOnRange && needsGuard(part, guard) {
				guards = append(guards, s.expr(guard))
			}
		}
		if s.filtering = part; ir.IsLogical(part) && len(ir.Args(part)) == 1 {
			s.filtering = ir.Args(part)[0]
		}
		lowered = append(lowered, inOrder(append(guards, s.top(part))))
	}
	return lowered
}

// inOrder returns the conjunction of conditions, each evaluated only where those before it hold.
func inOrder(conditions []ducksql.Expr) ducksql.Expr {
	last := len(conditions) - 1
	if last == 0 {
		return conditions[0]
	}
	var branches []ducksql.Expr
	for _, guard := range conditions[:last] {
		branches = append(branches, ducksql.T("$1 IS NOT TRUE", guard), ducksql.Lit(false))
	}
	return ducksql.When(append(branches, conditions[last])...)
}

// maxGuards keeps a long chain of filters linear in size.
const maxGuards = 16

func needsGuard(part, guard ir.Expr) bool {
	if !ir.Has(part, ir.MayFail) || ir.Has(part, ir.HasSubquery) || ir.Has(guard, ir.HasSubquery|ir.Volatile) || isJoinKey(part) {
		return false
	}
	// A guard from another table would keep the conjunct above the join, where Spark too pushes it down.
	return guard.Facts().Sources&^part.Facts().Sources == 0
}

// established returns up to n of the nearest conjuncts that filters have applied to rel's rows,
// as far down as DuckDB can push another.
func established(rel ir.Rel, n int) []ir.Expr {
	for n > 0 {
		switch r := ir.Unwrap(rel).(type) {
		case *ir.Filter:
			own := ir.Conjuncts(r.Condition)
			own = own[max(0, len(own)-n):]
			return append(established(r.Input, n-len(own)), own...)
		case *ir.Extend, *ir.Sort, *ir.Generate:
			rel = ir.Inputs(r)[0]
		case *ir.Join:
			var found []ir.Expr
			if r.Type != plan.RightJoin && r.Type != plan.FullJoin {
				found = established(r.Left, n)
			}
			if r.Type == plan.InnerJoin || r.Type == plan.CrossJoin || r.Type == plan.RightJoin {
				found = append(found, established(r.Right, n-len(found))...)
			}
			return found
		default:
			return nil
		}
	}
	return nil
}
