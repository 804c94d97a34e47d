package iskra

import (
	"context"
	"slices"

	"github.com/iskra-data/iskra/internal/opaque"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/userfn/transform"
)

// Transformer is a Go function from a group of rows to other rows. Package udf makes them.
type Transformer opaque.Transformer

// Named returns the transformer under another name, which shows in plans and errors.
func (t Transformer) Named(name string) Transformer {
	return t.with(func(declared *transform.Func) { declared.Name, declared.Site = name, "" })
}

func (t Transformer) with(change func(*transform.Func)) Transformer {
	declared, err := opaque.Transformer(t).Plan()
	if err != nil {
		return t
	}
	changed := *declared
	change(&changed)
	return Transformer(opaque.NewTransformer(&changed, nil))
}

// Transform calls t for each key of [PartitionBy], or without that for each partition,
// and returns all that the calls give. The calls run in parallel. The first to fail stops the
// others, and its error names the function and the key.
func (df DataFrame) Transform(t Transformer, options ...TransformOption) DataFrame {
	o := plan.Caller()
	spec := transformSpec{session: df.session, node: &plan.Transform{Node: plan.NewNode(o)}, inputs: []plan.Relation{df.plan(o)}}
	var err error
	spec.node.Func, err = opaque.Transformer(t).Plan()
	for _, option := range options {
		if err == nil && option.apply != nil {
			err = option.apply(&spec)
		}
	}
	if err != nil {
		return df.session.failed(o, err)
	}
	for _, input := range spec.inputs {
		spec.node.Sides = append(spec.node.Sides, plan.TransformSide{Input: input, Keys: spec.keys, Presort: spec.presort})
	}
	return df.with(spec.node)
}

// OutTransform runs [DataFrame.Transform] now, for the function's side effects, and drops its output.
func (df DataFrame) OutTransform(ctx context.Context, t Transformer, options ...TransformOption) error {
	// A cache knows a function by its address, and must not stand in for this run.
	_, err := df.Transform(t.with(func(*transform.Func) {}), options...).Count(ctx)
	return err
}

// TransformOption says how [DataFrame.Transform] runs its function. Of two of a kind, the last counts.
type TransformOption struct{ apply func(*transformSpec) error }

type transformSpec struct {
	session *Session
	node    *plan.Transform
	inputs  []plan.Relation
	keys    []plan.Expr
	presort []*plan.SortOrder
}

// PartitionBy asks for one call for each value of the named columns. Null is a value like any other.
func PartitionBy(columns ...string) TransformOption {
	columns = slices.Clone(columns)
	return TransformOption{func(s *transformSpec) error {
		s.keys = nil
		for _, name := range columns {
			s.keys = append(s.keys, plan.Named(s.node.Origin, name, 0))
		}
		return nil
	}}
}

// Presort orders the rows of each call, as [DataFrame.OrderBy] does.
// In a cotransform, a column orders each frame that has it.
func Presort(keys ...Column) TransformOption {
	keys = slices.Clone(keys)
	return TransformOption{func(s *transformSpec) error {
		s.presort = sortOrders(s.node.Origin, keys)
		return nil
	}}
}

// Spread says how rows, or with [PartitionBy] whole groups, are dealt to partitions.
type Spread uint8

// The spreads.
const (
	Hash   Spread = iota // in the way that costs least
	Even                 // so that the partitions have the same number, give or take one
	Random               // each to a partition chosen at random
)

var spreads = [...]plan.Spread{Hash: plan.HashSpread, Even: plan.EvenSpread, Random: plan.RandomSpread}

// Partitions asks for n partitions, or with 0 leaves the number to the engine. The embedded engine
// runs that many calls at once, up to 1,024, so a function that waits can use more than there are cores.
func Partitions(n int, spread Spread) TransformOption {
	return TransformOption{func(s *transformSpec) error {
		if n < 0 {
			return opaque.Misuse("The number of partitions cannot be %d.", n)
		} else if spread > Random {
			return opaque.Misuse("%d is not a Spread.", spread)
		}
		s.node.Partitions, s.node.Spread = n, spreads[spread]
		return nil
	}}
}

// OutputSchema gives the columns of the result as an expression, such as "*,score:double" or "*-tmp",
// in which * is the input's columns. A column that the function does not return passes through:
// a key always, and another where the function returns one row for each that it gets, in the same order.
func OutputSchema(expression string) TransformOption {
	return TransformOption{func(s *transformSpec) error {
		s.node.Schema, s.node.Keep = expression, transform.KeepNothing
		return nil
	}}
}

// KeepInput is an [OutputSchema] of the input's columns, and then the function's own. One that has an input column's name replaces it.
func KeepInput() TransformOption { return keep(transform.KeepInput) }

// KeepKeys is an [OutputSchema] of the columns of [PartitionBy], and then the function's own.
func KeepKeys() TransformOption { return keep(transform.KeepKeys) }

func keep(what transform.Keep) TransformOption {
	return TransformOption{func(s *transformSpec) error {
		s.node.Schema, s.node.Keep = "", what
		return nil
	}}
}

// Params gives the parameters of a function from udf.WithParams. They are copied now, as JSON.
func Params(params any) TransformOption {
	text, err := opaque.JSON(params)
	return TransformOption{func(s *transformSpec) error {
		s.node.Params = string(text)
		return err
	}}
}

// Zip makes a cotransform: each call also gets the other frames' rows of its key. Without
// [PartitionBy], the key is the columns that all frames have. Unlike in a join, null keys match.
//
// A key gets a call if it is in every frame ([Inner]), the first ([Left]), the last ([Right]) or any ([Full]).
func Zip(how JoinType, others ...DataFrame) TransformOption {
	if how > Full {
		return TransformOption{func(*transformSpec) error { return opaque.Misuse("Zip takes Inner, Left, Right or Full.") }}
	}
	return zip(joinTypes[how], others)
}

// CrossZip makes a cotransform with one call, which gets all rows of all the frames.
func CrossZip(others ...DataFrame) TransformOption { return zip(plan.CrossJoin, others) }

func zip(how plan.JoinType, others []DataFrame) TransformOption {
	others = slices.Clone(others)
	return TransformOption{func(s *transformSpec) error {
		s.node.Zip, s.inputs = how, s.inputs[:1]
		for _, other := range others {
			s.inputs = append(s.inputs, other.planIn(s.session, s.node.Origin))
		}
		return nil
	}}
}
