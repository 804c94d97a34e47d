package builtin

import (
	"strings"
	"unicode/utf8"

	"github.com/iskra-data/iskra/internal/kernel"
	"github.com/iskra-data/iskra/internal/kernel/text"
	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

func stringEncodingFuncs() []Func {
	toBinaryParams := []Param{stringParam, {Name: "fmt", Type: String, Optional: true, Const: true}}
	return []Func{{
		Name:     "base64",
		Doc:      "returns bin in base64, in lines of 76 characters.",
		Params:   []Param{{Name: "bin", Type: Binary}},
		Result:   Always(types.String),
		Lower:    Kernel(kernel.Append1(text.Base64)),
		Traits:   Safe,
		Examples: []Example{{"base64('tea')", "dGVh"}},
	}, {
		Name:     "unbase64",
		Doc:      "returns the bytes that str holds in base64, and skips characters outside that alphabet.",
		Params:   []Param{stringParam},
		Result:   Always(types.Binary),
		Lower:    Kernel(kernel.Append1(text.Unbase64)),
		Examples: []Example{{"unbase64('dGVh')", "tea"}},
	}, {
		Name:   "encode",
		Doc:    "returns the bytes of str in US-ASCII, ISO-8859-1, UTF-8, UTF-16, UTF-16BE, UTF-16LE or UTF-32.",
		Params: []Param{stringParam, {Name: "charset", Type: String}},
		Result: Always(types.Binary),
		Nulls:  MaybeNull,
		Lower: func(c *Call) ducksql.Expr {
			if charset, _ := Known[string](c, 1); strings.EqualFold(charset, "utf-8") {
				return c.T("encode($1)")
			}
			return c.Kernel(kernel.Append2(text.Encode))
		},
		Examples: []Example{{"hex(encode('é', 'ISO-8859-1'))", "E9"}},
	}, {
		Name:     "decode_charset",
		GoName:   "-",
		Doc:      "returns the text that bin holds in the given charset.",
		Params:   []Param{{Name: "bin", Type: Binary}, {Name: "charset", Type: String}},
		Result:   Always(types.String),
		Nulls:    MaybeNull,
		Lower:    Kernel(kernel.Append2(text.Decode)),
		Display:  Named("decode"),
		Traits:   Hidden,
		Examples: []Example{{"decode(X'E9', 'ISO-8859-1')", "é"}},
	}, {
		Name:   "to_binary",
		Doc:    "returns the bytes that str holds in the format 'hex', which is the default, 'base64' or 'utf-8'.",
		Params: toBinaryParams,
		Result: func(c *Call) (types.Type, error) {
			if format, given := Known[string](c, 1); given && toBinaryDecoder(c) == nil {
				return nil, c.Mismatch("INVALID_ARG_VALUE", "The format must be 'hex', 'base64', 'utf-8' or 'utf8', but is '%s'.", format)
			}
			return types.Binary, nil
		},
		Nulls:    MaybeNull,
		Lower:    func(c *Call) ducksql.Expr { return toBinarySQL(c, false) },
		Examples: []Example{{"to_binary('746561')", "tea"}},
	}, {
		Name:     "try_to_binary",
		Doc:      "is like to_binary, but is null where that fails.",
		Params:   toBinaryParams,
		Result:   Always(types.Binary),
		Nulls:    MaybeNull,
		Lower:    func(c *Call) ducksql.Expr { return toBinarySQL(c, true) },
		Traits:   Safe,
		Examples: []Example{{"try_to_binary('tea', 'hex') IS NULL", "true"}},
	}, {
		Name:     "is_valid_utf8",
		Doc:      "reports whether a string or binary is valid UTF-8.",
		Params:   []Param{stringDataParam},
		Result:   Always(types.Boolean),
		Nulls:    MaybeNull,
		Lower:    Kernel(kernel.Of1(utf8.ValidString)),
		Traits:   Safe,
		Examples: []Example{{"is_valid_utf8(X'C3')", "false"}},
	}, {
		Name:     "make_valid_utf8",
		Doc:      "returns a string or binary as a string, with U+FFFD for each sequence that is not valid UTF-8.",
		Params:   []Param{stringDataParam},
		Result:   Always(types.String),
		Nulls:    MaybeNull,
		Lower:    Kernel(kernel.Append1(text.MakeValid)),
		Traits:   Safe,
		Examples: []Example{{"make_valid_utf8(X'6FFF6B')", "o\uFFFDk"}},
	}, {
		Name:     "validate_utf8",
		Doc:      "returns a string or binary as a string, and fails if it is not valid UTF-8.",
		Params:   []Param{stringDataParam},
		Result:   Always(types.String),
		Nulls:    MaybeNull,
		Lower:    Kernel(kernel.Append1(validateUTF8)),
		Examples: []Example{{"validate_utf8(X'C3A9')", "é"}},
	}, {
		Name:     "try_validate_utf8",
		Doc:      "is like validate_utf8, but is null where that fails.",
		Params:   []Param{stringDataParam},
		Result:   Always(types.String),
		Nulls:    MaybeNull,
		Lower:    Kernel(kernel.Append1(stringOrNull(validateUTF8))),
		Traits:   Safe,
		Examples: []Example{{"try_validate_utf8(X'C3') IS NULL", "true"}},
	}}
}

// stringAppender appends what it makes of a string or binary.
type stringAppender = func(buf []byte, s string) ([]byte, error)

// stringOrNull gives null where f fails.
func stringOrNull(f stringAppender) stringAppender {
	return func(buf []byte, s string) ([]byte, error) {
		buf, err := f(buf, s)
		if err != nil {
			return nil, kernel.ErrNull
		}
		return buf, nil
	}
}

func validateUTF8(buf []byte, s string) ([]byte, error) {
	if !utf8.ValidString(s) {
		return nil, sparkerr.New("INVALID_UTF8_STRING", "The value %.100q is not valid UTF-8.", s)
	}
	return append(buf, s...), nil
}

// toBinaryDecoder returns nil for a format that is null or unknown.
func toBinaryDecoder(c *Call) stringAppender {
	switch format, _ := Known[string](c, 1); {
	case len(c.Args) == 1 || strings.EqualFold(format, "hex"):
		return text.StrictUnhex
	case strings.EqualFold(format, "base64"):
		return text.StrictUnbase64
	case strings.EqualFold(format, "utf-8") || strings.EqualFold(format, "utf8"):
		return func(buf []byte, s string) ([]byte, error) { return append(buf, s...), nil }
	}
	return nil
}

func toBinarySQL(c *Call, try bool) ducksql.Expr {
	decode := toBinaryDecoder(c)
	if decode == nil {
		return ducksql.Null(types.Binary)
	}
	if try {
		decode = stringOrNull(decode)
	}
	return c.Go(kernel.Append1(decode), types.Binary, c.SQL(0))
}
