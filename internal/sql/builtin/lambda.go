package builtin

import (
	"slices"
	"strings"

	"github.com/iskra-data/iskra/internal/kernel/collection"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/types"
)

func lambdaFuncs() []Func {
	funcs := slices.Concat(arrayLambdaFuncs(), mapLambdaFuncs())
	for i := range funcs {
		if funcs[i].Display == nil {
			funcs[i].Display = displayLambdas
		}
	}
	return funcs
}

// displayLambdas shows a plain value in a lambda's place as a lambda that ignores its variables.
func displayLambdas(c *Call, args []string) string {
	for i, arg := range c.Args {
		if variables := c.Func.Param(i).Lambda; variables != nil && arg.Arity == 0 {
			args[i] = "lambdafunction(" + args[i] + strings.Repeat(", "+lambdaVariable, len(variables(c, 1))) + ")"
		}
	}
	return c.Written(c.Name, args)
}

// lambdaVariable is how a lambda's variable shows in a column's name.
const lambdaVariable = "namedlambdavariable()"

func arrayLambdaFuncs() []Func {
	array := Param{Name: "array", Type: strictArray}
	element := func(c *Call, _ int) []Arg { return []Arg{elementVariable(c)} }
	elementAndIndex := func(c *Call, arity int) []Arg {
		return []Arg{elementVariable(c), {Type: types.Int}}[:min(arity, 2)]
	}
	predicate := []Param{array, {Name: "predicate", Type: coerce.Only(Boolean), Lambda: element}}
	quantifierResult := func(c *Call) (types.Type, error) {
		c.Nullable, c.Safe = anyArgNullable(c.Args), true
		return types.Boolean, nil
	}
	return []Func{{
		Name:   "transform",
		Doc:    "returns an array of what function gives for each element. A second variable gets the index, counted from 0.",
		Params: []Param{array, {Name: "function", Lambda: elementAndIndex}},
		Result: func(c *Call) (types.Type, error) {
			return &types.Array{Elem: c.Args[1].Type, ContainsNull: c.Args[1].Nullable}, nil
		},
		Lower:    lowerEachElement("list_transform"),
		Traits:   Safe,
		Examples: []Example{{"transform(array(4, 5), (x, i) -> x * 10 + i)", "[40, 51]"}},
	}, {
		Name:     "filter",
		Doc:      "returns the elements for which predicate is true. A second variable gets the index, counted from 0.",
		Params:   []Param{array, {Name: "predicate", Type: coerce.Only(Boolean), Lambda: elementAndIndex}},
		Result:   TypeOf(0),
		Lower:    lowerEachElement("list_filter"),
		Traits:   Safe,
		Examples: []Example{{"filter(array(4, 5, 6), x -> x % 2 = 0)", "[4, 6]"}},
	}, {
		Name:     "exists",
		Doc:      "tells whether predicate is true for any element. Where it is not, a null from predicate gives null.",
		Params:   predicate,
		Result:   quantifierResult,
		Lower:    func(c *Call) ducksql.Expr { return lowerQuantifier(c, true) },
		Examples: []Example{{"exists(array(4, 5), x -> x > 4)", "true"}},
	}, {
		Name:     "forall",
		Doc:      "tells whether predicate is true for all elements. Where it is false for none, a null from it gives null.",
		Params:   predicate,
		Result:   quantifierResult,
		Lower:    func(c *Call) ducksql.Expr { return lowerQuantifier(c, false) },
		Examples: []Example{{"forall(array(4, 5), x -> x > 4)", "false"}},
	}, {
		Name:    "aggregate",
		Aliases: []string{"reduce"},
		Doc:     "folds each element into a state with merge, beginning with start, and returns what finish gives for the last state.",
		Params: []Param{
			array, {Name: "start"},
			{Name: "merge", Lambda: func(c *Call, _ int) []Arg { return []Arg{stateVariable(c), elementVariable(c)} }},
			{Name: "finish", Optional: true, Lambda: func(c *Call, _ int) []Arg { return []Arg{stateVariable(c)} }},
		},
		Result: foldResult,
		Lower:  lowerFold,
		Display: func(c *Call, args []string) string {
			return displayLambdas(c, append(args, "lambdafunction("+lambdaVariable+", "+lambdaVariable+")")[:4])
		},
		Traits:   Safe,
		Examples: []Example{{"aggregate(array(4, 5), 1, (product, x) -> product * x, product -> -product)", "-20"}},
	}, {
		Name: "zip_with",
		Doc:  "returns an array of what function gives for the elements at each position. The shorter array is padded with nulls.",
		Params: []Param{
			{Name: "left", Type: strictArray}, {Name: "right", Type: strictArray},
			{Name: "function", Lambda: func(c *Call, _ int) []Arg {
				return []Arg{{Type: arrayArg(c, 0).Elem, Nullable: true}, {Type: arrayArg(c, 1).Elem, Nullable: true}}
			}},
		},
		Result: func(c *Call) (types.Type, error) {
			return &types.Array{Elem: c.Args[2].Type, ContainsNull: c.Args[2].Nullable}, nil
		},
		Lower: func(c *Call) ducksql.Expr {
			pairs := c.Go(collection.Zip, tuplesOf(arrayArg(c, 0).Elem, arrayArg(c, 1).Elem), c.SQL(0), c.SQL(1))
			return listTransform(pairs, func(x ducksql.Expr) ducksql.Expr { return c.Apply(2, ducksql.Field(x, 0), ducksql.Field(x, 1)) })
		},
		Traits:   Safe,
		Examples: []Example{{"zip_with(array(4, 5), array(10), (a, b) -> a + b)", "[14, null]"}},
	}, {
		Name: "array_sort",
		Doc: "returns array in ascending order with nulls last, or in the order of comparator, " +
			"which gives a negative number where its first argument goes before its second.",
		Params: []Param{array, {Name: "comparator", Optional: true, Lambda: func(c *Call, _ int) []Arg {
			return []Arg{elementVariable(c), elementVariable(c)}
		}}},
		Result:  arraySortResult,
		Lower:   lowerArraySort,
		Display: func(c *Call, args []string) string { return displayLambdas(c, append(args, usualComparator)[:2]) },
		Examples: []Example{
			{"array_sort(array(5, NULL, 4))", "[4, 5, null]"},
			{"array_sort(array('ccc', 'a', 'bb'), (a, b) -> length(b) - length(a))", "[ccc, bb, a]"},
		},
	}}
}

