package vector

import (
	"fmt"
	"math/big"
	"strings"

	"github.com/iskra-data/iskra/types"
)

// Int128 is a two's-complement integer, the unscaled value of a decimal.
type Int128 struct {
	Lo uint64
	Hi int64
}

// Int128From widens n.
func Int128From(n int64) Int128 { return Int128{Lo: uint64(n), Hi: n >> 63} }

// Int128FromBig returns the low 128 bits of n.
func Int128FromBig(n *big.Int) Int128 {
	if n.IsInt64() {
		return Int128From(n.Int64())
	}
	hi := new(big.Int).Rsh(n, 64)
	lo := new(big.Int).Sub(n, new(big.Int).Lsh(hi, 64))
	return Int128{Lo: lo.Uint64(), Hi: hi.Int64()}
}

// Int64 returns n, and whether it fits 64 bits.
func (n Int128) Int64() (int64, bool) { return int64(n.Lo), n.Hi == int64(n.Lo)>>63 }

// Big returns n as a new big.Int.
func (n Int128) Big() *big.Int {
	b := big.NewInt(n.Hi)
	return b.Lsh(b, 64).Add(b, new(big.Int).SetUint64(n.Lo))
}

// Text returns n divided by 10^scale in plain notation, with scale digits after the point.
func (n Int128) Text(scale int) string {
	digits, negative := strings.CutPrefix(n.Big().String(), "-")
	if scale > 0 {
		digits = strings.Repeat("0", max(0, scale+1-len(digits))) + digits
		digits = digits[:len(digits)-scale] + "." + digits[len(digits)-scale:]
	}
	if negative {
		return "-" + digits
	}
	return digits
}

// Interval is a value of the calendar interval type.
type Interval struct {
	Months, Days int32
	Micros       int64
}

// Map is a boxed map value, in entry order.
type Map struct{ Keys, Values []any }

// Get returns a boxed copy of row i, or nil if it is null.
func (v *Vector) Get(i int) any {
	if v.IsNull(i) {
		return nil
	}
	switch v.Type.(type) {
	case types.Decimal:
		if v.layout == int128Layout {
			return raw[Int128](v)[i]
		}
		return Int128From(v.integer(i))
	case *types.Array:
		return v.Children[0].getRange(v.List(i))
	case *types.Map:
		entries := v.Children[0].Children
		return Map{Keys: entries[0].getRange(v.List(i)), Values: entries[1].getRange(v.List(i))}
	case *types.Struct:
		fields := make([]any, len(v.Children))
		for j, child := range v.Children {
			fields[j] = child.Get(i)
		}
		return fields
	default:
	}
	return v.getScalar(i)
}

func (v *Vector) getScalar(i int) any {
	switch v.layout {
	case boolLayout:
		return raw[bool](v)[i]
	case int8Layout:
		return raw[int8](v)[i]
	case int16Layout:
		return raw[int16](v)[i]
	case int32Layout:
		return raw[int32](v)[i]
	case int64Layout:
		return raw[int64](v)[i]
	case float32Layout:
		return raw[float32](v)[i]
	case float64Layout:
		return raw[float64](v)[i]
	case intervalLayout:
		return raw[Interval](v)[i]
	default:
		if v.Type == types.Binary || v.Type == types.Variant {
			return append([]byte{}, v.String(i)...)
		}
		return strings.Clone(v.String(i))
	}
}

func (v *Vector) getRange(offset, n int) []any {
	values := make([]any, n)
	for j := range values {
		values[j] = v.Get(offset + j)
	}
	return values
}

// Set stores a boxed value in row i. It panics if the value is not of v's Go type.
func (v *Vector) Set(i int, value any) {
	switch value := value.(type) {
	case nil:
		v.SetNull(i)
	case bool:
		set(v, i, value)
	case int8:
		set(v, i, value)
	case int16:
		set(v, i, value)
	case int32:
		set(v, i, value)
	case int64:
		set(v, i, value)
	case float32:
		set(v, i, value)
	case float64:
		set(v, i, value)
	case Interval:
		set(v, i, value)
	case Int128:
		if v.layout == int128Layout {
			set(v, i, value)
		} else {
			v.setInteger(i, int64(value.Lo))
		}
	case string:
		v.expect(stringLayout, value)
		v.SetString(i, value)
	case []byte:
		v.expect(stringLayout, value)
		v.SetBytes(i, value)
	case []any:
		v.setValues(i, value)
	case Map:
		v.expect(listLayout, value)
		offset, entries := v.SetList(i, len(value.Keys)), v.Children[0].Children
		for j, key := range value.Keys {
			entries[0].Set(offset+j, key)
			entries[1].Set(offset+j, value.Values[j])
		}
	default:
		panic(fmt.Sprintf("%T is not a vector value", value))
	}
}

func (v *Vector) setValues(i int, values []any) {
	if v.layout == structLayout {
		for j, child := range v.Children {
			child.Set(i, values[j])
		}
		return
	}
	v.expect(listLayout, values)
	offset := v.SetList(i, len(values))
	for j, value := range values {
		v.Children[0].Set(offset+j, value)
	}
}

func set[T Scalar](v *Vector, i int, value T) {
	if v.layout != layoutFor[T]() {
		mismatch[T](v)
	}
	raw[T](v)[i] = value
}

func (v *Vector) expect(l layout, value any) {
	if v.layout != l {
		panic(fmt.Sprintf("a vector of %s cannot hold %T", v.Type, value))
	}
}

// Rows returns the boxed values of each row. It is for small results.
func (b *Batch) Rows() [][]any {
	rows := make([][]any, b.Len)
	for i := range rows {
		rows[i] = make([]any, len(b.Columns))
		for j, column := range b.Columns {
			rows[i][j] = column.Get(i)
		}
	}
	return rows
}
