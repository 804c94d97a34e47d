package iskra

import (
	"reflect"
	"slices"

	"github.com/iskra-data/iskra/internal/opaque"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

// Column is an expression that has a value for each row. Start one with fn.Col, fn.Lit or
// [DataFrame.Col]. Unless a method says otherwise, a null operand gives null.
//
// An operand of type any is a Column, or a Go value as for fn.Lit: x.Le(30). A string is text, and never a column's name.
type Column opaque.Column

func column(e plan.Expr) Column { return Column(opaque.Wrap(e)) }

func invalid(o plan.Origin, err error) Column { return column(&plan.Invalid{Origin: o, Err: err}) }

func (c Column) expr(o plan.Origin) plan.Expr { return opaque.Column(c).Expr(o) }

func call(name string, args ...any) Column {
	o := plan.Caller()
	return column(&plan.Call{Origin: o, Name: name, Args: opaque.Literals(o, args)})
}

// Plus is c + other.
func (c Column) Plus(other any) Column { return call("+", c, other) }

// Minus is c - other.
func (c Column) Minus(other any) Column { return call("-", c, other) }

// Times is c * other.
func (c Column) Times(other any) Column { return call("*", c, other) }

// Div is c / other. Integers divide to a double.
func (c Column) Div(other any) Column { return call("/", c, other) }

// Mod is c % other, which has the sign of c.
func (c Column) Mod(other any) Column { return call("%", c, other) }

// Eq is c = other.
func (c Column) Eq(other any) Column { return call("=", c, other) }

// Ne is c != other.
func (c Column) Ne(other any) Column { return c.Eq(other).Not() }

// EqNullSafe is c <=> other, for which a null equals a null and nothing else.
func (c Column) EqNullSafe(other any) Column { return call("<=>", c, other) }

// Lt is c < other.
func (c Column) Lt(other any) Column { return call("<", c, other) }

// Le is c <= other.
func (c Column) Le(other any) Column { return call("<=", c, other) }

// Gt is c > other.
func (c Column) Gt(other any) Column { return call(">", c, other) }

// Ge is c >= other.
func (c Column) Ge(other any) Column { return call(">=", c, other) }

// And is c AND other. It is false if either is, even where the other is null.
func (c Column) And(other any) Column { return call("and", c, other) }

// Or is c OR other. It is true if either is, even where the other is null.
func (c Column) Or(other any) Column { return call("or", c, other) }

// BitAnd is c & other.
func (c Column) BitAnd(other any) Column { return call("&", c, other) }

// BitOr is c | other.
func (c Column) BitOr(other any) Column { return call("|", c, other) }

// BitXor is c ^ other.
func (c Column) BitXor(other any) Column { return call("^", c, other) }

// Contains tests whether other is a part of the string c.
func (c Column) Contains(other any) Column { return call("contains", c, other) }

// StartsWith tests whether the string c starts with other.
func (c Column) StartsWith(other any) Column { return call("startswith", c, other) }

// EndsWith tests whether the string c ends with other.
func (c Column) EndsWith(other any) Column { return call("endswith", c, other) }

// Neg is -c.
func (c Column) Neg() Column { return call("negative", c) }

// Not is NOT c.
func (c Column) Not() Column { return call("not", c) }

// IsNull tests whether c is null.
func (c Column) IsNull() Column { return call("isnull", c) }

// IsNotNull tests whether c has a value.
func (c Column) IsNotNull() Column { return call("isnotnull", c) }

// IsNaN tests whether c is NaN. A null is not.
func (c Column) IsNaN() Column { return call("isnan", c) }

// Like matches c to a SQL pattern, in which % is any text and _ any one character.
func (c Column) Like(pattern string) Column { return call("like", c, pattern) }

// ILike is [Column.Like] without regard to case.
func (c Column) ILike(pattern string) Column { return call("ilike", c, pattern) }

// RLike tests whether a regular expression, in Java's syntax, matches a part of c.
func (c Column) RLike(pattern string) Column { return call("rlike", c, pattern) }

// Between tests whether lower <= c <= upper.
func (c Column) Between(lower, upper any) Column { return c.Ge(lower).And(c.Le(upper)) }

// IsIn tests whether c equals one of the values, which are Columns or Go values.
// A lone slice stands for its elements, and a lone DataFrame for its rows.
func (c Column) IsIn(values ...any) Column {
	o := plan.Caller()
	if len(values) == 1 {
		if df, ok := values[0].(DataFrame); ok {
			return df.subquery(o, plan.InSubquery, c.expr(o))
		}
	}
	return column(&plan.Call{Origin: o, Name: "in", Args: append([]plan.Expr{c.expr(o)}, opaque.Literals(o, flatten(values))...)})
}

func flatten(values []any) []any {
	if len(values) == 1 {
		if v := reflect.ValueOf(values[0]); v.Kind() == reflect.Slice && v.Type().Elem().Kind() != reflect.Uint8 {
			return vector.Elements(v)
		}
	}
	return values
}

// Substr returns length characters of c, from start on. The first is at 1, and the last at -1.
func (c Column) Substr(start, length any) Column { return call("substr", c, start, length) }

// When adds a case to a column that fn.When started.
func (c Column) When(condition Column, value any) Column { return c.addCase("When", condition, value) }

// Otherwise gives the value for where no case of fn.When holds. Without it, that value is null.
func (c Column) Otherwise(value any) Column { return c.addCase("Otherwise", value) }

func (c Column) addCase(method string, args ...any) Column {
	o := plan.Caller()
	cases, ok := c.expr(o).(*plan.Call)
	if !ok || cases.Name != "when" || len(cases.Args)%2 != 0 {
		return invalid(o, opaque.Misuse("%s can only follow When.", method))
	}
	return column(&plan.Call{Origin: o, Name: "when", Args: slices.Concat(cases.Args, opaque.Literals(o, args))})
}

// Cast converts c to the type t. A value that does not convert is an error, or null with ANSI mode off.
func (c Column) Cast(t types.Type) Column { return c.cast(t, false) }

// TryCast is [Column.Cast] with null for a value that does not convert.
func (c Column) TryCast(t types.Type) Column { return c.cast(t, true) }

func (c Column) cast(t types.Type, try bool) Column {
	o := plan.Caller()
	if err := opaque.CheckType(t); err != nil {
		return invalid(o, err)
	}
	return column(&plan.Cast{Origin: o, Input: c.expr(o), Type: t, Try: try})
}

// As names the column. A generator of several columns, such as fn.Posexplode, takes a name for each.
func (c Column) As(name string, more ...string) Column {
	o := plan.Caller()
	return column(&plan.Alias{Origin: o, Input: c.expr(o), Names: append([]string{name}, more...)})
}

// GetItem returns an array's element, counted from 0, or a map's value for a key.
func (c Column) GetItem(key any) Column {
	o := plan.Caller()
	return column(&plan.Extract{Origin: o, Base: c.expr(o), Key: opaque.Literal(o, key)})
}

// GetField returns a struct's field, or an array of that field of each struct in an array.
func (c Column) GetField(name string) Column { return c.GetItem(name) }

// WithField adds a field to a struct, or replaces it. A name such as "a.b" reaches into a nested struct.
func (c Column) WithField(name string, value any) Column {
	o := plan.Caller()
	return c.updateField(o, name, opaque.Literal(o, value))
}

// DropFields removes fields from a struct. It skips a name that no field has.
func (c Column) DropFields(names ...string) Column {
	o := plan.Caller()
	for _, name := range names {
		c = c.updateField(o, name, nil)
	}
	return c
}

func (c Column) updateField(o plan.Origin, name string, value plan.Expr) Column {
	path, err := plan.SplitName(name)
	if err != nil {
		return invalid(o, err)
	}
	return column(&plan.UpdateField{Origin: o, Base: c.expr(o), Path: path, Value: value})
}

// Asc is the sort key for c ascending, with nulls first.
func (c Column) Asc() Column { return c.order(false, true) }

// AscNullsLast is the sort key for c ascending, with nulls last.
func (c Column) AscNullsLast() Column { return c.order(false, false) }

// Desc is the sort key for c descending, with nulls last.
func (c Column) Desc() Column { return c.order(true, false) }

// DescNullsFirst is the sort key for c descending, with nulls first.
func (c Column) DescNullsFirst() Column { return c.order(true, true) }

func (c Column) order(descending, nullsFirst bool) Column {
	o := plan.Caller()
	input := c.expr(o)
	if order, ok := input.(*plan.SortOrder); ok {
		input = order.Input
	}
	return column(&plan.SortOrder{Origin: o, Input: input, Descending: descending, NullsFirst: nullsFirst})
}

func sortOrders(o plan.Origin, keys []Column) []*plan.SortOrder {
	orders := make([]*plan.SortOrder, len(keys))
	for i, key := range opaque.Exprs(o, keys) {
		var ok bool
		if orders[i], ok = key.(*plan.SortOrder); !ok {
			orders[i] = &plan.SortOrder{Origin: o, Input: key, NullsFirst: true}
		}
	}
	return orders
}

// IgnoreNulls makes a call of a function such as fn.First, fn.Lag or fn.NthValue skip nulls.
func (c Column) IgnoreNulls() Column {
	return c.withClause("IgnoreNulls", func(call *plan.Call) { call.Nulls = plan.IgnoreNulls })
}

// WithinGroup orders the values for a call of an aggregate such as fn.Listagg or fn.PercentileCont.
func (c Column) WithinGroup(keys ...Column) Column {
	return c.withClause("WithinGroup", func(call *plan.Call) { call.WithinGroup = sortOrders(call.Origin, keys) })
}

func (c Column) withClause(method string, add func(*plan.Call)) Column {
	o := plan.Caller()
	called, ok := c.expr(o).(*plan.Call)
	if !ok {
		return invalid(o, opaque.Misuse("%s must directly follow a call of a built-in function.", method))
	}
	changed := *called
	add(&changed)
	return column(&changed)
}
