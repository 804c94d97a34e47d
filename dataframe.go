package iskra

import (
	"slices"

	"github.com/iskra-data/iskra/internal/opaque"
	"github.com/iskra-data/iskra/internal/plan"
)

// DataFrame is a plan for a table of rows. Nothing runs until an action, and each action runs
// the plan afresh unless it is cached.
type DataFrame struct {
	session *Session
	rel     plan.Relation
}

// plan returns the relation. The zero DataFrame is an error at o, where it is used.
func (df DataFrame) plan(o plan.Origin) plan.Relation {
	if df.rel == nil {
		return df.session.failed(o, opaque.Misuse("The DataFrame is a zero value. Get one from a Session.")).rel
	}
	return df.rel
}

// planIn is plan for a use in s. A plan means something else in another session, which has other views.
func (df DataFrame) planIn(s *Session, o plan.Origin) plan.Relation {
	if df.rel != nil && df.session != s {
		return s.failed(o, opaque.Misuse("The DataFrames belong to different Sessions.")).rel
	}
	return df.plan(o)
}

// input starts a node that reads df, at the user's line.
func (df DataFrame) input() plan.Unary {
	o := plan.Caller()
	return plan.Unary{Node: plan.NewNode(o), Input: df.plan(o)}
}

func (df DataFrame) with(rel plan.Relation) DataFrame { return DataFrame{df.session, rel} }

// Session returns the session that df belongs to.
func (df DataFrame) Session() *Session { return df.session }

// Col returns df's column of this name. Unlike fn.Col, it tells apart the two sides of a join.
func (df DataFrame) Col(name string) Column {
	o := plan.Caller()
	if failed, ok := df.plan(o).(*plan.Failed); ok {
		return invalid(o, failed.Err)
	}
	return column(plan.Named(o, name, df.rel.PlanID()))
}

// Select returns the given columns. One of them may be a generator, such as fn.Explode.
func (df DataFrame) Select(columns ...Column) DataFrame {
	in := df.input()
	return df.with(&plan.Project{Unary: in, Exprs: opaque.Exprs(in.Origin, columns)})
}

// SelectExpr is [DataFrame.Select] for expressions in SQL, such as "name" or "price * 2 AS twice".
// For one with parameters, pass fn.Expr to Select.
func (df DataFrame) SelectExpr(exprs ...string) DataFrame {
	project := &plan.Project{Unary: df.input()}
	for _, text := range exprs {
		project.Exprs = append(project.Exprs, opaque.Text(project.Origin, text, nil))
	}
	return df.with(project)
}

// Filter keeps the rows for which condition is true.
func (df DataFrame) Filter(condition Column) DataFrame {
	in := df.input()
	return df.with(&plan.Filter{Unary: in, Condition: condition.expr(in.Origin)})
}

// FilterExpr is [DataFrame.Filter] for a condition in SQL. The args are the values of its
// parameter markers, as for [Session.SQL].
func (df DataFrame) FilterExpr(condition string, args ...any) DataFrame {
	in := df.input()
	return df.with(&plan.Filter{Unary: in, Condition: opaque.Text(in.Origin, condition, args)})
}

// WithColumn adds a column, or replaces the one of this name.
func (df DataFrame) WithColumn(name string, c Column) DataFrame {
	in := df.input()
	return df.with(&plan.WithColumns{Unary: in, Columns: []*plan.Alias{
		{Origin: in.Origin, Input: c.expr(in.Origin), Names: []string{name}},
	}})
}

// WithColumns adds or replaces several columns, each named with [Column.As].
// They see df's columns, and not each other.
func (df DataFrame) WithColumns(columns ...Column) DataFrame {
	node := &plan.WithColumns{Unary: df.input()}
	for i, c := range columns {
		alias, ok := c.expr(node.Origin).(*plan.Alias)
		if !ok || len(alias.Names) != 1 {
			return df.session.failed(node.Origin, opaque.Misuse("Column %d of WithColumns has no name. Give it one with As.", i+1))
		}
		node.Columns = append(node.Columns, alias)
	}
	return df.with(node)
}

// WithColumnRenamed renames a column. As in Spark, it does nothing if there is none of that name.
func (df DataFrame) WithColumnRenamed(from, to string) DataFrame {
	return df.with(&plan.Rename{Unary: df.input(), From: []string{from}, To: []string{to}})
}

