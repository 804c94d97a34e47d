package analyzer

import (
	"slices"

	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/sql/ir"
	"github.com/iskra-data/iskra/sparkerr"
)

func (a *analyzer) join(r *plan.Join, e env) (*scope, error) {
	if r.Match != nil {
		return a.asOfJoin(r, e)
	}
	before, start := e.correlations(), e.outerUses()
	left, err := a.relation(r.Left, e)
	if err != nil {
		return nil, err
	}
	if r.Lateral {
		if s, err := (&resolver{analyzer: a, env: e, in: left}).lateralUserTable(r); s != nil || err != nil {
			return s, err
		}
	}
	node := &ir.Join{Left: left.rel, Type: r.Type}
	var right *scope
	between, volatiles := e.correlations(), a.volatiles
	if r.Lateral {
		right, node.Lateral, err = (&resolver{analyzer: a, env: e, in: left}).correlated(r.Right)
	} else {
		right, err = a.relation(r.Right, e)
	}
	if err == nil {
		err = checkJoinSides(r.Type, between > before, e.correlations() > between)
	}
	if err == nil && r.Lateral && a.volatiles > volatiles && new(ir.Deriver).Of(left.rel).MaxRows > 1 {
		err = unsupportedSubquery("NON_DETERMINISTIC_LATERAL_SUBQUERIES",
			"A lateral subquery must be deterministic, unless it is joined to a single row.")
	}
	if err != nil {
		return nil, err
	}
	node.Right = right.rel
	sides := []*scope{left, right}
	if r.Natural || len(r.Using) > 0 {
		return a.joinUsing(r, node, left, right)
	}
	if r.On != nil {
		both := &scope{columns: slices.Concat(left.columns, right.columns), hidden: slices.Concat(left.hidden, right.hidden), inputs: sides}
		x := &resolver{analyzer: a, env: e, in: both, sides: sides, clause: "a join's condition"}
		mark := e.outerUses()
		if node.On, err = x.condition(r.On, "JOIN_CONDITION_IS_NOT_BOOLEAN_TYPE"); err != nil {
			return nil, err
		}
		e.listFirst(start, mark)
		if err := firstError(checkJoinCondition(node.On, r.Lateral), checkJoinSubqueries(node.On, left, right)); err != nil {
			return nil, r.On.Where().Blame(err)
		}
		if r.Lateral {
			a.hoistSubqueries(node)
		}
	}
	l, rt := joinSides(r.Type, left, right)
	return bothSides(node, l, rt, sides), nil
}

func bothSides(node *ir.Join, left, right scope, inputs []*scope) *scope {
	return &scope{rel: node, columns: slices.Concat(left.columns, right.columns),
		hidden: nearest(left.hidden, right.hidden), inputs: inputs}
}

// hoistSubqueries computes the condition's subqueries on the left side. DuckDB allows none in that of a lateral join.
func (a *analyzer) hoistSubqueries(join *ir.Join) {
	left := extension{analyzer: a}
	var hoist func(ir.Expr) ir.Expr
	hoist = func(e ir.Expr) ir.Expr {
		if _, ok := e.(*ir.Subquery); ok {
			return left.asRef(e)
		}
		return ir.MapArgs(e, hoist)
	}
	join.On = hoist(join.On)
	join.Left = left.on(join.Left)
}

// nearest joins lists of hidden columns, up to a limit: a chain of self-joins doubles them at each step.
func nearest(lists ...[]*column) []*column {
	const maxHidden = 1000
	all := slices.Concat(lists...)
	return all[:min(len(all), maxHidden)]
}

