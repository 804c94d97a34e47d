package iskra

import (
	"slices"

	"github.com/iskra-data/iskra/internal/opaque"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/sparkerr"
)

// Grouped is a DataFrame whose rows are in groups, ready for [Grouped.Agg].
type Grouped struct {
	df          DataFrame
	kind        plan.GroupKind
	keys        []plan.Expr
	sets        [][]plan.Expr
	pivot       plan.Expr
	pivotValues []plan.Expr
}

func named(o plan.Origin, names []string) []plan.Expr {
	exprs := make([]plan.Expr, len(names))
	for i, name := range names {
		exprs[i] = plan.Named(o, name, 0)
	}
	return exprs
}

// GroupBy groups the rows by the named columns. Nulls form a group of their own.
func (df DataFrame) GroupBy(columns ...string) Grouped {
	return Grouped{df: df, keys: named(plan.Caller(), columns)}
}

// GroupByColumns is [DataFrame.GroupBy] for any expressions.
func (df DataFrame) GroupByColumns(keys ...Column) Grouped {
	return Grouped{df: df, keys: opaque.Exprs(plan.Caller(), keys)}
}

// Rollup groups by each prefix of the columns, from all of them down to none.
func (df DataFrame) Rollup(columns ...string) Grouped {
	return Grouped{df: df, kind: plan.Rollup, keys: named(plan.Caller(), columns)}
}

// Cube groups by each subset of the columns.
func (df DataFrame) Cube(columns ...string) Grouped {
	return Grouped{df: df, kind: plan.Cube, keys: named(plan.Caller(), columns)}
}

// GroupingSets groups by each of the sets. The result's keys are in order of first mention.
func (df DataFrame) GroupingSets(sets ...[]string) Grouped {
	o := plan.Caller()
	if len(sets) == 0 {
		df = df.session.failed(o, opaque.Misuse("GroupingSets needs at least one set."))
	}
	g := Grouped{df: df, kind: plan.GroupingSets}
	var keys []string
	for _, set := range sets {
		g.sets = append(g.sets, named(o, set))
		for _, name := range set {
			if !slices.Contains(keys, name) {
				keys = append(keys, name)
			}
		}
	}
	g.keys = named(o, keys)
	return g
}

// Pivot gives each aggregate a column for each of the values of the named column. Without values,
// the first action finds them with a query of its own.
func (g Grouped) Pivot(column string, values ...any) Grouped {
	o := plan.Caller()
	switch {
	case g.pivot != nil:
		g.df = g.df.session.failed(o, sparkerr.New("REPEATED_CLAUSE", "A grouping can have only one Pivot."))
	case g.kind != plan.GroupBy:
		g.df = g.df.session.failed(o, sparkerr.New("UNSUPPORTED_FEATURE.PIVOT_AFTER_GROUP_BY", "Pivot can only follow GroupBy."))
	}
	g.pivot, g.pivotValues = plan.Named(o, column, 0), opaque.Literals(o, flatten(values))
	return g
}

// Agg returns a row for each group, with the keys and then the aggregates.
func (g Grouped) Agg(aggregates ...Column) DataFrame {
	in := g.df.input()
	if len(aggregates) == 0 {
		return g.df.session.failed(in.Origin, opaque.Misuse("Agg needs at least one aggregate."))
	}
	return g.df.with(&plan.Aggregate{
		Unary: in, Kind: g.kind, Keys: g.keys, Sets: g.sets, Aggs: opaque.Exprs(in.Origin, aggregates),
		Pivot: g.pivot, PivotValues: g.pivotValues,
	})
}

// Count returns each group's number of rows, as the column "count".
func (g Grouped) Count() DataFrame {
	o := plan.Caller()
	return g.Agg(column(&plan.Call{Origin: o, Name: "count", Args: []plan.Expr{opaque.Literal(o, 1)}}).As("count"))
}

// Agg aggregates all the rows into one.
func (df DataFrame) Agg(aggregates ...Column) DataFrame { return Grouped{df: df}.Agg(aggregates...) }

// Unpivot turns each row into a row for each of the columns in values, or with none for each
// column that is not in ids. The result has the ids, the column's name and its value.
func (df DataFrame) Unpivot(ids, values []string, nameColumn, valueColumn string) DataFrame {
	in := df.input()
	node := &plan.Unpivot{Unary: in, IDs: named(in.Origin, ids), NameColumn: nameColumn, ValueColumns: []string{valueColumn}}
	for _, value := range named(in.Origin, values) {
		node.Groups = append(node.Groups, plan.UnpivotGroup{Columns: []plan.Expr{value}})
	}
	return df.with(node)
}

// Describe returns the count, mean, standard deviation, minimum and maximum of the named columns,
// or of all numeric and string columns.
func (df DataFrame) Describe(columns ...string) DataFrame {
	return df.with(&plan.Summary{
		Unary: df.input(), Columns: slices.Clone(columns), Statistics: []string{"count", "mean", "stddev", "min", "max"},
	})
}

// Summary returns statistics of all numeric and string columns, such as "mean", "count_distinct"
// or "90%". The default is those of [DataFrame.Describe] and the quartiles.
func (df DataFrame) Summary(statistics ...string) DataFrame {
	if len(statistics) == 0 {
		statistics = []string{"count", "mean", "stddev", "min", "25%", "50%", "75%", "max"}
	}
	return df.with(&plan.Summary{Unary: df.input(), Statistics: slices.Clone(statistics)})
}
