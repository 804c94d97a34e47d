package parser

import (
	"math/rand/v2"
	"strconv"
	"strings"

	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/sparkerr"
)

func (p *parser) from() plan.Relation {
	p.expect("FROM")
	outer, rel := p.beginChain(), p.relation()
	for ; p.at(","); p.link() {
		// A comma binds as tightly as JOIN: in a, b JOIN c ON …, the condition sees a.
		join := &plan.Join{Node: node(p.originOf(p.next())), Left: rel}
		join.Right, join.Lateral = p.joinOperand()
		rel = p.extended(join)
	}
	if p.at("LATERAL", "VIEW") {
		rel = p.lateralViews(rel)
		if p.is(0, "PIVOT", "UNPIVOT") {
			key := p.peek(0).key
			p.fail(p.origin(), sparkerr.Condition("NOT_ALLOWED_IN_FROM.LATERAL_WITH_"+key),
				"A FROM clause cannot have both LATERAL VIEW and %s.", key)
		}
	}
	p.endChain(outer)
	return rel
}

func (p *parser) relation() plan.Relation {
	first, _ := p.joinOperand()
	return p.extended(first)
}

// extended parses the joins, pivots and unpivots after rel.
func (p *parser) extended(rel plan.Relation) plan.Relation {
	for ; ; p.link() {
		next := p.extension(rel)
		if next == nil {
			return rel
		}
		rel = next
	}
}

// extension parses one join, pivot or unpivot of rel, or returns nil.
func (p *parser) extension(rel plan.Relation) plan.Relation {
	if p.isAsOf(0) {
		return p.join(rel)
	}
	switch p.peek(0).key {
	case "JOIN", "INNER", "CROSS", "LEFT", "RIGHT", "FULL", "SEMI", "ANTI", "NATURAL":
		return p.join(rel)
	case "PIVOT":
		return p.pivot(rel)
	case "UNPIVOT":
		return p.unpivot(rel)
	}
	return nil
}

func (p *parser) joinOperand() (rel plan.Relation, lateral bool) {
	lateral = p.accept("LATERAL")
	if lateral && !p.isSubquery(0) && (!p.isName(0) || !p.is(1, "(") || p.at("VALUES")) {
		p.fail(p.origin(), "INVALID_SQL_SYNTAX.LATERAL_WITHOUT_SUBQUERY_OR_TABLE_VALUED_FUNC",
			"LATERAL must come before a subquery or a table function.")
	}
	return p.relationPrimary(), lateral
}

func (p *parser) join(left plan.Relation) plan.Relation {
	o := p.origin()
	asOf := p.accept("ASOF")
	join := &plan.Join{Node: node(o), Left: left, Natural: p.accept("NATURAL"), Type: p.joinType()}
	if asOf || p.accept("ASOF") {
		join.Match = new(plan.Closest)
	}
	p.expect("JOIN")
	join.Right, join.Lateral = p.joinOperand()
	switch {
	case join.Match != nil && (join.Natural || join.Lateral || join.Type != plan.InnerJoin && join.Type != plan.LeftJoin):
		p.fail(o, "INCOMPATIBLE_JOIN_TYPES", "An ASOF join must be INNER or LEFT.")
	case join.Natural && (join.Lateral || join.Type == plan.CrossJoin):
		p.fail(o, "INCOMPATIBLE_JOIN_TYPES", "A NATURAL join cannot be LATERAL or CROSS.")
	case join.Natural:
	case p.accept("ON"):
		join.On = p.expr()
	case p.accept("USING"):
		join.Using = parenList(p, p.name)
		if join.Lateral {
			p.fail(o, "UNSUPPORTED_FEATURE.LATERAL_JOIN_USING", "A LATERAL join cannot have USING.")
		}
	}
	if join.Lateral && join.Type != plan.InnerJoin && join.Type != plan.CrossJoin && join.Type != plan.LeftJoin {
		p.fail(o, "INVALID_LATERAL_JOIN_TYPE", "A LATERAL join must be INNER, CROSS or LEFT.")
	}
	return join
}

