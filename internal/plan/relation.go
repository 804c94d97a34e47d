// Package plan is the unresolved tree that every front end builds and every engine takes.
//
// It holds names, not columns, and stays close to Spark Connect's messages. Nodes are never
// changed once built, and one node may feed several others. The nodes in query.go come only
// from the SQL parser: a plan that leaves the process holds its SQL as text.
package plan

import (
	"sync/atomic"

	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/internal/vector/spool"
	"github.com/iskra-data/iskra/types"
)

// Statement is a Relation or a Command.
type Statement interface{ Where() Origin }

// Relation is an unresolved table of rows.
//
//sumtype:decl
type Relation interface {
	Statement
	isRelation()
	PlanID() int64
	PinnedSettings() *Pin
	// Inputs returns the relations that this one reads, but for subqueries in its expressions.
	Inputs() []Relation
}

// Node is the part that all relations share.
type Node struct {
	Origin
	// ID is what df.Col records. It is zero in parsed SQL.
	ID int64
	// Settings, if not nil, keeps those of the node's first analysis, as a frame of classic Spark does.
	Settings *Pin
}

var lastID atomic.Int64

// NewNode returns a Node with a fresh ID.
func NewNode(o Origin) Node { return Node{Origin: o, ID: lastID.Add(1)} }

// ClientID maps the plan IDs of a Spark Connect client, which start at 0, clear of those that NewNode hands out.
func ClientID(id int64) int64 { return ^id }

// IsClientID reports whether an ID came from ClientID.
func IsClientID(id int64) bool { return id < 0 }

// PlanID returns the ID.
func (n Node) PlanID() int64 { return n.ID }

// PinnedSettings returns Settings.
func (n Node) PinnedSettings() *Pin { return n.Settings }

// Inputs returns nothing; relations with inputs override it.
func (Node) Inputs() []Relation { return nil }

// Unary is the part that relations with one input share.
type Unary struct {
	Node
	Input Relation
}

// Inputs returns the Input.
func (u Unary) Inputs() []Relation { return []Relation{u.Input} }

// Read is a request to read files. The first analysis lists them and detects their schema.
type Read struct {
	Node
	// Format is empty where Detect is to choose it.
	Format string
	Paths  []string
	// Options has lower-case keys.
	Options map[string]string
	Schema  *types.Struct
	// PartitionBy, if set, is the partition columns that a catalog knows. Folders with others are passed over.
	PartitionBy []string
	// Absent has the values, by name, of columns of the Schema that a Parquet file lacks. Any other is null.
	Absent map[string]any
	// Detect asks for Load's behaviour in place of Spark's defaults.
	Detect bool
	// Frozen keeps the first listing, even after the engine has written to those paths.
	Frozen bool
	// FollowsAppends has the files listed again after the engine appends to them, and not only after it overwrites.
	FollowsAppends bool
	// Sorted says that the rows are a checkpoint's, in an order that the user made.
	Sorted bool
	Pinned Pin
}

// JDBC is the format of a database's table, which has no path. Its option PredicatesOption has, as JSON, a condition for each partition.
const JDBC, PredicatesOption = "jdbc", "iskra.predicates"

// Locations returns the Paths, or where there are none, the option path.
func (r *Read) Locations() []string {
	if path, ok := r.Options["path"]; ok && len(r.Paths) == 0 {
		return []string{path}
	}
	return r.Paths
}

// Table names a view or CTE. Two parts such as csv and a path name a file.
type Table struct {
	Node
	Name []string
	// Options has lower-case keys. They and AsOf are for a Delta or Iceberg table.
	Options map[string]string
	AsOf    *AsOf
}

// Local is rows that the program gave. They are in Batches, or else in a file if Spooled is set.
type Local struct {
	Node
	Schema  *types.Struct
	Batches []*vector.Batch
	Spooled *spool.Rows
}

// Rows returns the boxed values of the Batches. It is for small results.
func (l *Local) Rows() (rows [][]any) {
	for _, batch := range l.Batches {
		rows = append(rows, batch.Rows()...)
	}
	return rows
}

// Range is the column id, from Start up to but not including End.
type Range struct {
	Node
	Start, End, Step int64
	// Partitions is 0 unless the user has asked for a number.
	Partitions int
}

// SQL is a statement as text. Frames binds table names for this statement alone.
type SQL struct {
	Node
	Text   string
	Params Params
	Frames map[string]Relation
	// Locate, if set, says where the user wrote the byte of Text at an offset.
	Locate func(offset int) Origin
	// InScript marks a step of BEGIN … END, where SET assigns a variable. Nesting counts the EXECUTE IMMEDIATEs round it.
	InScript bool
	Nesting  int
	Pinned   Pin
}

// Inputs returns the Frames.
func (s *SQL) Inputs() []Relation {
	var inputs []Relation
	for _, frame := range s.Frames {
		inputs = append(inputs, frame)
	}
	return inputs
}

// Failed stands for a relation that could not be built. Its error surfaces at the first action.
type Failed struct {
	Node
	Err error
}

// Project is df.Select.
type Project struct {
	Unary
	Exprs []Expr
}

// WithColumns adds columns, or replaces those of the same name. All see only the input's columns.
type WithColumns struct {
	Unary
	Columns []*Alias
}

// Rename renames From[i] to To[i], one after the other. A name that is not there is skipped.
type Rename struct {
	Unary
	From, To []string
}

// ToDF renames all columns by position.
type ToDF struct {
	Unary
	Names []string
}

