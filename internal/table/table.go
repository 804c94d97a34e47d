// Package table is the contract between the engine and whatever holds a table's rows.
//
// A [Provider] opens and writes one kind of table, such as folders of files. A [Table] is one
// snapshot, which never changes. The engine and the catalog use only these two interfaces.
package table

import (
	"context"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/iskra-data/iskra/internal/conf"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/internal/store"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

// Env is what a provider needs from the engine.
type Env struct {
	Conf    *conf.Query
	Threads int
	// TempDir is a private folder that goes when the engine closes.
	TempDir string
	// Query runs q, whose columns have the given types, and passes each batch to visit.
	Query func(ctx context.Context, q ducksql.Query, columns []types.Type, visit func(*vector.Batch) error) error
	// AddDamageCheck, if set, takes a function to call should DuckDB fail for a reason that names no file.
	// It returns an error that names a damaged file, or nil.
	AddDamageCheck func(check func(ctx context.Context) error)
	// AtEnd takes a function to call when the query has ended.
	AtEnd func(cleanup func())
	// PlanOnly says that the query will be explained and not run, so that no rows need fetching.
	PlanOnly bool
	// OnlyChecks says that a plan is only analyzed, so that a table need not be looked at again.
	OnlyChecks bool

	// Lookups, if set, shares what is known of remote paths among the reads of one query.
	Lookups *store.Lookups
	// Shared holds what providers keep for the length of one action. See [Env.Once].
	Shared *sync.Map
}

// Once returns what an action keeps under a key, so that all its reads of a table can see one version.
func (e Env) Once(key any) *plan.Pin {
	if e.Shared == nil {
		return new(plan.Pin)
	}
	pin, _ := e.Shared.LoadOrStore(key, new(plan.Pin))
	return pin.(*plan.Pin)
}

// Provider is a kind of table. It is safe for concurrent use.
//
// A location is what a user gives as a path. The provider decides what it means.
type Provider interface {
	// Accepts reports whether a format's name, which may be empty, is the provider's.
	Accepts(format string) bool
	// Open returns the current snapshot of what read names. If nothing is there, the error is PATH_NOT_FOUND.
	Open(ctx context.Context, env Env, read *plan.Read) (Table, error)
	Locations
}

// Writer is a provider that stores rows as it is given them. Any other is a lake.Format.
type Writer interface {
	// Write stores out as write asks. If it fails, the location still gives its old rows, unless the error says otherwise.
	Write(ctx context.Context, env Env, write *plan.Write, out Output) error
}

// Locations is what the catalog does with the places that hold a provider's tables.
type Locations interface {
	// IsEmpty reports whether a new table at a location would overwrite nothing.
	IsEmpty(ctx context.Context, env Env, location string, options map[string]string) (bool, error)
	// Remove deletes a managed table, or a partition of one. It may be gone already.
	Remove(location string) error
	// Move takes a managed table, which may never have been written, to an empty location.
	Move(from, to string) error
}

// Table is a snapshot: its schema and rows are fixed. It is safe for concurrent use.
type Table interface {
	// String describes the table in a plan.
	String() string
	Schema() *types.Struct
	// Metadata returns the type of the hidden column _metadata, or nil if there is none.
	Metadata() *types.Struct
	// PartitionColumns returns the names of the columns that have one value in each of Files.
	PartitionColumns() []string
	// Files returns the files that hold the rows, if there are any.
	Files() []File
	// Version differs between snapshots whose rows may differ. It is the cache's key.
	Version() string
	// Latest returns the current snapshot of the same table.
	Latest(ctx context.Context, env Env) (Table, error)
	// Stats returns what is cheap to learn about the table, and about some of its columns.
	Stats(ctx context.Context, columns []int) Stats
	// Scan returns how to read the table in one query. It may fetch what that query needs.
	Scan(ctx context.Context, env Env, request Request) (Rows, error)
}

// Live is a table whose frames read its latest version in each action, whoever has written it.
type Live interface{ FollowsAllWrites() }

// Pinned is what a plan.Read pins.
type Pinned struct {
	Table
	// Opened is when the provider began to look for it.
	Opened time.Time
}

// ReadOf returns a plan that always reads t.
func ReadOf(origin plan.Origin, t Table) *plan.Read {
	read := &plan.Read{Node: plan.NewNode(origin), Frozen: true}
	read.Pinned.Set(Pinned{Table: t})
	return read
}

// Concatenator is a table that can read the rows of others in the same scan.
type Concatenator interface {
	CanConcat(other Table) bool
	// Concat returns a table with these rows and then those of others. CanConcat must hold for each.
	Concat(others []Table) Table
}

// FieldReader is a table that can read a field of a struct alone.
type FieldReader interface {
	// ReadsFields reports whether a request may have a path for a column.
	ReadsFields(column int) bool
}

// File is a file of a table.
type File struct {
	URI  string
	Size int64
	// Partition is its folder within the table, such as a=1/b=x, or empty.
	Partition string
}

// Stats is what a table knows without reading its rows.
type Stats struct {
	// Rows and Bytes, the size of the files, are negative where they are unknown.
	Rows, Bytes int64
	// Magnitudes bounds the absolute unscaled values of each requested decimal or integer column. It is +Inf where unknown.
	Magnitudes []float64
}

// UnknownStats returns the Stats that say nothing.
func UnknownStats(columns []int) Stats {
	return Stats{Rows: -1, Bytes: -1, Magnitudes: slices.Repeat([]float64{math.Inf(1)}, len(columns))}
}

// Request says what a query needs of a Table.
//
// All but Columns, Paths and Position is advice. A table may use it to skip rows, and the query still applies its filters and limit.
type Request struct {
	// Columns are indexes into the schema. There may be none.
	// The two indexes after the last column stand for the name of the row's file, a string, and for _metadata.
	Columns []int
	// Paths, for a place in Columns, asks for a field of that struct in its stead, with an index for each level. See [FieldReader].
	Paths map[int][]int
	// Position asks for a further column, after those: a bigint that grows from row to row, in the table's order.
	// In a table that has one file and knows its Rows, it is at most their number.
	Position bool
	// Where holds comparisons that every wanted row passes.
	Where []Predicate
	// PartitionFilter, if set, is any condition on the partition columns that every wanted row meets, such as
	// year(day) = 2024. In it, ducksql.Column(i) is column i of the schema.
	PartitionFilter ducksql.Expr
	// Limit, unless it is 0, says that only so many of the first rows are wanted. It never comes with a filter.
	Limit int64
}

// Rows is a FROM clause, and an expression on it for each requested column.
// Each has exactly the storage type of its Spark type.
type Rows struct {
	From    ducksql.From
	Columns []ducksql.Expr
}
