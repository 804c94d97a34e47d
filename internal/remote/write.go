package remote

import (
	"context"

	"github.com/iskra-data/iskra/internal/connect/pb"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/sparkerr"
)

var saveModes = [...]pb.WriteOperation_SaveMode{
	plan.ErrorIfExists: pb.WriteOperation_SAVE_MODE_ERROR_IF_EXISTS, plan.Overwrite: pb.WriteOperation_SAVE_MODE_OVERWRITE,
	plan.Append: pb.WriteOperation_SAVE_MODE_APPEND, plan.Ignore: pb.WriteOperation_SAVE_MODE_IGNORE,
}

func (s *Session) write(ctx context.Context, w *plan.Write) error {
	if w.Single {
		return sparkerr.Unsupported("SingleFile on a cluster")
	}
	encoded, err := s.encode(ctx, w.Input)
	if err != nil {
		return err
	}
	operation := &pb.WriteOperation{
		Input: encoded, Mode: saveModes[w.Mode], Options: w.Options, PartitioningColumns: w.PartitionBy,
		SaveType: &pb.WriteOperation_Path{Path: absolute(w.Path)},
	}
	if w.Format != "" {
		operation.Source = &w.Format
	}
	_, err = s.command(ctx, &pb.Command{CommandType: &pb.Command_WriteOperation{WriteOperation: operation}})
	return s.locate(ctx, w.Input, err)
}
