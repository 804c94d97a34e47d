package ducksql

import (
	"fmt"
	"strings"

	"github.com/iskra-data/iskra/types"
)

// storage is the one table from Spark's atomic types to DuckDB's. Both timestamps are plain
// microseconds, so DuckDB's own time zone setting never matters.
var storage = [...]string{
	types.Void: "BOOLEAN", types.Boolean: "BOOLEAN",
	types.Byte: "TINYINT", types.Short: "SMALLINT", types.Int: "INTEGER", types.Long: "BIGINT",
	types.Float: "FLOAT", types.Double: "DOUBLE", types.String: "VARCHAR", types.Binary: "BLOB",
	types.Date: "DATE", types.Timestamp: "TIMESTAMP", types.TimestampNTZ: "TIMESTAMP",
	types.CalendarInterval: "INTERVAL", types.Variant: "BLOB",
}

// TypeName returns the DuckDB type that stores t.
func TypeName(t types.Type) string { return typeName(t, ByIndex) }

func typeName(t types.Type, naming Naming) string {
	switch t := t.(type) {
	case types.Atomic:
		return storage[t]
	case types.Decimal:
		return fmt.Sprintf("DECIMAL(%d,%d)", t.Precision, t.Scale)
	case types.YearMonthInterval:
		return "INTEGER"
	case types.DayTimeInterval, types.Time:
		return "BIGINT"
	case *types.Array:
		return typeName(t.Elem, naming) + "[]"
	case *types.Map:
		return "MAP(" + typeName(t.Key, naming) + ", " + typeName(t.Value, naming) + ")"
	case *types.Struct:
		if len(t.Fields) == 0 {
			return "STRUCT"
		}
		fields := make([]string, len(t.Fields))
		for i, f := range t.Fields {
			fields[i] = typeName(f.Type, naming)
			if naming != Unnamed {
				fields[i] = pick(naming == ByIndex, FieldName(i), quote(f.Name, '"')) + " " + fields[i]
			}
		}
		return pick(naming == Unnamed, "TUPLE(", "STRUCT(") + strings.Join(fields, ", ") + ")"
	}
	panic(fmt.Sprintf("no storage for %T", t))
}

// FieldName returns the name under which a struct's field at index i is stored.
func FieldName(i int) string { return fmt.Sprintf("f%d", i) }
