package value

import (
	"math/big"
	"regexp"
	"strings"

	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// Decimal is an exact number: an integer, and a count of its digits that lie after the point.
// The zero Decimal is 0. Compare with [Decimal.Cmp], since == tells 1.5 from 1.50.
type Decimal struct {
	// The integer, in two's complement. The engine's codec relies on this layout.
	lo    uint64
	hi    int64
	scale int
}

// NewDecimal returns unscaled / 10^scale, so NewDecimal(1999, 2) is 19.99.
func NewDecimal(unscaled int64, scale uint8) Decimal {
	return Decimal{uint64(unscaled), unscaled >> 63, int(scale)}
}

var plainNumber = regexp.MustCompile(`^[+-]?(\d+\.?\d*|\.\d+)$`)

// ParseDecimal reads a number of at most 38 digits in plain notation, such as "-19.99".
func ParseDecimal(text string) (Decimal, error) {
	if !plainNumber.MatchString(text) {
		return Decimal{}, sparkerr.New("CANNOT_PARSE_DECIMAL", "%q is not a decimal number in plain notation.", text)
	}
	whole, fraction, _ := strings.Cut(text, ".")
	if len(strings.TrimLeft(whole, "+-0"))+len(fraction) > types.MaxPrecision {
		return Decimal{}, sparkerr.New("DECIMAL_PRECISION_EXCEEDS_MAX_PRECISION", "%s has more than %d digits.", text, types.MaxPrecision)
	}
	n, _ := new(big.Int).SetString(whole+fraction, 10)
	hi := new(big.Int).Rsh(n, 64)
	lo := n.Sub(n, new(big.Int).Lsh(hi, 64))
	return Decimal{lo.Uint64(), hi.Int64(), len(fraction)}, nil
}

// Unscaled returns d times 10^Scale.
func (d Decimal) Unscaled() *big.Int {
	n := big.NewInt(d.hi)
	return n.Lsh(n, 64).Add(n, new(big.Int).SetUint64(d.lo))
}

// Scale returns the number of digits after the point.
func (d Decimal) Scale() int { return d.scale }

// Rat returns d as a fraction, for exact arithmetic.
func (d Decimal) Rat() *big.Rat {
	return new(big.Rat).SetFrac(d.Unscaled(), new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(d.scale)), nil))
}

// Float64 returns the nearest float64.
func (d Decimal) Float64() float64 {
	f, _ := d.Rat().Float64()
	return f
}

// Cmp returns -1, 0 or 1 as d is less than, equal to or greater than other.
func (d Decimal) Cmp(other Decimal) int { return d.Rat().Cmp(other.Rat()) }

// String returns d in plain notation, with Scale digits after the point.
func (d Decimal) String() string { return d.Rat().FloatString(d.scale) }

// MarshalText returns the text of [Decimal.String].
func (d Decimal) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText reads text as [ParseDecimal] does.
func (d *Decimal) UnmarshalText(text []byte) error {
	parsed, err := ParseDecimal(string(text))
	if err == nil {
		*d = parsed
	}
	return err
}
