package plan

import (
	"iter"
	"reflect"
	"slices"
)

// Walk yields each Relation and each Expr in a plan, parents first. A node that is shared comes once.
// It enters subqueries and parameters, but does not parse SQL text.
func Walk(root Statement) iter.Seq[Statement] {
	return func(yield func(Statement) bool) {
		w := walker{yield: yield, seen: map[Statement]bool{}}
		w.walk(reflect.ValueOf(root))
	}
}

type walker struct {
	yield func(Statement) bool
	seen  map[Statement]bool
}

var planPackage = reflect.TypeFor[Node]().PkgPath()

// walk reports whether to go on. It uses reflection so that it cannot miss a new field.
func (w *walker) walk(v reflect.Value) bool {
	switch v.Kind() {
	case reflect.Interface:
		return w.walk(v.Elem())
	case reflect.Pointer:
		if v.IsNil() {
			return true
		}
		if node, ok := v.Interface().(Statement); ok {
			if w.seen[node] {
				return true
			}
			w.seen[node] = true
			if !w.yield(node) {
				return false
			}
			if _, isLiteral := node.(*Literal); isLiteral {
				return true // its value can be megabytes
			}
		}
		return w.walk(v.Elem())
	case reflect.Struct:
		if v.Type().PkgPath() != planPackage || slices.Contains(skippedTypes, v.Type()) {
			return true
		}
		for i := range v.NumField() {
			if !w.walk(v.Field(i)) {
				return false
			}
		}
	case reflect.Slice, reflect.Map:
		for _, element := range v.Seq2() {
			if !w.walk(element) {
				return false
			}
		}
	}
	return true
}
