//go:build cgo

package embedded

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/plan/build"
	"github.com/iskra-data/iskra/internal/sql/builtin"
	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/internal/sql/ir"
	"github.com/iskra-data/iskra/internal/sql/lower"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// This file has the commands that report on a query or on the session.

func (c command) describe(rel plan.Relation) (plan.Relation, error) {
	analyzed, err := c.resolve(rel)
	if err != nil {
		return nil, err
	}
	var rows [][]any
	for _, column := range analyzed.Schema().Fields {
		rows = append(rows, []any{column.Name, column.Type.String(), orNull(column.Comment())})
	}
	return build.Rows(append(build.TextColumns("col_name", "data_type"), types.Field{Name: "comment", Type: types.String, Nullable: true}), rows...), nil
}

func (c command) describeFunction(s *plan.DescribeFunction) (plan.Relation, error) {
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
			if params[i] = p.Name; p.Variadic {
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

func (c command) show(s *plan.Show) (plan.Relation, error) {
	c.mu.Lock()
	functions := slices.Sorted(maps.Keys(c.functions))
	c.mu.Unlock()
	switch s.Kind {
	case plan.ShowTables, plan.ShowViews:
		return c.showTables(s)
	case plan.ShowColumns:
		analyzed, err := c.resolve(s.Table)
		if err != nil {
			return nil, err
		}
		return build.List("col_name", analyzed.Schema().Names()), nil
	case plan.ShowDatabases:
		return build.List("namespace", matching(c.databaseNames(), s.Pattern)), nil
	case plan.ShowCatalogs:
		return build.List("catalog", matching([]string{catalogName}, s.Pattern)), nil
	case plan.ShowSystemFunctions:
		functions = builtin.Names()
	case plan.ShowFunctions:
		functions = append(functions, builtin.Names()...)
	case plan.ShowUserFunctions:
	}
	slices.Sort(functions)
	return build.List("function", matching(slices.Compact(functions), s.Pattern)), nil
}

// matching keeps the names that fit one of the |-separated patterns, in which * is any text.
func matching(names []string, pattern string) []string {
	if pattern == "" {
		return names
	}
	expr := strings.NewReplacer(`\*`, ".*", `\|`, "|").Replace(regexp.QuoteMeta(strings.ToValidUTF8(strings.TrimSpace(pattern), "")))
	re := regexp.MustCompile("(?i)^(" + expr + ")$")
	return slices.DeleteFunc(names, func(name string) bool { return !re.MatchString(name) })
}

func (c command) explain(rel plan.Relation, extended bool) (plan.Relation, error) {
	analyzed, err := c.analyze(rel)
	if err != nil {
		return nil, err
	}
	text := ir.Explain(&analyzed.Query)
	if extended {
		details, err := c.explainSQL(&analyzed.Query)
		if err != nil {
			return nil, err
		}
		text = "== Plan ==\n" + text + details
	}
	return build.List("plan", []string{text}), nil
}

func (c command) explainSQL(analyzed *ir.Query) (string, error) {
	env := c.sourceEnv()
	env.PlanOnly = true
	program, err := lower.Lower(c.ctx, analyzed, env, lower.Options{BatchBytes: c.memory.Batch(c.threads)})
	if err != nil {
		return "", err
	}
	conn, err := c.db.Connect(c.ctx, nil)
	if err != nil {
		return "", translate(err)
	}
	defer conn.Close()
	text := "\n== DuckDB SQL ==\n"
	for _, stage := range program.Stages {
		name := "input of a Transform"
		if stage.Table != nil {
			name = stage.Table.Name
		}
		text += name + ": " + ducksql.Print(stage.Query, conn) + "\n"
	}
	sql := ducksql.Print(program.Query, conn)
	if text += sql + "\n"; program.Stages != nil {
		return text, nil // DuckDB cannot plan the last statement until the stages have run
	}
	text += "\n== DuckDB plan ==\n"
	rows, err := conn.Query("EXPLAIN "+sql, []types.Type{types.String, types.String}, true)
	if err != nil {
		return text + err.Error() + "\n", nil
	}
	err = (&running{conn: conn, rows: rows}).each(func(b *vector.Batch) error {
		text += b.Columns[1].String(0)
		return nil
	})
	return text, err
}
