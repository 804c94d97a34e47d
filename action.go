package iskra

import (
	"cmp"
	"context"
	"io"
	"iter"
	"math"
	"os"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/iskra-data/iskra/internal/conf"
	"github.com/iskra-data/iskra/internal/engine"
	"github.com/iskra-data/iskra/internal/kernel/datetime"
	"github.com/iskra-data/iskra/internal/opaque"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/show"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/internal/vector/arrowconv"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// ready returns what stops an action on df from starting.
func (df DataFrame) ready(ctx context.Context, o plan.Origin) error {
	// Such a plan may have no session, and its own error says more than that.
	for rel := df.plan(o); df.session == nil; rel = rel.Inputs()[0] {
		if failed, ok := rel.(*plan.Failed); ok {
			return failed.Err
		} else if len(rel.Inputs()) == 0 {
			break
		}
	}
	return o.Blame(df.session.ready(ctx))
}

func (df DataFrame) query(ctx context.Context, o plan.Origin) (engine.Stream, error) {
	if err := df.ready(ctx, o); err != nil {
		return nil, err
	}
	stream, err := df.session.engine.Query(ctx, df.rel)
	return stream, o.Blame(err)
}

// Schema returns the names, types and nullability of the columns, which must not be changed.
// It checks the plan, and reads files only as far as it must to infer their types.
func (df DataFrame) Schema(ctx context.Context) (*types.Struct, error) {
	o := plan.Caller()
	if err := df.ready(ctx, o); err != nil {
		return nil, err
	}
	schema, err := df.session.engine.Schema(ctx, df.rel)
	return schema, o.Blame(err)
}

// PrintSchema prints the schema as a tree to standard output. For the text, call the schema's Tree.
func (df DataFrame) PrintSchema(ctx context.Context) error {
	schema, err := df.Schema(ctx)
	if err == nil {
		_, err = io.WriteString(os.Stdout, schema.Tree())
	}
	return err
}

// Count returns the number of rows.
func (df DataFrame) Count(ctx context.Context) (int64, error) {
	return only[int64](ctx, df.GroupBy().Count())
}

// Collect returns all of df's rows, as one of these:
//
//   - A struct. Each exported field takes the column of its name, or of the name in its tag
//     `iskra:"name"`. Case does not matter, and a field with no tag, such as PageViews, also
//     matches page_views. A field with no column is an error; a column with no field is left out.
//   - A value.Row, which holds any columns.
//   - Any other type, if df has one column.
//
// A Go type must hold every value of its column's type, so a BIGINT does not go into an int32.
// A null is an error, unless it goes into a pointer, a sql.Null or an any. The values are copies.
func Collect[T any](ctx context.Context, df DataFrame) ([]T, error) {
	// One growing slice would be copied, and scanned by the collector, several times over.
	var parts [][]T
	err := decodeBatches(ctx, plan.Caller(), df, func(n int) []T { return make([]T, n) }, func(rows []T) bool {
		parts = append(parts, rows)
		return true
	})
	switch {
	case err != nil:
		return nil, err
	case len(parts) == 0:
		return []T{}, nil
	case len(parts) == 1:
		return parts[0], nil
	}
	return slices.Concat(parts...), nil
}

// Rows runs the query each time that it is ranged over, and yields the rows as they arrive, converted
// as by [Collect]. An error is the last thing that it yields. Leaving the loop stops the query.
func Rows[T any](ctx context.Context, df DataFrame) iter.Seq2[T, error] {
	o := plan.Caller()
	return func(yield func(T, error) bool) {
		var buffer []T
		err := decodeBatches(ctx, o, df, func(n int) []T {
			buffer = slices.Grow(buffer[:0], n)[:n]
			clear(buffer)
			return buffer
		}, func(rows []T) bool {
			return !slices.ContainsFunc(rows, func(row T) bool {
				// A loop with a slow body would otherwise go on to the end of the batch.
				if ctx.Err() != nil {
					yield(*new(T), context.Cause(ctx))
					return true
				}
				return !yield(row, nil)
			})
		})
		if err != nil {
			yield(*new(T), err)
		}
	}
}

// decodeBatches decodes each batch into the zero values that room gives, and passes them to visit
// until it returns false.
func decodeBatches[T any](ctx context.Context, o plan.Origin, df DataFrame, room func(n int) []T, visit func([]T) bool) error {
	stream, err := df.query(ctx, o)
	if err != nil {
		return err
	}
	defer stream.Close()
	decoder, err := vector.NewRowDecoder[T](stream.Schema())
	if err != nil {
		return o.Blame(err)
	}
	for {
		batch, err := stream.Next()
		if batch == nil || err != nil {
			return o.Blame(err)
		}
		rows := room(batch.Len)
		if err := decoder.DecodeBatch(batch, rows); err != nil || !visit(rows) {
			return o.Blame(err)
		}
	}
}

// Arrow starts the query, and returns its rows as Arrow batches. Check the reader's Err after the
// last batch, and Release the reader, which stops the query.
func (df DataFrame) Arrow(ctx context.Context) (array.RecordReader, error) {
	o := plan.Caller()
	stream, err := df.query(ctx, o)
	if err != nil {
		return nil, err
	}
	return arrowconv.NewReader(stream, o.Blame), nil
}

// ShowOptions says how [DataFrame.ShowTo] prints. Its zero value has Spark's defaults.
type ShowOptions struct {
	// Rows is the most rows to print: 20 if it is 0, and all if it is negative.
	Rows int
	// Truncate is the most characters in a cell: 20 if it is 0, and all if it is negative.
	Truncate int
	// Vertical prints a line for each value, which suits wide rows.
	Vertical bool
}

// Show prints the first 20 rows as a table to standard output.
func (df DataFrame) Show(ctx context.Context) error { return df.ShowTo(ctx, os.Stdout, ShowOptions{}) }

// ShowTo prints the first rows as a table to w.
func (df DataFrame) ShowTo(ctx context.Context, w io.Writer, options ShowOptions) error {
	o := plan.Caller()
	if w == nil {
		return o.Blame(opaque.Misuse("The writer is nil."))
	}
	rows := cmp.Or(options.Rows, 20)
	if 0 < rows && rows < math.MaxInt32 {
		in := df.input()
		df = df.with(&plan.Limit{Unary: in, Count: opaque.Literal(in.Origin, rows+1), AnyRows: true})
	}
	if err := df.ready(ctx, o); err != nil {
		return err
	}
	zoneName, err := df.session.Get(ctx, conf.TimeZone.Key)
	if err != nil {
		return err
	}
	zone, err := datetime.LoadZone(zoneName)
	if err != nil {
		return err
	}
	stream, err := df.query(ctx, o)
	if err != nil {
		return err
	}
	defer stream.Close()
	layout := show.Layout{Truncate: max(0, cmp.Or(options.Truncate, 20)), Vertical: options.Vertical}
	return o.Blame(show.Print(w, stream, zone, layout, rows))
}

// Explain returns the plan, as text for people to read.
func (df DataFrame) Explain(ctx context.Context) (string, error) {
	return df.explain(ctx, plan.Explain{})
}

// ExplainExtended is [DataFrame.Explain] with the SQL that the engine runs, and its physical plan.
func (df DataFrame) ExplainExtended(ctx context.Context) (string, error) {
	return df.explain(ctx, plan.Explain{Extended: true})
}

// ExplainAnalyze runs df, drops its rows, and returns the rows and time of each step and of each of
// your functions, as text for people to read.
func (df DataFrame) ExplainAnalyze(ctx context.Context) (string, error) {
	return df.explain(ctx, plan.Explain{Analyze: true})
}

func (df DataFrame) explain(ctx context.Context, command plan.Explain) (string, error) {
	command.Origin = plan.Caller()
	command.Input = df.plan(command.Origin)
	report, err := df.session.execute(ctx, &command)
	if err != nil {
		return "", err
	}
	lines, err := Collect[string](ctx, report)
	return strings.Join(lines, "\n"), err
}

// Cache keeps df's rows, for it and for every DataFrame built on it. The next such action computes them.
func (df DataFrame) Cache(ctx context.Context) error {
	o := plan.Caller()
	return df.session.run(ctx, &plan.Cache{Origin: o, Input: df.plan(o)})
}

// Checkpoint computes df's rows now, and returns a frame that reads them. Unlike a cache, that has no plan behind it,
// so it keeps a loop's plans short, and does not change with its sources. It is Spark's localCheckpoint.
func (df DataFrame) Checkpoint(ctx context.Context) (DataFrame, error) {
	o := plan.Caller()
	return df.session.execute(ctx, &plan.Checkpoint{Origin: o, Input: df.plan(o)})
}

// Unpersist frees the rows that [DataFrame.Cache] keeps.
func (df DataFrame) Unpersist(ctx context.Context) error {
	o := plan.Caller()
	return df.session.run(ctx, &plan.Uncache{Origin: o, Input: df.plan(o), IfExists: true})
}

// CreateTempView gives df a name in its session's SQL. It fails if the name is taken.
func (df DataFrame) CreateTempView(ctx context.Context, name string) error {
	return df.createView(ctx, name, false)
}

// CreateOrReplaceTempView gives df a name in its session's SQL.
func (df DataFrame) CreateOrReplaceTempView(ctx context.Context, name string) error {
	return df.createView(ctx, name, true)
}

func (df DataFrame) createView(ctx context.Context, name string, replace bool) error {
	o := plan.Caller()
	parts, err := plan.SplitName(name)
	if err == nil && (len(parts) != 1 || name == "") {
		err = sparkerr.New("TEMP_VIEW_NAME_TOO_MANY_NAME_PARTS", "A temporary view's name has one part, unlike %q.", name)
	}
	if err != nil {
		return o.Blame(err)
	}
	return df.session.run(ctx, &plan.CreateView{Origin: o, Name: parts[0], Input: df.plan(o), Replace: replace})
}
