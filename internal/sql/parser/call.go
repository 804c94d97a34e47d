package parser

import (
	"strings"

	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/types"
)

// functionCall parses the arguments and clauses after a function's name.
func (p *parser) functionCall(o plan.Origin, name []string) plan.Expr {
	c := p.plainCall(o, name)
	if p.accept("WITHIN", "GROUP") {
		p.expect("(", "ORDER", "BY")
		c.WithinGroup = list(p, p.sortOrder)
		p.expect(")")
	}
	if p.accept("FILTER", "(") {
		p.expect("WHERE")
		c.Filter = p.expr()
		p.expect(")")
	}
	if p.accept("IGNORE", "NULLS") {
		c.Nulls = plan.IgnoreNulls
	} else if p.accept("RESPECT", "NULLS") {
		c.Nulls = plan.RespectNulls
	}
	if p.acceptInfix("OVER") {
		return &plan.Window{Origin: o, Func: c, Spec: p.windowSpec()}
	}
	return c
}

// plainCall parses the parentheses after a function's name.
func (p *parser) plainCall(o plan.Origin, name []string) *plan.Call {
	c := call(o, strings.ToLower(strings.Join(name, ".")))
	c.ByName = true
	p.expect("(")
	if p.accept(")") {
		return c
	}
	if p.is(0, "DISTINCT", "ALL") && p.isPrefix(0) {
		c.Distinct = p.next().key == "DISTINCT"
	}
	c.Args = list(p, p.argument)
	if star, ok := c.Args[0].(*plan.Star); ok && c.Name == "count" &&
		len(c.Args) == 1 && !c.Distinct && star.Target == nil && star.Except == nil {
		c.Args[0] = literal(star.Origin, types.Int, int32(1))
	}
	if len(c.Args) == 1 {
		p.keywordArguments(c)
	} else if len(c.Args) == 2 && (c.Name == "substr" || c.Name == "substring") && p.accept("FOR") {
		c.Name, c.Args = "substring", append(c.Args, p.value())
	}
	p.expect(")")
	return c
}

func (p *parser) argument() plan.Expr {
	if p.at("TABLE") && (p.is(1, "(") || p.isName(1) && p.isPrefix(0)) {
		return nested(p, p.tableArgument)
	}
	if !p.isName(0) || !p.is(1, "=>") {
		return p.expr()
	}
	o, name := p.origin(), p.identifier()
	p.pos++
	return &plan.NamedArg{Origin: o, Name: name, Value: nested(p, p.argument)}
}

func (p *parser) tableArgument() plan.Expr {
	arg := &plan.TableArg{Origin: p.originOf(p.next())}
	if p.isSubquery(0) {
		arg.Query = inParens(p, p.query)
	} else if p.at("(") {
		arg.Query = inParens(p, p.table)
	} else {
		arg.Query = p.table()
	}
	if p.accept("WITH", "SINGLE", "PARTITION") {
		arg.SinglePartition = true
	} else if p.acceptAny("PARTITION", "DISTRIBUTE") != "" {
		p.expect("BY")
		arg.PartitionBy = oneOrSeveral(p, p.expr)
	} else {
		return arg
	}
	if p.acceptAny("ORDER", "SORT") != "" {
		p.expect("BY")
		arg.OrderBy = oneOrSeveral(p, p.sortOrder)
	}
	return arg
}

// oneOrSeveral parses one item, or a list of them in parentheses.
func oneOrSeveral[T any](p *parser, item func() T) []T {
	if p.at("(") && p.is(p.afterParens(0), ",", ")", "ORDER", "SORT") {
		return parenList(p, item)
	}
	return []T{item()}
}

// keywordArguments parses the forms in which a keyword, and not a comma, follows the first argument.
func (p *parser) keywordArguments(c *plan.Call) {
	switch c.Name {
	case "first", "last", "any_value":
		if p.accept("IGNORE", "NULLS") {
			c.Nulls = plan.IgnoreNulls
		}
	case "substr", "substring":
		if p.accept("FROM") {
			c.Name = "substring"
			p.positionAndLength(c)
		}
	case "overlay":
		if p.accept("PLACING") {
			c.Args = append(c.Args, p.value())
			p.expect("FROM")
			p.positionAndLength(c)
		}
	}
}

func (p *parser) positionAndLength(c *plan.Call) {
	c.Args = append(c.Args, p.value())
	if p.acceptAny("FOR", ",") != "" {
		c.Args = append(c.Args, p.value())
	}
}

