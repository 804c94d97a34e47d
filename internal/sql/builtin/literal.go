package builtin

import (
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/iskra-data/iskra/internal/kernel/cast"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

// LiteralText returns a literal as it shows in a column's name, with timestamps in zone.
func LiteralText(t types.Type, value any, zone *time.Location) string {
	if value != nil && (t == types.String || coerce.IsNumeric(t)) {
		return cast.Style{Scientific: true}.Text(t, value)
	}
	if value == nil {
		return "NULL"
	}
	return LiteralSQL(t, value, zone)
}

var (
	literalSuffixes = map[types.Type]string{types.Byte: "Y", types.Short: "S", types.Long: "L", types.Double: "D"}
	literalEscapes  = strings.NewReplacer(`\`, `\\`, `'`, `\'`)
)

// LiteralSQL returns a literal as SQL that reads back with the same type.
func LiteralSQL(t types.Type, value any, zone *time.Location) string {
	switch {
	case value == nil && t == types.Void:
		return "NULL"
	case value == nil:
		return "CAST(NULL AS " + types.SQL(t) + ")"
	case coerce.IsNested(t):
		return nestedLiteralSQL(t, value, zone)
	case t == types.Binary:
		return fmt.Sprintf("X'%X'", value)
	case t == types.Variant:
		return "PARSE_JSON(" + LiteralSQL(types.String, cast.Style{}.Text(t, value), zone) + ")"
	case coerce.Is[types.Time](t):
		return "TIME '" + cast.Style{}.Text(t, value) + "'"
	}
	text := cast.Style{Zone: zone, Scientific: true}.Text(t, value)
	switch f, _ := value.(float64); {
	case t == types.String:
		return "'" + literalEscapes.Replace(text) + "'"
	case t == types.Float || math.IsNaN(f) || math.IsInf(f, 0):
		return "CAST('" + text + "' AS " + types.SQL(t) + ")"
	case coerce.IsDatetime(t) || t == types.CalendarInterval:
		return types.SQL(t) + " '" + text + "'"
	case coerce.Is[types.Decimal](t):
		return text + "BD"
	}
	return text + literalSuffixes[t]
}

func nestedLiteralSQL(t types.Type, value any, zone *time.Location) string {
	var name string
	var parts []string
	add := func(t types.Type, value any) { parts = append(parts, LiteralSQL(t, value, zone)) }
	switch t := t.(type) {
	case *types.Array:
		name = "ARRAY"
		for _, element := range value.([]any) {
			add(t.Elem, element)
		}
	case *types.Map:
		name = "MAP"
		entries := value.(vector.Map)
		for i, key := range entries.Keys {
			add(t.Key, key)
			add(t.Value, entries.Values[i])
		}
	case *types.Struct:
		name = "NAMED_STRUCT"
		for i, field := range value.([]any) {
			add(types.String, t.Fields[i].Name)
			add(t.Fields[i].Type, field)
		}
	default:
	}
	return name + "(" + strings.Join(parts, ", ") + ")"
}
