package table

import (
	"context"

	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

// Output is the rows to write. Its query runs when one of its functions is called.
type Output struct {
	Schema *types.Struct
	// Query gives the rows, with the columns Column(0), Column(1) and so on.
	Query ducksql.Query
	// Partitioned, if the user has made several partitions, is Query with a further int column: each row's partition.
	Partitioned ducksql.Query
	// Sorted says that the rows are in an order that the user made, which each file must keep.
	Sorted bool
	// LowMemory says that memory has proved too short for Copy.
	LowMemory bool
	// Copy has DuckDB write the rows of q, which wraps Query, to a path.
	Copy func(ctx context.Context, q ducksql.Query, path string, options []ducksql.Option) error
	// CopyInTurn writes several files one after the other, with their rows in order. It writes no file if there are no rows.
	CopyInTurn func(ctx context.Context, files FileSeries) error
	// Stream runs q, which is or wraps Query, and passes each batch to visit, in order.
	Stream func(ctx context.Context, q ducksql.Query, columns []types.Type, visit func(*vector.Batch) error) error
}

// FileSeries describes files that DuckDB is to write one after the other.
type FileSeries struct {
	// Rows wraps the Output's Query. It has the given Columns, and then a bigint that numbers a row's group from 0.
	Rows    ducksql.Query
	Columns []types.Type
	// Limit is the most rows in a file, or 0.
	Limit int64
	// Select returns the query of a file, given its rows. Path names the next file of a group.
	Select  func(rows ducksql.From) *ducksql.Select
	Path    func(group int) string
	Options []ducksql.Option
}
