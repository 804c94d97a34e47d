package database

import (
	"math"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/iskra-data/iskra/internal/kernel/cast"
	"github.com/iskra-data/iskra/internal/kernel/datetime"
	"github.com/iskra-data/iskra/internal/table"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

// This file pushes filters down. The query applies them again, so a condition may let too many rows through, but never too few.

// comparison says how far a database's comparisons of a column agree with Spark's.
type comparison uint8

const (
	never comparison = iota
	exactly
	// byBytes is exact under the collation that compares bytes.
	byBytes
	// ifEqual is for text whose collation may take more strings for equal, and order them in any way.
	ifEqual
	// withinDays is for a clock's reading in a zone whose offset is not known.
	withinDays
)

// maxValues keeps a list within every database's limit on parameters.
const maxValues = 500

type where struct {
	*Database
	conditions []string
	args       []any
}

func (w *where) add(c column, p table.Predicate) {
	name := w.quoted(c.Name)
	switch {
	case c.compares == never || len(w.args)+len(p.Values) > maxValues:
	case p.Op == table.IsNull && w.dialect == &mysql && c.zeroIsUnset:
		// A zero date may be read as null.
	case p.Op == table.IsNull || p.Op == table.IsNotNull:
		w.conditions = append(w.conditions, name+" "+p.Op.String())
	case len(p.Values) == 0 || slices.ContainsFunc(p.Values, func(value any) bool { return !w.isOrdinary(c, value) }):
	case c.compares == withinDays:
		const slack = 48 * int64(time.Hour/time.Microsecond)
		order := func(a, b any) int { order, _ := table.Compare(a, b); return order }
		if p.Op != table.Less && p.Op != table.LessOrEqual {
			w.compare(name, ">=", c, slices.MinFunc(p.Values, order).(int64)-slack)
		}
		if p.Op != table.Greater && p.Op != table.GreaterOrEqual {
			w.compare(name, "<=", c, slices.MaxFunc(p.Values, order).(int64)+slack)
		}
	case p.Op == table.In:
		w.compare(name, "IN", c, p.Values...)
	case c.compares == byBytes && w.dialect == &postgres:
		w.compare(name+` COLLATE "C"`, p.Op.String(), c, p.Values...)
	case c.compares == byBytes:
		w.compare(name+" COLLATE BINARY", p.Op.String(), c, p.Values...)
	case c.compares == exactly:
		w.compare(name, p.Op.String(), c, p.Values...)
	}
}

// isOrdinary reports whether the database takes a value as Spark does.
func (w *where) isOrdinary(c column, value any) bool {
	const firstDay, lastDay = -354000, 2932000 // in the years 1000 and 9997, well within what infinities are read as
	switch v := value.(type) {
	case string:
		// A column's character set may lack anything but ASCII, and then the comparison fails.
		isASCII := !strings.ContainsFunc(v, func(r rune) bool { return r >= utf8.RuneSelf })
		return !strings.Contains(v, "\x00") && (isASCII || c.compares == byBytes)
	case float64:
		return w.dialect == &postgres || !math.IsNaN(v) && !math.IsInf(v, 0)
	case int32:
		return c.Type != types.Date || firstDay < v && v < lastDay
	case int64:
		days := datetime.DateOf(v, time.UTC)
		return c.Type != types.Timestamp && c.Type != types.TimestampNTZ || firstDay < days && days < lastDay
	}
	return true
}

func (w *where) compare(name, op string, c column, values ...any) {
	markers := make([]string, len(values))
	for i, value := range values {
		markers[i] = w.parameter(len(w.args) + 1)
		switch v := value.(type) {
		case int8, int16, int32, int64:
			if c.Type == types.Date || c.Type == types.Timestamp || c.Type == types.TimestampNTZ {
				value = cast.Style{Zone: time.UTC}.Text(c.Type, v)
			} else if w.dialect == &postgres {
				markers[i] += "::bigint"
			}
			if c.zoned {
				value = value.(string) + "Z"
			}
		case vector.Int128:
			value = v.Text(c.Type.(types.Decimal).Scale)
			if w.dialect == &mysql {
				// A string would be compared as a double.
				markers[i] = "CAST(? AS " + types.SQL(c.Type) + ")"
			}
		}
		w.args = append(w.args, value)
	}
	w.conditions = append(w.conditions, name+" "+op+" ("+strings.Join(markers, ", ")+")")
}
