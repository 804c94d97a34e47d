package lower

import (
	"cmp"
	"slices"

	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/internal/sql/ir"
)

// maxRepeats bounds how many filters, and how many conjuncts of one, repeat a guard or get a SELECT of their own.
const maxRepeats = 16

type condition struct {
	sql ducksql.Expr
	// first is the conjunct that Spark evaluates on every row that has passed the conditions before.
	first ir.Expr
}

func sqlOf(conditions []condition) []ducksql.Expr {
	exprs := make([]ducksql.Expr, len(conditions))
	for i, c := range conditions {
		exprs[i] = c.sql
	}
	return exprs
}

// conditions lowers the conjuncts of a predicate as those that DuckDB pushes down and joins on.
//
// Spark stops at the first conjunct that is false, so `kind = 'n' AND CAST(v AS INT) > 0` never
// casts a word. DuckDB reorders them, so one that may fail repeats those before it in a CASE.
// A join's keys and bounds get no CASE, in which DuckDB would not find them.
func (s *step) conditions(parts []ir.Expr, below ir.Rel) []condition {
	parts = withSharedKeys(parts)
	keyed := slices.ContainsFunc(parts, ir.IsJoinKey)
	guarded := func(part ir.Expr) bool {
		return ir.Has(part, ir.MayFail) && !ir.Has(part, ir.HasSubquery) && !ir.IsJoinKey(part) && (keyed || !ir.IsJoinBound(part))
	}
	var earlier []ir.Expr
	if slices.ContainsFunc(parts, guarded) {
		earlier = filtersBelow(below, maxRepeats)
	}
	s.conditional++
	defer func() { s.conditional-- }()
	var lowered []condition
	// waiting is the first part that has been left to a later one.
	var waiting ir.Expr
	for i, part := range parts {
		var guards []ducksql.Expr
		s.joinsOnRange = !keyed && ir.IsJoinBound(part)
		first := cmp.Or(waiting, part)
		if guarded(part) {
			waiting = nil
			if onlyGuardsLater(parts, i, guarded) {
				waiting = first
				continue
			}
			s.filtering = part
			for _, guard := range slices.Concat(earlier, parts[:i]) {
				if canGuard(guard, part) {
					guards = append(guards, s.expr(guard))
				}
			}
		}
		s.filtering = part
		if ir.IsLogical(part) && len(ir.Args(part)) == 1 {
			s.filtering = ir.Args(part)[0]
		}
		sql := s.top(part)
		if isLongOr(part) {
			sql = ducksql.F("coalesce", sql, ducksql.Lit(false))
		}
		lowered = append(lowered, condition{inOrder(append(guards, sql)), first})
	}
	return lowered
}

// isLongOr reports whether e is an OR of so many ANDs that it must be hidden from DuckDB, which takes
// quadratic time to factor out what they ask of each column.
func isLongOr(e ir.Expr) bool {
	const maxBranches = 100
	branches := ir.Disjuncts(e)
	return len(branches) > maxBranches && slices.ContainsFunc(branches, func(branch ir.Expr) bool { return len(ir.Conjuncts(branch)) > 1 })
}

// onlyGuardsLater reports whether parts[i] need only be the guard of a later part, and so be evaluated once.
func onlyGuardsLater(parts []ir.Expr, i int, guarded func(ir.Expr) bool) bool {
	part := parts[i]
	// In sight of DuckDB, a leading `a + 1 > 5` can spare it reading.
	if !canGuard(part, part) || i == 0 && !ir.Has(part, ir.MayReject|ir.HasUDF) {
		return false
	}
	for j, later := range parts[i:] {
		switch {
		case !canGuard(later, part):
		case i < maxRepeats && readsFailingColumn(later):
			// That column's definition must come between the two.
			return false
		case j > 0 && guarded(later) && canGuard(part, later):
			return true
		}
	}
	return false
}

func readsFailingColumn(e ir.Expr) bool {
	for node := range ir.Walk(e) {
		if ref, ok := node.(*ir.Ref); ok && ir.Has(ref, ir.MayFail) {
			return true
		}
	}
	return false
}

func canGuard(guard, part ir.Expr) bool {
	// A guard from another table would keep the conjunct above the join, where Spark too pushes it down.
	return !ir.Has(guard, ir.HasSubquery|ir.Volatile) && guard.Facts().Sources&^part.Facts().Sources == 0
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

// filtersBelow returns the conjuncts of the n nearest filters on each path below rel, as far down as
// DuckDB can push another.
func filtersBelow(rel ir.Rel, n int) []ir.Expr {
	for n > 0 {
		switch r := ir.Unwrap(rel).(type) {
		case *ir.Filter:
			own, input := adjacentFilters(r)
			return append(filtersBelow(input, n-1), own...)
		case *ir.Extend, *ir.Sort, *ir.Generate:
			rel = ir.Inputs(r)[0]
		case *ir.Join:
			var found []ir.Expr
			if r.Type.FiltersLeft() {
				found = filtersBelow(r.Left, n)
			}
			if r.Type.FiltersRight() {
				found = append(found, filtersBelow(r.Right, n)...)
			}
			return found
		default:
			return nil
		}
	}
	return nil
}

// withSharedKeys returns parts, and ahead of each OR that DuckDB cannot see into, the join keys that all its branches have.
// Spark evaluates those first, so this decides on which rows the OR can fail. It also lets DuckDB join on them.
func withSharedKeys(parts []ir.Expr) (all []ir.Expr) {
	for _, part := range parts {
		if branches := ir.Disjuncts(part); len(branches) > 1 && (ir.Has(part, ir.MayFail) || isLongOr(part)) {
			all = append(all, sharedKeys(branches)...)
		}
		all = append(all, part)
	}
	return all
}

// sharedKeys returns the join keys that all branches have.
func sharedKeys(branches []ir.Expr) []ir.Expr {
	keys := slices.DeleteFunc(ir.Conjuncts(branches[0]), func(e ir.Expr) bool { return !ir.IsJoinKey(e) })
	for _, branch := range branches[1:] {
		own := ir.Conjuncts(branch)
		keys = slices.DeleteFunc(keys, func(key ir.Expr) bool {
			return !slices.ContainsFunc(own, func(e ir.Expr) bool { return ir.Equal(key, e) })
		})
	}
	return keys
}
