// Package source reads and writes files: it lists them, knows their formats, and commits writes.
//
// It describes a scan as a ducksql tree, and leaves running it to the engine.
package source

import (
	"context"
	"slices"

	"github.com/iskra-data/iskra/internal/conf"
	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/internal/store"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

// Env is what a source needs from the engine.
type Env struct {
	Conf    *conf.Query
	Threads int
	// TempDir is a private folder that goes when the engine closes.
	TempDir string
	// Query runs q, whose columns have the given types, and passes each batch to visit.
	Query func(ctx context.Context, q ducksql.Query, columns []types.Type, visit func(*vector.Batch) error) error
	// Suspect, if set, takes a function to call should DuckDB fail for a reason that names no file.
	// It returns an error that names a damaged file, or nil.
	Suspect func(check func(ctx context.Context) error)
	// AtEnd takes a function to call when the query has ended.
	AtEnd func(cleanup func())
	// PlanOnly says that the query will be explained and not run, so that no rows need fetching.
	PlanOnly bool

	lookups *lookups
}

func anyRemote(files []*file) bool {
	return slices.ContainsFunc(files, func(f *file) bool { return f.fs.Remote() })
}

// forFiles returns env with more threads if they will mostly wait for a server.
func (env Env) forFiles(files []*file) Env {
	if anyRemote(files) {
		env.Threads = max(env.Threads, store.Requests)
	}
	return env
}

// forPaths is forFiles for paths that a user gave.
func (env Env) forPaths(paths []string) Env {
	if slices.ContainsFunc(paths, store.IsRemote) {
		env.Threads = max(env.Threads, store.Requests)
	}
	return env
}

// Table is a set of files whose list and schema are fixed. It is safe for concurrent use.
type Table interface {
	Schema() *types.Struct
	// Metadata returns the type of the hidden column _metadata, or nil if there is none.
	Metadata() *types.Struct
	// Scan returns how to read the table in one query.
	Scan(ctx context.Context, env Env, request ScanRequest) (Rows, error)
	// String describes the table in a plan.
	String() string
}

// ScanRequest says what a query needs of a Table.
type ScanRequest struct {
	// Columns are indexes into the schema. There may be none.
	// The two indexes after the last column stand for the name of the row's file, a string, and for _metadata.
	Columns []int
	// Filter, if set, lets the table skip files. It gets an expression for each column of the schema,
	// which is nil unless the column is a partition column. It returns the conditions on those
	// alone that the query's rows must meet. The query still has to apply them.
	Filter func(columns []ducksql.Expr) []ducksql.Expr
}

// Rows is a FROM clause, and an expression on it for each requested column.
// Each has exactly the storage type of its Spark type.
type Rows struct {
	From    ducksql.From
	Columns []ducksql.Expr
}

// Output is the rows to write. Its query runs when one of its functions is called.
type Output struct {
	Schema *types.Struct
	// Query gives the rows, with the columns Column(0), Column(1) and so on.
	Query ducksql.Query
	// Copy has DuckDB write the rows of q, which wraps Query, to a path.
	Copy func(ctx context.Context, q ducksql.Query, path string, options []ducksql.Option) error
	// CopyInTurn is set where memory has proved too short for Copy. It writes no file if there are no rows.
	CopyInTurn func(ctx context.Context, files FileSeries) error
	// Stream runs q, which is or wraps Query, and passes each batch to visit, in order.
	Stream func(ctx context.Context, q ducksql.Query, columns []types.Type, visit func(*vector.Batch) error) error
}
