package builtin

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/iskra-data/iskra/internal/kernel/collection"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// accessFuncs are the functions that take one value out of an array, a map or a struct.
func accessFuncs() []Func {
	return []Func{{
		Name:   "get_field",
		Doc:    "returns a field of a struct, or of each struct in an array.",
		Params: []Param{{Name: "base"}, {Name: "index", Type: Int, Const: true}},
		Result: func(c *Call) (types.Type, error) {
			field, _ := accessedField(c)
			if array, ok := c.Args[0].Type.(*types.Array); ok {
				return &types.Array{Elem: field.Type, ContainsNull: array.ContainsNull || field.Nullable}, nil
			}
			c.Nullable = c.Nullable || field.Nullable
			return field.Type, nil
		},
		Lower: func(c *Call) ducksql.Expr {
			_, index := accessedField(c)
			field := func(x ducksql.Expr) ducksql.Expr { return ducksql.Field(x, index) }
			if coerce.Is[*types.Array](c.Args[0].Type) {
				return listTransform(c.SQL(0), field)
			}
			return field(c.SQL(0))
		},
		Display: func(c *Call, args []string) string {
			field, _ := accessedField(c)
			return args[0] + "." + cmp.Or(c.Args[1].Name, field.Name)
		},
		Traits:   Safe | Hidden,
		Examples: []Example{{"named_struct('w', 4, 'h', 3).h", "3"}},
	}, {
		Name:   "get_item",
		Doc:    "returns the element of an array at an index counted from 0, or the value of a map's key.",
		Params: []Param{{Name: "base"}, {Name: "key"}},
		Result: getItemResult,
		Lower: func(c *Call) ducksql.Expr {
			if coerce.Is[*types.Map](c.Args[0].Type) {
				return lowerMapLookup(c)
			}
			return lowerArrayItem(c, c.Conf.ANSI)
		},
		Display:  func(_ *Call, args []string) string { return args[0] + "[" + args[1] + "]" },
		Traits:   Hidden,
		Examples: []Example{{"array('x', 'y')[1]", "y"}, {"map('x', 7)['x']", "7"}},
	}, {
		Name:   "get",
		Doc:    "returns the element of array at index, counted from 0, or null if there is none.",
		Params: []Param{{Name: "array", Type: strictArray}, {Name: "index", Type: Int}},
		Result: func(c *Call) (types.Type, error) {
			c.Nullable = itemMayBeNull(c, false, 0)
			return arrayArg(c, 0).Elem, nil
		},
		Lower:    func(c *Call) ducksql.Expr { return lowerArrayItem(c, false) },
		Traits:   Safe,
		Examples: []Example{{"get(array('x', 'y'), 1)", "y"}},
	}, {
		Name: "element_at",
		Doc: "returns the value of a map's key, or the element of an array at an index counted from 1, " +
			"or from the end if negative.",
		Params:   []Param{{Name: "collection"}, {Name: "key"}},
		Result:   func(c *Call) (types.Type, error) { return elementAtResult(c, c.Conf.ANSI) },
		Lower:    func(c *Call) ducksql.Expr { return lowerElementAt(c, c.Conf.ANSI) },
		Examples: []Example{{"element_at(array('x', 'y', 'z'), -1)", "z"}, {"element_at(map('x', 7), 'x')", "7"}},
	}, {
		Name:     "try_element_at",
		Doc:      "is element_at, but gives null for an index outside the array.",
		Params:   []Param{{Name: "collection"}, {Name: "key"}},
		Result:   func(c *Call) (types.Type, error) { return elementAtResult(c, false) },
		Lower:    func(c *Call) ducksql.Expr { return lowerElementAt(c, false) },
		Examples: []Example{{"try_element_at(array('x', 'y'), 2)", "y"}},
	}}
}

func arrayArg(c *Call, i int) *types.Array { return c.Args[i].Type.(*types.Array) }

func mapArg(c *Call, i int) *types.Map { return c.Args[i].Type.(*types.Map) }

func listTransform(list ducksql.Expr, f func(x ducksql.Expr) ducksql.Expr) ducksql.Expr {
	return ducksql.F("list_transform", list, ducksql.Lambda1(f))
}

