package lake

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/plan/build"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/sql/parser"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// This file holds new rows to a table's constraints.

// A failed check raises an error whose message has this, a condition, this again, and the text for the user.
const checkMarker = "\x1fcheck\x1f"

// checked returns rows, which have the table's columns, with a step that fails on one that breaks a constraint.
func (c *Change) checked(rows plan.Relation) (plan.Relation, error) {
	var conditions []plan.Expr
	for _, f := range c.rules.Schema.Fields {
		if valid := notNull(build.Column(f.Name), f.Type, f.Nullable, 0); valid != nil {
			condition := c.kind.condition("DELTA_NOT_NULL_CONSTRAINT_VIOLATED", "NOT_NULL_ASSERT_VIOLATION")
			text := fmt.Sprintf("NOT NULL constraint violated for column: %s.", f.Name)
			conditions = append(conditions, orFail(valid, condition, build.String(text)))
		}
	}
	for _, check := range c.rules.Checks {
		valid, err := parser.Expr(check.SQL)
		if err != nil {
			return nil, err
		}
		text := build.Call("concat", build.String(fmt.Sprintf("The CHECK constraint %s is violated by a row",
			strings.TrimSpace(check.Name+" ("+check.SQL+")"))))
		for _, name := range columnsIn(valid, c.rules.Schema) {
			value := build.Call("coalesce", build.Cast(build.Column(name), types.String), build.String("null"))
			text.Args = append(text.Args, build.String("\n - "+name+" : "), value)
		}
		conditions = append(conditions, orFail(valid, "DELTA_VIOLATE_CONSTRAINT_WITH_VALUES", text))
	}
	if conditions == nil {
		return rows, nil
	}
	return build.Filter(rows, And(conditions...)), nil
}

// And passes over a condition that is nil, and returns nil if all are.
func And(conditions ...plan.Expr) (all plan.Expr) {
	for _, condition := range conditions {
		if all == nil {
			all = condition
		} else if condition != nil {
			all = build.Call("and", all, condition)
		}
	}
	return all
}

func orFail(valid plan.Expr, condition sparkerr.Condition, text plan.Expr) plan.Expr {
	message := build.Call("concat", build.String(checkMarker+string(condition)+checkMarker), text)
	return build.Call("when", valid, build.Literal(types.Boolean, true), build.Cast(build.Call("raise_error", message), types.Boolean))
}

// blameCheck gives the error of a failed check its own condition.
func (c *Change) blameCheck(err error) error {
	if e, ok := errors.AsType[*sparkerr.Error](err); ok {
		if parts := strings.SplitN(e.Message, checkMarker, 3); len(parts) == 3 {
			return &sparkerr.Error{Condition: sparkerr.Condition(parts[1]), Message: parts[2]}
		} else if e.Condition == "CAST_OVERFLOW" && e.Position.SQL == "" {
			return sparkerr.New("CAST_OVERFLOW_IN_TABLE_INSERT", "A value does not fit its column: %s", e.Message)
		}
	}
	return err
}

// notNull returns the condition that a value has null only where its type allows, or nil if that is anywhere.
func notNull(e plan.Expr, t types.Type, nullable bool, depth int) plan.Expr {
	var inner []plan.Expr
	each := func(list plan.Expr, t types.Type, nullable bool) {
		name := fmt.Sprint("_iskra_element_", depth)
		if valid := notNull(build.Column(name), t, nullable, depth+1); valid != nil {
			inner = append(inner, build.Call("forall", list, &plan.Lambda{Params: []string{name}, Body: valid}))
		}
	}
	switch t := t.(type) {
	case *types.Array:
		each(e, t.Elem, t.ContainsNull)
	case *types.Map:
		if coerce.IsNested(t.Key) {
			each(build.Call("map_keys", e), t.Key, true)
		}
		each(build.Call("map_values", e), t.Value, t.ValueContainsNull)
	case *types.Struct:
		for _, f := range t.Fields {
			inner = append(inner, notNull(field(e, f.Name), f.Type, f.Nullable, depth))
		}
	default:
	}
	valid := And(inner...)
	if !nullable {
		return And(build.Call("isnotnull", e), valid)
	} else if valid != nil {
		return build.Call("or", build.Call("isnull", e), valid)
	}
	return nil
}

func field(of plan.Expr, name string) plan.Expr {
	return &plan.Extract{Base: of, Key: build.String(name)}
}

// columnsIn returns the names of the columns that an expression mentions.
func columnsIn(e plan.Expr, schema *types.Struct) (names []string) {
	for node := range plan.Walk(e) {
		if attr, ok := node.(*plan.Attr); ok {
			if i := IndexOf(schema.Fields, attr.Parts[0]); i >= 0 && !slices.Contains(names, schema.Fields[i].Name) {
				names = append(names, schema.Fields[i].Name)
			}
		}
	}
	return names
}

// Mentions reports whether the text of an expression has a column.
func Mentions(sql string, column types.Field) bool {
	e, err := parser.Expr(sql)
	return err != nil || columnsIn(e, types.StructOf(column)) != nil
}

// Violations counts the rows of t for which a condition is not true.
func (j Job) Violations(t *Table, condition plan.Expr) (int64, error) {
	broken := build.Filter(read(t), build.Call("not", build.Call("<=>", condition, build.Literal(types.Boolean, true))))
	rows, err := j.Rows(build.Aggregate(broken, nil, build.SQL("count(*)")))
	if err != nil {
		return 0, err
	}
	return rows[0][0].(int64), nil
}
