package parser

import (
	"strconv"
	"strings"

	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/types"
)

// This file has MERGE, UPDATE and DELETE, and the statements of Delta Lake.

// changeStatement returns nil for any other.
func (p *parser) changeStatement(o plan.Origin) plan.Statement {
	switch {
	case p.accept("MERGE"):
		return p.merge(o)
	case p.accept("UPDATE"):
		target := p.target()
		p.expect("SET")
		return p.where(o, target, plan.MergeClause{Action: plan.UpdateRow, Set: list(p, p.assignment)})
	case p.accept("DELETE"):
		p.expect("FROM")
		return p.where(o, p.target(), plan.MergeClause{Action: plan.DeleteRow})
	case p.at("WITH") && p.changeFollowsCTEs():
		with := p.with()
		if p.accept("INSERT") {
			insert := p.insert(o)
			with.Input, insert.Input = insert.Input, with
			return insert
		}
		merge := p.changeStatement(o).(*plan.Merge)
		merge.CTEs = with.CTEs
		return merge
	}
	return nil
}

func (p *parser) changeFollowsCTEs() bool {
	for i := 1; !p.atEnd(i); i++ {
		if p.is(i, "(") {
			i = p.afterParens(i)
			if !p.is(i, ",", "AS", "MAX") {
				return p.is(i, "INSERT", "UPDATE", "DELETE", "MERGE")
			}
		}
	}
	return false
}

// tableOrPath parses the name of a table that is to change, or its path in quotes.
func (p *parser) tableOrPath() plan.Relation {
	if o := p.origin(); p.isString(0) {
		return &plan.Read{Node: node(o), Paths: []string{p.text()}, Detect: true}
	}
	return p.namedTable()
}

func (p *parser) target() plan.Relation {
	table := p.tableOrPath()
	if !p.accept("AS") && (!p.isTableAlias(0) || p.is(0, "SET", "WHERE")) {
		return table
	}
	return &plan.As{Unary: unary(p.origin(), table), Name: p.name()}
}

func (p *parser) where(o plan.Origin, target plan.Relation, clause plan.MergeClause) plan.Statement {
	clause.When = plan.NotMatchedBySource
	if p.accept("WHERE") {
		clause.Condition = p.expr()
	}
	return &plan.Merge{Origin: o, Target: target, Clauses: []plan.MergeClause{clause}}
}

func (p *parser) assignment() plan.Assignment {
	field := p.qualifiedName()
	p.expect("=")
	return plan.Assignment{Field: field, Value: p.expr()}
}

func (p *parser) merge(o plan.Origin) plan.Statement {
	merge := &plan.Merge{Origin: o, Evolve: p.accept("WITH", "SCHEMA", "EVOLUTION")}
	p.expect("INTO")
	merge.Target = p.target()
	p.expect("USING")
	merge.Source = p.relationPrimary()
	p.expect("ON")
	merge.On = p.expr()
	for p.accept("WHEN") {
		merge.Clauses = append(merge.Clauses, p.mergeClause())
	}
	if merge.Clauses == nil {
		p.fail(o, "MERGE_WITHOUT_WHEN", "A MERGE needs at least one WHEN clause.")
	}
	return merge
}

func (p *parser) mergeClause() (c plan.MergeClause) {
	switch {
	case p.accept("MATCHED"):
	case p.accept("NOT", "MATCHED", "BY", "SOURCE"):
		c.When = plan.NotMatchedBySource
	default:
		p.expect("NOT", "MATCHED")
		p.accept("BY", "TARGET")
		c.When = plan.NotMatched
	}
	if p.accept("AND") {
		c.Condition = p.expr()
	}
	p.expect("THEN")
	if c.When == plan.NotMatched {
		p.expect("INSERT")
		c.Action, c.All = plan.InsertRow, p.accept("*")
		if !c.All {
			c.Set = p.insertedValues()
		}
	} else if p.expectAny("UPDATE", "DELETE") == "DELETE" {
		c.Action = plan.DeleteRow
	} else {
		p.expect("SET")
		c.All = c.When == plan.Matched && p.accept("*")
		if !c.All {
			c.Set = list(p, p.assignment)
		}
	}
	return c
}

