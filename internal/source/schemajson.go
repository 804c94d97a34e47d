package source

import (
	"encoding/json"

	"github.com/iskra-data/iskra/internal/coerce"
	"github.com/iskra-data/iskra/internal/parser"
	"github.com/iskra-data/iskra/types"
)

// jsonNames has the types whose names in Spark's JSON are not their short spellings.
var jsonNames = map[types.Type]string{types.Byte: "byte", types.Short: "short", types.Int: "integer", types.Long: "long"}

// schemaJSON returns Spark's JSON for a schema, with everything nullable, as files are read.
func schemaJSON(schema *types.Struct) string {
	text, _ := json.Marshal(typeToJSON(schema))
	return string(text)
}

type object = map[string]any

func typeToJSON(t types.Type) any {
	switch t := t.(type) {
	case *types.Array:
		return object{"type": "array", "elementType": typeToJSON(t.Elem), "containsNull": true}
	case *types.Map:
		return object{"type": "map", "keyType": typeToJSON(t.Key), "valueType": typeToJSON(t.Value), "valueContainsNull": true}
	case *types.Struct:
		fields := make([]any, len(t.Fields))
		for i, f := range t.Fields {
			fields[i] = object{"name": f.Name, "type": typeToJSON(f.Type), "nullable": true, "metadata": object{}}
		}
		return object{"type": "struct", "fields": fields}
	}
	if name, ok := jsonNames[t]; ok {
		return name
	}
	return t.String()
}

// parseSchemaJSON is the inverse of schemaJSON. It reports false for a schema with a type that iskra lacks.
func parseSchemaJSON(text string) (*types.Struct, bool) {
	t, err := parser.TypeOrJSON(text)
	if _, ok := t.(*types.Struct); !ok || err != nil {
		return nil, false
	}
	return coerce.AsNullable(t).(*types.Struct), true
}
