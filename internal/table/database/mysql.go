package database

import (
	"cmp"
	"database/sql"
	"reflect"
	"strings"
	"unicode/utf8"

	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

// mysql is also MariaDB's.
var mysql = dialect{name: "MySQL", quote: "`", column: mysqlColumn, typeName: func(t types.Type) string {
	// Spark's own TIMESTAMP, DATETIME and BLOB would drop fractions of a second, and refuse more than 64 KiB.
	return cmp.Or(map[types.Type]string{types.Boolean: "BIT(1)", types.Byte: "TINYINT", types.Float: "FLOAT", types.String: "LONGTEXT",
		types.Binary: "LONGBLOB", types.Timestamp: "TIMESTAMP(6)", types.TimestampNTZ: "DATETIME(6)"}[t], standardTypeName(t))
}}

var mysqlNumbers = map[string]types.Type{"tinyint": types.Byte, "unsigned tinyint": types.Short, "smallint": types.Short,
	"unsigned smallint": types.Int, "mediumint": types.Int, "unsigned mediumint": types.Int, "int": types.Int, "unsigned int": types.Long,
	"bigint": types.Long, "unsigned bigint": types.Decimal{Precision: 20}, "double": types.Double}

const zeroDate = "0000-00-00"

func mysqlColumn(d *Database, c Described) column {
	switch {
	case c.Type == "tinyint" && c.Size == 1 && !d.is("tinyInt1isBit", "false"):
		return d.plain(types.Boolean, never)
	case mysqlNumbers[c.Type] != nil:
		return d.plain(mysqlNumbers[c.Type], exactly)
	case c.Type == "bit" && c.Size == 1:
		return column{Type: types.Boolean, parse: storing(func(b string) (bool, bool) { return b != "\x00" && b != "0", true })}
	case c.Type == "bit" || c.Type == "geometry" || c.Type == "vector" ||
		strings.HasSuffix(c.Type, "blob") || strings.HasSuffix(c.Type, "binary"):
		return d.plain(types.Binary, never)
	}
	switch c.Type {
	case "unsigned float":
		return d.plain(types.Double, never)
	case "float":
		return d.plain(types.Float, never)
	case "decimal":
		return d.decimal(c.Size, c.Scale)
	case "char":
		// Spark pads what the server has trimmed. The length is in bytes, four for a character.
		return column{Type: types.String, parse: func(v *vector.Vector, row int, text string) bool {
			return parseString(v, row, text+strings.Repeat(" ", max(0, c.Size/4-utf8.RuneCountInString(text))))
		}}
	case "varchar", "tinytext", "text", "mediumtext", "longtext":
		return d.plain(types.String, ifEqual)
	case "year":
		if d.is("yearIsDateType", "false") {
			return d.plain(types.Short, never)
		}
		return d.plain(types.Date, never)
	case "time":
		return d.timeOfDay(d.clock())
	case "date":
		return d.withZeroDates(d.plain(types.Date, exactly))
	case "datetime":
		return d.withZeroDates(d.plain(d.clock(), withinDays))
	case "timestamp":
		// As a number it does not depend on the connection's time zone.
		read := d.plain(types.Timestamp, withinDays)
		read.expr = "DATE_ADD(CAST('1970-01-01' AS DATETIME(6)), INTERVAL NULLIF(UNIX_TIMESTAMP($), 0) * 1000000 MICROSECOND)"
		read.parse, read.zeroIsUnset = textParser(types.TimestampNTZ, nil), true
		return read
	}
	return d.plain(types.String, never)
}

func (d *Database) withZeroDates(c column) column {
	parse := c.parse
	c.zeroIsUnset = true
	if d.is("zeroDateTimeBehavior", "convertToNull") || d.is("zeroDateTimeBehavior", "CONVERT_TO_NULL") {
		c.parse = func(v *vector.Vector, row int, text string) bool {
			if strings.HasPrefix(text, zeroDate) {
				v.SetNull(row)
				return true
			}
			return parse(v, row, text)
		}
	}
	return c
}

// describeMySQL adds what the server has sent of a column, and the usual driver keeps to itself. The length tells BIT(1) and
// TINYINT(1), which are booleans, from the wider ones.
func describeMySQL(d *Described, rows *sql.Rows, column int) {
	const unsigned = 32
	if d.Type == "float" && mysqlField(rows, column, "flags")&unsigned != 0 {
		d.Type = "unsigned float"
	} else if d.Size == 0 {
		d.Size = mysqlField(rows, column, "length")
	}
}

func mysqlField(rows *sql.Rows, column int, name string) int {
	v := reflect.ValueOf(rows)
	for _, field := range []string{"rowsi", "rs", "columns", name} {
		for v.Kind() == reflect.Pointer || v.Kind() == reflect.Interface {
			v = v.Elem()
		}
		if v.Kind() == reflect.Slice {
			v = v.Index(column)
		}
		if v.Kind() != reflect.Struct {
			return 0
		}
		v = v.FieldByName(field)
	}
	if !v.CanUint() {
		return 0
	}
	return int(v.Uint())
}
