//go:build cgo

package embedded

import (
	"context"
	"slices"

	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/internal/sql/ir"
	"github.com/iskra-data/iskra/internal/sql/lower"
	"github.com/iskra-data/iskra/internal/table"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

// write stores the rows of input, which stands for w.Input.
func (q *query) write(w *plan.Write, input plan.Relation) error {
	optimized, err := q.optimizeFor(input, !w.Single && !w.Bucketed && w.Format != "noop")
	if err != nil {
		return err
	}
	if w.Format == "noop" {
		return q.each(optimized, func(*vector.Batch) error { return nil })
	}
	return q.attempt(optimized).run(func(program *lower.Program) error {
		q.copied.Store(0)
		err := q.providers.Write(q.ctx, q.tableEnv(), w, q.output(optimized, program))
		if err == nil {
			q.usage.Wrote(q.copied.Load())
		}
		return err
	})
}

// output returns the rows of a program for a writer.
func (q *query) output(optimized *ir.Query, program *lower.Program) table.Output {
	out := table.Output{
		Schema:     optimized.Schema(),
		Sorted:     program.Sorted,
		LowMemory:  program.Frugal,
		CopyGroups: func(ctx context.Context, files table.FileSeries) error { return q.copyGroups(ctx, program, files) },
		Query:      program.Query,
		Copy: func(ctx context.Context, sql ducksql.Query, path string, options []ducksql.Option) error {
			// DuckDB cannot spill all that it buffers for the files, so CopyGroups is worth another attempt.
			program.CanSpillMore = true
			return q.exec(ctx, program, func(l ducksql.Linker) string { return q.printCopy(sql, path, options, l) })
		},
		Stream: func(ctx context.Context, sql ducksql.Query, ts []types.Type, visit func(*vector.Batch) error) error {
			return q.stream(ctx, program, sql, ts, func(b *vector.Batch) error { q.copied.Add(int64(b.Len)); return visit(b) })
		},
	}
	if optimized.Partition != nil {
		out.Schema.Fields = out.Schema.Fields[:len(out.Schema.Fields)-1]
		rows := &ducksql.Select{From: &ducksql.Derived{Query: program.Query}}
		for i := range out.Schema.Fields {
			rows.Items = append(rows.Items, ducksql.Item{Expr: ducksql.Column(i), As: ducksql.Column(i)})
		}
		out.Query, out.Partitioned = rows, program.Query
	}
	return out
}

func (q *query) printCopy(sql ducksql.Query, path string, options []ducksql.Option, l ducksql.Linker) string {
	size := ducksql.Option{Name: "ROW_GROUP_SIZE_BYTES", Value: ducksql.Lit(q.memory.RowGroup(q.threads))}
	return ducksql.PrintCopy(sql, path, append(slices.Clip(options), size), l)
}
