package source

import (
	"cmp"
	"slices"
	"strings"

	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/types"
)

// reading is a set of ways in which a text can be read as a value.
type reading uint8

const (
	point reading = 1 << iota // a number with a decimal point, such as 1,234.5
	comma                     // a number with a decimal comma, such as 1.234,5
	dayFirst
	monthFirst
	boolean

	numbers    = point | comma
	dates      = dayFirst | monthFirst
	anyReading = numbers | dates | boolean
)

// traits is a set of things that some value of a column shows.
type traits uint16

const (
	hasValue      traits = 1 << iota
	untidy               // needs respelling
	twofold              // has two readings, which differ
	pointFraction        // is not whole if read with a decimal point
	commaFraction
	wide       // exceeds an int
	long       // is whole, and has more digits than a double keeps
	clock      // has a time of day
	shortYear  // has a year of two digits
	accounting // is negative by brackets, or by a minus at its end
	unsigned
	signed // starts with a minus

	fraction = pointFraction | commaFraction
)

// survey is what the values of a column have shown.
type survey struct {
	ruledOut reading
	traits   traits
	// example is a value that is twofold or has a short year.
	example string
	// currency is the sign of the amounts, or mixed.
	currency rune
	// given is the type that a schema gives the column, or nil.
	given types.Type
}

func (c *survey) has(t traits) bool { return c.traits&t != 0 }
func (c *survey) isText() bool      { return c.ruledOut == anyReading }

func (c *survey) fits() reading {
	// (415) is a code, and 2- a grade, unless the other values make it a negative amount.
	doubtful := c.has(accounting) && c.currency == 0 && (c.has(signed) || !c.has(unsigned|fraction))
	if !c.has(hasValue) || doubtful && c.given == nil || c.currency == mixed {
		return 0
	}
	return anyReading &^ c.ruledOut
}

func (c *survey) merge(other survey) {
	*c = survey{c.ruledOut | other.ruledOut, c.traits | other.traits, cmp.Or(c.example, other.example), c.currency, c.given}
	c.addCurrency(other.currency)
}

const mixed = -1

func (c *survey) addCurrency(sign rune) {
	if c.currency == 0 {
		c.currency = sign
	} else if sign != 0 && sign != c.currency {
		c.currency = mixed
	}
}

func (c *survey) typeAs(r reading) types.Type {
	fractional := r == point && c.has(pointFraction) || r == comma && c.has(commaFraction)
	switch {
	case c.given != nil:
		return c.given
	case r == 0 || fractional && c.has(long):
		return types.String
	case r == boolean:
		return types.Boolean
	case r&dates != 0 && c.has(clock):
		return types.Timestamp
	case r&dates != 0:
		return types.Date
	case fractional:
		return types.Double
	case c.has(wide):
		return types.Long
	}
	return types.Int
}

// readingsOf returns the ways in which a value of a type can be spelt.
func readingsOf(t types.Type) reading {
	switch {
	case coerce.IsNumeric(t):
		return numbers
	case t == types.Date || coerce.IsTimestamp(t):
		return dates
	case t == types.Boolean:
		return boolean
	}
	return 0
}

// surveys returns a survey with no values for each field of a record. A schema may be nil; its columns are at places.
func (s *speller) surveys(width int, schema *types.Struct, places []int) []survey {
	if schema == nil {
		return make([]survey, width)
	}
	blank := slices.Repeat([]survey{{ruledOut: anyReading, given: types.String}}, width)
	for i, f := range schema.Fields {
		if 0 <= places[i] && places[i] < width {
			blank[places[i]].given = f.Type
			// That option is left to the decoder.
			if f.Type != types.TimestampNTZ || s.dialect.TimestampNTZ.Pattern == "" {
				blank[places[i]].ruledOut &^= readingsOf(f.Type)
			}
		}
	}
	return blank
}

// respeller is csv.Column's Respell.'s Respell.
type respeller = func(buf []byte, text string) ([]byte, bool)

// settle gives each field its type and each survey its one reading, and returns how its values are to be respelt.
func (s *speller) settle(found []survey, schema *types.Struct, path string) ([]respeller, error) {
	// One file has one way of writing numbers, which any column may show.
	marks := s.marks
	for _, column := range found {
		if fits := column.fits(); marks == numbers && column.has(fraction) && (fits == point || fits == comma) {
			marks = fits
		}
	}
	spellings := make([]respeller, len(found))
	for i, column := range found {
		f, fits := &schema.Fields[i], column.fits()
		switch {
		case fits == 0 && column.given != nil && column.has(hasValue):
			return nil, ambiguous("The column `%s` of %s has values that are written in different ways, "+
				"as with two decimal marks, two orders of day and month, or two currencies. Read it as a string.", f.Name, path)
		case fits == numbers && column.has(twofold) && marks == numbers:
			// A point is the usual mark, except where semicolons make room for decimal commas.
			if fits = point; strings.Contains(column.example, ",") || s.dialect.Sep == ";" {
				return nil, ambiguous("In the column `%s` of %s, %q could have a decimal mark or a thousands separator. "+
					`Set the option decimalSeparator to "." or ",".`, f.Name, path, column.example)
			}
		case fits == numbers && column.has(twofold):
			fits = marks
		case fits&dates != 0 && column.has(shortYear):
			return nil, ambiguous("In the column `%s` of %s, %q has a year of two digits. Set the option dateFormat, such as to d/M/yy, "+
				"or timestampFormat, or give it the type string in a schema.", f.Name, path, column.example)
		case fits == dates && column.has(twofold):
			if fits = s.order; fits == dates {
				return nil, ambiguous("In the column `%s` of %s, %q could have the day or the month first. "+
					"Set the option dateFormat, such as to d/M/yyyy or M/d/yyyy.", f.Name, path, column.example)
			}
		}
		if column.given != nil && !column.has(hasValue) {
			// It may still have words for null.
			fits = anyReading &^ column.ruledOut &^ (numbers &^ marks)
		}
		fits &= -fits
		f.Type, found[i].ruledOut = column.typeAs(fits), anyReading&^fits
		switch {
		case f.Type == types.String || !column.has(untidy):
		case column.given != nil:
			spellings[i] = s.forType(column.given).givenRespeller(fits, column.given)
		default:
			spellings[i] = s.respeller(fits)
		}
	}
	return spellings, nil
}
