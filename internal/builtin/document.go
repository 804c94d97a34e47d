package builtin

import (
	"errors"
	"slices"
	"strconv"

	"github.com/iskra-data/iskra/internal/coerce"
	"github.com/iskra-data/iskra/internal/ducksql"
	"github.com/iskra-data/iskra/internal/kernel"
	"github.com/iskra-data/iskra/internal/kernel/json"
	"github.com/iskra-data/iskra/internal/kernel/record"
	"github.com/iskra-data/iskra/internal/parser"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

func documentFuncs() []Func { return slices.Concat(jsonFuncs(), csvFuncs()) }

var documentOptions = Param{Name: "options", Optional: true}

func jsonFuncs() []Func {
	text := Param{Name: "json", Type: coerce.Only(String)}
	return []Func{{
		Name:   "from_json",
		GoName: "FromJSON",
		Doc: "parses json as a struct, an array or a map. What does not fit schema is null, " +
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
		Doc:      "returns a struct, an array or a map as JSON.",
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

// displayDocument leaves out the schema and the options, which are not expressions to Spark.
func displayDocument(c *Call, args []string) string { return c.Written(c.Name, args[:1]) }

// lowerPrepared runs the kernel that Result left in State on the first argument.
func lowerPrepared(c *Call) ducksql.Expr { return c.Go(c.State.(kernel.Func), c.Type, c.SQL(0)) }

func lowerInferredSchema(c *Call) ducksql.Expr { return ducksql.Lit(types.SQL(c.State.(types.Type))) }

// optionValues returns the constant map of strings at index i, if there is one.
func optionValues(c *Call, i int) (map[string]string, error) {
	values := map[string]string{}
	if i >= len(c.Args) {
		return values, nil
	}
	t, isMap := c.Args[i].Type.(*types.Map)
	if !isMap || c.Args[i].Fold == nil && c.Args[i].Literal == nil {
		return nil, sparkerr.New("INVALID_OPTIONS.NON_MAP_FUNCTION", "The options of `%s` must be a call of `map` on constants.", c.Name)
	}
	if t.Key != types.String || t.Value != types.String {
		return nil, sparkerr.New("INVALID_OPTIONS.NON_STRING_TYPE", "The options of `%s` must be strings, but are a %s.", c.Name, Quoted(t))
	}
	value, err := c.Const(i)
	m, _ := value.(vector.Map)
	for k, key := range m.Keys {
		text, ok := m.Values[k].(string)
		if !ok {
			return nil, sparkerr.New("INVALID_OPTIONS.NULL_VALUE", "The option %s of `%s` cannot be null.", key, c.Name)
		}
		values[key.(string)] = text
	}
	return values, err
}

func jsonOptions(c *Call, i int) (*json.Options, error) {
	values, err := optionValues(c, i)
	if err != nil {
		return nil, err
	}
	return json.ParseOptions(values, c.Conf)
}

// schemaArg returns the type that the second argument spells, with every value nullable.
func schemaArg(c *Call) (types.Type, error) {
	var value any
	if arg := c.Args[1]; arg.Type == types.String && (arg.Fold != nil || arg.Literal != nil) {
		var err error
		if value, err = c.Const(1); err != nil {
			return nil, err
		}
	}
	text, ok := value.(string)
	if !ok {
		return nil, sparkerr.New("INVALID_SCHEMA.NON_STRING_LITERAL", `The schema "%s" is not a constant string.`, c.Args[1].text())
	}
	t, err := parser.TypeOrJSON(text)
	if err != nil {
		return nil, schemaFault(err)
	}
	return coerce.AsNullable(t), nil
}

// ErrSchemaText is wrapped by the error for a function's schema that does not parse. To Spark,
// that is a fault of analysis, though it has the condition of one of syntax.
var ErrSchemaText = errors.New("invalid schema")

func schemaFault(err error) error {
	e, ok := errors.AsType[*sparkerr.Error](err)
	if !ok || e.Is(sparkerr.NotSupported) {
		return err
	}
	return sparkerr.New(e.Condition, "The function has an %w: %s", ErrSchemaText, e.Message)
}

// sampleArg returns the constant text whose schema is to be inferred.
func sampleArg(c *Call) (string, error) {
	value, err := c.Const(0)
	text, ok := value.(string)
	switch {
	case err != nil:
		return "", err
	case value == nil:
		return "", c.Mismatch("UNEXPECTED_NULL", "The input of `%s` cannot be null.", c.Name)
	case !ok:
		return "", c.WrongType(0, String.Name)
	}
	return text, nil
}

// failsFast reports whether a malformed record is an error.
func failsFast(c *Call, mode record.Mode) (bool, error) {
	if mode == record.DropMalformed {
		return false, sparkerr.New("PARSE_MODE_UNSUPPORTED", "`%s` takes the modes PERMISSIVE and FAILFAST, not DROPMALFORMED.", c.Name)
	}
	c.Safe = mode != record.FailFast
	return !c.Safe, nil
}

func malformedRecord(text string, fault error) error {
	return sparkerr.New("MALFORMED_RECORD_IN_PARSING.WITHOUT_SUGGESTION",
		"The record %.200q is malformed: %v. With the mode PERMISSIVE, what does not fit is null.", text, fault)
}

func needDocumentType(c *Call, t types.Type) error {
	if coerce.IsNested(t) {
		return nil
	}
	return c.Mismatch("INVALID_JSON_SCHEMA", "The type %s is not a struct, an array or a map.", Quoted(t))
}

// documentColumns returns v in the form that package json takes.
func documentColumns(v *vector.Vector) []*vector.Vector {
	if coerce.Is[*types.Struct](v.Type) {
		return v.Children
	}
	return []*vector.Vector{v}
}

func fromJSONResult(c *Call) (types.Type, error) {
	t, err := schemaArg(c)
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
	if coerce.Contains(t, func(t types.Type) bool { m, ok := t.(*types.Map); return ok && m.Key != types.String }) {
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

// recordEncoder is what the encoders of JSON and CSV have in common.
type recordEncoder interface {
	Bind(columns []*vector.Vector)
	Append(buf []byte, row int) []byte
}

// prepareEncoding leaves in State a kernel that makes an encoder for each batch.
func prepareEncoding(c *Call, newEncoder func() (recordEncoder, error)) error {
	c.State = kernel.Appends(func(args []*vector.Vector) func([]byte, int) ([]byte, error) {
		encoder, _ := newEncoder() // it has succeeded once
		encoder.Bind(documentColumns(args[0]))
		return func(buf []byte, i int) ([]byte, error) {
			if buf = encoder.Append(buf, i); len(buf) == 0 {
				return nil, kernel.ErrNull // the CSV of a single null
			}
			return buf, nil
		}
	})
	_, err := newEncoder()
	return err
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
