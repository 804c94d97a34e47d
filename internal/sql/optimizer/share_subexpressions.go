package optimizer

import (
	"hash/maphash"
	"slices"
	"time"

	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/sql/ir"
	"github.com/iskra-data/iskra/types"
)

// shareSubexpressions computes once an expression that calls Go and is written more than once, as in
// year(to_timestamp(s)), month(to_timestamp(s)). DuckDB cannot tell that two calls of Go are the same.
//
// Some use must be evaluated on every row. Otherwise the shared column could fail on a row that skips all of them.
func shareSubexpressions(o *optimizer, rel ir.Rel) ir.Rel {
	switch r := rel.(type) {
	case *ir.Extend:
		return o.shareInProjections(r)
	case *ir.Aggregate:
		changed := o.shareInAggregates(r)
		o.markInputs(r)
		return changed
	default:
		o.markInputs(r)
		return nil
	}
}

// shareInProjections takes top and the projections just below it as one, as lowering does.
func (o *optimizer) shareInProjections(top *ir.Extend) ir.Rel {
	if o.projections[top] {
		return nil
	}
	var chain []*ir.Extend
	for extend, ok := top, true; ok; extend, ok = ir.Unwrap(extend.Input).(*ir.Extend) {
		o.markInputs(extend)
		chain, o.projections[extend] = append(chain, extend), true
	}
	slices.Reverse(chain)
	r := o.newRepeats()
	for _, extend := range chain {
		for _, d := range extend.Defs {
			r.count(d.Expr, o.alwaysRead[d.Column.ID])
		}
	}
	if !r.found {
		return nil
	}
	for _, extend := range chain {
		r.defs = nil
		for _, d := range extend.Defs {
			d.Expr = r.replace(d.Expr)
			r.defs = append(r.defs, d)
		}
		extend.Defs = r.defs
	}
	if !r.shared {
		return nil
	}
	return top
}

func (o *optimizer) shareInAggregates(agg *ir.Aggregate) ir.Rel {
	r := o.newRepeats()
	for _, d := range agg.Aggs {
		// A column would hide a decimal's arithmetic from the 64-bit form.
		if call := d.Expr.(*ir.Call); !slices.ContainsFunc(call.Args, isDecimalArithmetic) {
			for _, arg := range call.Args {
				r.count(arg, call.Filter == nil && o.alwaysRead[d.Column.ID])
			}
		}
	}
	if !r.found {
		return nil
	}
	for i, d := range agg.Aggs {
		if !d.Expr.(*ir.Call).Narrow {
			agg.Aggs[i].Expr = ir.MapArgs(d.Expr, r.replace)
		}
	}
	if !r.shared {
		return nil
	}
	agg.Input = &ir.Extend{Input: agg.Input, Defs: r.defs}
	return agg
}

// repeats finds and replaces the common subexpressions of one step.
type repeats struct {
	*optimizer
	hashes map[ir.Expr]uint64
	byHash map[uint64]*repeat
	of     map[ir.Expr]*repeat
	// found says that some repeat is evaluated on every row, and shared that one has been given a column.
	found, shared bool
	// defs gathers the definitions of those columns.
	defs []ir.Def
}

type repeat struct {
	expr ir.Expr
	uses int
	// always says that some use is evaluated on every row, so that no row fails for a branch that it skips.
	always bool
	column *ir.Ref
}

func (o *optimizer) newRepeats() *repeats {
	return &repeats{optimizer: o, hashes: map[ir.Expr]uint64{}, byHash: map[uint64]*repeat{}, of: map[ir.Expr]*repeat{}}
}

func isDecimalArithmetic(e ir.Expr) bool {
	c, ok := e.(*ir.Call)
	return ok && len(c.Args) == 2 && coerce.Is[types.Decimal](c.Type)
}

func (r *repeats) count(e ir.Expr, always bool) {
	_, isCall := e.(*ir.Call)
	if _, isUDF := e.(*ir.UDF); !isCall && !isUDF || !ir.Has(e, ir.Varies) {
		return
	}
	if !ir.Has(e, ir.Volatile|ir.HasSubquery) {
		hash := r.hash(e)
		first := r.byHash[hash]
		if first == nil {
			first = &repeat{expr: e}
			r.byHash[hash] = first
		}
		if ir.Equal(first.expr, e) {
			first.uses, first.always, r.of[e] = first.uses+1, first.always || always, first
			if first.uses > 1 && first.always {
				r.found = true
				return
			}
		}
	}
	for i, arg := range ir.Args(e) {
		r.count(arg, always && !ir.SkipsArgument(e, i))
	}
}

var hashSeed = maphash.MakeSeed()

// hash tells apart more than ir.Equal does: the order of arguments, and the settings that a call was bound with.
func (r *repeats) hash(e ir.Expr) uint64 {
	if hash, ok := r.hashes[e]; ok {
		return hash
	}
	var key struct {
		name string
		ansi bool
		zone *time.Location
		kind string
		rest uint64
	}
	switch e := e.(type) {
	case *ir.Call:
		key.name, key.kind, key.ansi, key.zone = e.Bound.Name, e.Type.String(), e.Bound.Conf.ANSI, e.Bound.Conf.Zone
	case *ir.UDF:
		key.name = e.Func.Name
	case *ir.Ref, *ir.Literal:
		return ir.Hash(e)
	default:
	}
	for _, arg := range ir.Args(e) {
		key.rest = maphash.Comparable(hashSeed, [2]uint64{key.rest, r.hash(arg)})
	}
	r.hashes[e] = maphash.Comparable(hashSeed, key)
	return r.hashes[e]
}

func (r *repeats) replace(e ir.Expr) ir.Expr {
	found := r.of[e]
	if found == nil || found.uses < 2 || !found.always {
		return ir.MapArgs(e, r.replace)
	} else if found.column != nil {
		return found.column
	}
	value := ir.MapArgs(found.expr, r.replace)
	// What is all DuckDB's is left for it to share.
	if !r.CallsGo(value) {
		found.uses = 0
		return value
	}
	def := r.query.Define(ir.ShortText(found.expr), value)
	def.Column.Flags |= value.Facts().Flags & ir.MayFail
	found.column, r.defs, r.shared = def.Column, append(r.defs, def), true
	return found.column
}
