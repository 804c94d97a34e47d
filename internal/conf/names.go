package conf

import (
	"slices"
	"strings"

	"github.com/iskra-data/iskra/types"
)

// Names compares the names of columns and fields. The zero value ignores letter case, as Spark does by default.
type Names struct{ CaseSensitive bool }

// SameName reports whether a and b name the same thing.
func (n Names) SameName(a, b string) bool {
	return a == b || !n.CaseSensitive && strings.EqualFold(a, b)
}

// FoldName returns a map key that is the same for equal names.
func (n Names) FoldName(name string) string {
	if n.CaseSensitive {
		return name
	}
	return strings.ToLower(name)
}

// FieldIndex returns the index of the first field with this name, or -1.
func (n Names) FieldIndex(fields []types.Field, name string) int {
	return slices.IndexFunc(fields, func(f types.Field) bool { return n.SameName(f.Name, name) })
}
