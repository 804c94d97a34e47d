package files

import (
	"context"
	"slices"

	"github.com/iskra-data/iskra/internal/format"
	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/internal/table"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

func (t *Table) Scan(ctx context.Context, env table.Env, request table.Request) (table.Rows, error) {
	files := t.files
	if request.PartitionFilter != nil {
		kept, err := t.Prune(ctx, env, request.PartitionFilter)
		if err != nil {
			return table.Rows{}, err
		}
		files = make([]*format.File, len(kept))
		for i, k := range kept {
			files[i] = t.files[k]
		}
	}
	if t.chosen.Reader == nil {
		files = withRows(files)
	}
	if len(files) == 0 {
		return t.noRows(request), nil
	}
	s := &scan{Table: t, Request: format.Request{Files: files, Paths: map[int][]int{}, Position: request.Position, Limit: request.Limit}}
	rows := table.Rows{Columns: s.columns(request)}
	for _, p := range request.Where {
		if _, overridden := t.chosen.Overrides[p.Column]; t.partition[p.Column] < 0 && !overridden {
			s.Where = append(s.Where, p)
		}
	}
	var err error
	if rows.From, err = t.reader.Scan(ctx, env, s.Request); err != nil || t.chosen.Selections == nil {
		return rows, err
	}
	selected := &ducksql.Select{From: rows.From, Where: []ducksql.Expr{selects(t.chosen.Selections, s.fileNumber(), s.rowIndex())}}
	for i, column := range rows.Columns {
		selected.Items, rows.Columns[i] = append(selected.Items, ducksql.Item{Expr: column, As: ducksql.Column(i)}), ducksql.Column(i)
	}
	rows.From = &ducksql.Derived{Query: selected}
	return rows, nil
}

func (t *Table) noRows(request table.Request) table.Rows {
	rows := table.Rows{From: &ducksql.Derived{Query: &ducksql.Select{Where: []ducksql.Expr{ducksql.Lit(false)}}}}
	for i, c := range request.Columns {
		column := ducksql.Null(t.columnType(c))
		for _, field := range request.Paths[i] {
			column = ducksql.Field(column, field)
		}
		rows.Columns = append(rows.Columns, column)
	}
	if request.Position {
		rows.Columns = append(rows.Columns, ducksql.Null(types.Long))
	}
	return rows
}

// scan works out what to ask a reader for.
type scan struct {
	*Table
	format.Request
}

// columns fills in the reader's request, and returns the expression on its result for each column of the table's.
func (s *scan) columns(request table.Request) []ducksql.Expr {
	columns, metadata, selected := make([]ducksql.Expr, len(request.Columns)), len(s.partition)+1, s.chosen.Selections != nil
	for i, c := range request.Columns {
		if c < len(s.partition) && s.partition[c] < 0 {
			s.Paths[len(s.Columns)] = request.Paths[i]
			columns[i], s.Columns = ducksql.Column(len(s.Columns)), append(s.Columns, c)
		}
	}
	s.Numbered = len(s.Request.Files) > 1 && (len(s.Columns) < len(columns) || selected || s.chosen.Overrides != nil)
	if selected || slices.Contains(request.Columns, metadata) && s.Metadata() != fileMetadata {
		s.Columns = append(s.Columns, format.RowIndex)
	}
	for i, c := range request.Columns {
		override, overridden := s.chosen.Overrides[c]
		switch {
		case c == metadata:
			columns[i] = s.metadata()
		case c == len(s.partition):
			columns[i] = s.byFile(types.String, perFile(s.Request.Files, func(f *format.File) any { return f.FS.URI(f.Path) }))
		case columns[i] == nil:
			columns[i] = s.byFile(s.columnType(c), partitionValues(s.Request.Files, s.partition[c]))
		case overridden:
			columns[i] = ducksql.F("coalesce", s.byFile(s.columnType(c), partitionValues(s.Request.Files, override)), columns[i])
		}
	}
	if s.Position && s.Numbered {
		return append(columns, ducksql.Column(len(s.Columns)+1))
	} else if s.Position {
		return append(columns, ducksql.Column(len(s.Columns)))
	}
	return columns
}

func (s *scan) rowIndex() ducksql.Expr { return ducksql.Column(len(s.Columns) - 1) }

func (s *scan) fileNumber() ducksql.Expr {
	if s.Numbered {
		return ducksql.Column(len(s.Columns))
	}
	return ducksql.Lit(0)
}

// byFile returns the value that belongs to a row's file.
func (s *scan) byFile(of types.Type, values []any) ducksql.Expr {
	if s.Numbered {
		return LookUp(values, of, s.fileNumber())
	}
	return &ducksql.Literal{Type: of, Value: values[0]}
}

func (s *scan) metadata() ducksql.Expr {
	if s.chosen.Addresses != nil {
		return ducksql.Pack(ducksql.T("$1 | $2", s.byFile(types.Long, s.chosen.Addresses), s.rowIndex()))
	}
	fields := metadataFields(s.Request.Files, s.byFile)
	if s.Metadata() == parquetMetadata {
		fields = append(fields, s.rowIndex())
	}
	return ducksql.Pack(fields...)
}

func (t *Table) ReadsFields(column int) bool {
	_, columnar := t.reader.(format.FieldReader)
	return columnar && column < len(t.partition)
}

func (t *Table) columnType(column int) types.Type {
	switch column - len(t.partition) {
	case 0:
		return types.String
	case 1:
		return t.Metadata()
	}
	return t.fields.Fields[column].Type
}

func perFile(files []*format.File, value func(*format.File) any) []any {
	values := make([]any, len(files))
	for i, f := range files {
		values[i] = value(f)
	}
	return values
}

func partitionValues(files []*format.File, index int) []any {
	return perFile(files, func(f *format.File) any { return f.Partition[index] })
}

// LookUp returns the value at an index. A kernel keeps the SQL short, however many files there are.
func LookUp(values []any, t types.Type, index ducksql.Expr) ducksql.Expr {
	byIndex := vector.New(t, len(values))
	for i, value := range values {
		byIndex.Set(i, value)
	}
	run := func(args []*vector.Vector, out *vector.Vector) error {
		for row, i := range vector.Slice[int64](args[0]) {
			if args[0].IsNull(row) {
				out.SetNull(row)
			} else {
				out.Copy(row, byIndex, int(i), 1)
			}
		}
		return nil
	}
	return &ducksql.Kernel{KernelFunc: &ducksql.KernelFunc{Name: "file_value", Run: run, Result: t}, Args: []ducksql.Expr{index}}
}

// Prune returns the indexes of the files whose partition values pass a filter.
func (t *Table) Prune(ctx context.Context, env table.Env, filter ducksql.Expr) (kept []int, _ error) {
	if len(t.files) == 0 {
		return nil, nil
	}
	index, values := ducksql.Ident("range"), map[ducksql.Expr]ducksql.Expr{}
	for c, p := range t.partition {
		if p >= 0 {
			values[ducksql.Column(c)] = LookUp(partitionValues(t.files, p), t.columnType(c), index)
		}
	}
	condition := ducksql.Substitute(filter, func(leaf ducksql.Expr) ducksql.Expr { return values[leaf] })
	q := &ducksql.Select{
		Items:   []ducksql.Item{{Expr: index, As: ducksql.Column(0)}},
		From:    &ducksql.TableFunc{Name: "range", Args: []ducksql.Expr{ducksql.Lit(len(t.files))}},
		Where:   []ducksql.Expr{condition},
		OrderBy: []ducksql.Order{{Expr: index}},
	}
	err := env.Query(ctx, q, []types.Type{types.Long}, func(b *vector.Batch) error {
		for _, i := range vector.Slice[int64](b.Columns[0]) {
			kept = append(kept, int(i))
		}
		return nil
	})
	if err != nil {
		// The query itself may never evaluate the filter where it fails, and reports it if it does.
		kept = make([]int, len(t.files))
		for i := range kept {
			kept[i] = i
		}
	}
	return kept, ctx.Err()
}
