package transform

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"github.com/iskra-data/iskra/internal/conf"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// maxTypeDepth limits the nesting of a type in a schema expression.
const maxTypeDepth = 100

// ParseSchema evaluates a schema expression, such as "*,score:double" or "*-tmp".
//
//	name:type    adds a column
//	*            adds the columns of input, and is an error where that is nil
//	+name:type   changes a column's type, or adds it
//	-name        removes a column
//	~name        removes a column if it is there
//
// Each of +, - and ~ takes a list. Nested types are [element], {name:type,…} and <key,value>.
func ParseSchema(text string, input *types.Struct, names conf.Names) (*types.Struct, error) {
	p := &schemaParser{text: text, rest: text, names: names}
	var fields []types.Field
	for operator, first := ",", true; p.err == nil; first = false {
		if i := slices.IndexFunc(schemaOperators, p.accept); i >= 0 {
			operator = schemaOperators[i]
		} else if !first && !p.accept(",") {
			break
		} else if i := slices.IndexFunc(schemaOperators, p.accept); i >= 0 {
			operator = schemaOperators[i]
		}
		fields = p.term(fields, operator, input)
	}
	p.skipSpace()
	if p.rest != "" {
		p.expected("a comma")
	} else if len(fields) == 0 {
		p.fail("it leaves no columns")
	}
	return types.StructOf(fields...), p.err
}

var schemaOperators = []string{"+", "-", "~"}

// schemaParser keeps the first error, after which it has no more text.
type schemaParser struct {
	text, rest string
	names      conf.Names
	err        error
}

func (p *schemaParser) fail(why string) {
	if p.err == nil {
		p.err, p.rest = sparkerr.New("INVALID_SCHEMA.PARSE_ERROR", "The schema %.200q is not valid: %s.", p.text, why), ""
	}
}

func (p *schemaParser) expected(what string) {
	p.fail(what + " belongs at character " + strconv.Itoa(len([]rune(p.text[:len(p.text)-len(p.rest)]))+1))
}

func (p *schemaParser) skipSpace() { p.rest = strings.TrimLeftFunc(p.rest, unicode.IsSpace) }

func (p *schemaParser) accept(token string) (found bool) {
	p.skipSpace()
	p.rest, found = strings.CutPrefix(p.rest, token)
	return found
}

func (p *schemaParser) expect(token string) {
	if !p.accept(token) && p.err == nil {
		p.expected(strconv.Quote(token))
	}
}

func (p *schemaParser) find(fields []types.Field, name string) int {
	return slices.IndexFunc(fields, func(f types.Field) bool {
		return p.names.SameName(f.Name, name)
	})
}

func (p *schemaParser) add(fields []types.Field, f types.Field) []types.Field {
	if p.find(fields, f.Name) >= 0 {
		p.fail("it has the column `" + f.Name + "` twice")
	}
	return append(fields, f)
}

func (p *schemaParser) term(fields []types.Field, operator string, input *types.Struct) []types.Field {
	switch {
	case operator == "-" || operator == "~":
		name := p.name()
		if i := p.find(fields, name); i >= 0 {
			return slices.Delete(fields, i, i+1)
		} else if operator == "-" {
			p.fail("there is no column `" + name + "` to remove")
		}
		return fields
	case input != nil && p.accept("*"):
		for _, f := range input.Fields {
			fields = p.add(fields, f)
		}
		return fields
	}
	f := p.field(0)
	if i := p.find(fields, f.Name); i >= 0 && operator == "+" {
		fields[i] = f
		return fields
	}
	return p.add(fields, f)
}

func (p *schemaParser) word() string {
	p.skipSpace()
	after := strings.TrimLeftFunc(p.rest, func(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) })
	word := p.rest[:len(p.rest)-len(after)]
	p.rest = after
	return word
}

func (p *schemaParser) name() string {
	if !p.accept("`") {
		name := p.word()
		if name == "" {
			p.expected("a name")
		}
		return name
	}
	var parts []string
	for more := true; more; p.rest, more = strings.CutPrefix(p.rest, "`") {
		part, rest, closed := strings.Cut(p.rest, "`")
		parts, p.rest = append(parts, part), rest
		if !closed {
			p.fail("a backquote is not closed")
		}
	}
	return strings.Join(parts, "`")
}

func (p *schemaParser) field(depth int) types.Field {
	name := p.name()
	p.expect(":")
	return types.Field{Name: name, Type: p.dataType(depth), Nullable: true}
}

func (p *schemaParser) dataType(depth int) types.Type {
	switch {
	case depth > maxTypeDepth:
		p.fail("a type is nested more than " + strconv.Itoa(maxTypeDepth) + " deep")
		return types.Void
	case p.accept("["):
		defer p.expect("]")
		return types.ArrayOf(p.dataType(depth + 1))
	case p.accept("<"):
		defer p.expect(">")
		key := p.dataType(depth + 1)
		p.expect(",")
		return types.MapOf(key, p.dataType(depth+1))
	case p.accept("{"):
		defer p.expect("}")
		var fields []types.Field
		for more := true; more; more = p.accept(",") {
			fields = p.add(fields, p.field(depth+1))
		}
		return types.StructOf(fields...)
	}
	name := strings.ToLower(p.word())
	if name == "decimal" {
		return p.decimal()
	}
	t := atomicType(name)
	if t == nil {
		p.fail(strconv.Quote(name) + " is not a type")
		return types.Void
	}
	return t
}

var decimalDigits = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\s*\(\s*(\d\d?)\s*(?:,\s*(\d\d?)\s*)?\)`) })

func (p *schemaParser) decimal() types.Type {
	var t types.Decimal
	if match := decimalDigits().FindStringSubmatch(p.rest); match != nil {
		p.rest = p.rest[len(match[0]):]
		t.Precision, _ = strconv.Atoi(match[1])
		t.Scale, _ = strconv.Atoi(match[2])
	}
	if t.Precision < 1 || t.Precision > types.MaxPrecision || t.Scale > t.Precision {
		p.fail("a decimal takes a precision of 1 to 38 and a scale up to that, as in decimal(10,2)")
	}
	return t
}

// atomicType knows Fugue's names and Spark's.
func atomicType(name string) types.Type {
	switch name {
	case "null", "void":
		return types.Void
	case "bool", "boolean":
		return types.Boolean
	case "byte", "int8", "tinyint":
		return types.Byte
	case "short", "int16", "smallint":
		return types.Short
	case "int", "int32", "integer":
		return types.Int
	case "long", "int64", "bigint":
		return types.Long
	case "float", "float32":
		return types.Float
	case "double", "float64":
		return types.Double
	case "str", "string":
		return types.String
	case "bytes", "binary":
		return types.Binary
	case "date":
		return types.Date
	case "datetime", "timestamp":
		return types.Timestamp
	case "timestamp_ntz":
		return types.TimestampNTZ
	}
	return nil
}
