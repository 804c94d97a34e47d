// Package format says what a file format is, and has what the formats share: files, options, compression,
// and scans that decode pieces of files on several threads.
package format

import (
	"context"

	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/internal/table"
	"github.com/iskra-data/iskra/types"
)

// Format is a kind of file. Listing, partition folders and committing are done for it.
type Format struct {
	Name       string
	Extensions []string
	Open       func(ctx context.Context, env table.Env, in *Input) (Reader, error)
	Create     func(env table.Env, schema *types.Struct, options Options) (Writer, error)
}

// Input is what a format is asked to read.
type Input struct {
	Files []*File
	// Summaries are Parquet's files that have only a schema.
	Summaries []*File
	Options   Options
	// Schema is nil where the format is to find it. Then there is at least one file or summary.
	Schema *types.Struct
	Detect bool
	// ByID has Parquet find the Schema's fields by their IDs. Defaults has the value, by ID, of a field that a file lacks.
	ByID     bool
	Defaults map[int32]any
	// Absent is as in a plan.Read.
	Absent map[string]any
}

// Reader reads the files of one table.
type Reader interface {
	FileSchema() *types.Struct
	// Scan returns a FROM clause that has the requested columns as Column(0), Column(1) and so on.
	Scan(ctx context.Context, env table.Env, request Request) (ducksql.From, error)
}

// Request is the part of a [table.Request] that is about the content of the files.
type Request struct {
	// Files has at least one file.
	Files []*File
	// Columns are indexes into the FileSchema. Parquet also has the column RowIndex.
	Columns []int
	// Paths is as in a [table.Request]. Only a FieldReader gets any.
	Paths map[int][]int
	// Numbered asks for a further int column, which says from which of Files a row comes.
	Numbered bool
	// Position asks for a last bigint column, which grows from row to row and from file to file.
	Position bool
	Where    []table.Predicate
	Limit    int64
}

// FieldReader is a reader of files that store each field of a struct apart.
type FieldReader interface{ ReadsPaths() }

// StatsReader is a reader of files that record their own statistics.
type StatsReader interface {
	Stats(ctx context.Context, files []*File, columns []int) table.Stats
}

// PositionBits is how many of a position's low bits count the rows within one file or piece.
const PositionBits = 40

// RowIndex stands among a reader's columns for a row's place in its file.
const RowIndex = -1

// Sharer is a reader that may be able to read the files of another table.
type Sharer interface {
	// ReadsLike reports whether it gives the same rows as other, which has the same format, options,
	// settings and schema, would give for the files of other.
	ReadsLike(other Reader) bool
}

// IsParquetOnly reports whether t is or contains a variant or a time, which most formats lack.
func IsParquetOnly(t types.Type) bool {
	return coerce.Has(t, types.Variant) || coerce.Contains(t, coerce.Is[types.Time])
}