func (p *parser) joinType() plan.JoinType {
	switch {
	case p.accept("CROSS"):
		return plan.CrossJoin
	case p.accept("LEFT", "SEMI"), p.accept("SEMI"):
		return plan.SemiJoin
	case p.accept("LEFT", "ANTI"), p.accept("ANTI"):
		return plan.AntiJoin
	case p.accept("LEFT", "OUTER"), p.accept("LEFT"):
		return plan.LeftJoin
	case p.accept("RIGHT", "OUTER"), p.accept("RIGHT"):
		return plan.RightJoin
	case p.accept("FULL", "OUTER"), p.accept("FULL"):
		return plan.FullJoin
	}
	p.accept("INNER")
	return plan.InnerJoin
}

func (p *parser) relationPrimary() plan.Relation {
	o := p.origin()
	switch {
	case p.isSubquery(0):
		rel := p.sampled(inParens(p, p.query))
		if p.atTableAlias() {
			return p.aliased(rel)
		}
		// The name hides the qualifiers inside the subquery.
		return &plan.As{Unary: unary(o, rel), Name: "__auto_generated_subquery_name"}
	case p.at("("):
		return p.aliased(p.sampled(nested(p, func() plan.Relation { return inParens(p, p.relation) })))
	case p.at("VALUES") && p.isOperand(1) && !p.isClause(1) &&
		(!p.isName(1) || p.is(1, "NULL", "TRUE", "FALSE", "INTERVAL", "CASE") || p.is(2, "(") || p.isString(2)):
		return p.values()
	case p.at("STREAM", "("):
		p.refuse("streaming")
	case p.isName(0) && p.is(1, "("):
		return p.aliased(&plan.TableFunc{Node: node(o), Call: p.plainCall(o, []string{p.identifier()})})
	}
	table := p.table()
	if p.at("(") {
		p.fail(o, "INVALID_SQL_SYNTAX.INVALID_TABLE_VALUED_FUNC_NAME", "A table function's name has one part.")
	} else if asOf := p.asOf(); asOf != nil {
		named, ok := table.(*plan.Table)
		if !ok {
			p.refuse("time travel after a path in quotes; write WITH (versionAsOf = …) or WITH (timestampAsOf = …)")
		}
		named.AsOf = asOf
	} else if p.at("WITH", "(") {
		p.refuse("options after a table's name")
	}
	p.markBare()
	return p.aliased(p.sampled(table))
}

// table parses a table's name, or a file's in quotes.
func (p *parser) table() plan.Relation {
	if o := p.origin(); p.isString(0) {
		return p.markTable(p.loadOptions(&plan.Read{Node: node(o), Paths: []string{p.text()}, Detect: true}))
	}
	return p.markTable(p.noteRead(p.namedTable()))
}

// loadOptions parses WITH (key = value, …) after a path. The keys format and schema stand for a Loader's methods.
func (p *parser) loadOptions(read *plan.Read) *plan.Read {
	o := p.origin()
	if !p.at("WITH", "(") {
		return read
	}
	read.Options = p.options("WITH")
	read.Format = strings.ToLower(read.Options["format"])
	if text, ok := read.Options["schema"]; ok {
		var err error
		if read.Schema, err = Schema(text); err != nil {
			p.fail(o, "INVALID_SCHEMA.PARSE_ERROR", "The option schema is not a list of columns such as 'id INT': %q.", text)
		}
	}
	delete(read.Options, "format")
	delete(read.Options, "schema")
	return read
}

func (p *parser) namedTable() *plan.Table {
	return &plan.Table{Node: node(p.origin()), Name: p.qualifiedName()}
}

func (p *parser) atTableAlias() bool {
	return p.isTableAlias(0) && !p.isClause(0)
}

func (p *parser) aliased(rel plan.Relation) plan.Relation {
	if !p.atTableAlias() {
		return rel
	}
	if p.isTableAlias(1) {
		p.accept("AS")
	}
	as := &plan.As{Unary: unary(p.origin(), rel), Name: p.name()}
	if p.at("(") {
		as.Columns = parenList(p, p.name)
	}
	return as
}

func (p *parser) values() plan.Relation {
	values := &plan.Values{Node: node(p.originOf(p.next()))}
	for more := true; more; more = (!p.at(",", "LATERAL") || !p.isSubquery(2)) && p.accept(",") {
		values.Rows = append(values.Rows, rowValues(p.expr()))
	}
	return p.aliased(values)
}

