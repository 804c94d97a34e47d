package analyzer

import (
	"crypto/sha256"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"

	"github.com/iskra-data/iskra/internal/conf"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/vector"
)

// Fingerprint is equal for plans of the same structure, over the same views, files and settings.
type Fingerprint [sha256.Size]byte

// fingerprinter holds what the analysis of one node has read.
type fingerprinter struct {
	inputs []Fingerprint
	// others holds what the node's own fields do not show, such as its files and parameter values.
	others []any
}

func (a *analyzer) dependsOn(value any) {
	if a.prints != nil {
		a.prints.others = append(a.prints.others, value)
	}
}

func (f *fingerprinter) sum(rel plan.Relation, c *conf.Query) Fingerprint {
	switch rel.(type) {
	case *plan.Table, *plan.WithViews, *plan.SQL, *plan.InStatement:
		// These only name their input, so that caching a view also serves its DataFrame.
		if len(f.inputs) == 1 {
			return f.inputs[0]
		}
	}
	h := sha256.New()
	fmt.Fprint(h, f.inputs, c.ANSI, c.Zone.String(), c.CaseSensitive)
	writeValue(h, reflect.ValueOf(rel).Elem())
	writeValue(h, reflect.ValueOf(f.others))
	return Fingerprint(h.Sum(nil))
}

var (
	relationType = reflect.TypeFor[plan.Relation]()
	skippedTypes = []reflect.Type{reflect.TypeFor[plan.Node](), reflect.TypeFor[plan.Origin](), reflect.TypeFor[plan.Pin](), relationType}
	// The cache keeps its plans alive, so these addresses are not reused while they can match.
	identityTypes = []reflect.Type{reflect.TypeFor[*vector.Batch](), reflect.TypeFor[*plan.Function]()}
)

func writeValue(w io.Writer, v reflect.Value) {
	if !v.IsValid() || slices.Contains(skippedTypes, v.Type()) {
		fmt.Fprint(w, "-")
		return
	}
	fmt.Fprint(w, v.Type(), "(")
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface:
		if slices.Contains(identityTypes, v.Type()) {
			fmt.Fprint(w, v.Pointer())
		} else {
			writeValue(w, v.Elem())
		}
	case reflect.Struct:
		for i := range v.NumField() {
			writeValue(w, v.Field(i))
		}
	case reflect.Slice:
		for i := range v.Len() {
			writeValue(w, v.Index(i))
		}
	case reflect.Map:
		keys := v.MapKeys()
		slices.SortFunc(keys, func(a, b reflect.Value) int { return strings.Compare(a.String(), b.String()) })
		for _, key := range keys {
			writeValue(w, key)
			writeValue(w, v.MapIndex(key))
		}
	default:
		fmt.Fprintf(w, "%#v", v)
	}
	fmt.Fprint(w, ")")
}
