package parser

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/iskra-data/iskra/internal/kernel/text"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/types"
)

func call(o plan.Origin, name string, args ...plan.Expr) *plan.Call {
	return &plan.Call{Origin: o, Name: name, Args: args}
}

func notIf(negated bool, e plan.Expr) plan.Expr {
	if negated {
		return call(e.Where(), "not", e)
	}
	return e
}

func (p *parser) namedExpr() plan.Expr {
	o, e := p.origin(), p.expr()
	if p.at("(") || p.at("AS", "(") {
		p.accept("AS")
		return &plan.Alias{Origin: o, Input: e, Names: parenList(p, p.name), Listed: true}
	}
	if name, ok := p.alias(); ok {
		return &plan.Alias{Origin: o, Input: e, Names: []string{name}}
	}
	return e
}

func (p *parser) alias() (name string, ok bool) {
	if p.accept("AS") || p.isName(0) && !p.isClause(0) {
		return p.name(), true
	}
	return "", false
}

func (p *parser) expr() plan.Expr {
	return nested(p, func() plan.Expr {
		return p.junction("OR", func() plan.Expr { return p.junction("AND", p.negation) })
	})
}

func (p *parser) junction(keyword string, operand func() plan.Expr) plan.Expr {
	first := operand()
	if !p.at(keyword) {
		return first
	}
	operands := []plan.Expr{first}
	for p.acceptInfix(keyword) {
		operands = append(operands, operand())
	}
	return balance(strings.ToLower(keyword), operands)
}

// balance keeps a long run of AND or OR shallow. The shape shows in column names, and is Spark's.
func balance(name string, operands []plan.Expr) plan.Expr {
	if len(operands) == 1 {
		return operands[0]
	}
	half := (len(operands) + 1) / 2
	return call(operands[0].Where(), name, balance(name, operands[:half]), balance(name, operands[half:]))
}

// acceptInfix passes a keyword that has an operand after it. Without one, it is an alias.
func (p *parser) acceptInfix(keyword string) bool {
	return p.at(keyword) && p.isOperand(1) && p.accept(keyword)
}

func (p *parser) negation() plan.Expr {
	o := p.origin()
	switch {
	case p.at("!"), p.at("NOT") && p.isPrefix(0):
		p.pos++
		return call(o, "not", nested(p, p.negation))
	case p.at("EXISTS") && p.isSubquery(1):
		p.pos++
		return &plan.Subquery{Origin: o, Kind: plan.ExistsSubquery, Query: p.subquery()}
	}
	return p.predicate()
}

func (p *parser) subquery() plan.Relation {
	p.depth-- // the expression that holds it has counted this level
	query := inParens(p, p.query)
	p.depth++
	return query
}

func (p *parser) predicate() plan.Expr {
	start, left := p.size(), p.value()
	o, size := p.origin(), p.size()-start
	negated := p.is(1, "BETWEEN", "IN", "LIKE", "ILIKE", "RLIKE", "REGEXP") && p.acceptNot()
	switch {
	case p.peek(0).kind != wordToken:
		return left
	case p.acceptInfix("BETWEEN"):
		lower := p.value()
		p.expect("AND")
		return notIf(negated, call(o, "between", left, lower, p.value()))
	case p.at("IN", "("):
		p.pos++
		return notIf(negated, p.in(o, left))
	case p.acceptInfix("RLIKE"), p.acceptInfix("REGEXP"):
		return notIf(negated, call(o, "rlike", left, p.value()))
	case p.is(0, "LIKE", "ILIKE") && p.is(1, "ANY", "SOME", "ALL") && p.is(2, "("):
		return p.likeList(left, size, negated)
	case p.is(0, "LIKE", "ILIKE") && p.isOperand(1):
		return notIf(negated, p.like(left))
	case negated:
		p.pos++
		p.unexpected("")
	case p.acceptInfix("IS"):
		return p.test(o, left)
	}
	return left
}

func (p *parser) acceptNot() bool {
	if p.at("!") {
		p.fail(p.origin(), "SYNTAX_DISCONTINUED.BANG_EQUALS_NOT", "Write NOT here: ! only negates a whole condition.")
	}
	return p.accept("NOT")
}

// test parses what follows IS.
func (p *parser) test(o plan.Origin, left plan.Expr) plan.Expr {
	negated := p.acceptNot()
	switch key := p.expectAny("NULL", "TRUE", "FALSE", "UNKNOWN", "DISTINCT"); key {
	case "DISTINCT":
		p.expect("FROM")
		return notIf(!negated, call(o, "<=>", left, p.value()))
	case "TRUE", "FALSE":
		return notIf(negated, call(o, "<=>", left, literal(o, types.Boolean, key == "TRUE")))
	case "UNKNOWN":
		// Spark loses this check when it resolves a name in the operand.
		if l, ok := left.(*plan.Literal); ok && l.Type != types.Boolean && l.Type != types.Void {
			p.fail(o, "DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE", "IS UNKNOWN takes a boolean, not %s.", types.SQL(l.Type))
		}
	}
	if negated {
		return call(o, "isnotnull", left)
	}
	return call(o, "isnull", left)
}

