package builtin

import (
	"slices"
	"strconv"

	"github.com/iskra-data/iskra/internal/conf"
	"github.com/iskra-data/iskra/internal/kernel"
	"github.com/iskra-data/iskra/internal/kernel/collection"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/types"
)

func arrayFuncs() []Func {
	return slices.Concat(arrayBuildingFuncs(), sequenceFuncs(), accessFuncs(), arraySearchFuncs(), arrayReshapingFuncs(), arraySetFuncs())
}

// strictArray and strictMap take no untyped NULL.
var (
	strictArray = coerce.Class("ARRAY", coerce.Is[*types.Array], nil)
	strictMap   = coerce.Class("MAP", coerce.Is[*types.Map], nil)
)

func arrayBuildingFuncs() []Func {
	return []Func{{
		Name:   "array",
		Doc:    "returns an array of the given elements.",
		Params: []Param{{Name: "elements", Optional: true, Variadic: true}},
		Result: func(c *Call) (types.Type, error) {
			elem, err := c.Unify()
			return &types.Array{Elem: elem, ContainsNull: anyArgNullable(c.Args)}, err
		},
		Nulls:    NeverNull,
		Lower:    Native("list_value"),
		Eval:     allArgs,
		Traits:   Safe,
		Examples: []Example{{"array(4, 5, NULL)", "[4, 5, null]"}},
	}, {
		Name:   "array_repeat",
		Doc:    "returns an array of count copies of element.",
		Params: []Param{{Name: "element"}, {Name: "count", Type: coerce.Only(Int)}},
		Result: func(c *Call) (types.Type, error) {
			c.Nullable = c.Args[1].Nullable
			return &types.Array{Elem: c.Args[0].Type, ContainsNull: c.Args[0].Nullable}, nil
		},
		Lower:    Kernel(collection.Repeat),
		Examples: []Example{{"array_repeat('ho', 3)", "[ho, ho, ho]"}},
	}, {
		Name:     "array_append",
		Doc:      "returns array with element added at the end.",
		Params:   []Param{{Name: "array"}, {Name: "element"}},
		Result:   arrayExtensionResult,
		Lower:    SQL("CASE WHEN $1 IS NOT NULL THEN list_concat($1, [$2]) END"),
		Traits:   Safe,
		Examples: []Example{{"array_append(array(4, 5), 6)", "[4, 5, 6]"}},
	}, {
		Name:     "array_prepend",
		Doc:      "returns array with element added at the start.",
		Params:   []Param{{Name: "array"}, {Name: "element"}},
		Result:   arrayExtensionResult,
		Lower:    SQL("CASE WHEN $1 IS NOT NULL THEN list_concat([$2], $1) END"),
		Traits:   Safe,
		Examples: []Example{{"array_prepend(array(4, 5), 3)", "[3, 4, 5]"}},
	}, {
		Name: "array_insert",
		Doc: "returns array with element added at pos, counted from 1, or from the end if negative. " +
			"Nulls fill the gap to a position outside the array.",
		Params: []Param{{Name: "array"}, {Name: "pos"}, {Name: "element"}},
		Result: func(c *Call) (types.Type, error) {
			if t := c.Args[1].Type; t == types.Long || !coerce.IsIntegral(t) {
				return nil, c.WrongType(1, Int.Name)
			}
			c.Coerce(1, types.Int)
			elem, err := unifyElement(c, 2, coerce.Tightest)
			c.Nullable = anyArgNullable(c.Args[:2])
			return types.ArrayOf(elem), err
		},
		Lower:    Kernel(collection.Insert),
		Examples: []Example{{"array_insert(array('x', 'z'), 2, 'y')", "[x, y, z]"}},
	}}
}

