package remote

import (
	"context"
	"maps"
	"path/filepath"
	"regexp"

	"github.com/iskra-data/iskra/internal/connect"
	"github.com/iskra-data/iskra/internal/connect/pb"
	"github.com/iskra-data/iskra/internal/engine/remote/sparkfiles"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/table"
)

func (s *Session) read(ctx context.Context, r *plan.Read) (*pb.Relation, error) {
	v, err := s.pinRead(ctx, r)
	if err != nil {
		return nil, err
	}
	return connect.EncodeTable(v.name), nil
}

// pinRead has Spark list the files and settle their schema, once.
func (s *Session) pinRead(ctx context.Context, r *plan.Read) (*view, error) {
	return plan.Once(ctx, &r.Pinned, func() (*view, error) {
		env, err := s.tableEnv(ctx)
		if err != nil {
			return nil, err
		}
		read := &plan.Read{Format: r.Format, Options: maps.Clone(r.Options), Schema: r.Schema, Detect: r.Detect}
		for _, path := range r.Paths {
			read.Paths = append(read.Paths, absolute(path))
		}
		if path, ok := read.Options["path"]; ok && read.Paths == nil {
			read.Paths = []string{absolute(path)}
			delete(read.Options, "path")
		}
		if base, ok := read.Options["basepath"]; ok {
			read.Options["basepath"] = absolute(base)
		}
		rel, err := sparkfiles.Read(ctx, env, read, cluster{s})
		if err != nil {
			return nil, err
		}
		return s.hide(ctx, rel)
	})
}

func (s *Session) write(ctx context.Context, w *plan.Write) error {
	env, err := s.tableEnv(ctx)
	if err != nil {
		return err
	}
	write := *w
	write.Path = absolute(w.Path)
	return sparkfiles.Write(ctx, env, &write, cluster{s})
}

func (s *Session) tableEnv(ctx context.Context) (table.Env, error) {
	settings, err := s.snapshot(ctx)
	return table.Env{Conf: settings, Threads: 1}, err
}

var rooted = regexp.MustCompile(`^([A-Za-z][A-Za-z0-9+.-]+:)?/`)

// absolute resolves a relative path here, as the embedded engine does, and not in the server's working directory.
func absolute(path string) string {
	if full, err := filepath.Abs(path); err == nil && path != "" && !rooted.MatchString(path) {
		return filepath.ToSlash(full)
	}
	return path
}

// cluster is the session as a sparkfiles.Cluster.
type cluster struct{ *Session }

func (cluster) Read(r *plan.Read) plan.Relation {
	read := &pb.Read_DataSource{Paths: r.Paths, Options: r.Options}
	if r.Format != "" {
		read.Format = &r.Format
	}
	if r.Schema != nil {
		read.Schema = new(r.Schema.DDL())
	}
	return &message{encoded: &pb.Relation{RelType: &pb.Relation_Read{Read: &pb.Read{ReadType: &pb.Read_DataSource_{DataSource: read}}}}}
}

var saveModes = [...]pb.WriteOperation_SaveMode{
	plan.ErrorIfExists: pb.WriteOperation_SAVE_MODE_ERROR_IF_EXISTS, plan.Overwrite: pb.WriteOperation_SAVE_MODE_OVERWRITE,
	plan.Append: pb.WriteOperation_SAVE_MODE_APPEND, plan.Ignore: pb.WriteOperation_SAVE_MODE_IGNORE,
}

func (f cluster) Write(ctx context.Context, w *plan.Write) error {
	encoded, err := f.encode(ctx, w.Input)
	if err != nil {
		return err
	}
	if err := f.checkWrite(ctx, w, encoded); err != nil {
		return f.locate(ctx, w.Input, err)
	}
	operation := writeOperation(w, encoded)
	operation.SaveType = &pb.WriteOperation_Path{Path: w.Path}
	_, err = f.command(ctx, &pb.Command{CommandType: &pb.Command_WriteOperation{WriteOperation: operation}})
	return f.locate(ctx, w.Input, err)
}

func writeOperation(w *plan.Write, rows *pb.Relation) *pb.WriteOperation {
	operation := &pb.WriteOperation{Input: rows, Mode: saveModes[w.Mode], Options: map[string]string{}, PartitioningColumns: w.PartitionBy}
	maps.Copy(operation.Options, w.Options)
	if w.Format != "" {
		operation.Source = &w.Format
	}
	return operation
}

func (f cluster) Files(ctx context.Context, rel plan.Relation) ([]string, error) {
	encoded, err := f.encode(ctx, rel)
	if err != nil {
		return nil, err
	}
	response, err := f.analyze(ctx, &pb.AnalyzePlanRequest{Analyze: &pb.AnalyzePlanRequest_InputFiles_{
		InputFiles: &pb.AnalyzePlanRequest_InputFiles{Plan: rootPlan(encoded)}}})
	return response.GetInputFiles().GetFiles(), err
}

func (f cluster) Rows(ctx context.Context, rel plan.Relation) ([][]any, error) {
	rows, _, err := f.collect(ctx, rel)
	return rows, err
}
