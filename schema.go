package iskra

import (
	"github.com/iskra-data/iskra/internal/handle"
	"github.com/iskra-data/iskra/internal/parser"
	"github.com/iskra-data/iskra/types"
)

// ParseSchema reads a schema in DDL, such as "id BIGINT NOT NULL, tags ARRAY<STRING>".
func ParseSchema(ddl string) (*types.Struct, error) { return parser.Schema(ddl) }

// ParseType reads a type in DDL, such as "map<string, decimal(10,2)>".
func ParseType(ddl string) (types.Type, error) { return parser.Type(ddl) }

// maxTypeDepth stops a type that contains itself.
const maxTypeDepth = 200

// checkType refuses a type that the user put together wrongly.
func checkType(t types.Type, depth int) error {
	var valid bool
	var parts []types.Type
	switch t := t.(type) {
	case types.Atomic:
		valid = t <= types.CalendarInterval
	case types.Decimal:
		valid = 0 <= t.Scale && max(1, t.Scale) <= t.Precision && t.Precision <= types.MaxPrecision
	case types.YearMonthInterval:
		valid = t.Start <= t.End && t.End <= types.Month
	case types.DayTimeInterval:
		valid = types.Day <= t.Start && t.Start <= t.End && t.End <= types.Second
	case *types.Array:
		if valid = t != nil; valid {
			parts = append(parts, t.Elem)
		}
	case *types.Map:
		if valid = t != nil; valid {
			parts = append(parts, t.Key, t.Value)
		}
	case *types.Struct:
		if valid = t != nil; valid {
			for _, f := range t.Fields {
				parts = append(parts, f.Type)
			}
		}
	}
	switch {
	case !valid:
		return handle.Misuse("%#v is not a valid type.", t)
	case depth > maxTypeDepth:
		return handle.Misuse("A type is nested more than %d levels deep.", maxTypeDepth)
	}
	for _, part := range parts {
		if err := checkType(part, depth+1); err != nil {
			return err
		}
	}
	return nil
}
