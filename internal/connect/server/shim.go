package server

import (
	"context"

	"github.com/iskra-data/iskra/internal/connect"
	"github.com/iskra-data/iskra/internal/connect/pb"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/plan/build"
	"github.com/iskra-data/iskra/sparkerr"
)

// This file serves the requests that the shim of iskra exec adds to the protocol.

// hold serves a [connect.HoldHint].
func (c *session) hold(ctx context.Context, request *connect.Request, hint *pb.Hint) (plan.Relation, error) {
	if len(hint.GetParameters()) == 0 {
		return nil, sparkerr.New(connect.InvalidPlan, "The hint %s has no parameters.", hint.GetName())
	}
	for _, released := range hint.Parameters[1:] {
		c.Frames.Release(released.GetLiteral().GetLong())
	}
	request.KeepsSettings = true
	var rel plan.Relation
	change, err := request.DeltaChange(hint.GetInput())
	if err != nil {
		return nil, err
	} else if change != nil {
		// In classic PySpark, it runs where it is called.
		rel, err = c.Engine.Execute(ctx, change)
		rel = underID(hint.Input, rel)
	} else if checkpoint := hint.GetInput().GetHint(); checkpoint.GetName() == connect.CheckpointHint {
		rel, err = c.checkpointed(ctx, request, hint.Input)
	} else if rel, err = request.Relation(hint.GetInput()); err == nil && hint.Parameters[0].GetLiteral().GetBoolean() {
		rel, err = c.Engine.Execute(ctx, rel)
	}
	if err == nil {
		request.Hold(hint.GetInput(), rel)
	}
	return rel, err
}

// checkpointed serves a [connect.CheckpointHint].
func (c *session) checkpointed(ctx context.Context, request *connect.Request, m *pb.Relation) (plan.Relation, error) {
	rel, err := request.Relation(m.GetHint().GetInput())
	if err == nil {
		rel, err = c.Engine.Execute(ctx, &plan.Checkpoint{Input: rel})
	}
	request.Observations = nil
	return underID(m, rel), err
}

// underID returns rows as the relation that a message stands for.
func underID(m *pb.Relation, rows plan.Relation) plan.Relation {
	return &plan.WithViews{Unary: plan.Unary{Node: plan.Node{ID: plan.ClientID(m.GetCommon().GetPlanId())}, Input: rows}}
}

func (c *session) answerShim(ctx context.Context, request *connect.Request, hint *pb.Hint) (plan.Relation, error) {
	rel, err := request.Relation(hint.GetInput())
	if err != nil {
		return nil, err
	}
	request.Observations = nil
	switch hint.GetName() {
	case connect.PartitionsHint:
		return c.Engine.Execute(ctx, &plan.CountPartitions{Input: rel})
	case connect.FilesHint:
		return c.Engine.Execute(ctx, &plan.ListFiles{Input: rel})
	}
	schema, err := c.Engine.Schema(ctx, rel)
	if err != nil {
		return nil, err
	}
	return build.List("ddl", []string{schema.DDL()}), nil
}
