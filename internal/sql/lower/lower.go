// Package lower turns a typed tree into DuckDB's SQL.
//
// It works from the top down, passing each relation the set of columns that are needed of it,
// and gets back a block: a FROM clause with filters and definitions that no SELECT holds yet.
// The column with ID n is called cn throughout.
//
// Lowering does no I/O. A table is a hole in the SQL until [Program.OpenInputs] fills it.
package lower

import (
	"cmp"
	"math/bits"

	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/internal/sql/ir"
	"github.com/iskra-data/iskra/internal/userfn/grouping"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// Program is a lowered query. Its statements run one after the other, on one connection.
type Program struct {
	// Inputs are the tables that the statements read.
	Inputs []*Input
	Stages []Stage
	// Query gives the result, in the columns Column(0), Column(1) and so on.
	Query ducksql.Query
	// Ordered says that the result depends on DuckDB keeping rows in their order, which costs speed.
	Ordered bool
	// Jobs must be started before the first statement, and closed after the last.
	Jobs []*grouping.Job
	// Frugal says that the program was lowered with that option.
	Frugal bool
	// BatchRows is the most rows in a batch where expressions are evaluated.
	BatchRows int
	// CutsBatches says that the program makes some of DuckDB's batches smaller, which must then stay apart.
	CutsBatches bool
	// Repeatable says that running the program again would repeat no side effect of a user's function.
	Repeatable bool
	// CanSpillMore says that [Options.Frugal] would make a difference.
	CanSpillMore bool
	// Sorted says that the result is in an order that the user made.
	Sorted bool
	// IndexBits is that of the query, less what it takes to keep the arrays, which cannot spill, small.
	IndexBits int
	// FewRows says that the result is sure to be so small that streaming it gains nothing.
	FewRows bool

	// projections are the SELECTs that may merge with an input once that is known.
	projections []*ducksql.Select
	stashes     []*grouping.Stash
}

// Options trade speed for memory. The zero value gives the fastest program.
type Options struct {
	// BatchBytes, unless it is 0, makes batches small where a full one of a constant's size would pass it.
	BatchBytes int64
	// BatchRows, unless it is 0, is the most rows in a batch where expressions are evaluated.
	BatchRows int
	// Frugal spills what DuckDB cannot: the input of an aggregation that holds its values, and the
	// large values in a sort. It also gives the result in small batches, from one thread.
	Frugal bool
}

// Stage fills a temporary table, or with no Table, feeds a job.
type Stage struct {
	Table *ducksql.Table
	Query ducksql.Query
	// Visit, if not nil, takes the rows of a stage that feeds a job, which have the given Columns.
	Visit   func(*vector.Batch) error
	Columns []types.Type
	// After ends such a stage.
	After func() error
	// Feeds names the function whose job that is.
	Feeds string
}

type lowerer struct {
	properties ir.Deriver
	options    Options
	lastID     ir.ID
	program    Program
	tables     int
	// pending holds the shared subplans whose uses have been seen, but not yet their bodies.
	pending map[*ir.Shared]*sharedCTE
	// correlated holds the outer columns that each subquery uses.
	correlated map[*ducksql.Subquery][]ducksql.Column
	// definitions holds what each computed column was lowered from.
	definitions map[ducksql.Column]ir.Expr
	// types has the type of each column that the result or an expression reads.
	types map[ducksql.Column]types.Type
	// groupBytes sums the state of one group over all aggregations, and holdsValues says that some state grows.
	groupBytes  int64
	holdsValues bool
	// callsUsers says that some expression so far calls a user's function.
	callsUsers bool
	// nested counts the subqueries and recursive CTEs around the relation; no stage can leave those.
	nested int
	// statement numbers the statement that the relation is in, among those that the jobs need.
	statement, statements int
	trace                 *trace
}

// request is what is wanted of a relation.
type request struct {
	// need may also hold columns that come from elsewhere. The relation may change it.
	need idSet
	// ordered says that the order of the rows shows in the result.
	ordered bool
}

// needs reports whether a column, which may be nil, is wanted.
func (r request) needs(c *ir.Ref) bool { return c != nil && r.need.has(column(c)) }

// Lower returns the statements that compute q.
func Lower(q *ir.Query, options Options) (*Program, error) {
	return newLowerer(q.LastID, options).lower(q)
}

func newLowerer(lastID ir.ID, options Options) *lowerer {
	return &lowerer{
		lastID: lastID, options: options,
		program:     Program{BatchRows: cmp.Or(options.BatchRows, vector.MaxRows), Frugal: options.Frugal, Repeatable: true},
		pending:     map[*ir.Shared]*sharedCTE{},
		correlated:  map[*ducksql.Subquery][]ducksql.Column{},
		definitions: map[ducksql.Column]ir.Expr{},
		types:       map[ducksql.Column]types.Type{},
	}
}

// CallsGo reports whether DuckDB has to call back into Go to evaluate e. It lowers e on trial.
func CallsGo(e ir.Expr) bool {
	if ir.Has(e, ir.HasUDF) {
		return true
	}
	s := newLowerer(0, Options{}).newStep(request{})
	s.conditional++
	return callsKernel(s.expr(e))
}

func (l *lowerer) lower(q *ir.Query) (*Program, error) {
	result := l.properties.Of(q.Rel)
	l.program.Sorted = result.Order == ir.Sorted
	l.program.FewRows = result.Limited && result.MaxRows <= ir.FewRows
	items := make([]ducksql.Item, len(q.Columns))
	for i, c := range q.Columns {
		items[i] = ducksql.Item{Expr: column(c), As: ducksql.Column(i)}
		l.types[column(c)] = c.Type
	}
	b, err := l.rel(q.Rel, request{need: setOf(q.Columns), ordered: true})
	if err != nil {
		return nil, err
	}
	if l.options.Frugal {
		l.cut(b, min(l.program.BatchRows, SmallBatch))
	}
	l.program.Query = l.selectFrom(b, items)
	err = l.defineShared()
	if !l.options.Frugal && !l.holdsValues {
		const mostArrayBytes = 64 << 20
		groups := min(l.options.BatchBytes/4, mostArrayBytes) / max(1, l.groupBytes)
		l.program.IndexBits = min(q.IndexBits, bits.Len64(uint64(groups))-1)
	}
	return &l.program, err
}

func (l *lowerer) rel(rel ir.Rel, r request) (*block, error) {
	if l.trace != nil {
		defer l.trace.enter(rel)()
	}
	switch rel := ir.Unwrap(rel).(type) {
	case *ir.Scan:
		return l.scan(rel, r)
	case *ir.Local:
		return l.local(rel, r), nil
	case *ir.Range:
		return l.count(rel, r), nil
	case *ir.Values:
		return l.values(rel)
	case *ir.Cached:
		return l.cached(rel, r)
	case *ir.Use:
		return l.use(rel, r)
	case *ir.Extend:
		return l.extend(rel, r)
	case *ir.Filter:
		return l.filter(rel, r)
	case *ir.Aggregate:
		return l.aggregate(rel, r)
	case *ir.Window:
		return l.window(rel, r)
	case *ir.Generate:
		return l.generate(rel, r)
	case *ir.Join:
		return l.join(rel, r)
	case *ir.SetOp:
		return l.setOp(rel, r)
	case *ir.Distinct:
		return l.distinct(rel, r)
	case *ir.Sort:
		return l.sort(rel, r)
	case *ir.Limit:
		return l.limit(rel, r)
	case *ir.Transform:
		return l.transform(rel, r)
	case *ir.Repartition:
		return nil, sparkerr.Internal("a plan has not been through package ordering")
	case *ir.Tail:
		return l.tail(rel, r)
	}
	return nil, sparkerr.Internal("lowering has no case for %T", rel)
}

func column(ref *ir.Ref) ducksql.Column { return ducksql.Column(ref.ID) }

func (l *lowerer) newColumn() ducksql.Column {
	l.lastID++
	return ducksql.Column(l.lastID)
}
