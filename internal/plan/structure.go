package plan

import (
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"

	"github.com/iskra-data/iskra/internal/transform"
	"github.com/iskra-data/iskra/internal/vector"
)

// WriteStructure writes all that a node, or a list of values, means: not its ID, nor where it was
// written. The relations in it are left out, unless parsed is set. Then those parsed from SQL are
// written in full, and the others by ID.
//
// Local rows and functions are written by address, so the text only holds while the node is alive.
func WriteStructure(w io.Writer, node any, parsed bool) {
	structureWriter{w, parsed}.write(reflect.ValueOf(node))
}

// SameSQL reports whether two relations are the same node, or the same text parsed twice.
func SameSQL(a, b Relation) bool {
	var x, y strings.Builder
	WriteStructure(&x, []Relation{a}, true)
	WriteStructure(&y, []Relation{b}, true)
	return x.String() == y.String()
}

type structureWriter struct {
	io.Writer
	parsed bool
}

var (
	relationType  = reflect.TypeFor[Relation]()
	skippedTypes  = []reflect.Type{reflect.TypeFor[Node](), reflect.TypeFor[Origin](), reflect.TypeFor[Pin]()}
	identityTypes = []reflect.Type{reflect.TypeFor[*vector.Batch](), reflect.TypeFor[*Function](), reflect.TypeFor[*transform.Func]()}
)

func (w structureWriter) write(v reflect.Value) {
	if !v.IsValid() || slices.Contains(skippedTypes, v.Type()) || v.Type() == relationType && !w.parsed {
		fmt.Fprint(w, "-")
		return
	}
	fmt.Fprint(w, v.Type(), "(")
	defer fmt.Fprint(w, ")")
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface:
		if slices.Contains(identityTypes, v.Type()) {
			fmt.Fprint(w, v.Pointer())
		} else if v.Type() == relationType && !v.IsNil() && v.Interface().(Relation).PlanID() != 0 {
			fmt.Fprint(w, v.Interface().(Relation).PlanID())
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
	default:
		fmt.Fprintf(w, "%#v", v)
	}
}
