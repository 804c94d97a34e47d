package interval

import (
	"math"
	"strconv"
	"strings"

	"github.com/iskra-data/iskra/internal/kernel/number"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

// pairUnits gives each unit of a text such as "1 week 2 hours" its field, and its size in months, days or microseconds.
var pairUnits = [...]struct {
	name  string
	field types.Unit
	size  int64
}{
	{"year", types.Year, 12}, {"month", types.Month, 1}, {"week", types.Day, 7}, {"day", types.Day, 1},
	{"hour", types.Hour, MicrosPerHour}, {"minute", types.Minute, MicrosPerMinute}, {"second", types.Second, MicrosPerSecond},
	{"millisecond", types.Second, 1000}, {"microsecond", types.Second, 1},
}

// ParseCalendar reads pairs of a number and a unit, such as "1 year -2 days", after an optional word interval.
func ParseCalendar(s string) (vector.Interval, error) {
	v, _, _, err := ParseUnits(s)
	return v, err
}

// ParseUnits is ParseCalendar that also returns the largest and the smallest field that the text names.
func ParseUnits(s string) (v vector.Interval, start, end types.Unit, err error) {
	rest, _ := cutWord(trim(s), "interval")
	if rest == "" || strings.EqualFold(rest, "interval") {
		return v, 0, 0, invalid("INPUT_IS_EMPTY", s, "it is empty")
	}
	start, end = types.Second, types.Year
	for rest != "" {
		var field types.Unit
		if rest, field, err = addPair(&v, rest, s); err != nil {
			return vector.Interval{}, 0, 0, err
		}
		start, end = min(start, field), max(end, field)
	}
	return v, start, end, nil
}

// addPair adds the number and unit at the start of s to v. Errors quote the whole text.
func addPair(v *vector.Interval, s, text string) (rest string, field types.Unit, err error) {
	fail := func(kind, reason string) (string, types.Unit, error) { return "", 0, invalid(kind, text, reason) }
	if s[0]-'0' > 9 && strings.IndexByte("+-.", s[0]) < 0 {
		return fail("UNRECOGNIZED_NUMBER", "a number must come before each unit")
	}
	rest, negative := number.CutSign(s)
	rest = trim(rest)
	if rest == "" {
		return fail("MISSING_NUMBER", "it ends in a sign")
	}
	whole, rest := cutDigits(rest)
	rest, pointed := strings.CutPrefix(rest, ".")
	fraction, rest := cutDigits(rest)
	switch {
	case len(fraction) > 9:
		return fail("INVALID_PRECISION", "seconds have at most nine digits after the point")
	case rest == "":
		return fail("MISSING_UNIT", "its last number has no unit")
	case !isSpace(rune(rest[0])) || whole == "" && fraction == "":
		return fail("INVALID_VALUE", "a value is not a number")
	}
	name := trim(rest)
	if i := strings.IndexFunc(name, isSpace); i >= 0 {
		name, rest = name[:i], trim(name[i:])
	} else {
		rest = ""
	}
	if pointed && name[0]|0x20 != 's' {
		return fail("INVALID_FRACTION", "only seconds can have a fraction")
	}
	if last := len(name) - 1; name[last]|0x20 == 's' {
		name = name[:last]
	}
	for _, unit := range pairUnits {
		if !strings.EqualFold(name, unit.name) {
			continue
		}
		n, _ := strconv.ParseUint(whole, 10, 64) // 0 if empty, and the largest value on overflow
		amount, micros := int64(n)*unit.size, fractionMicros(fraction)
		if n > uint64((math.MaxInt64-micros)/unit.size) {
			return fail("ARITHMETIC_EXCEPTION", "it is too long")
		}
		amount += micros
		if negative {
			amount = -amount
		}
		if !add(v, unit.field, amount) {
			return fail("ARITHMETIC_EXCEPTION", "it is too long")
		}
		return rest, unit.field, nil
	}
	return fail("INVALID_UNIT", "a unit is unknown")
}

// add adds amount to the part of v that holds field, and reports whether the sum fits.
func add(v *vector.Interval, field types.Unit, amount int64) bool {
	if field > types.Day {
		before := v.Micros
		v.Micros += amount
		return v.Micros < before == (amount < 0)
	}
	part := &v.Months
	if field == types.Day {
		part = &v.Days
	}
	sum := int64(*part) + amount
	*part = int32(sum)
	return sum == int64(*part) && amount == int64(int32(amount))
}
