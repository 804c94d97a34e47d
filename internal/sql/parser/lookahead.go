package parser

// The methods here look at the token i places ahead and those after it, and pass none.

func (p *parser) isName(i int) bool {
	kind := p.peek(i).kind
	return kind == wordToken || kind == quotedToken
}

func (p *parser) isString(i int) bool { return p.peek(i).kind == stringToken }

// afterParens returns the place of the token after the group that opens at i.
func (p *parser) afterParens(i int) int { return p.peek(i).closer + 1 - p.pos }

// isInfix reports whether a word would more likely follow an operand than be one.
func (p *parser) isInfix(i int) bool {
	return p.is(i, "AND", "OR", "IS", "IN", "AS", "BETWEEN", "LIKE", "ILIKE", "RLIKE", "REGEXP", "DIV", "THEN") && !p.is(i+1, "(")
}

// isOperand reports whether an expression or relation starts here, and not the next clause.
// A keyword before an operand acts as a keyword; before anything else it is a name.
func (p *parser) isOperand(i int) bool {
	switch t := p.peek(i); {
	case t.kind == endToken:
		return false
	case t.kind == symbolToken:
		return p.is(i, "(", "-", "+", "~", "!", "*", "?", ":", "/*+")
	case t.key == "FROM" || t.key == "WHERE":
		return !p.isName(i+1) && !p.isString(i+1) && !p.is(i+1, "(") ||
			p.isInfix(i+1) || p.is(i+1, "FROM", "WHERE", "IN", "NOT") || p.isPhrase(i+1)
	}
	return !p.isPhrase(i)
}

// isPrefix reports whether a keyword such as NOT, CASE or DISTINCT applies to what follows it.
func (p *parser) isPrefix(i int) bool {
	return p.isOperand(i+1) && (!p.isInfix(i+1) || !p.isOperand(i+2))
}

// isPhrase reports whether a clause starts here that its first words identify beyond doubt.
func (p *parser) isPhrase(i int) bool {
	switch p.peek(i).key {
	case "GROUP", "ORDER", "SORT", "CLUSTER", "DISTRIBUTE":
		return p.is(i+1, "BY")
	case "LATERAL":
		return p.is(i+1, "VIEW")
	case "UNION", "EXCEPT", "MINUS", "INTERSECT":
		return p.is(i+1, "ALL", "DISTINCT", "SELECT", "VALUES", "TABLE", "FROM", "(")
	}
	return false
}

// isClause reports whether a word after an expression or relation starts a clause, and so is no alias.
func (p *parser) isClause(i int) bool {
	switch p.peek(i).key {
	case "FROM", "WHERE", "HAVING", "LIMIT", "OFFSET", "SELECT", "FOR":
		return p.isOperand(i + 1)
	case "QUALIFY":
		return p.isOperand(i+1) && !p.isClause(i+1) &&
			!p.is(i+1, "JOIN", "ON", "USING", "INNER", "LEFT", "RIGHT", "FULL", "CROSS", "NATURAL")
	case "WINDOW":
		return p.isName(i+1) && p.is(i+2, "AS")
	case "PIVOT", "TABLESAMPLE":
		return p.is(i+1, "(")
	case "UNPIVOT":
		return p.is(i+1, "(", "INCLUDE", "EXCLUDE")
	}
	return p.isPhrase(i) || p.isAsOf(i)
}

// isAsOf reports whether an as-of join starts here. Spark 4.1 would take the word for an alias, and make a plain join.
func (p *parser) isAsOf(i int) bool {
	return p.is(i, "ASOF") && p.is(i+1, "JOIN", "INNER", "LEFT", "RIGHT", "FULL", "SEMI", "ANTI")
}

// isTableAlias is isName but for the few keywords that Spark never takes as a table's alias.
func (p *parser) isTableAlias(i int) bool {
	return p.isName(i) && !p.is(i, "ANTI", "CROSS", "EXCEPT", "FULL", "INNER", "INTERSECT", "JOIN", "LATERAL",
		"LEFT", "MINUS", "NATURAL", "ON", "RIGHT", "SEMI", "UNION", "USING")
}

// isQuery reports whether a query starts here, and not an expression or a join that begins with one.
func (p *parser) isQuery(i int) bool {
	switch p.peek(i).key {
	case "SELECT", "VALUES":
		return p.isPrefix(i)
	case "WITH", "TABLE", "FROM":
		return p.isPrefix(i) && (p.peek(i+1).kind != symbolToken || p.is(i+1, "("))
	case "(":
		after := p.afterParens(i)
		return (p.peek(after).kind == endToken || p.is(after, ")", ";", "|>", "LIMIT", "OFFSET") || p.isPhrase(after)) && p.isQuery(i+1)
	}
	return false
}

// isSubquery reports whether a query in parentheses starts here.
func (p *parser) isSubquery(i int) bool { return p.is(i, "(") && p.isQuery(i+1) }
