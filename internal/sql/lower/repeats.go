package lower

import (
	"hash/maphash"
	"slices"
	"time"

	"github.com/iskra-data/iskra/internal/sql/builtin"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/sql/ir"
	"github.com/iskra-data/iskra/types"
)

// repeats finds the expressions that call Go and are written more than once, as in
// `year(to_timestamp(s)), month(to_timestamp(s))`. DuckDB cannot tell that two kernels are the same.
type repeats struct {
	*lowerer
	hashes map[ir.Expr]uint64
	byHash map[uint64]*repeat
	of     map[ir.Expr]*repeat
	// found says that some repeat is evaluated on every row.
	found bool
	// defs is the result so far.
	defs []ir.Def
}

type repeat struct {
	expr ir.Expr
	uses int
	// always says that some use is evaluated on every row, so that no row fails for a branch that it skips.
	always bool
	column *ir.Ref
}

func (l *lowerer) newRepeats() *repeats {
	return &repeats{lowerer: l, hashes: map[ir.Expr]uint64{}, byHash: map[uint64]*repeat{}, of: map[ir.Expr]*repeat{}}
}

// shareRepeats returns defs with a further definition ahead of the first use of each repeat.
// always holds the columns that are read on every row.
func (l *lowerer) shareRepeats(defs []ir.Def, always idSet) []ir.Def {
	r := l.newRepeats()
	for _, d := range defs {
		r.count(d.Expr, always.has(column(d.Column)))
	}
	if !r.found {
		return defs
	}
	for _, d := range defs {
		d.Expr = r.replace(d.Expr)
		r.defs = append(r.defs, d)
	}
	return r.defs
}

// shareArguments returns rel with the repeats among its needed aggregates' arguments computed ahead of it.
func (l *lowerer) shareArguments(rel *ir.Aggregate, need idSet) *ir.Aggregate {
	r := l.newRepeats()
	for _, agg := range rel.Aggs {
		// A column would hide a decimal's arithmetic from narrowTerm.
		if call := agg.Expr.(*ir.Call); need.has(column(agg.Column)) && !slices.ContainsFunc(call.Args, isDecimalArithmetic) {
			for _, arg := range call.Args {
				r.count(arg, call.Filter == nil)
			}
		}
	}
	if !r.found {
		return rel
	}
	shared := *rel
	shared.Aggs = slices.Clone(rel.Aggs)
	for i, agg := range rel.Aggs {
		shared.Aggs[i].Expr = ir.MapArgs(agg.Expr, r.replace)
	}
	if r.defs == nil {
		return rel
	}
	shared.Input = &ir.Extend{Input: rel.Input, Defs: r.defs}
	return &shared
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
		r.count(arg, always && !skips(e, i))
	}
}

// skips reports whether e leaves out its argument i on some rows.
func skips(e ir.Expr, i int) bool {
	c, ok := e.(*ir.Call)
	if !ok {
		return false
	}
	first, needed := new(step).decidingOperand(c)
	return i != first && (needed || c.Bound.Func.Has(builtin.Lazy))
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
	if !r.callsGo(value) {
		found.uses = 0
		return value
	}
	facts := value.Facts()
	info := ir.Info{Type: facts.Type, Nullable: facts.Nullable, Flags: ir.Varies | facts.Flags&ir.MayFail, Sources: facts.Sources}
	found.column = &ir.Ref{Info: info, ID: ir.ID(r.newColumn())}
	r.trace.shared(found.column, found.expr)
	r.defs = append(r.defs, ir.Def{Column: found.column, Expr: value})
	return found.column
}

// callsGo lowers e on trial. What is all DuckDB's is left for it to share.
func (l *lowerer) callsGo(e ir.Expr) bool {
	if ir.Has(e, ir.HasUDF) {
		return true
	}
	s := l.newStep(request{})
	s.conditional++
	return callsKernel(s.expr(e))
}
