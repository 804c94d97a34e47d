package database

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/iskra-data/iskra/internal/kernel/datetime"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

// In SQLite a declared type is only a preference. A value that does not fit it is an error when it is read.
var sqlite = dialect{name: "SQLite", quote: `"`, column: sqliteColumn, refine: refineSQLite, typeName: func(t types.Type) string {
	if d, ok := t.(types.Decimal); ok && d.Precision > 15 {
		// Without TEXT in the name of its type, a column keeps such a number as a double.
		return fmt.Sprintf("DECIMAL_TEXT(%d,%d)", d.Precision, d.Scale)
	}
	return standardTypeName(t)
}}

var sqliteDecimal = regexp.MustCompile(`^(?:decimal|numeric|decimal_text) *\( *(\d+) *(?:, *(\d+) *)?\)$`)

func sqliteColumn(d *Database, c Described) (read column) {
	has := func(part string) bool { return strings.Contains(c.Type, part) }
	switch digits := sqliteDecimal.FindStringSubmatch(c.Type); {
	case digits != nil:
		precision, _ := strconv.Atoi(digits[1])
		scale, _ := strconv.Atoi(digits[2])
		read = d.plain(d.decimal(precision, scale).Type, never)
	case has("int"):
		read = d.plain(types.Long, exactly)
	case has("char"), has("clob"), has("text"):
		read = d.plain(types.String, byBytes)
	case has("real"), has("floa"), has("doub"): //nolint:misspell // SQLite's own rule
		read = d.plain(types.Double, exactly)
	case has("blob"):
		read = d.plain(types.Binary, never)
	case has("bool"), c.Type == "bit", c.Type == "bit(1)":
		read = d.plain(types.Boolean, never)
	case c.Type == "date":
		read = d.withMillis(types.Date)
	case has("datetime"), has("timestamp"):
		read = d.withMillis(d.clock())
	}
	// With a plus, the column has no declared type by which the driver would convert its values.
	read.expr, read.refusesBytes = "+$", read.Type != types.Binary
	return read
}

// withMillis also takes a number of milliseconds since 1970, which is how Java programs store a date or a timestamp.
func (d *Database) withMillis(t types.Type) column {
	parse := textParser(t, d.zone)
	return column{Type: t, parse: func(v *vector.Vector, row int, text string) bool {
		if millis, err := strconv.ParseInt(text, 10, 64); err == nil {
			// So small a number more likely counts seconds, or days.
			if -1e11 < millis && millis < 1e11 {
				return false
			}
			text = time.UnixMilli(millis).In(d.zone).Format("2006-01-02 15:04:05.000Z07:00")
		}
		return datetime.IsDate(text[:min(len(text), len(time.DateOnly))]) && parse(v, row, text)
	}}
}

// refineSQLite gives the columns that have no declared type, such as sums, the one that holds all their values.
func refineSQLite(s *session, from source, columns []column) error {
	var encoding string
	if err := s.QueryRowContext(s.ctx, "PRAGMA encoding").Scan(&encoding); err != nil {
		return err
	}
	var items []string
	var found []any
	kinds := make([]string, len(columns))
	for i, c := range columns {
		if c.compares == byBytes && encoding != "UTF-8" {
			columns[i].compares = ifEqual
		} else if c.Type == nil {
			items = append(items, "coalesce(group_concat(DISTINCT typeof("+s.quoted(c.Name)+")), '')")
			found = append(found, &kinds[i])
		}
	}
	if items == nil {
		return nil
	}
	if err := s.QueryRowContext(s.ctx, from.selecting(strings.Join(items, ", ")), from.args...).Scan(found...); err != nil {
		return err
	}
	for i, c := range columns {
		if c.Type != nil {
			continue
		}
		widest := "text"
		for _, kind := range []string{"integer", "real", "text", "blob"} {
			if strings.Contains(kinds[i], kind) {
				widest = kind
			}
		}
		columns[i] = sqliteColumn(s.Database, Described{Type: widest})
		columns[i].Described, columns[i].compares = c.Described, never
	}
	return nil
}
