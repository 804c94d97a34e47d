package lower

import (
	"slices"

	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/internal/sql/ir"
)

// This file has the relations that order, cut, multiply and combine rows.

func (l *lowerer) sort(rel *ir.Sort, r request) (*block, error) {
	if !r.ordered {
		return l.rel(rel.Input, r)
	}
	s := l.newStep(request{need: r.need.clone()})
	orders := s.orders(slices.Concat(rel.Keys, rel.Ties))
	b, err := s.input(rel.Input)
	if err != nil {
		return nil, err
	}
	l.program.Ordered = true
	var sorted *ducksql.Select
	items, restore := l.stash(b.items(r.need))
	b = l.close(b, items, orderExprs(orders), func(q *ducksql.Select) { q.OrderBy, sorted = orders, q })
	b.sorted, b.defs = sorted, restore
	return b, nil
}

func (l *lowerer) limit(rel *ir.Limit, r request) (*block, error) {
	b, err := l.rel(rel.Input, request{need: r.need.clone(), ordered: true})
	if err != nil {
		return nil, err
	}
	cut := func(q *ducksql.Select) {
		if rel.Count >= 0 {
			q.Limit = ducksql.Lit(rel.Count)
		}
		if rel.Offset > 0 {
			q.Offset = ducksql.Lit(rel.Offset)
		}
	}
	if b.sorted != nil {
		cut(b.sorted)
		b.sorted = nil
		return b, nil
	}
	// The definitions wait until after the limit, so that no row past it can make them fail.
	defs := b.defs
	b.defs = nil
	b = l.close(b, b.items(l.withInputs(r.need, defs)), nil, cut)
	b.defs = defs
	return b, nil
}

func (l *lowerer) tail(rel *ir.Tail, r request) (*block, error) {
	s := l.newStep(request{need: r.need.clone()})
	index := site{step: s}.RowIndex()
	b, err := s.input(rel.Input)
	if err != nil {
		return nil, err
	}
	b = l.close(b, b.items(s.need), nil, func(q *ducksql.Select) {
		q.OrderBy, q.Limit = []ducksql.Order{{Expr: index, Descending: true}}, ducksql.Lit(rel.Count)
	})
	l.program.Ordered = true
	return l.close(b, b.items(r.need), nil, func(q *ducksql.Select) { q.OrderBy = []ducksql.Order{{Expr: index}} }), nil
}

func (l *lowerer) generate(rel *ir.Generate, r request) (*block, error) {
	s := l.newStep(request{need: r.need.clone(), ordered: r.ordered})
	var list ducksql.Expr = s.hoist(s.top(rel.Call))
	b, err := s.input(rel.Input)
	if err != nil {
		return nil, err
	}
	if rel.Outer {
		list = ducksql.T("CASE WHEN len($1) > 0 THEN $1 ELSE [NULL] END", list)
	}
	element := l.newColumn()
	items := append(b.items(r.need), ducksql.Item{Expr: ducksql.F("unnest", list), As: element})
	if r.needs(rel.Position) {
		items = append(items, ducksql.Item{Expr: ducksql.F("unnest", ducksql.F("range", ducksql.F("len", list))), As: column(rel.Position)})
	}
	b = l.close(b, items, nil, nil)
	for i, c := range rel.Columns {
		var value ducksql.Expr = element
		if len(rel.Columns) > 1 {
			value = ducksql.Field(element, i)
		}
		b.defs = append(b.defs, def{column(c), ducksql.As(value, c.Type)})
	}
	return b, nil
}

var joinKeywords = map[plan.JoinType]string{
	plan.InnerJoin: "JOIN", plan.CrossJoin: "JOIN", plan.LeftJoin: "LEFT JOIN", plan.RightJoin: "RIGHT JOIN",
	plan.FullJoin: "FULL JOIN", plan.SemiJoin: "SEMI JOIN", plan.AntiJoin: "ANTI JOIN",
}

func (l *lowerer) join(rel *ir.Join, r request) (*block, error) {
	s := l.newStep(request{need: r.need})
	node := &ducksql.Join{Keyword: joinKeywords[rel.Type], On: ducksql.Lit(true)}
	if rel.AsOf {
		var parts []ducksql.Expr
		for _, part := range ir.Conjuncts(rel.On) {
			c := part.(*ir.Call)
			parts = append(parts, ducksql.T("$1 "+c.Bound.Func.Name+" $2", s.key(c.Args[0]), s.key(c.Args[1])))
		}
		node.Keyword, node.On = "ASOF LEFT JOIN", ducksql.And(parts...)
	} else if rel.On != nil {
		node.On = ducksql.And(sqlOf(s.conditions(ir.Conjuncts(rel.On), &ir.Join{Left: rel.Left, Right: rel.Right}))...)
	} else if node.Keyword == "JOIN" {
		node.Keyword, node.On = "CROSS JOIN", nil
	}
	for _, ref := range rel.Lateral {
		s.need.add(column(ref))
	}
	left, err := s.input(rel.Left)
	if err != nil {
		return nil, err
	}
	left = l.flat(left, s.need)
	if rel.Lateral != nil {
		l.nested++
		defer func() { l.nested-- }()
	}
	right, err := s.input(rel.Right)
	if err != nil {
		return nil, err
	}
	if rel.Lateral != nil {
		right = l.close(right, right.items(s.need), nil, nil)
	}
	right = l.flat(right, s.need)
	node.Left, node.Right = left.from, right.from
	b := &block{from: node, columns: left.columns, depth: max(left.depth, right.depth) + 1}
	if rel.Type.ShowsRight() {
		b.columns = slices.Concat(left.columns, right.columns)
	}
	return b, nil
}

var setWords = map[plan.SetKind]string{plan.Union: "UNION", plan.Intersect: "INTERSECT", plan.Except: "EXCEPT"}

func (l *lowerer) setOp(rel *ir.SetOp, r request) (*block, error) {
	node := &ducksql.SetOp{Op: setWords[rel.Kind]}
	if rel.All {
		node.Op += " ALL"
	}
	var items []ducksql.Item
	depth := 0
	for _, operand := range ir.Operands(rel) {
		var need idSet
		items = nil
		for i, c := range rel.Columns {
			var value ducksql.Expr = column(operand.Columns[i])
			if !rel.IsUnionAll() {
				if err := unfitKey(c.Type); err != nil {
					return nil, err
				}
				value = normalize(value, c.Type)
			} else if !r.need.has(column(c)) {
				continue
			}
			need.add(column(operand.Columns[i]))
			l.types[column(operand.Columns[i])] = c.Type
			items = append(items, ducksql.Item{Expr: value, As: column(c)})
		}
		b, err := l.rel(operand.Rel, request{need: need, ordered: r.ordered && rel.IsUnionAll()})
		if err != nil {
			return nil, err
		}
		node.Operands, depth = append(node.Operands, l.selectFrom(b, items)), max(depth, b.depth)
	}
	l.program.Ordered = l.program.Ordered || r.ordered && rel.IsUnionAll()
	return l.derived(node, items, depth), nil
}
