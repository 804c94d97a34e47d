package builtin

import (
	"strings"

	"github.com/iskra-data/iskra/internal/kernel"
	"github.com/iskra-data/iskra/types"
)

func stringFuncs() []Func {
	return []Func{{
		Name:     "repeat",
		Doc:      "returns n copies of str joined end to end.",
		Params:   []Param{{Name: "str", Type: String}, {Name: "n", Type: Int}},
		Result:   Always(types.String),
		Lower:    Native("repeat"),
		Examples: []Example{{"repeat('ha', 3)", "hahaha"}},
	}, {
		Name:     "lower",
		Aliases:  []string{"lcase"},
		Doc:      "returns str in lower case.",
		Params:   []Param{{Name: "str", Type: String}},
		Result:   Always(types.String),
		Lower:    Kernel(kernel.Of1(strings.ToLower)),
		Traits:   Safe,
		Examples: []Example{{"lower('Hello')", "hello"}},
	}}
}
