package opaque

import (
	"cmp"
	"encoding"
	"encoding/json"
	"fmt"
	"reflect"
	"unicode/utf8"
)

// JSON is json.Marshal for a function's parameters. It refuses what that would lose without a word.
func JSON(params any) ([]byte, error) {
	text, err := json.Marshal(params)
	if err == nil {
		err = checkKept(reflect.ValueOf(params))
	}
	if err != nil {
		return nil, Misuse("The parameters cannot be written as JSON: %w.", err)
	}
	return text, nil
}

// MarshalsItself reports whether encoding/json leaves v to one of its methods.
func MarshalsItself(v reflect.Value) bool {
	t := v.Type()
	if v.CanAddr() {
		t = reflect.PointerTo(t)
	}
	return t.Implements(reflect.TypeFor[json.Marshaler]()) || t.Implements(reflect.TypeFor[encoding.TextMarshaler]())
}

// checkKept goes only where Marshal went, which has refused any cycle.
func checkKept(v reflect.Value) (err error) {
	if !v.IsValid() || MarshalsItself(v) {
		return nil
	}
	switch v.Kind() {
	case reflect.String:
		if !utf8.ValidString(v.String()) {
			return fmt.Errorf("%.40q is not valid UTF-8", v.String())
		}
	case reflect.Pointer, reflect.Interface:
		return checkKept(v.Elem())
	case reflect.Slice, reflect.Array:
		for i := 0; i < v.Len() && err == nil; i++ {
			err = checkKept(v.Index(i))
		}
	case reflect.Map:
		for entry := v.MapRange(); err == nil && entry.Next(); {
			err = cmp.Or(checkKept(entry.Key()), checkKept(entry.Value()))
		}
	case reflect.Struct:
		for i := 0; i < v.NumField() && err == nil; i++ {
			switch f := v.Type().Field(i); {
			case f.Name == "_" || f.Tag.Get("json") == "-":
			case f.IsExported() || f.Anonymous && f.Type.Kind() == reflect.Struct:
				err = checkKept(v.Field(i))
			default:
				err = fmt.Errorf("the field %s of %s is not exported, and would be lost", f.Name, v.Type())
			}
		}
	default:
	}
	return err
}
