package main

import (
	"encoding/base64"
	"fmt"

	"github.com/iskra-data/iskra/internal/kernel/cast"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

// plainText writes a value as a cast to string does, but binary in base64.
func plainText(v *vector.Vector, t types.Type, style cast.Style) cast.Appender {
	if t == types.Binary {
		return func(buf []byte, i int) []byte { return base64.StdEncoding.AppendEncode(buf, v.Bytes(i)) }
	}
	return style.Appender(v, t)
}

func jsonValue(v *vector.Vector, t types.Type, style cast.Style) cast.Appender {
	var present cast.Appender
	switch t := t.(type) {
	case *types.Struct:
		present = jsonObject(v.Children, t, style)
	case *types.Array:
		present = jsonList(v, "[]", jsonValue(v.Children[0], t.Elem, style))
	case *types.Map:
		entries := v.Children[0].Children
		key, value := jsonString(plainText(entries[0], t.Key, style)), jsonValue(entries[1], t.Value, style)
		present = jsonList(v, "{}", func(buf []byte, i int) []byte { return value(append(key(buf, i), ':'), i) })
	default:
		present = jsonScalar(plainText(v, t, style), t)
	}
	return func(buf []byte, i int) []byte {
		if v.IsNull(i) {
			return append(buf, "null"...)
		}
		return present(buf, i)
	}
}

func jsonScalar(text cast.Appender, t types.Type) cast.Appender {
	quoted := jsonString(text)
	switch {
	case coerce.IsFloating(t):
		return func(buf []byte, i int) []byte {
			// JSON has no number for NaN or Infinity.
			if number := text(buf, i); number[len(number)-1] <= '9' {
				return number
			}
			return quoted(buf, i)
		}
	case coerce.IsNumeric(t), t == types.Boolean, t == types.Void, t == types.Variant:
		return text
	}
	return quoted
}

func jsonObject(fields []*vector.Vector, t *types.Struct, style cast.Style) cast.Appender {
	keys, values := make([][]byte, len(t.Fields)), make([]cast.Appender, len(t.Fields))
	for j, f := range t.Fields {
		if j > 0 {
			keys[j] = []byte{','}
		}
		keys[j], values[j] = append(appendJSONString(keys[j], []byte(f.Name)), ':'), jsonValue(fields[j], f.Type, style)
	}
	return func(buf []byte, i int) []byte {
		buf = append(buf, '{')
		for j, value := range values {
			buf = value(append(buf, keys[j]...), i)
		}
		return append(buf, '}')
	}
}

func jsonList(v *vector.Vector, brackets string, element cast.Appender) cast.Appender {
	return func(buf []byte, i int) []byte {
		buf = append(buf, brackets[0])
		offset, n := v.List(i)
		for j := range n {
			if j > 0 {
				buf = append(buf, ',')
			}
			buf = element(buf, offset+j)
		}
		return append(buf, brackets[1])
	}
}

func jsonString(text cast.Appender) cast.Appender {
	var scratch []byte
	return func(buf []byte, i int) []byte {
		scratch = text(scratch[:0], i)
		return appendJSONString(buf, scratch)
	}
}

func appendJSONString(buf, s []byte) []byte {
	buf = append(buf, '"')
	for _, c := range s {
		switch {
		case c == '"' || c == '\\':
			buf = append(buf, '\\', c)
		case c == '\n':
			buf = append(buf, `\n`...)
		case c == '\t':
			buf = append(buf, `\t`...)
		case c < ' ':
			buf = fmt.Appendf(buf, `\u%04x`, c)
		default:
			buf = append(buf, c)
		}
	}
	return append(buf, '"')
}
