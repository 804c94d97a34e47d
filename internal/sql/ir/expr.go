package ir

import (
	"time"

	"github.com/iskra-data/iskra/internal/kernel"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/sql/builtin"
	"github.com/iskra-data/iskra/types"
)

// Expr is a resolved expression.
//
//sumtype:decl
type Expr interface {
	// Facts returns what is known of the whole expression, without a walk.
	Facts() *Info
	// mapArgs returns the receiver if f changed nothing.
	mapArgs(f func(Expr) Expr) Expr
}

// Info describes an expression and all that is in it.
type Info struct {
	Type     types.Type
	Nullable bool
	Flags    Flags
	// Sources has a bit for each leaf relation that the value derives from. Bits are reused past 64.
	Sources uint64
	Depth   int
	// Forks is the number of leaves less one, which does not change when operators are regrouped.
	Forks int
}

// Facts returns i.
func (i *Info) Facts() *Info { return i }

// Flags is a set of properties that an expression has if any part of it does.
type Flags uint16

// The flags.
const (
	// Varies marks what cannot be folded to a constant.
	Varies Flags = 1 << iota
	Volatile
	// MayFail marks what can raise an error on some rows and not on others.
	MayFail
	// MayReject is MayFail for a cause other than an operator's overflow.
	MayReject
	HasAggregate
	HasWindow
	HasGenerator
	HasSubquery
	HasUDF
	// Sequential marks what depends on how many rows came before: a row ID, or a random function with a seed.
	Sequential
)

// Has reports whether e has any of the flags.
func Has(e Expr, flags Flags) bool { return e.Facts().Flags&flags != 0 }

// TypeOf returns e's type.
func TypeOf(e Expr) types.Type { return e.Facts().Type }

func summarize(t types.Type, nullable bool, own Flags, args []Expr) Info {
	info := Info{Type: t, Nullable: nullable, Flags: own, Forks: max(len(args)-1, 0)}
	for _, arg := range args {
		facts := arg.Facts()
		info.Flags |= facts.Flags
		info.Sources |= facts.Sources
		info.Forks += facts.Forks
		info.Depth = max(info.Depth, facts.Depth+1)
	}
	if info.Flags&Varies == 0 {
		info.Flags &^= MayFail | MayReject
	}
	return info
}

// Literal is a constant, with a Value as package vector boxes it.
type Literal struct {
	Info
	Value any
	// Zone is the one in which a timestamp shows in a column's name.
	Zone *time.Location
	// Shown, if set, stands for the value there.
	Shown string
}

// Lit returns a Literal.
func Lit(t types.Type, value any) *Literal {
	return &Literal{Info: Info{Type: t, Nullable: value == nil}, Value: value}
}

// ID identifies a column. Each is produced by one relation of a query.
type ID int

// Ref is a column. It is both how a relation declares one and how an expression uses one.
type Ref struct {
	Info
	ID ID
	// Name is how the column shows in the name of an expression.
	Name string
	// Outer marks a use, in a subquery, of a column of the outer query.
	Outer bool
	// Metadata is as in a types.Field.
	Metadata string
}

// Var is a lambda's variable.
type Var struct {
	Info
	Name string
}

// Lambda is an argument of a higher-order function. Its type is that of its body.
type Lambda struct {
	Info
	Vars []*Var
	Body Expr
}

// NewLambda returns a Lambda.
func NewLambda(vars []*Var, body Expr) *Lambda {
	return &Lambda{summarize(TypeOf(body), body.Facts().Nullable, Varies, []Expr{body}), vars, body}
}

// Call applies a built-in function of any kind.
type Call struct {
	Info
	Bound *builtin.Call
	// Args holds the arguments, already cast, and then the keys of WITHIN GROUP.
	Args   []Expr
	Filter Expr
	Over   *Over
	// Implicit marks a cast that the user did not write.
	Implicit bool
	// Narrow marks a sum or mean whose decimal argument can be computed in 64 bits.
	Narrow bool
	// ForGo marks the list of rows for a user's aggregate in Go, which gets them in order only where that is cheap or asked for.
	ForGo  bool
	Origin plan.Origin
}

