// Package build makes the small plans that iskra writes for itself, such as the steps behind a crosstab.
//
// Its nodes have no origin and no plan ID, since no user wrote them or can refer to them.
package build

import (
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

// Column refers to the column with exactly this name, even if the name has a dot.
func Column(name string) plan.Expr { return &plan.Attr{Parts: []string{name}} }

// Named refers to a column or field by a name of the DataFrame API, such as a.b or `a.b`.
func Named(name string) plan.Expr { return plan.Named(plan.Origin{}, name, 0) }

// Literal is a constant, with a value as package vector boxes it.
func Literal(t types.Type, value any) *plan.Literal { return &plan.Literal{Type: t, Value: value} }

func String(value string) *plan.Literal { return Literal(types.String, value) }

func Int(value int32) *plan.Literal { return Literal(types.Int, value) }

func Double(value float64) *plan.Literal { return Literal(types.Double, value) }

func Call(name string, args ...plan.Expr) *plan.Call { return &plan.Call{Name: name, Args: args} }

func Cast(e plan.Expr, t types.Type) plan.Expr { return &plan.Cast{Input: e, Type: t} }

func As(e plan.Expr, name string) *plan.Alias { return &plan.Alias{Input: e, Names: []string{name}} }

// Ascending sorts by e in Spark's default order, with nulls first.
func Ascending(e plan.Expr) *plan.SortOrder { return &plan.SortOrder{Input: e, NullsFirst: true} }

// Descending sorts by e with nulls last.
func Descending(e plan.Expr) *plan.SortOrder { return &plan.SortOrder{Input: e, Descending: true} }

// SQL is an expression with a ? for each argument. An argument is a plan.Expr, or a string for a literal.
func SQL(text string, args ...any) plan.Expr {
	e := &plan.ExprText{Text: text}
	for _, arg := range args {
		if s, ok := arg.(string); ok {
			arg = String(s)
		}
		e.Params.Positional = append(e.Params.Positional, arg.(plan.Expr))
	}
	return e
}

// Over starts a node that reads input.
func Over(input plan.Relation) plan.Unary { return plan.Unary{Input: input} }

func Project(input plan.Relation, exprs ...plan.Expr) plan.Relation {
	return &plan.Project{Unary: Over(input), Exprs: exprs}
}

func Filter(input plan.Relation, condition plan.Expr) plan.Relation {
	return &plan.Filter{Unary: Over(input), Condition: condition}
}

func Sort(input plan.Relation, orders ...*plan.SortOrder) plan.Relation {
	return &plan.Sort{Unary: Over(input), Orders: orders}
}

func Limit(input plan.Relation, rows int32) plan.Relation {
	return &plan.Limit{Unary: Over(input), Count: Int(rows)}
}

// Aggregate has one row in all if there are no keys.
func Aggregate(input plan.Relation, keys []plan.Expr, aggs ...plan.Expr) *plan.Aggregate {
	return &plan.Aggregate{Unary: Over(input), Keys: keys, Aggs: aggs}
}

// Rows is a table of boxed values. It has a plan ID, since it can be a command's result, and so a user's frame.
func Rows(fields []types.Field, rows ...[]any) *plan.Local {
	schema := types.StructOf(fields...)
	batch := vector.NewBatch(schema, len(rows))
	for i, row := range rows {
		for j, value := range row {
			batch.Columns[j].Set(i, value)
		}
	}
	return &plan.Local{Node: plan.NewNode(plan.Origin{}), Schema: schema, Batches: []*vector.Batch{batch}}
}

// List is a table with one column of strings.
func List(column string, values []string) *plan.Local {
	rows := make([][]any, len(values))
	for i, value := range values {
		rows[i] = []any{value}
	}
	return Rows(TextColumns(column), rows...)
}

// TextColumns returns columns of strings that are never null.
func TextColumns(names ...string) []types.Field {
	fields := make([]types.Field, len(names))
	for i, name := range names {
		fields[i] = types.Field{Name: name, Type: types.String}
	}
	return fields
}
