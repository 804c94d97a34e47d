package iskra

import "github.com/iskra-data/iskra/internal/plan"

// Scalar returns df's only value as a column of another frame, or null if df has no rows.
// A name in df's own steps that df lacks refers to that frame's row; [DataFrame.As] keeps the two apart.
func (df DataFrame) Scalar() Column { return df.subquery(plan.Caller(), plan.ScalarSubquery) }

// Exists is [DataFrame.Scalar] for whether df has any rows.
func (df DataFrame) Exists() Column { return df.subquery(plan.Caller(), plan.ExistsSubquery) }

func (df DataFrame) subquery(o plan.Origin, kind plan.SubqueryKind, values ...plan.Expr) Column {
	// IN compares a struct's fields with the columns.
	if len(values) == 1 {
		if row, ok := values[0].(*plan.Call); ok && row.Name == "struct" {
			values = row.Args
		}
	}
	return column(&plan.Subquery{Origin: o, Kind: kind, Query: df.plan(o), Values: values})
}
