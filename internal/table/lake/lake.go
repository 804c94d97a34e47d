// Package lake has what Delta Lake and Iceberg share. Both keep rows in Parquet files that never change, and
// a log that says which files make up each version.
//
// A [Format] knows its log. This package scans the files, writes new ones, and works out which files an
// overwrite, MERGE, UPDATE or DELETE replaces. It does so with plans, which an [Engine] runs.
package lake

import (
	"context"
	"errors"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/iskra-data/iskra/internal/format/parquet"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/store"
	"github.com/iskra-data/iskra/internal/table"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

// Format is a provider whose Open returns a [*Table], and whose tables change by transactions.
type Format interface {
	table.Provider
	// Holds reports whether a path is one of its tables.
	Holds(ctx context.Context, files store.FS, path string) bool
	// Begin starts on the version that the action's reads see. The table need not exist.
	Begin(job Job, location string, options map[string]string) (Txn, error)
}

// Maintainer is a format that has statements of its own, such as VACUUM.
type Maintainer interface {
	// Maintain gets the table's full name, if it has one. It gets no table for CONVERT.
	Maintain(job Job, t *Table, name string, command *plan.Maintain) (plan.Relation, error)
}

// Catalogs is a format whose tables can be in catalogs of its own. The location of such a table is its full name, in backticks.
type Catalogs interface {
	// Catalog returns the one that the settings describe under a name, for the length of an action.
	Catalog(ctx context.Context, env table.Env, name string) (Catalog, error)
}

// Catalog gives Spark's errors for what exists or does not.
type Catalog interface {
	// Namespaces and Tables return the names of those in a namespace.
	Namespaces(parent []string) ([]string, error)
	Tables(namespace []string) ([]string, error)
	CreateNamespace(name []string, properties map[string]string) error
	DropNamespace(name []string) error
	DropTable(name []string, purge bool) error
	RenameTable(from, to []string) error
}

// LocationProperty, in a [Definition] of a table in such a catalog, is where its files go.
const LocationProperty = "location"

// Txn is one change to a table. Nothing shows until Commit.
type Txn interface {
	// Base returns the version that it started on, or nil if there is no table.
	Base() *Table
	// Define creates the table, or replaces its columns, layout and properties.
	Define(d *Definition) error
	// Evolve takes a schema that has all the table's fields in their places, and more.
	Evolve(schema *types.Struct) error
	Alter(change *plan.AlterTable) error
	// Rules says how to write rows, given the changes so far. It refuses a table that has a feature which it cannot honour.
	Rules() (*Rules, error)
	// Commit tries again after other writers' commits, unless they conflict with c.
	Commit(c *Commit) error
}

var (
	// ErrApplied is Begin's answer to an idempotent write that the table already has.
	ErrApplied = errors.New("the table already has this write")
	// ErrUncertain marks a failure of Commit after which the commit may be in the table.
	ErrUncertain = errors.New("the commit may have been made")
)

// Definition is a table without its rows.
type Definition struct {
	Schema *types.Struct
	plan.Design
	// KeepsNotes leaves the comment and properties of a table that is replaced.
	KeepsNotes bool
}

// Rules says how a table's rows are written. Columns are indexes into the Schema.
type Rules struct {
	// Stored is the Schema with the names and the [parquet.FieldID]s that files have.
	Schema, Stored *types.Struct
	FieldIDs       bool
	// Omitted columns are not in the files.
	Omitted []int
	Keys    []Key
	// Files go below Root: new rows in DataDir, and the change feed, if the table has one, in FeedDir.
	FS                     store.FS
	Root, DataDir, FeedDir string
	Compression            string
	FileBytes              int64

	Checks     []Check
	Generators map[int]Generator
	// MarksDeletes has rows deleted by a deletion vector, in place of a copy of their file.
	MarksDeletes bool
	// ExactTypes refuses a DataFrame whose column would need a cast.
	ExactTypes bool
	// CheckOverwrite refuses an option that the format lacks, since it may have been meant to keep some rows.
	CheckOverwrite func() error
}

// Key is one part of a row's partition.
type Key struct {
	Name string
	// Path leads to a column, and then to any field of it.
	Path []int
	// Transform, if set, gives the key, which has the Type, for a boxed value that is not null.
	Transform   func(any) any
	Type        types.Type
	EmptyIsNull bool
}

// Check is a condition that must be true of each row.
type Check struct {
	SQL string
	// Name is empty for a condition that has none.
	Name string
}

// Generator gives a column's value where a write does not.
type Generator struct {
	Value plan.Expr
	Kind  GeneratorKind
}

// GeneratorKind says when a [Generator] applies.
type GeneratorKind uint8

// The kinds. Only a Computed column follows an update of the others.
const (
	Default GeneratorKind = iota
	Computed
	// Identity takes no value from the user, and OptionalIdentity takes one in an insert.
	Identity
	OptionalIdentity
)

// Commit is what a transaction has done to a table's files.
type Commit struct {
	// Operation, Parameters and Metrics are for the table's history, in Delta's words.
	Operation  string
	Parameters map[string]string
	Metrics    map[string]int64

	Added, Feed []Part
	Removed     []*File
	// Marked has all the deleted rows of the files that have more of them now.
	Marked map[*File]*roaring64.Bitmap
	// Rearranges says that the table's rows stay the same.
	Rearranges bool
	// Generated has the identity columns for which values were made.
	Generated map[int]bool
	Reads     *Reads
}

// Part is a new file.
type Part struct {
	Path string
	Size int64
	// Keys has the boxed value of each of the Rules' keys.
	Keys []any
	*parquet.Summary
}

// Job is one command's way to the engine.
type Job struct {
	Ctx context.Context
	Env table.Env
	Engine
	// SQL is the text that the command was parsed from, or nil.
	SQL  *plan.SQL
	CTEs []plan.CTE
}

// Within returns a plan that has a part of the command, with the parameters and the CTEs of its text.
func (j Job) Within(rel plan.Relation) plan.Relation {
	if j.CTEs != nil {
		rel = &plan.With{Unary: plan.Unary{Input: rel}, CTEs: j.CTEs}
	}
	return plan.WithinSQL(rel, j.SQL)
}

// Engine runs plans during one action.
type Engine interface {
	Columns(rel plan.Relation) (*types.Struct, error)
	// Rows returns the boxed values of a small result.
	Rows(rel plan.Relation) ([][]any, error)
	Each(rel plan.Relation, visit func(*vector.Batch) error) error
	// Output passes write the rows of rel, and does so again if that runs out of memory.
	Output(rel plan.Relation, write func(table.Output) error) error
	// Store computes rows, and keeps them until the action ends.
	Store(rel plan.Relation) (plan.Relation, error)
	// TableOf returns the table that rel is, under whatever name. It returns nil if rel does more than read one.
	TableOf(rel plan.Relation) (table.Table, error)
	// IsPlainFilter reports whether a filter's condition is a function of each row's values alone.
	IsPlainFilter(rel plan.Relation) (bool, error)
	// Substitute has plans read one table in the place of another, until undo is called.
	Substitute(old, with table.Table) (undo func())
}
