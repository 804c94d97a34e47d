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
	"github.com/iskra-data/iskra/internal/script"
	"github.com/iskra-data/iskra/internal/table/lake"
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
		parsed, err := q.Parse(sql)
		if err != nil {
			return nil, err
		}
		if _, isCommand := parsed.(plan.Command); isCommand && q.OnlyViews() != nil {
			return nil, errOnlyQueries
		} else if isCommand {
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
func (c command) input(rel plan.Relation) plan.Relation { return plan.WithinSQL(rel, c.sql) }

func (c command) run(statement plan.Statement) (plan.Relation, error) {
	switch s := statement.(type) {
	case plan.Relation:
		c.onlyChecks = true
		analyzed, err := c.resolve(s)
		if err != nil {
			return nil, err
		}
		return plan.BindNames(s, analyzed.Views, analyzed.Functions, analyzed.Variables), nil
	case *plan.Write:
		if f, ok := c.providers.For(s.Format).(lake.Format); ok {
			defer c.providers.Outdate(c.tableEnv(), s.Location(), s.Options)
			return nil, c.Job().Save(f, s)
		}
		if err := formats.CheckOverwrite(s.Options); err != nil && s.Mode == plan.Overwrite && s.Format != "noop" && s.Format != plan.JDBC {
			return nil, err
		}
		return nil, c.write(s, c.input(s.Input))
	case *plan.Cache:
		return nil, c.cacheTable(s)
	case *plan.Uncache:
		return nil, c.uncacheTable(s)
	case *plan.Checkpoint:
		return c.checkpoint(s.Input)
	case *plan.Set:
		if c.sql != nil && s.Value != nil && c.Variable(strings.Split(s.Key, ".")) != nil {
			return nil, sparkerr.New("UNSUPPORTED_FEATURE.SET_VARIABLE_USING_SET", "%s is a variable. Use SET VAR.", s.Key)
		}
		return c.set(s)
	case *plan.Reset:
		return nil, c.change(func(values map[string]string) {
			maps.DeleteFunc(values, func(key, _ string) bool { return s.Key == "" || key == s.Key })
		})
	case *plan.Inspect:
		return c.inspect(s)
	case *plan.CountPartitions:
		return c.countPartitions(s.Input)
	case *plan.ListFiles:
		return c.listFiles(s.Input)
	case *plan.Explain:
		if s.Analyze {
			return c.explainAnalyze(c.input(s.Input))
		}
		return c.explain(c.input(s.Input), s.Extended)
	case plan.Command:
		if result, ran, err := (script.Statement{Engine: scripting{c.query}, Scope: c.scope(), SQL: c.sql}).Run(s); ran {
			return result, err
		}
		return c.RunCommand(s, c.sql)
	}
	return nil, sparkerr.Internal("the engine has no case for %T", statement)
}

func (c command) cacheTable(s *plan.Cache) error {
	if s.View == "" {
		return c.persist(c.input(s.Input), s.Eager)
	}
	if _, err := c.RunCommand(&plan.CreateView{Name: s.View, Input: s.Input}, c.sql); err != nil {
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
