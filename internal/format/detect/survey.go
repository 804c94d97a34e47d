package detect

import (
	"cmp"
	"slices"
	"strings"

	"github.com/iskra-data/iskra/internal/kernel/csv"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/types"
)

// Reading is a set of ways in which a text can be read as a value.
type Reading uint8

const (
	Point Reading = 1 << iota // a number with a decimal point, such as 1,234.5
	Comma                     // a number with a decimal comma, such as 1.234,5
	DayFirst
	MonthFirst
	Boolean

	Numbers    = Point | Comma
	dates      = DayFirst | MonthFirst
	AnyReading = Numbers | dates | Boolean
)

// traits is a set of things that some value of a column shows.
type traits uint16

const (
	HasValue      traits = 1 << iota
	Untidy               // needs respelling
	Twofold              // has two readings, which differ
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

// Survey is what the values of a column have shown.
type Survey struct {
	RuledOut Reading
	traits   traits
	// example is a value that is twofold or has a short year.
	example string
	// currency is the sign of the amounts, or mixed.
	currency rune
	// Given is the type that a schema gives the column, or nil.
	Given types.Type
	// seen has the shapes of values that have been added.
	seen csv.Shapes
}

func (c *Survey) Has(t traits) bool { return c.traits&t != 0 }
func (c *Survey) IsText() bool      { return c.RuledOut == AnyReading }

func (c *Survey) Fits() Reading {
	// (415) is a code, and 2- a grade, unless the other values make it a negative amount.
	doubtful := c.Has(accounting) && c.currency == 0 && (c.Has(signed) || !c.Has(unsigned|fraction))
	if !c.Has(HasValue) || doubtful && c.Given == nil || c.currency == mixed {
		return 0
	}
	return AnyReading &^ c.RuledOut
}

func (c *Survey) Merge(other Survey) {
	*c = Survey{c.RuledOut | other.RuledOut, c.traits | other.traits, cmp.Or(c.example, other.example), c.currency, c.Given, c.seen}
	c.addCurrency(other.currency)
}

const mixed = -1

func (c *Survey) addCurrency(sign rune) {
	if c.currency == 0 {
		c.currency = sign
	} else if sign != 0 && sign != c.currency {
		c.currency = mixed
	}
}

func (c *Survey) TypeAs(r Reading) types.Type {
	fractional := r == Point && c.Has(pointFraction) || r == Comma && c.Has(commaFraction)
	switch {
	case c.Given != nil:
		return c.Given
	case r == 0 || fractional && c.Has(long):
		return types.String
	case r == Boolean:
		return types.Boolean
	case r&dates != 0 && c.Has(clock):
		return types.Timestamp
	case r&dates != 0:
		return types.Date
	case fractional:
		return types.Double
	case c.Has(wide):
		return types.Long
	}
	return types.Int
}

// readingsOf returns the ways in which a value of a type can be spelt.
func readingsOf(t types.Type) Reading {
	switch {
	case coerce.IsNumeric(t):
		return Numbers
	case t == types.Date || coerce.IsTimestamp(t):
		return dates
	case t == types.Boolean:
		return Boolean
	}
	return 0
}

// Surveys returns a survey with no values for each field of a record. A schema may be nil; its columns are at places.
// Without one, some fields may be given a type.
func (s *Normalizer) Surveys(width int, schema *types.Struct, places []int, given map[int]types.Type) []Survey {
	blank := make([]Survey, width)
	if schema != nil {
		blank, given = slices.Repeat([]Survey{{RuledOut: AnyReading, Given: types.String}}, width), map[int]types.Type{}
		for i, f := range schema.Fields {
			given[places[i]] = f.Type
		}
	}
	for i := range blank {
		if t := given[i]; t != nil {
			blank[i] = Survey{RuledOut: AnyReading, Given: t}
			// That option is left to the decoder.
			if t != types.TimestampNTZ || s.dialect.TimestampNTZ.Pattern == "" {
				blank[i].RuledOut &^= readingsOf(t)
			}
		}
	}
	return blank
}

// Rewriter is csv.Column's Respell.
type Rewriter = func(buf []byte, text string) ([]byte, bool)

// Settle gives each field its type and each survey its one reading, and returns how its values are to be respelt.
func (s *Normalizer) Settle(found []Survey, schema *types.Struct, path string) ([]Rewriter, error) {
	// One file has one way of writing numbers, which any column may show.
	marks := s.marks
	for _, column := range found {
		if fits := column.Fits(); marks == Numbers && column.Has(fraction) && (fits == Point || fits == Comma) {
			marks = fits
		}
	}
	spellings := make([]Rewriter, len(found))
	for i, column := range found {
		f, fits := &schema.Fields[i], column.Fits()
		switch {
		case fits == 0 && column.Given != nil && column.Has(HasValue):
			return nil, ambiguous("The column `%s` of %s has values that are written in different ways, "+
				"as with two decimal marks, two orders of day and month, or two currencies. Read it as a string.", f.Name, path)
		case fits == Numbers && column.Has(Twofold) && marks == Numbers:
			// A point is the usual mark, except where semicolons make room for decimal commas.
			fits = Point
			if strings.Contains(column.example, ",") || s.dialect.Sep == ";" {
				return nil, ambiguous("In the column `%s` of %s, %q could have a decimal mark or a thousands separator. "+
					`Set the option decimalSeparator to "." or ",".`, f.Name, path, column.example)
			}
		case fits == Numbers && column.Has(Twofold):
			fits = marks
		case fits&dates != 0 && column.Has(shortYear):
			return nil, ambiguous("In the column `%s` of %s, %q has a year of two digits. Set the option dateFormat, such as to d/M/yy, "+
				"or timestampFormat, or give it the type string in a schema.", f.Name, path, column.example)
		case fits == dates && column.Has(Twofold):
			fits = s.order
			if fits == dates {
				return nil, ambiguous("In the column `%s` of %s, %q could have the day or the month first. "+
					"Set the option dateFormat, such as to d/M/yyyy or M/d/yyyy.", f.Name, path, column.example)
			}
		}
		if column.Given != nil && !column.Has(HasValue) {
			// It may still have words for null.
			fits = AnyReading &^ column.RuledOut &^ (Numbers &^ marks)
		}
		fits &= -fits
		f.Type, found[i].RuledOut = column.TypeAs(fits), AnyReading&^fits
		switch {
		case f.Type == types.String || !column.Has(Untidy):
		case column.Given != nil:
			spellings[i] = s.forType(column.Given).givenRespeller(fits, column.Given)
		default:
			spellings[i] = s.respeller(fits)
		}
	}
	return spellings, nil
}
