package files

import (
	"context"
	"math"

	"github.com/iskra-data/iskra/internal/format"
	"github.com/iskra-data/iskra/internal/format/parquet"
	"github.com/iskra-data/iskra/internal/table"
)

// maxBoundedFiles keeps the reading of statistics from costing more than it saves.
const maxBoundedFiles = 256

// Magnitude returns a bound on the size of a decimal column's unscaled values, from the statistics
// of local Parquet files. It is infinite where there are none.
func Magnitude(ctx context.Context, of table.Table, column int) float64 {
	t, ok := of.(*Table)
	if !ok || column >= len(t.partition) || t.partition[column] >= 0 || len(t.files) > maxBoundedFiles || format.AnyRemote(t.files) {
		return math.Inf(1)
	}
	p, ok := t.reader.(*parquet.Reader)
	if !ok {
		return math.Inf(1)
	}
	return p.Magnitude(ctx, withRows(t.files), t.fields.Fields[column])
}