// Drop removes columns by name or by reference. One that is not there is skipped.
type Drop struct {
	Unary
	Names   []string
	Columns []Expr
}

// As gives a relation the name that qualifies its columns, and may rename them by position.
type As struct {
	Unary
	Name    string
	Columns []string
}

// Filter keeps the rows for which Condition is true.
type Filter struct {
	Unary
	Condition Expr
}

// Sort orders the rows, or with WithinPartitions each partition's.
type Sort struct {
	Unary
	Orders           []*SortOrder
	WithinPartitions bool
}

// Limit skips Offset rows and keeps Count. Either may be nil.
type Limit struct {
	Unary
	Count, Offset Expr
	// AnyRows marks the limit of a Show, which may take whichever rows of a large frame come first.
	AnyRows bool
}

// Tail keeps the last Count rows.
type Tail struct {
	Unary
	Count int64
}

// Deduplicate keeps one row for each value of the named columns, or of all where there are none.
type Deduplicate struct {
	Unary
	Columns []string
}

// Sample keeps the rows whose random number falls in [Lower, Upper).
type Sample struct {
	Unary
	Lower, Upper    float64
	WithReplacement bool
	Seed            int64
	// FixedOrder first sorts by every column that can be sorted, so that the parts of a randomSplit do not overlap.
	FixedOrder bool
}

// Repartition spreads the rows over Count partitions, or the default number where it is 0.
// Without Shuffle it is df.Coalesce.
type Repartition struct {
	Unary
	Count   int
	By      []Expr
	Shuffle bool
	// ByNumber says that the one key is the partition's number, modulo Count.
	ByNumber bool
}

// Hint advises the engine. It never changes the rows, though it may make partitions.
type Hint struct {
	Unary
	Name string
	Args []Expr
}

// JoinType is the kind of a join.
type JoinType uint8

// The join types.
const (
	InnerJoin JoinType = iota
	CrossJoin
	LeftJoin
	RightJoin
	FullJoin
	SemiJoin
	AntiJoin
)

// FiltersLeft reports whether a filter on the join's result can be applied to its left input instead.
// It cannot where the join makes up nulls for that side.
func (t JoinType) FiltersLeft() bool { return t != RightJoin && t != FullJoin }

// FiltersRight is FiltersLeft for the right input.
func (t JoinType) FiltersRight() bool { return t == InnerJoin || t == CrossJoin || t == RightJoin }

// ShowsRight reports whether the result has the right input's columns.
func (t JoinType) ShowsRight() bool { return t != SemiJoin && t != AntiJoin }

// Join combines two relations on a condition, on the columns in Using, or on all common ones.
type Join struct {
	Node
	Left, Right Relation
	Type        JoinType
	On          Expr
	Using       []string
	Natural     bool
	// Lateral lets Right refer to Left's columns.
	Lateral bool
	// Match is set for an as-of join, which is inner or left.
	Match *Closest
}

// Inputs returns the two sides.
func (j *Join) Inputs() []Relation { return []Relation{j.Left, j.Right} }

// SetKind is the kind of a set operation.
type SetKind uint8

// The set operations.
const (
	Union SetKind = iota
	Intersect
	Except
)

// SetOp combines two or more relations, from left to right.
type SetOp struct {
	Node
	Kind         SetKind
	Operands     []Relation
	All          bool
	ByName       bool
	AllowMissing bool
}

// Inputs returns the Operands.
func (s *SetOp) Inputs() []Relation { return s.Operands }

// GroupKind says how a Grouping's sets are formed.
type GroupKind uint8

// The kinds of grouping.
const (
	GroupBy GroupKind = iota
	Rollup
	Cube
	GroupingSets
)

// Aggregate is df.GroupBy(Keys).Agg(Aggs). Its columns are the keys, then the aggregates.
type Aggregate struct {
	Unary
	Kind GroupKind
	Keys []Expr
	Sets [][]Expr // for GroupingSets
	Aggs []Expr
	// Pivot, if set, spreads the aggregates over PivotValues, or over all its values where that is nil.
	Pivot       Expr
	PivotValues []Expr
	Pinned      Pin
	// Piped marks |> AGGREGATE, where a key may be the position of an input column.
	Piped bool
}

// Unpivot turns columns into rows.
type Unpivot struct {
	Unary
	// IDs are the columns to keep. With AllOtherIDs, they are all that Groups does not use.
	IDs         []Expr
	AllOtherIDs bool
	// Groups has an entry for each output row of an input row. If nil, each column but the IDs is one.
	Groups       []UnpivotGroup
	NameColumn   string
	ValueColumns []string
	ExcludeNulls bool
}

// UnpivotGroup is the columns that become one row, and that row's name if it is not derived.
type UnpivotGroup struct {
	Columns []Expr
	Name    string
}

// FillNull replaces null and NaN. With one value, it fills each column of a fitting type among
// Columns, or among all. Otherwise Values[i] is for Columns[i].
type FillNull struct {
	Unary
	Columns []string
	Values  []*Literal
}

// DropNull keeps the rows that have at least MinValues values that are neither null nor NaN
// among Columns, or among all. A negative MinValues asks for every column.
type DropNull struct {
	Unary
	Columns   []string
	MinValues int
}

// Replace replaces Old[i] with New[i] in each column of a fitting type among Columns, or among all.
type Replace struct {
	Unary
	Columns  []string
	Old, New []*Literal
}
