package database

import (
	"database/sql"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/iskra-data/iskra/internal/kernel/cast"
	"github.com/iskra-data/iskra/internal/kernel/datetime"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

const postgresName = "PostgreSQL"

var postgres = dialect{name: postgresName, quote: `"`, column: postgresColumn, refine: refinePostgres, typeName: postgresTypeName}

func postgresTypeName(t types.Type) string {
	if array, ok := t.(*types.Array); ok && postgresTypeName(array.Elem) != "" {
		return postgresTypeName(array.Elem) + "[]"
	} else if t == types.Binary {
		return "BYTEA"
	} else if t == types.Timestamp {
		return "TIMESTAMP WITH TIME ZONE"
	}
	return standardTypeName(t)
}

// postgresEpoch is the start of 2000, from which binary dates and timestamps count, in days.
const postgresEpoch = 10957

func postgresColumn(d *Database, c Described) column {
	withBinary := func(read column, parse parseFunc) column {
		read.binary = parse
		return read
	}
	switch c.Type {
	case "bool":
		return d.plain(types.Boolean, exactly)
	case "int2":
		return d.plain(types.Short, exactly)
	case "int4":
		return withBinary(d.plain(types.Int, exactly), storing(func(b string) (int32, bool) { return int32(bigEndian(b)), true }))
	case "int8":
		return withBinary(d.plain(types.Long, exactly), storing(func(b string) (int64, bool) { return int64(bigEndian(b)), true }))
	case "oid":
		return d.plain(types.Decimal{Precision: 20}, never)
	case "float4":
		return withBinary(d.plain(types.Float, exactly),
			storing(func(b string) (float32, bool) { return math.Float32frombits(uint32(bigEndian(b))), true }))
	case "float8":
		return withBinary(d.plain(types.Double, exactly),
			storing(func(b string) (float64, bool) { return math.Float64frombits(bigEndian(b)), true }))
	case "numeric":
		return d.decimal(c.Size, c.Scale)
	case "text", "varchar":
		return d.plain(types.String, byBytes)
	case "bytea":
		return withBinary(d.plain(types.Binary, never), parseString)
	case "bit":
		if c.Size == 1 {
			return d.plain(types.Boolean, never)
		}
		return d.plain(types.Binary, never)
	case "date":
		read := d.plain(types.Date, exactly)
		return withBinary(read, func(v *vector.Vector, row int, b string) bool {
			days := int32(bigEndian(b))
			vector.Output[int32](v)[row] = days + postgresEpoch
			return days != math.MaxInt32 && days != math.MinInt32 || read.parse(v, row, infinity(days > 0))
		})
	case "timestamp", "timestamptz":
		return postgresTimestamp(d, c.Type == "timestamptz")
	case "time", "timetz":
		read := d.timeOfDay(map[string]types.Type{"time": d.clock(), "timetz": types.Timestamp}[c.Type])
		read.expr = "$::text" // some drivers would make a date of it
		return read
	}
	if name, isArray := strings.CutPrefix(c.Type, "_"); isArray {
		c.Type = name
		return postgresArray(d, c, 1)
	}
	return d.plain(types.String, never)
}

func bigEndian(b string) uint64 {
	if len(b) == 4 {
		return uint64(binary.BigEndian.Uint32(vector.AsBytes(b)))
	}
	return binary.BigEndian.Uint64(vector.AsBytes(b))
}

func infinity(late bool) string { return map[bool]string{true: "infinity", false: "-infinity"}[late] }

func postgresTimestamp(d *Database, zoned bool) column {
	read, local := d.plain(d.clock(), exactly), !zoned && d.clock() == types.Timestamp && !datetime.IsUTC(d.zone)
	if zoned {
		read = d.plain(types.Timestamp, exactly)
	} else if local {
		read.compares = withinDays
	}
	read.zoned = zoned
	read.binary = func(v *vector.Vector, row int, b string) bool {
		micros := int64(bigEndian(b))
		if micros == math.MaxInt64 || micros == math.MinInt64 {
			return read.parse(v, row, infinity(micros > 0))
		}
		moment := micros + postgresEpoch*int64(24*time.Hour/time.Microsecond)
		fits := moment > micros
		if local {
			moment = datetime.FromLocal(moment, d.zone)
		}
		vector.Output[int64](v)[row] = moment
		return fits
	}
	return read
}

// refinePostgres finds how deep each array is, which only its values show, and whether text is ordered as UTF-8.
func refinePostgres(s *session, from source, columns []column) error {
	var encoding string
	if err := s.QueryRowContext(s.ctx, "SHOW server_encoding").Scan(&encoding); err != nil {
		return err
	}
	for i, c := range columns {
		if c.compares == byBytes && encoding != "UTF8" {
			columns[i].compares = ifEqual
		}
		element := c.Described
		if _, isArray := c.Type.(*types.Array); !isArray {
			continue
		}
		depth, dimensions := 1, "array_ndims("+s.quoted(c.Name)+")"
		err := s.QueryRowContext(s.ctx, from.selecting(dimensions)+"WHERE "+dimensions+" > 0 LIMIT 1", from.args...).Scan(&depth)
		if err != nil && !errors.Is(err, sql.ErrNoRows) {
			return err
		}
		element.Type = element.Type[1:]
		columns[i] = postgresArray(s.Database, element, depth)
		columns[i].Described = c.Described
	}
	return nil
}

func postgresArray(d *Database, c Described, depth int) column {
	element, separator := postgresColumn(d, c), byte(',')
	respelled := func(respell func(string) string) parseFunc {
		return func(v *vector.Vector, row int, text string) bool { return parseString(v, row, respell(text)) }
	}
	switch c.Type {
	case "oid":
		element = d.plain(types.Long, never)
	case "bytea":
		element.parse = func(v *vector.Vector, row int, text string) bool {
			digits, isHex := strings.CutPrefix(text, `\x`)
			data, err := hex.DecodeString(digits)
			v.SetBytes(row, data)
			return isHex && err == nil
		}
	case "interval":
		element.parse = respelled(javaInterval)
	case "point", "line", "lseg", "box", "path", "polygon", "circle":
		element.parse = respelled(javaShape)
	}
	if c.Type == "box" {
		separator = ';'
	}
	t := element.Type
	for range depth {
		t = &types.Array{Elem: t, ContainsNull: true}
	}
	return column{Type: t, parse: func(v *vector.Vector, row int, text string) bool {
		// Bounds such as [0:1]= may come first.
		rest, ok := parseArray(v, row, text[max(0, strings.IndexByte(text, '{')):], separator, element.parse)
		return ok && rest == ""
	}}
}

// parseArray stores the array that text starts with, such as {1,NULL,"a b"}, and returns what follows it.
func parseArray(v *vector.Vector, row int, text string, separator byte, parse parseFunc) (rest string, ok bool) {
	var items []string
	depth, quoted, start := 0, false, 1
	for i := 0; i < len(text) && !ok; i++ {
		switch c := text[i]; {
		case c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == '{':
			depth++
		case depth == 1 && (c == '}' || c == separator):
			if i > start {
				items = append(items, text[start:i])
			}
			start, rest, ok = i+1, text[i+1:], c == '}'
		case c == '}':
			depth--
		}
	}
	offset, elements := v.SetList(row, len(items)), v.Children[0]
	_, nested := elements.Type.(*types.Array)
	for i, item := range items {
		switch {
		case !ok || nested != (item[0] == '{'):
			return "", false
		case nested:
			_, ok = parseArray(elements, offset+i, item, separator, parse)
		case item == "NULL":
			elements.SetNull(offset + i)
		case item[0] == '"':
			ok = parse(elements, offset+i, unescaper.Replace(item[1:len(item)-1]))
		default:
			ok = parse(elements, offset+i, item)
		}
	}
	return rest, ok
}

var (
	unescaper    = strings.NewReplacer(`\\`, `\`, `\"`, `"`)
	coordinate   = regexp.MustCompile(`-?[\d.]+(e[-+]?\d+)?`)
	intervalText = regexp.MustCompile(
		`^(?:([-+]?\d+) years? ?)?(?:([-+]?\d+) mons? ?)?(?:([-+]?\d+) days? ?)?(?:([-+]?)(\d+):(\d+):([\d.]+))?$`)
)

// javaShape and javaInterval give an array's element as Spark does, which is as PostgreSQL's Java driver prints it.
func javaShape(text string) string {
	return coordinate.ReplaceAllStringFunc(text, func(number string) string {
		f, _ := strconv.ParseFloat(number, 64)
		return cast.Style{}.Text(types.Double, f)
	})
}

func javaInterval(text string) string {
	parts := intervalText.FindStringSubmatch(text)
	if parts == nil {
		return text
	}
	whole := func(digits string) int { n, _ := strconv.Atoi(digits); return n }
	seconds, _ := strconv.ParseFloat(parts[7], 64)
	secondsText := strconv.FormatFloat(seconds, 'f', -1, 64)
	if seconds == math.Trunc(seconds) {
		secondsText += ".0"
	}
	if seconds != 0 && parts[4] == "-" {
		secondsText = "-" + secondsText
	}
	return fmt.Sprintf("%d years %d mons %d days %d hours %d mins %s secs",
		whole(parts[1]), whole(parts[2]), whole(parts[3]), whole(parts[4]+parts[5]), whole(parts[4]+parts[6]), secondsText)
}
