package stages

import (
	"fmt"
	"reflect"
	"strings"

	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/types"
)

// dump returns a parsed statement as a tree, with an expression on one line. It leaves out the fields that are zero.
func dump(statement plan.Statement) string {
	var text strings.Builder
	dumpValue(&text, reflect.ValueOf(statement), "")
	return text.String()
}

func dumpValue(text *strings.Builder, v reflect.Value, indent string) {
	if !v.IsValid() {
		return
	}
	switch node := v.Interface().(type) {
	case *plan.Attr:
		text.WriteString(plan.QuoteName(node.Parts...))
		return
	case *plan.Literal:
		fmt.Fprintf(text, "%s:%v", node.Type, node.Value)
		return
	case types.Type:
		text.WriteString(node.String())
		return
	}
	switch v.Kind() {
	case reflect.Interface, reflect.Pointer:
		dumpValue(text, v.Elem(), indent)
	case reflect.Slice:
		text.WriteString("[")
		for i := range v.Len() {
			if i > 0 {
				text.WriteString(", ")
			}
			dumpValue(text, v.Index(i), indent)
		}
		text.WriteString("]")
	case reflect.Struct:
		dumpStruct(text, v, indent)
	default:
		fmt.Fprint(text, v)
	}
}

func dumpStruct(text *strings.Builder, v reflect.Value, indent string) {
	pointer := reflect.PointerTo(v.Type())
	ownLines := pointer.Implements(reflect.TypeFor[plan.Relation]()) || pointer.Implements(reflect.TypeFor[plan.Command]())
	text.WriteString(v.Type().Name())
	separator := "("
	for _, f := range reflect.VisibleFields(v.Type()) {
		value := v.FieldByIndex(f.Index)
		if f.Anonymous || !f.IsExported() || value.IsZero() || f.Name == "SQL" || f.Name == "Offset" && f.Type.Kind() == reflect.Int {
			continue
		}
		if ownLines {
			text.WriteString("\n" + indent + "  " + f.Name + ": ")
		} else {
			text.WriteString(separator + f.Name + "=")
			separator = " "
		}
		dumpValue(text, value, indent+"  ")
	}
	if separator == " " {
		text.WriteString(")")
	}
}
