//go:build cgo

package embedded

import (
	"encoding/hex"
	"slices"
	"strings"

	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/plan/build"
	"github.com/iskra-data/iskra/internal/sql/ir"
	"github.com/iskra-data/iskra/internal/sql/ordering"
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