func mapLambdaFuncs() []Func {
	params := func(name string, want *coerce.Want) []Param {
		return []Param{{Name: "map", Type: strictMap}, {Name: name, Type: want, Lambda: func(c *Call, _ int) []Arg {
			m := mapArg(c, 0)
			return []Arg{{Type: m.Key}, {Type: m.Value, Nullable: m.ValueContainsNull}}
		}}}
	}
	return []Func{{
		Name:   "map_filter",
		Doc:    "returns the entries of map for whose key and value predicate is true.",
		Params: params("predicate", coerce.Only(Boolean)),
		Result: TypeOf(0),
		Lower: func(c *Call) ducksql.Expr {
			return mapOfEntries(c, ducksql.F("list_filter", mapEntries(c.SQL(0)), ducksql.Lambda1(func(x ducksql.Expr) ducksql.Expr {
				return c.Apply(1, ducksql.Field(x, 0), ducksql.Field(x, 1))
			})))
		},
		Traits:   Safe,
		Examples: []Example{{"map_filter(map('x', 4, 'y', 5), (k, v) -> v > 4)", "{y -> 5}"}},
	}, {
		Name:   "transform_keys",
		Doc:    "returns map with each key replaced by what function gives for it and its value.",
		Params: params("function", nil),
		Result: func(c *Call) (types.Type, error) {
			return checkedMap(c, c.Args[1].Type, mapArg(c, 0).Value, mapArg(c, 0).ValueContainsNull)
		},
		Lower: func(c *Call) ducksql.Expr {
			keys := transformEntries(c.SQL(0), func(key, value ducksql.Expr) ducksql.Expr { return c.Apply(1, key, value) })
			return lowerMapFromArrays(c, keys, c.T("map_values($1)"))
		},
		Examples: []Example{{"transform_keys(map(1, 4, 2, 5), (k, v) -> k + v)", "{5 -> 4, 7 -> 5}"}},
	}, {
		Name:   "transform_values",
		Doc:    "returns map with each value replaced by what function gives for its key and it.",
		Params: params("function", nil),
		Result: func(c *Call) (types.Type, error) {
			return checkedMap(c, mapArg(c, 0).Key, c.Args[1].Type, c.Args[1].Nullable)
		},
		Lower: func(c *Call) ducksql.Expr {
			return mapOfEntries(c, transformEntries(c.SQL(0), func(key, value ducksql.Expr) ducksql.Expr {
				return ducksql.Pack(key, c.Apply(1, key, value))
			}))
		},
		Traits:   Safe,
		Examples: []Example{{"transform_values(map(1, 4, 2, 5), (k, v) -> k + v)", "{1 -> 5, 2 -> 7}"}},
	}, {
		Name: "map_zip_with",
		Doc: "returns a map of each key of either map to what function gives for the key and its two values, " +
			"which are null where missing.",
		Params: []Param{
			{Name: "left", Type: strictMap}, {Name: "right", Type: strictMap},
			{Name: "function", Lambda: func(c *Call, _ int) []Arg {
				key, _ := zippedKey(c)
				return []Arg{{Type: key}, {Type: mapArg(c, 0).Value, Nullable: true}, {Type: mapArg(c, 1).Value, Nullable: true}}
			}},
		},
		Result: mapZipResult,
		Lower: func(c *Call) ducksql.Expr {
			left, right := mapArg(c, 0), mapArg(c, 1)
			triples := c.Go(collection.ZipMaps, tuplesOf(left.Key, left.Value, right.Value), c.SQL(0), c.SQL(1))
			return mapOfEntries(c, listTransform(triples, func(x ducksql.Expr) ducksql.Expr {
				return ducksql.Pack(ducksql.Field(x, 0), c.Apply(2, ducksql.Field(x, 0), ducksql.Field(x, 1), ducksql.Field(x, 2)))
			}))
		},
		Traits:   Safe,
		Examples: []Example{{"map_zip_with(map('x', 4), map('x', 1, 'y', 2), (k, a, b) -> a + b)", "{x -> 5, y -> null}"}},
	}}
}

