package analyzer

import (
	"errors"
	"slices"

	"github.com/iskra-data/iskra/internal/conf"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/sql/ir"
	"github.com/iskra-data/iskra/internal/userfn/transform"
	"github.com/iskra-data/iskra/internal/userfn/worker"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// transformSide is an input of a Transform, with the keys and orders that have yet to become columns.
type transformSide struct {
	*resolver
	keys    []ir.Expr
	presort []ir.Order
}

func (a *analyzer) transform(r *plan.Transform, e env) (*scope, error) {
	signature := transform.Signature{Schema: r.Schema, Params: r.Params,
		Keep: r.Keep, SnakeCase: conf.SnakeCase.In(a.conf), Names: a.conf.Names}
	sides := make([]*transformSide, len(r.Sides))
	for i, side := range r.Sides {
		in, err := a.relation(side.Input, e)
		if err != nil {
			return nil, err
		}
		sides[i] = &transformSide{resolver: &resolver{analyzer: a, env: e, in: in}}
		signature.Inputs = append(signature.Inputs, (&ir.Query{Columns: refs(in.columns)}).Schema())
	}
	err := a.transformKeys(r, sides, &signature)
	if err == nil {
		err = transformOrders(r, sides)
	}
	if err != nil {
		return nil, err
	}
	if a.reach < e.level {
		return nil, sparkerr.Unsupported("a Transform whose input refers to an outer query")
	}
	bound, err := worker.BindTransform(a.conf, r.Func, signature)
	if known, ok := errors.AsType[*sparkerr.Error](err); ok {
		named := *known
		named.Message = "Cannot apply the function " + plan.QuoteName(r.Func.Name) + ": " + known.Message
		return nil, &named
	} else if err != nil {
		return nil, err
	}
	columns := a.leafColumns(bound.Schema.Fields)
	rel := &ir.Transform{Plan: r, Bound: bound, Key: signature.Key, Columns: refs(columns), Partitions: r.Partitions}
	if len(sides) == 1 && len(sides[0].keys) == 0 && r.Spread == plan.RandomSpread && r.Partitions != 1 {
		if err := sides[0].dealAtRandom(r.Partitions); err != nil {
			return nil, err
		}
	}
	for _, side := range sides {
		rel.Sides = append(rel.Sides, side.finish(r))
	}
	return &scope{rel: rel, columns: columns}, nil
}

// transformKeys resolves the keys, casts those of all sides to common types, and sets the signature's Key.
func (a *analyzer) transformKeys(r *plan.Transform, sides []*transformSide, signature *transform.Signature) error {
	common, err := r.CommonKeys(signature.Inputs, a.conf.Names)
	if err != nil {
		return err
	}
	fields := make([][]types.Field, len(sides))
	for i, side := range sides {
		items, err := side.allItems(slices.Concat(r.Sides[i].Keys, common))
		if err != nil {
			return err
		}
		for _, it := range items {
			if err := forbid(it.expr, notScalar, "a Transform's key"); err != nil {
				return err
			}
			f := types.Field{Name: ir.ShortText(it.expr), Type: ir.TypeOf(it.expr), Nullable: it.expr.Facts().Nullable}
			if len(it.names) > 0 {
				f.Name = it.names[0]
			}
			side.keys, fields[i] = append(side.keys, it.expr), append(fields[i], f)
		}
	}
	if signature.Key, err = plan.WidenKeys(fields, a.conf.ANSI); err != nil {
		return err
	}
	b := builder{analyzer: a}
	for _, side := range sides {
		for k, key := range side.keys {
			side.keys[k] = b.cast(key, signature.Key.Fields[k].Type)
		}
	}
	return b.err
}

// transformOrders resolves the presort. An order that all sides share needs only one of them to have its column.
func transformOrders(r *plan.Transform, sides []*transformSide) error {
	missing, found := map[*plan.SortOrder]error{}, map[*plan.SortOrder]bool{}
	for i, side := range sides {
		for _, o := range r.Sides[i].Presort {
			order, err := side.order(o)
			if errors.Is(err, sparkerr.Condition("UNRESOLVED_COLUMN")) {
				missing[o] = err
				continue
			} else if err == nil {
				err = forbid(order.Expr, notScalar, "a presort")
			}
			if err != nil {
				return err
			}
			side.presort, found[o] = append(side.presort, order), true
		}
	}
	for _, side := range r.Sides {
		for _, o := range side.Presort {
			if !found[o] {
				return missing[o]
			}
		}
	}
	return nil
}

// randomPartitions is how many there are unless the user says.
const randomPartitions = 200

func (s *transformSide) dealAtRandom(partitions int) error {
	if partitions <= 0 {
		partitions = randomPartitions
	}
	b := builder{analyzer: s.analyzer}
	s.keys = []ir.Expr{b.call("floor",
		b.call("*", b.call("rand", ir.Lit(types.Long, int64(s.seeds.Uint64()))), ir.Lit(types.Double, float64(partitions))))}
	return b.err
}

func (s *transformSide) finish(r *plan.Transform) ir.TransformSide {
	side := ir.TransformSide{Columns: refs(s.in.columns)}
	if len(s.keys) == 0 {
		// Any range of sorted rows is sorted.
		side.Rel = s.sortedWithin(s.in.rel, s.presort, r.Partitions == 0)
		return side
	}
	x := extension{analyzer: s.analyzer}
	for _, key := range s.keys {
		side.Keys = append(side.Keys, x.asRef(key))
	}
	for _, o := range s.presort {
		o.Expr = x.asRef(o.Expr)
		side.Presort = append(side.Presort, o)
	}
	side.Rel = x.on(s.in.rel)
	return side
}
