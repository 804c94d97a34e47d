package parser

import (
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/types"
)

// pipeOperator parses what follows |>.
func (p *parser) pipeOperator(input plan.Relation) plan.Relation {
	o := p.origin()
	switch p.peek(0).key {
	case "SELECT":
		s, hints := p.selectList(input)
		s.Input, s.Windows, s.Piped = hinted(input, hints), p.windows(), true
		return s
	case "EXTEND":
		p.pos++
		s := selectAll(o, input, list(p, p.namedExpr)...)
		s.Piped = true
		return s
	case "SET":
		for more := true; more; more = p.at(",") {
			p.pos++
			input = p.pipeAssignment(input)
			p.link()
		}
		return input
	case "DROP":
		p.pos++
		return &plan.Select{Unary: unary(o, input), Items: []plan.Expr{&plan.Star{Origin: o, Except: list(p, func() []string {
			return []string{p.name()}
		})}}}
	case "AS":
		p.pos++
		return &plan.As{Unary: unary(o, input), Name: p.name()}
	case "WHERE":
		p.pos++
		s := selectAll(o, input) // a Filter would also see the columns that input dropped
		s.Filter = p.expr()
		return s
	case "AGGREGATE":
		return p.pipeAggregate(input)
	case "TABLESAMPLE":
		return p.sampled(input)
	case "UNION", "EXCEPT", "MINUS", "INTERSECT":
		return p.union(p.intersection(input))
	case "LIMIT", "OFFSET":
		return p.limited(selectAll(o, input))
	case "ORDER", "SORT", "CLUSTER", "DISTRIBUTE", "WINDOW":
		rel := p.ordered(selectAll(o, input))
		if p.at("WINDOW") {
			p.fail(p.origin(), "UNSUPPORTED_FEATURE.CLAUSE_WITH_PIPE_OPERATORS", "After |>, only SELECT can have a WINDOW clause.")
		} else if p.is(0, "LIMIT", "OFFSET") {
			p.fail(p.origin(), "MULTIPLE_QUERY_RESULT_CLAUSES_WITH_PIPE_OPERATORS", "%s needs a |> of its own.", p.peek(0).key)
		}
		return rel
	}
	rel := p.extension(input)
	if rel == nil {
		p.unexpected("a pipe operator")
	}
	return rel
}

func (p *parser) pipeAssignment(input plan.Relation) plan.Relation {
	o, name := p.origin(), []string{p.name()}
	p.expect("=")
	// WithColumns would add a missing column, where SET must fail: a filter that keeps every row names it first.
	exists := call(o, "or", literal(o, types.Boolean, true), call(o, "isnull", &plan.Attr{Origin: o, Parts: name}))
	checked := &plan.Filter{Unary: unary(o, input), Condition: exists}
	return &plan.WithColumns{Unary: unary(o, checked), Columns: []*plan.Alias{{Origin: o, Input: p.expr(), Names: name}}}
}

func (p *parser) pipeAggregate(input plan.Relation) plan.Relation {
	aggregate := &plan.Aggregate{Unary: unary(p.originOf(p.next()), input), Piped: true}
	if !p.at("GROUP", "BY") {
		aggregate.Aggs = list(p, p.namedExpr)
	}
	if p.accept("GROUP", "BY") {
		aggregate.Keys = list(p, func() plan.Expr {
			p.forbidPipedSets(p.atGroupingSets() || p.at("ALL"))
			key := p.namedExpr()
			p.forbidPipedSets(p.is(0, "ROLLUP", "CUBE", "SETS"))
			return key
		})
	}
	return aggregate
}

func (p *parser) forbidPipedSets(found bool) {
	if found {
		p.fail(p.origin(), "UNSUPPORTED_FEATURE.PIPE_OPERATOR_AGGREGATE_UNSUPPORTED_CASE",
			"|> AGGREGATE groups only by a list of expressions.")
	}
}