// specialCall parses a call whose arguments have their own syntax. It returns nil, and passes nothing, at any other.
func (p *parser) specialCall() plan.Expr {
	o, key := p.origin(), p.peek(0).key
	var arguments func() plan.Expr
	switch key {
	case "CAST", "TRY_CAST":
		arguments = func() plan.Expr {
			input := p.expr()
			p.expect("AS")
			return &plan.Cast{Origin: o, Input: input, Type: p.dataType(), Try: key == "TRY_CAST"}
		}
	case "STRUCT":
		if !p.is(2, ")") {
			arguments = func() plan.Expr { return call(o, "struct", list(p, p.namedExpr)...) }
		}
	case "EXTRACT":
		if p.is(3, "FROM") {
			arguments = func() plan.Expr {
				field := stringLiteral(p.origin(), p.identifier())
				p.expect("FROM")
				return call(o, "extract", field, p.value())
			}
		}
	case "POSITION":
		if p.hasSeparator("IN") {
			arguments = func() plan.Expr {
				part := p.value()
				p.expect("IN")
				return call(o, "locate", part, p.value())
			}
		}
	case "TRIM":
		if p.hasSeparator("FROM") {
			arguments = func() plan.Expr { return p.trim(o) }
		}
	case "TIMESTAMPADD", "DATEADD", "DATE_ADD":
		arguments = p.unitArguments(o, "timestampadd")
	case "TIMESTAMPDIFF", "DATEDIFF", "DATE_DIFF", "TIMEDIFF":
		arguments = p.unitArguments(o, "timestampdiff")
	}
	if arguments == nil {
		return nil
	}
	p.pos++
	if key == "CAST" || key == "TRY_CAST" || key == "STRUCT" {
		return inParens(p, arguments) // expr counts their depth
	}
	return nested(p, func() plan.Expr { return inParens(p, arguments) })
}

// countInCall counts key among the next call's arguments, outside inner parentheses.
func (p *parser) countInCall(key string) (n int) {
	for i, end := 2, p.afterParens(1)-1; i < end; i++ {
		if p.is(i, "(") {
			i = p.afterParens(i) - 1
		} else if p.is(i, key) && (key == "," || i+1 < end) {
			n++
		}
	}
	return n
}

// hasSeparator reports whether keyword, and no comma, divides the next call's arguments.
func (p *parser) hasSeparator(keyword string) bool {
	return p.countInCall(keyword) > 0 && p.countInCall(",") == 0
}

func (p *parser) trim(o plan.Origin) plan.Expr {
	c := call(o, "trim")
	switch p.acceptAny("BOTH", "LEADING", "TRAILING") {
	case "LEADING":
		c.Name = "ltrim"
	case "TRAILING":
		c.Name = "rtrim"
	}
	if !p.at("FROM") {
		c.Args = append(c.Args, p.value())
	}
	p.expect("FROM")
	c.Args = append(c.Args, p.value())
	return c
}

// unitArguments returns the rule for the arguments of a call such as dateadd(DAY, n, t), or nil if it has no unit.
func (p *parser) unitArguments(o plan.Origin, name string) func() plan.Expr {
	if !p.is(3, ",") || p.countInCall(",") != 2 {
		return nil
	}
	if p.isString(2) {
		p.fail(p.originOf(p.peek(2)), "INVALID_PARAMETER_VALUE.DATETIME_UNIT",
			"The unit of `%s` is a keyword such as DAY, without quotes.", p.peek(0).text)
	}
	if !p.is(2, "YEAR", "QUARTER", "MONTH", "WEEK", "DAY", "DAYOFYEAR", "HOUR", "MINUTE", "SECOND", "MILLISECOND", "MICROSECOND") {
		return nil
	}
	return func() plan.Expr {
		unit := stringLiteral(p.origin(), p.next().text)
		p.expect(",")
		return call(o, name, append([]plan.Expr{unit}, list(p, p.value)...)...)
	}
}

func (p *parser) sortOrder() *plan.SortOrder {
	order := &plan.SortOrder{Origin: p.origin(), Input: p.expr()}
	order.Descending = p.acceptAny("ASC", "DESC") == "DESC"
	order.NullsFirst = !order.Descending
	if p.accept("NULLS") {
		order.NullsFirst = p.expectAny("FIRST", "LAST") == "FIRST"
	}
	return order
}

func (p *parser) windowSpec() (spec plan.WindowSpec) {
	switch {
	case !p.at("("):
		return plan.WindowSpec{Name: p.name()}
	case p.isName(1) && p.is(2, ")"):
		return plan.WindowSpec{Name: inParens(p, p.name)}
	}
	p.expect("(")
	clustered := p.at("CLUSTER")
	if p.acceptAny("PARTITION", "DISTRIBUTE", "CLUSTER") != "" {
		p.expect("BY")
		spec.PartitionBy = list(p, p.expr)
	}
	if !clustered && p.acceptAny("ORDER", "SORT") != "" {
		p.expect("BY")
		spec.OrderBy = list(p, p.sortOrder)
	}
	if unit := p.acceptAny("ROWS", "RANGE"); unit != "" {
		between := p.accept("BETWEEN")
		spec.Frame = &plan.Frame{Range: unit == "RANGE", Lower: p.bound(), Upper: plan.Bound{Kind: plan.CurrentRow}}
		if between {
			p.expect("AND")
			spec.Frame.Upper = p.bound()
		}
	}
	p.expect(")")
	return spec
}

func (p *parser) bound() plan.Bound {
	switch {
	case p.accept("UNBOUNDED", "PRECEDING"):
		return plan.Bound{Kind: plan.UnboundedPreceding}
	case p.accept("UNBOUNDED", "FOLLOWING"):
		return plan.Bound{Kind: plan.UnboundedFollowing}
	case p.accept("CURRENT", "ROW"):
		return plan.Bound{Kind: plan.CurrentRow}
	}
	bound := plan.Bound{Kind: plan.Preceding, Offset: p.expr()}
	if p.expectAny("PRECEDING", "FOLLOWING") == "FOLLOWING" {
		bound.Kind = plan.Following
	}
	return bound
}
