package catalog

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/plan/build"
	"github.com/iskra-data/iskra/internal/secret"
	"github.com/iskra-data/iskra/internal/sql/builtin"
	"github.com/iskra-data/iskra/internal/sql/parser"
	"github.com/iskra-data/iskra/sparkerr"
)

// This file has CREATE FUNCTION and DROP FUNCTION.

// StoredFunction returns the function of a database that a name stands for, or nil.
func (c Action) StoredFunction(parts []string) (*plan.Function, error) {
	name, unknown := c.tableName(parts)
	all, err := c.entries()
	if unknown != nil || err != nil {
		return nil, err
	}
	text, err := all.function(name)
	if text == nil {
		return nil, err
	}
	statement, err := parser.Statement(text.Query)
	create, ok := statement.(*plan.CreateFunction)
	if !ok {
		return nil, sparkerr.New("CORRUPTED_CATALOG_FUNCTION", "The catalog's entry for the function %s is damaged: %w", name, err)
	}
	create.Func.Views, err = text.bound()
	return &plan.Function{Name: strings.Join(name.parts(), "."), SQL: create.Func}, err
}

func (c Action) createFunction(s *plan.CreateFunction) error {
	if s.Temporary {
		return c.createTemporaryFunction(s)
	}
	name, unknown := c.tableName(s.Name)
	_, _, missing := c.findDatabase([]string{name.database})
	old, unread := c.StoredFunction(s.Name)
	all, unusable := c.entries()
	if err := cmp.Or(unknown, missing, checkName(name.name), unread, unusable); err != nil {
		return err
	} else if old != nil && s.Mode != plan.Overwrite {
		return functionExists(s)
	} else if c.lasts() && secret.Hide(s.Func.Definition) != s.Func.Definition {
		return sparkerr.Unsupported("a secret in the function %s, which a catalog that lasts would store", name)
	}
	body, err := c.resolveCall(&plan.Function{Name: strings.Join(name.parts(), "."), SQL: s.Func})
	if err != nil {
		return err
	} else if err := body.checkLasts(name); err != nil {
		return err
	}
	return all.putFunction(name, newViewText(s.Func.Definition, nil, body.Views))
}

func functionExists(s *plan.CreateFunction) error {
	if s.Mode == plan.Ignore {
		return nil
	}
	return sparkerr.New("ROUTINE_ALREADY_EXISTS", "The function %s exists. Use CREATE OR REPLACE.", plan.QuoteName(s.Name...))
}

func (c Action) createTemporaryFunction(s *plan.CreateFunction) error {
	f := &plan.Function{Name: strings.ToLower(s.Name[0]), SQL: s.Func}
	if s.Mode != plan.Overwrite && (c.Function(f.Name) != nil || builtin.Lookup(f.Name) != nil) {
		return functionExists(s)
	}
	body, err := c.resolveCall(f)
	if err == nil {
		f.SQL.Views = body.tables()
		c.registerFunction(f.Name, f)
	}
	return err
}

// resolveCall checks a function's body, by a call with nulls.
func (c Action) resolveCall(f *plan.Function) (*Resolved, error) {
	call := build.Call(f.Name)
	for _, p := range f.SQL.Params {
		call.Args = append(call.Args, build.Literal(p.Type, nil))
	}
	if f.SQL.IsTable {
		return c.engine.Resolve(&plan.TableFunc{Func: f, Call: call})
	}
	return c.engine.Resolve(build.Project(new(plan.OneRow), &plan.UDF{Func: f, Args: call.Args}))
}

func (c Action) dropFunction(s *plan.DropFunction) error {
	text := strings.ToLower(strings.Join(s.Name, "."))
	if s.Temporary && c.Function(text) == nil && !s.IfExists {
		return sparkerr.New("ROUTINE_NOT_FOUND", "There is no temporary function %s.", plan.QuoteName(s.Name...))
	} else if s.Temporary {
		c.registerFunction(text, nil)
		return nil
	}
	name, _ := c.tableName(s.Name)
	all, err := c.entries()
	if err != nil {
		return err
	}
	// A damaged entry can still be dropped.
	if old, err := all.function(name); old != nil || err != nil {
		return all.putFunction(name, nil)
	} else if s.IfExists {
		return nil
	}
	return sparkerr.New("UNRESOLVED_ROUTINE", "There is no function %s.", plan.QuoteName(s.Name...))
}

// userFunctions returns the names of the session's functions, and the full ones of a database's.
func (c Action) userFunctions(database []string) ([]string, error) {
	db, _, missing := c.findDatabase(database)
	all, err := c.entries()
	if err = cmp.Or(missing, err); err != nil {
		return nil, err
	}
	names, err := all.functionNames(db)
	for i, name := range names {
		names[i] = strings.Join(tableName{database: db, name: name}.parts(), ".")
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.AppendSeq(names, maps.Keys(c.functions)), err
}
