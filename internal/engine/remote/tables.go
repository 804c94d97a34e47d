package remote

import (
	"context"

	"github.com/iskra-data/iskra/internal/connect/pb"
	"github.com/iskra-data/iskra/internal/format/formats"
	"github.com/iskra-data/iskra/internal/plan"
)

// This file sends the Go API's writes to tables.

func (s *Session) saveAsTable(ctx context.Context, c *plan.CreateTable) error {
	write := &plan.Write{Input: c.Input, Format: c.Format, Path: absolute(c.Location),
		Mode: c.Mode, Options: c.Options, PartitionBy: c.PartitionBy}
	return s.writeTable(ctx, write, c.Name, pb.WriteOperation_SaveTable_TABLE_SAVE_METHOD_SAVE_AS_TABLE, func(rows *pb.Relation) error {
		if write.Path == "" {
			return nil // Spark itself refuses to replace a table that the query reads
		}
		return s.checkWrite(ctx, write, rows)
	})
}

func (s *Session) insertInto(ctx context.Context, c *plan.Insert) error {
	write := &plan.Write{Input: c.Input, Mode: plan.Append, Options: c.Options}
	if c.Overwrite {
		write.Mode = plan.Overwrite
	}
	return s.writeTable(ctx, write, c.Name, pb.WriteOperation_SaveTable_TABLE_SAVE_METHOD_INSERT_INTO, func(rows *pb.Relation) error {
		if !c.Overwrite {
			return nil
		}
		target, err := s.emptiedBy(ctx, insertOverwrite{table: plan.QuoteName(c.Name...)})
		if err != nil || target == "" {
			return err
		} else if err := formats.CheckInsertOptions(c.Options, true); err != nil {
			return err
		}
		return s.checkOverwrite(ctx, target, "the query", rows)
	})
}

func (s *Session) writeTable(
	ctx context.Context, w *plan.Write, name []string, method pb.WriteOperation_SaveTable_TableSaveMethod, check func(*pb.Relation) error,
) error {
	rows, err := s.encode(ctx, w.Input)
	if err != nil {
		return err
	}
	operation := writeOperation(w, rows)
	operation.SaveType = &pb.WriteOperation_Table{
		Table: &pb.WriteOperation_SaveTable{TableName: plan.QuoteName(name...), SaveMethod: method}}
	if w.Path != "" {
		operation.Options["path"] = w.Path
	}
	if err = check(rows); err == nil {
		_, err = s.command(ctx, &pb.Command{CommandType: &pb.Command_WriteOperation{WriteOperation: operation}})
	}
	return s.locate(ctx, w.Input, err)
}

func (s *Session) merge(ctx context.Context, c *plan.Merge) error {
	e := s.encoder(ctx)
	command := e.Merge(c)
	if e.Err() != nil {
		return e.Err()
	}
	_, err := s.command(ctx, &pb.Command{CommandType: &pb.Command_MergeIntoTableCommand{MergeIntoTableCommand: command}})
	return err
}
