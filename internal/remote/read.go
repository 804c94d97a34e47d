package remote

import (
	"context"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/iskra-data/iskra/internal/connect"
	"github.com/iskra-data/iskra/internal/connect/pb"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

func (s *Session) read(ctx context.Context, r *plan.Read) (*pb.Relation, error) {
	v, err := s.pinRead(ctx, r)
	if err != nil {
		return nil, err
	}
	return connect.EncodeTable(v.name), nil
}

// pinRead has Spark list the files and infer their schema, once.
func (s *Session) pinRead(ctx context.Context, r *plan.Read) (*view, error) {
	return plan.Once(&r.Pinned, func() (*view, error) {
		if r.Detect {
			return nil, sparkerr.Unsupported("Load on a cluster")
		}
		options := map[string]string{}
		if (r.Format == "csv" || r.Format == "json") && (r.Schema == nil || !slices.Contains(r.Schema.Names(), "_corrupt_record")) {
			options["mode"] = "FAILFAST"
		}
		maps.Copy(options, r.Options)
		return s.hide(ctx, &message{encoded: dataSource(r.Format, r.Paths, options, r.Schema)})
	})
}

func dataSource(format string, paths []string, options map[string]string, schema *types.Struct) *pb.Relation {
	source := &pb.Read_DataSource{Options: maps.Clone(options)}
	if format != "" {
		source.Format = &format
	}
	if schema != nil {
		source.Schema = new(schema.DDL())
	}
	for _, path := range paths {
		source.Paths = append(source.Paths, absolute(path))
	}
	if base, ok := options["basepath"]; ok {
		source.Options["basepath"] = absolute(base)
	}
	return &pb.Relation{RelType: &pb.Relation_Read{Read: &pb.Read{ReadType: &pb.Read_DataSource_{DataSource: source}}}}
}

var rooted = regexp.MustCompile(`^([A-Za-z][A-Za-z0-9+.-]+:)?/`)

// absolute resolves a relative path here, as the embedded engine does, and not in the server's working directory.
func absolute(path string) string {
	if full, err := filepath.Abs(path); err == nil && strings.TrimSpace(path) != "" && !rooted.MatchString(path) {
		return filepath.ToSlash(full)
	}
	return path
}
