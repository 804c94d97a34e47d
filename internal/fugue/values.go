package fugue

import (
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/iskra-data/iskra/internal/conf"
	"github.com/iskra-data/iskra/internal/opaque"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/sql/parser"
	"github.com/iskra-data/iskra/internal/userfn/transform"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
	"github.com/iskra-data/iskra/value"
)

const invalidValue sparkerr.Condition = "INVALID_PARAMETER_VALUE"

// parameterPattern matches what is meant as a parameter. In a string, other double braces are text.
var parameterPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\{\{\s*[\pL_][^{}]*\}\}`) })

func isNameRune(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }

// parameter returns the value of the {{name}} that text starts with, and its length.
func (c *cursor) parameter(o plan.Origin, text string) (any, int) {
	inside, _, closed := strings.Cut(text[2:], "}}")
	name := strings.TrimSpace(inside)
	if !closed {
		c.fail(o, syntaxError, "This {{ has no closing }}.")
	} else if name == "" || strings.TrimFunc(name, isNameRune) != "" {
		c.refuse(o, "Jinja expressions such as {{%.40s}}; a parameter is a plain name", inside)
	}
	value, ok := c.params[name]
	if !ok {
		c.fail(o, "UNBOUND_SQL_PARAMETER", "The parameter {{%s}} has no value.", name)
	}
	return value, len(inside) + 4
}

// fill puts the text of each parameter in a string's value, which is not read again.
func (c *cursor) fill(o plan.Origin, text string) (_ string, filled bool) {
	if !strings.Contains(text, "{{") {
		return text, false
	}
	text = parameterPattern().ReplaceAllStringFunc(text, func(match string) string {
		value, _ := c.parameter(o, match)
		filled = true
		return c.plainText(o, value)
	})
	return text, filled
}

// plainText returns a string, a number, a bool, a time or a fmt.Stringer as text.
func (c *cursor) plainText(o plan.Origin, value any) string {
	v := reflect.ValueOf(value)
	_, prints := value.(fmt.Stringer)
	if t, ok := value.(time.Time); ok {
		return t.Format(time.RFC3339Nano)
	} else if v.CanFloat() {
		return strconv.FormatFloat(v.Float(), 'f', -1, v.Type().Bits())
	} else if !v.CanInt() && !v.CanUint() && v.Kind() != reflect.String &&
		v.Kind() != reflect.Bool && (!prints || v.Kind() == reflect.Pointer) {
		c.fail(o, invalidValue, "A string, a number or a boolean is needed here, and not %.60s.", fmt.Sprint(value))
	}
	text := fmt.Sprint(value)
	if !utf8.ValidString(text) {
		c.fail(o, invalidValue, "The parameter is not valid UTF-8.")
	}
	return text
}

func (c *cursor) isText(i int) bool {
	return c.peek(i).Kind == parser.String || c.peek(i).Kind == paramToken
}

func (c *cursor) text() string {
	if !c.isText(0) {
		c.unexpected("a string")
	}
	return c.plainText(c.origin(), c.next().value)
}

func (c *cursor) isNumber(i int) bool {
	return c.peek(i).Kind == parser.Number || c.peek(i).Kind == paramToken
}

func (c *cursor) numberText() string {
	if c.peek(0).Kind == paramToken {
		return c.text()
	} else if !c.isNumber(0) {
		c.unexpected("a number")
	}
	return c.next().Text
}

func (c *cursor) number() float64 {
	o, text := c.origin(), c.numberText()
	x, err := strconv.ParseFloat(text, 64)
	if err != nil || math.IsNaN(x) || math.IsInf(x, 0) {
		c.fail(o, invalidValue, "%.40q is not a number.", text)
	}
	return x
}

// whole parses a number from 0 to most.
func (c *cursor) whole(most int64) int64 {
	o, text := c.origin(), c.numberText()
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil || n < 0 || n > most {
		c.fail(o, invalidValue, "%.40q is not a whole number from 0 to %d.", text, most)
	}
	return n
}

// rowCount leaves room for the one more row that shows whether there are others.
func (c *cursor) rowCount() int { return int(c.whole(math.MaxInt32 - 1)) }

// value parses a value like JSON's, and returns it as encoding/json would with UseNumber, but for
// the parts of a parameter that [cursor.unpack] keeps.
func (c *cursor) value() any {
	o := c.origin()
	switch t := c.peek(0); {
	case t.Kind == parser.String:
		return c.next().value
	case t.Kind == paramToken:
		return c.unpack(o, reflect.ValueOf(c.next().value))
	case c.isSQL(0, "TRUE", "FALSE"):
		return c.next().upper == "TRUE"
	case c.isSQL(0, "NULL"):
		c.next()
		return nil
	case c.is(0, "{", "("):
		return nested(c, c.object)
	case c.accept("["):
		items := []any{}
		for !c.accept("]") {
			items = append(items, nested(c, c.value))
			if !c.is(0, "]") {
				c.expect(",", "]")
			}
		}
		return items
	case t.Kind != parser.Number && !c.is(0, "-", "+"):
		c.unexpected("a value")
	}
	sign := ""
	if c.accept("-", "+") && c.is(-1, "-") {
		sign = "-"
	}
	if t := c.peek(0); t.Kind == parser.Number && json.Valid([]byte(t.Text)) {
		return json.Number(sign + c.next().Text)
	}
	x := c.number()
	if sign != "" {
		x = -x
	}
	return c.asJSON(o, x)
}

// hasNoText reports whether JSON would write x as something that no cast reads back.
func hasNoText(x any) bool {
	switch x.(type) {
	case []byte, time.Duration, value.Months, value.Interval:
		return true
	}
	return false
}

// unpack turns a parameter into lists, objects and JSON's scalars. It keeps floats that are not
// finite, and the values that have no text, for CREATE and FILL to use.
func (c *cursor) unpack(o plan.Origin, v reflect.Value) any {
	if !v.IsValid() {
		return nil
	}
	part := func(v reflect.Value) any { return nested(c, func() any { return c.unpack(o, v) }) }
	switch kind := v.Kind(); {
	case hasNoText(v.Interface()), v.CanFloat() && (math.IsNaN(v.Float()) || math.IsInf(v.Float(), 0)):
		return v.Interface()
	case kind == reflect.Interface:
		return c.unpack(o, v.Elem())
	case opaque.MarshalsItself(v) && v.CanAddr():
		return c.asJSON(o, v.Addr().Interface())
	case opaque.MarshalsItself(v):
	case kind == reflect.Pointer:
		return part(v.Elem())
	case kind == reflect.Slice && !v.IsNil():
		items := make([]any, v.Len())
		for i := range items {
			items[i] = part(v.Index(i))
		}
		return items
	case kind == reflect.Map && !v.IsNil() && v.Type().Key() == reflect.TypeFor[string]():
		object := map[string]any{}
		for key, member := range v.Seq2() {
			object[key.String()] = part(member)
		}
		return object
	}
	return c.asJSON(o, v.Interface())
}

func (c *cursor) asJSON(o plan.Origin, x any) (value any) {
	encoded, err := opaque.JSON(x)
	if err == nil {
		decoder := json.NewDecoder(strings.NewReader(string(encoded)))
		decoder.UseNumber()
		err = decoder.Decode(&value)
	}
	c.check(o, err)
	return value
}

func (c *cursor) object() map[string]any {
	closer, object := map[string]string{"{": "}", "(": ")"}[c.next().Text], map[string]any{}
	for !c.accept(closer) {
		c.pair(object)
		if !c.is(0, closer) {
			c.expect(",", closer)
		}
	}
	return object
}

func (c *cursor) pair(object map[string]any) {
	o, key := c.origin(), ""
	if c.isText(0) {
		key = c.text()
	} else {
		key = c.name()
	}
	if _, ok := object[key]; ok {
		c.fail(o, "DUPLICATE_KEY", "The key %q is given twice.", key)
	}
	c.expect(":", "=")
	object[key] = c.value()
}

// arguments parses `PARAMS k:v, …`, `(k=v)` or `{k:v}`, or returns nil.
func (c *cursor) arguments() map[string]any {
	announced := c.accept("PARAMS")
	if c.is(0, "{") || c.is(0, "(") && (announced || c.is(1, ")") || c.is(2, ":", "=")) {
		return c.object()
	} else if !announced {
		return nil
	}
	object := map[string]any{}
	for more := true; more; more = c.accept(",") {
		c.pair(object)
	}
	return object
}

// encodedArguments returns the arguments as a JSON object, or "" if there are none.
func (c *cursor) encodedArguments() string {
	o, arguments := c.origin(), c.arguments()
	if len(arguments) == 0 {
		return ""
	}
	encoded, err := opaque.JSON(arguments)
	c.check(o, err)
	return string(encoded)
}

// schemaText passes a schema expression, such as `*,a:[int]-b`, and returns it without its spaces.
// It only finds the end: package transform says what the text means.
func (c *cursor) schemaText() string {
	start := c.pos
	for more := true; more; more = c.accept(",") || c.is(0, "+", "-", "~") {
		c.accept("+", "-", "~")
		if !c.accept("*") {
			c.name()
			if c.accept(":") {
				c.skipType()
			}
		}
	}
	var text strings.Builder
	for _, t := range c.tokens[start:c.pos] {
		text.WriteString(t.Text)
	}
	return text.String()
}

func (c *cursor) skipType() {
	if c.isName(0) {
		// As in decimal(10,2). A statement in parentheses has a space before it.
		if name := c.next(); !c.is(0, "(") || c.peek(0).Offset != name.end() && !c.isNumber(1) {
			return
		}
	} else if !c.is(0, "[", "{", "<") {
		c.unexpected("a type")
	}
	for depth := 0; ; {
		switch {
		case c.is(0, "[", "{", "<", "("):
			depth++
			if depth > MaxDepth {
				c.fail(c.origin(), "FAILED_TO_PARSE_TOO_COMPLEX", "The type is nested more than %d levels deep.", MaxDepth)
			}
		case c.is(0, "]", "}", ">", ")"):
			depth--
		case !c.isName(0) && c.peek(0).Kind != parser.Number && !c.is(0, ",", ":"):
			c.unexpected("the rest of the type")
		}
		c.next()
		if depth == 0 {
			return
		}
	}
}

// schema parses `name:type, …`.
func (c *cursor) schema() *types.Struct {
	o := c.origin()
	schema, err := transform.ParseSchema(c.schemaText(), nil, conf.Names{CaseSensitive: true})
	c.check(o, err)
	return schema
}
