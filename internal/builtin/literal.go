package builtin

import (
	"fmt"

	"github.com/iskra-data/iskra/types"
)

// LiteralText returns a literal as it shows in a column's name.
func LiteralText(_ types.Type, value any) string {
	if value == nil {
		return "NULL"
	}
	return fmt.Sprint(value)
}
