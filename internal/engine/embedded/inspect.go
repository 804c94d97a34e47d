//go:build cgo

package embedded

import (
	"context"
	"encoding/hex"
	"slices"
	"strings"

	"github.com/iskra-data/iskra/internal/engine"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/plan/build"
	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/internal/sql/ir"
	"github.com/iskra-data/iskra/internal/sql/ordering"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

func (c command) inspect(s *plan.Inspect) (plan.Relation, error) {
	analyzed, err := c.identify(s.Input)
	if err != nil {
		return nil, err
	}
	files := []any{}
	if s.Files {
		for _, file := range analyzed.Files {
			files = append(files, file.URI)
		}
		slices.SortFunc(files, func(a, b any) int { return strings.Compare(a.(string), b.(string)) })
		files = slices.Compact(files)
	}
	hash := analyzed.Fingerprint[:]
	if s.Semantic {
		hash = ir.Digest(&analyzed.Query)
	}
	fields := append(build.TextColumns("hash"), types.Field{Name: "cached", Type: types.Boolean},
		types.Field{Name: "files", Type: types.ArrayOf(types.String)})
	return build.Rows(fields, [][]any{{hex.EncodeToString(hash), c.Cached(analyzed.Fingerprint) != nil, files}}...), nil
}

func (c command) countPartitions(rel plan.Relation) (plan.Relation, error) {
	analyzed, err := c.resolve(rel)
	if err != nil {
		return nil, err
	}
	fields := []types.Field{{Name: "made", Type: types.Long}, {Name: "at_most", Type: types.Boolean},
		{Name: "rows", Type: types.Long}, {Name: "local", Type: types.Boolean}}
	made, atMost := ordering.CountPartitions(c.ctx, analyzed.Rel, c.conf)
	return build.Rows(fields, []any{int64(made), atMost, ir.NewSizes(c.ctx).Largest(analyzed.Rel), ordering.IsLocal(analyzed.Rel)}), nil
}

func (c command) listFiles(rel plan.Relation) (plan.Relation, error) {
	analyzed, err := c.identify(rel)
	if err != nil {
		return nil, err
	}
	var rows [][]any
	for _, file := range analyzed.Files {
		rows = append(rows, []any{file.URI, file.Size})
	}
	return build.Rows(append(build.TextColumns("path"), types.Field{Name: "size", Type: types.Long}), rows...), nil
}

func (s *session) Memory(ctx context.Context) (engine.Memory, error) {
	m := engine.Memory{Used: s.memory.InGo(), Limit: s.memory.Limit}
	q, err := s.begin(ctx)
	if err != nil {
		return m, err
	}
	defer q.end()
	items := []ducksql.Item{{Expr: ducksql.T("memory_usage_bytes")}, {Expr: ducksql.T("temporary_storage_bytes")}}
	byUse := &ducksql.Select{From: &ducksql.TableFunc{Name: "duckdb_memory"}, Items: items}
	err = q.tableEnv().Query(q.ctx, byUse, []types.Type{types.Long, types.Long}, func(b *vector.Batch) error {
		for _, row := range b.Rows() {
			m.Used, m.Spilled = m.Used+row[0].(int64), m.Spilled+row[1].(int64)
		}
		return nil
	})
	return m, err
}