func checkJoinCondition(on ir.Expr, lateral bool) error {
	if ir.Has(on, ir.Volatile) && lateral {
		return unsupportedSubquery("LATERAL_JOIN_CONDITION_NON_DETERMINISTIC",
			"A lateral join's condition must be deterministic: %q.", ir.Text(on))
	} else if ir.Has(on, ir.Volatile) {
		return sparkerr.New("INVALID_NON_DETERMINISTIC_EXPRESSIONS", "A join's condition must be deterministic: %q.", ir.Text(on))
	}
	if err := forbid(on, notScalar, "a join's condition"); err != nil || !lateral {
		return err
	}
	return forbidSubqueries(on, "a lateral join's condition")
}

// joinSides returns the columns that each side gives to the join's result.
func joinSides(t plan.JoinType, left, right *scope) (l, r scope) {
	l, r = scope{columns: left.columns, hidden: left.hidden}, scope{columns: right.columns, hidden: right.hidden}
	if t == plan.RightJoin || t == plan.FullJoin {
		l = scope{columns: mapColumns(l.columns, nullable), hidden: mapColumns(l.hidden, nullable)}
	}
	if t == plan.LeftJoin || t == plan.FullJoin {
		r = scope{columns: mapColumns(r.columns, nullable), hidden: mapColumns(r.hidden, nullable)}
	}
	if t == plan.SemiJoin || t == plan.AntiJoin {
		r = scope{}
	}
	return l, r
}

// joinUsing shows each key once, first. Each side's own key stays within reach of a qualified name.
func (a *analyzer) joinUsing(r *plan.Join, node *ir.Join, left, right *scope) (*scope, error) {
	names := r.Using
	if r.Natural && (r.Type == plan.SemiJoin || r.Type == plan.AntiJoin) {
		return nil, sparkerr.New("INCOMPATIBLE_JOIN_TYPES", "A NATURAL join cannot be SEMI or ANTI. Name the columns with USING.")
	} else if r.Natural {
		for _, c := range left.columns {
			// Unlike every other name in Spark, these must have the same case.
			if slices.ContainsFunc(right.columns, func(other *column) bool {
				return other.Name == c.Name
			}) && !slices.Contains(names, c.Name) {
				names = append(names, c.Name)
			}
		}
	}
	l, rt := joinSides(r.Type, left, right)
	b, merged := builder{analyzer: a}, extension{analyzer: a}
	var keys, hidden []*column
	var equalities []ir.Expr
	isKey := map[ir.ID]bool{}
	for _, name := range names {
		lk, err := a.joinKey(left, name, "left")
		if err != nil {
			return nil, err
		}
		rk, err := a.joinKey(right, name, "right")
		if err != nil {
			return nil, err
		}
		equalities = append(equalities, b.call("=", lk.ref(), rk.ref()))
		isKey[lk.ID], isKey[rk.ID] = true, true
		lk, rk = l.has(lk.ID), rt.has(rk.ID)
		switch {
		case rk == nil:
			keys = append(keys, lk)
		case r.Type == plan.FullJoin:
			keys, hidden = append(keys, merged.define(lk.Name, b.call("coalesce", lk.ref(), rk.ref()))), append(hidden, lk, rk)
		case r.Type == plan.RightJoin:
			keys, hidden = append(keys, rk), append(hidden, lk)
		default:
			keys, hidden = append(keys, lk), append(hidden, rk)
		}
	}
	node.On = b.all(equalities)
	others := slices.DeleteFunc(slices.Concat(l.columns, rt.columns), func(c *column) bool { return isKey[c.ID] })
	return &scope{
		rel: merged.on(node), columns: slices.Concat(keys, others), hidden: nearest(mapColumns(hidden, qualifiedOnly), l.hidden, rt.hidden),
		inputs: []*scope{left, right},
	}, b.err
}

func (a *analyzer) joinKey(side *scope, name, which string) (*column, error) {
	found := a.named(side.columns, name)
	if found == nil {
		return nil, sparkerr.New("UNRESOLVED_USING_COLUMN_FOR_JOIN",
			"The USING column %s is not on the %s side of the join, which has: [%s].",
			plan.QuoteName(name), which, ir.List(refs(side.columns)))
	}
	return found[0], nil
}
