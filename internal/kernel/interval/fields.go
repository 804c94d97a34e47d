package interval

import (
	"math"
	"strconv"
	"strings"

	"github.com/iskra-data/iskra/internal/kernel/number"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// ParseYearMonth reads a text such as 1-2 or INTERVAL '1-2' YEAR TO MONTH, which must have t's fields.
func ParseYearMonth(s string, t types.YearMonthInterval) (int32, error) {
	months, err := parseFields(s, t, t.Start, t.End, math.MaxInt32)
	return int32(months), err
}

// ParseDayTime reads a text such as 1 02:03 or INTERVAL '1 02:03' DAY TO MINUTE, which must have t's fields.
func ParseDayTime(s string, t types.DayTimeInterval) (int64, error) {
	return parseFields(s, t, t.Start, t.End, math.MaxInt64)
}

// leadingDigits is the most digits that a unit's field may have where it comes first.
var leadingDigits = [...]int{types.Day: 9, types.Hour: 10, types.Minute: 12, types.Second: 13}

func parseFields(s string, t types.Type, start, end types.Unit, limit uint64) (int64, error) {
	rest, negative, ok := unwrap(trim(s), start, end)
	rest, minus := number.CutSign(rest)
	negative = negative != minus
	if negative {
		limit++
	}
	var total uint64
	inRange := true
	for u := start; ok && u <= end; u++ {
		width := leadingDigits[u]
		if u > start {
			if ok = rest != "" && rest[0] == units[u].separator; !ok {
				break
			}
			rest, width = rest[1:], 2
		}
		var digits string
		digits, rest = cutDigits(rest)
		if ok = digits != "" && (u < types.Day || len(digits) <= width); !ok {
			break
		}
		field, err := strconv.ParseUint(digits, 10, 64)
		if start == end && u >= types.Day && u < types.Second {
			total, limit = field*units[u].size, math.MaxUint64 // Spark lets a lone field wrap round
		} else if err != nil || field > (limit-total)/units[u].size || u > start && field >= units[u-1].size/units[u].size {
			inRange = false
		} else {
			total += field * units[u].size
		}
	}
	if fraction, has := strings.CutPrefix(rest, "."); ok && has && end == types.Second {
		fraction, rest = cutDigits(fraction)
		ok = fraction != "" && len(fraction) <= 9
		total += uint64(fractionMicros(fraction))
	}
	switch {
	case (!ok || rest != "") && start < types.Day:
		return 0, invalid("UNMATCHED_FORMAT_STRING", s, "it does not have the fields of "+types.SQL(t))
	case !ok || rest != "":
		return 0, invalid("UNMATCHED_FORMAT_STRING_WITH_NOTICE", s, "it does not have the fields of "+types.SQL(t))
	case !inRange || total > limit:
		return 0, invalid("INTERVAL_PARSING", s, "a field is out of range")
	case negative:
		return int64(-total), nil
	}
	return int64(total), nil
}

// unwrap returns what is quoted in a text of the form INTERVAL -'…' start TO end, and any other text as it is.
func unwrap(s string, start, end types.Unit) (fields string, negative, ok bool) {
	rest, ok := cutWord(s, "INTERVAL")
	if !ok {
		return s, false, true
	}
	rest, negative = number.CutSign(rest)
	if rest, ok = strings.CutPrefix(rest, "'"); !ok {
		return "", false, false
	}
	fields, rest, _ = strings.Cut(rest, "'")
	rest, ok = cutWord(rest, "")
	if start != end {
		var from, to bool
		rest, from = cutWord(rest, units[start].name)
		rest, to = cutWord(rest, "TO")
		ok = ok && from && to
	}
	return fields, negative, ok && strings.EqualFold(rest, units[end].name)
}

func isSpace(r rune) bool { return r <= ' ' || r == 0x7f }

func trim(s string) string { return strings.TrimFunc(s, isSpace) }

// cutWord removes word, in any case, and the space that must follow it.
func cutWord(s, word string) (string, bool) {
	if n := len(word); len(s) > n && strings.EqualFold(s[:n], word) && isSpace(rune(s[n])) {
		return strings.TrimLeftFunc(s[n:], isSpace), true
	}
	return s, false
}

func cutDigits(s string) (digits, rest string) {
	n := 0
	for n < len(s) && s[n]-'0' <= 9 {
		n++
	}
	return s[:n], s[n:]
}

// fractionMicros reads the digits after the point of a number of seconds, dropping all past the sixth.
func fractionMicros(digits string) (micros int64) {
	for i := range 6 {
		micros *= 10
		if i < len(digits) {
			micros += int64(digits[i] - '0')
		}
	}
	return micros
}

func invalid(kind, text, reason string) error {
	return sparkerr.New("INVALID_INTERVAL_FORMAT."+sparkerr.Condition(kind), "'%s' is not a valid interval: %s.", text, reason)
}
