package ir

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/iskra-data/iskra/internal/plan"
)

// Properties is what is known of a relation without running it.
type Properties struct {
	columns *columnList
	// Key lists columns in which no two rows are equal. It is nil if none are known.
	Key []ID
	// Order is the order in which the rows come.
	Order OrderKind
	// Partitions is the step that made the rows' partitions, or nil if they are the engine's choice.
	Partitions *Repartition
	// MaxRows bounds the number of rows. It is Unbounded if nothing is known.
	MaxRows int64
	// Limited says that the query itself sets that bound, with a limit, a total or a list of values.
	Limited bool
	// RerunSteps counts the filters and projections between the relation and a leaf, if there is nothing
	// else and none of them calls a user's function or is random. Otherwise it is negative.
	RerunSteps int
	// GainsFromPushdown says that a filter on the relation could spare a join, sort or generator rows by moving below it.
	GainsFromPushdown bool
}

// Unbounded is the MaxRows of a relation that can have any number of rows.
const Unbounded = math.MaxInt64

// IsCheap reports whether computing the relation again costs less than storing its rows.
func (p *Properties) IsCheap() bool { return 0 <= p.RerunSteps && p.RerunSteps < 50 }

// OrderKind says where a row order comes from.
type OrderKind uint8

const (
	// Arbitrary rows come in whatever order the threads finish, as after a join.
	Arbitrary OrderKind = iota
	// Stored rows come in the order of their files, or of the list that they were given in.
	Stored
	// Sorted rows follow a sort that the user asked for.
	Sorted
)

// Deriver works out the properties of relations, each once. It must not outlive a change to the tree.
// The zero value is ready to use.
type Deriver struct{ known map[Rel]*Properties }

// Of returns rel's properties, which the caller must not change.
func (d *Deriver) Of(rel Rel) *Properties {
	rel = Unwrap(rel)
	if d.known[rel] == nil {
		p := d.derive(rel)
		if d.known == nil {
			d.known = map[Rel]*Properties{}
		}
		d.known[rel] = &p
	}
	return d.known[rel]
}

// derive has no default case, so that the linter names any operator that it misses.
func (d *Deriver) derive(rel Rel) Properties {
	switch r := rel.(type) {
	case *Scan:
		p := leaf(r.Columns, Unbounded)
		p.columns.scan = r
		p.columns = p.columns.withPosition(r.Position)
		for _, f := range r.Fields {
			p.columns = p.columns.with([]ID{f.Column.ID})
		}
		if r.Sorted {
			p.Order = Sorted
		}
		return p
	case *Local:
		p := leaf(r.Columns, r.rows())
		p.columns = p.columns.withPosition(r.Position)
		return p
	case *Range:
		p := leaf([]*Ref{r.Column}, int64(min(r.Rows(), Unbounded)))
		p.Key = []ID{r.Column.ID}
		return p
	case *Values:
		p := leaf(r.Columns, int64(max(1, len(r.Rows))))
		p.Limited, p.RerunSteps = true, -1
		return p
	case *Cached:
		in := d.Of(r.Input)
		columns := (&columnList{own: in.Columns()}).withPosition(r.Position)
		return Properties{columns: columns, Key: in.Key, Order: max(in.Order, Stored), Partitions: in.Partitions, MaxRows: Unbounded}
	case *Use:
		return d.use(r)
	case *Extend:
		p := d.rowByRow(r, r.Input)
		p.columns = p.columns.with(definedBy(r.Defs))
		return p
	case *Filter:
		return d.rowByRow(r, r.Input)
	case *Sort:
		p := d.sameRows(r.Input)
		p.GainsFromPushdown = true
		if r.Implicit {
			p.Order = max(p.Order, Stored)
		} else {
			p.Order = Sorted
		}
		if !r.Implicit && !r.WithinPartitions {
			p.Partitions = nil
		}
		return p
	case *Repartition:
		p := *d.Of(r.Input)
		p.Partitions = r
		return p
	case *Limit:
		return d.sameRows(r.Input).atMost(r.Count)
	case *Tail:
		return d.sameRows(r.Input).atMost(r.Count)
	case *Distinct:
		p := d.sameRows(r.Input)
		p.Key, p.Order, p.Partitions = idsOf(r.Keys), Arbitrary, nil
		return p
	case *Window:
		p := d.sameRows(r.Input)
		p.columns, p.Order, p.Partitions = p.columns.with(definedBy(r.Defs)), Arbitrary, nil
		return p
	case *Generate:
		in, p := d.Of(r.Input), unrelated(nil)
		p.columns = in.columns.with(idsOf(r.Columns)).withPosition(r.Position)
		p.Order, p.Partitions, p.GainsFromPushdown = in.Order, in.Partitions, true
		return p
	case *Aggregate:
		return d.aggregate(r)
	case *Join:
		return d.join(r)
	case *SetOp:
		return d.setOp(r)
	case *Transform:
		p := unrelated(idsOf(r.Columns))
		if side := r.Sides[0]; len(r.Sides) == 1 && r.Plan.Partitions == 0 && len(r.Key.Fields) == 0 {
			p.Order, p.Partitions = d.Of(side.Rel).Order, d.Of(side.Rel).Partitions
		}
		return p
	}
	panic(fmt.Sprintf("no properties for %T", rel))
}

