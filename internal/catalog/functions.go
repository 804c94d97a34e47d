package catalog

import (
	"fmt"
	"maps"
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

func (s *Session) registerFunction(name string, f *plan.Function) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.functions[strings.ToLower(name)] = f
}

func (c Action) describeFunction(s *plan.DescribeFunction) (plan.Relation, error) {
	name := strings.ToLower(s.Name)
	lines := []string{"Function: " + name}
	f := builtin.Lookup(name)
	switch user := c.Function(name); {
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

func (c Action) listFunctions(s *plan.Lookup) (plan.Relation, error) {
	c.mu.Lock()
	names := slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(builtin.Names(), maps.Keys(c.functions)))))
	c.mu.Unlock()
	if s.Kind == plan.GetFunction {
		name := strings.ToLower(strings.Join(s.Name, "."))
		if !slices.Contains(names, name) {
			return nil, sparkerr.New("UNRESOLVED_ROUTINE", "Cannot resolve the function `%s`.", name)
		}
		names = []string{name}
	} else if _, _, err := c.findDatabase(s.Name); err != nil {
		return nil, err
	}
	var rows [][]any
	for _, name := range matching(names, s.Pattern) {
		var description any
		if f := builtin.Lookup(name); f != nil && c.Function(name) == nil {
			description = f.Doc
		}
		rows = append(rows, []any{name, nil, nil, description, nil, true})
	}
	return build.Rows(objectColumns("className"), rows...), nil
}
