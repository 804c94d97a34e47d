package parser

import (
	"math/big"
	"strings"
	"unicode"

	"github.com/iskra-data/iskra/internal/kernel/interval"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// intervalUnitAt returns the place of the unit, if a value with an optional sign and a unit start at i, or else 0.
func (p *parser) intervalUnitAt(i int) int {
	if p.is(i, "+", "-") {
		i++
	}
	if !p.isString(i) && (p.peek(i).kind != numberToken || strings.ContainsFunc(p.peek(i).text, unicode.IsLetter)) {
		return 0
	}
	switch strings.TrimSuffix(p.peek(i+1).key, "S") {
	case "YEAR", "MONTH", "WEEK", "DAY", "HOUR", "MINUTE", "SECOND", "MILLISECOND", "MICROSECOND", "NANOSECOND":
		return i + 1
	}
	return 0
}

func (p *parser) interval() plan.Expr {
	o := p.originOf(p.next())
	var pairs []string
	for unit := p.intervalUnitAt(0); unit > 0; unit = p.intervalUnitAt(0) {
		if _, ok := p.fieldAt(unit + 2); ok && p.is(unit+1, "TO") {
			if len(pairs) > 0 || p.intervalUnitAt(unit+3) > 0 {
				p.fail(o, "_LEGACY_ERROR_TEMP_0024", "An interval with TO has only one value.")
			}
			return p.fieldsInterval(o)
		}
		value := p.intervalValue()
		if strings.ContainsFunc(value, unicode.IsLetter) {
			p.fail(o, "_LEGACY_ERROR_TEMP_0026", "The value before an interval's unit must be a number, but is '%s'.", value)
		}
		pairs = append(pairs, value, p.next().text)
	}
	e, err := p.unitsInterval(o, strings.Join(pairs, " "))
	p.check(o, err)
	return e
}

func (p *parser) intervalValue() string {
	negated, t := p.acceptAny("+", "-") == "-", p.next()
	value := t.text
	if t.kind == stringToken {
		value = unquote(value)
	}
	if !negated {
		return value
	}
	if magnitude, ok := strings.CutPrefix(value, "-"); ok {
		return magnitude
	}
	return "-" + value
}

// unitsInterval returns the literal for a text such as "1 day 2 hours", whose units decide its type.
func (p *parser) unitsInterval(o plan.Origin, text string) (plan.Expr, error) {
	v, start, end, err := interval.ParseUnits(text)
	switch {
	case err != nil:
		return nil, err
	case end <= types.Month:
		return literal(o, intervalType(start, end), v.Months), nil
	case start <= types.Month:
		p.fail(o, "_LEGACY_ERROR_TEMP_0029", "An interval cannot mix years or months with smaller units: %s.", text)
	}
	micros := big.NewInt(int64(v.Days))
	micros.Mul(micros, big.NewInt(interval.MicrosPerDay)).Add(micros, big.NewInt(v.Micros))
	if !micros.IsInt64() {
		return nil, sparkerr.New("INTERVAL_ARITHMETIC_OVERFLOW.WITHOUT_SUGGESTION", "The interval '%s' is too long.", text)
	}
	return literal(o, intervalType(start, end), micros.Int64()), nil
}

// fieldsInterval parses a value and units such as '1 02' DAY TO HOUR.
func (p *parser) fieldsInterval(o plan.Origin) plan.Expr {
	if !p.isString(p.intervalUnitAt(0) - 1) {
		p.fail(o, "_LEGACY_ERROR_TEMP_0027", "The value of an interval with TO must be a string.")
	}
	text := p.intervalValue()
	var value any
	var err error
	t := p.intervalFields("INVALID_INTERVAL_FORMAT.UNSUPPORTED_FROM_TO_EXPRESSION")
	switch t := t.(type) {
	case types.YearMonthInterval:
		value, err = interval.ParseYearMonth(text, t)
	case types.DayTimeInterval:
		value, err = interval.ParseDayTime(text, t)
	default:
	}
	p.check(o, err)
	return literal(o, t, value)
}

var fieldKeys = [...]string{"YEAR", "MONTH", "DAY", "HOUR", "MINUTE", "SECOND"}

func (p *parser) fieldAt(i int) (types.Unit, bool) {
	for unit, key := range fieldKeys {
		if p.is(i, key) {
			return types.Unit(unit), true
		}
	}
	return 0, false
}

// intervalFields parses DAY, DAY TO HOUR and the like.
func (p *parser) intervalFields(misordered sparkerr.Condition) types.Type {
	field := func() types.Unit {
		unit, _ := p.fieldAt(0)
		p.expectAny(fieldKeys[:]...)
		return unit
	}
	o, start := p.origin(), field()
	if !p.accept("TO") {
		return intervalType(start, start)
	}
	end := field()
	if end <= start || start <= types.Month && end > types.Month {
		p.fail(o, misordered, "There is no interval from %s to %s.", start, end)
	}
	return intervalType(start, end)
}

func intervalType(start, end types.Unit) types.Type {
	if end <= types.Month {
		return types.YearMonthInterval{Start: start, End: end}
	}
	return types.DayTimeInterval{Start: start, End: end}
}
