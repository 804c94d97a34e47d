package builtin

import (
	"strconv"
	"strings"

	"github.com/iskra-data/iskra/internal/conf"
	"github.com/iskra-data/iskra/internal/kernel/collection"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/types"
)

func mapFuncs() []Func {
	oneMap := []Param{{Name: "map", Type: AnyMap}}
	return []Func{{
		Name:     "struct",
		Doc:      "returns a struct of the given fields. One without a name of its own is named by position: col1, col2 and so on.",
		Params:   []Param{{Name: "fields", Optional: true, Variadic: true}},
		Result:   structResult,
		Nulls:    NeverNull,
		Lower:    func(c *Call) ducksql.Expr { return ducksql.Pack(c.AllSQL()...) },
		Eval:     allArgs,
		Traits:   Safe,
		Examples: []Example{{"struct(4, 'x')", "{4, x}"}},
	}, {
		Name:   "row_of",
		Doc:    "is struct, written as a list in parentheses.",
		Params: []Param{{Name: "fields", Variadic: true}},
		Result: structResult,
		Nulls:  NeverNull,
		Lower:  func(c *Call) ducksql.Expr { return ducksql.Pack(c.AllSQL()...) },
		Eval:   allArgs,
		Display: func(c *Call, args []string) string {
			for i, field := range c.Type.(*types.Struct).Fields {
				args[i] = field.Name + ", " + args[i]
			}
			return c.Written("named_struct", args)
		},
		Traits:   Safe | Hidden,
		Examples: []Example{{"(4, 'x')", "{4, x}"}},
	}, {
		Name:     "named_struct",
		Doc:      "returns a struct made of alternating names and values.",
		Params:   []Param{{Name: "namesAndValues", Optional: true, Variadic: true}},
		Result:   namedStructResult,
		Nulls:    NeverNull,
		Lower:    func(c *Call) ducksql.Expr { return ducksql.Pack(everyOther(c.AllSQL(), 1)...) },
		Traits:   Safe,
		Examples: []Example{{"named_struct('w', 4, 'h', 3).w", "4"}},
	}, {
		Name:   "map",
		GoName: "CreateMap",
		Doc:    "returns a map made of alternating keys and values.",
		Params: []Param{{Name: "keysAndValues", Optional: true, Variadic: true}},
		Result: createMapResult,
		Nulls:  NeverNull,
		Lower: func(c *Call) ducksql.Expr {
			t := c.Type.(*types.Map)
			list := func(first int, elem types.Type) ducksql.Expr {
				return ducksql.As(ducksql.F("list_value", everyOther(c.AllSQL(), first)...), types.ArrayOf(elem))
			}
			return lowerMapFromArrays(c, list(0, t.Key), list(1, t.Value))
		},
		Examples: []Example{{"map('x', 4, 'y', 5)", "{x -> 4, y -> 5}"}},
	}, {
		Name:   "map_from_arrays",
		Doc:    "returns a map of each element of keys to the element of values at the same position.",
		Params: []Param{{Name: "keys", Type: AnyArray}, {Name: "values", Type: AnyArray}},
		Result: func(c *Call) (types.Type, error) {
			return checkedMap(c, arrayArg(c, 0).Elem, arrayArg(c, 1).Elem, arrayArg(c, 1).ContainsNull)
		},
		Lower:    func(c *Call) ducksql.Expr { return lowerMapFromArrays(c, c.SQL(0), c.SQL(1)) },
		Examples: []Example{{"map_from_arrays(array('x', 'y'), array(4, 5))", "{x -> 4, y -> 5}"}},
	}, {
		Name:   "map_from_entries",
		Doc:    "returns a map made of an array of structs, each a key and its value.",
		Params: []Param{{Name: "entries", Type: strictArray}},
		Result: func(c *Call) (types.Type, error) {
			entries := arrayArg(c, 0)
			pair, ok := entries.Elem.(*types.Struct)
			if !ok || len(pair.Fields) != 2 {
				return nil, c.WrongType(0, `"ARRAY" of pair "STRUCT"`)
			}
			c.Nullable = c.Nullable || entries.ContainsNull
			return checkedMap(c, pair.Fields[0].Type, pair.Fields[1].Type, pair.Fields[1].Nullable)
		},
		Lower:    func(c *Call) ducksql.Expr { return c.Kernel(collection.MapFromEntries(mapRules(c))) },
		Examples: []Example{{"map_from_entries(array(struct('x', 4), struct('y', 5)))", "{x -> 4, y -> 5}"}},
	}, {
		Name:   "map_concat",
		Doc:    "returns a map of the entries of all the maps.",
		Params: []Param{{Name: "maps", Optional: true, Variadic: true}},
		Result: func(c *Call) (types.Type, error) {
			for _, arg := range c.Args {
				if !coerce.Is[*types.Map](arg.Type) {
					return nil, c.Mismatch("MAP_CONCAT_DIFF_TYPES", "`%s` takes only maps, but got %s.", c.Name, Quoted(arg.Type))
				}
			}
			if len(c.Args) == 0 {
				return &types.Map{Key: types.String, Value: types.String}, nil
			}
			return c.Unify()
		},
		Lower: func(c *Call) ducksql.Expr {
			if len(c.Args) == 0 {
				return ducksql.F("map")
			}
			joined := func(part string) ducksql.Expr {
				lists := c.AllSQL()
				for i := range lists {
					lists[i] = ducksql.F(part, lists[i])
				}
				return c.Strict(ducksql.F("list_concat", lists...))
			}
			return lowerMapFromArrays(c, joined("map_keys"), joined("map_values"))
		},
		Examples: []Example{{"map_concat(map('x', 4), map('y', 5))", "{x -> 4, y -> 5}"}},
	}, {
		Name:     "map_keys",
		Doc:      "returns the keys of map.",
		Params:   oneMap,
		Result:   func(c *Call) (types.Type, error) { return types.ArrayOf(mapArg(c, 0).Key), nil },
		Lower:    Native("map_keys"),
		Traits:   Safe,
		Examples: []Example{{"map_keys(map('x', 4, 'y', 5))", "[x, y]"}},
	}, {
		Name:     "map_values",
		Doc:      "returns the values of map.",
		Params:   oneMap,
		Result:   func(c *Call) (types.Type, error) { return types.ArrayOf(mapArg(c, 0).Value), nil },
		Lower:    Native("map_values"),
		Traits:   Safe,
		Examples: []Example{{"map_values(map('x', 4, 'y', 5))", "[4, 5]"}},
	}, {
		Name:   "map_entries",
		Doc:    "returns the entries of map, as structs of key and value.",
		Params: oneMap,
		Result: func(c *Call) (types.Type, error) {
			return &types.Array{Elem: types.StructOf(mapEntryFields(mapArg(c, 0))...)}, nil
		},
		Lower:    func(c *Call) ducksql.Expr { return mapEntries(c.SQL(0)) },
		Traits:   Safe,
		Examples: []Example{{"map_entries(map('x', 4, 'y', 5))", "[{x, 4}, {y, 5}]"}},
	}, {
		Name:   "map_contains_key",
		Doc:    "tells whether map has key.",
		Params: []Param{{Name: "map"}, {Name: "key"}},
		Result: func(c *Call) (types.Type, error) {
			if c.Args[1].Type == types.Void {
				return nil, untypedNull(c)
			}
			if !coerce.Is[*types.Map](c.Args[0].Type) {
				return nil, c.Mismatch("MAP_FUNCTION_DIFF_TYPES", "`%s` takes a map, but got %s.", c.Name, Quoted(c.Args[0].Type))
			}
			return types.Boolean, unifyMapKey(c, coerce.WiderWithoutStrings)
		},
		Nulls:    MaybeNull,
		Lower:    SQL("list_contains(map_keys($1), $2)"),
		Traits:   Safe,
		Examples: []Example{{"map_contains_key(map('x', 4), 'y')", "false"}},
	}, {
		Name: "str_to_map",
		Doc:  "splits text into entries at pairDelim, and each into a key and a value at keyValueDelim. Both are regular expressions.",
		Params: []Param{
			{Name: "text", Type: coerce.Only(String)},
			{Name: "pairDelim", Type: coerce.Only(String), Default: Default(",")},
			{Name: "keyValueDelim", Type: coerce.Only(String), Default: Default(":")},
		},
		Result: Always(types.MapOf(types.String, types.String)),
		Lower: func(c *Call) ducksql.Expr {
			pairs := listTransform(c.Invoke("split", c.Args[0], c.Args[1]).SQL, func(pair ducksql.Expr) ducksql.Expr {
				parts := c.Invoke("split", Typed(pair, types.String), c.Args[2], Typed(ducksql.Lit(2), types.Int))
				return ducksql.Let(parts.SQL, func(parts ducksql.Expr) ducksql.Expr {
					return ducksql.Pack(ducksql.T("$1[1]", parts), ducksql.T("$1[2]", parts))
				})
			})
			return c.Go(collection.MapFromEntries(mapRules(c)), c.Type, c.Strict(pairs))
		},
		Examples: []Example{{"str_to_map('x=4;y', ';', '=')", "{x -> 4, y -> null}"}},
	}}
}

