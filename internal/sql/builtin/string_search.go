package builtin

import (
	"math"
	"strings"

	"github.com/iskra-data/iskra/internal/kernel"
	"github.com/iskra-data/iskra/internal/kernel/text"
	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

func stringSearchFuncs() []Func {
	return []Func{
		substringTestFunc("contains", "contains", "occurs in", strings.Contains, Example{"contains('harbour', 'arb')", "true"}),
		substringTestFunc("startswith", "prefix", "is a prefix of", strings.HasPrefix, Example{"startswith('harbour', 'arb')", "false"}),
		substringTestFunc("endswith", "suffix", "is a suffix of", strings.HasSuffix, Example{"endswith('harbour', 'our')", "true"}),
		{
			Name:     "instr",
			Doc:      "returns the position of the first substr in str, counted from 1, or 0 if there is none.",
			Params:   []Param{stringParam, {Name: "substr", Type: String}},
			Result:   Always(types.Int),
			Lower:    Kernel(kernel.Of2(text.Instr)),
			Traits:   Safe,
			Examples: []Example{{"instr('harbour', 'r')", "3"}},
		}, {
			Name:    "locate",
			Aliases: []string{"position"},
			Doc:     "returns the position of the first substr in str from pos on, counted from 1, or 0 if there is none.",
			Params:  []Param{{Name: "substr", Type: String}, stringParam, {Name: "pos", Type: Int, Default: Default(1)}},
			Result: func(c *Call) (types.Type, error) {
				c.Nullable = c.Args[0].Nullable || c.Args[1].Nullable
				return types.Int, nil
			},
			Lower: func(c *Call) ducksql.Expr {
				if pos, _ := Known[int32](c, 2); pos == 1 {
					return c.Go(kernel.Of2(text.Instr), types.Int, c.SQL(1), c.SQL(0))
				}
				return ducksql.When(c.T("$3 IS NULL"), ducksql.Lit(0), c.Kernel(kernel.Of3(text.Locate)))
			},
			Traits:   Safe,
			Examples: []Example{{"locate('r', 'harbour', 4)", "7"}},
		}, {
			Name:     "find_in_set",
			Doc:      "returns the position of str among the comma-separated items of strArray, counted from 1, or 0.",
			Params:   []Param{stringParam, {Name: "strArray", Type: String}},
			Result:   Always(types.Int),
			Lower:    Kernel(kernel.Of2(text.FindInSet)),
			Traits:   Safe,
			Examples: []Example{{"find_in_set('tue', 'mon,tue,wed')", "2"}},
		}, {
			Name:     "replace",
			Doc:      "replaces each occurrence of search in str, by default with nothing.",
			Params:   []Param{stringParam, {Name: "search", Type: String}, {Name: "replace", Type: String, Default: Default("")}},
			Result:   Always(types.String),
			Lower:    Native("replace"),
			Traits:   Safe,
			Examples: []Example{{"replace('1-2-3', '-', '+')", "1+2+3"}},
		}, {
			Name:     "levenshtein",
			Doc:      "returns the edit distance of two strings, or -1 if that is more than threshold.",
			Params:   []Param{{Name: "left", Type: String}, {Name: "right", Type: String}, {Name: "threshold", Type: Int, Optional: true}},
			Result:   Always(types.Int),
			Lower:    levenshteinSQL,
			Examples: []Example{{"levenshtein('café', 'cake')", "2"}},
		},
	}
}

func substringTestFunc(name, native, relation string, test func(s, part string) bool, example Example) Func {
	return Func{
		Name:   name,
		Doc:    "reports whether right " + relation + " left. Both are strings, or both are binaries.",
		Params: []Param{{Name: "left", Type: stringOrBinary}, {Name: "right", Type: stringOrBinary}},
		Result: func(c *Call) (types.Type, error) {
			stringUnify(c, 0, 1)
			return types.Boolean, nil
		},
		Lower: func(c *Call) ducksql.Expr {
			if stringUnit(c) == text.Bytes {
				return c.Kernel(kernel.Of2(test))
			}
			return ducksql.F(native, c.AllSQL()...)
		},
		Traits:   Safe,
		Examples: []Example{example},
	}
}

// levenshteinSQL avoids DuckDB's function, which counts bytes: é and e are 2 apart.
func levenshteinSQL(c *Call) ducksql.Expr {
	distance := c.Kernel(kernel.Rows(levenshteinRows))
	if _, known := c.Value(2); known || len(c.Args) < 3 || !c.Args[2].Nullable {
		return distance
	}
	return ducksql.When(c.T("$3 IS NULL AND $1 IS NOT NULL AND $2 IS NOT NULL"), c.Raise(types.Int, func([]any) error {
		return sparkerr.Unsupported("a null threshold in `levenshtein`, which Spark reads as null from a table but as 0 from local rows")
	}, c.SQL(2)), distance)
}

func levenshteinRows(args []*vector.Vector) func(int) (int32, error) {
	var editor text.Editor
	var limits []int32
	if len(args) == 3 {
		limits = vector.Slice[int32](args[2])
	}
	return func(i int) (int32, error) {
		limit := int32(math.MaxInt32)
		if limits != nil {
			limit = limits[i]
		}
		return editor.Levenshtein(args[0].String(i), args[1].String(i), limit), nil
	}
}
