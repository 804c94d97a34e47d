//go:build cgo

package e2e_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/iskra-data/iskra"
	"github.com/iskra-data/iskra/fn"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/value"
)

func embedded(t *testing.T) *iskra.Session {
	t.Helper()
	s, err := iskra.Open(t.Context(), iskra.Remote(""))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.Close() })
	return s
}

// A long chain runs in stages, whose tables must line up again row for row.
func TestLongChainKeepsItsRowsTogether(t *testing.T) {
	const rows, steps, modulus = 150_000, 100, 1_000_003
	df := embedded(t).Range(0, rows).ToDF("x0")
	for i := range steps {
		x := fn.Col(fmt.Sprint("x", i))
		df = df.WithColumn(fmt.Sprint("x", i+1), x.Plus(x).Mod(fn.Lit(modulus)))
	}
	var id int64
	for row, err := range iskra.Rows[value.Row](t.Context(), df.Select(fn.Cols("x0", "x30", "x70", "x100")...)) {
		if err != nil {
			t.Fatal(err)
		}
		want := []any{id}
		for i, x := 1, id; i <= steps; i++ {
			x = 2 * x % modulus
			if i == 30 || i == 70 || i == steps {
				want = append(want, x)
			}
		}
		id++
		if !slices.Equal(row.Values, want) {
			t.Fatalf("got %v, want %v", row.Values, want)
		}
	}
	if id != rows {
		t.Errorf("got %d rows, want %d", id, rows)
	}
}

// Each step reads the one before twice, so a pass that is not linear in distinct nodes never ends.
func TestSharedPlansAreNotExpanded(t *testing.T) {
	df := embedded(t).Range(0, 3)
	for range 40 {
		df = df.JoinUsing(df, iskra.Inner, "id")
	}
	if n, err := df.Count(t.Context()); n != 3 || err != nil {
		t.Errorf("got %d rows, %v", n, err)
	}
}

func TestOversizedQueriesAreRefused(t *testing.T) {
	one := embedded(t).Range(0, 1)
	deepPlan, deepColumn := one, fn.Col("id")
	for range 10_001 {
		deepPlan, deepColumn = deepPlan.Limit(1), deepColumn.Neg()
	}
	for name, df := range map[string]iskra.DataFrame{
		"plan":       deepPlan,
		"expression": one.Select(deepColumn),
		"lambdas":    one.SelectExpr(strings.Repeat("transform(array(id), x -> ", 11) + "x" + strings.Repeat(")", 11)),
	} {
		if _, err := df.Schema(t.Context()); !errors.Is(err, sparkerr.Condition("FAILED_TO_PARSE_TOO_COMPLEX")) {
			t.Errorf("a deep %s gives %v", name, err)
		}
	}
}

// Each of these has an operand that can fail, and so is at risk of a CASE that hides it from DuckDB.
func TestJoinsDoNotPairAllRows(t *testing.T) {
	s := embedded(t)
	for condition, join := range map[string]string{
		"a.id BETWEEN b.id - 1 AND b.id + 1":                           "IE Join",
		"a.id >= b.id - 1 AND a.id < b.id + 1":                         "IE Join",
		"a.id = b.id AND 1 / a.id > 3 OR b.id * 2 < 2 AND b.id = a.id": "Hash Join",
		"nullif(a.id, 1) = 10 div b.id":                                "Hash Join",
		"a.id = b.id AND (a.id, nullif(b.id, 1)) IN (SELECT 1L, 2L)":   "Hash Join",
	} {
		df, err := s.SQL(t.Context(), "EXPLAIN EXTENDED SELECT count(*) FROM range(1000) a, range(1000) b WHERE "+condition)
		check(t, err)
		if plan := collect[string](t, df)[0]; !strings.Contains(plan, join) || strings.Contains(plan, "Nl Join") {
			t.Errorf("%s should be a %s:\n%s", condition, join, plan)
		}
	}
}