func everyOther[T any](items []T, first int) []T {
	var chosen []T
	for i := first; i < len(items); i += 2 {
		chosen = append(chosen, items[i])
	}
	return chosen
}

func structResult(c *Call) (types.Type, error) {
	fields := make([]types.Field, len(c.Args))
	for i, arg := range c.Args {
		fields[i] = (types.Field{Name: arg.Name, Type: arg.Type, Nullable: arg.Nullable, Metadata: arg.Metadata})
		if arg.Name == "" {
			fields[i].Name = "col" + strconv.Itoa(i+1)
		}
	}
	return types.StructOf(fields...), nil
}

func namedStructResult(c *Call) (types.Type, error) {
	if len(c.Args)%2 != 0 {
		return nil, c.WrongArity("an even number of")
	}
	fields := make([]types.Field, len(c.Args)/2)
	for i := range fields {
		name, known := c.Value(2 * i)
		if !known || c.Args[2*i].Type != types.String {
			return nil, c.Mismatch("CREATE_NAMED_STRUCT_WITHOUT_FOLDABLE_STRING",
				`A field's name must be a constant string, but is "%s".`, c.Args[2*i].text())
		}
		if name == nil {
			return nil, c.Mismatch("UNEXPECTED_NULL", "A field's name cannot be null.")
		}
		value := c.Args[2*i+1]
		fields[i] = types.Field{Name: name.(string), Type: value.Type, Nullable: value.Nullable, Metadata: value.Metadata}
	}
	return types.StructOf(fields...), nil
}