func (p *parser) insertedValues() (set []plan.Assignment) {
	o, fields := p.origin(), parenList(p, p.qualifiedName)
	p.expect("VALUES")
	values := parenList(p, p.expr)
	if len(values) != len(fields) {
		p.fail(o, "_LEGACY_ERROR_TEMP_0006", "The INSERT lists %d columns, and has %d values.", len(fields), len(values))
	}
	for i, field := range fields {
		set = append(set, plan.Assignment{Field: field, Value: values[i]})
	}
	return set
}

// asOf parses a time travel clause, if one comes next.
func (p *parser) asOf() *plan.AsOf {
	i := 0
	if p.at("FOR") {
		i++
	}
	if !p.is(i, "VERSION", "TIMESTAMP", "SYSTEM_VERSION", "SYSTEM_TIME") || !p.is(i+1, "AS") || !p.is(i+2, "OF") {
		return nil
	}
	byTime := p.is(i, "TIMESTAMP", "SYSTEM_TIME")
	p.pos += i + 3
	switch {
	case byTime:
		return &plan.AsOf{Timestamp: p.expr()}
	case p.isString(0):
		return &plan.AsOf{Version: p.text()}
	case p.peek(0).kind != numberToken:
		p.unexpected("a version")
	}
	return &plan.AsOf{Version: p.next().text}
}

// maintenance returns nil for any other statement.
func (p *parser) maintenance(o plan.Origin) plan.Statement {
	m := &plan.Maintain{Origin: o}
	switch {
	case p.is(0, "DESC", "DESCRIBE") && p.is(1, "HISTORY", "DETAIL") && (p.isName(2) || p.isString(2)):
		p.pos += 2
		if p.is(-1, "DETAIL") {
			m.Kind = plan.DescribeDetail
		}
		m.Table = p.tableOrPath()
		if m.Kind == plan.DescribeHistory && p.accept("LIMIT") {
			m.Limit = p.integer()
		}
	case p.accept("RESTORE"):
		p.accept("TABLE")
		m.Kind, m.Table = plan.Restore, p.tableOrPath()
		p.accept("TO")
		m.AsOf = p.asOf()
		if m.AsOf == nil {
			p.unexpected("VERSION AS OF or TIMESTAMP AS OF")
		}
	case p.accept("OPTIMIZE"):
		p.optimize(m)
	case p.accept("VACUUM"):
		p.vacuum(m)
	case p.accept("GENERATE"):
		if mode := p.name(); !strings.EqualFold(mode, "symlink_format_manifest") {
			p.fail(o, "DELTA_MODE_NOT_SUPPORTED", "The mode of GENERATE is symlink_format_manifest, and not %s.", mode)
		}
		p.expect("FOR", "TABLE")
		m.Kind, m.Table = plan.GenerateManifest, p.namedTable()
	case p.accept("CONVERT", "TO", "DELTA"):
		m.Kind, m.Table = plan.Convert, p.namedTable()
		p.accept("NO", "STATISTICS")
		if p.accept("PARTITIONED", "BY") {
			m.Partitions = types.StructOf(parenList(p, func() types.Field { return p.tableColumn(p.name(), nil) })...)
		}
	default:
		return nil
	}
	return m
}

func (p *parser) optimize(m *plan.Maintain) {
	m.Kind, m.Table = plan.Optimize, p.tableOrPath()
	p.accept("FULL")
	if p.accept("WHERE") {
		m.Filters = []plan.Expr{p.expr()}
	}
	if p.accept("ZORDER", "BY") {
		column := func() string { return strings.Join(p.qualifiedName(), ".") }
		if p.at("(") {
			m.ZOrder = parenList(p, column)
		} else {
			m.ZOrder = list(p, column)
		}
	}
}

func (p *parser) vacuum(m *plan.Maintain) {
	m.Kind, m.Table = plan.Vacuum, p.tableOrPath()
	for {
		switch {
		case p.accept("FULL"):
		case p.accept("DRY", "RUN"):
			m.DryRun = true
		case p.accept("RETAIN"):
			hours, err := strconv.ParseFloat(p.peek(0).text, 64)
			if err != nil || p.next().kind != numberToken {
				p.unexpected("a number of hours")
			}
			p.expect("HOURS")
			m.RetainHours = &hours
		case p.is(0, "LITE", "USING"):
			p.refuse("VACUUM with %s", p.peek(0).key)
		default:
			return
		}
	}
}
