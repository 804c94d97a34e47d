package analyzer

import (
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/plan/build"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/sql/ir"
	"github.com/iskra-data/iskra/sparkerr"
)

func (a *analyzer) asOfJoin(r *plan.Join, e env) (*scope, error) {
	if r.Match.Nearest || r.Match.Tolerance != nil {
		return a.relation(build.AsOfBySorting(r), e)
	}
	before := e.correlations()
	left, err := a.relation(r.Left, e)
	if err != nil {
		return nil, err
	}
	onLeft := &resolver{analyzer: a, env: e, in: left, clause: "a join's condition"}
	m, err := onLeft.matchOf(r)
	if err != nil {
		return nil, err
	}
	right, err := a.relation(build.LastOfEach(r.Right, m), e)
	if err != nil {
		return nil, err
	}
	onRight := &resolver{analyzer: a, env: e, in: right, clause: onLeft.clause}
	// Each operand becomes a column of its side, in the type that both have.
	b, sides := builder{analyzer: a}, [2]extension{{analyzer: a}, {analyzer: a}}
	var conditions []ir.Expr
	compare := func(op string, l, r plan.Expr) error {
		x, err := onLeft.expr(l)
		if err != nil {
			return err
		}
		y, err := onRight.expr(r)
		if err != nil {
			return err
		}
		compared, isCall := b.call(op, x, y).(*ir.Call)
		if b.err != nil {
			return b.err
		} else if !isCall || !ir.Has(x, ir.Varies) || !ir.Has(y, ir.Varies) || coerce.IsNested(ir.TypeOf(x)) {
			return l.Where().Blame(plan.ErrMatch)
		}
		conditions = append(conditions, b.call(op, sides[0].asRef(compared.Args[0]), sides[1].asRef(compared.Args[1])))
		return checkJoinCondition(compared, false)
	}
	op := map[bool]string{false: ">", true: "<"}[m.Forward] + map[bool]string{false: "="}[m.Strict]
	err = compare(op, m.LeftTime, m.RightTime)
	for i := 0; i < len(m.LeftKeys) && err == nil; i++ {
		err = compare("=", m.LeftKeys[i], m.RightKeys[i])
	}
	if err != nil {
		return nil, err
	} else if e.correlations() > before {
		return nil, sparkerr.Unsupported("an as-of join that refers to an outer query")
	}
	node := &ir.Join{Left: sides[0].on(left.rel), Right: sides[1].on(right.rel), Type: plan.LeftJoin, AsOf: true}
	l, rt := joinSides(r.Type, left, right)
	joined := bothSides(node, l, rt, []*scope{left, right})
	if r.Using != nil {
		if joined, err = a.joinUsing(r, node, left, right); err != nil {
			return nil, err
		}
	}
	node.On = b.all(conditions)
	if r.Type == plan.InnerJoin {
		// No rule may move a filter into the right side, so the join itself is always a left one.
		time := *ir.Args(conditions[0])[1].(*ir.Ref)
		time.Nullable = true
		joined.rel = &ir.Filter{Input: joined.rel, Condition: b.call("isnotnull", &time)}
	}
	return joined, b.err
}

// matchOf completes a Match of SQL. The last column of USING is the time.
func (x *resolver) matchOf(r *plan.Join) (*plan.Closest, error) {
	m := new(plan.Closest)
	if r.Match.LeftTime != nil {
		return r.Match, nil
	} else if last := len(r.Using) - 1; last >= 0 {
		m.Use(r.Using[:last])
		m.LeftTime, m.RightTime = build.Column(r.Using[last]), build.Column(r.Using[last])
	} else if r.On != nil {
		if err := m.Add(r.On, func(e plan.Expr) bool { _, err := x.expr(e); return err == nil }); err != nil {
			return nil, err
		}
	}
	if m.LeftTime == nil {
		return nil, plan.ErrMatch
	}
	return m, nil
}
