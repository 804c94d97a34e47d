package remote

import (
	"context"

	"github.com/iskra-data/iskra/internal/connect"
	"github.com/iskra-data/iskra/internal/connect/pb"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/sparkerr"
)

// This file encodes the nodes that hold a user's function.

var errFunction = sparkerr.Unsupported("a user's function on a cluster")

// functionRelation sees every relation but the leaves before e does, and returns nil to leave it to e.
func (s *Session) functionRelation(_ context.Context, _ *connect.Encoder, rel plan.Relation) (*pb.Relation, error) {
	if _, ok := rel.(*plan.Transform); ok {
		return nil, errFunction
	}
	return nil, nil
}

// functionExpr is functionRelation for expressions.
func (s *Session) functionExpr(_ context.Context, _ *connect.Encoder, expr plan.Expr) (*pb.Expression, error) {
	if _, ok := expr.(*plan.UDF); ok {
		return nil, errFunction
	}
	return nil, nil
}

func (s *Session) registerFunction(context.Context, *plan.RegisterFunction) error { return errFunction }