func arraySearchFuncs() []Func {
	element := []Param{{Name: "array"}, {Name: "element"}}
	array := []Param{{Name: "array", Type: AnyArray}}
	extreme := func(c *Call) (types.Type, error) { return arrayArg(c, 0).Elem, needOrder(c, arrayArg(c, 0).Elem) }
	return []Func{{
		Name:    "size",
		Aliases: []string{"cardinality"},
		Doc:     "returns the number of elements of an array or map. With ANSI mode off, that of null is -1.",
		Params:  []Param{{Name: "collection", Type: arrayOrMap}},
		Result: func(c *Call) (types.Type, error) {
			c.Nullable = c.Nullable && !legacySizeOfNull(c)
			return types.Int, nil
		},
		Lower: func(c *Call) ducksql.Expr {
			size := c.T("len($1)")
			if coerce.Is[*types.Map](c.Args[0].Type) {
				size = c.T("cardinality($1)::BIGINT")
			}
			if legacySizeOfNull(c) {
				return ducksql.T("coalesce($1, -1)", size)
			}
			return size
		},
		Traits:   Safe,
		Examples: []Example{{"size(array('x', 'y'))", "2"}},
	}, {
		Name:     "array_size",
		Doc:      "returns the number of elements of array.",
		Params:   array,
		Result:   Always(types.Int),
		Lower:    Native("len"),
		Traits:   Safe,
		Examples: []Example{{"array_size(array('x', 'y'))", "2"}},
	}, {
		Name:   "array_contains",
		Doc:    "tells whether array has element. Where it does not, a null among its elements gives null.",
		Params: element,
		Result: func(c *Call) (types.Type, error) {
			if c.Args[0].Type == types.Void || c.Args[1].Type == types.Void {
				return nil, untypedNull(c)
			}
			if err := searchResult(c, coerce.WiderWithoutStrings); err != nil {
				return nil, err
			}
			c.Nullable = c.Nullable || arrayArg(c, 0).ContainsNull
			return types.Boolean, nil
		},
		Lower: func(c *Call) ducksql.Expr {
			if !arrayArg(c, 0).ContainsNull {
				return c.T("list_contains($1, $2)")
			}
			if c.Args[1].Type == types.String || coerce.IsIntegral(c.Args[1].Type) {
				return c.Kernel(collection.Contains)
			}
			return c.T("list_contains($1, $2) OR CASE WHEN list_position($1, NULL) IS NULL THEN false END")
		},
		Traits:   Safe,
		Examples: []Example{{"array_contains(array(4, 5), 5)", "true"}},
	}, {
		Name:   "array_position",
		Doc:    "returns the position of the first element in array, counted from 1, or 0 if there is none.",
		Params: element,
		Result: func(c *Call) (types.Type, error) {
			if c.Args[0].Type == types.Void {
				return nil, untypedNull(c)
			}
			return types.Long, searchResult(c, coerce.Tightest)
		},
		Lower:    func(c *Call) ducksql.Expr { return c.Strict(c.T("coalesce(list_position($1, $2), 0)")) },
		Traits:   Safe,
		Examples: []Example{{"array_position(array('x', 'y', 'y'), 'y')", "2"}},
	}, {
		Name:   "array_remove",
		Doc:    "returns array without the elements that equal element.",
		Params: element,
		Result: func(c *Call) (types.Type, error) {
			if _, err := unifyElement(c, 1, coerce.Tightest); err != nil {
				return nil, err
			}
			return c.Args[0].Type, needOrder(c, c.Args[1].Type)
		},
		Lower:    func(c *Call) ducksql.Expr { return c.Strict(c.T("list_filter($1, lambda x: x IS DISTINCT FROM $2)")) },
		Traits:   Safe,
		Examples: []Example{{"array_remove(array(4, 5, 4), 4)", "[5]"}},
	}, {
		Name:     "array_min",
		Doc:      "returns the least element of array that is not null.",
		Params:   array,
		Result:   extreme,
		Nulls:    MaybeNull,
		Lower:    Kernel(collection.Extreme(-1)),
		Traits:   Safe,
		Examples: []Example{{"array_min(array(5, NULL, 4))", "4"}},
	}, {
		Name:     "array_max",
		Doc:      "returns the greatest element of array that is not null. NaN is greater than any number.",
		Params:   array,
		Result:   extreme,
		Nulls:    MaybeNull,
		Lower:    Kernel(collection.Extreme(1)),
		Traits:   Safe,
		Examples: []Example{{"array_max(array(5, NULL, 4))", "5"}},
	}}
}

