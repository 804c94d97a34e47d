// Package lower turns a typed tree into DuckDB's SQL.
//
// It works from the top down, passing each relation the set of columns that are needed of it,
// and gets back a block: a FROM clause with filters and definitions that no SELECT holds yet.
// The column with ID n is called cn throughout.
package lower

import (
	"cmp"
	"context"
	"slices"

	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/internal/sql/ir"
	"github.com/iskra-data/iskra/internal/table"
	"github.com/iskra-data/iskra/internal/userfn/grouping"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// Program is a lowered query. Its statements run one after the other, on one connection.
type Program struct {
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
	ctx     context.Context
	env     table.Env
	options Options
	lastID  ir.ID
	program Program
	tables  int
	// pending holds the shared subplans whose uses have been seen, but not yet their bodies.
	pending map[*ir.Shared]*sharedCTE
	// correlated holds the outer columns that each subquery uses.
	correlated map[*ducksql.Subquery][]ducksql.Column
	// definitions holds what each computed column was lowered from.
	definitions map[ducksql.Column]ir.Expr
	// types has the type of each column that the result or an expression reads.
	types map[ducksql.Column]types.Type
	// pruning holds what the filters above each scan ask of its rows.
	pruning map[*ir.Scan][]ir.Expr
	// nested counts the subqueries and recursive CTEs round the relation; no stage can leave those.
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
	// inBranches holds the needed columns that are read only in branches, into which their definitions may go.
	inBranches idSet
}

// Lower returns the statements that compute q.
func Lower(ctx context.Context, q *ir.Query, env table.Env, options Options) (*Program, error) {
	l := &lowerer{ctx: ctx, env: env, trace: traceOf(ctx), lastID: q.LastID, pruning: map[*ir.Scan][]ir.Expr{},
		pending: map[*ir.Shared]*sharedCTE{}, correlated: map[*ducksql.Subquery][]ducksql.Column{},
		definitions: map[ducksql.Column]ir.Expr{}, types: map[ducksql.Column]types.Type{}, options: options}
	l.program = Program{BatchRows: cmp.Or(options.BatchRows, vector.MaxRows), Frugal: options.Frugal, Repeatable: true}
	items := make([]ducksql.Item, len(q.Columns))
	for i, c := range q.Columns {
		items[i] = ducksql.Item{Expr: column(c), As: ducksql.Column(i)}
		l.types[column(c)] = c.Type
	}
	b, err := l.rel(q.Rel, request{need: setOf(q.Columns), ordered: true})
	if err != nil {
		return nil, err
	}
	if options.Frugal {
		l.cut(b, min(l.program.BatchRows, SmallBatch))
	}
	l.program.Query = l.selectFrom(b, items)
	return &l.program, l.defineShared()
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

// idSet is a set of columns.
type idSet []uint64

func setOf(refs []*ir.Ref) idSet {
	var s idSet
	for _, ref := range refs {
		s.add(column(ref))
	}
	return s
}

func (s *idSet) add(c ducksql.Column) {
	if missing := int(c)/64 + 1 - len(*s); missing > 0 {
		*s = append(*s, make([]uint64, missing)...)
	}
	(*s)[c/64] |= 1 << (c % 64)
}

// addRefs adds the columns that e reads.
func (s *idSet) addRefs(e ir.Expr) {
	for node := range ir.Walk(e) {
		switch node := node.(type) {
		case *ir.Ref:
			s.add(column(node))
		case *ir.Subquery:
			for _, ref := range node.Correlated {
				s.add(column(ref))
			}
		default:
		}
	}
}

func (s idSet) remove(c ducksql.Column) {
	if s.has(c) {
		s[c/64] &^= 1 << (c % 64)
	}
}

func (s idSet) without(others idSet) idSet {
	rest := s.clone()
	for i := range min(len(rest), len(others)) {
		rest[i] &^= others[i]
	}
	return rest
}

func (s idSet) has(c ducksql.Column) bool { return int(c)/64 < len(s) && s[c/64]&(1<<(c%64)) != 0 }

func (s idSet) clone() idSet { return slices.Clone(s) }
