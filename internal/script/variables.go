// Package script has SQL's variables, and runs the statements that use them: DECLARE, SET VAR, EXECUTE IMMEDIATE and BEGIN … END.
// It hands every query and other command back to its [Engine].
package script

import (
	"slices"
	"strings"
	"sync"

	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/plan/build"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// Scope holds the variables of a session, or of a block or a loop within it. Its zero value is a session's.
type Scope struct {
	outer *Scope
	// label qualifies the variables, as "session" does a session's.
	label string

	mu        sync.Mutex
	variables map[string]*variable
}

type variable struct {
	value *plan.Literal
	// initial is the declaration's default, which may be nil.
	initial plan.Expr
}

// owns reports whether a qualifier, which may be empty, fits s.
func (s *Scope) owns(qualifier []string) bool {
	name := strings.ToLower(strings.Join(qualifier, "."))
	return name == "" || name == s.label || s.outer == nil && (name == "session" || name == "system.session")
}

// find returns the nearest scope that has a variable, or nil.
func (s *Scope) find(name []string) (*Scope, *variable) {
	for last := len(name) - 1; s != nil; s = s.outer {
		s.mu.Lock()
		v := s.variables[strings.ToLower(name[last])]
		s.mu.Unlock()
		if v != nil && s.owns(name[:last]) {
			return s, v
		}
	}
	return nil, nil
}

// Value returns that of a variable, or nil if there is none.
func (s *Scope) Value(name []string) *plan.Literal {
	if _, v := s.find(name); v != nil {
		return v.value
	}
	return nil
}

// put removes the variable if v is nil.
func (s *Scope) put(name string, v *variable) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.variables == nil {
		s.variables = map[string]*variable{}
	}
	s.variables[strings.ToLower(name)] = v
}

// Engine is what a statement needs of one. Both see the variables of scope.
type Engine interface {
	Execute(scope *Scope, statement plan.Statement) (plan.Relation, error)
	Rows(scope *Scope, rel plan.Relation) (*types.Struct, [][]any, error)
}

// Statement is one that is about to run. SQL has its parameters, and may be nil.
type Statement struct {
	Engine
	Scope *Scope
	SQL   *plan.SQL
}

// Run returns false for a command that is not this package's.
func (r Statement) Run(command plan.Command) (result plan.Relation, ran bool, err error) {
	switch c := command.(type) {
	case *plan.DeclareVariables:
		err = r.declare(c)
	case *plan.SetVariables:
		err = r.set(c)
	case *plan.DropVariable:
		err = r.drop(c)
	case *plan.ExecuteImmediate:
		result, err = r.executeImmediate(c)
	case *plan.Script:
		result, err = r.script(c)
	default:
		return nil, false, nil
	}
	return result, true, err
}

// row returns the values of a query's only row, or nulls if it has none.
func (r Statement) row(rel plan.Relation) ([]*plan.Literal, error) {
	schema, rows, err := r.Rows(r.Scope, build.Limit(plan.WithinSQL(rel, r.SQL), 2))
	if err != nil {
		return nil, err
	} else if len(rows) > 1 {
		return nil, sparkerr.New("ROW_SUBQUERY_TOO_MANY_ROWS", "The query for the variables gives more than one row.")
	}
	return literals(schema, append(rows, make([]any, len(schema.Fields)))[0]), nil
}

func literals(schema *types.Struct, row []any) []*plan.Literal {
	values := make([]*plan.Literal, len(row))
	for i, value := range row {
		values[i] = build.Literal(schema.Fields[i].Type, value)
	}
	return values
}

func (r Statement) values(exprs ...plan.Expr) ([]*plan.Literal, error) {
	return r.row(build.Project(new(plan.OneRow), exprs...))
}

// stored returns an expression as the value of a variable, which has the type t unless that is nil.
func stored(e plan.Expr, t types.Type) plan.Expr {
	if e == nil {
		return build.Literal(t, nil)
	} else if t == nil {
		return e
	}
	return &plan.Cast{Origin: e.Where(), Input: e, Type: t}
}

func (r Statement) declare(c *plan.DeclareVariables) error {
	value, err := r.values(stored(c.Default, c.Type))
	if err != nil {
		return err
	}
	for _, name := range c.Names {
		last := len(name) - 1
		switch owner, _ := r.Scope.find(name); {
		case r.Scope.outer != nil && last > 0:
			return sparkerr.New("INVALID_VARIABLE_DECLARATION.QUALIFIED_LOCAL_VARIABLE", "A local variable's name has one part.")
		case r.Scope.outer != nil && c.Replace:
			return sparkerr.New("INVALID_VARIABLE_DECLARATION.REPLACE_LOCAL_VARIABLE", "A local variable cannot be replaced.")
		case !r.Scope.owns(name[:last]):
			return noVariable(name)
		case owner == r.Scope && !c.Replace:
			return sparkerr.New("VARIABLE_ALREADY_EXISTS", "The variable %s exists. Use DECLARE OR REPLACE.", plan.QuoteName(name...))
		}
	}
	for _, name := range c.Names {
		r.Scope.put(name[len(name)-1], &variable{value[0], c.Default})
	}
	return nil
}

func noVariable(name []string) error {
	return sparkerr.New("UNRESOLVED_VARIABLE", "There is no variable %s.", plan.QuoteName(name...))
}

func (r Statement) set(c *plan.SetVariables) error {
	exprs := slices.Clone(c.Values)
	if c.Query != nil {
		values, err := r.row(c.Query)
		if err != nil {
			return err
		} else if len(values) != len(c.Names) {
			return sparkerr.New("ASSIGNMENT_ARITY_MISMATCH", "There are %d variables for %d values.", len(c.Names), len(values))
		}
		for _, value := range values {
			exprs = append(exprs, value)
		}
	}
	owners, old := make([]*Scope, len(c.Names)), make([]*variable, len(c.Names))
	for i, name := range c.Names {
		owners[i], old[i] = r.Scope.find(name)
		if old[i] == nil {
			return noVariable(name)
		} else if slices.Contains(old[:i], old[i]) {
			return sparkerr.New("DUPLICATE_ASSIGNMENTS", "The variable %s is assigned twice.", plan.QuoteName(name...))
		} else if exprs[i] == nil {
			exprs[i] = old[i].initial
		}
		exprs[i] = stored(exprs[i], old[i].value.Type)
	}
	values, err := r.values(exprs...)
	for i, value := range values {
		owners[i].put(c.Names[i][len(c.Names[i])-1], &variable{value, old[i].initial})
	}
	return err
}

func (r Statement) drop(c *plan.DropVariable) error {
	owner, _ := r.Scope.find(c.Name)
	switch {
	case r.Scope.outer != nil:
		return sparkerr.New("UNSUPPORTED_FEATURE.SQL_SCRIPTING_DROP_TEMPORARY_VARIABLE", "A script cannot drop a variable.")
	case owner != nil:
		owner.put(c.Name[len(c.Name)-1], nil)
	case !c.IfExists:
		return sparkerr.New("VARIABLE_NOT_FOUND", "There is no variable %s.", plan.QuoteName(c.Name...))
	}
	return nil
}
