package optimizer

import (
	"slices"

	"github.com/iskra-data/iskra/internal/sql/ir"
	"github.com/iskra-data/iskra/internal/table"
)

// mergeScans turns each run of a UNION ALL's operands that do the same to different files into one
// that reads them all. DuckDB plans and starts every operand apart, which costs more than a small file does.
func mergeScans(_ *optimizer, rel ir.Rel) ir.Rel {
	union, ok := rel.(*ir.SetOp)
	if !ok || !union.IsUnionAll() {
		return nil
	}
	var operands []ir.Operand
	for rest := union.Operands; len(rest) > 0; {
		first, n := pipelineOf(rest[0]), 1
		if first != nil {
			var tables []table.Table
			for ; n < len(rest); n++ {
				next := pipelineOf(rest[n])
				if !first.matches(next) {
					break
				}
				tables = append(tables, next.scan.Table)
			}
			if n > 1 {
				first.scan.Table = first.table.Concat(tables)
			}
			if n == len(union.Operands) {
				return first.as(union.Columns)
			}
		}
		operands, rest = append(operands, rest[0]), rest[n:]
	}
	if len(operands) == len(union.Operands) {
		return nil
	}
	union.Operands = operands
	return union
}

// pipeline is an operand of a union that takes each row of a scan on its own, and always to the same result.
type pipeline struct {
	scan  *ir.Scan
	table table.Concatenator
	// steps holds filters and extensions, from the scan up.
	steps   []ir.Rel
	columns []*ir.Ref
}

// pipelineOf returns nil for an operand that is not one.
func pipelineOf(operand ir.Operand) *pipeline {
	const unrepeatable = ir.Volatile | ir.HasSubquery
	p := &pipeline{columns: operand.Columns}
	for rel := operand.Rel; ; {
		switch r := ir.Unwrap(rel).(type) {
		case *ir.Scan:
			concatenator, ok := r.Table.(table.Concatenator)
			if !ok || r.Position != nil {
				return nil
			}
			slices.Reverse(p.steps)
			p.scan, p.table = r, concatenator
			return p
		case *ir.Filter:
			if ir.Has(r.Condition, unrepeatable) {
				return nil
			}
			p.steps, rel = append(p.steps, r), r.Input
		case *ir.Extend:
			if slices.ContainsFunc(r.Defs, func(d ir.Def) bool { return ir.Has(d.Expr, unrepeatable) }) {
				return nil
			}
			p.steps, rel = append(p.steps, r), r.Input
		default:
			return nil
		}
	}
}

// matches reports whether p, given the files of q, would give the rows of q.
func (p *pipeline) matches(q *pipeline) bool {
	if q == nil || len(p.steps) != len(q.steps) || len(p.scan.Columns) != len(q.scan.Columns) || !p.table.CanConcat(q.scan.Table) {
		return false
	}
	own := map[ir.ID]*ir.Ref{}
	for i, c := range q.scan.Columns {
		own[c.ID] = p.scan.Columns[i]
	}
	same := func(a, b ir.Expr) bool { return ir.EqualAs(a, b, own) }
	sameDef := func(a, b ir.Def) bool {
		own[b.Column.ID] = a.Column
		return same(a.Expr, b.Expr)
	}
	sameStep := func(a, b ir.Rel) bool {
		if a, ok := a.(*ir.Filter); ok {
			b, ok := b.(*ir.Filter)
			return ok && same(a.Condition, b.Condition)
		}
		extend, ok := b.(*ir.Extend)
		return ok && slices.EqualFunc(a.(*ir.Extend).Defs, extend.Defs, sameDef)
	}
	return slices.EqualFunc(p.steps, q.steps, sameStep) &&
		slices.EqualFunc(p.columns, q.columns, func(a, b *ir.Ref) bool { return same(a, b) })
}

// as returns p with the given columns as its result, so that it can stand for the union that had them.
func (p *pipeline) as(columns []*ir.Ref) ir.Rel {
	renamed := map[ir.ID]*ir.Ref{}
	var copies []ir.Def
	for i, c := range p.columns {
		if first := renamed[c.ID]; first != nil {
			copies = append(copies, ir.Def{Column: columns[i], Expr: first})
		} else {
			renamed[c.ID] = columns[i]
		}
	}
	// Lowering orders two filters only if their columns have one source.
	declare := func(c *ir.Ref) *ir.Ref {
		if renamed[c.ID] == nil && len(columns) > 0 {
			moved := *c
			moved.Sources, renamed[c.ID] = columns[0].Sources, &moved
		}
		return ir.Substitute(c, renamed).(*ir.Ref)
	}
	scan := &ir.Scan{Table: p.scan.Table}
	for _, c := range p.scan.Columns {
		scan.Columns = append(scan.Columns, declare(c))
	}
	var rel ir.Rel = scan
	for _, step := range p.steps {
		if filter, ok := step.(*ir.Filter); ok {
			rel = &ir.Filter{Input: rel, Condition: ir.Substitute(filter.Condition, renamed)}
			continue
		}
		extend := &ir.Extend{Input: rel}
		for _, d := range step.(*ir.Extend).Defs {
			extend.Defs = append(extend.Defs, ir.Def{Column: declare(d.Column), Expr: ir.Substitute(d.Expr, renamed)})
		}
		rel = extend
	}
	if copies != nil {
		rel = &ir.Extend{Input: rel, Defs: copies}
	}
	return rel
}
