package format

import (
	"context"

	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/internal/table"
	"github.com/iskra-data/iskra/types"
)

// Writer writes local files of one format and schema.
type Writer interface {
	// Suffix ends the names of the files, such as ".csv.gz".
	Suffix() string
	// Write returns the files that it made in job.dir, those of each group in the order of their rows.
	// With no groups there is at least one.
	Write(ctx context.Context, job *WriteJob) ([]Written, error)
}

// Written is a local file, and the partition that its rows belong to.
type Written struct {
	Path  string
	Group int
}

// WriteJob is the rows that a writer is to write.
type WriteJob struct {
	Out table.Output
	// ID is in the name of every file of this write.
	ID  string
	Dir string
	// Schema has the columns that go into the files, and data their places in out.
	Schema *types.Struct
	Data   []int
	// Group numbers a row's partition, or is nil. folders has the path of each that it has met.
	Group   ducksql.Expr
	Folders []string
	// Keys, unless it starts as nil, gets the values of each group. Then null and the empty string are two groups.
	Keys [][]any
	// Limit is the most rows in a file, or 0.
	Limit int64
	// For a table format, FieldIDs has Parquet record those of the Schema, and FileBytes is the size at which to start a new file.
	FieldIDs  bool
	FileBytes int64
}

// Rows has the columns of the schema as Column(0), Column(1) and so on, and then any group.
func (j *WriteJob) Rows() ducksql.From {
	if j.Group == nil {
		return &ducksql.Derived{Query: j.Out.Query}
	}
	q := &ducksql.Select{From: &ducksql.Derived{Query: j.Out.Query}}
	for i, column := range j.Data {
		q.Items = append(q.Items, ducksql.Item{Expr: ducksql.Column(column), As: ducksql.Column(i)})
	}
	q.Items = append(q.Items, ducksql.Item{Expr: j.Group, As: ducksql.Column(len(j.Data))})
	return &ducksql.Derived{Query: q}
}