func createMapResult(c *Call) (types.Type, error) {
	if len(c.Args)%2 != 0 {
		return nil, c.WrongArity("an even number of")
	}
	var common [2]types.Type
	for first, part := range []string{"KEY", "VALUE"} {
		var all []types.Type
		for _, arg := range everyOther(c.Args, first) {
			all = append(all, arg.Type)
		}
		common[first] = coerce.Common(all, c.Conf.ANSI)
		if common[first] == nil {
			return nil, c.Mismatch("CREATE_MAP_"+part+"_DIFF_TYPES", "The %ss of a map must have one type, but have %v.",
				strings.ToLower(part), all)
		}
	}
	for i := range c.Args {
		c.Coerce(i, common[i%2])
	}
	return checkedMap(c, common[0], common[1], anyArgNullable(everyOther(c.Args, 1)))
}

func checkedMap(c *Call, key, value types.Type, valueContainsNull bool) (types.Type, error) {
	if coerce.Contains(key, coerce.Is[*types.Map]) || coerce.Has(key, types.Variant) {
		return nil, c.Mismatch("INVALID_MAP_KEY_TYPE", "A map's key cannot be or contain a map or a variant, but is %s.", Quoted(key))
	}
	return &types.Map{Key: key, Value: value, ValueContainsNull: valueContainsNull}, nil
}

func mapRules(c *Call) collection.MapRules {
	return collection.MapRules{
		LastWins:  conf.MapKeyDedupPolicy.In(c.Conf) == "LAST_WIN",
		KeepsKeys: c.Func.Name == "map_from_arrays" || c.Func.Name == "transform_keys",
	}
}

func lowerMapFromArrays(c *Call, keys, values ducksql.Expr) ducksql.Expr {
	return c.Go(collection.MapFromArrays(mapRules(c)), c.Type, keys, values)
}

func mapEntryFields(m *types.Map) []types.Field {
	return []types.Field{{Name: "key", Type: m.Key}, {Name: "value", Type: m.Value, Nullable: m.ValueContainsNull}}
}

// transformEntries returns the list of what f makes of each key and value of a map.
func transformEntries(m ducksql.Expr, f func(key, value ducksql.Expr) ducksql.Expr) ducksql.Expr {
	return listTransform(ducksql.F("map_entries", m), func(entry ducksql.Expr) ducksql.Expr {
		return f(ducksql.Field(entry, 0), ducksql.Field(entry, 1))
	})
}

// mapEntries returns a map's entries as structs with positional names.
func mapEntries(m ducksql.Expr) ducksql.Expr {
	return transformEntries(m, func(key, value ducksql.Expr) ducksql.Expr { return ducksql.Pack(key, value) })
}
