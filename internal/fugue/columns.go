package fugue

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/iskra-data/iskra/internal/opaque"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// column is a column's name, and where the script has it.
type column struct {
	plan.Origin
	name string
}

func (c column) attr() plan.Expr { return &plan.Attr{Origin: c.Origin, Parts: []string{c.name}} }

func (c *cursor) column() column { return column{c.origin(), c.name()} }

// columns parses a list of different names.
func (c *cursor) columns() []column { return c.distinct(list(c, c.column)) }

func (c *cursor) distinct(columns []column) []column {
	seen := map[string]bool{}
	for _, column := range columns {
		if seen[column.name] {
			c.fail(column.Origin, "COLUMN_ALREADY_EXISTS", "The column `%s` is named twice.", column.name)
		}
		seen[column.name] = true
	}
	return columns
}

func apply[T, U any](items []T, f func(T) U) []U {
	mapped := make([]U, len(items))
	for i, item := range items {
		mapped[i] = f(item)
	}
	return mapped
}

func names(columns []column) []string { return apply(columns, func(c column) string { return c.name }) }

func columnsOf(o plan.Origin, names []string) []column {
	return apply(names, func(name string) column { return column{o, name} })
}

// find returns the fields that the columns name, or the engine's error for one that is not there.
func (r *run) find(in plan.Unary, columns []column) ([]types.Field, error) {
	schema, err := r.Engine.Schema(r.ctx, &plan.Project{Unary: unary(in.Origin, in.Input), Exprs: apply(columns, column.attr)})
	if err != nil {
		return nil, err
	}
	return schema.Fields, nil
}

// indexOf prefers a name in the same case.
func indexOf(names []string, name string) int {
	if i := slices.Index(names, name); i >= 0 {
		return i
	}
	return slices.IndexFunc(names, func(other string) bool { return strings.EqualFold(other, name) })
}

// rename renames all at once, so that a:b, b:a swaps.
func (c *compiler) rename() *step {
	o := c.originOf(c.next())
	c.expect("COLUMNS")
	var to []column
	from := c.distinct(list(&c.cursor, func() column {
		old := c.column()
		c.expect(":")
		to = append(to, c.column())
		return old
	}))
	return c.derive(o, c.from(o), func(r *run, in plan.Unary) (plan.Relation, error) {
		if _, err := r.find(in, from); err != nil {
			return nil, err
		}
		schema, err := r.Engine.Schema(r.ctx, in.Input)
		if err != nil {
			return nil, err
		}
		old, renamed, seen := schema.Names(), schema.Names(), map[int]bool{}
		for i, column := range from {
			if at := indexOf(old, column.name); at >= 0 {
				if seen[at] {
					return nil, column.Blame(sparkerr.New("COLUMN_ALREADY_EXISTS", "The column `%s` is named twice.", column.name))
				}
				seen[at], renamed[at] = true, to[i].name
			}
		}
		for _, column := range to {
			if slices.Contains(renamed[slices.Index(renamed, column.name)+1:], column.name) {
				return nil, column.Blame(sparkerr.New("COLUMN_ALREADY_EXISTS", "There would be two columns named `%s`.", column.name))
			}
		}
		return &plan.ToDF{Unary: in, Names: renamed}, nil
	})
}

// casts returns each of the schema's columns, cast to its type.
func casts(o plan.Origin, schema *types.Struct) []*plan.Alias {
	return apply(schema.Fields, func(f types.Field) *plan.Alias {
		return &plan.Alias{Origin: o, Input: &plan.Cast{Origin: o, Input: column{o, f.Name}.attr(), Type: f.Type}, Names: []string{f.Name}}
	})
}

// conform returns the schema's columns of rel.
func conform(o plan.Origin, rel plan.Relation, schema *types.Struct) plan.Relation {
	return &plan.Project{Unary: unary(o, rel), Exprs: apply(casts(o, schema), func(a *plan.Alias) plan.Expr { return a })}
}

