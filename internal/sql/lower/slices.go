package lower

import (
	"slices"

	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/internal/sql/ir"
	"github.com/iskra-data/iskra/internal/userfn/grouping"
	"github.com/iskra-data/iskra/types"
)

// This file lowers an aggregation whose groups hold their values, when those do not fit in memory all at once.
// A job takes in the rows and spills them, and DuckDB then aggregates one slice of the groups at a time.

// holdsValues reports whether the state of a grows with its input. DuckDB cannot spill such a state.
func holdsValues(a *ducksql.Aggregate) bool {
	return a.Name == "list" || a.Name == "string_agg" || a.Holder != nil || a.OrderBy != nil
}

// storable is hoist for an input of an aggregation, whose type a job has to know.
func (s *step) storable(e ducksql.Expr, t types.Type) ducksql.Column {
	c := s.hoist(e)
	s.types[c] = t
	return c
}

// slicedAggregate returns rel, given the select list of its aggregation and the definitions that follow that.
func (s *step) slicedAggregate(
	rel *ir.Aggregate, need idSet, keys []ducksql.Expr, items []ducksql.Item, results []def,
) (*block, error) {
	job, side := &grouping.Job{Name: "an aggregation"}, &grouping.Side{}
	job.Sides, s.program.Jobs = []*grouping.Side{side}, append(s.program.Jobs, job)
	var stored []ducksql.Expr
	var renames []ducksql.Item
	for _, it := range items {
		for c := range s.columnsIn(it.Expr) {
			if !slices.ContainsFunc(renames, func(other ducksql.Item) bool { return other.As == c }) {
				renames = append(renames, ducksql.Item{Expr: nthColumn(len(stored)), As: c})
				side.Columns, side.Types = append(side.Columns, len(stored)), append(side.Types, s.types[c])
				stored = append(stored, ducksql.As(c, s.types[c]))
			}
		}
	}
	input := &ducksql.Scan{Name: "a slice of the groups", Types: slices.Clone(side.Types), Rows: -1, Ordered: true}
	// DuckDB's hash is equal wherever its GROUP BY finds keys equal.
	hash := ducksql.As(ducksql.T("$1 >> 1", ducksql.F("hash", keys...)), types.Long)
	side.Keys, side.Types = []int{len(stored)}, append(side.Types, types.Long)
	leave := s.enterStage()
	b, err := s.input(rel.Input)
	if err != nil {
		return nil, err
	}
	feed := Stage{Feeds: job.Name, After: side.Finish, Query: s.selectFrom(b, s.sink(job, side, append(stored, hash)))}
	s.program.Stages = append(s.program.Stages, feed)
	leave()

	scan := &ducksql.Scan{Name: job.Name, Rows: -1, Ordered: true}
	var outputs, reads []ducksql.Item
	for _, d := range slices.Concat(rel.Keys, rel.Aggs) {
		if c := column(d.Column); need.has(c) {
			outputs, reads = append(outputs, item(c)), append(reads, ducksql.Item{Expr: nthColumn(len(reads)), As: c})
			scan.Types = append(scan.Types, d.Column.Type)
		}
	}
	// The query of a slice runs on a connection of its own, and so can have no stages.
	s.nested++
	b = s.derived(&ducksql.Select{Items: renames, From: input}, renames, 0)
	b = s.close(b, items, keys, func(q *ducksql.Select) { q.GroupBy = keys })
	b.defs = results
	query := s.selectFrom(b, outputs)
	s.nested--
	scan.Open = func(ducksql.ScanPass) (ducksql.ScanReaders, error) {
		read := job.ScanSlices(query, scan.Types)
		return func() ducksql.ScanReader { return read }, nil
	}
	return s.derived(&ducksql.Select{Items: reads, From: scan}, reads, 0), nil
}
