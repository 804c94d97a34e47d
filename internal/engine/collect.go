package engine

import (
	"context"

	"github.com/iskra-data/iskra/internal/plan"
)

// Collect returns rel's rows, in memory.
func Collect(ctx context.Context, e Engine, rel plan.Relation) (*plan.Local, error) {
	if local, ok := rel.(*plan.Local); ok && local.Spooled == nil {
		return local, nil
	}
	stream, err := e.Query(ctx, rel)
	if err != nil {
		return nil, err
	}
	defer stream.Close()
	rows := &plan.Local{Schema: stream.Schema()}
	for {
		batch, err := stream.Next()
		if batch == nil {
			return rows, err
		}
		rows.Batches = append(rows.Batches, batch.Clone())
	}
}