func (p *parser) sampled(rel plan.Relation) plan.Relation {
	o := p.origin()
	if !p.accept("TABLESAMPLE", "(") {
		return rel
	}
	var fraction float64
	switch {
	case p.at(")"):
		p.fail(o, "_LEGACY_ERROR_TEMP_0014", "TABLESAMPLE needs a size.")
	case p.is(1, "PERCENT") || p.at("-") && p.is(2, "PERCENT"):
		percent, err := strconv.ParseFloat(p.acceptAny("-")+p.peek(0).text, 64)
		if err != nil || p.peek(0).kind != numberToken {
			p.unexpected("a number")
		}
		p.pos += 2
		fraction = percent / 100
	case p.accept("BUCKET"):
		part := p.integer()
		p.expect("OUT", "OF")
		fraction = float64(part) / float64(p.integer())
		if p.at("ON") {
			p.fail(o, "_LEGACY_ERROR_TEMP_0015", "TABLESAMPLE cannot take a bucket ON a column or function.")
		}
	default:
		limit := &plan.Limit{Unary: unary(o, rel), Count: p.expr()}
		if !p.accept("ROWS") {
			p.fail(o, "_LEGACY_ERROR_TEMP_0015", "TABLESAMPLE takes n PERCENT, n ROWS or BUCKET n OUT OF m.")
		}
		p.sampleSeed()
		return limit
	}
	const rounding = 1e-6 // what Spark allows for
	if fraction >= -rounding && fraction <= 1+rounding {
		return &plan.Sample{Unary: unary(o, rel), Upper: min(max(fraction, 0), 1), Seed: p.sampleSeed()}
	}
	p.fail(o, syntaxError, "The share of rows to sample must be from 0 to 1, but is %v.", fraction)
	return nil
}

// sampleSeed parses the end of a TABLESAMPLE clause.
func (p *parser) sampleSeed() int64 {
	p.expect(")")
	if p.at("REPEATABLE", "(") {
		p.pos++
		return int64(inParens(p, p.integer))
	}
	return rand.Int64()
}

func (p *parser) lateralViews(rel plan.Relation) plan.Relation {
	for ; p.accept("LATERAL", "VIEW"); p.link() {
		outer := !p.is(1, "(") && p.accept("OUTER")
		o := p.origin()
		view := &plan.LateralView{Unary: unary(o, rel), Outer: outer, Call: p.plainCall(o, p.qualifiedName()), Name: p.identifier()}
		if p.accept("AS") || p.isName(0) && !p.isClause(0) {
			view.Columns = list(p, p.identifier)
		}
		rel = view
	}
	return rel
}

func (p *parser) column() plan.Expr { return &plan.Attr{Origin: p.origin(), Parts: p.qualifiedName()} }

func (p *parser) pivot(rel plan.Relation) plan.Relation {
	pivot := &plan.Pivot{Unary: unary(p.originOf(p.next()), rel)}
	p.expect("(")
	pivot.Aggs = list(p, p.namedExpr)
	p.expect("FOR")
	o := p.origin()
	column := func() plan.Expr { return &plan.Attr{Origin: p.origin(), Parts: []string{p.name()}} }
	if columns := oneOrList(p, p.at("("), column); len(columns) == 1 {
		pivot.Column = columns[0]
	} else {
		pivot.Column = call(o, "struct", columns...)
	}
	p.expect("IN")
	pivot.Values = parenList(p, p.namedExpr)
	p.expect(")")
	return pivot
}

func oneOrList[T any](p *parser, isList bool, item func() T) []T {
	if isList {
		return parenList(p, item)
	}
	return []T{item()}
}

func (p *parser) unpivot(rel plan.Relation) plan.Relation {
	unpivot := &plan.Unpivot{Unary: unary(p.originOf(p.next()), rel), AllOtherIDs: true}
	unpivot.ExcludeNulls = !p.accept("INCLUDE", "NULLS")
	if unpivot.ExcludeNulls {
		p.accept("EXCLUDE", "NULLS")
	}
	p.expect("(")
	several := p.at("(")
	unpivot.ValueColumns = oneOrList(p, several, p.identifier)
	p.expect("FOR")
	unpivot.NameColumn = p.identifier()
	p.expect("IN")
	unpivot.Groups = parenList(p, func() plan.UnpivotGroup {
		group := plan.UnpivotGroup{Columns: oneOrList(p, several, p.column)}
		group.Name, _ = p.alias()
		return group
	})
	p.expect(")")
	if o := p.origin(); p.atTableAlias() {
		name, _ := p.alias()
		return &plan.As{Unary: unary(o, unpivot), Name: name}
	}
	return unpivot
}
