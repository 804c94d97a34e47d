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
	files, err := t.prune(ctx, env, request.PartitionFilter)
	if err != nil {
		return table.Rows{}, err
	}
	files = withRows(files)
	rows := table.Rows{Columns: make([]ducksql.Expr, len(request.Columns))}
	var own []int
	paths := map[int][]int{}
	for i, c := range request.Columns {
		if len(files) == 0 {
			rows.Columns[i] = ducksql.Null(t.columnType(c))
			for _, field := range request.Paths[i] {
				rows.Columns[i] = ducksql.Field(rows.Columns[i], field)
			}
		} else if c < len(t.partition) && t.partition[c] < 0 {
			paths[len(own)] = request.Paths[i]
			rows.Columns[i], own = ducksql.Column(len(own)), append(own, c)
		}
	}
	if len(files) == 0 {
		if request.Position {
			rows.Columns = append(rows.Columns, ducksql.Null(types.Long))
		}
		rows.From = &ducksql.Derived{Query: &ducksql.Select{Where: []ducksql.Expr{ducksql.Lit(false)}}}
		return rows, nil
	}
	numbered := len(own) < len(request.Columns) && len(files) > 1
	metadata := len(t.partition) + 1
	if slices.Contains(request.Columns, metadata) && t.Metadata() == parquetMetadata {
		own = append(own, format.RowIndex)
	}
	byFile := func(of types.Type, values []any) ducksql.Expr {
		if numbered {
			return lookUp(values, of, ducksql.Column(len(own)))
		}
		return &ducksql.Literal{Type: of, Value: values[0]}
	}
	for i, c := range request.Columns {
		switch {
		case c == metadata:
			fields := metadataFields(files, byFile)
			if t.Metadata() == parquetMetadata {
				fields = append(fields, ducksql.Column(len(own)-1))
			}
			rows.Columns[i] = ducksql.Pack(fields...)
		case rows.Columns[i] == nil:
			rows.Columns[i] = byFile(t.columnType(c), t.perFile(files, c))
		}
	}
	if request.Position && numbered {
		rows.Columns = append(rows.Columns, ducksql.Column(len(own)+1))
	} else if request.Position {
		rows.Columns = append(rows.Columns, ducksql.Column(len(own)))
	}
	where := slices.DeleteFunc(slices.Clone(request.Where), func(p table.Predicate) bool { return t.partition[p.Column] >= 0 })
	rows.From, err = t.reader.Scan(ctx, env,
		format.Request{Files: files, Columns: own, Paths: paths,
			Numbered: numbered, Position: request.Position, Where: where, Limit: request.Limit})
	return rows, err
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

// perFile returns each file's value of a partition column, or its name.
func (t *Table) perFile(files []*format.File, column int) []any {
	values := make([]any, len(files))
	for i, f := range files {
		if column == len(t.partition) {
			values[i] = f.FS.URI(f.Path)
		} else {
			values[i] = f.Partition[t.partition[column]]
		}
	}
	return values
}

// lookUp returns the value at an index. A kernel keeps the SQL short, however many files there are.
func lookUp(values []any, t types.Type, index ducksql.Expr) ducksql.Expr {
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

// prune returns the files whose partition values pass a filter.
func (t *Table) prune(ctx context.Context, env table.Env, filter ducksql.Expr) ([]*format.File, error) {
	if filter == nil || len(t.files) == 0 {
		return t.files, nil
	}
	index, values := ducksql.Ident("range"), map[ducksql.Expr]ducksql.Expr{}
	for c, p := range t.partition {
		if p >= 0 {
			values[ducksql.Column(c)] = lookUp(t.perFile(t.files, c), t.columnType(c), index)
		}
	}
	condition := ducksql.Substitute(filter, func(leaf ducksql.Expr) ducksql.Expr { return values[leaf] })
	var files []*format.File
	q := &ducksql.Select{
		Items:   []ducksql.Item{{Expr: index, As: ducksql.Column(0)}},
		From:    &ducksql.TableFunc{Name: "range", Args: []ducksql.Expr{ducksql.Lit(len(t.files))}},
		Where:   []ducksql.Expr{condition},
		OrderBy: []ducksql.Order{{Expr: index}},
	}
	err := env.Query(ctx, q, []types.Type{types.Long}, func(b *vector.Batch) error {
		for _, i := range vector.Slice[int64](b.Columns[0]) {
			files = append(files, t.files[i])
		}
		return nil
	})
	if err != nil {
		// The query itself may never evaluate the filter where it fails, and reports it if it does.
		return t.files, ctx.Err()
	}
	return files, nil
}
