//go:build cgo

package embedded

import (
	"context"
	"errors"
	"maps"
	"strings"

	"github.com/iskra-data/iskra/internal/format/formats"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/plan/build"
	"github.com/iskra-data/iskra/internal/sql/analyzer"
	"github.com/iskra-data/iskra/internal/sql/lower"
	"github.com/iskra-data/iskra/internal/table/files"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/sparkerr"
)

func (s *session) Execute(ctx context.Context, statement plan.Statement) (_ plan.Relation, err error) {
	q, err := s.begin(ctx)
	if err != nil {
		return nil, err
	}
	defer q.end()
	defer recoverBug(&err)
	c := command{query: q}
	run := statement
	if sql, ok := statement.(*plan.SQL); ok {
		parsed, err := analyzer.Parse(sql)
		if err != nil {
			return nil, err
		}
		if _, isCommand := parsed.(plan.Command); isCommand {
			c.sql, run = sql, parsed
		}
	}
	result, err := c.run(run)
	if err != nil {
		return nil, statement.Where().Blame(run.Where().Blame(err))
	}
	if result == nil {
		result = build.Rows(nil)
	}
	return result, nil
}

// command runs one statement. sql is its text, if it was parsed.
type command struct {
	*query
	sql *plan.SQL
}

// input returns a command's query, with the parameters of the text that it came from.
func (c command) input(rel plan.Relation) plan.Relation {
	if c.sql == nil {
		return rel
	}
	return &plan.InStatement{Unary: build.Over(rel), Statement: c.sql}
}

func (c command) run(statement plan.Statement) (plan.Relation, error) {
	switch s := statement.(type) {
	case plan.Relation:
		analyzed, err := c.resolve(s)
		if err != nil {
			return nil, err
		}
		return withViews(s, analyzed), nil
	case *plan.Write:
		if err := formats.CheckOverwrite(s.Options); err != nil && s.Mode == plan.Overwrite && s.Format != "noop" {
			return nil, err
		}
		return nil, c.write(s)
	case *plan.CreateView:
		return nil, c.createView(s)
	case *plan.DropView:
		return nil, c.dropView(s)
	case *plan.Cache:
		return nil, c.cacheTable(s)
	case *plan.Checkpoint:
		return c.checkpoint(s.Input)
	case *plan.Uncache:
		return nil, c.uncacheTable(s)
	case *plan.RegisterFunction:
		c.mu.Lock()
		defer c.mu.Unlock()
		c.functions[strings.ToLower(s.Name)] = s.Func
		return nil, nil
	case *plan.Set:
		return c.set(s)
	case *plan.Reset:
		return nil, c.change(func(values map[string]string) {
			maps.DeleteFunc(values, func(key, _ string) bool { return s.Key == "" || key == s.Key })
		})
	case *plan.Describe:
		if rows := c.describeTable(s); rows != nil {
			return rows, nil
		}
		return c.describe(c.input(s.Input))
	case *plan.DescribeFunction:
		return c.describeFunction(s)
	case *plan.Show:
		return c.show(s)
	case *plan.Inspect:
		return c.inspect(s)
	case *plan.Explain:
		if s.Analyze {
			return c.explainAnalyze(c.input(s.Input))
		}
		return c.explain(c.input(s.Input), s.Extended)
	}
	return c.runOnCatalog(statement)
}

func withViews(rel plan.Relation, analyzed *analyzer.Result) plan.Relation {
	if len(analyzed.Views) == 0 {
		return rel
	}
	return &plan.WithViews{Unary: plan.Unary{Node: plan.NewNode(rel.Where()), Input: rel}, Views: analyzed.Views}
}

func (c command) write(w *plan.Write) error {
	analyzed, err := c.analyze(c.input(w.Input))
	if err != nil {
		return err
	}
	if w.Format == "noop" {
		return c.Run(c.ctx, &analyzed.Query, func(*vector.Batch) error { return nil })
	}
	return c.attempt(&analyzed.Query).run(func(program *lower.Program) error {
		defer c.history.Add(c.sourceEnv(), w)
		return files.Write(c.ctx, c.sourceEnv(), w, c.output(analyzed.Schema(), program))
	})
}

