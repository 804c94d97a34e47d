package builtin

import (
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/types"
)

// onlyCollation is that of every string, since COLLATE is refused.
const onlyCollation = "SYSTEM.BUILTIN.UTF8_BINARY"

func collationFuncs() []Func {
	return []Func{{
		Name:     "collation",
		Doc:      "returns the name of a string's collation, which in iskra is always the binary one.",
		Params:   []Param{{Name: "str", Type: coerce.Only(String)}},
		Result:   Always(types.String),
		Nulls:    NeverNull,
		Traits:   Safe,
		Lower:    func(*Call) ducksql.Expr { return ducksql.Lit(onlyCollation) },
		Examples: []Example{{"collation('abc')", onlyCollation}},
	}}
}