func arrayReshapingFuncs() []Func {
	return []Func{{
		Name:     "slice",
		Doc:      "returns up to length elements of array from start on, counted from 1, or from the end if negative.",
		Params:   []Param{{Name: "array", Type: AnyArray}, {Name: "start", Type: Int}, {Name: "length", Type: Int}},
		Result:   TypeOf(0),
		Lower:    Kernel(collection.Slice),
		Examples: []Example{{"slice(array(4, 5, 6, 7), -3, 2)", "[5, 6]"}},
	}, {
		Name:     "array_compact",
		Doc:      "returns array without its null elements.",
		Params:   []Param{{Name: "array", Type: AnyArray}},
		Result:   func(c *Call) (types.Type, error) { return &types.Array{Elem: arrayArg(c, 0).Elem}, nil },
		Lower:    SQL("list_filter($1, lambda x: x IS NOT NULL)"),
		Traits:   Safe,
		Examples: []Example{{"array_compact(array(4, NULL, 5))", "[4, 5]"}},
	}, {
		Name:   "flatten",
		Doc:    "joins an array of arrays into one array. It gives null if one of them is null.",
		Params: []Param{{Name: "arrays", Type: strictArray}},
		Result: func(c *Call) (types.Type, error) {
			outer := arrayArg(c, 0)
			if !coerce.Is[*types.Array](outer.Elem) {
				return nil, c.WrongType(0, `"ARRAY" of "ARRAY"`)
			}
			c.Nullable = c.Nullable || outer.ContainsNull
			return outer.Elem, nil
		},
		Lower:    SQL("CASE WHEN list_position(list_transform($1, lambda x: x IS NULL), true) IS NULL THEN flatten($1) END"),
		Traits:   Safe,
		Examples: []Example{{"flatten(array(array(4), array(5, 6)))", "[4, 5, 6]"}},
	}, {
		Name: "sort_array",
		Doc:  "returns array sorted. Nulls come first in ascending order, and last in descending order.",
		Params: []Param{
			{Name: "array", Type: AnyArray},
			{Name: "ascendingOrder", Type: coerce.Only(Boolean), Default: Default(true), Const: true},
		},
		Result: orderedArrayResult,
		Lower: func(c *Call) ducksql.Expr {
			ascending, _ := Known[bool](c, 1)
			return c.Kernel(collection.Sort(!ascending, ascending))
		},
		Traits:   Safe,
		Examples: []Example{{"sort_array(array(5, NULL, 4))", "[null, 4, 5]"}},
	}, {
		Name:     "shuffle",
		Doc:      "returns the elements of array in a random order.",
		Params:   []Param{{Name: "array", Type: AnyArray}, {Name: "seed", Type: coerce.Only(coerce.OneOf(Int, Long)), Optional: true}},
		Result:   randomResult(TypeOf(0)),
		Lower:    lowerShuffle,
		Display:  func(_ *Call, args []string) string { return "shuffle(" + args[0] + ")" },
		Traits:   Safe | Volatile | NeedsRowIndex,
		Examples: []Example{{"sort_array(shuffle(array(6, 4, 5)))", "[4, 5, 6]"}},
	}, {
		// It returns the most frequent elements of a sorted array.
		Name:   "array_modes",
		Params: []Param{{Name: "array", Type: AnyArray}, {Name: "skipNulls", Type: Boolean}},
		Result: TypeOf(0),
		Lower:  Kernel(collection.Modes),
		Traits: Safe | Hidden,
	}, {
		Name: "array_join",
		Doc:  "joins the elements of array with delimiter. Nulls are left out, unless there is a nullReplacement.",
		Params: []Param{
			{Name: "array", Type: coerce.To(types.ArrayOf(types.String))},
			{Name: "delimiter", Type: coerce.Only(String)}, {Name: "nullReplacement", Type: coerce.Only(String), Optional: true},
		},
		Result:   Always(types.String),
		Lower:    Kernel(collection.Join),
		Traits:   Safe,
		Examples: []Example{{"array_join(array('x', NULL, 'z'), '-', '?')", "x-?-z"}},
	}, {
		Name:   "arrays_zip",
		Doc:    "returns an array whose nth struct holds the nth element of each array, or null where one is too short.",
		Params: []Param{{Name: "arrays", Type: AnyArray, Optional: true, Variadic: true}},
		Result: func(c *Call) (types.Type, error) {
			fields := make([]types.Field, len(c.Args))
			for i, arg := range c.Args {
				fields[i] = (types.Field{Name: arg.Name, Type: arrayArg(c, i).Elem, Nullable: true})
				if arg.Name == "" {
					fields[i].Name = strconv.Itoa(i)
				}
			}
			return &types.Array{Elem: types.StructOf(fields...)}, nil
		},
		Lower:    Kernel(collection.Zip),
		Traits:   Safe,
		Examples: []Example{{"arrays_zip(array(4, 5), array('x'))", "[{4, x}, {5, null}]"}},
	}}
}

