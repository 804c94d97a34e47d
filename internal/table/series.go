package table

import (
	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/types"
)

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
