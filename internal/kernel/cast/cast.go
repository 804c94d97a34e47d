// Package cast converts vectors from one of Spark's types to another, and writes any value as text.
package cast

import (
	"errors"
	"fmt"
	"time"
	"unicode/utf8"

	"github.com/iskra-data/iskra/internal/kernel"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// Mode says what becomes of a value that does not fit.
type Mode uint8

// The modes.
const (
	ANSI   Mode = iota // it is an error
	Legacy             // it wraps around or is null
	Try                // it is null wherever ANSI gives an error
)

// Cast is a conversion between two types.
type Cast struct {
	From, To types.Type
	Mode     Mode
	Zone     *time.Location
}

// Value converts one boxed value.
func (c Cast) Value(value any) (any, error) {
	if value == nil {
		return nil, nil
	}
	in, out := vector.New(c.From, 1), vector.New(c.To, 1)
	in.Set(0, value)
	if err := c.Kernel()([]*vector.Vector{in}, out); err != nil {
		return nil, err
	}
	return out.Get(0), nil
}

// Kernel returns the kernel for a cast that [Cast.Allowed] accepts.
func (c Cast) Kernel() kernel.Func {
	switch {
	case c.From == types.Void || c.From == types.Date && (c.To == types.Boolean || coerce.IsNumeric(c.To)):
		return allNull
	case coerce.SameShape(c.From, c.To) || c.From == types.String && c.To == types.Binary:
		return unchanged
	case c.From == types.Variant:
		return FromVariant(c, nil)
	case c.To == types.Variant:
		return ToVariant(c.From)
	case c.To == types.String:
		return c.toString()
	case c.From == types.String:
		return c.fromString()
	case coerce.IsNested(c.To):
		return c.nested()
	case coerce.Is[types.Time](c.From):
		return c.fromTime()
	case coerce.IsIntegral(c.To):
		return c.toIntegral()
	case coerce.IsANSIInterval(c.To):
		return c.toInterval()
	case coerce.IsDatetime(c.From) && coerce.IsDatetime(c.To):
		return c.betweenDatetimes()
	}
	switch c.To {
	case types.Boolean:
		return c.toBoolean()
	case types.Binary:
		return c.toBinary()
	case types.Float:
		return c.toFloat()
	case types.Double:
		return c.toDouble()
	case types.Timestamp:
		return c.toTimestamp()
	}
	return c.toDecimal()
}

func allNull(_ []*vector.Vector, out *vector.Vector) error {
	for i := range out.Len {
		out.SetNull(i)
	}
	return nil
}

func unchanged(args []*vector.Vector, out *vector.Vector) error {
	out.Copy(0, args[0], 0, out.Len)
	return nil
}

//go:noinline
func (c Cast) toString() kernel.Func {
	style := Style{Zone: c.Zone, Scientific: c.Mode == Legacy}
	check := hasBinary(c.From)
	return kernel.Appends(func(args []*vector.Vector) func([]byte, int) ([]byte, error) {
		add := style.Present(args[0], c.From)
		return func(buf []byte, i int) ([]byte, error) {
			buf = add(buf, i)
			if check && !utf8.Valid(buf) {
				return nil, sparkerr.New("INVALID_UTF8_STRING",
					"The bytes %.64q are not valid UTF-8, so iskra cannot hold them in a string. Keep them as binary, or use `hex`.", buf)
			}
			return buf, nil
		}
	})
}

func hasBinary(t types.Type) bool {
	return coerce.Contains(t, func(t types.Type) bool { return t == types.Binary })
}

// rowError is what a row function returns for a value that does not fit.
// Its text is worked out only if the mode makes it an error.
type rowError uint8

const (
	malformed rowError = iota
	overflow
	outOfRange // for a decimal's precision
	tooLong    // for any decimal
)

func (rowError) Error() string { return "the value does not fit" }

// errUnless returns nil if ok, and otherwise e.
func errUnless(ok bool, e rowError) error {
	if ok {
		return nil
	}
	return e
}

// rows returns the kernel that applies convert to each row, and treats its errors as the mode asks.
//
//go:noinline
func rows[A, R vector.Scalar](c Cast, convert func(A) (R, error)) kernel.Func {
	raises := c.raises()
	return func(args []*vector.Vector, out *vector.Vector) error {
		values, results := vector.Slice[A](args[0]), vector.Output[R](out)
		out.InheritNulls(args[0])
		for i := range out.Present() {
			var err error
			if results[i], err = convert(values[i]); err != nil {
				if raises && !errors.Is(err, kernel.ErrNull) {
					return c.explain(err, args[0], i)
				}
				out.SetNull(i)
			}
		}
		vector.Commit(out, results)
		return nil
	}
}

// total is rows for a conversion that cannot fail.
//
//go:noinline
func total[A, R vector.Scalar](convert func(A) R) kernel.Func {
	return func(args []*vector.Vector, out *vector.Vector) error {
		values, results := vector.Slice[A](args[0]), vector.Output[R](out)
		out.InheritNulls(args[0])
		for i := range out.Present() {
			results[i] = convert(values[i])
		}
		vector.Commit(out, results)
		return nil
	}
}

// raises reports whether a value that does not fit is an error. Intervals and
// the range of timestamps are checked even with ANSI mode off.
func (c Cast) raises() bool {
	if c.Mode == Try || c.To == types.CalendarInterval {
		return false
	}
	return c.Mode == ANSI || coerce.IsANSIInterval(c.From) || coerce.IsANSIInterval(c.To) ||
		coerce.IsDatetime(c.From) && coerce.IsDatetime(c.To)
}

func (c Cast) explain(err error, v *vector.Vector, i int) error {
	var kind rowError
	if !errors.As(err, &kind) {
		return err
	}
	const advice = "Use `try_cast` to get NULL instead."
	value, from, to := Style{Zone: c.Zone}.Appender(v, c.From)(nil, i), types.SQL(c.From), types.SQL(c.To)
	switch kind {
	case malformed:
		return sparkerr.New("CAST_INVALID_INPUT", `The %s value '%.200s' is not a valid %s. %s`, from, value, to, advice).
			With("expression", fmt.Sprintf("'%.200s'", value), "sourceType", `"`+from+`"`, "targetType", `"`+to+`"`)
	case overflow:
		return sparkerr.New("CAST_OVERFLOW", `The %s value %s is outside the range of %s. %s`, from, value, to, advice)
	case outOfRange:
		return sparkerr.New("NUMERIC_VALUE_OUT_OF_RANGE.WITH_SUGGESTION", "%.200s does not fit %s. %s", value, to, advice)
	default:
		return sparkerr.New("NUMERIC_OUT_OF_SUPPORTED_RANGE", "%.200s has more than 38 digits before the point. %s", value, advice)
	}
}
