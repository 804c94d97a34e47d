package builtin

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/iskra-data/iskra/internal/kernel"
	"github.com/iskra-data/iskra/internal/kernel/text"
	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

func likeFuncs() []Func {
	params := []Param{stringParam, {Name: "pattern", Type: String}, {Name: "escapeChar", Optional: true}}
	return []Func{{
		Name: "like",
		Doc: "reports whether str matches pattern, in which _ is any character and % any text. " +
			"A backslash, or escapeChar, quotes those.",
		Params: params,
		Result: likeType,
		Lower:  func(c *Call) ducksql.Expr { return likeSQL(c, 1, false) },
		Display: func(c *Call, args []string) string {
			if escape := likeEscape(c); escape != '\\' {
				return args[0] + " LIKE " + args[1] + " ESCAPE '" + string(escape) + "'"
			}
			return args[0] + " LIKE " + args[1]
		},
		Examples: []Example{{"'harbour' LIKE 'h_r%'", "true"}},
	}, {
		Name:     "ilike",
		Doc:      "is like `like`, but ignores letter case.",
		Params:   params,
		Result:   likeType,
		Lower:    func(c *Call) ducksql.Expr { return likeSQL(c, 1, true) },
		Display:  func(c *Call, args []string) string { return c.Written("ilike", args[:2]) },
		Examples: []Example{{"'Harbour' ILIKE '%BOUR'", "true"}},
	},
		likeListFunc("likeany", "matches any", Example{"'tea' LIKE ANY ('c%', 't%')", "true"}),
		likeListFunc("likeall", "matches all", Example{"'tea' LIKE ALL ('c%', 't%')", "false"}),
		likeListFunc("notlikeany", "fails to match any", Example{"'tea' NOT LIKE ANY ('c%', 't%')", "true"}),
		likeListFunc("notlikeall", "fails to match all", Example{"'tea' NOT LIKE ALL ('c%', 't%')", "false"}),
	}
}

func likeEscape(c *Call) rune {
	if escape, ok := c.State.(rune); ok {
		return escape
	}
	return '\\'
}

func likeType(c *Call) (types.Type, error) {
	if len(c.Args) == 3 {
		escape, _ := Known[string](c, 2)
		if c.Args[2].Literal == nil || text.UTF16Len(escape) != 1 {
			return nil, sparkerr.New("INVALID_ESCAPE_CHAR", "The escape character must be a string literal of length one.")
		}
		c.State, _ = utf8.DecodeRuneInString(escape)
	}
	_, c.Safe = likeConstant(c, 1, c.Name == "ilike")
	return types.Boolean, nil
}

// likeConstant returns pattern i with \ as its escape character, if it is constant and valid.
func likeConstant(c *Call, i int, ignoreCase bool) ([]byte, bool) {
	pattern, known := Known[string](c, i)
	if ignoreCase {
		pattern = string(new(text.Caser).Lower(nil, pattern))
	}
	escaped, err := text.LikePattern(nil, pattern, likeEscape(c))
	return escaped, known && err == nil
}

func likeSQL(c *Call, i int, ignoreCase bool) ducksql.Expr {
	str, pattern := c.Args[0], c.Args[i]
	if ignoreCase {
		str, pattern = c.Invoke("lower", str), c.Invoke("lower", pattern)
	}
	const escapedLike = `$1 LIKE $2 ESCAPE '\'`
	if constant, ok := likeConstant(c, i, ignoreCase); ok {
		if bytes.ContainsRune(constant, '\\') {
			return ducksql.T(escapedLike, str.SQL, ducksql.Lit(string(constant)))
		}
		return ducksql.T("$1 LIKE $2", str.SQL, ducksql.Lit(string(constant)))
	}
	escape := likeEscape(c)
	check := kernel.Append2(func(buf []byte, pattern string, _ bool) ([]byte, error) {
		return text.LikePattern(buf, pattern, escape)
	})
	// The second argument keeps a bad pattern from failing a row whose str is null.
	return ducksql.T(escapedLike, str.SQL, c.Go(check, types.String, pattern.SQL, c.T("CASE WHEN $1 IS NOT NULL THEN true END")))
}

func likeListFunc(name, verb string, example Example) Func {
	negated, combine := strings.HasPrefix(name, "not"), ducksql.Or
	if strings.HasSuffix(name, "all") {
		combine = ducksql.And
	}
	return Func{
		Name:   name,
		GoName: "-",
		Doc:    "reports whether str " + verb + " of the LIKE patterns.",
		Params: []Param{stringParam, {Name: "patterns", Type: String, Variadic: true}},
		Result: func(c *Call) (types.Type, error) {
			c.Safe = !slices.ContainsFunc(stringIndexesFrom(c, 1), func(i int) bool {
				_, valid := likeConstant(c, i, false)
				return !valid
			})
			return types.Boolean, nil
		},
		Lower: func(c *Call) ducksql.Expr {
			tests := make([]ducksql.Expr, len(c.Args)-1)
			for i := range tests {
				tests[i] = likeSQL(c, i+1, false)
				if negated {
					tests[i] = ducksql.T("NOT $1", tests[i])
				}
			}
			return combine(tests...)
		},
		Nulls:    MaybeNull,
		Display:  func(c *Call, args []string) string { return c.Written(name, args[:1]) },
		Traits:   Hidden,
		Examples: []Example{example},
	}
}
