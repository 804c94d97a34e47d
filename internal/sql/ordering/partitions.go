package ordering

import (
	"cmp"
	"context"
	"slices"

	"github.com/iskra-data/iskra/internal/conf"
	"github.com/iskra-data/iskra/internal/kernel"
	"github.com/iskra-data/iskra/internal/sql/builtin"
	"github.com/iskra-data/iskra/internal/sql/ir"
	"github.com/iskra-data/iskra/types"
)

// partitioning is how a relation's rows are divided.
type partitioning struct {
	// count is 0 where the user has made no partitions.
	count int
	// number is an int column with each row's partition. It is nil where all rows are in partition 0.
	number *ir.Ref
}

// adaptivePartitions is how many partitions a large input gets where the user names only keys. A small one gets
// one. Spark likewise merges its shuffle partitions by their size.
const adaptivePartitions = 8

// partitioning adds the column that numbers the partitions of the relation in slot.
// With stable, a row is in the same partition in every action.
func (p *pass) partitioning(slot *ir.Rel, stable bool) partitioning {
	slot = unwrap(slot)
	found, known := p.partitions[*slot]
	if known || p.properties.Of(*slot).Partitions == nil {
		return found
	}
	switch r := (*slot).(type) {
	case *ir.Repartition:
		found = p.deal(r, &r.Input, stable)
	case *ir.Use:
		found = p.partitioning(&r.Shared.Body, stable)
		found.number = p.throughUse(r, found.number)
	case *ir.Cached:
		found = p.dealCached(r, slot)
	case *ir.Transform:
		found = p.transformPartitioning(r)
	default:
		found = p.partitioning(ir.Slots(r)[0], stable)
	}
	p.partitions[*slot] = found
	return found
}

// deal adds to input the column that r puts each row in.
func (p *pass) deal(r *ir.Repartition, input *ir.Rel, stable bool) partitioning {
	count := p.countOf(r, *input)
	if count == 1 {
		return partitioning{count: 1}
	}
	n := ir.Lit(types.Long, int64(count))
	var number ir.Expr
	switch r.Kind {
	case ir.ByHash:
		var keys []ir.Expr
		for _, key := range r.By {
			keys = append(keys, key.Expr)
		}
		hash, err := ir.Bind(&builtin.Call{Name: "hash", Conf: p.Conf}, keys...)
		if err != nil {
			p.err = err
			return partitioning{count: 1}
		}
		number = ir.Apply("pmod", hash, n)
	case ir.ByNumber:
		number = ir.Apply("pmod", ir.Apply("coalesce", r.By[0].Expr, ir.Lit(types.Long, int64(0))), n)
	case ir.ByRange:
		number = p.rangeNumber(input, r.By, n)
	case ir.RoundRobin:
		if stable {
			p.stabilize(input)
		}
		number = ir.Apply("%", p.addColumn(input, "turn", ir.Apply("monotonically_increasing_id")), n)
	case ir.Coalesce:
		before := p.partitioning(input, stable)
		if before.count <= count {
			return before
		}
		number = ir.Apply("div", ir.Apply("*", before.number, n), ir.Lit(types.Long, int64(before.count)))
	}
	return partitioning{count, p.addColumn(input, "partition", ir.Apply("int", number))}
}

// rangeNumber cuts the rows, in the order of keys, into n ranges of about one size. Equal keys stay together.
// Spark does the same with a sample of the rows.
func (p *pass) rangeNumber(input *ir.Rel, keys []ir.Order, n ir.Expr) ir.Expr {
	over := func(name string, window *ir.Over, args ...ir.Expr) ir.Def {
		call, err := ir.Bind(&builtin.Call{Name: name, Conf: p.Conf, Windowed: true}, args...)
		if err != nil {
			panic(err) // neither function minds its arguments
		}
		call.Over = window
		return p.query.Define(name, ir.NewCall(*call))
	}
	rank, rows := over("rank", &ir.Over{OrderBy: keys}), over("count", &ir.Over{}, ir.Lit(types.Int, int32(1)))
	position := p.position(input)
	*input = &ir.Window{Input: *input, Defs: []ir.Def{rank, rows}}
	if len(position) > 0 {
		*input = &ir.Sort{Input: *input, Keys: position, Implicit: true}
	}
	before := ir.Apply("-", rank.Column, ir.Lit(types.Long, int64(1)))
	return ir.Apply("div", ir.Apply("*", before, n), rows.Column)
}

// dealCached divides cached rows anew, since a cache stores no partition numbers. It goes by the keys if it has them.
func (p *pass) dealCached(r *ir.Cached, slot *ir.Rel) partitioning {
	again := *p.properties.Of(r).Partitions
	if before := p.properties.Of(again.Input).Partitions; again.Kind == ir.Coalesce && before == nil {
		return partitioning{count: min(1, again.Count)}
	}
	lacks := func(key ir.Order) bool {
		return !slices.ContainsFunc(r.Columns, func(c *ir.Ref) bool { return c.ID == key.Expr.(*ir.Ref).ID })
	}
	if again.Kind == ir.Coalesce || slices.ContainsFunc(again.By, lacks) {
		again.Kind = ir.RoundRobin
	}
	return p.deal(&again, slot, true)
}

