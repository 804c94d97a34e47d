package parquet

import (
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/sql/parser"
	"github.com/iskra-data/iskra/types"
)

// schemaJSON returns Spark's JSON for a schema, with everything nullable, as files are read.
func schemaJSON(schema *types.Struct) string { return parser.TypeJSON(coerce.AsNullable(schema)) }

// parseSchemaJSON is the inverse of schemaJSON. It reports false for a schema with a type that iskra lacks.
func parseSchemaJSON(text string) (*types.Struct, bool) {
	t, err := parser.TypeOrJSON(text)
	if _, ok := t.(*types.Struct); !ok || err != nil {
		return nil, false
	}
	return coerce.AsNullable(t).(*types.Struct), true
}