func elementVariable(c *Call) Arg {
	return Arg{Type: arrayArg(c, 0).Elem, Nullable: arrayArg(c, 0).ContainsNull}
}

func stateVariable(c *Call) Arg { return Arg{Type: coerce.AsNullable(c.Args[1].Type), Nullable: true} }

// tuplesOf returns the type of an array of structs with these fields.
func tuplesOf(fields ...types.Type) types.Type {
	tuple := new(types.Struct)
	for _, t := range fields {
		tuple.Fields = append(tuple.Fields, types.Field{Type: t, Nullable: true})
	}
	return types.ArrayOf(tuple)
}

// mapOfEntries makes the call's result of entries whose keys come from a map, and need no check.
func mapOfEntries(c *Call, entries ducksql.Expr) ducksql.Expr {
	return c.Go(collection.EntriesAsMap, c.Type, entries)
}

func lowerEachElement(function string) func(*Call) ducksql.Expr {
	return func(c *Call) ducksql.Expr {
		if c.Args[1].Arity < 2 {
			return ducksql.F(function, c.SQL(0), ducksql.Lambda1(func(x ducksql.Expr) ducksql.Expr { return c.Apply(1, x) }))
		}
		return ducksql.F(function, c.SQL(0), ducksql.Lambda2(func(x, i ducksql.Expr) ducksql.Expr {
			return c.Apply(1, x, indexFromZero(i))
		}))
	}
}

// lowerQuantifier gives decisive if the predicate does for any element, and otherwise null or its opposite.
func lowerQuantifier(c *Call, decisive bool) ducksql.Expr {
	yes, no := ducksql.Lit(decisive), ducksql.Lit(!decisive)
	if c.Args[1].MayFail {
		// Spark stops at the first decisive element, and so raises no error for a later one.
		return ducksql.F("list_reduce", c.SQL(0), ducksql.Lambda2(func(state, x ducksql.Expr) ducksql.Expr {
			return ducksql.When(ducksql.T("$1 = $2", state, yes), yes, ducksql.Let(c.Apply(1, x), func(result ducksql.Expr) ducksql.Expr {
				return ducksql.T("CASE WHEN $1 = $2 THEN $3 ELSE $1 END", result, no, state)
			}))
		}), no)
	}
	return ducksql.Let(lowerEachElement("list_transform")(c), func(results ducksql.Expr) ducksql.Expr {
		return ducksql.T("CASE WHEN list_contains($1, $2) THEN $2 WHEN $1 IS NOT NULL AND list_position($1, NULL) IS NULL THEN $3 END",
			results, yes, no)
	})
}

func foldResult(c *Call) (types.Type, error) {
	state := stateVariable(c)
	if c.Args[2].Type == types.Void {
		c.Coerce(2, state.Type)
	}
	if !coerce.SameShape(c.Args[2].Type, state.Type) {
		return nil, c.WrongType(2, Quoted(state.Type))
	}
	if len(c.Args) > 3 {
		state = c.Args[3]
	}
	c.Nullable = c.Args[0].Nullable || state.Nullable
	return state.Type, nil
}

