//go:build cgo

package embedded

import (
	"errors"
	"regexp"
	"slices"

	"github.com/iskra-data/iskra/internal/engine/duck"
	"github.com/iskra-data/iskra/internal/sql/builtin"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/sql/ir"
	"github.com/iskra-data/iskra/types"
)

// blameOperator points an arithmetic error of DuckDB's at the operator that raised it. DuckDB names
// only the operation and its type, so the error stays as it is unless just one place in rel fits.
func blameOperator(err error, rel ir.Rel) error {
	raw, ok := errors.AsType[*duck.Error](err)
	if !ok || rel == nil {
		return err
	}
	m := regexp.MustCompile(
		`^[\w ]+ Error: (?:Overflow in (addition|subtraction|multiplication) of (INT\d+)|Division by zero|Type (INT128) with value)`).
		FindStringSubmatch(raw.Message)
	if m == nil {
		return err
	}
	names := map[string][]string{"addition": {"+"}, "subtraction": {"-", "negative"}, "multiplication": {"*"}, "": {"/"}}[m[1]]
	result := map[string]types.Type{"INT8": types.Byte, "INT16": types.Short,
		"INT32": types.Int, "INT64": types.Long, "": types.Double}[m[2]]
	if m[3] != "" {
		names, result = []string{"sum"}, types.Long
	}
	var blamed error
	for _, c := range ir.Calls(rel) {
		switch f := c.Bound.Func; {
		case c.Bound.Safe:
		case slices.Contains(names, f.Name) && c.Type == result:
			placed := c.Origin.Blame(err)
			if blamed != nil && blamed.Error() != placed.Error() {
				return err
			}
			blamed = placed
		case !coerce.IsNumeric(c.Type) || f.Kind != builtin.Aggregate && !slices.Contains(plainArithmetic, f.Name):
			return err // its SQL may have the same operation within it
		}
	}
	if blamed == nil {
		return err
	}
	return blamed
}

var plainArithmetic = []string{"+", "-", "*", "/", "%", "div", "negative", "cast"}
