package builtin

import (
	"cmp"

	"github.com/iskra-data/iskra/internal/kernel"
	"github.com/iskra-data/iskra/internal/kernel/xml"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

func xmlFuncs() []Func {
	return []Func{{
		Name: "from_xml", GoName: "FromXML",
		Doc: "parses the root element of xml as a struct or a variant. From the first value that does not fit schema on, " +
			"the fields are null, or with the option mode at FAILFAST that is an error.",
		Params: []Param{{Name: "xml", Type: coerce.Only(String)}, {Name: "schema"}, documentOptions},
		Result: fromXMLResult, Nulls: MaybeNull, Lower: lowerPrepared, Display: displayDocument,
		Examples: []Example{{`from_xml('<item id="7"><tag>x</tag></item>', '_id INT, tag ARRAY<STRING>')`, "{7, [x]}"}},
	}, {
		Name: "to_xml", GoName: "ToXML", Doc: "returns a struct or a variant as XML. A field whose name starts with _ is an attribute.",
		Params: []Param{{Name: "value"}, documentOptions},
		Result: toXMLResult, Nulls: MaybeNull, Lower: lowerPrepared, Display: displayDocument,
		Examples: []Example{{"to_xml(named_struct('_id', 7), map('rowTag', 'item'))", `<item id="7"/>`}},
	}, {
		Name: "schema_of_xml", GoName: "SchemaOfXML", Doc: "returns the struct type that is inferred for a constant XML text.",
		Params: []Param{{Name: "xml"}, documentOptions},
		Result: schemaOfXMLResult, Nulls: NeverNull, Lower: lowerInferredSchema, Display: displayDocument, Traits: Safe,
		Examples: []Example{{`schema_of_xml('<item id="7"><tag>x</tag></item>')`, "STRUCT<_id: BIGINT, tag: STRING>"}},
	}}
}

func xmlOptions(c *Call, i int) (*xml.Options, error) {
	values, err := optionValues(c, i)
	if err != nil {
		return nil, err
	}
	return xml.ParseOptions(values, c.Conf)
}

func fromXMLResult(c *Call) (types.Type, error) {
	t, err := schemaArg(c, 1)
	if err != nil {
		return nil, err
	}
	options, err := xmlOptions(c, 2)
	switch {
	case err != nil:
		return nil, err
	case !coerce.Is[*types.Struct](t) && t != types.Variant:
		return nil, c.Mismatch("INVALID_XML_SCHEMA", "The type %s is not a struct or a variant.", Quoted(t))
	case coerce.Contains(t, coerce.HasOtherKeys):
		return nil, c.Mismatch("INVALID_XML_MAP_KEY_TYPE", "The keys of the maps in %s must be strings.", Quoted(t))
	}
	strict, err := failsFast(c, options.Mode)
	if err != nil {
		return nil, err
	}
	// As on Spark, a variant has no place for a fault.
	strict, c.Safe = strict || t == types.Variant, false
	_, err = xml.NewDecoder(options, t)
	c.State = kernel.Func(func(args []*vector.Vector, out *vector.Vector) error {
		decoder, _ := xml.NewDecoder(options, t) // it has succeeded once
		tree, columns := new(xml.Tree), documentColumns(out)
		return kernel.EachRow(args, out, func(i int) error {
			if fault := decoder.Convert(tree, tree.ParseDocument(args[0].String(i))); fault != nil && (strict || fault.Limit) {
				return malformedRecord(args[0].String(i), fault)
			}
			decoder.Store(columns, i)
			return nil
		})
	})
	return t, err
}

func toXMLResult(c *Call) (types.Type, error) {
	options, err := xmlOptions(c, 1)
	if err != nil {
		return nil, err
	} else if c.Args[0].Type == types.Void {
		c.Coerce(0, types.StructOf())
	}
	t := c.Args[0].Type
	if !coerce.Is[*types.Struct](t) && t != types.Variant {
		return nil, c.WrongType(0, `"STRUCT"`)
	}
	_, err = xml.NewEncoder(options, t)
	c.State = kernel.Appends(func(args []*vector.Vector) func([]byte, int) ([]byte, error) {
		encoder, _ := xml.NewEncoder(options, t) // it has succeeded once
		encoder.Bind(documentColumns(args[0]))
		return encoder.Append
	})
	return types.String, err
}

func schemaOfXMLResult(c *Call) (types.Type, error) {
	options, err := xmlOptions(c, 1)
	if err != nil {
		return nil, err
	}
	strict, badMode := failsFast(c, options.Mode)
	text, err := sampleArg(c)
	if err = cmp.Or(badMode, err, options.CheckReading()); err != nil {
		return nil, err
	}
	tree, inferrer := new(xml.Tree), xml.NewInferrer(options)
	switch fault := tree.ParseDocument(text); {
	case fault == nil:
		inferrer.Add(tree)
	case strict || fault.Limit:
		return nil, malformedRecord(text, fault)
	default:
		inferrer.AddCorrupt()
	}
	c.State = inferrer.Schema()
	return types.String, nil
}
