// Package ir is the typed tree that the analyzer builds and lowering reads.
//
// Columns are IDs, every expression has a type, and every cast is explicit. No relation drops
// columns only to hide them: what a query shows is a list beside the tree, and lowering computes
// just what that list needs. Expressions never change once built.
package ir

import (
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/table"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/internal/vector/spool"
	"github.com/iskra-data/iskra/types"
)

// Query is an analyzed plan.
type Query struct {
	Rel     Rel
	Columns []*Ref
	// LastID is the highest ID in use.
	LastID ID
	// Partition, if set, is the last of Columns, and numbers the partition that each row is written in.
	Partition *Ref
	// IndexBits, unless it is 0, is how many bits of integer keys are worth using as an index in an array of groups.
	IndexBits int
	// Rules names the optimizer's rules that have changed the query.
	Rules []string
}

// Schema returns the names and types of the query's columns.
func (q *Query) Schema() *types.Struct {
	fields := make([]types.Field, len(q.Columns))
	for i, c := range q.Columns {
		fields[i] = types.Field{Name: c.Name, Type: c.Type, Nullable: c.Nullable, Metadata: c.Metadata}
	}
	return types.StructOf(fields...)
}

// Rel is a resolved relation.
//
//sumtype:decl
type Rel interface{ isRel() }

// Def computes a column.
type Def struct {
	Column *Ref
	Expr   Expr
}

// Scan reads a table.
type Scan struct {
	Table   table.Table
	Columns []*Ref
	// Fields are further columns, which the optimizer has added.
	Fields []ScanField
	// Fingerprint stands for the files and how they are read. It is set only where plans are compared.
	Fingerprint [32]byte
	// Position, if set, is a bigint that grows from row to row. Local, Cached and Generate can have one too.
	Position *Ref
	// Sorted says that the rows were stored in an order that the user made.
	Sorted bool
	// Where, PartitionFilters and Limit are the optimizer's advice to the table. See [table.Request].
	Where            []table.Predicate
	PartitionFilters []Expr
	Limit            int64
}

// ScanField is a field of the struct column at the index Of. Path has an index for each level.
type ScanField struct {
	Column *Ref
	Of     int
	Path   []int
}

// Local reads batches in Go's memory, or else from a file if Spooled is set.
type Local struct {
	Batches  []*vector.Batch
	Spooled  *spool.Rows
	Columns  []*Ref
	Position *Ref
}

// Range counts from Start up to but not including End.
type Range struct {
	Column           *Ref
	Start, End, Step int64
}

// Values is rows of constant expressions. With no columns it is one empty row.
type Values struct {
	Rows    [][]Expr
	Columns []*Ref
}

// Extend adds columns to its input. Each definition may use those before it.
type Extend struct {
	Input Rel
	Defs  []Def
	// Implicit marks a step that package ordering has added, as it does on a Sort.
	Implicit bool
	// Batched says that each definition is a call of a function that is to get large batches.
	Batched bool
	// Narrows says that the definitions take less room than what they read, and so must not wait until after a window.
	Narrows bool
	// DrawsInBranches says that a Sequential call is in a branch. It then counts only the rows that reach it.
	DrawsInBranches bool
}

// Filter keeps the rows for which Condition is true.
type Filter struct {
	Input     Rel
	Condition Expr
}

// Aggregate has a row for each group, with Keys and Aggs as its columns.
// A key that is a column of the input may keep its ID.
type Aggregate struct {
	Input Rel
	Keys  []Def
	// Aggs holds one aggregate call each.
	Aggs []Def
	// Sets, if not nil, lists grouping sets as indexes into Keys. GroupingID then has a bit for
	// each key, the first highest, which is set where the row's set lacks the key.
	Sets       [][]int
	GroupingID *Ref
	// Order is the one in which aggregates such as first and collect_list take the rows.
	Order []Order
}

// Window adds columns that hold one window call each.
type Window struct {
	Input Rel
	Defs  []Def
	// Ties orders the rows that the calls' own keys leave tied.
	Ties []Order
}

// Generate repeats each row for every row that a generator makes of it.
type Generate struct {
	Input   Rel
	Call    *Call
	Columns []*Ref
	Outer   bool
	// Position counts within the rows that are made of one input row.
	Position *Ref
}

// Join combines two relations. On may be nil.
type Join struct {
	Left, Right Rel
	Type        plan.JoinType
	On          Expr
	// Lateral lists the columns of Left that Right uses.
	Lateral []*Ref
	// AsOf marks a left join that keeps only the closest match. On compares columns: first the times, and then any keys.
	AsOf bool
}

