package analyzer

import (
	"slices"

	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/sql/ir"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// This file has df.na: fill, drop and replace.

// subset resolves column names, which may be quoted or name a field. No names means all columns.
func (x *resolver) subset(names []string) ([]item, error) {
	if len(names) == 0 {
		return columnItems(x.in.columns), nil
	}
	exprs := make([]plan.Expr, len(names))
	for i, name := range names {
		exprs[i] = plan.Named(plan.Origin{}, name, 0)
	}
	return x.allItems(exprs)
}

// changeColumns replaces each of the targets that is a column with what change returns, unless that is nil.
func (x *resolver) changeColumns(targets []item, change func(b *builder, i int, c *ir.Ref) ir.Expr) (*scope, error) {
	b, ext, columns := builder{analyzer: x.analyzer}, extension{analyzer: x.analyzer}, slices.Clone(x.in.columns)
	for at, c := range columns {
		i := slices.IndexFunc(targets, func(it item) bool { return ir.Equal(it.expr, c.ref()) })
		if i < 0 {
			continue
		}
		if e := change(&b, i, c.ref()); e != nil {
			columns[at] = ext.define(c.Name, e)
		}
	}
	return x.in.with(ext.on(x.in.rel), columns), b.err
}

// sameFamily reports whether a value is meant for a column, where the user did not pair them.
func sameFamily(value, column types.Type) bool {
	return value == column || coerce.IsNumeric(value) && coerce.IsNumeric(column)
}

// constant returns l as type t. It stays a cast, since Spark takes one that can lose digits to be nullable.
func (b *builder) constant(l *plan.Literal, t types.Type) ir.Expr {
	return b.keep(b.implicitCast(ir.Lit(l.Type, l.Value), t))
}

func (x *resolver) fillNull(r *plan.FillNull) (*scope, error) {
	targets, err := x.subset(r.Columns)
	if err != nil {
		return nil, err
	}
	paired := len(r.Values) != 1
	if paired && len(r.Values) != len(targets) {
		return nil, sparkerr.New("INVALID_PARAMETER_VALUE", "There are %d values to fill %d columns with.", len(r.Values), len(targets))
	}
	return x.changeColumns(targets, func(b *builder, i int, c *ir.Ref) ir.Expr {
		value := r.Values[0]
		if paired {
			value = r.Values[i]
		} else if !sameFamily(value.Type, c.Type) {
			return nil
		}
		var present ir.Expr = c
		if coerce.IsFloating(c.Type) {
			present = b.call("nanvl", c, ir.Lit(c.Type, nil))
		}
		return b.call("coalesce", present, b.constant(value, c.Type))
	})
}

func (x *resolver) dropNull(r *plan.DropNull) (*scope, error) {
	targets, err := x.subset(r.Columns)
	if err != nil {
		return nil, err
	}
	b, present := builder{analyzer: x.analyzer}, make([]ir.Expr, len(targets))
	for i, it := range targets {
		present[i] = b.call("isnotnull", it.expr)
		if coerce.IsFloating(ir.TypeOf(it.expr)) {
			present[i] = b.call("and", present[i], b.call("not", b.call("isnan", it.expr)))
		}
	}
	condition := b.all(present)
	if r.MinValues >= 0 && r.MinValues != len(present) {
		condition = b.call(">=", b.countTrue(present), ir.Lit(types.Long, int64(r.MinValues)))
	}
	return x.in.over(&ir.Filter{Input: x.in.rel, Condition: condition}), b.err
}

// countTrue adds up the conditions as a balanced tree, since there may be thousands.
func (b *builder) countTrue(conditions []ir.Expr) ir.Expr {
	switch n := len(conditions); n {
	case 0:
		return ir.Lit(types.Int, int32(0))
	case 1:
		return b.cast(conditions[0], types.Int)
	default:
		return b.call("+", b.countTrue(conditions[:n/2]), b.countTrue(conditions[n/2:]))
	}
}

func (x *resolver) replace(r *plan.Replace) (*scope, error) {
	targets, err := x.subset(r.Columns)
	if err != nil {
		return nil, err
	}
	for _, it := range targets {
		if _, ok := it.expr.(*ir.Ref); !ok {
			return nil, sparkerr.New("UNSUPPORTED_FEATURE.REPLACE_NESTED_COLUMN",
				"Values cannot be replaced in the nested column %q.", ir.Text(it.expr))
		}
	}
	return x.changeColumns(targets, func(b *builder, i int, c *ir.Ref) ir.Expr {
		if targets[i].name() != c.Name {
			return nil // Spark accepts a name in another letter case, and then leaves its column alone
		}
		var branches []ir.Expr
		for i, old := range r.Old {
			if !sameFamily(old.Type, c.Type) {
				continue
			}
			var wanted ir.Expr = ir.Lit(old.Type, old.Value)
			if coerce.IsNumeric(old.Type) {
				// Spark compares numbers as doubles here.
				wanted = b.constant(old, types.Double)
			}
			branches = append(branches, b.call("=", c, wanted), b.constant(r.New[i], c.Type))
		}
		if branches == nil {
			return nil
		}
		return b.call("when", append(branches, c)...)
	})
}
