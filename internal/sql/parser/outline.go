package parser

import (
	"slices"

	"github.com/iskra-data/iskra/internal/plan"
)

// Outline says where the parts of a text lie that a cluster client has to replace.
type Outline struct {
	// Statement is nil for an expression.
	Statement plan.Statement
	// Query is the statement's outermost query, and is empty if it has none.
	Query Span
	// Marks is in the order of the text.
	Marks []Mark
}

// Span is a range of bytes.
type Span struct{ Start, End int }

// Mark is a parameter marker, or the name of a table or file.
type Mark struct {
	Span
	Param *plan.Param
	// WholeList says that the parameter is all of the list in `IN (…)`.
	WholeList bool
	Table     plan.Relation
	// Bare says that the table is in a FROM clause, with no alias.
	Bare bool
}

// OutlineStatement is [Statement] with an outline. It refuses a text whose parts are known only when it runs.
func OutlineStatement(sql string) (*Outline, error) {
	return parse(sql, func(p *parser) *Outline {
		if p.atScript() || p.at("EXECUTE", "IMMEDIATE") || reference.MatchString(sql) {
			p.refuse("the outline of a script, or of a text with ${name}")
		}
		p.outline = new(Outline)
		p.outline.Statement = p.statement()
		return p.outline
	})
}

// OutlineExpr returns the outline of an expression.
func OutlineExpr(sql string) (*Outline, error) {
	return parse(sql, func(p *parser) *Outline {
		p.outline = new(Outline)
		p.namedExpr()
		return p.outline
	})
}

// since returns the span from start to the last token that has been passed.
func (p *parser) since(start int) Span {
	return Span{start, min(p.tokens[min(max(p.pos, 1), len(p.tokens))-1].end(), len(p.sql))}
}

// markQuery is called as each query ends, so the outermost comes last.
func (p *parser) markQuery(start int) {
	if p.outline != nil {
		p.outline.Query = p.since(start)
	}
}

func (p *parser) markTable(table plan.Relation) plan.Relation {
	if p.outline != nil {
		p.outline.Marks = append(p.outline.Marks, Mark{Span: p.since(table.Where().Offset), Table: table})
	}
	return table
}

func (p *parser) markParam(param *plan.Param) plan.Expr {
	if p.outline != nil {
		first, _ := slices.BinarySearchFunc(p.tokens, param.Offset, func(t token, offset int) int { return t.offset - offset })
		whole := first >= 2 && p.tokens[first-2].key == "IN" && p.tokens[first-1].key == "(" && p.at(")")
		p.outline.Marks = append(p.outline.Marks, Mark{Span: p.since(param.Offset), Param: param, WholeList: whole})
	}
	return param
}

// markBare is called after a table in a FROM clause.
func (p *parser) markBare() {
	if p.outline != nil && !p.atTableAlias() && !p.at("TABLESAMPLE") {
		p.outline.Marks[len(p.outline.Marks)-1].Bare = true
	}
}

// HasAsOfJoin reports whether a text has the words of one. It need not be a statement that iskra can parse.
func HasAsOfJoin(sql string) bool {
	has, _ := parse(sql, func(p *parser) (has bool) {
		for ; p.peek(0).kind != endToken; p.next() {
			has = has || p.isAsOf(1) && !p.at("AS")
		}
		return has
	})
	return has
}
