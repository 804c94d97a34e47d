package builtin

import (
	"strings"
	"unicode/utf8"

	"github.com/iskra-data/iskra/internal/kernel"
	"github.com/iskra-data/iskra/internal/kernel/text"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

func stringCharFuncs() []Func {
	maskChar := func(name string, usual *ducksql.Literal) Param {
		return Param{Name: name, Type: coerce.Only(String), Const: true, Default: usual}
	}
	return []Func{{
		Name:     "length",
		Aliases:  []string{"len", "char_length", "character_length"},
		Doc:      "returns the number of characters in a string, or of bytes in a binary.",
		Params:   []Param{stringDataParam},
		Result:   Always(types.Int),
		Lower:    stringOrBinarySQL("length($1)", "octet_length($1)"),
		Traits:   Safe,
		Examples: []Example{{"length('café')", "4"}},
	}, {
		Name:     "octet_length",
		Doc:      "returns the number of bytes in a string or binary.",
		Params:   []Param{stringDataParam},
		Result:   Always(types.Int),
		Lower:    stringOrBinarySQL("strlen($1)", "octet_length($1)"),
		Traits:   Safe,
		Examples: []Example{{"octet_length('café')", "5"}},
	}, {
		Name:     "bit_length",
		Doc:      "returns the number of bits in a string or binary.",
		Params:   []Param{stringDataParam},
		Result:   Always(types.Int),
		Lower:    stringOrBinarySQL("strlen($1) * 8", "octet_length($1) * 8"),
		Traits:   Safe,
		Examples: []Example{{"bit_length('café')", "40"}},
	}, {
		Name:     "lower",
		Aliases:  []string{"lcase"},
		Doc:      "returns str in lower case.",
		Params:   []Param{stringParam},
		Result:   Always(types.String),
		Lower:    letterCaseSQL((*text.Caser).Lower),
		Traits:   Safe,
		Examples: []Example{{"lower('Hello')", "hello"}},
	}, {
		Name:     "upper",
		Aliases:  []string{"ucase"},
		Doc:      "returns str in upper case.",
		Params:   []Param{stringParam},
		Result:   Always(types.String),
		Lower:    letterCaseSQL((*text.Caser).Upper),
		Traits:   Safe,
		Examples: []Example{{"upper('Straße')", "STRASSE"}},
	}, {
		Name:     "initcap",
		Doc:      "returns str in lower case, with a capital at the start and after each space.",
		Params:   []Param{stringParam},
		Result:   Always(types.String),
		Lower:    letterCaseSQL((*text.Caser).InitCap),
		Traits:   Safe,
		Examples: []Example{{"initcap('NORTH-EAST wind')", "North-east Wind"}},
	}, {
		Name:     "ascii",
		Doc:      "returns the code point of the first character of str, or 0 if it is empty.",
		Params:   []Param{stringParam},
		Result:   Always(types.Int),
		Lower:    Native("ascii"),
		Traits:   Safe,
		Examples: []Example{{"ascii('apple')", "97"}},
	}, {
		Name:    "chr",
		Aliases: []string{"char"},
		Doc:     "returns the character whose code point is n modulo 256, or the empty string if n is negative.",
		Params:  []Param{{Name: "n", Type: Long}},
		Result:  Always(types.String),
		Lower: Kernel(kernel.Append1(func(buf []byte, n int64) ([]byte, error) {
			if n < 0 {
				return buf, nil
			}
			return utf8.AppendRune(buf, rune(n%256)), nil
		})),
		Traits:   Safe,
		Examples: []Example{{"chr(97)", "a"}},
	}, {
		Name:   "reverse",
		Doc:    "returns the characters of a string, or the elements of an array, in the opposite order.",
		Params: []Param{{Name: "value", Type: coerce.OneOf(String, AnyArray)}},
		Result: TypeOf(0),
		Lower: func(c *Call) ducksql.Expr {
			if c.Type != types.String {
				return c.T("list_reverse($1)")
			}
			return c.Kernel(kernel.Append1(text.Reverse)) // DuckDB's keeps an accent after its letter.
		},
		Traits:   Safe,
		Examples: []Example{{"reverse('drawer')", "reward"}, {"reverse(array(1, 2, 3))", "[3, 2, 1]"}},
	}, {
		Name:   "translate",
		Doc:    "replaces each character of from in input with the one at the same place in to, or drops it if there is none.",
		Params: []Param{{Name: "input", Type: String}, {Name: "from", Type: String}, {Name: "to", Type: String}},
		Result: Always(types.String),
		Lower: Kernel(kernel.Appends(func(args []*vector.Vector) func([]byte, int) ([]byte, error) {
			var t text.Translator
			return func(buf []byte, i int) ([]byte, error) {
				return t.Translate(buf, args[0].String(i), args[1].String(i), args[2].String(i)), nil
			}
		})),
		Traits:   Safe,
		Examples: []Example{{"translate('1.234,5', ',.', '.')", "1234.5"}},
	}, {
		Name: "mask",
		Doc:  "replaces capitals, small letters, digits and other characters, each kind with its own character. A null keeps that kind.",
		Params: []Param{{Name: "str", Type: coerce.Only(String)}, maskChar("upperChar", Default("X")), maskChar("lowerChar", Default("x")),
			maskChar("digitChar", Default("n")), maskChar("otherChar", &ducksql.Literal{Type: types.String})},
		Result: maskType,
		Nulls:  MaybeNull,
		Lower: func(c *Call) ducksql.Expr {
			return c.Go(kernel.Append1(c.State.(text.Mask).Append), types.String, c.SQL(0))
		},
		Traits:   Safe | TakesNames,
		Examples: []Example{{"mask('Flat 12b')", "Xxxx nnx"}},
	}, {
		Name:     "quote",
		Doc:      "returns str between single quotes, with a backslash before each one inside.",
		Params:   []Param{stringParam},
		Result:   Always(types.String),
		Nulls:    MaybeNull,
		Lower:    SQL(`'''' || replace($1, '''', '\''') || ''''`),
		Traits:   Safe,
		Examples: []Example{{"quote('tea')", "'tea'"}},
	}, {
		Name:     "soundex",
		Doc:      "returns the Soundex code of str, which is the same for English names that sound alike.",
		Params:   []Param{{Name: "str", Type: coerce.Only(String)}},
		Result:   Always(types.String),
		Lower:    Kernel(kernel.Append1(text.Soundex)),
		Traits:   Safe,
		Examples: []Example{{"soundex('Rupert')", "R163"}},
	}, {
		Name:     "luhn_check",
		Doc:      "reports whether str is a string of digits with a valid Luhn checksum, as card numbers have.",
		Params:   []Param{stringParam},
		Result:   Always(types.Boolean),
		Nulls:    MaybeNull,
		Lower:    Kernel(kernel.Of1(text.Luhn)),
		Traits:   Safe,
		Examples: []Example{{"luhn_check('18')", "true"}},
	}, {
		Name: "sentences",
		Doc:  "splits str into sentences, and each of those into words.",
		Params: []Param{stringParam, {Name: "lang", Type: String, Default: Default("")},
			{Name: "country", Type: String, Default: Default("")}},
		Result: Always(&types.Array{Elem: &types.Array{Elem: types.String}}),
		Nulls:  MaybeNull,
		Lower: func(c *Call) ducksql.Expr {
			return c.Go(sentencesKernel, c.Type, c.SQL(0), c.SQL(1))
		},
		Examples: []Example{{"sentences('It rains. Stay in!')", "[[It, rains], [Stay, in]]"}},
	}}
}

func stringOrBinarySQL(forString, forBinary string) func(*Call) ducksql.Expr {
	return func(c *Call) ducksql.Expr {
		if stringUnit(c) == text.Bytes {
			return c.T(forBinary)
		}
		return c.T(forString)
	}
}

// letterCaseSQL avoids DuckDB's functions, which map one character to one: ß becomes ẞ, not SS.
//
//go:noinline
func letterCaseSQL(convert func(*text.Caser, []byte, string) []byte) func(*Call) ducksql.Expr {
	return Kernel(kernel.Appends(func(args []*vector.Vector) func([]byte, int) ([]byte, error) {
		var caser text.Caser
		return func(buf []byte, i int) ([]byte, error) { return convert(&caser, buf, args[0].String(i)), nil }
	}))
}

func maskType(c *Call) (types.Type, error) {
	var mask text.Mask
	for i, with := range []*string{&mask.Upper, &mask.Lower, &mask.Digit, &mask.Other} {
		char, given := Known[string](c, i+1)
		if given && utf8.RuneCountInString(char) != 1 {
			return nil, c.Mismatch("INPUT_SIZE_NOT_ONE", "`%s` must be one character.", c.Func.Params[i+1].Name)
		}
		*with = char
		if text.UTF16Len(char) > 1 {
			*with = "?" // Spark keeps half of the surrogate pair.
		}
	}
	c.State = mask
	return types.String, nil
}

func sentencesKernel(args []*vector.Vector, out *vector.Vector) error {
	for i := range out.Len {
		if args[0].IsNull(i) {
			out.SetNull(i)
			continue
		}
		if !args[1].IsNull(i) && strings.EqualFold(args[1].String(i), "th") {
			return sparkerr.Unsupported("`sentences` in Thai, which needs a dictionary")
		}
		sentences := text.Sentences(args[0].String(i))
		first := out.SetList(i, len(sentences))
		for j, words := range sentences {
			stringSetList(out.Children[0], first+j, words)
		}
	}
	return nil
}

// stringSetList stores values as a row of an array of strings.
func stringSetList(out *vector.Vector, row int, values []string) {
	first := out.SetList(row, len(values))
	for i, value := range values {
		out.Children[0].SetString(first+i, value)
	}
}