const globalDatabase = "global_temp"

// viewsFor locks and returns the map that would hold the view with this key.
func (s *session) viewsFor(key string) (views map[string]plan.Relation, unlock func()) {
	if strings.HasPrefix(key, analyzer.ViewName([]string{globalDatabase, ""})) {
		s.instance.mu.Lock()
		return s.globalViews, s.instance.mu.Unlock
	}
	s.mu.Lock()
	return s.views, s.mu.Unlock
}

func (c command) createView(v *plan.CreateView) error {
	key := analyzer.ViewName([]string{v.Name})
	if v.Global {
		key = analyzer.ViewName([]string{globalDatabase, v.Name})
	}
	rel := c.input(v.Input)
	if v.Columns != nil {
		rel = &plan.ToDF{Unary: build.Over(rel), Names: v.Columns}
	}
	analyzed, err := c.resolve(rel)
	switch {
	case errors.Is(err, sparkerr.Condition("ASSIGNMENT_ARITY_MISMATCH")) && v.Columns != nil:
		return sparkerr.New("CREATE_VIEW_COLUMN_ARITY_MISMATCH", "The view `%s` names %d columns, and its query has another number.", v.Name, len(v.Columns))
	case err != nil:
		return err
	case c.sql == nil:
		// As in Spark, a DataFrame keeps the views that it read, and SQL text looks them up anew.
		rel = withViews(rel, analyzed)
	case analyzed.Views[key] != nil && !analyzer.NamesTable(analyzed.Views[key]) && v.Replace:
		return sparkerr.New("RECURSIVE_VIEW", "The view `%s` would refer to itself.", v.Name)
	default:
		if err := c.checkUniqueNames(analyzed.Schema().Fields); err != nil {
			return err
		}
		rel = withTables(rel, analyzed)
	}
	views, unlock := c.viewsFor(key)
	old := views[key]
	if old == nil || v.Replace {
		views[key] = rel
	}
	unlock()
	if old != nil && !v.Replace {
		return sparkerr.New("TEMP_TABLE_OR_VIEW_ALREADY_EXISTS", "The temporary view `%s` already exists.", v.Name)
	}
	c.forget(old)
	return nil
}

func (c command) dropView(v *plan.DropView) error {
	key := analyzer.ViewName(v.Name)
	views, unlock := c.viewsFor(key)
	old := views[key]
	delete(views, key)
	unlock()
	if old == nil && !v.Temporary {
		return c.dropTable(v.Name, true, v.IfExists)
	} else if old == nil && !v.IfExists {
		return sparkerr.New("TABLE_OR_VIEW_NOT_FOUND", "The view `%s` cannot be found.", strings.Join(v.Name, "`.`"))
	}
	c.forget(old)
	return nil
}

// forget frees what was cached under the name of a view that is gone.
func (c command) forget(view plan.Relation) {
	c.uncache(func(entry *cacheEntry) bool {
		bound, ok := entry.rel.(*plan.WithViews)
		if !ok || view == nil {
			return false
		}
		input := bound.Input
		if inStatement, ok := input.(*plan.InStatement); ok {
			input = inStatement.Input
		}
		table, ok := input.(*plan.Table)
		return ok && bound.Views[analyzer.ViewName(table.Name)] == view
	})
}

func (c command) cacheTable(s *plan.Cache) error {
	if s.View == "" {
		return c.persist(c.input(s.Input), s.Eager)
	}
	if err := c.createView(&plan.CreateView{Name: s.View, Input: s.Input}); err != nil {
		return err
	}
	return c.persist(&plan.Table{Name: []string{s.View}}, s.Eager)
}

func (c command) uncacheTable(s *plan.Uncache) error {
	if s.Input == nil {
		c.uncache(func(*cacheEntry) bool { return true })
		return nil
	}
	err := c.unpersist(c.input(s.Input))
	if s.IfExists && errors.Is(err, sparkerr.Condition("TABLE_OR_VIEW_NOT_FOUND")) {
		return nil
	}
	return err
}