func lowerFold(c *Call) ducksql.Expr {
	state := ducksql.F("list_reduce", c.SQL(0),
		ducksql.Lambda2(func(state, x ducksql.Expr) ducksql.Expr { return c.Apply(2, state, x) }), c.SQL(1))
	if len(c.Args) == 3 {
		return state
	}
	return ducksql.When(c.T("$1 IS NOT NULL"), c.Apply(3, state))
}

// usualComparator is how Spark shows the comparator of array_sort where the user gave none.
var usualComparator = strings.ReplaceAll("lambdafunction((IF(((_ IS NULL) AND (_ IS NULL)), 0, (IF((_ IS NULL), 1, "+
	"(IF((_ IS NULL), -1, (IF((_ < _), -1, (IF((_ > _), 1, 0)))))))))), _, _)", "_", lambdaVariable)

func arraySortResult(c *Call) (types.Type, error) {
	c.Safe = len(c.Args) == 1
	if c.Safe {
		return c.Args[0].Type, needOrder(c, arrayArg(c, 0).Elem)
	}
	if c.Args[1].Type != types.Int {
		return nil, c.Mismatch("UNEXPECTED_RETURN_TYPE", `The comparator must return the type "INT", not %s.`, Quoted(c.Args[1].Type))
	}
	return c.Args[0].Type, nil
}

// lowerArraySort has DuckDB run the comparator, which it can do only on pairs that are chosen ahead:
// all pairs of a short array, and those of a sorting network for a long one.
func lowerArraySort(c *Call) ducksql.Expr {
	if len(c.Args) == 1 {
		return c.Kernel(collection.Sort(false, false))
	}
	array := c.SQL(0)
	element := func(position ducksql.Expr) ducksql.Expr { return ducksql.T("list_extract($1, $2)", array, position) }
	comparisons := ducksql.F("list_transform", array, ducksql.Lambda2(func(later, i ducksql.Expr) ducksql.Expr {
		return listTransform(ducksql.T("range(1, $1)", i), func(j ducksql.Expr) ducksql.Expr { return c.Apply(1, later, element(j)) })
	}))
	// meet picks one of two original positions: the one that goes first if lower is true.
	meet := func(own, other, lower ducksql.Expr) ducksql.Expr {
		order := c.Apply(1, element(ducksql.F("greatest", own, other)), element(ducksql.F("least", own, other)))
		fail := c.Raise(types.Int, func([]any) error { return collection.NullComparison() }, own)
		return ducksql.T("CASE WHEN ((coalesce($4, $5) < 0) = ($1 > $2)) = $3 THEN $1 ELSE $2 END", own, other, lower, order, fail)
	}
	round := ducksql.Lambda2(func(positions, mask ducksql.Expr) ducksql.Expr {
		return ducksql.F("list_transform", positions, ducksql.Lambda2(func(own, i ducksql.Expr) ducksql.Expr {
			partner := ducksql.T("xor($1 - 1, $2) + 1", i, mask)
			return ducksql.When(ducksql.T("$1 > len($2)", partner, positions), own,
				meet(own, ducksql.T("list_extract($1, $2)", positions, partner), ducksql.T("$1 < $2", i, partner)))
		}))
	})
	network := c.Go(collection.SortingNetwork, types.ArrayOf(types.Long), c.T("len($1)"))
	return ducksql.When(ducksql.T("len($1) < $2", array, ducksql.Lit(collection.ShortSort)),
		c.Go(collection.SortByComparisons, c.Type, array, comparisons),
		listTransform(ducksql.F("list_reduce", network, round, c.T("range(1, len($1) + 1)")), element))
}

// zippedKey returns the common type of the keys of two maps, or else that of the first.
func zippedKey(c *Call) (key types.Type, ok bool) {
	left, right := mapArg(c, 0).Key, mapArg(c, 1).Key
	key = coerce.Wider(left, right, c.Conf.ANSI)
	if key == nil || coerce.CastMayBeNull(left, key) || coerce.CastMayBeNull(right, key) {
		return left, false
	}
	return key, true
}

func mapZipResult(c *Call) (types.Type, error) {
	key, ok := zippedKey(c)
	if !ok {
		return nil, c.Mismatch("MAP_ZIP_WITH_DIFF_TYPES", "`%s` takes two maps with keys of one type, but got [%s, %s].",
			c.Name, Quoted(mapArg(c, 0).Key), Quoted(mapArg(c, 1).Key))
	}
	coerceKeys(c, 0, key)
	coerceKeys(c, 1, key)
	return &types.Map{Key: key, Value: c.Args[2].Type, ValueContainsNull: c.Args[2].Nullable}, needOrder(c, key)
}
