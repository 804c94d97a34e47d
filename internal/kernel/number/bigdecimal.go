package number

import (
	"strconv"
	"strings"

	"github.com/iskra-data/iskra/types"
)

// BigDecimalType returns the precision and scale that Java's BigDecimal gives a text.
func BigDecimalType(text string) (types.Decimal, bool) {
	mantissa, exponent, err := text, 0, error(nil)
	if at := strings.IndexAny(text, "eE"); at >= 0 {
		mantissa = text[:at]
		exponent, err = strconv.Atoi(text[at+1:])
	}
	_, isNumber := ParseJavaFloat(mantissa, 64)
	whole, fraction, _ := strings.Cut(strings.TrimLeft(mantissa, "+-"), ".")
	digits := strings.TrimLeft(whole+fraction, "0")
	t := types.Decimal{Precision: max(len(digits), 1), Scale: len(fraction) - exponent}
	return t, err == nil && isNumber && strings.Trim(digits, "0123456789") == ""
}
