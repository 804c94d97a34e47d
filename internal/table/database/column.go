package database

import (
	"math"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/iskra-data/iskra/internal/kernel/cast"
	"github.com/iskra-data/iskra/internal/kernel/datetime"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// column is how one of a database's columns becomes one of Spark's.
type column struct {
	Described
	Type types.Type
	// expr, if set, is selected in the column's place. A dollar sign stands for its name.
	expr          string
	parse, binary parseFunc
	compares      comparison
	// zoned says that a time.Time from the driver is an instant, and not a clock's reading.
	zoned bool
	// refusesBytes is for a column of text that could hold a blob, and zeroIsUnset for MySQL's 0000-00-00.
	refusesBytes, zeroIsUnset bool
}

// parseFunc stores a value, and reports whether it fits. It keeps no part of text.
type parseFunc func(v *vector.Vector, row int, text string) bool

func (c *column) store(v *vector.Vector, row int, value []byte, binary bool) error {
	parse := c.parse
	if binary && c.binary != nil {
		parse = c.binary
	}
	if value == nil {
		v.SetNull(row)
	} else if !parse(v, row, vector.AsString(value)) {
		return c.misfit(value)
	}
	return nil
}

func (c *column) misfit(value []byte) error {
	return sparkerr.New("CAST_INVALID_INPUT", "The column `%s`, which is read as %s, has the value %.60q. "+
		"Cast it in a query, or give it another type with the option customSchema.", c.Name, types.SQL(c.Type), value)
}

// plain returns the column whose text is Spark's own.
func (d *Database) plain(t types.Type, compares comparison) column {
	return column{Type: t, parse: textParser(t, d.zone), compares: compares}
}

// clock returns the type of a timestamp that has no zone.
func (d *Database) clock() types.Type {
	if d.is("preferTimestampNTZ", "true") {
		return types.TimestampNTZ
	}
	return types.Timestamp
}

// decimal follows Spark, which gives up digits after the point for those before it.
func (d *Database) decimal(precision, scale int) column {
	t := types.Decimal{Precision: max(precision, scale), Scale: scale}
	if scale < 0 {
		t = types.Decimal{Precision: precision - scale}
	}
	switch excess := t.Precision - types.MaxPrecision; {
	case precision == 0:
		return d.plain(types.Decimal{Precision: 38, Scale: 18}, never)
	case excess > 0:
		return d.plain(types.Decimal{Precision: 38, Scale: max(0, t.Scale-excess)}, never)
	}
	return d.plain(t, exactly)
}

// timeOfDay is a timestamp on the first day of 1970. As in Spark, it has only milliseconds.
func (d *Database) timeOfDay(t types.Type) column {
	parse := textParser(t, d.zone)
	return column{Type: t, parse: func(v *vector.Vector, row int, text string) bool {
		ok := parse(v, row, "1970-01-01 "+text)
		vector.Output[int64](v)[row] = datetime.FloorDiv(vector.Output[int64](v)[row], 1000) * 1000
		return ok
	}}
}

func storing[T vector.Scalar](parse func(string) (T, bool)) parseFunc {
	return func(v *vector.Vector, row int, text string) (ok bool) {
		vector.Output[T](v)[row], ok = parse(text)
		return ok
	}
}

func integerParser[T int8 | int16 | int32 | int64]() parseFunc {
	return storing(func(text string) (T, bool) {
		n, err := strconv.ParseInt(text, 10, 64)
		return T(n), err == nil && int64(T(n)) == n
	})
}

func floatParser[T float32 | float64](bits int) parseFunc {
	return storing(func(text string) (T, bool) {
		f, err := strconv.ParseFloat(text, bits)
		return T(f), err == nil
	})
}

func parseString(v *vector.Vector, row int, text string) bool {
	v.SetString(row, text)
	return v.Type == types.Binary || utf8.ValidString(text)
}

// textParser returns nil for a type that has no text.
func textParser(t types.Type, zone *time.Location) parseFunc {
	if d, ok := t.(types.Decimal); ok {
		return decimalParser(d)
	}
	return map[types.Type]parseFunc{
		types.String: parseString, types.Binary: parseString,
		types.Byte: integerParser[int8](), types.Short: integerParser[int16](), types.Int: integerParser[int32](),
		types.Long: integerParser[int64](), types.Float: floatParser[float32](32), types.Double: floatParser[float64](64),
		types.Boolean: storing(func(text string) (bool, bool) {
			n, err := strconv.ParseInt(text, 10, 64)
			b, notWord := strconv.ParseBool(text)
			return b || n != 0, err == nil || notWord == nil
		}),
		types.Date:         storing(func(text string) (int32, bool) { return datetime.ParseDate(inISOYears(text)) }),
		types.TimestampNTZ: storing(func(text string) (int64, bool) { return datetime.ParseTimestampNTZ(inISOYears(text)) }),
		types.Timestamp:    storing(func(text string) (int64, bool) { return datetime.ParseTimestamp(inISOYears(text), zone) }),
	}[t]
}

// inISOYears rewrites PostgreSQL's years before Christ, and its infinities as the moments that Spark gives for them.
func inISOYears(text string) string {
	switch text {
	case "infinity":
		return "9999-12-31 23:59:59.999"
	case "-infinity":
		return "0001-01-03"
	}
	if rest, early := strings.CutSuffix(text, " BC"); early {
		digits, rest, _ := strings.Cut(rest, "-")
		year, _ := strconv.Atoi(digits)
		return "-" + strconv.Itoa(10000 + year - 1)[1:] + "-" + rest
	}
	return text
}

func decimalParser(t types.Decimal) parseFunc {
	general, limit := cast.Cast{From: types.String, To: t}, int64(math.Pow10(min(t.Precision, 18)))
	return func(v *vector.Vector, row int, text string) bool {
		// Nearly always, the text has just the type's digits after its point.
		if point := len(text) - t.Scale - 1; len(text) <= 18 && (t.Scale == 0 || point > 0 && text[point] == '.') {
			var digits [18]byte
			number := append(digits[:0], text...)
			if t.Scale > 0 {
				number = append(number[:point], number[point+1:]...)
			}
			if n, err := strconv.ParseInt(string(number), 10, 64); err == nil && -limit < n && n < limit {
				v.SetDecimal(row, vector.Int128From(n))
				return true
			}
		}
		value, err := general.Value(text)
		v.Set(row, value)
		return value != nil && err == nil
	}
}

// standard is the dialect of any other database. A column goes by the Go type that its driver gives.
var standard = dialect{name: "the database", quote: `"`, typeName: standardTypeName, column: func(d *Database, c Described) column {
	t := map[string]types.Type{"bool": types.Boolean, "int8": types.Byte, "int16": types.Short, "uint8": types.Short, "int32": types.Int,
		"uint16": types.Int, "int64": types.Long, "int": types.Long, "uint32": types.Long, "uint64": types.Long, "float32": types.Float,
		"float64": types.Double, "time.Time": types.Timestamp, "date": types.Date,
		"[]uint8": types.Binary, "sql.RawBytes": types.Binary}[c.Type]
	switch {
	case t == nil && c.Size > 0 && (c.Type == "decimal" || c.Type == "numeric" || c.Type == "number"):
		t = d.decimal(c.Size, c.Scale).Type
	case t == nil && (strings.Contains(c.Type, "datetime") || strings.Contains(c.Type, "timestamp")):
		t = types.Timestamp
	case t == nil:
		t = types.String
	}
	read := d.plain(t, never)
	read.zoned = t == types.Timestamp
	return read
}}

func standardTypeName(t types.Type) string {
	if d, ok := t.(types.Decimal); ok {
		return types.SQL(d)
	}
	return map[types.Type]string{types.Boolean: "BOOLEAN", types.Byte: "SMALLINT", types.Short: "SMALLINT", types.Int: "INTEGER",
		types.Long: "BIGINT", types.Float: "REAL", types.Double: "DOUBLE PRECISION", types.String: "TEXT", types.Binary: "BLOB",
		types.Date: "DATE", types.Timestamp: "TIMESTAMP", types.TimestampNTZ: "TIMESTAMP"}[t]
}
