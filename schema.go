package iskra

import (
	"github.com/iskra-data/iskra/internal/sql/parser"
	"github.com/iskra-data/iskra/types"
)

// ParseSchema reads a schema in DDL, such as "id BIGINT NOT NULL, tags ARRAY<STRING>".
func ParseSchema(ddl string) (*types.Struct, error) { return parser.Schema(ddl) }

// ParseType reads a type in DDL, such as "map<string, decimal(10,2)>".
func ParseType(ddl string) (types.Type, error) { return parser.Type(ddl) }
