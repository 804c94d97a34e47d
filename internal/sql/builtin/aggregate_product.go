package builtin

import "github.com/iskra-data/iskra/types"

// productFunc is one that Spark has only in the DataFrame API.
func productFunc() []Func {
	return []Func{{
		Name:   "product",
		GoName: "-",
		Doc:    "returns the product of the values.",
		Params: []Param{{Name: "expr", Type: Double}},
		Result: Always(types.Double),
		Lower:  Native("product"),
		Traits: Safe | Hidden,
	}}
}