func accessedField(c *Call) (types.Field, int) {
	t := c.Args[0].Type
	if array, ok := t.(*types.Array); ok {
		t = array.Elem
	}
	index, _ := Known[int32](c, 1)
	return t.(*types.Struct).Fields[index], int(index)
}

func getItemResult(c *Call) (types.Type, error) {
	switch base := c.Args[0].Type.(type) {
	case *types.Array:
		if err := c.Want(1, Integral); err != nil {
			return nil, err
		}
		c.Nullable, c.Safe = itemMayBeNull(c, c.Conf.ANSI, 0), !c.Conf.ANSI
		return base.Elem, nil
	case *types.Map:
		c.Nullable, c.Safe = true, true
		if key := c.Args[1].Type; coerce.IsNested(key) && coerce.WiderWithoutStrings(key, base.Key, c.Conf.ANSI) != nil {
			c.Coerce(1, base.Key)
		}
		return base.Value, c.Want(1, coerce.To(base.Key))
	default:
	}
	return nil, sparkerr.New("INVALID_EXTRACT_BASE_FIELD_TYPE",
		`Cannot take a value out of "%s": it is %s, not a struct, an array or a map.`, c.Args[0].text(), Quoted(c.Args[0].Type))
}

// canBeNull sees through the arithmetic that Spark calls nullable, though in ANSI mode it raises an error instead.
// Spark passes over an index's nulls altogether, and then reads one as -1.
func canBeNull(arg Arg, ansi bool) bool {
	arithmetic := arg.Call != nil && arg.Call.Conf.ANSI &&
		slices.Contains([]string{"+", "-", "*", "/", "%", "pmod", "cast", "floor", "ceil", "round", "abs"}, arg.Call.Func.Name)
	return arg.Nullable && (!ansi || !arithmetic || !coerce.IsNumeric(arg.Type) ||
		slices.ContainsFunc(arg.Call.Args, func(inner Arg) bool { return canBeNull(inner, ansi) }))
}

// itemMayBeNull gives the nullability of an array's element, whose first index is origin.
// For a constant index, Spark looks only into an array that is spelled out.
func itemMayBeNull(c *Call, raises bool, origin int32) bool {
	if c.Args[0].Nullable || canBeNull(c.Args[1], c.Conf.ANSI) {
		return true
	}
	array := c.Args[0].Call
	index, constant := Known[int32](c, 1)
	switch {
	case c.Args[1].Fold != nil && (array == nil || array.Func.Name != "array"):
		return true
	case !constant:
		return !raises || arrayArg(c, 0).ContainsNull
	}
	at := int(index - origin)
	if index < 0 && origin == 1 {
		at = len(array.Args) + int(index)
	}
	if at < 0 || at >= len(array.Args) {
		return !raises
	}
	return array.Args[at].Nullable
}

func lowerArrayItem(c *Call, raises bool) ducksql.Expr {
	if n, ok := integerLiteral(c.Args[1]); ok && !raises && n >= 0 && n <= math.MaxInt32 {
		return c.T("list_extract($1, $3)", ducksql.Lit(n+1))
	}
	index := ducksql.As(c.SQL(1), types.Long)
	if c.Args[1].Type == types.Long {
		// Spark keeps the low 32 bits.
		index = ducksql.T("xor($1 & 4294967295, 2147483648) - 2147483648", index)
	}
	item := ducksql.T("list_extract($1, $2 + 1)", c.SQL(0), index)
	if !raises {
		return ducksql.When(ducksql.T("$1 >= 0", index), item)
	}
	return ducksql.When(c.T("$1 IS NOT NULL AND ($3 < 0 OR $3 >= len($1))", index),
		raiseOutOfBounds(c, "INVALID_ARRAY_INDEX", "get", index), item)
}

func raiseOutOfBounds(c *Call, condition sparkerr.Condition, lenient string, index ducksql.Expr) ducksql.Expr {
	return c.Raise(c.Type, func(args []any) error {
		return sparkerr.New(condition, "The index %d is outside an array of %d elements. `%s` gives null instead.",
			args[0], args[1], lenient).
			With("indexValue", fmt.Sprint(args[0]), "arraySize", fmt.Sprint(args[1]))
	}, index, c.T("len($1)"))
}

