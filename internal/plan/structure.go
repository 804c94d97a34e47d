package plan

import (
	"fmt"
	"io"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/iskra-data/iskra/internal/userfn/transform"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/internal/vector/spool"
)

// WriteStructure writes all that a node, or a list of values, means: not its ID, nor where it was
// written. The relations in it are left out, unless parsed is set. Then those parsed from SQL are
// written in full, and the others by ID.
//
// Local rows and functions are written by address, so the text only holds while the node is alive.
func WriteStructure(w io.Writer, node any, parsed bool) {
	s := structureWriter{parsed: parsed}
	s.write(reflect.ValueOf(node))
	_, _ = w.Write(s.text) // hashes and builders do not fail
}

// SameSQL reports whether two relations are the same node, or the same text parsed twice.
func SameSQL(a, b Relation) bool {
	var x, y strings.Builder
	WriteStructure(&x, []Relation{a}, true)
	WriteStructure(&y, []Relation{b}, true)
	return x.String() == y.String()
}

type structureWriter struct {
	text   []byte
	parsed bool
}

var (
	relationType  = reflect.TypeFor[Relation]()
	skippedTypes  = []reflect.Type{reflect.TypeFor[Node](), reflect.TypeFor[Origin](), reflect.TypeFor[Pin]()}
	identityTypes = []reflect.Type{reflect.TypeFor[*vector.Batch](), reflect.TypeFor[*spool.Rows](),
		reflect.TypeFor[*Function](), reflect.TypeFor[*transform.Func]()}
)

// write avoids fmt for the usual kinds, since every query of a session with a cache pays for it.
func (w *structureWriter) write(v reflect.Value) {
	if !v.IsValid() || slices.Contains(skippedTypes, v.Type()) || v.Type() == relationType && !w.parsed {
		w.text = append(w.text, '-')
		return
	}
	w.text = append(append(w.text, v.Type().String()...), '(')
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface:
		if slices.Contains(identityTypes, v.Type()) {
			w.text = strconv.AppendUint(w.text, uint64(v.Pointer()), 10)
		} else if v.Type() == relationType && !v.IsNil() && v.Interface().(Relation).PlanID() != 0 {
			w.text = strconv.AppendInt(w.text, v.Interface().(Relation).PlanID(), 10)
		} else {
			w.write(v.Elem())
		}
	case reflect.Struct:
		for i := range v.NumField() {
			w.write(v.Field(i))
		}
	case reflect.Slice:
		for i := range v.Len() {
			w.write(v.Index(i))
		}
	case reflect.Map:
		keys := v.MapKeys()
		slices.SortFunc(keys, func(a, b reflect.Value) int { return strings.Compare(a.String(), b.String()) })
		for _, key := range keys {
			w.write(key)
			w.write(v.MapIndex(key))
		}
	case reflect.String:
		w.text = append(append(strconv.AppendInt(w.text, int64(v.Len()), 10), ':'), v.String()...)
	case reflect.Bool:
		w.text = strconv.AppendBool(w.text, v.Bool())
	case reflect.Int, reflect.Int32, reflect.Int64:
		w.text = strconv.AppendInt(w.text, v.Int(), 10)
	case reflect.Uint8:
		w.text = strconv.AppendUint(w.text, v.Uint(), 10)
	default:
		w.text = fmt.Appendf(w.text, "%#v", v)
	}
	w.text = append(w.text, ')')
}
