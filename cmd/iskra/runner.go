package main

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/iskra-data/iskra/internal/conf"
	"github.com/iskra-data/iskra/internal/engine"
	"github.com/iskra-data/iskra/internal/kernel/cast"
	"github.com/iskra-data/iskra/internal/kernel/datetime"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/sql/parser"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// runner runs SQL and prints the results.
type runner struct {
	engine         engine.Engine
	format         format
	stdout, stderr io.Writer
	params         plan.Params
	// output, if set, is the file for the last statement's result.
	output string
	// interactive has a table fitted to the terminal.
	interactive bool
}

// runScript stops at the first statement that fails.
func (r *runner) runScript(ctx context.Context, script string) error {
	pieces, _ := parser.Split(script)
	for i, piece := range pieces {
		sql := &plan.SQL{Node: plan.NewNode(plan.Origin{}), Text: piece.Text, Params: r.params}
		if err := r.run(ctx, sql, r.output != "" && i == len(pieces)-1); ctx.Err() != nil {
			return ctx.Err()
		} else if err != nil {
			return placeInScript(err, piece, script)
		}
	}
	return nil
}

// placeInScript makes an error's line and column count from the start of the script.
func placeInScript(err error, piece parser.Piece, script string) error {
	e, ok := errors.AsType[*sparkerr.Error](err)
	if !ok || e.Position.SQL != piece.Text {
		return err
	}
	placed := *e
	placed.Position = sparkerr.Position{SQL: script, Offset: piece.Offset + e.Position.Offset}
	return &placed
}

func (r *runner) runStatement(ctx context.Context, rel plan.Relation) error {
	return r.run(ctx, rel, false)
}

func (r *runner) run(ctx context.Context, rel plan.Relation, saves bool) error {
	out := r.stdout
	if isTerminal(r.stderr) {
		bar := newProgressBar(r.stderr)
		defer bar.remove()
		ctx, out = engine.WithProgress(ctx, bar.report), bar.yieldingTo(out)
	}
	explains := false
	if sql, ok := rel.(*plan.SQL); ok {
		explains = strings.EqualFold(parser.NextToken(sql.Text, 0).Text, "EXPLAIN")
		var err error
		if rel, err = r.engine.Execute(ctx, sql); err != nil || rel == nil {
			return err
		}
	}
	if saves {
		return r.save(ctx, rel)
	}
	rows, err := r.engine.Query(ctx, rel)
	if err != nil {
		return err
	}
	defer rows.Close()
	if len(rows.Schema().Fields) == 0 {
		return nil
	}
	if explains && r.format == tableFormat { // a cell would hold the plan on one line
		return eachBatch(rows, func(b *vector.Batch) error {
			_, err := io.WriteString(out, b.Columns[0].String(0))
			return err
		})
	}
	zone, err := r.zoneFor(ctx, rows.Schema())
	if err != nil {
		return err
	}
	printer := r.format.printer(out, rows.Schema(), zone)
	if width, height := terminalSize(r.stdout); r.interactive && r.format == tableFormat && width > 0 {
		printer = &fittedPrinter{out: out, schema: rows.Schema(), style: cast.Style{Zone: zone, Show: true}, width: width, height: height}
	}
	if err := eachBatch(rows, printer.print); err != nil {
		printer.stop()
		return err
	}
	return printer.finish()
}

func eachBatch(rows engine.Stream, use func(*vector.Batch) error) error {
	for {
		batch, err := rows.Next()
		if batch == nil || err != nil {
			return err
		}
		if err := use(batch); err != nil {
			return err
		}
	}
}

// zoneFor returns the session's time zone. It spares the query where no value of schema needs one.
func (r *runner) zoneFor(ctx context.Context, schema *types.Struct) (*time.Location, error) {
	if !coerce.Contains(schema, func(t types.Type) bool { return t == types.Timestamp }) {
		return time.UTC, nil
	}
	names, err := r.ask(ctx, &plan.Set{Key: conf.TimeZone.Key}, "value")
	if err != nil {
		return nil, err
	}
	if len(names) != 1 {
		return nil, sparkerr.Internal("the session has %d time zones", len(names))
	}
	return datetime.LoadZone(names[0])
}

// ask runs a command, and returns one string column of its report.
func (r *runner) ask(ctx context.Context, command plan.Command, column string) (values []string, err error) {
	rel, err := r.engine.Execute(ctx, command)
	if err != nil {
		return nil, err
	}
	rows, err := r.engine.Query(ctx, rel)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	index := slices.Index(rows.Schema().Names(), column)
	if index < 0 {
		return nil, sparkerr.Internal("%T reports no column %s", command, column)
	}
	err = eachBatch(rows, func(batch *vector.Batch) error {
		for i := range batch.Len {
			if value, ok := batch.Columns[index].Get(i).(string); ok {
				values = append(values, value)
			}
		}
		return nil
	})
	return values, err
}
