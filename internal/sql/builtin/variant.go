package builtin

import (
	"errors"

	"github.com/iskra-data/iskra/internal/kernel"
	"github.com/iskra-data/iskra/internal/kernel/cast"
	"github.com/iskra-data/iskra/internal/kernel/json"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/internal/variant"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

var variantParam = Param{Name: "v", Type: coerce.Only(coerce.To(types.Variant))}

func variantFuncs() []Func {
	text := []Param{{Name: "json", Type: coerce.Only(String)}}
	get := []Param{variantParam, {Name: "path", Type: coerce.Only(String)}, {Name: "type", Optional: true}}
	displayGet := func(c *Call, args []string) string { return c.Written(c.Name, args[:2]) }
	explode := Func{
		Name: "variant_explode", GoName: "-", Kind: Generator, Traits: Safe | TakesNames,
		Doc:    "returns a row of pos, key and value for each member of an object or element of an array.",
		Params: []Param{{Name: "input", Type: variantParam.Type}}, Result: Always(variantItem),
		Lower:    func(c *Call) ducksql.Expr { return c.Go(explodeVariant, types.ArrayOf(variantItem), c.SQL(0)) },
		Examples: []Example{{`SELECT key FROM variant_explode(parse_json('{"id": 7}'))`, "id"}},
	}
	outer := explode
	outer.Name, outer.Doc = "variant_explode_outer", "is variant_explode, but gives one row of nulls in place of none."
	outer.Traits |= Outer
	outer.Examples = []Example{{"SELECT count(*) FROM variant_explode_outer(parse_json('7'))", "1"}}
	return []Func{{
		Name: "parse_json", GoName: "ParseJSON", Doc: "returns a JSON text as a variant.",
		Params: text, Result: Always(types.Variant), Lower: Kernel(parseJSON(false)),
		Examples: []Example{{`parse_json('{"b": 1.50, "a": null}')`, `{"a":null,"b":1.5}`}},
	}, {
		Name: "try_parse_json", GoName: "TryParseJSON", Doc: "is parse_json, with null for a malformed text.",
		Params: text, Result: Always(types.Variant), Lower: Kernel(parseJSON(true)), Nulls: MaybeNull, Traits: Safe,
		Examples: []Example{{"try_parse_json('{') IS NULL", "true"}},
	}, {
		Name: "variant_get",
		Doc: "returns the part of v at a path such as $.a[0], cast to the type that a constant text names, or else as a variant. " +
			"It is null if there is no such part.",
		Params: get, Result: variantGetResult, Lower: lowerVariantGet, Nulls: MaybeNull, Display: displayGet,
		Examples: []Example{{`variant_get(parse_json('{"a": [4, 5]}'), '$.a[1]', 'int') + 1`, "6"}},
	}, {
		Name: "try_variant_get", Doc: "is variant_get, with null for a value that cannot be cast.",
		Params: get, Result: variantGetResult, Lower: lowerVariantGet, Nulls: MaybeNull, Display: displayGet,
		Examples: []Example{{`try_variant_get(parse_json('"x"'), '$', 'int') IS NULL`, "true"}},
	}, {
		// This is v:path. Its last argument is the last key.
		Name: "variant path", GoName: "-", Traits: Hidden, Nulls: MaybeNull,
		Params: []Param{{Name: "v"}, {Name: "path"}, {Name: "key"}}, Lower: lowerVariantGet,
		Result: func(c *Call) (types.Type, error) {
			if c.Safe = true; c.Args[0].Type != types.Variant {
				return nil, c.WrongType(0, Quoted(types.Variant))
			}
			return types.Variant, nil
		},
		Display: func(c *Call, args []string) string {
			if args[2] == "" {
				return c.Written("variant_get", args[:2])
			}
			return c.Written("variant_get", args[:2]) + " AS " + plan.QuoteIfNeeded(args[2])
		},
	}, {
		Name: "is_variant_null", Doc: "reports whether v is JSON's null, which SQL's NULL is not.",
		Params: []Param{variantParam}, Result: Always(types.Boolean), Nulls: NeverNull, Traits: Safe,
		Lower: func(c *Call) ducksql.Expr {
			isNull := kernel.Of1(func(stored string) bool { return variant.Of(stored).Kind() == variant.Null })
			return ducksql.T("coalesce($1, false)", c.Kernel(isNull))
		},
		Examples: []Example{{"is_variant_null(parse_json('null'))", "true"}},
	}, {
		Name: "to_variant_object", Doc: "returns a struct, a map or an array as a variant.",
		Params: []Param{{Name: "expr"}},
		Result: func(c *Call) (types.Type, error) {
			if t := c.Args[0].Type; !coerce.IsNested(t) || !cast.FitsVariant(t) {
				return nil, c.Mismatch("CAST_WITHOUT_SUGGESTION", "cannot cast %s to %s.", Quoted(t), Quoted(types.Variant))
			}
			return types.Variant, nil
		},
		Lower:    func(c *Call) ducksql.Expr { return c.Kernel(cast.ToVariant(c.Args[0].Type)) },
		Examples: []Example{{"to_variant_object(named_struct('id', 7))", `{"id":7}`}},
	}, {
		Name: "schema_of_variant", Doc: "returns the type of a variant's value.",
		Params: []Param{variantParam}, Result: Always(types.String), Traits: Safe,
		Lower: Kernel(kernel.Appends(func(args []*vector.Vector) func([]byte, int) ([]byte, error) {
			var s variantShape
			return func(buf []byte, i int) ([]byte, error) {
				s.clear()
				s.add(variant.Of(args[0].String(i)))
				return s.appendSQL(buf), nil
			}
		})),
		Examples: []Example{{`schema_of_variant(parse_json('{"a": [1.5]}'))`, "OBJECT<a: ARRAY<DECIMAL(2,1)>>"}},
	}, {
		Name: "schema_of_variant_agg", Kind: Aggregate, Doc: "returns the type that holds all the variants of a group.",
		Params: []Param{variantParam}, Result: Always(types.String), Nulls: NeverNull, Traits: Safe,
		Lower: func(c *Call) ducksql.Expr {
			return ducksql.T("coalesce($1, 'VOID')", rowSketch(c, c.Args[0], func() kernel.RowState { return new(variantShape) }))
		},
		Examples: []Example{{`SELECT schema_of_variant_agg(parse_json(j)) FROM VALUES ('[1]'), ('[2e0]') t(j)`, "ARRAY<DOUBLE>"}},
	}, explode, outer}
}

// LastKey returns b for a call that spells v:a.b, which Spark takes for an alias, and otherwise "".
func LastKey(c *Call) string {
	if c.Func.Name != "variant path" {
		return ""
	}
	key, _ := Known[string](c, 2)
	return key
}

//go:noinline
func parseJSON(lenient bool) kernel.Func {
	return kernel.Appends(func(args []*vector.Vector) func([]byte, int) ([]byte, error) {
		parser := new(json.VariantParser)
		return func(buf []byte, i int) ([]byte, error) {
			buf, err := parser.Append(buf, args[0].String(i))
			switch {
			case err == nil || errors.Is(err, sparkerr.Condition("VARIANT_SIZE_LIMIT")) && !lenient:
				return buf, err
			case lenient:
				return buf, kernel.ErrNull
			}
			if e, ok := errors.AsType[*sparkerr.Error](err); ok {
				err = errors.New(e.Message)
			}
			return buf, sparkerr.New("MALFORMED_RECORD_IN_PARSING.WITHOUT_SUGGESTION",
				"The JSON text %.200q is malformed: %v. Use `try_parse_json` to get NULL instead.", args[0].String(i), err)
		}
	})
}

func variantGetResult(c *Call) (t types.Type, err error) {
	if t = types.Variant; len(c.Args) > 2 {
		if t, err = schemaArg(c, 2); err != nil {
			return nil, err
		}
	}
	if !cast.FitsVariant(t) {
		return nil, c.Mismatch("CAST_WITHOUT_SUGGESTION", "cannot cast %s to %s.", Quoted(types.Variant), Quoted(t))
	}
	if path, known := Known[string](c, 1); known {
		_, err := variant.ParsePath(path)
		c.Safe = err == nil && (t == types.Variant || castMode(c) == cast.Try)
	}
	return t, nil
}

func lowerVariantGet(c *Call) ducksql.Expr {
	return c.Go(cast.FromVariant(castOf(c, c.Type), cast.Paths(loadText(c, 1, variant.ParsePath))), c.Type, c.SQL(0), c.SQL(1))
}

var variantItem = types.StructOf(types.Field{Name: "pos", Type: types.Int},
	types.Field{Name: "key", Type: types.String, Nullable: true}, types.Field{Name: "value", Type: types.Variant})

func explodeVariant(args []*vector.Vector, out *vector.Vector) error {
	var b variant.Builder
	var buf []byte
	return kernel.EachRow(args, out, func(i int) (err error) {
		v := variant.Of(args[0].String(i))
		if v.Kind() != variant.Object && v.Kind() != variant.Array {
			return kernel.ErrNull
		}
		items := v.Items()
		offset, fields := out.SetList(i, items.Len), out.Children[0].Children
		for j := 0; j < items.Len && err == nil; j++ {
			if vector.Output[int32](fields[0])[offset+j] = int32(j); v.Kind() == variant.Object {
				fields[1].SetString(offset+j, items.Key(j))
			} else {
				fields[1].SetNull(offset + j)
			}
			buf, err = b.Extract(buf[:0], items.Value(j))
			fields[2].SetBytes(offset+j, buf)
		}
		return err
	})
}
