package parser

import (
	"slices"
	"strings"

	"github.com/iskra-data/iskra/internal/plan"
)

func (p *parser) query() plan.Relation {
	defer p.markQuery(p.peek(0).offset)
	return nested(p, func() plan.Relation {
		if !p.at("WITH") {
			return p.queryBody()
		}
		defer func(outer []*visibleCTE) { p.ctes = outer }(p.ctes)
		with := p.with()
		if p.is(0, "INSERT", "UPDATE", "DELETE", "MERGE") {
			p.refuse("%s statements", p.peek(0).key)
		}
		with.Input = p.queryBody()
		return with
	})
}

func (p *parser) queryBody() plan.Relation {
	outer := p.beginChain()
	rel := p.union(p.intersection(p.queryPrimary()))
	for ; p.accept("|>"); p.link() {
		rel = p.pipeOperator(rel)
	}
	rel = p.organized(rel)
	p.endChain(outer)
	return rel
}

func (p *parser) with() *plan.With {
	with := &plan.With{Unary: unary(p.originOf(p.next()), nil)}
	recursive := p.isName(1) && !p.is(1, "AS") && p.accept("RECURSIVE")
	with.CTEs = list(p, func() plan.CTE { return p.cte(recursive) })
	seen := map[string]bool{}
	for _, cte := range with.CTEs {
		if seen[cte.Name] {
			p.fail(cte.Origin, "DUPLICATED_CTE_NAMES", "The WITH clause defines `%s` twice.", cte.Name)
		}
		seen[cte.Name] = true
	}
	return with
}

// visibleCTE is a name that a FROM clause can mean.
type visibleCTE struct {
	name string
	read bool
}

func (p *parser) cte(recursive bool) plan.CTE {
	cte := plan.CTE{Origin: p.origin(), Name: p.name()}
	if p.at("(") && !p.isSubquery(0) {
		cte.Columns = parenList(p, p.name)
	}
	if p.accept("MAX", "RECURSION", "LEVEL") {
		cte.MaxLevel = p.integer()
		if !recursive {
			p.fail(cte.Origin, "_LEGACY_ERROR_TEMP_0035", "MAX RECURSION LEVEL needs WITH RECURSIVE.")
		} else if cte.MaxLevel == 0 {
			p.refuse("MAX RECURSION LEVEL 0")
		}
	}
	p.accept("AS")
	self := &visibleCTE{name: cte.Name}
	if recursive {
		p.ctes = append(p.ctes, self)
	}
	cte.Query = inParens(p, p.query)
	cte.Recursive = self.read
	if !recursive && p.ctes != nil {
		p.ctes = append(p.ctes, self)
	}
	return cte
}

// noteRead marks the innermost CTE that table names.
func (p *parser) noteRead(table *plan.Table) *plan.Table {
	for _, cte := range slices.Backward(p.ctes) {
		if len(table.Name) == 1 && strings.EqualFold(cte.name, table.Name[0]) {
			cte.read = true
			break
		}
	}
	return table
}

// union parses any UNION and EXCEPT operators after left. INTERSECT binds more tightly.
func (p *parser) union(left plan.Relation) plan.Relation {
	return p.setOperations(left, func() plan.Relation { return p.intersection(p.queryPrimary()) }, "UNION", "EXCEPT", "MINUS")
}

func (p *parser) intersection(left plan.Relation) plan.Relation {
	return p.setOperations(left, p.queryPrimary, "INTERSECT")
}

func (p *parser) setOperations(left plan.Relation, operand func() plan.Relation, keys ...string) plan.Relation {
	var last *plan.SetOp
	for p.is(0, keys...) {
		o, kind := p.origin(), plan.Except
		switch p.next().key {
		case "UNION":
			kind = plan.Union
		case "INTERSECT":
			kind = plan.Intersect
		}
		if all := p.acceptAny("ALL", "DISTINCT") == "ALL"; last == nil || last.Kind != kind || last.All != all {
			last = &plan.SetOp{Node: node(o), Kind: kind, All: all, Operands: []plan.Relation{left}}
			left = last
			p.link()
		}
		last.Operands = append(last.Operands, operand())
	}
	return left
}

