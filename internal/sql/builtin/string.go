package builtin

import (
	"math"
	"slices"
	"strings"

	"github.com/iskra-data/iskra/internal/kernel"
	"github.com/iskra-data/iskra/internal/kernel/text"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

func stringFuncs() []Func {
	return slices.Concat(stringJoinFuncs(), stringSliceFuncs(), stringTrimFuncs(), stringSearchFuncs(),
		stringCharFuncs(), stringEncodingFuncs(), stringFormatFuncs())
}

var (
	stringOrBinary = coerce.OneOf(String, Binary)
	stringParam    = Param{Name: "str", Type: String}
	// stringDataParam is for a function that also works on the bytes of a binary.
	stringDataParam = Param{Name: "str", Type: stringOrBinary}
)

func stringUnit(c *Call) text.Unit { return c.Args[0].Type == types.Binary }

// stringUnify casts the arguments at indexes to binary if they all are, and else to string.
func stringUnify(c *Call, indexes ...int) types.Type {
	t := types.Binary
	if slices.ContainsFunc(indexes, func(i int) bool { return c.Args[i].Type != types.Binary }) {
		t = types.String
	}
	for _, i := range indexes {
		c.Coerce(i, t)
	}
	return t
}

func stringIndexesFrom(c *Call, first int) (indexes []int) {
	for i := first; i < len(c.Args); i++ {
		indexes = append(indexes, i)
	}
	return indexes
}

func stringJoinFuncs() []Func {
	return []Func{{
		Name:   "concat",
		Doc:    "joins strings, binaries or arrays end to end. It is null if any of them is.",
		Params: []Param{{Name: "values", Variadic: true, Optional: true}},
		Result: concatType,
		Lower:  concatSQL,
		Traits: Safe,
		Examples: []Example{
			{"concat('row', '-', 7)", "row-7"},
			{"concat(array(1), array(2, 3))", "[1, 2, 3]"},
		},
	}, {
		Name: "concat_ws",
		Doc:  "joins strings and arrays of strings with sep between them, and skips nulls.",
		Params: []Param{{Name: "sep", Type: String},
			{Name: "values", Type: coerce.OneOf(String, coerce.To(types.ArrayOf(types.String))), Variadic: true, Optional: true}},
		Result: func(c *Call) (types.Type, error) {
			c.Nullable = c.Args[0].Nullable
			return types.String, nil
		},
		Lower: func(c *Call) ducksql.Expr {
			if len(c.Args) == 1 {
				return c.Strict(ducksql.Lit(""))
			}
			return ducksql.F("concat_ws", c.AllSQL()...)
		},
		Traits:   Safe,
		Examples: []Example{{"concat_ws('/', 'usr', NULL, array('local', 'bin'))", "usr/local/bin"}},
	}, {
		Name:   "elt",
		Doc:    "returns the nth of the inputs, counted from 1. Past the end it fails, or is null with ANSI mode off.",
		Params: []Param{{Name: "n", Type: Int}, {Name: "inputs", Type: stringOrBinary, Variadic: true}},
		Result: func(c *Call) (types.Type, error) {
			c.Safe = !c.Conf.ANSI
			return stringUnify(c, stringIndexesFrom(c, 1)...), nil
		},
		Nulls:    MaybeNull,
		Lower:    eltSQL,
		Traits:   Lazy,
		Examples: []Example{{"elt(2, 'red', 'green', 'blue')", "green"}},
	}, {
		Name:     "repeat",
		Doc:      "returns n copies of str joined end to end.",
		Params:   []Param{stringParam, {Name: "n", Type: Int}},
		Result:   Always(types.String),
		Lower:    lowerRepeat,
		Examples: []Example{{"repeat('ha', 3)", "hahaha"}},
	}, {
		Name:   "space",
		Doc:    "returns n spaces.",
		Params: []Param{{Name: "n", Type: Int}},
		Result: Always(types.String),
		Lower: func(c *Call) ducksql.Expr {
			expectLength(c, 0)
			spaces := func(buf []byte, n int32) ([]byte, error) { return text.Repeat(buf, " ", n) }
			return c.Kernel(kernel.Append1(spaces))
		},
		Examples: []Example{{"concat('a', space(3), 'b')", "a   b"}},
	},
		padFunc("lpad", "left", Example{"lpad('42', 5, '0')", "00042"}),
		padFunc("rpad", "right", Example{"rpad('to', 7, '.:')", "to.:.:."}),
	}
}

func concatType(c *Call) (types.Type, error) {
	arrays := 0
	for i, arg := range c.Args {
		if coerce.Is[*types.Array](arg.Type) {
			arrays++
		} else if coerce.IsNested(arg.Type) {
			return nil, c.WrongType(i, `("STRING" or "BINARY" or "ARRAY")`)
		}
	}
	switch {
	case len(c.Args) == 0:
		return types.String, nil
	case arrays == 0:
		return stringUnify(c, stringIndexesFrom(c, 0)...), nil
	case arrays < len(c.Args):
		return nil, c.Mismatch("DATA_DIFF_TYPES", "An array can be joined only to other arrays.")
	}
	return c.Unify()
}

func concatSQL(c *Call) ducksql.Expr {
	switch {
	case len(c.Args) == 0:
		return ducksql.Lit("")
	case c.Type == types.String && !c.Nullable:
		return ducksql.F("concat", c.AllSQL()...) // It copies each byte once, but would skip nulls.
	}
	return stringBalanced("$1 || $2", c.AllSQL())
}

// stringBalanced joins operands in a balanced tree, which keeps a long list within DuckDB's depth limit.
func stringBalanced(template string, operands []ducksql.Expr) ducksql.Expr {
	if len(operands) == 1 {
		return operands[0]
	}
	half := len(operands) / 2
	return ducksql.T(template, stringBalanced(template, operands[:half]), stringBalanced(template, operands[half:]))
}

func eltSQL(c *Call) ducksql.Expr {
	var branches []ducksql.Expr
	count := len(c.Args) - 1
	for i := 1; i <= count; i++ {
		branches = append(branches, ducksql.T("$1 = $2", c.SQL(0), ducksql.Lit(i)), c.SQL(i))
	}
	if c.Conf.ANSI {
		branches = append(branches, c.T("$1 IS NOT NULL"), c.Raise(c.Type, func(args []any) error {
			return sparkerr.New("INVALID_ARRAY_INDEX", "The index %d is out of bounds: `elt` has %d inputs.", args[0], count)
		}, c.SQL(0)))
	}
	return ducksql.When(branches...)
}

// expectLength tells lowering that argument i is the length of the result. DuckDB does not count what its own
// functions make of a large constant, as in concat(space(1000000), id), so the batches must be small from the start.
func expectLength(c *Call, i int) {
	n, _ := Known[int32](c, i)
	c.site.ExpectWidth(int64(n))
}

func lowerRepeat(c *Call) ducksql.Expr {
	// Finding the string can take a query, which a small count is not worth.
	if n, _ := Known[int32](c, 1); n >= 100 {
		str, _ := Known[string](c, 0)
		c.site.ExpectWidth(int64(n) * int64(max(1, len(str))))
	}
	return c.Kernel(kernel.Append2(text.Repeat))
}

func padFunc(name, side string, example Example) Func {
	return Func{
		Name: name,
		Doc: "cuts str to len characters, or fills it on the " + side +
			" with pad. A binary is measured in bytes, and filled with zeros by default.",
		Params: []Param{stringDataParam, {Name: "len", Type: Int},
			{Name: "pad", Type: stringOrBinary, Default: Default(" ")}},
		Result: func(c *Call) (types.Type, error) {
			if c.Args[0].Type == types.Binary && c.Args[2].Defaulted {
				return types.Binary, nil
			}
			return stringUnify(c, 0, 2), nil
		},
		Lower: func(c *Call) ducksql.Expr {
			expectLength(c, 1)
			unit, pad := stringUnit(c), c.SQL(2)
			if unit == text.Bytes && c.Args[2].Defaulted {
				pad = ducksql.Lit([]byte{0})
			}
			return c.Go(kernel.Appends(func(args []*vector.Vector) func([]byte, int) ([]byte, error) {
				length := vector.Slice[int32](args[1])
				return func(buf []byte, i int) ([]byte, error) {
					return unit.Pad(buf, args[0].String(i), length[i], args[2].String(i), side == "left")
				}
			}), c.Type, c.SQL(0), c.SQL(1), pad)
		},
		Display: func(c *Call, args []string) string {
			if c.Type == types.Binary && c.Args[2].Defaulted {
				args[2] = "X'00'"
			}
			return c.Written(name, args)
		},
		Examples: []Example{example},
	}
}

func stringSliceFuncs() []Func {
	return []Func{{
		Name:    "substring",
		Aliases: []string{"substr"},
		Doc:     "returns len characters of str, or bytes of a binary, from pos on. Positions start at 1, or at -1 from the end.",
		Params:  []Param{stringDataParam, {Name: "pos", Type: Int}, {Name: "len", Type: Int, Default: Default(math.MaxInt32)}},
		Result:  TypeOf(0),
		Lower: func(c *Call) ducksql.Expr {
			pos, _ := Known[int32](c, 1)
			if length, _ := Known[int32](c, 2); c.Type == types.String && pos > 0 && length > 0 {
				return ducksql.F("substring", c.SQL(0), ducksql.Lit(pos), ducksql.Lit(length))
			}
			// DuckDB reads position 0, and a negative length, in its own way.
			return c.Kernel(kernel.Of3(stringUnit(c).Substring))
		},
		Traits:   Safe,
		Examples: []Example{{"substring('harbour', 2, 3)", "arb"}, {"substring('harbour', -3)", "our"}},
	}, {
		Name:   "left",
		Doc:    "returns the first len characters of str, or bytes of a binary.",
		Params: []Param{stringDataParam, {Name: "len", Type: Int}},
		Result: TypeOf(0),
		Lower: func(c *Call) ducksql.Expr {
			return c.Invoke("substring", c.Args[0], Constant(Default(1)), c.Args[1]).SQL
		},
		Traits:   Safe,
		Examples: []Example{{"left('harbour', 3)", "har"}},
	}, {
		Name:     "right",
		Doc:      "returns the last len characters of str.",
		Params:   []Param{stringParam, {Name: "len", Type: Int}},
		Result:   Always(types.String),
		Nulls:    MaybeNull,
		Lower:    Kernel(kernel.Of2(text.Right)),
		Traits:   Safe,
		Examples: []Example{{"right('harbour', 3)", "our"}},
	}, {
		Name: "overlay",
		Doc:  "returns input with len characters from pos on replaced. By default len is the length of the replacement.",
		Params: []Param{{Name: "input", Type: stringOrBinary}, {Name: "replace", Type: stringOrBinary},
			{Name: "pos", Type: Int}, {Name: "len", Type: Int, Default: Default(-1)}},
		Result: func(c *Call) (types.Type, error) {
			if c.Args[0].Type != c.Args[1].Type {
				return nil, c.Mismatch("DATA_DIFF_TYPES", "The input and its replacement must both be strings or both be binaries.")
			}
			return c.Args[0].Type, nil
		},
		Lower: func(c *Call) ducksql.Expr {
			unit := stringUnit(c)
			return c.Kernel(kernel.Appends(func(args []*vector.Vector) func([]byte, int) ([]byte, error) {
				pos, length := vector.Slice[int32](args[2]), vector.Slice[int32](args[3])
				return func(buf []byte, i int) ([]byte, error) {
					return unit.Overlay(buf, args[0].String(i), args[1].String(i), pos[i], length[i]), nil
				}
			}))
		},
		Traits:   Safe,
		Examples: []Example{{"overlay('cold tea', 'iced', 1)", "iced tea"}},
	}, {
		Name:     "split_part",
		Doc:      "splits str at each delimiter and returns part partNum, counted from 1, or from -1 at the end. A missing part is empty.",
		Params:   []Param{stringParam, {Name: "delimiter", Type: String}, {Name: "partNum", Type: Int}},
		Result:   Always(types.String),
		Nulls:    MaybeNull,
		Lower:    Kernel(kernel.Try3(text.SplitPart)),
		Examples: []Example{{"split_part('a/b/c', '/', -1)", "c"}},
	}, {
		Name: "substring_index",
		Doc: "returns what comes before occurrence count of delim in str. " +
			"A negative count gives what follows it, counted from the end.",
		Params:   []Param{stringParam, {Name: "delim", Type: String}, {Name: "count", Type: Int}},
		Result:   Always(types.String),
		Lower:    Kernel(kernel.Of3(text.SubstringIndex)),
		Traits:   Safe,
		Examples: []Example{{"substring_index('a/b/c', '/', 2)", "a/b"}},
	}}
}

func stringTrimFuncs() []Func {
	return []Func{
		trimFunc("trim", "BOTH", "both ends", strings.Trim, Example{"trim(BOTH '-+' FROM '+-a-b-')", "a-b"}),
		trimFunc("ltrim", "LEADING", "the start", strings.TrimLeft, Example{"ltrim('  a b')", "a b"}),
		trimFunc("rtrim", "TRAILING", "the end", strings.TrimRight, Example{"rtrim('0', '1200')", "12"}),
		{
			Name:     "btrim",
			Doc:      "removes spaces, or any of the characters of trimStr, from both ends of str.",
			Params:   []Param{stringParam, {Name: "trimStr", Type: String, Optional: true}},
			Result:   Always(types.String),
			Lower:    func(c *Call) ducksql.Expr { return trimSQL(c, strings.Trim, c.AllSQL()) },
			Traits:   Safe,
			Examples: []Example{{"btrim('[a]', '][')", "a"}},
		},
	}
}

func trimFunc(name, keyword, where string, trim func(s, cutset string) string, example Example) Func {
	return Func{
		Name: name,
		Doc: "removes spaces from " + where +
			" of str. Given a source, it removes any of the characters of str from " + where + " of that.",
		Params: []Param{stringParam, {Name: "source", Type: String, Optional: true}},
		Result: Always(types.String),
		Lower: func(c *Call) ducksql.Expr {
			args := c.AllSQL()
			slices.Reverse(args)
			return trimSQL(c, trim, args)
		},
		Display: func(c *Call, args []string) string {
			if len(args) == 2 {
				return "TRIM(" + keyword + " " + args[0] + " FROM " + args[1] + ")"
			}
			return c.Written(name, args)
		},
		Traits:   Safe,
		Examples: []Example{example},
	}
}

// trimSQL avoids DuckDB's trim, which also removes the no-break space and its kin.
func trimSQL(c *Call, trim func(s, cutset string) string, args []ducksql.Expr) ducksql.Expr {
	if len(args) == 1 {
		return c.Kernel(kernel.Of1(func(s string) string { return trim(s, " ") }))
	}
	return c.Go(kernel.Of2(trim), types.String, args...)
}
