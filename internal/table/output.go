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
	// CopyGroups writes the rows of each group to files of its own. It writes no file if there are no rows.
	CopyGroups func(ctx context.Context, files FileSeries) error
	// Stream runs q, which is or wraps Query, and passes each batch to visit, in order.
	Stream func(ctx context.Context, q ducksql.Query, columns []types.Type, visit func(*vector.Batch) error) error
}

// FileSeries describes the files that DuckDB is to write for groups of rows.
type FileSeries struct {
	// Rows wraps the Output's Query. It has the given Columns, and then a bigint that numbers a row's group from 0.
	Rows    ducksql.Query
	Columns []types.Type
	// Partition, if set, has DuckDB write some of the groups by its own means, given their Rows.
	// Otherwise each group keeps the order of its rows.
	Partition func(rows ducksql.From) error
	// Limit is the most rows in a file, or 0.
	Limit int64
	// Select returns the query of a file, given its rows. Path names the next file of a group, on any thread.
	Select  func(rows ducksql.From) *ducksql.Select
	Path    func(group int) string
	Options []ducksql.Option
	// Split parts a file that has the rows of several small ones in turn, with a row group ending where each does.
	Split func(path string, parts []FilePart) error
}

// FilePart is a file whose rows have been written as part of another.
type FilePart struct {
	Path string
	Rows int64
}
