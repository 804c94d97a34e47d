package optimizer

import (
	"math"

	"github.com/iskra-data/iskra/internal/sql/ir"
)

// pushLimitIntoScan tells a table that only its first rows are wanted, so that it need not fetch the others.
func pushLimitIntoScan(_ *optimizer, rel ir.Rel) ir.Rel {
	limit, ok := rel.(*ir.Limit)
	if !ok || limit.Count <= 0 || limit.Offset > math.MaxInt64-limit.Count {
		return nil
	}
	scan, ok := chainOf(limit.Input).base.(*ir.Scan)
	if !ok {
		return nil
	}
	scan.Limit = limit.Count + limit.Offset
	return limit
}