func elementAtResult(c *Call, raises bool) (types.Type, error) {
	switch base := c.Args[0].Type.(type) {
	case *types.Array:
		if key := c.Args[1].Type; key == types.Long || !coerce.IsIntegral(key) {
			return nil, c.WrongType(1, Int.Name)
		}
		c.Coerce(1, types.Int)
		c.Nullable = itemMayBeNull(c, raises, 1)
		return base.Elem, nil
	case *types.Map:
		c.Nullable, c.Safe = true, true
		return base.Value, unifyMapKey(c, coerce.Tightest)
	default:
	}
	return nil, c.WrongType(0, arrayOrMap.Name)
}

var arrayOrMap = coerce.OneOf(AnyArray, AnyMap)

// unifyMapKey casts a map's keys and the second argument to their common type.
func unifyMapKey(c *Call, common typeJoin) error {
	m := mapArg(c, 0)
	key := common(m.Key, c.Args[1].Type, false)
	if key == nil {
		return c.Mismatch("MAP_FUNCTION_DIFF_TYPES", "`%s` takes a map and a value of its key's type, but got [%s, %s].",
			c.Name, Quoted(m), Quoted(c.Args[1].Type))
	}
	coerceKeys(c, 0, key)
	c.Coerce(1, key)
	return needOrder(c, key)
}

// coerceKeys has the keys of the map at index i cast to key.
func coerceKeys(c *Call, i int, key types.Type) {
	if m := mapArg(c, i); !coerce.SameShape(key, m.Key) {
		c.Coerce(i, &types.Map{Key: key, Value: m.Value, ValueContainsNull: m.ValueContainsNull})
	}
}

func needOrder(c *Call, t types.Type) error {
	if coerce.IsOrderable(t) {
		return nil
	}
	return c.Mismatch("INVALID_ORDERING_TYPE", "`%s` cannot compare values of the type %s.", c.Name, Quoted(t))
}

func lowerElementAt(c *Call, raises bool) ducksql.Expr {
	if coerce.Is[*types.Map](c.Args[0].Type) {
		return lowerMapLookup(c)
	}
	var cases []ducksql.Expr
	index, constant := Known[int32](c, 1)
	if index == 0 {
		cases = append(cases, c.T("$2 = 0 AND $1 IS NOT NULL"),
			c.Raise(c.Type, func([]any) error { return collection.IndexOfZero() }, c.SQL(1)))
	}
	if raises {
		cases = append(cases, c.T("abs($2::BIGINT) > len($1)"),
			raiseOutOfBounds(c, "INVALID_ARRAY_INDEX_IN_ELEMENT_AT", "try_element_at", c.SQL(1)))
	} else if !constant || index == math.MinInt32 {
		// Spark's check of the bounds overflows.
		cases = append(cases, c.T("$2 = $3 AND $1 IS NOT NULL", ducksql.Lit(math.MinInt32)), c.Raise(c.Type, func([]any) error {
			return sparkerr.New("ARITHMETIC_OVERFLOW", "The index %d of `%s` overflows.", math.MinInt32, c.Name)
		}, c.SQL(1)))
	}
	return ducksql.When(append(cases, c.T("list_extract($1, $2)"))...)
}

// lowerMapLookup hashes a constant map once, where DuckDB would search it on each row.
func lowerMapLookup(c *Call) ducksql.Expr {
	if c.Args[1].Literal == nil {
		if m, ok := Known[vector.Map](c, 0); ok {
			return c.Go(collection.Lookup(mapArg(c, 0), m), c.Type, c.SQL(1))
		}
	}
	return c.T("map_extract_value($1, $2)")
}

// FieldMetadata returns the metadata of the field that c takes from a struct. Any other call has none.
func FieldMetadata(c *Call) string {
	if c.Func.Name != "get_field" || !coerce.Is[*types.Struct](c.Args[0].Type) {
		return ""
	}
	field, _ := accessedField(c)
	return field.Metadata
}