func (c *compiler) alter() *step {
	o := c.originOf(c.next())
	c.expect("COLUMNS")
	at, schema := c.origin(), c.schema()
	return c.derive(o, c.from(o), func(r *run, in plan.Unary) (plan.Relation, error) {
		// A column keeps the case of its name.
		found, err := r.Engine.Schema(r.ctx, in.Input)
		if err != nil {
			return nil, err
		}
		altered := casts(at, schema)
		for _, alias := range altered {
			if i := indexOf(found.Names(), alias.Names[0]); i >= 0 {
				alias.Names[0] = found.Fields[i].Name
			}
		}
		return &plan.WithColumns{Unary: in, Columns: altered}, nil
	})
}

func (c *compiler) dropColumns() *step {
	o := c.originOf(c.next())
	c.expect("COLUMNS", "ROWS")
	columns := c.columns()
	lenient := c.accept("IF") && c.expect("EXISTS") != ""
	return c.derive(o, c.from(o), func(r *run, in plan.Unary) (_ plan.Relation, err error) {
		if !lenient {
			_, err = r.find(in, columns)
		}
		return &plan.Drop{Unary: in, Names: names(columns)}, err
	})
}

func (c *compiler) dropRows() *step {
	o := c.originOf(c.next())
	c.expect("ROWS")
	c.expect("IF")
	least := map[string]int{"ANY": -1, "ALL": 1}[c.expect("ANY", "ALL")]
	c.expect("NULLS", "NULL")
	var subset []string
	if c.accept("ON") {
		subset = apply(names(c.columns()), func(name string) string { return plan.QuoteName(name) })
	}
	return c.derive(o, c.from(o), func(_ *run, in plan.Unary) (plan.Relation, error) {
		return &plan.DropNull{Unary: in, Columns: subset, MinValues: least}, nil
	})
}

// fillNulls does not use plan.FillNull, which passes over a column whose type does not suit its value.
func (c *compiler) fillNulls() *step {
	o := c.originOf(c.next())
	c.expect("NULLS", "NULL")
	at, values := c.origin(), c.arguments()
	if len(values) == 0 {
		c.unexpected("a value for each column, as in (a:0)")
	}
	columns := columnsOf(at, slices.Sorted(maps.Keys(values)))
	literals := apply(columns, func(column column) cell { return c.scalar(at, values[column.name]) })
	return c.derive(o, c.from(o), func(r *run, in plan.Unary) (plan.Relation, error) {
		fields, err := r.find(in, columns)
		filled := &plan.WithColumns{Unary: in}
		for i, f := range fields {
			present := columns[i].attr()
			if coerce.IsFloating(f.Type) {
				present = call(at, "nanvl", present, &plan.Literal{Origin: at, Type: f.Type})
			}
			filled.Columns = append(filled.Columns, &plan.Alias{Origin: at, Names: []string{f.Name},
				Input: call(at, "coalesce", present, &plan.Cast{Origin: at, Input: literals[i].expr(at, f.Type), Type: f.Type})})
		}
		return filled, err
	})
}

// cell is a value that is to be cast.
type cell struct {
	value  any
	number bool
}

// scalar takes a number as text, so that the cast keeps all of a decimal's digits, and refuses to make an integer of 1.5.
func (c *cursor) scalar(o plan.Origin, value any) cell {
	if hasNoText(value) {
		return cell{value: value}
	}
	_, number := value.(json.Number)
	return cell{c.plainText(o, value), number}
}

// expr returns the value as a cast to t takes it.
func (c cell) expr(o plan.Origin, t types.Type) plan.Expr {
	if c.number && (coerce.IsIntegral(t) || t == types.Boolean) {
		if whole, fraction, _ := strings.Cut(c.value.(string), "."); strings.Trim(fraction, "0") == "" {
			c.value = whole
		}
	}
	return opaque.Literal(o, c.value)
}

func call(o plan.Origin, name string, args ...plan.Expr) plan.Expr {
	return &plan.Call{Origin: o, Name: name, Args: args}
}