func (p *parser) in(o plan.Origin, left plan.Expr) plan.Expr {
	// In x IN ((SELECT …)) the inner parentheses make a list of one scalar subquery.
	if p.isSubquery(0) && (!p.is(1, "(") || !p.is(p.afterParens(1), ")")) {
		return &plan.Subquery{Origin: o, Kind: plan.InSubquery, Values: rowValues(left), Query: p.subquery()}
	}
	return call(o, "in", append([]plan.Expr{left}, parenList(p, p.expr)...)...)
}

// rowValues returns the fields of a row such as (a, b), or else e alone.
func rowValues(e plan.Expr) []plan.Expr {
	row, ok := e.(*plan.Call)
	if !ok || row.Name != "struct" && row.Name != "row_of" {
		return []plan.Expr{e}
	}
	values := make([]plan.Expr, len(row.Args))
	for i, field := range row.Args {
		values[i] = field
		if isAlias(field) {
			values[i] = field.(*plan.Alias).Input
		}
	}
	return values
}

func isAlias(e plan.Expr) bool {
	_, ok := e.(*plan.Alias)
	return ok
}

func (p *parser) like(left plan.Expr) plan.Expr {
	like := call(p.origin(), strings.ToLower(p.next().key), left, p.value())
	if p.isString(1) && p.accept("ESCAPE") {
		o, escape := p.origin(), p.text()
		if utf8.RuneCountInString(escape) != 1 {
			p.fail(o, "INVALID_ESC", "The escape of LIKE must be one character, but is '%s'.", escape)
		}
		like.Args = append(like.Args, stringLiteral(o, escape))
	}
	return like
}

// likeList parses LIKE ANY (…) and its relatives. Only a list of string literals becomes a single call.
func (p *parser) likeList(left plan.Expr, size int, negated bool) plan.Expr {
	o, operator := p.origin(), strings.ToLower(p.next().key)
	name, junction := "likeany", "or"
	if p.next().key == "ALL" {
		name, junction = "likeall", "and"
	}
	patterns := parenList(p, p.expr)
	args := []plan.Expr{left}
	for _, pattern := range patterns {
		if l, ok := pattern.(*plan.Literal); ok && l.Type == types.String {
			args = append(args, l)
		}
	}
	if len(args) <= len(patterns) {
		for i, pattern := range patterns {
			p.repeat(size)
			patterns[i] = notIf(negated, call(o, operator, left, pattern))
		}
		return balance(junction, patterns)
	}
	if operator == "ilike" {
		var caser text.Caser
		args[0] = call(o, "lower", left)
		for i, pattern := range patterns {
			args[i+1] = stringLiteral(pattern.Where(), string(caser.Lower(nil, pattern.(*plan.Literal).Value.(string))))
		}
	}
	if negated {
		name = "not" + name
	}
	return call(o, name, args...)
}

// value parses an expression with no predicate or logical operator at its top.
func (p *parser) value() plan.Expr { return p.binary(1) }

func (p *parser) binary(minPower int) plan.Expr {
	outer, left := p.beginChain(), p.prefixed()
	for {
		name, power, width := p.binaryOperator()
		if power < minPower {
			p.endChain(outer)
			return left
		}
		o := p.origin()
		p.pos += width
		if right := p.binary(power + 1); name == "!=" {
			left = call(o, "not", call(o, "=", left, right))
		} else {
			left = call(o, name, left, right)
		}
		p.link()
	}
}

// binaryOperator returns the next operator's name, how tightly it binds (0 if there is none) and its number of tokens.
func (p *parser) binaryOperator() (name string, power, width int) {
	switch key := p.peek(0).key; key {
	case "*", "/", "%":
		return key, 7, 1
	case "DIV":
		if p.isOperand(1) {
			return "div", 7, 1
		}
	case "+", "-":
		return key, 6, 1
	case "||":
		return "concat", 6, 1
	case "<<":
		return key, 5, 1
	case ">":
		for width = 1; width < 3 && p.is(width, ">") && p.peek(width).offset == p.peek(width-1).end(); width++ {
		}
		if width > 1 {
			return ">>>"[:width], 5, width
		}
		return key, 1, 1
	case "&":
		return key, 4, 1
	case "^":
		return key, 3, 1
	case "|":
		return key, 2, 1
	case "=", "!=", "<", "<=", ">=", "<=>":
		return key, 1, 1
	case "==":
		return "=", 1, 1
	case "<>":
		return "!=", 1, 1
	case "!>":
		return "<=", 1, 1
	case "!<":
		return ">=", 1, 1
	}
	return "", 0, 0
}

