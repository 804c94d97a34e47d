package builtin

import (
	"regexp"
	"strings"

	"github.com/iskra-data/iskra/internal/kernel"
	"github.com/iskra-data/iskra/internal/kernel/regex"
	"github.com/iskra-data/iskra/internal/kernel/url"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

func urlFuncs() []Func {
	onlyString := coerce.Only(String)
	parseParams := []Param{{Name: "url", Type: onlyString},
		{Name: "partToExtract", Type: onlyString}, {Name: "key", Type: onlyString, Optional: true}}
	return []Func{{
		Name:     "parse_url",
		GoName:   "ParseURL",
		Doc:      "returns the PROTOCOL, AUTHORITY, USERINFO, HOST, PATH, QUERY, FILE or REF of a URL, or the value of key in its QUERY.",
		Params:   parseParams,
		Result:   Always(types.String),
		Nulls:    MaybeNull,
		Lower:    func(c *Call) ducksql.Expr { return c.Kernel(parseURLKernel(c.Conf.ANSI)) },
		Examples: []Example{{"parse_url('https://example.com/find?q=tea&page=2', 'QUERY', 'page')", "2"}},
	}, {
		Name:     "try_parse_url",
		GoName:   "TryParseURL",
		Doc:      "is like parse_url, but is null for an invalid URL even in ANSI mode.",
		Params:   parseParams,
		Result:   Always(types.String),
		Nulls:    MaybeNull,
		Lower:    Kernel(parseURLKernel(false)),
		Examples: []Example{{"try_parse_url('https://example.com/a b', 'HOST') IS NULL", "true"}},
	}, {
		Name:     "url_encode",
		GoName:   "URLEncode",
		Doc:      "escapes str as an HTML form does, with + for a space.",
		Params:   []Param{stringParam},
		Result:   Always(types.String),
		Nulls:    MaybeNull,
		Lower:    Kernel(kernel.Append1(url.Encode)),
		Traits:   Safe,
		Examples: []Example{{"url_encode('thé & lait')", "th%C3%A9+%26+lait"}},
	}, {
		Name:     "url_decode",
		GoName:   "URLDecode",
		Doc:      "undoes url_encode.",
		Params:   []Param{stringParam},
		Result:   Always(types.String),
		Nulls:    MaybeNull,
		Lower:    Kernel(kernel.Append1(url.Decode)),
		Examples: []Example{{"url_decode('th%C3%A9+%26+lait')", "thé & lait"}},
	}, {
		Name:     "try_url_decode",
		GoName:   "TryURLDecode",
		Doc:      "is like url_decode, but is null where that fails.",
		Params:   []Param{stringParam},
		Result:   Always(types.String),
		Nulls:    MaybeNull,
		Lower:    Kernel(kernel.Append1(stringOrNull(url.Decode))),
		Traits:   Safe,
		Examples: []Example{{"try_url_decode('100%') IS NULL", "true"}},
	}}
}

//go:noinline
func parseURLKernel(failOnInvalid bool) kernel.Func {
	return kernel.Rows(func(args []*vector.Vector) func(int) (string, error) {
		var m regex.Matcher
		keyed := len(args) == 3
		return func(i int) (_ string, err error) {
			name := args[1].String(i)
			if keyed && name != "QUERY" {
				return "", kernel.ErrNull
			}
			u, valid := url.Parse(args[0].String(i))
			if !valid && failOnInvalid {
				return "", sparkerr.New("INVALID_URL",
					"The URL '%s' is invalid. Use `try_parse_url` to get NULL instead.", args[0].String(i))
			}
			part := u.Part(name)
			if valid && part.Present && keyed {
				part, err = urlParameter(&m, part.Text, args[2].String(i))
			}
			if err == nil && (!valid || !part.Present) {
				err = kernel.ErrNull
			}
			return part.Text, err
		}
	})
}

// urlParameter follows Spark in reading key as a regular expression.
func urlParameter(m *regex.Matcher, query, key string) (part url.Part, err error) {
	if regexp.QuoteMeta(key) == key && !strings.ContainsAny(key, "&=") {
		return url.Parameter(query, key), nil
	}
	if err := m.Use("(&|^)" + key + "=([^&]*)"); err != nil {
		return part, err
	}
	part.Present, err = m.Matches(query)
	if part.Present {
		part.Text, err = m.Extract(query, 2)
	}
	return part, err
}
