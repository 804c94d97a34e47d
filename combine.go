package iskra

import (
	"slices"

	"github.com/iskra-data/iskra/internal/opaque"
	"github.com/iskra-data/iskra/internal/plan"
)

// JoinType says what a join does with rows that have no match.
type JoinType uint8

// The join types.
const (
	Inner JoinType = iota // only matching pairs
	Left                  // also the left side's other rows, with nulls
	Right                 // also the right side's other rows, with nulls
	Full                  // also both sides' other rows, with nulls
	Semi                  // the left side's rows that have a match
	Anti                  // the left side's rows that have none
)

var joinTypes = [...]plan.JoinType{
	Inner: plan.InnerJoin, Left: plan.LeftJoin, Right: plan.RightJoin, Full: plan.FullJoin, Semi: plan.SemiJoin, Anti: plan.AntiJoin,
}

// Join pairs the rows of df and right for which the condition is true.
func (df DataFrame) Join(right DataFrame, how JoinType, on Column) DataFrame {
	o := plan.Caller()
	return df.join(o, right, how, &plan.Join{On: on.expr(o)})
}

// JoinUsing pairs the rows that are equal in the named columns, which come first and once in the result.
func (df DataFrame) JoinUsing(right DataFrame, how JoinType, columns ...string) DataFrame {
	o := plan.Caller()
	if len(columns) == 0 {
		return df.session.failed(o, opaque.Misuse("JoinUsing needs at least one column. For all pairs of rows, use CrossJoin."))
	}
	return df.join(o, right, how, &plan.Join{Using: slices.Clone(columns)})
}

// JoinAsOf gives each row of df the closest row of right, among those that are equal in the named columns. how is [Inner] or [Left].
// match compares a column of df, which comes first, with one of right:
//
//	events.JoinAsOf(rates, iskra.Left, fn.Col("time").Ge(fn.Col("day")), "currency")
//
// Ge finds the latest rate that is not after the event, and Le the earliest that is not before it. Gt and Lt pass over
// an equal time. Of right rows with the same time, the last counts. The columns are as for [DataFrame.JoinUsing].
func (df DataFrame) JoinAsOf(right DataFrame, how JoinType, match Column, columns ...string) DataFrame {
	o, m := plan.Caller(), new(plan.Closest)
	if err := m.Add(match.expr(o), func(plan.Expr) bool { return true }); err != nil || m.LeftTime == nil || m.LeftKeys != nil {
		return df.session.failed(o, plan.ErrMatch)
	} else if how > Left {
		return df.session.failed(o, opaque.Misuse("An as-of join is Inner or Left."))
	}
	m.Use(columns)
	return df.join(o, right, how, &plan.Join{Match: m, Using: slices.Clone(columns)})
}

// CrossJoin pairs each row of df with each row of right.
func (df DataFrame) CrossJoin(right DataFrame) DataFrame {
	return df.pair(plan.Caller(), right, &plan.Join{Type: plan.CrossJoin})
}

func (df DataFrame) join(o plan.Origin, right DataFrame, how JoinType, join *plan.Join) DataFrame {
	if how > Anti {
		return df.session.failed(o, opaque.Misuse("%d is not a JoinType.", how))
	}
	join.Type = joinTypes[how]
	return df.pair(o, right, join)
}

func (df DataFrame) pair(o plan.Origin, right DataFrame, join *plan.Join) DataFrame {
	join.Node, join.Left, join.Right = plan.NewNode(o), df.plan(o), right.planIn(df.session, o)
	return df.with(join)
}

// Union returns the rows of all the frames, one frame after the other. It matches columns by
// position, and keeps duplicates. There must be at least one frame.
func Union(frames ...DataFrame) DataFrame {
	if len(frames) == 0 {
		return (*Session)(nil).failed(plan.Caller(), opaque.Misuse("Union was given no DataFrames, so it has no columns."))
	}
	return frames[0].Union(frames[1:]...)
}

// Union returns df's rows and then the others'. It matches columns by position, and keeps duplicates.
func (df DataFrame) Union(others ...DataFrame) DataFrame {
	return df.combine(&plan.SetOp{Kind: plan.Union, All: true}, others...)
}

// UnionByName is [DataFrame.Union] with columns matched by name.
func (df DataFrame) UnionByName(others ...DataFrame) DataFrame {
	return df.combine(&plan.SetOp{Kind: plan.Union, All: true, ByName: true}, others...)
}

// UnionByNameAllowMissing is [DataFrame.UnionByName] with nulls for the columns that a frame lacks.
func (df DataFrame) UnionByNameAllowMissing(others ...DataFrame) DataFrame {
	return df.combine(&plan.SetOp{Kind: plan.Union, All: true, ByName: true, AllowMissing: true}, others...)
}

// Intersect returns the distinct rows that are in both frames.
func (df DataFrame) Intersect(other DataFrame) DataFrame {
	return df.combine(&plan.SetOp{Kind: plan.Intersect}, other)
}

// IntersectAll returns each row as many times as it is in both frames.
func (df DataFrame) IntersectAll(other DataFrame) DataFrame {
	return df.combine(&plan.SetOp{Kind: plan.Intersect, All: true}, other)
}

// Except returns the distinct rows of df that are not in other.
func (df DataFrame) Except(other DataFrame) DataFrame {
	return df.combine(&plan.SetOp{Kind: plan.Except}, other)
}

// ExceptAll removes from df one copy of a row for each copy in other.
func (df DataFrame) ExceptAll(other DataFrame) DataFrame {
	return df.combine(&plan.SetOp{Kind: plan.Except, All: true}, other)
}

func (df DataFrame) combine(op *plan.SetOp, others ...DataFrame) DataFrame {
	if len(others) == 0 {
		return df
	}
	o := plan.Caller()
	op.Node, op.Operands = plan.NewNode(o), []plan.Relation{df.plan(o)}
	for _, other := range others {
		op.Operands = append(op.Operands, other.planIn(df.session, o))
	}
	return df.with(op)
}
