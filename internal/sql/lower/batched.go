package lower

import (
	"slices"

	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/internal/sql/ir"
	"github.com/iskra-data/iskra/internal/userfn/grouping"
)

// runsApart reports whether the calls of rel get a step of their own. That holds more rows, and is hidden from a profile.
func (l *lowerer) runsApart(rel *ir.Extend) bool {
	return rel.Batched && l.nested == 0 && l.trace == nil && !l.options.Frugal && l.options.BatchRows == 0
}

// batched has a job run the input of rel as a query of its own, and make the calls on large batches of that.
func (l *lowerer) batched(rel *ir.Extend, r request) (*block, error) {
	s := l.newStep(request{need: r.need.clone(), ordered: r.ordered})
	var calls []def
	var args []ducksql.Item
	for _, d := range rel.Defs {
		if !r.needs(d.Column) {
			continue
		}
		call := s.udf(d.Expr.(*ir.UDF)).(*ducksql.Kernel)
		for i, arg := range d.Expr.(*ir.UDF).Args {
			call.Args[i] = s.storable(call.Args[i], ir.TypeOf(arg))
			args = append(args, item(call.Args[i].(ducksql.Column)))
		}
		calls = append(calls, def{column(d.Column), call})
	}
	if calls == nil {
		return s.input(rel.Input)
	}
	// That query runs on a connection of its own, and so can have no stages.
	l.nested++
	defer func() { l.nested-- }()
	b, err := s.input(rel.Input)
	if err != nil {
		return nil, err
	}
	passed := b.items(r.need)
	if slices.ContainsFunc(passed, func(it ducksql.Item) bool { return l.types[it.As.(ducksql.Column)] == nil }) {
		b.defs = append(b.defs, calls...)
		return b, nil
	}
	step, scan := grouping.Batched{Passed: len(passed), Ordered: r.ordered},
		&ducksql.Scan{Name: "Python functions", Rows: -1, Ordered: true}
	var inputs, outputs []ducksql.Item
	for _, it := range slices.Concat(passed, args) {
		t := l.types[it.As.(ducksql.Column)]
		inputs, step.Columns = append(inputs, ducksql.Item{Expr: ducksql.As(it.Expr, t), As: l.newColumn()}), append(step.Columns, t)
	}
	for i, it := range passed {
		outputs, scan.Types = append(outputs, ducksql.Item{Expr: nthColumn(i), As: it.As}), append(scan.Types, step.Columns[i])
	}
	next := len(passed)
	for _, d := range calls {
		k := d.expr.(*ducksql.Kernel)
		call := grouping.BatchCall{Run: k.Run, Result: k.Result}
		for range k.Args {
			call.Args, next = append(call.Args, next), next+1
		}
		step.Calls, scan.Types = append(step.Calls, call), append(scan.Types, k.Result)
		outputs = append(outputs, ducksql.Item{Expr: nthColumn(len(outputs)), As: d.column})
	}
	step.Query = l.selectFrom(b, inputs)
	job := &grouping.Job{Name: scan.Name}
	l.program.Jobs, l.program.Ordered = append(l.program.Jobs, job), l.program.Ordered || r.ordered
	scan.Open = func(ducksql.ScanPass) (ducksql.ScanReaders, error) {
		read, err := job.ScanBatched(step)
		return func() ducksql.ScanReader { return read }, err
	}
	return l.derived(&ducksql.Select{Items: outputs, From: scan}, outputs, 0), nil
}
