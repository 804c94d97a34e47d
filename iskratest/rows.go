package iskratest

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/iskra-data/iskra/value"
)

// shownRows is the most differing rows that a diff lists.
const shownRows = 20

type row struct {
	number int
	values []any
	// shape is the row as text, but for the numbers that a tolerance applies to, which are in floats.
	shape  string
	floats []float64
}

func newRow(number int, values []any) row {
	r := row{number: number, values: values}
	r.shape = spell(values, func(f float64, bits int) string {
		if f == 0 || math.IsNaN(f) || math.IsInf(f, 0) {
			return exactly(f, bits)
		}
		r.floats = append(r.floats, f)
		return "#"
	})
	return r
}

func exactly(f float64, bits int) string { return strconv.FormatFloat(f, 'g', -1, bits) }

// spell returns a text that no other value of the same type has.
func spell(x any, float func(f float64, bits int) string) string {
	list := func(values []any) string {
		parts := make([]string, len(values))
		for i, v := range values {
			parts[i] = spell(v, float)
		}
		return strings.Join(parts, ", ")
	}
	switch x := x.(type) {
	case nil:
		return "NULL"
	case string:
		return strconv.Quote(x)
	case []byte:
		return fmt.Sprintf("x'%x'", x)
	case float32:
		return float(float64(x), 32)
	case float64:
		return float(x, 64)
	case time.Time:
		return x.UTC().Format(time.RFC3339Nano)
	case []any:
		return "[" + list(x) + "]"
	case value.Row:
		return "{" + list(x.Values) + "}"
	case value.Map:
		places := map[string]int{}
		keys := make([]string, len(x.Keys))
		for i, key := range x.Keys {
			keys[i] = spell(key, exactly)
			places[keys[i]] = i
		}
		slices.Sort(keys)
		for i, key := range keys {
			keys[i] += ": " + spell(x.Values[places[key]], float)
		}
		return "{" + strings.Join(keys, ", ") + "}"
	}
	return fmt.Sprint(x)
}

func (c comparison) near(a, b float64) bool {
	return a == b || math.Abs(a-b) <= c.tolerance*max(math.Abs(a), math.Abs(b))
}

func (c comparison) same(a, b row) bool {
	return a.shape == b.shape && slices.EqualFunc(a.floats, b.floats, c.near)
}

// change is a row that only want has ("-"), or only got ("+").
type change struct {
	sign string
	row
}

func (c comparison) changes(got, want []row) (changes []change) {
	if c.ordered {
		for i := range max(len(got), len(want)) {
			if i < len(got) && i < len(want) && c.same(got[i], want[i]) {
				continue
			}
			if i < len(want) {
				changes = append(changes, change{"-", want[i]})
			}
			if i < len(got) {
				changes = append(changes, change{"+", got[i]})
			}
		}
		return changes
	}
	order := func(a, b row) int {
		return cmp.Or(strings.Compare(a.shape, b.shape), slices.Compare(a.floats, b.floats))
	}
	slices.SortFunc(got, order)
	slices.SortFunc(want, order)
	for len(got) > 0 || len(want) > 0 {
		if len(got) == 0 || len(want) > 0 && order(want[0], got[0]) < 0 {
			if !c.take(&got, want[0]) {
				changes = append(changes, change{"-", want[0]})
			}
			want = want[1:]
		} else {
			if !c.take(&want, got[0]) {
				changes = append(changes, change{"+", got[0]})
			}
			got = got[1:]
		}
	}
	return changes
}

// take removes a row that is the same as r from sorted rows, none of which sorts before r.
func (c comparison) take(rows *[]row, r row) bool {
	for i, other := range *rows {
		if c.same(other, r) {
			copy((*rows)[1:], (*rows)[:i])
			*rows = (*rows)[1:]
			return true
		}
		if other.shape != r.shape || c.tolerance == 0 || !c.near(other.floats[0], r.floats[0]) {
			break
		}
	}
	return false
}

func (c comparison) table(names []string, changes []change) string {
	var text strings.Builder
	w := tabwriter.NewWriter(&text, 0, 0, 1, ' ', 0)
	fmt.Fprintf(w, " \t%s\n", strings.Join(names, "\t| "))
	for _, change := range changes[:min(len(changes), shownRows)] {
		cells := make([]string, len(change.values))
		for i, v := range change.values {
			cells[i] = spell(v, exactly)
		}
		if c.ordered {
			change.sign += fmt.Sprintf(" row %d:", change.number)
		}
		fmt.Fprintf(w, "%s\t%s\n", change.sign, strings.Join(cells, "\t| "))
	}
	w.Flush()
	if len(changes) > shownRows {
		fmt.Fprintf(&text, "and %d more\n", len(changes)-shownRows)
	}
	return text.String()
}
