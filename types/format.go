package types

import (
	"fmt"
	"regexp"
	"strings"
)

// SQL returns the type as Spark SQL writes it, such as "ARRAY<BIGINT>".
func SQL(t Type) string {
	switch t := t.(type) {
	case *Array:
		return "ARRAY<" + SQL(t.Elem) + ">"
	case *Map:
		return "MAP<" + SQL(t.Key) + ", " + SQL(t.Value) + ">"
	case *Struct:
		return "STRUCT<" + strings.Join(t.declarations(": "), ", ") + ">"
	default:
	}
	return strings.ToUpper(nameOf(t))
}

// DDL returns the schema as a column list, such as "id BIGINT NOT NULL,name STRING".
func (t *Struct) DDL() string {
	parts := t.declarations(" ")
	for i, f := range t.Fields {
		if comment := f.Comment(); comment != "" {
			parts[i] += " COMMENT '" + strings.NewReplacer(`\`, `\\`, "'", `\'`).Replace(comment) + "'"
		}
	}
	return strings.Join(parts, ",")
}

var plainName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)

func (t *Struct) declarations(afterName string) []string {
	parts := make([]string, len(t.Fields))
	for i, f := range t.Fields {
		name := f.Name
		if !plainName.MatchString(name) {
			name = "`" + strings.ReplaceAll(name, "`", "``") + "`"
		}
		parts[i] = name + afterName + SQL(f.Type)
		if !f.Nullable {
			parts[i] += " NOT NULL"
		}
	}
	return parts
}

// Tree returns the schema in the layout of Spark's printSchema.
func (t *Struct) Tree() string {
	var b strings.Builder
	b.WriteString("root\n")
	writeChildren(&b, " |", t)
	return b.String()
}

func writeChildren(b *strings.Builder, indent string, t Type) {
	line := func(name string, t Type, note string) {
		fmt.Fprintf(b, "%s-- %s: %s%s\n", indent, name, treeName(t), note)
		writeChildren(b, indent+"    |", t)
	}
	switch t := t.(type) {
	case *Array:
		line("element", t.Elem, fmt.Sprintf(" (containsNull = %t)", t.ContainsNull))
	case *Map:
		line("key", t.Key, "")
		line("value", t.Value, fmt.Sprintf(" (valueContainsNull = %t)", t.ValueContainsNull))
	case *Struct:
		for _, f := range t.Fields {
			line(controlEscapes.Replace(f.Name), f.Type, fmt.Sprintf(" (nullable = %t)", f.Nullable))
		}
	default:
	}
}

var controlEscapes = strings.NewReplacer("\n", `\n`, "\r", `\r`, "\t", `\t`, "\f", `\f`, "\b", `\b`, "\v", `\v`, "\a", `\a`)

var treeNames = map[Type]string{Byte: "byte", Short: "short", Int: "integer", Long: "long"}

func treeName(t Type) string {
	switch t.(type) {
	case *Array:
		return "array"
	case *Map:
		return "map"
	case *Struct:
		return "struct"
	default:
	}
	if name, ok := treeNames[t]; ok {
		return name
	}
	return nameOf(t)
}

// nameOf is t.String, also for the missing part of a type that is not filled in.
func nameOf(t Type) string {
	if t == nil {
		return "<nil>"
	}
	return t.String()
}
