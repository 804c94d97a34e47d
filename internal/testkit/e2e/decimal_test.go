//go:build cgo

package e2e_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/iskra-data/iskra"
	"github.com/iskra-data/iskra/fn"
)

// Local rows have no statistics, so their total comes from the 128-bit kernels that the golden cases check.
func TestStatisticsDoNotChangeDecimalSums(t *testing.T) {
	s, err := iskra.Open(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	for price, narrow := range map[string]bool{"104949.50": true, "-9999999999999.99": false} {
		rows := s.Range(0, 5000).Select(
			fn.Expr("CAST(IF(id % 1000 = 7, ?, string(id / 4)) AS DECIMAL(15,2)) AS price", price),
			fn.Expr("CAST(nullif(id % 11, 3) / 100 AS DECIMAL(15,2)) AS rate"))
		path := filepath.Join(t.TempDir(), "rows")
		if err := rows.Write().Parquet(t.Context(), path); err != nil {
			t.Fatal(err)
		}
		total := func(df iskra.DataFrame) (string, string) {
			df = df.SelectExpr("concat(sum(price * (1 - rate) * (1 + rate) - price * rate), ' ', avg(price * (1 - rate) * (1 + rate)))")
			texts, err := iskra.Collect[string](t.Context(), df)
			if err != nil {
				t.Fatal(err)
			}
			plan, err := df.ExplainExtended(t.Context())
			if err != nil {
				t.Fatal(err)
			}
			return texts[0], plan
		}
		want, _ := total(rows)
		got, plan := total(s.Read().Parquet(path))
		if got != want {
			t.Errorf("with the price %s the file gives %s, and local rows %s", price, got, want)
		}
		if narrow && strings.Contains(plan, "sum(go") {
			t.Errorf("with the price %s the sum still calls a kernel:\n%s", price, plan)
		}
	}
}
