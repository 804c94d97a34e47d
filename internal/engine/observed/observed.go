// Package observed wraps an engine, to keep a list of its running queries and to report each that ends.
package observed

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/iskra-data/iskra/internal/engine"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/secret"
	"github.com/iskra-data/iskra/internal/sql/parser"
	"github.com/iskra-data/iskra/internal/vector"
)

// Engine is an engine that is observed.
type Engine struct {
	engine.Engine
	*watcher
}

// watcher is shared by the sessions that are made from one another.
type watcher struct {
	hooks   []func(context.Context, engine.Report)
	mu      sync.Mutex
	running map[*run]bool
}

// Wrap has the hooks called as each of e's queries ends.
func Wrap(e engine.Engine, hooks []func(context.Context, engine.Report)) *Engine {
	return &Engine{e, &watcher{hooks: hooks, running: map[*run]bool{}}}
}

type reportKey struct{}

// WithReport returns a context whose queries are also reported to report.
func WithReport(ctx context.Context, report func(engine.Report)) context.Context {
	return context.WithValue(ctx, reportKey{}, report)
}

type run struct {
	*watcher
	ctx       context.Context
	statement plan.Statement
	start     time.Time
	usage     engine.Usage
	rows      int64
}

func (w *watcher) begin(ctx context.Context, statement plan.Statement) (*run, context.Context) {
	r := &run{watcher: w, ctx: ctx, statement: statement, start: time.Now()}
	r.usage.Measures = w.hooks != nil || ctx.Value(reportKey{}) != nil
	w.mu.Lock()
	defer w.mu.Unlock()
	w.running[r] = true
	return r, engine.WithUsage(ctx, &r.usage)
}

// end does nothing the second time.
func (r *run) end(err error) {
	r.mu.Lock()
	wasRunning := r.running[r]
	delete(r.running, r)
	r.mu.Unlock()
	if !wasRunning || !r.usage.Measures || err == nil && isQuiet(r.statement) {
		return
	}
	report := r.report()
	report.Rows, report.BytesRead, report.BytesSpilled, report.Err = r.rows, r.usage.BytesRead.Load(), r.usage.BytesSpilled.Load(), err
	if rows, files := r.usage.Written(); err == nil {
		report.Rows, report.Files = r.rows+rows, files
	}
	for _, hook := range r.hooks {
		hook(r.ctx, report)
	}
	if own, ok := r.ctx.Value(reportKey{}).(func(engine.Report)); ok {
		own(report)
	}
}

func (r *run) report() engine.Report {
	file, line := r.statement.Where().GoLine()
	return engine.Report{Text: textOf(r.statement), Caller: fmt.Sprintf("%s:%d", file, line), Start: r.start, Elapsed: time.Since(r.start)}
}

// check is a statement that is not run, if it proves to be a query.
type check struct{ plan.Statement }

// isQuiet reports whether a statement does no work worth a report.
func isQuiet(statement plan.Statement) bool {
	switch s := statement.(type) {
	case *plan.Local:
		return true
	case *plan.Set:
		return s.Value == nil
	case check:
		if sql, ok := s.Statement.(*plan.SQL); ok {
			parsed, _ := parser.SQL(sql)
			_, isQuery := parsed.(plan.Relation)
			return isQuery
		}
		return true
	}
	return false
}

// maxSteps bounds the text of a plan.
const maxSteps = 20

// textOf follows the first input of each step, as in "Aggregate of Filter of Read sales.csv".
func textOf(statement plan.Statement) string {
	var steps []string
	for statement != nil && len(steps) < maxSteps {
		name := reflect.Indirect(reflect.ValueOf(statement)).Type().Name()
		var inputs []plan.Relation
		if rel, ok := statement.(plan.Relation); ok {
			inputs = rel.Inputs()
		}
		switch s := statement.(type) {
		case check:
			return textOf(s.Statement)
		case *plan.WithViews:
			statement = s.Input
			continue
		case *plan.SQL:
			name, inputs = s.Text, nil
		case *plan.Read:
			name = strings.Join(append([]string{name}, s.Paths[:min(len(s.Paths), 3)]...), " ")
		case *plan.Table:
			name += " " + strings.Join(s.Name, ".")
		case *plan.Write:
			name, inputs = name+" "+s.Path, []plan.Relation{s.Input}
		}
		steps, statement = append(steps, name), nil
		if len(inputs) > 0 {
			statement = inputs[0]
		}
	}
	return secret.Hide(strings.Join(steps, " of "))
}

// Running returns the queries that have not ended, oldest first.
func (w *watcher) Running() (reports []engine.Report) {
	w.mu.Lock()
	runs := slices.Collect(maps.Keys(w.running))
	w.mu.Unlock()
	for _, r := range runs {
		reports = append(reports, r.report())
	}
	slices.SortFunc(reports, func(a, b engine.Report) int { return a.Start.Compare(b.Start) })
	return reports
}

// Query ends when its stream does.
func (e *Engine) Query(ctx context.Context, rel plan.Relation) (engine.Stream, error) {
	r, ctx := e.begin(ctx, rel)
	rows, err := e.Engine.Query(ctx, rel)
	if err != nil {
		r.end(err)
		return nil, err
	}
	return &stream{rows, r}, nil
}

type stream struct {
	engine.Stream
	run *run
}

func (s *stream) Next() (*vector.Batch, error) {
	batch, err := s.Stream.Next()
	if batch == nil || err != nil {
		s.run.end(err)
	} else {
		s.run.rows += int64(batch.Len)
	}
	return batch, err
}

func (s *stream) Close() {
	s.Stream.Close()
	s.run.end(nil)
}

// Execute reports a query only if it fails its check. Otherwise each action on it is reported.
func (e *Engine) Execute(ctx context.Context, statement plan.Statement) (_ plan.Relation, err error) {
	shown := statement
	if _, isRelation := statement.(plan.Relation); isRelation {
		shown = check{statement}
	}
	r, ctx := e.begin(ctx, shown)
	defer func() { r.end(err) }()
	return e.Engine.Execute(ctx, statement)
}

// NewSession returns one that has the same hooks and list.
func (e *Engine) NewSession(ctx context.Context) (engine.Engine, error) {
	child, err := e.Engine.NewSession(ctx)
	return &Engine{child, e.watcher}, err
}

// Restrict returns one that has the same hooks and list.
func (e *Engine) Restrict(views map[string]plan.Relation) (engine.Engine, error) {
	child, err := e.Engine.Restrict(views)
	return &Engine{child, e.watcher}, err
}
