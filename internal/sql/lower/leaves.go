package lower

import (
	"math"
	"slices"

	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/internal/sql/ir"
	"github.com/iskra-data/iskra/internal/table"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

// leafOf reads a scan in Go, which gives the columns at the indexes.
func (l *lowerer) leafOf(scan *ducksql.Scan, columns []*ir.Ref, indexes []int, position *ir.Ref, r request) *block {
	scan.Ordered = r.ordered
	q := l.leaf(columns, indexes, position, r)
	q.From = scan
	l.trace.source(columns)(q)
	return l.derived(q, q.Items, 0)
}

// leaf returns a SELECT, as yet with no FROM, that names the columns at the indexes, and then any position that is needed.
func (l *lowerer) leaf(columns []*ir.Ref, indexes []int, position *ir.Ref, r request) *ducksql.Select {
	l.program.Ordered = l.program.Ordered || r.ordered
	q := &ducksql.Select{Items: make([]ducksql.Item, len(indexes))}
	for n, i := range indexes {
		q.Items[n] = ducksql.Item{Expr: nthColumn(n), As: column(columns[i])}
	}
	if r.needs(position) {
		q.Items = append(q.Items, ducksql.Item{Expr: nthColumn(len(indexes)), As: column(position)})
		l.trace.name([]*ir.Ref{position})
	}
	return q
}

func nthColumn(n int) ducksql.Expr { return ducksql.Column(n) }

func needed(columns []*ir.Ref, need idSet) []int {
	var indexes []int
	for i, c := range columns {
		if need.has(column(c)) {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

func (l *lowerer) scan(rel *ir.Scan, r request) (*block, error) {
	wanted := table.Request{Where: rel.Where, PartitionFilter: l.partitionFilter(rel), Limit: rel.Limit}
	columns := slices.Clip(rel.Columns)
	for _, f := range rel.Fields {
		columns = append(columns, f.Column)
	}
	b := l.readTable(rel.Table, wanted, columns, rel.Position, r)
	request := &l.program.Inputs[len(l.program.Inputs)-1].Request
	request.Paths = map[int][]int{}
	for n, i := range request.Columns {
		if i >= len(rel.Columns) {
			f := rel.Fields[i-len(rel.Columns)]
			request.Columns[n], request.Paths[n] = f.Of, f.Path
		}
	}
	return b, nil
}

// partitionFilter lowers a scan's partition filters as one condition on the columns of its table, or nil.
func (l *lowerer) partitionFilter(rel *ir.Scan) ducksql.Expr {
	var conditions []ducksql.Expr
	for _, conjunct := range rel.PartitionFilters {
		s := l.newStep(request{})
		s.conditional++
		if sql := s.expr(conjunct); s.err == nil && s.ahead == nil {
			conditions = append(conditions, sql)
		}
	}
	if conditions == nil {
		return nil
	}
	byIndex := map[ducksql.Expr]ducksql.Expr{}
	for i, c := range rel.Columns {
		byIndex[column(c)] = ducksql.Column(i)
	}
	return ducksql.Substitute(inOrder(conditions), func(leaf ducksql.Expr) ducksql.Expr { return byIndex[leaf] })
}

func (l *lowerer) cached(rel *ir.Cached, r request) (*block, error) {
	stored := setOf(rel.Columns)
	for _, id := range l.properties.Of(rel.Input).Columns() {
		// A later filter or sort can reach back to a column that was left out of the cache.
		if c := ducksql.Column(id); r.need.has(c) && !stored.has(c) {
			return l.uncached(rel, r)
		}
	}
	return l.readTable(rel.Table, table.Request{}, rel.Columns, rel.Position, r), nil
}

// uncached computes what a cache stands for.
func (l *lowerer) uncached(rel *ir.Cached, r request) (*block, error) {
	s := l.newStep(r)
	if r.needs(rel.Position) {
		s.ahead = []def{{column(rel.Position), site{step: s}.RowIndex()}}
	}
	return s.input(rel.Input)
}

func (l *lowerer) values(rel *ir.Values) (*block, error) {
	if len(rel.Columns) == 0 {
		return &block{}, nil
	}
	s, values := l.newStep(request{}), &ducksql.Values{}
	s.conditional++
	for _, c := range rel.Columns {
		values.Columns = append(values.Columns, column(c))
	}
	for _, row := range rel.Rows {
		cells := make([]ducksql.Expr, len(row))
		for i, cell := range row {
			cells[i] = s.expr(cell)
		}
		values.Rows = append(values.Rows, cells)
	}
	return &block{from: values, columns: values.Columns}, s.err
}

func (l *lowerer) local(rel *ir.Local, r request) *block {
	const name = "local rows"
	indexes := needed(rel.Columns, r.need)
	columns := make([]types.Type, len(indexes))
	for n, i := range indexes {
		columns[n] = rel.Columns[i].Type
	}
	scan := ducksql.ScanBatches(name, rel.Batches, indexes, columns, r.needs(rel.Position))
	if file := rel.Spooled; file != nil {
		fill := func(n uint64, out []*vector.Vector) (int, error) { return file.Read(int(n), indexes, out) }
		scan = ducksql.ScanChunks(name, columns, file.Len(), uint64(file.Batches()), r.needs(rel.Position), fill)
	}
	return l.leafOf(scan, rel.Columns, indexes, rel.Position, r)
}

// count is a scan of our own, since DuckDB's range runs on one thread.
func (l *lowerer) count(rel *ir.Range, r request) *block {
	rows := rel.Rows()
	chunks := rows/vector.MaxRows + min(1, rows%vector.MaxRows)
	fill := func(n uint64, out []*vector.Vector) (int, error) {
		first := n * vector.MaxRows
		ids, id := vector.Output[int64](out[0])[:min(vector.MaxRows, rows-first)], rel.Start+int64(first)*rel.Step
		for i := range ids {
			ids[i] = id
			id += rel.Step
		}
		return len(ids), nil
	}
	scan := ducksql.ScanChunks("range", []types.Type{types.Long}, int64(min(rows, math.MaxInt64)), chunks, false, fill)
	return l.leafOf(scan, []*ir.Ref{rel.Column}, []int{0}, nil, r)
}
