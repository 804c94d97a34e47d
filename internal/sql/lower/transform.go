package lower

import (
	"cmp"
	"slices"

	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/internal/sql/ir"
	"github.com/iskra-data/iskra/internal/userfn/grouping"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

// transform feeds each side to a job in a stage of its own, and scans the job's output.
func (l *lowerer) transform(rel *ir.Transform, r request) (*block, error) {
	job := &grouping.Job{Name: cmp.Or(rel.Plan.Func.Site, rel.Plan.Func.Name), Origin: rel.Plan.Origin, Bound: rel.Bound, Key: rel.Key,
		Zip: rel.Plan.Zip, Partitions: rel.Partitions, InputPartitions: rel.InputPartitions, Wanted: needed(rel.Columns, r.need)}
	l.program.Jobs, l.program.Repeatable = append(l.program.Jobs, job), false
	keyed := len(rel.Sides[0].Keys) > 0
	if rel.Bound.RowWise && rel.Bound.Whole && len(rel.Sides) == 1 && !keyed && job.Partitions == 0 {
		return l.transformInPassing(rel, job, r)
	}
	scan := &ducksql.Scan{Name: job.Name, Rows: -1, Ordered: r.ordered && !keyed}
	for i := range rel.Sides {
		if err := l.feed(rel, i, job, func() { scan.Rows = job.Rows() }); err != nil {
			return nil, err
		}
	}
	program := &l.program
	scan.Open = func(pass ducksql.ScanPass) (ducksql.ScanReaders, error) {
		return job.Open(pass, !program.Ordered || !r.ordered)
	}
	items := make([]ducksql.Item, len(job.Wanted))
	for n, i := range job.Wanted {
		scan.Types = append(scan.Types, rel.Columns[i].Type)
		items[n] = ducksql.Item{Expr: nthColumn(n), As: column(rel.Columns[i])}
	}
	q := &ducksql.Select{Items: items, From: scan}
	l.trace.source(rel.Columns)(q)
	l.program.Ordered = l.program.Ordered || scan.Ordered
	return l.derived(q, items, 0), nil
}

// addSide adds side i of rel to the job, and returns the columns that it stores, each once.
func addSide(rel *ir.Transform, i int, job *grouping.Job) (side *grouping.Side, stored []*ir.Ref) {
	side = &grouping.Side{}
	store := func(ref *ir.Ref) int {
		at := slices.IndexFunc(stored, func(other *ir.Ref) bool { return other.ID == ref.ID })
		if at < 0 {
			at, stored, side.Types = len(stored), append(stored, ref), append(side.Types, ref.Type)
		}
		return at
	}
	for j, c := range rel.Sides[i].Columns {
		side.Columns = append(side.Columns, -1)
		if rel.Bound.Reads == nil || rel.Bound.Reads[i][j] {
			side.Columns[j] = store(c)
		}
	}
	for _, key := range rel.Sides[i].Keys {
		side.Keys = append(side.Keys, store(key))
	}
	for _, o := range rel.Sides[i].Presort {
		side.Presort = append(side.Presort,
			grouping.Order{Column: store(o.Expr.(*ir.Ref)), Descending: o.Descending, NullsFirst: o.NullsFirst})
	}
	job.Sides = append(job.Sides, side)
	return side, stored
}

func columnExprs(refs []*ir.Ref) []ducksql.Expr {
	exprs := make([]ducksql.Expr, len(refs))
	for i, ref := range refs {
		exprs[i] = column(ref)
	}
	return exprs
}

// feed adds the stage that passes a side's rows to the job: from all of DuckDB's threads if they
// have keys, and otherwise as a result, which keeps their order.
func (l *lowerer) feed(rel *ir.Transform, i int, job *grouping.Job, finished func()) error {
	side, stored := addSide(rel, i, job)
	// The input is never correlated, so it can leave any subquery.
	defer l.enterStage()()
	b, err := l.rel(rel.Sides[i].Rel, request{need: setOf(stored), ordered: len(side.Keys) == 0})
	if err != nil {
		return err
	}
	stage := Stage{Feeds: job.Name, After: func() error {
		defer finished()
		return side.Finish()
	}}
	var items []ducksql.Item
	if len(side.Keys) == 0 {
		for _, c := range stored {
			items = append(items, item(column(c)))
		}
		stage.Columns, stage.Visit = side.Types, side.Add
	} else {
		items = l.sink(job, side, columnExprs(stored))
	}
	stage.Query = l.selectFrom(b, items)
	l.program.Stages = append(l.program.Stages, stage)
	return nil
}

// enterStage starts the statement that feeds a job, and returns the function that ends it.
func (l *lowerer) enterStage() (leave func()) {
	nested, statement := l.nested, l.statement
	l.nested, l.statement = 0, l.newStatement()
	return func() { l.nested, l.statement = nested, statement }
}

// Sink returns a condition that is false, and passes the values of columns to add, from all of DuckDB's threads.
func Sink(name string, add func(*vector.Batch) error, columns []ducksql.Expr) ducksql.Expr {
	f := &ducksql.KernelFunc{Name: name, Result: types.Boolean, Volatile: true,
		Run: func(args []*vector.Vector, out *vector.Vector) error {
			clear(vector.Output[bool](out))
			return add(&vector.Batch{Len: out.Len, Columns: args})
		}}
	return &ducksql.Kernel{KernelFunc: f, Args: columns}
}

// sink returns a select list that passes the stored values to a side.
func (l *lowerer) sink(job *grouping.Job, side *grouping.Side, stored []ducksql.Expr) []ducksql.Item {
	count := &ducksql.Aggregate{Name: "count", Args: []ducksql.Expr{Sink(job.Name, side.Add, stored)}}
	return []ducksql.Item{{Expr: count, As: l.newColumn()}}
}

// transformInPassing runs the function inside the query, which then need not hold its input.
func (l *lowerer) transformInPassing(rel *ir.Transform, job *grouping.Job, r request) (*block, error) {
	_, stored := addSide(rel, 0, job)
	b, err := l.rel(rel.Sides[0].Rel, request{need: setOf(stored), ordered: r.ordered})
	if err != nil {
		return nil, err
	}
	row := &types.Struct{}
	for _, i := range job.Wanted {
		row.Fields = append(row.Fields, types.Field{Type: rel.Columns[i].Type})
	}
	rows := &ducksql.Kernel{Args: columnExprs(stored),
		KernelFunc: &ducksql.KernelFunc{Name: job.Name, Result: types.ArrayOf(row), Volatile: true, Run: job.Kernel()}}
	l.trace.generates("Transform " + job.Name)
	element := l.newColumn()
	b = l.close(b, []ducksql.Item{{Expr: ducksql.F("unnest", rows), As: element}}, nil, nil)
	for n, i := range job.Wanted {
		b.defs = append(b.defs, def{column(rel.Columns[i]), ducksql.Field(element, n)})
	}
	return b, nil
}