// ToDF renames all the columns, by position.
func (df DataFrame) ToDF(names ...string) DataFrame {
	return df.with(&plan.ToDF{Unary: df.input(), Names: slices.Clone(names)})
}

// Drop removes all columns with these names. As in Spark, it skips a name that no column has.
func (df DataFrame) Drop(names ...string) DataFrame {
	return df.with(&plan.Drop{Unary: df.input(), Names: slices.Clone(names)})
}

// DropColumns removes columns by reference, such as one side's key after a join.
func (df DataFrame) DropColumns(columns ...Column) DataFrame {
	in := df.input()
	return df.with(&plan.Drop{Unary: in, Columns: opaque.Exprs(in.Origin, columns)})
}

// As gives df a name that qualifies its columns, as in fn.Col("name.column").
func (df DataFrame) As(name string) DataFrame {
	return df.with(&plan.As{Unary: df.input(), Name: name})
}

// OrderBy sorts the rows. A key is ascending with nulls first, unless [Column.Desc] or the like says otherwise.
func (df DataFrame) OrderBy(keys ...Column) DataFrame { return df.sort(keys, false) }

// SortWithinPartitions sorts the rows of each partition.
func (df DataFrame) SortWithinPartitions(keys ...Column) DataFrame { return df.sort(keys, true) }

func (df DataFrame) sort(keys []Column, withinPartitions bool) DataFrame {
	in := df.input()
	if len(keys) == 0 {
		return df.session.failed(in.Origin, opaque.Misuse("A sort needs at least one key."))
	}
	return df.with(&plan.Sort{Unary: in, Orders: sortOrders(in.Origin, keys), WithinPartitions: withinPartitions})
}

// Limit keeps the first n rows.
func (df DataFrame) Limit(n int) DataFrame {
	in := df.input()
	return df.with(&plan.Limit{Unary: in, Count: opaque.Literal(in.Origin, n)})
}

// Offset skips the first n rows.
func (df DataFrame) Offset(n int) DataFrame {
	in := df.input()
	return df.with(&plan.Limit{Unary: in, Offset: opaque.Literal(in.Origin, n)})
}

// Tail keeps the last n rows.
func (df DataFrame) Tail(n int) DataFrame {
	return df.with(&plan.Tail{Unary: df.input(), Count: int64(n)})
}

// Distinct keeps one of each set of equal rows.
func (df DataFrame) Distinct() DataFrame { return df.DropDuplicates() }

// DropDuplicates keeps the first row for each value of the named columns, or of all if none is named.
func (df DataFrame) DropDuplicates(columns ...string) DataFrame {
	return df.with(&plan.Deduplicate{Unary: df.input(), Columns: slices.Clone(columns)})
}

// Sample keeps each row with the probability fraction.
func (df DataFrame) Sample(fraction float64, seed int64) DataFrame {
	return df.with(&plan.Sample{Unary: df.input(), Upper: fraction, Seed: seed})
}

// SampleWithReplacement repeats each row a random number of times, whose mean is fraction.
func (df DataFrame) SampleWithReplacement(fraction float64, seed int64) DataFrame {
	return df.with(&plan.Sample{Unary: df.input(), Upper: fraction, Seed: seed, WithReplacement: true})
}

// Repartition spreads the rows over n partitions, by the given keys if there are any.
// With keys, an n of 0 leaves the number to the engine.
func (df DataFrame) Repartition(n int, keys ...Column) DataFrame {
	return df.repartition(n, keys, true)
}

// Coalesce merges partitions until there are at most n.
func (df DataFrame) Coalesce(n int) DataFrame { return df.repartition(n, nil, false) }

func (df DataFrame) repartition(n int, keys []Column, shuffle bool) DataFrame {
	in := df.input()
	if n < 0 || n == 0 && len(keys) == 0 {
		return df.session.failed(in.Origin, opaque.Misuse("The number of partitions must be positive, but is %d.", n))
	}
	return df.with(&plan.Repartition{Unary: in, Count: n, By: opaque.Exprs(in.Origin, keys), Shuffle: shuffle})
}

// Hint gives the engine advice, such as "broadcast". It never changes the result.
func (df DataFrame) Hint(name string, args ...any) DataFrame {
	in := df.input()
	return df.with(&plan.Hint{Unary: in, Name: name, Args: opaque.Literals(in.Origin, args)})
}
