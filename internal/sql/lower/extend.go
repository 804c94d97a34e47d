package lower

import (
	"slices"

	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/internal/sql/ir"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

// extend lowers the needed definitions of rel, and of the steps like it just below, as one list.
func (l *lowerer) extend(rel *ir.Extend, r request) (*block, error) {
	if l.runsApart(rel) {
		return l.batched(rel, r)
	}
	s := l.newStep(r)
	var reversed []def
	var input ir.Rel
	s.countsDraws = rel.DrawsInBranches
	result := r.need.clone()
	for more := true; more; {
		for _, d := range slices.Backward(rel.Defs) {
			if s.need.has(column(d.Column)) {
				s.ahead = nil
				sql := s.top(d.Expr)
				l.definitions[column(d.Column)] = d.Expr
				slices.Reverse(s.ahead)
				reversed = append(append(reversed, def{column(d.Column), sql}), s.ahead...)
			}
		}
		input = rel.Input
		rel, more = ir.Unwrap(input).(*ir.Extend)
		more = more && !s.countsDraws && !rel.DrawsInBranches && !l.runsApart(rel)
	}
	slices.Reverse(reversed)
	s.ahead = reversed
	b, err := s.input(input)
	if err != nil || !s.countsDraws || s.rowIndex == 0 {
		return b, err
	}
	// A count of the rows that reach a branch would change if DuckDB moved a later filter ahead of it. An OFFSET stops that.
	var pinned []ducksql.Expr
	for _, d := range b.defs {
		pinned = append(pinned, d.column)
	}
	return l.close(b, b.items(result), pinned, func(q *ducksql.Select) { q.Offset = ducksql.Lit(0) }), nil
}

// countReached returns a number that counts, from 0, the rows on which it is evaluated. It relies on
// getting them in the order of rowIndex, which DuckDB computes on one thread.
func countReached(rowIndex ducksql.Expr) ducksql.Expr {
	var firstRow, start, next int64 = -1, 0, 0
	run := func(args []*vector.Vector, out *vector.Vector) error {
		if out.Len == 0 {
			return nil
		}
		// DuckDB may evaluate a batch twice, and a writer may run the whole query twice.
		row := vector.Slice[int64](args[0])[0]
		if row > firstRow {
			start = next
		} else if row < firstRow {
			start = 0
		}
		firstRow, next = row, start+int64(out.Len)
		counts := vector.Output[int64](out)
		for i := range out.Len {
			counts[i] = start + int64(i)
		}
		return nil
	}
	count := &ducksql.KernelFunc{Name: "row count", Run: run, Result: types.Long, Volatile: true}
	return &ducksql.Kernel{KernelFunc: count, Args: []ducksql.Expr{rowIndex}}
}
