package builtin

import (
	"slices"
	"strconv"

	"github.com/iskra-data/iskra/internal/kernel"
	"github.com/iskra-data/iskra/internal/kernel/json"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

func jsonFuncs() []Func {
	text := Param{Name: "json", Type: coerce.Only(String)}
	return []Func{{
		Name:   "from_json",
		GoName: "FromJSON",
		Doc: "parses json as a struct, an array, a map or a variant. What does not fit schema is null, " +
			"or an error if the option mode is FAILFAST.",
		Params: []Param{text, {Name: "schema"}, documentOptions},
		Result: fromJSONResult,
		Nulls:  MaybeNull,
		Lower:  lowerPrepared,
		Display: func(c *Call, args []string) string {
			if coerce.Is[*types.Map](c.Type) {
				return "entries"
			}
			return displayDocument(c, args)
		},
		Examples: []Example{{`from_json('{"id": 7, "tags": ["x"]}', 'id INT, tags ARRAY<STRING>')`, "{7, [x]}"}},
	}, {
		Name:     "to_json",
		GoName:   "ToJSON",
		Doc:      "returns a struct, an array, a map or a variant as JSON.",
		Params:   []Param{{Name: "value"}, documentOptions},
		Result:   toJSONResult,
		Nulls:    MaybeNull,
		Lower:    lowerPrepared,
		Display:  displayDocument,
		Traits:   Safe,
		Examples: []Example{{"to_json(named_struct('id', 7, 'tags', array('x')))", `{"id":7,"tags":["x"]}`}},
	}, {
		Name:     "schema_of_json",
		GoName:   "SchemaOfJSON",
		Doc:      "returns the type that is inferred for a constant JSON text.",
		Params:   []Param{{Name: "json"}, documentOptions},
		Result:   schemaOfJSONResult,
		Nulls:    NeverNull,
		Lower:    lowerInferredSchema,
		Display:  displayDocument,
		Traits:   Safe,
		Examples: []Example{{`schema_of_json('{"id": 7, "tags": ["x"]}')`, "STRUCT<id: BIGINT, tags: ARRAY<STRING>>"}},
	}, {
		Name:     "get_json_object",
		GoName:   "GetJSONObject",
		Doc:      "returns the text of what path selects in json, or null. A path is $ followed by .name, ['name'], [index] or [*].",
		Params:   []Param{text, {Name: "path", Type: coerce.Only(String)}},
		Result:   Always(types.String),
		Nulls:    MaybeNull,
		Lower:    Kernel(json.GetObject),
		Traits:   Safe,
		Examples: []Example{{`get_json_object('{"tags": ["x", "y"]}', '$.tags[1]')`, "y"}},
	}, {
		Name:     "json_array_length",
		GoName:   "JSONArrayLength",
		Doc:      "returns the number of elements of a JSON array, or null for any other text.",
		Params:   []Param{text},
		Result:   Always(types.Int),
		Nulls:    MaybeNull,
		Lower:    Kernel(json.ArrayLength),
		Traits:   Safe,
		Examples: []Example{{"json_array_length('[4, [5, 6]]')", "2"}},
	}, {
		Name:     "json_object_keys",
		GoName:   "JSONObjectKeys",
		Doc:      "returns the keys of a JSON object, or null for any other text.",
		Params:   []Param{text},
		Result:   Always(types.ArrayOf(types.String)),
		Nulls:    MaybeNull,
		Lower:    Kernel(json.ObjectKeys),
		Traits:   Safe,
		Examples: []Example{{`json_object_keys('{"id": 7, "size": {"w": 4}}')`, "[id, size]"}},
	}}
}

func jsonTupleFunc() Func {
	return Func{
		Name:   "json_tuple",
		GoName: "JSONTuple",
		Doc:    "returns one row with the text of each named field of a JSON object, in columns named c0, c1 and so on.",
		Kind:   Generator,
		Params: []Param{{Name: "json"}, {Name: "fields", Variadic: true}},
		Result: func(c *Call) (types.Type, error) {
			if slices.ContainsFunc(c.Args, func(a Arg) bool { return a.Type != types.String }) {
				return nil, c.Mismatch("NON_STRING_TYPE", "All arguments of `%s` must be strings.", c.Name)
			}
			fields := make([]types.Field, len(c.Args)-1)
			for i := range fields {
				fields[i] = types.Field{Name: "c" + strconv.Itoa(i), Type: types.String, Nullable: true}
			}
			return types.StructOf(fields...), nil
		},
		Lower: func(c *Call) ducksql.Expr {
			row := c.Kernel(json.Tuple)
			if len(c.Args) == 2 {
				row = ducksql.Field(row, 0)
			}
			return ducksql.F("list_value", row)
		},
		Traits:   Safe,
		Examples: []Example{{`SELECT c1 FROM json_tuple('{"id": 7, "tag": "x"}', 'id', 'tag')`, "x"}},
	}
}

func jsonOptions(c *Call, i int) (*json.Options, error) {
	values, err := optionValues(c, i)
	if err != nil {
		return nil, err
	}
	return json.ParseOptions(values, c.Conf)
}

func needDocumentType(c *Call, t types.Type) error {
	if coerce.IsNested(t) || t == types.Variant {
		return nil
	}
	return c.Mismatch("INVALID_JSON_SCHEMA", "The type %s is not a struct, an array, a map or a variant.", Quoted(t))
}

func fromJSONResult(c *Call) (types.Type, error) {
	t, err := schemaArg(c, 1)
	if err != nil {
		return nil, err
	}
	options, err := jsonOptions(c, 2)
	if err != nil {
		return nil, err
	}
	if err := needDocumentType(c, t); err != nil {
		return nil, err
	}
	if coerce.Contains(t, coerce.HasOtherKeys) {
		return nil, c.Mismatch("INVALID_JSON_MAP_KEY_TYPE", "The keys of the maps in %s must be strings.", Quoted(t))
	}
	strict, err := failsFast(c, options.Mode)
	if err != nil {
		return nil, err
	}
	schema, err := json.NewSchema(options, t)
	c.State = kernel.Func(func(args []*vector.Vector, out *vector.Vector) error {
		decoder, columns := json.NewDecoder(schema), documentColumns(out)
		for i := range out.Len {
			var text string
			if !args[0].IsNull(i) {
				text = args[0].String(i)
			}
			switch rows, fault := decoder.Parse(text); {
			case fault != nil && strict:
				return malformedRecord(text, fault)
			case rows == 0:
				out.SetNull(i)
			default:
				decoder.Store(0, columns, i)
			}
		}
		return nil
	})
	return t, err
}

func toJSONResult(c *Call) (types.Type, error) {
	options, err := jsonOptions(c, 1)
	if err != nil {
		return nil, err
	}
	if c.Args[0].Type == types.Void {
		c.Coerce(0, types.ArrayOf(types.Void))
	}
	t := c.Args[0].Type
	if err := needDocumentType(c, t); err != nil {
		return nil, err
	}
	return types.String, prepareEncoding(c, func() (recordEncoder, error) { return json.NewEncoder(options, t) })
}

func schemaOfJSONResult(c *Call) (types.Type, error) {
	options, err := jsonOptions(c, 1)
	if err != nil {
		return nil, err
	}
	text, err := sampleArg(c)
	if err != nil {
		return nil, err
	}
	inferrer, err := json.NewInferrer(options)
	if err != nil {
		return nil, err
	}
	if fault := inferrer.Add(text); fault != nil {
		return nil, sparkerr.New("MALFORMED_RECORD_IN_PARSING.WITHOUT_SUGGESTION", "The JSON text %.200q is malformed: %v.", text, fault)
	}
	c.State = inferrer.Type()
	return types.String, nil
}
