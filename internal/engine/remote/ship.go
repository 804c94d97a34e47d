package remote

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"regexp"
	"slices"

	"github.com/iskra-data/iskra/internal/conf"
	"github.com/iskra-data/iskra/internal/connect"
	"github.com/iskra-data/iskra/internal/connect/pb"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/userfn/worker"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// executors is what a client has to know of them.
type executors struct {
	python   string
	platform worker.Platform
}

// shipped returns f, which has the given inputs, as Spark takes it, once the session has the worker program.
func (s *Session) shipped(ctx context.Context, f worker.PythonFunction, inputs ...types.Type) (*pb.CommonInlineUserDefinedFunction, error) {
	for _, t := range append(slices.Clip(inputs), f.Result) {
		if coerce.Contains(t, coerce.Is[types.YearMonthInterval]) ||
			coerce.Contains(t, func(t types.Type) bool { return t == types.CalendarInterval }) {
			return nil, sparkerr.Unsupported("year-month and calendar intervals in the Go function %s on a cluster, "+
				"since PySpark cannot pass them on; cast them to numbers or strings", f.Name)
		}
	}
	known, err := plan.Once(ctx, &s.executors, func() (executors, error) { return s.probe(ctx) })
	if err != nil {
		return nil, err
	}
	f.Program, err = plan.Once(ctx, &s.program, func() (string, error) {
		path, err := worker.Program(known.platform, s.workerProgram)
		if err != nil {
			return "", err
		}
		program, err := os.ReadFile(path)
		if err != nil {
			return "", sparkerr.New(sparkerr.Cluster, "Cannot read the program to send it to the executors: %w.", err)
		}
		if err := s.enlargeBatches(ctx); err != nil {
			return "", err
		}
		name := fmt.Sprintf("iskra-worker-%.16x", sha256.Sum256(program))
		return name, s.upload(ctx, "files/"+name, func() ([]byte, error) { return program, nil })
	})
	s.mu.Lock()
	f.Env = worker.Variables(s.settings)
	s.mu.Unlock()
	return pythonFunction(f, known.python), err
}

// enlargeBatches replaces Spark's default, at which passing a batch on costs more than a quick function does.
func (s *Session) enlargeBatches(ctx context.Context) error {
	key := conf.ArrowBatchRows.Key
	values, err := s.get(ctx, key)
	s.mu.Lock()
	_, chosen := s.settings[key]
	s.mu.Unlock()
	if err != nil || chosen || values[key] != conf.ArrowBatchRows.Default {
		return err
	}
	return s.set(ctx, map[string]string{key: "50000"})
}

func pythonFunction(f worker.PythonFunction, version string) *pb.CommonInlineUserDefinedFunction {
	return &pb.CommonInlineUserDefinedFunction{FunctionName: f.Name, Deterministic: true,
		Function: &pb.CommonInlineUserDefinedFunction_PythonUdf{PythonUdf: &pb.PythonUDF{
			OutputType: connect.EncodeType(f.Result), EvalType: f.Kind.EvalType, Command: f.Pickle(), PythonVer: version}}}
}

// likelyPython is a first guess. A wrong one costs a failed job, whose error has the right version.
var likelyPython = "3.12"

// probe runs a Python function on one row.
func (s *Session) probe(ctx context.Context) (executors, error) {
	describe := func(version string) ([][]any, error) {
		f := pythonFunction(worker.PythonFunction{Kind: worker.Describe, Name: "iskra_probe", Result: types.String}, version)
		f.Arguments = []*pb.Expression{connect.EncodeConstant(types.Int, int32(0))}
		oneRow := &pb.Relation{RelType: &pb.Relation_Project{Project: &pb.Project{Expressions: []*pb.Expression{callOf(f)}}}}
		rows, _, err := s.collect(ctx, &message{encoded: oneRow})
		return rows, err
	}
	version := likelyPython
	rows, err := describe(version)
	if err != nil {
		if match := regexp.MustCompile(`different version:? (\d+\.\d+)`).FindStringSubmatch(err.Error()); match != nil {
			version = match[1]
			rows, err = describe(version)
		}
	}
	if ctx.Err() != nil {
		return executors{}, ctx.Err()
	} else if err != nil {
		return executors{}, sparkerr.New(sparkerr.Cluster,
			"Go functions need Spark 4.1, with Python, pyarrow and pandas on the executors, but a trial function failed: %w", err)
	} else if len(rows) != 1 || len(rows[0]) != 1 {
		return executors{}, protocolError("a trial function gave %d rows", len(rows))
	}
	return executors{version, worker.ParsePlatform(fmt.Sprint(rows[0][0]))}, nil
}
