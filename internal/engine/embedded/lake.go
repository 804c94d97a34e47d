//go:build cgo

package embedded

import (
	"fmt"
	"slices"

	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/sql/ir"
	"github.com/iskra-data/iskra/internal/sql/lower"
	"github.com/iskra-data/iskra/internal/table"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

// This file makes a query a lake.Engine.

func (q *query) Columns(rel plan.Relation) (*types.Struct, error) {
	analyzed, err := q.resolve(rel)
	if err != nil {
		return nil, err
	}
	return analyzed.Schema(), nil
}

func (q *query) Each(rel plan.Relation, visit func(*vector.Batch) error) error {
	optimized, err := q.optimize(rel)
	if err != nil {
		return err
	}
	return q.each(optimized, visit)
}

func (q *query) Output(rel plan.Relation, write func(table.Output) error) error {
	optimized, err := q.optimizeFor(rel, true)
	if err != nil {
		return err
	}
	return q.attempt(optimized).run(func(program *lower.Program) error { return write(q.output(optimized, program)) })
}

func (q *query) Store(rel plan.Relation) (plan.Relation, error) {
	name := fmt.Sprintf("changes%d", q.tables.Add(1))
	q.cleanups = append(q.cleanups, func() { q.drop(name) })
	read, _, err := q.storeAs(rel, name)
	return read, err
}

// plainly returns the step that a relation is, past its names and any cache.
func plainly(rel ir.Rel) ir.Rel {
	for {
		switch r := rel.(type) {
		case *ir.Use:
			rel = r.Shared.Body
		case *ir.Cached:
			rel = r.Input
		default:
			return rel
		}
	}
}

func (q *query) TableOf(rel plan.Relation) (table.Table, error) {
	analyzed, err := q.resolve(rel)
	if err != nil {
		return nil, err
	}
	scan, ok := plainly(analyzed.Rel).(*ir.Scan)
	if !ok || !slices.Equal(analyzed.Schema().Names(), scan.Table.Schema().Names()) {
		return nil, nil
	}
	return scan.Table, nil
}

func (q *query) IsPlainFilter(rel plan.Relation) (bool, error) {
	analyzed, err := q.resolve(rel)
	if err != nil {
		return false, err
	}
	filter, ok := plainly(analyzed.Rel).(*ir.Filter)
	return ok && !ir.Has(filter.Condition, ir.Volatile|ir.HasUDF|ir.HasSubquery), nil
}

func (q *query) Substitute(old, with table.Table) (undo func()) {
	before := q.substitute
	q.substitute = substitution{old.Version(), with}
	return func() { q.substitute = before }
}

// substitution has a table read in the place of any with some version.
type substitution struct {
	version string
	table   table.Table
}