// resolvePartitionIDs replaces spark_partition_id() in rel, if the user has made partitions.
func (p *pass) resolvePartitionIDs(rel ir.Rel) {
	inputs := ir.Slots(rel)
	if len(inputs) != 1 || p.properties.Of(*inputs[0]).Partitions == nil {
		return
	}
	var replace func(ir.Expr) ir.Expr
	replace = func(e ir.Expr) ir.Expr {
		if c, ok := e.(*ir.Call); ok && c.Bound.Func == builtin.Lookup("spark_partition_id") {
			if number := p.partitioning(inputs[0], true).number; number != nil {
				return number
			}
		}
		return ir.MapArgs(e, replace)
	}
	ir.MapOwnExprs(rel, replace)
}

func (p *pass) sortPartitions(r *ir.Sort) {
	if number := p.partitioning(&r.Input, true).number; number != nil {
		r.Keys = slices.Concat(ascending(number), r.Keys)
	}
}

// partitionTransform has a Transform with no keys called once for each partition that the user has made.
func (p *pass) partitionTransform(r *ir.Transform) {
	side := &r.Sides[0]
	made := p.properties.Of(r).Partitions
	if made == nil || r.Bound.RowWise || len(side.Keys) > 0 {
		return
	}
	switch found := p.partitioning(&side.Rel, true); {
	case found.number != nil:
		side.Keys, r.InputPartitions = []*ir.Ref{found.number}, found.count
	case found.count == 1 || p.isSmall(side.Rel):
		r.Partitions = 1
	default:
		// It is a coalesce of the engine's own partitions.
		r.Partitions = made.Count
	}
}

func (p *pass) transformPartitioning(r *ir.Transform) partitioning {
	switch {
	case r.InputPartitions > 0:
		return partitioning{r.InputPartitions, p.numberOutput(r)[0]}
	case r.Partitions == 1:
		return partitioning{count: 1}
	}
	return partitioning{}
}

// countOf returns the number of partitions that r asks for.
func (p *pass) countOf(r *ir.Repartition, input ir.Rel) int {
	switch most := max(1, conf.ShufflePartitions.In(p.Conf)); {
	case r.Count > 0:
		return r.Count
	case !conf.Adaptive.In(p.Conf):
		return most
	case p.isSmall(input):
		return 1
	default:
		return min(most, adaptivePartitions)
	}
}

// CountPartitions returns how many partitions the user has made of rel, or 0 for none.
// With atMost, they have only coalesced the engine's partitions to that number.
func CountPartitions(ctx context.Context, rel ir.Rel, c *conf.Query) (count int, atMost bool) {
	p := &pass{Options: Options{Conf: c}, sizes: ir.NewSizes(ctx), small: map[ir.Rel]bool{}}
	for r := p.properties.Of(rel).Partitions; r != nil; r = p.properties.Of(r.Input).Partitions {
		own := p.countOf(r, r.Input)
		count = min(cmp.Or(count, own), own)
		if r.Kind != ir.Coalesce {
			return count, false
		}
	}
	return count, count > 0
}

// IsLocal reports whether the rows of rel come from a range or from local rows, with no step between that shuffles.
func IsLocal(rel ir.Rel) bool {
	switch r := belowRowSteps(rel).(type) {
	case *ir.Local, *ir.Range:
		return true
	case *ir.Repartition, *ir.Generate:
		return IsLocal(ir.Inputs(r)[0])
	default:
		return false
	}
}

// partitionBatches keeps a batch of a vectorized function within one of the partitions that the user has made of a small input.
// A large one is spared that, as its partitions could cut each batch into tiny ones.
func (p *pass) partitionBatches(rel ir.Rel) {
	extend, ok := rel.(*ir.Extend)
	if !ok {
		return
	}
	var replace func(ir.Expr) ir.Expr
	replace = func(e ir.Expr) ir.Expr {
		if !ir.Has(e, ir.HasUDF) {
			return e
		}
		e = ir.MapArgs(e, replace)
		u, ok := e.(*ir.UDF)
		if !ok || !u.Func.Vectorized || !p.isSmall(extend.Input) {
			return e
		}
		number := p.partitioning(&extend.Input, true).number
		if number == nil {
			return e
		}
		own := *u
		own.Run, own.Args, own.Shown = kernel.ByPartition(u.Run), append(slices.Clip(u.Args), number), ir.Text(u)
		return ir.NewUDF(own)
	}
	ir.MapOwnExprs(extend, replace)
}
