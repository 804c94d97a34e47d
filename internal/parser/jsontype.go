package parser

import (
	"encoding/json"
	"strings"

	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// TypeOrJSON is Type that also takes Spark's JSON form of a type, which is how PySpark sends a schema.
func TypeOrJSON(text string) (types.Type, error) {
	var tree any
	if start := strings.TrimSpace(text); !strings.HasPrefix(start, "{") || json.Unmarshal([]byte(text), &tree) != nil {
		return Type(text)
	}
	return typeFromJSON(tree, 0)
}

const maxJSONTypeDepth = 200

func typeFromJSON(tree any, depth int) (types.Type, error) {
	if name, ok := tree.(string); ok {
		return Type(name)
	}
	if depth > maxJSONTypeDepth {
		return nil, sparkerr.Unsupported("a type that is nested more than %d deep", maxJSONTypeDepth)
	}
	object, _ := tree.(map[string]any)
	switch object["type"] {
	case "array":
		elem, err := typeFromJSON(object["elementType"], depth+1)
		return &types.Array{Elem: elem, ContainsNull: object["containsNull"] != false}, err
	case "map":
		key, err := typeFromJSON(object["keyType"], depth+1)
		if err != nil {
			return nil, err
		}
		value, err := typeFromJSON(object["valueType"], depth+1)
		return &types.Map{Key: key, Value: value, ValueContainsNull: object["valueContainsNull"] != false}, err
	case "struct":
		if fields, ok := object["fields"].([]any); ok {
			return structFromJSON(fields, depth)
		}
	case "udt":
		return nil, sparkerr.Unsupported("user-defined types")
	}
	return nil, invalidJSONType(tree)
}

func structFromJSON(fields []any, depth int) (types.Type, error) {
	result := new(types.Struct)
	for _, tree := range fields {
		field, _ := tree.(map[string]any)
		name, ok := field["name"].(string)
		if !ok {
			return nil, invalidJSONType(tree)
		}
		if metadata, _ := field["metadata"].(map[string]any); metadata["__COLLATIONS"] != nil {
			return nil, sparkerr.Unsupported("collations")
		}
		t, err := typeFromJSON(field["type"], depth+1)
		if err != nil {
			return nil, err
		}
		result.Fields = append(result.Fields, types.Field{Name: name, Type: t, Nullable: field["nullable"] != false})
	}
	return result, nil
}

func invalidJSONType(tree any) error {
	text, _ := json.Marshal(tree) // it was read from JSON
	return sparkerr.New("INVALID_JSON_DATA_TYPE", "%.200s is not the JSON form of a type.", text)
}

// jsonNames has the types whose names in Spark's JSON are not their short spellings.
var jsonNames = map[types.Type]string{types.Byte: "byte", types.Short: "short", types.Int: "integer", types.Long: "long"}

// TypeJSON returns Spark's JSON form of a type.
func TypeJSON(t types.Type) string {
	text, _ := json.Marshal(typeToJSON(t))
	return string(text)
}

func typeToJSON(t types.Type) any {
	type object = map[string]any
	switch t := t.(type) {
	case *types.Array:
		return object{"type": "array", "elementType": typeToJSON(t.Elem), "containsNull": t.ContainsNull}
	case *types.Map:
		return object{"type": "map", "keyType": typeToJSON(t.Key), "valueType": typeToJSON(t.Value), "valueContainsNull": t.ValueContainsNull}
	case *types.Struct:
		fields := make([]any, len(t.Fields))
		for i, f := range t.Fields {
			fields[i] = object{"name": f.Name, "type": typeToJSON(f.Type), "nullable": f.Nullable, "metadata": object{}}
		}
		return object{"type": "struct", "fields": fields}
	}
	if name, ok := jsonNames[t]; ok {
		return name
	}
	return t.String()
}
