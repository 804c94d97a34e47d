package catalog

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/plan/build"
	"github.com/iskra-data/iskra/internal/sql/builtin"
	"github.com/iskra-data/iskra/sparkerr"
)

// Function returns the user's function with this lower-case name, or nil.
func (s *Session) Function(name string) *plan.Function {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.functions[name]
}

// registerFunction removes the function if f is nil.
func (s *Session) registerFunction(name string, f *plan.Function) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.functions[strings.ToLower(name)] = f
	if f == nil {
		delete(s.functions, strings.ToLower(name))
	}
}

func (c Action) describeFunction(s *plan.DescribeFunction) (plan.Relation, error) {
	name := strings.ToLower(s.Name)
	lines := []string{"Function: " + name}
	f := builtin.Lookup(name)
	user, err := c.Function(name), error(nil)
	if user == nil && f == nil {
		user, err = c.StoredFunction(strings.Split(name, "."))
	}
	switch {
	case err != nil:
		return nil, err
	case user != nil && user.SQL != nil:
		lines = []string{"Function: " + user.Name, "Usage: " + user.SQL.Definition}
	case user != nil:
		lines = append(lines, fmt.Sprintf("Usage: the Go function %s, which returns %s.", user.Name, user.Result))
	case f == nil || f.Doc == "":
		return nil, sparkerr.New("UNRESOLVED_ROUTINE", "Cannot resolve the function `%s`.", name)
	default:
		params := make([]string, len(f.Params))
		for i, p := range f.Params {
			params[i] = p.Name
			if p.Variadic {
				params[i] += "..."
			}
			if p.Optional || p.Default != nil {
				params[i] = "[" + params[i] + "]"
			}
		}
		lines = append(lines, fmt.Sprintf("Usage: %s(%s) %s", name, strings.Join(params, ", "), f.Doc))
		for _, example := range f.Examples {
			if s.Extended {
				lines = append(lines, fmt.Sprintf("Example: %s gives %s", example.SQL, example.Want))
			}
		}
	}
	return build.List("function_desc", lines), nil
}

// functionNames returns those of the session and of a database, with or without the built-in ones, in order.
func (c Action) functionNames(database []string, kind plan.ShowKind, pattern string) ([]string, error) {
	names, err := c.userFunctions(database)
	if kind == plan.ShowSystemFunctions {
		names = nil
	}
	if kind != plan.ShowUserFunctions {
		names = append(names, builtin.Names()...)
	}
	slices.Sort(names)
	matches := matcher(pattern)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool {
		return !matches(name[strings.LastIndexByte(name, '.')+1:])
	}), err
}

func (c Action) showFunctions(s *plan.Show) (plan.Relation, error) {
	names, err := c.functionNames(s.Database, s.Kind, s.Pattern)
	return build.List("function", names), err
}

func (c Action) listFunctions(s *plan.Lookup) (_ plan.Relation, err error) {
	names := []string{strings.ToLower(strings.Join(s.Name, "."))}
	if s.Kind == plan.ListFunctions {
		names, err = c.functionNames(s.Name, plan.ShowFunctions, s.Pattern)
	}
	var rows [][]any
	for _, name := range names {
		if f := builtin.Lookup(name); c.Function(name) != nil {
			rows = append(rows, []any{name, nil, nil, nil, nil, true})
		} else if f != nil && !f.Has(builtin.Hidden) {
			rows = append(rows, []any{name, nil, nil, f.Doc, nil, true})
		} else if stored, err := c.StoredFunction(strings.Split(name, ".")); stored != nil {
			parts := strings.Split(stored.Name, ".")
			rows = append(rows, []any{parts[2], parts[0], []any{parts[1]}, orNull(stored.SQL.Comment), nil, false})
		} else {
			return nil, cmp.Or[error](err, sparkerr.New("UNRESOLVED_ROUTINE", "Cannot resolve the function `%s`.", name))
		}
	}
	return build.Rows(objectColumns("className"), rows...), err
}
