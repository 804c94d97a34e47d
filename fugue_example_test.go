//go:build cgo

package iskra_test

import (
	"context"
	"fmt"

	"github.com/iskra-data/iskra"
	"github.com/iskra-data/iskra/udf"
)

var runningTotal = udf.Rows(func(days []Sale) []Sale {
	for i := 1; i < len(days); i++ {
		days[i].Amount += days[i-1].Amount
	}
	return days
})

func ExampleSession_FugueSQL() {
	ctx := context.Background()
	s := must(iskra.Open(ctx))
	defer s.Close()

	result := must(s.FugueSQL(ctx, `
		totals = TRANSFORM sales PREPARTITION BY shop PRESORT day USING running_total
		SELECT * WHERE shop = {{shop}} ORDER BY day
		PRINT TITLE "Sales so far in the {{shop}}"
		TAKE 1 ROW FROM totals PRESORT amount DESC
		YIELD DATAFRAME AS best`,
		iskra.FugueOptions{
			Frames:       map[string]iskra.DataFrame{"sales": iskra.FromSlice(s, sales)},
			Params:       map[string]any{"shop": "north"},
			Transformers: map[string]iskra.Transformer{"running_total": runningTotal},
		}))
	defer result.Close()
	fmt.Println(must(iskra.Collect[Sale](ctx, result.Yields["best"])))
	// Output:
	// Sales so far in the north
	// +-----+---+------+
	// |shop |day|amount|
	// +-----+---+------+
	// |north|1  |12.5  |
	// |north|2  |20.0  |
	// +-----+---+------+
	// [{north 2 20}]
}
