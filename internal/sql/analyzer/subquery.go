package analyzer

import (
	"slices"

	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/sql/builtin"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/sql/ir"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// correlated analyzes a relation that can see x's columns, and returns those that it uses.
func (x *resolver) correlated(rel plan.Relation) (*scope, []*ir.Ref, error) {
	e := x.env
	e.outer, e.level = &outerScope{resolver: x}, e.level+1
	depth := x.exprDepth
	x.exprDepth = 0
	s, err := x.relation(rel, e)
	x.exprDepth = depth
	return s, e.outer.used, err
}

func (x *resolver) subquery(sub *plan.Subquery) (ir.Expr, error) {
	s, used, err := x.correlated(sub.Query)
	if err != nil {
		return nil, err
	}
	if x.vars != nil {
		return nil, sparkerr.New("UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY.HIGHER_ORDER_FUNCTION",
			"A subquery cannot be used in a lambda function.")
	}
	node := ir.Subquery{Kind: sub.Kind, Rel: s.rel, Correlated: used, Written: sub.Query}
	switch sub.Kind {
	case plan.ExistsSubquery:
		node.Type = types.Boolean
	case plan.ScalarSubquery:
		if len(s.columns) != 1 {
			return nil, sparkerr.New("INVALID_SUBQUERY_EXPRESSION.SCALAR_SUBQUERY_RETURN_MORE_THAN_ONE_OUTPUT_COLUMN",
				"A scalar subquery must have one column, but this one has %d.", len(s.columns))
		}
		node.Type, node.Nullable, node.Columns = s.columns[0].Type, true, refs(s.columns)
	case plan.InSubquery:
		if err := x.inSubquery(&node, sub.Values, s); err != nil {
			return nil, err
		}
	}
	return ir.NewSubquery(node), nil
}

func (x *resolver) inSubquery(node *ir.Subquery, left []plan.Expr, s *scope) error {
	values, err := x.exprs(left)
	if err != nil {
		return err
	}
	if len(values) != len(s.columns) {
		return sparkerr.New("DATATYPE_MISMATCH.IN_SUBQUERY_LENGTH_MISMATCH",
			"The left side of IN has %d columns, and the subquery has %d.", len(values), len(s.columns))
	}
	casts, columns := extension{analyzer: x.analyzer}, slices.Clone(s.columns)
	for i, value := range values {
		t := coerce.Wider(ir.TypeOf(value), columns[i].Type, x.conf.ANSI)
		if coerce.SameShape(ir.TypeOf(value), columns[i].Type) {
			t = columns[i].Type
		}
		if t == nil {
			return sparkerr.New("DATATYPE_MISMATCH.IN_SUBQUERY_DATA_TYPE_MISMATCH",
				"IN cannot compare %q of type %s with a subquery's column of type %s.",
				ir.Text(value), builtin.Quoted(ir.TypeOf(value)), builtin.Quoted(columns[i].Type))
		}
		if err := checkOrderable(value); err != nil {
			return err
		}
		if values[i], err = x.implicitCast(value, t); err != nil {
			return err
		}
		if columns[i], err = casts.asType(columns[i], t); err != nil {
			return err
		}
		node.Nullable = node.Nullable || values[i].Facts().Nullable || columns[i].Nullable
	}
	node.Type, node.Rel, node.Values, node.Columns = types.Boolean, casts.on(s.rel), values, refs(columns)
	return nil
}
