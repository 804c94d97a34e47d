package builtin

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/iskra-data/iskra/internal/kernel"
	"github.com/iskra-data/iskra/internal/kernel/record"
	"github.com/iskra-data/iskra/internal/kernel/text"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/internal/sql/parser"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// This file has what the functions of JSON, CSV and XML share.

func documentFuncs() []Func { return slices.Concat(jsonFuncs(), csvFuncs(), xmlFuncs()) }

var documentOptions = Param{Name: "options", Optional: true}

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
	arg := c.Args[i]
	t, isMap := arg.Type.(*types.Map)
	if !isMap || !arg.constant() || arg.Call != nil && arg.Call.Func.Name != "map" {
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
		// Of two keys that differ only in case, the last counts.
		values[strings.ToLower(key.(string))] = text
	}
	// Spark's functions take a mode that they do not know for their usual one.
	if _, unknown := record.ParseMode(values["mode"]); unknown != nil {
		delete(values, "mode")
	}
	// The option means nothing for a string, but Spark still checks it.
	for _, name := range []string{"encoding", "charset"} {
		if charset, given := values[name]; given {
			return values, cmp.Or(err, text.CheckCharset(charset))
		}
	}
	return values, err
}

// schemaArg returns the type that argument i spells, with every value nullable.
func schemaArg(c *Call, i int) (types.Type, error) {
	var value any
	if arg := c.Args[i]; arg.Type == types.String && arg.constant() {
		var err error
		if value, err = c.Const(i); err != nil {
			return nil, err
		}
	}
	text, ok := value.(string)
	if !ok {
		return nil, sparkerr.New("INVALID_SCHEMA.NON_STRING_LITERAL", `The schema "%s" is not a constant string.`, c.Args[i].text())
	}
	t, err := parser.FunctionSchema(parser.SpellType(text, c.Conf))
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

// documentColumns returns v in the form that package json takes.
func documentColumns(v *vector.Vector) []*vector.Vector {
	if coerce.Is[*types.Struct](v.Type) {
		return v.Children
	}
	return []*vector.Vector{v}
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
			buf = encoder.Append(buf, i)
			if len(buf) == 0 {
				return nil, kernel.ErrNull // the CSV of a single null
			}
			return buf, nil
		}
	})
	_, err := newEncoder()
	return err
}