func (p *parser) queryPrimary() plan.Relation {
	switch {
	case p.at("SELECT"):
		return p.selectBlock(nil)
	case p.at("FROM"):
		return p.fromFirst()
	case p.at("VALUES"):
		return p.values()
	case p.accept("TABLE"):
		return p.table()
	case p.is(0, "MAP", "REDUCE"):
		p.refuse("%s … USING scripts", p.peek(0).key)
	case !p.at("("):
		p.unexpected("a query")
	}
	return inParens(p, p.query)
}

// fromFirst parses FROM t, and any SELECT blocks after it, whose rows follow one another.
func (p *parser) fromFirst() plan.Relation {
	o, from := p.origin(), p.from()
	if p.at("INSERT") || p.peek(-1).key == "INSERT" && p.is(0, "INTO", "OVERWRITE") {
		p.refuse("INSERT statements")
	}
	var blocks []plan.Relation
	for p.at("SELECT") {
		blocks = append(blocks, p.organized(p.selectBlock(from)))
	}
	switch len(blocks) {
	case 0:
		return from
	case 1:
		return blocks[0]
	}
	return &plan.SetOp{Node: node(o), Kind: plan.Union, All: true, Operands: blocks}
}

// selectBlock parses a SELECT up to its WINDOW clause. from is its input if that came first, or else nil.
func (p *parser) selectBlock(from plan.Relation) plan.Relation {
	s, hints := p.selectList(from)
	if from == nil {
		s.Input = (&plan.OneRow{Node: s.Node})
		if p.at("FROM") {
			s.Input = p.from()
		} else if last, ok := s.Items[len(s.Items)-1].(*plan.Alias); ok &&
			len(s.Items) > 1 && isBareFrom(last.Input) && (!p.isName(0) || p.isClause(0)) {
			p.fail(last.Origin, "TRAILING_COMMA_IN_SELECT", "The select list has a comma before FROM.")
		}
	}
	s.Input = hinted(p.lateralViews(s.Input), hints)
	if p.accept("WHERE") {
		s.Filter = p.expr()
	}
	if p.accept("GROUP") {
		s.Group = p.grouping()
	}
	if p.accept("HAVING") {
		s.Having = p.expr()
	}
	s.Windows = p.windows()
	if p.accept("QUALIFY") {
		s.Qualify = p.expr()
	}
	return s
}

func isBareFrom(e plan.Expr) bool {
	attr, ok := e.(*plan.Attr)
	return ok && len(attr.Parts) == 1 && strings.EqualFold(attr.Parts[0], "from")
}

func (p *parser) selectList(input plan.Relation) (s *plan.Select, hints []*plan.Hint) {
	s = &plan.Select{Unary: unary(p.originOf(p.next()), input)}
	if p.at("TRANSFORM", "(") && p.is(p.afterParens(1), "USING", "ROW", "RECORDWRITER") && p.isOperand(p.afterParens(1)+1) {
		p.refuse("SELECT TRANSFORM scripts")
	}
	for p.accept("/*+") {
		for more := true; more; more = p.accept(",") || !p.accept("*/") {
			hint := &plan.Hint{Unary: unary(p.origin(), nil), Name: p.identifier()}
			if p.at("(") {
				hint.Args = parenList(p, p.expr)
			}
			hints = append(hints, hint)
			p.link()
		}
	}
	if p.is(0, "DISTINCT", "ALL") && p.isPrefix(0) {
		s.Distinct = p.next().key == "DISTINCT"
	}
	s.Items = list(p, p.namedExpr)
	return s, hints
}