func (p *parser) prefixed() plan.Expr {
	// A minus before a number is part of the literal, so that -2147483648 is an int.
	if p.is(0, "+", "~") || p.at("-") && p.peek(1).kind != numberToken {
		return call(p.origin(), p.next().key, nested(p, p.prefixed))
	}
	return p.suffixed()
}

func (p *parser) suffixed() plan.Expr {
	for e := p.primary(); ; p.link() {
		switch o := p.origin(); {
		case p.accept("["):
			e = &plan.Extract{Origin: o, Base: e, Key: nested(p, p.value)}
			p.expect("]")
		case p.accept("."):
			if attr, ok := e.(*plan.Attr); ok {
				attr.Parts = append(attr.Parts, p.identifier())
			} else {
				e = &plan.Extract{Origin: o, Base: e, Key: stringLiteral(o, p.identifier())}
			}
		case p.accept("::"):
			e = &plan.Cast{Origin: o, Input: e, Type: p.dataType()}
		case p.at("COLLATE") && p.isName(1) && p.isOperand(1):
			p.refuse("collations")
		case p.at(":") && (p.isName(1) || p.is(1, "[")):
			e = p.variantPath(e)
		default:
			return e
		}
	}
}

// variantPath parses one such as :a.b[0]['c d'], whose column is named after its last key.
func (p *parser) variantPath(base plan.Expr) plan.Expr {
	o, path, name := p.originOf(p.next()), "$", ""
	for first := true; first || p.at("[") && (p.isString(1) || p.peek(1).kind == numberToken) || p.at(".") && p.isName(1); first = false {
		bracket := p.accept("[")
		switch {
		case bracket && !p.isString(0):
			path += fmt.Sprintf("[%d]", p.integer())
			p.expect("]")
			continue
		case bracket:
			name = p.text()
			p.expect("]")
		default:
			p.accept(".")
			name = p.identifier()
		}
		if !bracket && !strings.ContainsAny(name, ".[") && name != "" {
			path += "." + name
		} else if strings.Contains(name, "'") {
			path += `["` + name + `"]`
		} else {
			path += "['" + name + "']"
		}
	}
	return call(o, "variant path", base, stringLiteral(o, path), stringLiteral(o, name))
}

func (p *parser) primary() plan.Expr {
	if e := p.constant(); e != nil {
		return e
	}
	o := p.origin()
	switch {
	case p.at("("):
		return p.parenthesized()
	case p.at("*"):
		return p.star(o, nil)
	case !p.isName(0):
		p.unexpected("an expression")
	case p.at("CASE") && p.pos < p.lastWhen && p.isPrefix(0):
		return p.caseWhen()
	case p.is(1, "->"):
		return p.lambda(o, []string{p.identifier()})
	case p.isString(1):
		return p.typedLiteral()
	case p.is(1, "("):
		if e := p.specialCall(); e != nil {
			return e
		}
	}
	parts := []string{p.identifier()}
	for p.accept(".") {
		if p.at("*") {
			return p.star(o, parts)
		}
		parts = append(parts, p.identifier())
	}
	if p.at("(") {
		return p.functionCall(o, parts)
	}
	return &plan.Attr{Origin: o, Parts: parts}
}

func (p *parser) star(o plan.Origin, target []string) plan.Expr {
	p.expect("*")
	star := &plan.Star{Origin: o, Target: target}
	if p.at("EXCEPT", "(") && !p.isSubquery(1) {
		p.pos++
		star.Except = parenList(p, p.qualifiedName)
	}
	return star
}

func (p *parser) parenthesized() plan.Expr {
	o := p.origin()
	switch {
	case p.is(p.afterParens(0), "->") && p.is(2, ","):
		return p.lambda(o, parenList(p, p.identifier))
	case p.isSubquery(0):
		return &plan.Subquery{Origin: o, Kind: plan.ScalarSubquery, Query: p.subquery()}
	}
	p.expect("(")
	items := list(p, p.namedExpr)
	if len(items) == 1 && isAlias(items[0]) {
		p.pos--
		p.unexpected("')'")
	}
	p.expect(")")
	if len(items) == 1 {
		return items[0]
	}
	return call(o, "row_of", items...)
}

func (p *parser) lambda(o plan.Origin, params []string) plan.Expr {
	p.expect("->")
	return &plan.Lambda{Origin: o, Params: params, Body: p.expr()}
}

func (p *parser) caseWhen() plan.Expr {
	when := call(p.originOf(p.next()), "when")
	var operand plan.Expr
	start := p.size()
	if !p.at("WHEN") {
		operand = p.expr()
	}
	size := p.size() - start
	for more := true; more; more = p.at("WHEN") {
		p.expect("WHEN")
		condition := p.expr()
		if operand != nil {
			p.repeat(size * min(len(when.Args), 1))
			condition = call(condition.Where(), "=", operand, condition)
		}
		p.expect("THEN")
		when.Args = append(when.Args, condition, p.expr())
	}
	if p.accept("ELSE") {
		when.Args = append(when.Args, p.expr())
	}
	p.expect("END")
	return when
}
