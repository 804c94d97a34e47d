//go:build cgo

package embedded

import (
	"encoding/hex"
	"slices"

	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/plan/build"
	"github.com/iskra-data/iskra/internal/sql/ir"
	"github.com/iskra-data/iskra/types"
)

func (c command) inspect(s *plan.Inspect) (plan.Relation, error) {
	analyzed, err := c.identify(s.Input)
	if err != nil {
		return nil, err
	}
	files := []any{}
	if s.Files {
		for _, file := range slices.Compact(slices.Sorted(slices.Values(analyzed.Files))) {
			files = append(files, file)
		}
	}
	hash := analyzed.Fingerprint[:]
	if s.Semantic {
		hash = ir.Digest(&analyzed.Query)
	}
	fields := append(build.TextColumns("hash"), types.Field{Name: "cached", Type: types.Boolean},
		types.Field{Name: "files", Type: types.ArrayOf(types.String)})
	return build.Rows(fields, [][]any{{hex.EncodeToString(hash), c.Cached(analyzed.Fingerprint) != nil, files}}...), nil
}