// Over is a window.
type Over struct {
	PartitionBy []Expr
	OrderBy     []Order
	// Frame is nil for a function that has its own.
	Frame *Frame
	// Text is the window as it shows in a column's name.
	Text string
}

// IsWhole reports whether each row's frame is its whole partition.
func (o *Over) IsWhole() bool {
	if o.Frame == nil {
		return len(o.OrderBy) == 0
	}
	return o.Frame.Lower.Kind == plan.UnboundedPreceding && o.Frame.Upper.Kind == plan.UnboundedFollowing
}

// Frame is a ROWS or RANGE clause.
type Frame struct {
	Range        bool
	Lower, Upper Bound
}

// Bound is an end of a frame. Offset is set, and not negative, for Preceding and Following.
type Bound struct {
	Kind   plan.BoundKind
	Offset *Literal
	// Micros, if set, is the length of Offset for each row.
	Micros Expr
}

// Order is a sort key.
type Order struct {
	Expr       Expr
	Descending bool
	NullsFirst bool
}

// NewCall completes c, whose Info is not yet set.
func NewCall(c Call) *Call {
	f, own := c.Bound.Func, Flags(0)
	switch {
	case c.Over != nil:
		own = HasWindow | Varies
	case f.Kind == builtin.Aggregate:
		own = HasAggregate | Varies
	case f.Kind == builtin.Generator:
		own = HasGenerator | Varies
	case f.Has(builtin.Volatile | builtin.NeedsRowIndex):
		own = Volatile | Varies
		if c.Bound.IsSequential() {
			own |= Sequential
		}
	}
	if !c.Bound.Safe {
		own |= MayFail
		if !f.Has(builtin.OnlyOverflows) {
			own |= MayReject
		}
	}
	c.Info = summarize(c.Bound.Type, c.Bound.Nullable, own, Args(&c))
	return &c
}

// ShowsTies reports whether a window call depends on the order of the rows that its keys leave tied.
// Under a RANGE frame it may too, but more keys would change which rows that frame holds.
func (c *Call) ShowsTies() bool {
	frame := c.Over.Frame
	if frame != nil && frame.Range {
		return false
	}
	return c.Bound.Func.Has(builtin.OrderSensitive) || frame != nil && !c.Over.IsWhole()
}

// IsAggregate reports whether e is a call of an aggregate function with no window.
func IsAggregate(e Expr) bool {
	c, ok := e.(*Call)
	return ok && c.Over == nil && c.Bound.Func.Kind == builtin.Aggregate
}

// UDF calls a Go function that is not a built-in.
type UDF struct {
	Info
	Func   *plan.Function
	Run    kernel.Func
	Args   []Expr
	Origin plan.Origin
	// Names has the name of each argument, or "", for a function that takes names.
	Names []string
	// Shown, if set, is how the call shows in a column's name.
	Shown string
}

// NewUDF completes u, whose Info is not yet set.
func NewUDF(u UDF) *UDF {
	own := Varies | MayFail | HasUDF
	if u.Func.Volatile {
		own |= Volatile
	}
	u.Info = summarize(u.Func.Result, true, own, u.Args)
	return &u
}

// Subquery is a relation used as a value.
type Subquery struct {
	Info
	Kind    plan.SubqueryKind
	Rel     Rel
	Columns []*Ref
	// Values is the left side of IN.
	Values []Expr
	// Correlated lists the columns of the outer query that Rel uses.
	Correlated []*Ref
	// Written is the relation as the user wrote it, by which GROUP BY recognizes the subquery.
	Written plan.Relation
}

// NewSubquery completes s, whose Info has only its type and nullability.
func NewSubquery(s Subquery) *Subquery {
	s.Info = summarize(s.Type, s.Nullable, Varies|HasSubquery, s.Values)
	for _, ref := range s.Correlated {
		s.Sources |= ref.Sources
	}
	return &s
}

// Grouping is grouping(x), or with All grouping_id(…). It lasts only until its Aggregate is built.
type Grouping struct {
	Info
	All  bool
	Args []Expr
}

// NewGrouping returns a Grouping.
func NewGrouping(all bool, args []Expr) *Grouping {
	t := types.Byte
	if all {
		t = types.Long
	}
	return &Grouping{summarize(t, false, Varies|HasAggregate, args), all, args}
}
