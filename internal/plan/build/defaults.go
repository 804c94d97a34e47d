package build

import (
	"slices"
	"strings"

	"github.com/iskra-data/iskra/internal/plan"
)

// IsDefault reports whether e is the word DEFAULT, which is also a name that a column may have.
func IsDefault(e plan.Expr) bool {
	attr, ok := e.(*plan.Attr)
	return ok && len(attr.Parts) == 1 && strings.EqualFold(attr.Parts[0], "default")
}

// WithDefaults returns an insert's query with its columns' defaults in the place of that word, unless the query resolves as it is.
func WithDefaults(query plan.Relation, defaults []plan.Expr, resolves func(plan.Relation) bool) plan.Relation {
	spell := func(row []plan.Expr) []plan.Expr {
		row = slices.Clone(row)
		for i := range min(len(row), len(defaults)) {
			if IsDefault(row[i]) {
				row[i] = defaults[i]
			}
		}
		return row
	}
	switch q := query.(type) {
	case *plan.Values:
		spelled := &plan.Values{Node: q.Node}
		for _, row := range q.Rows {
			spelled.Rows = append(spelled.Rows, spell(row))
		}
		return spelled
	case *plan.Select:
		isStar := func(e plan.Expr) bool { _, ok := e.(*plan.Star); return ok }
		if slices.ContainsFunc(q.Items, IsDefault) && !slices.ContainsFunc(q.Items, isStar) && !resolves(q) {
			spelled := *q
			spelled.Items = spell(q.Items)
			return &spelled
		}
	default:
	}
	return query
}
