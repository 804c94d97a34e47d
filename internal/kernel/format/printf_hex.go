package format

import (
	"bytes"
	"math"
	"strconv"

	"github.com/iskra-data/iskra/internal/kernel/hash"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// hashCode returns the hash of the Java object in which Spark holds v, which is an integer if bits is not 0.
func (v *Value) hashCode(bits int) (uint32, error) {
	const stringSeed, ofTrue, ofFalse, floatNaN, doubleNaN = 42, 1231, 1237, 0x7fc00000, 0x7ff80000
	fold := func(n uint64) uint32 { return uint32(n ^ n>>32) }
	switch {
	case bits == 64:
		return fold(uint64(v.Int)), nil
	case bits > 0:
		return uint32(v.Int), nil
	case v.Type == types.String:
		return uint32(hash.Murmur3{}.Bytes(stringSeed, vector.AsBytes(v.Text))), nil
	case v.Type == types.Boolean && v.Bool:
		return ofTrue, nil
	case v.Type == types.Boolean:
		return ofFalse, nil
	case v.Type == types.Float && math.IsNaN(v.Float):
		return floatNaN, nil
	case v.Type == types.Float:
		return math.Float32bits(float32(v.Float)), nil
	case v.Type == types.Double && math.IsNaN(v.Float):
		return doubleNaN, nil
	case v.Type == types.Double:
		return fold(math.Float64bits(v.Float)), nil
	}
	return 0, sparkerr.Unsupported("%%h on a value of type %s", types.SQL(v.Type))
}

// appendHexFloat appends the finite magnitude f after its sign, as in 0x1.8p3.
func (s *spec) appendHexFloat(buf []byte, f float64) []byte {
	const fractionDigits, smallestNormal = 13, 0x1p-1022
	buf = append(buf, "0x"...)
	start, places := len(buf), s.precision
	if places == 0 {
		places = 1
	}
	rounds := places > 0 && places < fractionDigits
	var mantissa, exponent []byte
	if f != 0 && f < smallestNormal && !rounds {
		// Adding the implicit bit gives the digits of a subnormal number as they are stored.
		mantissa, exponent, _ = bytes.Cut(strconv.AppendFloat(nil, f+smallestNormal, 'x', -1, 64), []byte("p"))
		mantissa[len("0x")] = '0'
	} else {
		mantissa, exponent, _ = bytes.Cut(strconv.AppendFloat(nil, f, 'x', min(places, fractionDigits), 64), []byte("p"))
	}
	whole, fraction, _ := bytes.Cut(mantissa[len("0x"):], []byte("."))
	buf = append(append(append(buf, whole...), '.'), fraction...)
	buf = insertCopies(buf, len(buf), '0', max(places, 1)-len(fraction))
	power, _ := strconv.Atoi(string(exponent))
	buf = strconv.AppendInt(append(buf, 'p'), int64(power), 10)
	if !s.has('0') {
		return buf
	}
	// Java pads to the width before it adds the zeros that the precision asks for.
	added := max(places-max(len(bytes.TrimRight(fraction, "0")), 1), 0)
	return insertCopies(buf, start, '0', s.width+added-len(buf))
}
