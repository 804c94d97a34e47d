package builtin

import (
	"strings"

	"github.com/iskra-data/iskra/internal/kernel"
	"github.com/iskra-data/iskra/internal/kernel/maths"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

func radixFuncs() []Func {
	return []Func{{
		Name:     "bin",
		Doc:      "returns the binary digits of n, in two's complement if it is negative.",
		Params:   []Param{{Name: "n", Type: Long}},
		Result:   Always(types.String),
		Lower:    Native("bin"),
		Traits:   Safe,
		Examples: []Example{{"bin(10)", "1010"}},
	}, {
		Name:     "hex",
		Doc:      "returns the hexadecimal digits of a number, or of the bytes of a string or binary value.",
		Params:   []Param{{Name: "expr", Type: coerce.OneOf(Long, Binary, String)}},
		Result:   Always(types.String),
		Lower:    Native("hex"),
		Traits:   Safe,
		Examples: []Example{{"hex(255)", "FF"}, {"hex('Go')", "476F"}},
	}, {
		Name:   "unhex",
		Doc:    "returns the bytes that the hexadecimal digits in str spell, or null if it holds anything else.",
		Params: []Param{{Name: "str", Type: String}},
		Result: Always(types.Binary),
		Nulls:  MaybeNull,
		Lower: Kernel(kernel.Append1(func(buf []byte, text string) ([]byte, error) {
			return nullUnless(maths.Unhex(buf, text))
		})),
		Traits:   Safe,
		Examples: []Example{{"unhex('476F')", "Go"}},
	}, {
		Name: "conv",
		Doc: "converts the 64-bit number in num between two bases from 2 to 36. " +
			"The result is unsigned unless toBase is negative.",
		Params:   []Param{{Name: "num", Type: String}, {Name: "fromBase", Type: Int}, {Name: "toBase", Type: Int}},
		Result:   Always(types.String),
		Nulls:    MaybeNull,
		Lower:    lowerConv,
		Examples: []Example{{"conv('ff', 16, 8)", "377"}},
	}}
}

func lowerConv(c *Call) ducksql.Expr {
	ansi := c.Conf.ANSI
	isBase := func(n int) bool { return 2 <= n && n <= 36 }
	return c.Kernel(kernel.Appends(func(args []*vector.Vector) func([]byte, int) ([]byte, error) {
		texts, froms, tos := vector.Slice[string](args[0]), vector.Slice[int32](args[1]), vector.Slice[int32](args[2])
		return func(buf []byte, i int) ([]byte, error) {
			text, from, to := strings.Trim(texts[i], " "), int(froms[i]), int(tos[i])
			if text == "" || !isBase(from) || !isBase(max(to, -to)) {
				return nil, kernel.ErrNull
			}
			buf, overflow := maths.Conv(buf, text, from, to)
			if overflow && ansi {
				return nil, sparkerr.New("ARITHMETIC_OVERFLOW", "The number given to `conv` does not fit 64 bits.")
			}
			return buf, nil
		}
	}))
}
