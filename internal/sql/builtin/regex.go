package builtin

import (
	"github.com/iskra-data/iskra/internal/kernel"
	"github.com/iskra-data/iskra/internal/kernel/regex"
	"github.com/iskra-data/iskra/internal/kernel/text"
	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

func regexFuncs() []Func {
	pattern, group := Param{Name: "regexp", Type: String}, Param{Name: "idx", Type: Int, Default: Default(1)}
	return append(likeFuncs(), []Func{{
		Name:    "rlike",
		Aliases: []string{"regexp", "regexp_like"},
		Doc:     "reports whether the regular expression, in Java's syntax, matches anywhere in str.",
		Params:  []Param{stringParam, pattern},
		Result:  Always(types.Boolean),
		Lower: func(c *Call) ducksql.Expr {
			return regexSQL(c, regexRows((*regex.Matcher).Matches), func(_ *regex.Pattern, re2 ducksql.Expr) ducksql.Expr {
				return ducksql.F("regexp_matches", c.SQL(0), re2)
			})
		},
		Display:  Upper,
		Examples: []Example{{`'room 101' RLIKE '[0-9]+$'`, "true"}},
	}, {
		Name:   "regexp_replace",
		Doc:    "replaces each match in str from position on with rep, in which $1 and ${name} stand for groups.",
		Params: []Param{stringParam, pattern, {Name: "rep", Type: String}, {Name: "position", Type: Int, Const: true, Default: Default(1)}},
		Result: func(c *Call) (types.Type, error) {
			if position, known := Known[int32](c, 3); known && position < 1 {
				return nil, c.Mismatch("VALUE_OUT_OF_RANGE", "The position must be at least 1, but is %d.", position)
			}
			return types.String, nil
		},
		Lower:    regexReplaceSQL,
		Examples: []Example{{`regexp_replace('Doe, Jan', '(.+), (.+)', '$2 $1')`, "Jan Doe"}},
	}, {
		Name:     "regexp_extract",
		Doc:      "returns group idx of the first match in str, or the empty string. Group 0 is the whole match.",
		Params:   []Param{stringParam, pattern, group},
		Result:   Always(types.String),
		Lower:    regexExtractSQL,
		Examples: []Example{{`regexp_extract('size=42;', '=([0-9]+)')`, "42"}},
	}, {
		Name:   "regexp_extract_all",
		Doc:    "returns group idx of each match in str.",
		Params: []Param{stringParam, pattern, group},
		Result: Always(types.ArrayOf(types.String)),
		Lower: func(c *Call) ducksql.Expr {
			return c.Kernel(regexLists((*regex.Matcher).ExtractAll))
		},
		Examples: []Example{{`regexp_extract_all('a=1 b=2', '(.)=')`, "[a, b]"}},
	}, {
		Name:   "regexp_substr",
		Doc:    "returns the first match in str, or null if there is none or it is empty.",
		Params: []Param{stringParam, pattern},
		Result: Always(types.String),
		Nulls:  MaybeNull,
		Lower: func(c *Call) ducksql.Expr {
			match := c.Invoke("regexp_extract", c.Args[0], c.Args[1], Constant(Default(0)))
			return ducksql.Let(match.SQL, func(match ducksql.Expr) ducksql.Expr {
				return ducksql.T("nullif($1, $2)", match, ducksql.Lit(""))
			})
		},
		Examples: []Example{{`regexp_substr('room 101', '[0-9]+')`, "101"}},
	}, {
		Name:     "regexp_count",
		Doc:      "returns the number of matches in str.",
		Params:   []Param{stringParam, pattern},
		Result:   Always(types.Int),
		Lower:    Kernel(regexRows((*regex.Matcher).Count)),
		Examples: []Example{{`regexp_count('banana', 'an')`, "2"}},
	}, {
		Name:     "regexp_instr",
		Doc:      "returns the position of the first match in str, counted from 1, or 0. As in Spark, idx has no effect.",
		Params:   []Param{stringParam, pattern, {Name: "idx", Type: Int, Default: Default(0)}},
		Result:   Always(types.Int),
		Lower:    Kernel(regexRows((*regex.Matcher).Position)),
		Examples: []Example{{`regexp_instr('room 101', '[0-9]')`, "6"}},
	}, {
		Name:     "split",
		Doc:      "splits str around the matches of a regular expression, into at most limit parts if that is positive.",
		Params:   []Param{stringParam, {Name: "regex", Type: String}, {Name: "limit", Type: Int, Default: Default(-1)}},
		Result:   Always(&types.Array{Elem: types.String}),
		Lower:    regexSplitSQL,
		Examples: []Example{{`split('a, b;c', '[,;] *')`, "[a, b, c]"}},
	}}...)
}

// regexConstant returns the call's pattern if it is constant and valid. The error of an invalid one
// waits for a row that needs it.
func regexConstant(c *Call) *regex.Pattern {
	source, known := Known[string](c, 1)
	if !known {
		return nil
	}
	p, _ := regex.Compile(source)
	return p
}

// regexSQL uses DuckDB's RE2 on the rows where that is sure to agree with Java, and run on the rest and where it is faster.
// native returns nil for a pattern that it cannot use.
func regexSQL(c *Call, run kernel.Func, native func(p *regex.Pattern, re2 ducksql.Expr) ducksql.Expr) ducksql.Expr {
	general, p := c.Kernel(run), regexConstant(c)
	if p == nil || p.BeatsRE2(c.Type != types.Boolean) {
		return general
	}
	re2, unless, ok := p.RE2()
	if !ok {
		return general
	}
	switch fast := native(p, ducksql.Lit(re2)); {
	case fast == nil:
		return general
	case unless == "":
		return fast
	default:
		return ducksql.When(ducksql.F("regexp_matches", c.SQL(0), ducksql.Lit(unless)), general, fast)
	}
}

func regexReplaceSQL(c *Call) ducksql.Expr {
	position, _ := Known[int32](c, 3)
	run := kernel.Appends(func(args []*vector.Vector) func([]byte, int) ([]byte, error) {
		var m regex.Matcher
		return func(buf []byte, i int) ([]byte, error) {
			if err := m.Use(args[1].String(i)); err != nil {
				return nil, err
			}
			return m.Replace(buf, args[0].String(i), args[2].String(i), position)
		}
	})
	return regexSQL(c, run, func(p *regex.Pattern, re2 ducksql.Expr) ducksql.Expr {
		source, known := Known[string](c, 2)
		replacement, ok := p.Replacement(source).RE2()
		if !known || !ok || position != 1 || p.MatchesEmpty() {
			return nil
		}
		return ducksql.F("regexp_replace", c.SQL(0), re2, ducksql.Lit(replacement), ducksql.Lit("g"))
	})
}

func regexExtractSQL(c *Call) ducksql.Expr {
	run := kernel.Rows(func(args []*vector.Vector) func(int) (string, error) {
		var m regex.Matcher
		groups := vector.Slice[int32](args[2])
		return func(i int) (string, error) {
			if err := m.Use(args[1].String(i)); err != nil {
				return "", err
			}
			return m.Extract(args[0].String(i), groups[i])
		}
	})
	return regexSQL(c, run, func(p *regex.Pattern, re2 ducksql.Expr) ducksql.Expr {
		group, known := Known[int32](c, 2)
		if !known || group < 0 || int(group) > min(p.Groups(), 9) {
			return nil
		}
		return ducksql.F("regexp_extract", c.SQL(0), re2, ducksql.Lit(group))
	})
}

func regexSplitSQL(c *Call) ducksql.Expr {
	if limit, known := Known[int32](c, 2); known && limit <= 0 {
		if p := regexConstant(c); p != nil {
			if separator, ok := p.Literal(); ok && len(separator) == 1 {
				return c.Go(text.SplitAt(separator[0]), c.Type, c.SQL(0))
			} else if ok {
				return ducksql.F("string_split", c.SQL(0), ducksql.Lit(separator))
			}
		}
	}
	return c.Kernel(regexLists((*regex.Matcher).Split))
}

// regexRows is the kernel that searches its first argument for its second.
//
//go:noinline
func regexRows[R vector.Scalar](search func(*regex.Matcher, string) (R, error)) kernel.Func {
	return kernel.Rows(func(args []*vector.Vector) func(int) (R, error) {
		var m regex.Matcher
		return func(i int) (result R, err error) {
			if err := m.Use(args[1].String(i)); err != nil {
				return result, err
			}
			return search(&m, args[0].String(i))
		}
	})
}

// regexLists is like regexRows for a search that also takes an integer, and gives an array.
//
//go:noinline
func regexLists(search func(*regex.Matcher, string, int32) ([]string, error)) kernel.Func {
	return func(args []*vector.Vector, out *vector.Vector) error {
		var m regex.Matcher
		numbers := vector.Slice[int32](args[2])
		for i := range out.Len {
			if args[0].IsNull(i) || args[1].IsNull(i) || args[2].IsNull(i) {
				out.SetNull(i)
				continue
			}
			if err := m.Use(args[1].String(i)); err != nil {
				return err
			}
			parts, err := search(&m, args[0].String(i), numbers[i])
			if err != nil {
				return err
			}
			stringSetList(out, i, parts)
		}
		return nil
	}
}
