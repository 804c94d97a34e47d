// Package table is the contract between the engine and whatever holds a table's rows.
package table

import (
	"context"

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

	Lookups *store.Lookups
}

// Table is a set of files whose list and schema are fixed. It is safe for concurrent use.
type Table interface {
	Schema() *types.Struct
	// Metadata returns the type of the hidden column _metadata, or nil if there is none.
	Metadata() *types.Struct
	// Scan returns how to read the table in one query.
	Scan(ctx context.Context, env Env, request Request) (Rows, error)
	// String describes the table in a plan.
	String() string
}

// Request says what a query needs of a Table.
type Request struct {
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