// hinted puts the hints below their block, so that ORDER BY still finds the block at the top.
func hinted(input plan.Relation, hints []*plan.Hint) plan.Relation {
	for _, hint := range hints {
		hint.Input, input = input, hint
	}
	return input
}

// windows parses an optional WINDOW clause, and resolves the entries that only name another.
func (p *parser) windows() []plan.NamedWindow {
	o := p.origin()
	if !p.accept("WINDOW") {
		return nil
	}
	specs := map[string]plan.WindowSpec{}
	windows := list(p, func() plan.NamedWindow {
		o, name := p.origin(), p.name()
		if _, ok := specs[name]; ok {
			p.fail(o, "INVALID_SQL_SYNTAX.REPETITIVE_WINDOW_DEFINITION", "The window `%s` is defined twice.", name)
		}
		p.expect("AS")
		specs[name] = p.windowSpec()
		return plan.NamedWindow{Name: name, Spec: specs[name]}
	})
	for i, w := range windows {
		if w.Spec.Name == "" {
			continue
		}
		spec, ok := specs[w.Spec.Name]
		if !ok {
			p.fail(o, "INVALID_SQL_SYNTAX.UNRESOLVED_WINDOW_REFERENCE", "There is no window `%s`.", w.Spec.Name)
		} else if spec.Name != "" {
			p.fail(o, "INVALID_SQL_SYNTAX.INVALID_WINDOW_REFERENCE", "The window `%s` only names another.", w.Spec.Name)
		}
		windows[i].Spec = spec
	}
	return windows
}

// organized parses the clauses from ORDER BY to OFFSET.
func (p *parser) organized(rel plan.Relation) plan.Relation {
	rel = p.ordered(rel)
	if windows := p.windows(); windows != nil {
		s, ok := rel.(*plan.Select)
		if !ok {
			p.refuse("a WINDOW clause outside a SELECT block")
		}
		s.Windows = append(s.Windows, windows...)
	}
	return p.limited(rel)
}

func (p *parser) ordered(rel plan.Relation) plan.Relation {
	o := p.origin()
	switch {
	case p.accept("ORDER", "BY"):
		rel = orderBy(o, rel, list(p, p.sortOrder), false)
	case p.accept("SORT", "BY"):
		rel = orderBy(o, rel, list(p, p.sortOrder), true)
	case p.accept("DISTRIBUTE", "BY"):
		rel = &plan.Repartition{Unary: unary(o, rel), By: list(p, p.expr), Shuffle: true}
		if p.accept("SORT", "BY") {
			rel = &plan.Sort{Unary: unary(o, rel), Orders: list(p, p.sortOrder), WithinPartitions: true}
		}
	case p.accept("CLUSTER", "BY"):
		keys := list(p, p.expr)
		sort := &plan.Sort{Unary: unary(o, &plan.Repartition{Unary: unary(o, rel), By: keys, Shuffle: true}), WithinPartitions: true}
		for _, key := range keys {
			sort.Orders = append(sort.Orders, &plan.SortOrder{Origin: key.Where(), Input: key, NullsFirst: true})
		}
		rel = sort
	default:
		return rel
	}
	if p.is(0, "CLUSTER", "DISTRIBUTE", "SORT") && p.is(1, "BY") {
		p.fail(p.origin(), "UNSUPPORTED_FEATURE.COMBINATION_QUERY_RESULT_CLAUSES",
			"Of ORDER, CLUSTER, DISTRIBUTE and SORT BY, only DISTRIBUTE BY … SORT BY can be combined.")
	}
	return rel
}

func orderBy(o plan.Origin, rel plan.Relation, orders []*plan.SortOrder, withinPartitions bool) plan.Relation {
	s, ok := rel.(*plan.Select)
	if !ok || s.OrderBy != nil {
		return &plan.Sort{Unary: unary(o, rel), Orders: orders, WithinPartitions: withinPartitions}
	}
	s.OrderBy, s.SortsPartitions = orders, withinPartitions
	return s
}