// SetOp combines its operands, whose columns have the types of Columns, from left to right.
type SetOp struct {
	Kind     plan.SetKind
	All      bool
	Operands []Operand
	Columns  []*Ref
}

// IsUnionAll reports whether s has all rows of all its operands.
func (s *SetOp) IsUnionAll() bool { return s.Kind == plan.Union && s.All }

// Operand is a side of a SetOp.
type Operand struct {
	Rel     Rel
	Columns []*Ref
}

// Distinct keeps one row for each value of Keys.
type Distinct struct {
	Input Rel
	Keys  []*Ref
	// KeepsOthers says that other columns show, so that it matters which row is kept: the first in Order.
	KeepsOthers bool
	Order       []Order
	// Rescans says that Input is a large table that is cheap to read twice, and Order its Position.
	Rescans bool
}

// Sort orders the rows. Each key is a *Ref.
type Sort struct {
	Input Rel
	Keys  []Order
	// Ties orders the rows that Keys leave tied.
	Ties []Order
	// WithinPartitions leaves each row in its partition.
	WithinPartitions bool
	Implicit         bool
}

// Repartition deals its input's rows to partitions. Package ordering works out each row's
// partition where something can see that, and then removes the step.
type Repartition struct {
	Input Rel
	Kind  PartitionKind
	// Count is 0 where the user left it to the engine.
	Count int
	// By has the keys of ByHash, ByRange and ByNumber. Each is a *Ref.
	By []Order
}

// PartitionKind says how a Repartition chooses a row's partition.
type PartitionKind uint8

const (
	RoundRobin PartitionKind = iota
	ByHash
	ByRange
	// ByNumber has one key, which is the partition's number modulo Count. A null is 0.
	ByNumber
	// Coalesce merges neighbouring partitions until there are at most Count.
	Coalesce
)

// Limit skips Offset rows and keeps Count, or all where Count is negative.
type Limit struct {
	Input         Rel
	Count, Offset int64
	// AnyRows says that it does not matter which rows are kept, where they are in no order.
	AnyRows bool
}

// Tail keeps the last Count rows.
type Tail struct {
	Input Rel
	Count int64
}

// Shared is a subplan that may be used more than once.
type Shared struct {
	Body Rel
	Uses int
	// Name is that of the view, table or CTE, if the subplan was reached by one.
	Name string
	// Order is greater than that of every Shared that Body uses.
	Order int
	// Stored has DuckDB plan and compute Body apart, even for one use.
	Stored bool
	// Recursion is set for a recursive CTE, whose Body is a SetOp of the anchor and the step.
	Recursion *Recursion
}

// Recursion describes a recursive CTE.
type Recursion struct{ MaxLevel int }

// Use reads a Shared. The first use keeps the IDs of its body; each later one has its own.
type Use struct {
	Shared *Shared
	// Renamed maps the body's IDs to this use's. It is nil for the first use.
	Renamed map[ID]ID
	// Source is the Sources of the renamed columns.
	Source uint64
}

// Shown returns the ID that u gives to a column of the shared body, or 0.
func (u *Use) Shown(id ID) ID {
	if u.Renamed == nil {
		return id
	}
	return u.Renamed[id]
}

// InBody returns the column of the shared body that u shows as id, or 0.
func (u *Use) InBody(id ID) ID {
	if u.Renamed == nil {
		return id
	}
	for inner, outer := range u.Renamed {
		if outer == id {
			return inner
		}
	}
	return 0
}

// Cached is Input, whose Columns the engine has stored in a table.
type Cached struct {
	Input    Rel
	Columns  []*Ref
	Table    table.Table
	Position *Ref
}

func (*Scan) isRel()        {}
func (*Local) isRel()       {}
func (*Range) isRel()       {}
func (*Values) isRel()      {}
func (*Extend) isRel()      {}
func (*Filter) isRel()      {}
func (*Aggregate) isRel()   {}
func (*Window) isRel()      {}
func (*Generate) isRel()    {}
func (*Join) isRel()        {}
func (*SetOp) isRel()       {}
func (*Distinct) isRel()    {}
func (*Sort) isRel()        {}
func (*Repartition) isRel() {}
func (*Limit) isRel()       {}
func (*Tail) isRel()        {}
func (*Use) isRel()         {}
func (*Cached) isRel()      {}
