package builtin

import (
	"errors"
	"strconv"

	"github.com/iskra-data/iskra/internal/kernel"
	"github.com/iskra-data/iskra/internal/kernel/csv"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

func csvFuncs() []Func {
	return []Func{{
		Name:     "from_csv",
		GoName:   "FromCSV",
		Doc:      "parses one record of CSV as a struct. What does not fit schema is null, or an error if the option mode is FAILFAST.",
		Params:   []Param{{Name: "csv", Type: coerce.Only(String)}, {Name: "schema"}, documentOptions},
		Result:   fromCSVResult,
		Lower:    lowerPrepared,
		Display:  displayDocument,
		Examples: []Example{{"from_csv('7;x', 'id INT, tag STRING', map('sep', ';'))", "{7, x}"}},
	}, {
		Name:     "to_csv",
		GoName:   "ToCSV",
		Doc:      "returns a struct as one record of CSV.",
		Params:   []Param{{Name: "value"}, documentOptions},
		Result:   toCSVResult,
		Nulls:    MaybeNull,
		Lower:    lowerPrepared,
		Display:  displayDocument,
		Traits:   Safe,
		Examples: []Example{{"to_csv(struct(7, 'x,y'))", `7,"x,y"`}},
	}, {
		Name:     "schema_of_csv",
		GoName:   "SchemaOfCSV",
		Doc:      "returns the struct type that is inferred for a constant record of CSV.",
		Params:   []Param{{Name: "csv"}, documentOptions},
		Result:   schemaOfCSVResult,
		Nulls:    NeverNull,
		Lower:    lowerInferredSchema,
		Display:  displayDocument,
		Traits:   Safe,
		Examples: []Example{{"schema_of_csv('7,2.5,x')", "STRUCT<_c0: INT, _c1: DOUBLE, _c2: STRING>"}},
	}}
}

func csvOptions(c *Call, i int) (*csv.Options, error) {
	values, err := optionValues(c, i)
	if err != nil {
		return nil, err
	}
	return csv.ParseOptions(values, c.Conf)
}

func fromCSVResult(c *Call) (types.Type, error) {
	t, err := schemaArg(c, 1)
	if err != nil {
		return nil, err
	}
	schema, ok := t.(*types.Struct)
	if !ok {
		return nil, sparkerr.New("INVALID_SCHEMA.NON_STRUCT_TYPE", "The schema of `%s` must be a struct, not %s.", c.Name, Quoted(t))
	}
	options, err := csvOptions(c, 2)
	if err != nil {
		return nil, err
	}
	strict, err := failsFast(c, options.Mode)
	if err != nil {
		return nil, err
	}
	columns, width, err := csv.Columns(options, schema)
	c.State = kernel.Func(func(args []*vector.Vector, out *vector.Vector) error {
		decoder := csv.NewDecoder(options, columns, width)
		decoder.Bind(out.Children)
		for i := range out.Len {
			switch {
			case args[0].IsNull(i):
				out.SetNull(i)
			case args[0].String(i) != "":
				if fault := decoder.Decode(args[0].String(i), i); fault.PastLimit() {
					return sparkerr.New("MALFORMED_CSV_RECORD", "Cannot parse %.100q: %w.", args[0].String(i), fault)
				} else if fault != nil && strict {
					return malformedRecord(args[0].String(i), fault)
				}
			case strict:
				return malformedRecord("", errors.New("it is empty"))
			default:
				// Even the column for corrupt records is null.
				for _, field := range out.Children {
					field.SetNull(i)
				}
			}
		}
		return nil
	})
	return t, err
}

func toCSVResult(c *Call) (types.Type, error) {
	options, err := csvOptions(c, 1)
	if err != nil {
		return nil, err
	}
	if c.Args[0].Type == types.Void {
		c.Coerce(0, types.StructOf())
	}
	schema, ok := c.Args[0].Type.(*types.Struct)
	if !ok || coerce.Has(schema, types.Variant) {
		return nil, c.Mismatch("UNSUPPORTED_INPUT_TYPE", "`%s` takes a struct with no variant, not %s.", c.Name, Quoted(c.Args[0].Type))
	}
	return types.String, prepareEncoding(c, func() (recordEncoder, error) { return csv.NewEncoder(options, schema) })
}

func schemaOfCSVResult(c *Call) (types.Type, error) {
	options, err := csvOptions(c, 1)
	if err != nil {
		return nil, err
	}
	text, err := sampleArg(c)
	if err != nil {
		return nil, err
	}
	values := csv.NewSplitter(options).Split(text)
	inferrer, fields := csv.NewInferrer(options, len(values)), make([]types.Field, len(values))
	inferrer.Add(values)
	for i := range fields {
		fields[i] = types.Field{Name: "_c" + strconv.Itoa(i), Type: inferrer.Type(i), Nullable: true}
	}
	c.State = types.StructOf(fields...)
	return types.String, nil
}