func arraySetFuncs() []Func {
	pair := []Param{{Name: "left"}, {Name: "right"}}
	setFunc := func(name, doc string, run kernel.Func, containsNull func(left, right bool) bool, want string) Func {
		return Func{
			Name: name, Doc: doc, Params: pair, Lower: Kernel(run), Traits: Safe,
			Result: func(c *Call) (types.Type, error) {
				elem, err := unifyArrays(c)
				if err != nil {
					return nil, err
				}
				return &types.Array{Elem: elem, ContainsNull: containsNull(arrayArg(c, 0).ContainsNull, arrayArg(c, 1).ContainsNull)}, nil
			},
			Examples: []Example{{name + "(array(6, 4, 6, 5), array(5, 7, 4))", want}},
		}
	}
	return []Func{
		setFunc("array_union", "returns the distinct elements of left and then of right.",
			collection.Union, func(left, right bool) bool { return left || right }, "[6, 4, 5, 7]"),
		setFunc("array_intersect", "returns the distinct elements of left that are in right.",
			collection.Intersect, func(left, right bool) bool { return left && right }, "[4, 5]"),
		setFunc("array_except", "returns the distinct elements of left that are not in right.",
			collection.Except, func(left, _ bool) bool { return left }, "[6]"),
		{
			Name:     "array_distinct",
			Doc:      "returns array with only the first of each set of equal elements.",
			Params:   []Param{{Name: "array", Type: AnyArray}},
			Result:   orderedArrayResult,
			Lower:    Kernel(collection.Union),
			Traits:   Safe,
			Examples: []Example{{"array_distinct(array(5, 4, 5))", "[5, 4]"}},
		}, {
			Name:   "arrays_overlap",
			Doc:    "tells whether left and right share an element. Where they do not, a null among their elements gives null.",
			Params: pair,
			Result: func(c *Call) (types.Type, error) {
				if _, err := unifyArrays(c); err != nil {
					return nil, err
				}
				c.Nullable = c.Nullable || arrayArg(c, 0).ContainsNull || arrayArg(c, 1).ContainsNull
				return types.Boolean, nil
			},
			Lower:    Kernel(collection.Overlap),
			Traits:   Safe,
			Examples: []Example{{"arrays_overlap(array(4, 5), array(5, 6))", "true"}},
		},
	}
}

func orderedArrayResult(c *Call) (types.Type, error) {
	return c.Args[0].Type, needOrder(c, c.Args[0].Type)
}

func anyArgNullable(args []Arg) bool {
	return slices.ContainsFunc(args, func(a Arg) bool { return a.Nullable })
}

func legacySizeOfNull(c *Call) bool {
	return !c.Conf.ANSI && conf.SizeOfNull.In(c.Conf)
}

// A typeJoin gives the common type of two types, or nil. For elements and keys, Spark uses
// the rules without ANSI mode in both modes: a float and an int make a float.
type typeJoin func(a, b types.Type, ansi bool) types.Type

// coerceElements has the elements of the array at index i cast to elem.
func coerceElements(c *Call, i int, elem types.Type) {
	array := arrayArg(c, i)
	c.Coerce(i, &types.Array{Elem: elem, ContainsNull: array.ContainsNull})
}

// unifyElement casts the first argument's elements, and the argument at index i, to their common type.
func unifyElement(c *Call, i int, join typeJoin) (types.Type, error) {
	var elem types.Type
	if array, ok := c.Args[0].Type.(*types.Array); ok {
		elem = join(array.Elem, c.Args[i].Type, false)
	}
	if elem == nil {
		return nil, c.Mismatch("ARRAY_FUNCTION_DIFF_TYPES", "`%s` takes an array and a value of its elements' type, but got [%s, %s].",
			c.Name, Quoted(c.Args[0].Type), Quoted(c.Args[i].Type))
	}
	coerceElements(c, 0, elem)
	c.Coerce(i, elem)
	return elem, nil
}

func arrayExtensionResult(c *Call) (types.Type, error) {
	if err := c.Want(0, strictArray); err != nil {
		return nil, err
	}
	elem, err := unifyElement(c, 1, coerce.Tightest)
	c.Nullable = c.Args[0].Nullable
	return types.ArrayOf(elem), err
}

func untypedNull(c *Call) error {
	return c.Mismatch("NULL_TYPE", "`%s` cannot take a NULL that has no type.", c.Name)
}

func searchResult(c *Call, join typeJoin) error {
	if err := c.Want(0, strictArray); err != nil {
		return err
	}
	elem, err := unifyElement(c, 1, join)
	if err != nil {
		return err
	}
	return needOrder(c, elem)
}

// unifyArrays casts the elements of two arrays to their common type.
func unifyArrays(c *Call) (types.Type, error) {
	var elem types.Type
	if coerce.Is[*types.Array](c.Args[0].Type) && coerce.Is[*types.Array](c.Args[1].Type) {
		elem = coerce.Tightest(arrayArg(c, 0).Elem, arrayArg(c, 1).Elem, false)
	}
	if elem == nil {
		return nil, c.Mismatch("BINARY_ARRAY_DIFF_TYPES", "`%s` takes two arrays with elements of one type, but got [%s, %s].",
			c.Name, Quoted(c.Args[0].Type), Quoted(c.Args[1].Type))
	}
	coerceElements(c, 0, elem)
	coerceElements(c, 1, elem)
	return elem, needOrder(c, elem)
}
