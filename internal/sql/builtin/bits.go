package builtin

import (
	"github.com/iskra-data/iskra/internal/kernel"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

func bitFuncs() []Func {
	return []Func{
		bitOperator("&", "$1 & $2", "returns the bits that are set in both operands.", Example{"12 & 10", "8"}),
		bitOperator("|", "$1 | $2", "returns the bits that are set in either operand.", Example{"12 | 10", "14"}),
		bitOperator("^", "xor($1, $2)", "returns the bits that are set in just one operand.", Example{"12 ^ 10", "6"}),
		{
			Name:     "~",
			GoName:   "BitwiseNot",
			Doc:      "returns n with every bit flipped.",
			Params:   []Param{{Name: "n", Type: Integral}},
			Result:   TypeOf(0),
			Lower:    SQL("~($1)"),
			Display:  func(_ *Call, args []string) string { return "~" + args[0] },
			Traits:   Safe,
			Examples: []Example{{"~12", "-13"}},
		}, {
			Name:   "bit_count",
			Doc:    "returns the number of set bits in n, taken as a 64-bit integer.",
			Params: []Param{{Name: "n", Type: coerce.OneOf(Integral, coerce.Only(Boolean))}},
			Result: Always(types.Int),
			// DuckDB counts 32 bits in -1, and Spark 64.
			Lower:    SQL("bit_count(CAST($1 AS BIGINT))"),
			Traits:   Safe,
			Examples: []Example{{"bit_count(13)", "3"}, {"bit_count(-1)", "64"}},
		}, {
			Name:     "bit_get",
			Aliases:  []string{"getbit"},
			Doc:      "returns the bit of n at pos, counted from 0 at the least significant.",
			Params:   []Param{{Name: "n", Type: Integral}, {Name: "pos", Type: Int}},
			Result:   Always(types.Byte),
			Lower:    lowerBitGet,
			Examples: []Example{{"bit_get(13, 2)", "1"}},
		},
		// DuckDB's << fails on overflow and on negative numbers.
		bitShift("shiftleft", "ShiftLeft", "<<", "moves the bits of base n places to the left.", Example{"shiftleft(3, 4)", "48"},
			bitShiftKernel(func(a, n int32) int32 { return a << (n & 31) }, func(a int64, n int32) int64 { return a << (n & 63) })),
		bitShift("shiftright", "ShiftRight", ">>",
			"moves the bits of base n places to the right, and keeps its sign.", Example{"shiftright(-48, 4)", "-3"},
			func(c *Call) ducksql.Expr { return c.T("$1 >> ($2 & $3)", ducksql.Lit(bitWidth(c.Type)-1)) }),
		bitShift("shiftrightunsigned", "ShiftRightUnsigned", ">>>",
			"moves the bits of base n places to the right, and fills with zeros.", Example{"shiftrightunsigned(-48, 28)", "15"},
			bitShiftKernel(func(a, n int32) int32 { return int32(uint32(a) >> (n & 31)) }, func(a int64, n int32) int64 {
				return int64(uint64(a) >> (n & 63))
			})),
	}
}

func bitWidth(t types.Type) int32 {
	switch t {
	case types.Byte:
		return 8
	case types.Short:
		return 16
	case types.Int:
		return 32
	}
	return 64
}

func bitOperator(symbol, template, doc string, example Example) Func {
	return Func{
		Name: symbol, GoName: "-", Doc: doc, Params: []Param{{Name: "left"}, {Name: "right"}},
		Result: bitOperatorType, Lower: SQL(template), Display: Infix(symbol), Traits: Safe, Examples: []Example{example},
	}
}

func bitOperatorType(c *Call) (types.Type, error) {
	left, right := c.Args[0].Type, c.Args[1].Type
	t := Integral.Fit(coerce.Common([]types.Type{left, right}, c.Conf.ANSI), c.Conf.ANSI)
	switch {
	case t == nil && types.Equal(left, right):
		return nil, c.Mismatch("BINARY_OP_WRONG_TYPE", "The operands must be integers, but are %s.", Quoted(left))
	case t == nil:
		return nil, c.Mismatch("BINARY_OP_DIFF_TYPES", "The operands must be integers, but are %s and %s.", Quoted(left), Quoted(right))
	}
	c.Coerce(0, t)
	c.Coerce(1, t)
	return t, nil
}

func lowerBitGet(c *Call) ducksql.Expr {
	width, name := bitWidth(c.Args[0].Type), c.Name
	return c.Kernel(kernel.Try2(func(n int64, pos int32) (int8, error) {
		if pos < 0 || pos >= width {
			return 0, sparkerr.New("INVALID_PARAMETER_VALUE.BIT_POSITION_RANGE",
				"The position in `%s` must be from 0 to %d, but is %d.", name, width-1, pos)
		}
		return int8(n >> pos & 1), nil
	}))
}

func bitShift(name, goName, symbol, doc string, example Example, lower func(*Call) ducksql.Expr) Func {
	return Func{
		Name: name, GoName: goName, Aliases: []string{symbol}, Doc: doc + " n counts modulo the width of base, 32 or 64 bits.",
		Params: []Param{{Name: "base", Type: coerce.OneOf(Int, Long)}, {Name: "n", Type: Int}},
		Result: TypeOf(0), Lower: lower, Traits: Safe, Examples: []Example{example},
		Display: func(c *Call, args []string) string {
			if c.Name == symbol {
				return Infix(symbol)(c, args)
			}
			return c.Written(name, args)
		},
	}
}

func bitShiftKernel(narrow func(int32, int32) int32, wide func(int64, int32) int64) func(*Call) ducksql.Expr {
	return func(c *Call) ducksql.Expr {
		if c.Type == types.Int {
			return c.Kernel(kernel.Of2(narrow))
		}
		return c.Kernel(kernel.Of2(wide))
	}
}