func leaf(columns []*Ref, maxRows int64) Properties {
	return Properties{columns: &columnList{own: idsOf(columns)}, Order: Stored, MaxRows: maxRows}
}

// unrelated returns the properties of a relation of which only the columns are known.
func unrelated(columns []ID) Properties {
	return Properties{columns: &columnList{own: columns}, MaxRows: Unbounded, RerunSteps: -1}
}

// sameRows starts the properties of a step that gives some or all of its input's rows.
func (d *Deriver) sameRows(input Rel) Properties {
	p := *d.Of(input)
	p.RerunSteps, p.GainsFromPushdown = -1, false
	return p
}

// rowByRow starts the properties of a step that looks at one row at a time.
func (d *Deriver) rowByRow(rel, input Rel) Properties {
	p := *d.Of(input)
	isCostly := func(e Expr) bool { return Has(e, Volatile|HasUDF|HasSubquery) }
	if p.RerunSteps < 0 || slices.ContainsFunc(OwnExprs(rel), isCostly) {
		p.RerunSteps = -1
	} else {
		p.RerunSteps++
	}
	return p
}

// atMost applies a limit, unless it is negative.
func (p Properties) atMost(limit int64) Properties {
	p.Partitions = nil
	if limit >= 0 && (limit <= p.MaxRows || !p.Limited) {
		p.MaxRows, p.Limited = min(p.MaxRows, limit), limit <= p.MaxRows || limit <= FewRows
	}
	return p
}

// FewRows is the size of a result that is not worth streaming.
const FewRows = 10_000

func (d *Deriver) use(r *Use) Properties {
	own := slices.Collect(maps.Values(r.Renamed))
	if r.Shared.Recursion != nil {
		return unrelated(own)
	}
	p := *d.Of(r.Shared.Body)
	p.GainsFromPushdown = false
	if r.Shared.Stored {
		p.RerunSteps = -1
	}
	if r.Renamed == nil {
		return p
	}
	p.columns, p.Key = &columnList{own: own, use: r, body: p.columns}, slices.Clone(p.Key)
	for i, id := range p.Key {
		p.Key[i] = r.Renamed[id]
	}
	if slices.Contains(p.Key, 0) {
		p.Key = nil
	}
	return p
}

func (d *Deriver) aggregate(r *Aggregate) Properties {
	p := unrelated(definedBy(slices.Concat(r.Keys, r.Aggs)))
	switch {
	case r.Sets != nil:
		p.columns = p.columns.with([]ID{r.GroupingID.ID})
	case len(r.Keys) == 0:
		p.MaxRows, p.Limited = 1, true
	default:
		p.Key, p.MaxRows = definedBy(r.Keys), d.Of(r.Input).MaxRows
	}
	return p
}

func (d *Deriver) join(r *Join) Properties {
	left, right := d.Of(r.Left), d.Of(r.Right)
	p := Properties{columns: left.columns, Key: left.Key, MaxRows: left.MaxRows, RerunSteps: -1, GainsFromPushdown: true}
	if !r.Type.ShowsRight() {
		return p
	}
	p.columns, p.Key = &columnList{inherited: []*columnList{left.columns, right.columns}}, nil
	if r.AsOf {
		p.Key = left.Key
		return p
	}
	// In a full join, a row of either side alone can have nothing but nulls as its key.
	if left.Key != nil && right.Key != nil && r.Type != plan.FullJoin {
		p.Key = slices.Concat(left.Key, right.Key)
	}
	pairs := float64(max(1, left.MaxRows)) * float64(max(1, right.MaxRows))
	if r.Type == plan.FullJoin {
		pairs = max(pairs, float64(left.MaxRows)+float64(right.MaxRows))
	}
	p.MaxRows = asBound(pairs)
	return p
}

func (d *Deriver) setOp(r *SetOp) Properties {
	p := unrelated(idsOf(r.Columns))
	if !r.All {
		p.Key = idsOf(r.Columns)
	}
	if r.Kind != plan.Union {
		p.MaxRows = d.Of(r.Operands[0].Rel).MaxRows
		return p
	}
	rows, inOrder, anySorted := 0.0, r.All, false
	for _, operand := range r.Operands {
		in := d.Of(operand.Rel)
		rows, inOrder = rows+float64(in.MaxRows), inOrder && in.Order != Arbitrary
		anySorted = anySorted || in.Order == Sorted
	}
	p.MaxRows = asBound(rows)
	if inOrder && anySorted {
		p.Order = Sorted
	} else if inOrder {
		p.Order = Stored
	}
	return p
}

// asBound returns a number of rows as a MaxRows. Past 2^53, a double may have been rounded down.
func asBound(rows float64) int64 {
	if rows >= 1<<53 {
		return Unbounded
	}
	return int64(rows)
}

func (r *Local) rows() (n int64) {
	if r.Spooled != nil {
		return r.Spooled.Len()
	}
	for _, batch := range r.Batches {
		n += int64(batch.Len)
	}
	return n
}

// Rows returns how many numbers the range has.
func (r *Range) Rows() uint64 {
	switch {
	case r.Step > 0 && r.End > r.Start:
		return (uint64(r.End)-uint64(r.Start)-1)/uint64(r.Step) + 1
	case r.Step < 0 && r.End < r.Start:
		return (uint64(r.Start)-uint64(r.End)-1)/-uint64(r.Step) + 1
	}
	return 0
}
