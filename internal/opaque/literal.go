package opaque

import (
	"database/sql"
	"reflect"

	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
	"github.com/iskra-data/iskra/value"
)

// maxNesting stops a slice or map that contains itself.
const maxNesting = 100

// Literal returns a Go value as a constant. A Column stays what it is.
func Literal(o plan.Origin, x any) plan.Expr { return literal(o, x, 0) }

func literal(o plan.Origin, x any, depth int) plan.Expr {
	if depth > maxNesting {
		return &plan.Invalid{Origin: o, Err: Misuse("A literal is nested more than %d levels deep.", maxNesting)}
	}
	v, columnType := reflect.ValueOf(x), reflect.TypeFor[Column]()
	if v.Kind() == reflect.Struct && v.CanConvert(columnType) {
		return v.Convert(columnType).Interface().(Column).Expr(o)
	}
	m, isMap := x.(value.Map)
	if len(m.Keys) != len(m.Values) {
		return &plan.Invalid{Origin: o, Err: Misuse("The map has %d keys and %d values.", len(m.Keys), len(m.Values))}
	}
	if isMap || (v.Kind() == reflect.Slice || v.Kind() == reflect.Map) && v.Type().Elem().Kind() == reflect.Interface {
		// Only the values have types, so leave it to array() and map() to find a common one.
		call := &plan.Call{Origin: o, Name: "array"}
		values := []any(nil)
		if v.Kind() == reflect.Slice {
			values = vector.Elements(v)
		} else {
			entries := vector.Entries(v)
			call.Name = "map"
			for i, key := range entries.Keys {
				values = append(values, key, entries.Values[i])
			}
		}
		for _, part := range values {
			arg := literal(o, part, depth+1)
			if invalid, ok := arg.(*plan.Invalid); ok {
				return invalid
			}
			call.Args = append(call.Args, arg)
		}
		return call
	}
	constant, err := Constant(o, x)
	if err != nil {
		return &plan.Invalid{Origin: o, Err: err}
	}
	return constant
}

// Constant returns a Go value of a fixed type as a literal. An int that fits 32 bits is an INT,
// as such a number is in SQL.
func Constant(o plan.Origin, x any) (*plan.Literal, error) {
	if n, ok := x.(int); ok && int(int32(n)) == n {
		return &plan.Literal{Origin: o, Type: types.Int, Value: int32(n)}, nil
	}
	if row, ok := x.(value.Row); ok {
		if err := CheckType(row.Schema); err != nil {
			return nil, err
		}
	}
	t, boxed, err := vector.Box(x)
	return &plan.Literal{Origin: o, Type: t, Value: boxed}, err
}

// Literals returns Go values as constants.
func Literals(o plan.Origin, values []any) []plan.Expr {
	var exprs []plan.Expr
	for _, x := range values {
		exprs = append(exprs, Literal(o, x))
	}
	return exprs
}

// Params returns the values for SQL's parameter markers. A sql.NamedArg is for :name, any other for ?.
func Params(o plan.Origin, args []any) (params plan.Params, err error) {
	for _, arg := range args {
		named, ok := arg.(sql.NamedArg)
		if !ok {
			params.Positional = append(params.Positional, Literal(o, arg))
			continue
		}
		if params.Named == nil {
			params.Named = map[string]plan.Expr{}
		}
		if params.Named[named.Name] != nil {
			return params, Misuse("The parameter %s is given twice.", named.Name)
		}
		params.Named[named.Name] = Literal(o, named.Value)
	}
	return params, nil
}

// Text returns an expression in SQL, with the values of its parameters.
func Text(o plan.Origin, text string, args []any) plan.Expr {
	params, err := Params(o, args)
	if err != nil {
		return &plan.Invalid{Origin: o, Err: err}
	}
	return &plan.ExprText{Origin: o, Text: text, Params: params}
}