func selectAll(o plan.Origin, input plan.Relation, more ...plan.Expr) *plan.Select {
	return &plan.Select{Unary: unary(o, input), Items: append([]plan.Expr{&plan.Star{Origin: o}}, more...)}
}

func (p *parser) limited(rel plan.Relation) plan.Relation {
	limit := &plan.Limit{Unary: unary(p.origin(), rel)}
	if p.accept("LIMIT") && !p.accept("ALL") {
		limit.Count = p.expr()
	}
	if p.accept("OFFSET") {
		limit.Offset = p.expr()
	}
	if limit.Count == nil && limit.Offset == nil {
		return rel
	}
	return limit
}

// grouping parses what follows GROUP.
func (p *parser) grouping() *plan.Grouping {
	p.expect("BY")
	items := list(p, func() plan.GroupItem {
		if p.atGroupingSets() {
			return p.groupingSets()
		}
		return plan.GroupItem{Kind: plan.GroupBy, Sets: [][]plan.Expr{{p.expr()}}}
	})
	var keys [][]plan.Expr
	for _, item := range items {
		if item.Kind != plan.GroupBy {
			return &plan.Grouping{Items: items}
		}
		keys = append(keys, item.Sets[0])
	}
	switch {
	case p.accept("WITH", "ROLLUP"):
		items = []plan.GroupItem{{Kind: plan.Rollup, Sets: keys}}
	case p.accept("WITH", "CUBE"):
		items = []plan.GroupItem{{Kind: plan.Cube, Sets: keys}}
	case p.at("GROUPING", "SETS"):
		return &plan.Grouping{Items: []plan.GroupItem{p.groupingSets()}, Extra: slices.Concat(keys...)}
	}
	return &plan.Grouping{Items: items}
}

func (p *parser) atGroupingSets() bool {
	return p.at("ROLLUP", "(") || p.at("CUBE", "(") || p.at("GROUPING", "SETS")
}

func (p *parser) groupingSets() plan.GroupItem {
	if p.accept("GROUPING", "SETS") {
		return plan.GroupItem{Kind: plan.GroupingSets, Sets: slices.Concat(parenList(p, func() [][]plan.Expr {
			if p.atGroupingSets() {
				return p.expand(nested(p, p.groupingSets))
			}
			return [][]plan.Expr{p.groupingSet()}
		})...)}
	}
	o, key := p.origin(), p.next().key
	item := plan.GroupItem{Kind: plan.Rollup, Sets: parenList(p, p.groupingSet)}
	if slices.ContainsFunc(item.Sets, func(set []plan.Expr) bool { return len(set) == 0 }) {
		p.fail(o, "_LEGACY_ERROR_TEMP_0051", "%s cannot have an empty set.", key)
	}
	if key == "CUBE" {
		item.Kind = plan.Cube
	}
	return item
}

func (p *parser) groupingSet() []plan.Expr {
	switch {
	case p.accept("(", ")"):
		return nil
	case p.at("(") && p.is(p.afterParens(0), ",", ")") && !p.isSubquery(0):
		return parenList(p, p.expr)
	}
	return []plan.Expr{p.expr()}
}

// expand lists the sets of a ROLLUP or CUBE inside GROUPING SETS, in Spark's order.
func (p *parser) expand(item plan.GroupItem) [][]plan.Expr {
	if item.Kind == plan.GroupingSets {
		return item.Sets
	}
	sets := [][]plan.Expr{nil}
	for _, keys := range slices.Backward(item.Sets) {
		var with [][]plan.Expr
		for _, set := range sets {
			p.repeat(len(keys) + len(set))
			with = append(with, slices.Concat(keys, set))
		}
		if item.Kind == plan.Rollup {
			sets = [][]plan.Expr{nil}
		}
		sets = append(with, sets...)
	}
	return sets
}
