package python

import (
	"context"
	"crypto/sha256"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/iskra-data/iskra/internal/connect"
	"github.com/iskra-data/iskra/internal/connect/pb"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/sparkerr"
)

func decodeUDF(m *pb.CommonInlineUserDefinedFunction) (udf, error) {
	f := m.GetPythonUdf()
	result, err := connect.DecodeType(f.GetOutputType())
	return udf{Name: m.FunctionName, EvalType: f.GetEvalType(), Command: f.GetCommand(), Version: f.GetPythonVer(),
		Result: result, Volatile: !m.Deterministic}, err
}

// Call returns a scalar or aggregate call of a client's function.
func (p *Pool) Call(_ context.Context, m *pb.CommonInlineUserDefinedFunction, args []plan.Expr) (plan.Expr, error) {
	f, err := p.function(m)
	return &plan.UDF{Func: f, Args: args}, err
}

// Register returns the command that makes a client's function callable from SQL.
func (p *Pool) Register(_ context.Context, m *pb.CommonInlineUserDefinedFunction) (plan.Command, error) {
	f, err := p.function(m)
	return &plan.RegisterFunction{Name: m.FunctionName, Func: f}, err
}

// Map returns the relation for applyInPandas, mapInPandas, a cogroup, or their Arrow forms.
func (p *Pool) Map(
	_ context.Context, node plan.Node, m *pb.CommonInlineUserDefinedFunction, inputs []connect.MapInput,
) (plan.Relation, error) {
	f, err := p.transform(m, len(inputs))
	if err != nil {
		return nil, err
	}
	t := &plan.Transform{Node: node, Func: f, Zip: plan.FullJoin}
	for _, input := range inputs {
		t.Sides = append(t.Sides, plan.TransformSide{Input: input.Rel, Keys: input.Keys})
	}
	if !takesPartitions(m.GetPythonUdf().GetEvalType()) && len(inputs[0].Keys) == 0 {
		// groupBy() makes one group of all rows.
		t.Partitions = 1
		if len(inputs) > 1 {
			t.Zip = plan.CrossJoin
		}
	}
	return t, nil
}

// AddArtifact moves a file from spark.addArtifact to where functions can import or open it.
func (p *Pool) AddArtifact(name, upload string) error {
	kind, file, _ := strings.Cut(name, "/")
	if kind != "pyfiles" && kind != "files" {
		return sparkerr.Unsupported("artifacts other than files and Python modules (%s)", name)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	dir, err := p.folder("artifacts")
	if err != nil {
		return err
	}
	p.files = dir
	path := filepath.Join(p.files, filepath.Base(file))
	if old, err := checksum(path); err == nil {
		sum, err := checksum(upload)
		if err == nil && sum != old {
			return sparkerr.New("ARTIFACT_ALREADY_EXISTS", "The session already has another artifact named %s.", file)
		}
		return err
	}
	if kind == "pyfiles" && filepath.Ext(file) != ".py" {
		p.archives = append(p.archives, path)
	}
	return errors.Join(os.Chmod(upload, 0o700), os.Rename(upload, path))
}

func checksum(path string) (string, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	h := sha256.New()
	_, err = io.Copy(h, f)
	return string(h.Sum(nil)), err
}
