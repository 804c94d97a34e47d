//go:build cgo

package differential

import (
	"database/sql"
	"flag"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/iskra-data/iskra"
	"github.com/iskra-data/iskra/fn"
	"github.com/iskra-data/iskra/internal/conf"
	"github.com/iskra-data/iskra/value"
)

var chains = flag.Int("chains", 200, "how many chains of steps to run whole and step by step")

// Each step gives three bigint columns, from the rows so far in t and from another table o.
// X, Y and Z are their columns in a random order, and {name} is one of phrases[name].
var relationalSteps = list(`SELECT * FROM t WHERE {condition}; SELECT * FROM t WHERE {condition}; SELECT DISTINCT * FROM t
	SELECT * FROM t ORDER BY {order} LIMIT 7 OFFSET 1; SELECT X, Y, bigint({window}) FROM t
	SELECT X, {aggregate}, max(Z) FROM t GROUP BY X; SELECT X, Z, {aggregate} FROM t GROUP BY CUBE (X, Z)
	SELECT {aggregate}, 1L, min(Z) FROM t; SELECT l.X, r.Y, r.Z FROM t l {join} JOIN {table} r ON {on}
	SELECT X, Y, n FROM t {join} JOIN (SELECT X, {aggregate} AS n FROM t GROUP BY X) USING (X)
	SELECT * FROM t l SEMI JOIN {table} r ON {on}; SELECT * FROM t l ANTI JOIN {table} r ON {on}
	SELECT * FROM t {combine} SELECT X, Y, Z FROM {table}
	SELECT * FROM t l WHERE {subquery}; SELECT X, Y, bigint({subquery}) FROM t l
	SELECT X, e, Z FROM t LATERAL VIEW OUTER explode(filter(array(Y, Z), v -> v > 1)) AS e
	SELECT coalesce(X, 2), if({condition}, 1L, NULL), (Z + X) % 4 FROM t
	SELECT X, one, two FROM t PIVOT ({aggregate} FOR Z IN (0, 1 AS one, 2 AS two, 3, 4, 5, 6, 7))
	SELECT l.X, r.X, r.Y FROM t l LEFT JOIN LATERAL (SELECT * FROM o WHERE o.Z = l.Z ORDER BY {order} LIMIT 2) r`)

var phrases = map[string][]string{
	"table":     list(`t; o`),
	"join":      list(`INNER; LEFT; RIGHT; FULL`),
	"combine":   list(`UNION ALL; UNION; EXCEPT; EXCEPT ALL; INTERSECT; INTERSECT ALL`),
	"order":     list(`X, Y, Z; X DESC, Y NULLS LAST, Z; Y DESC NULLS FIRST, X, Z DESC`),
	"aggregate": list(`sum(Y); count(Y); max(Y); count(DISTINCT Y)`),
	"condition": list(`X > 1; X = 2; X IS NULL; X <=> Y; X < Y; X NOT IN (1, 2); X = 1 OR Y = 2; coalesce(X, 0) = 0; X <> 0 AND Y / X > 1`),
	"on": list(`l.X = r.Y; l.X <=> r.Y; l.X = r.X AND l.Y < r.Z; l.X BETWEEN r.Y - 1 AND r.Y + 0 AND l.Z = 2
		l.X = r.Y AND l.Z + 1 > 2 OR l.X = r.Y AND r.Z * 2 = 2`),
	"window": list(
		`row_number() OVER (PARTITION BY X ORDER BY {order}); rank() OVER (PARTITION BY X ORDER BY Y); count(*) OVER (PARTITION BY X)
		max(Y) OVER (); lag(Y) OVER (PARTITION BY X ORDER BY {order}); count(Y) OVER (ORDER BY X RANGE 1 PRECEDING)`),
	"subquery": list(`EXISTS (SELECT * FROM {table} r WHERE r.X = l.Y); NOT EXISTS (SELECT * FROM {table} r WHERE r.X = l.Y AND r.Z > l.Z)
		X IN (SELECT Y FROM {table}); (X, Y) NOT IN (SELECT Y, Z FROM {table} WHERE X = 1)
		X < (SELECT {aggregate} FROM {table} r WHERE r.Z = l.Z)`),
}

// orderedSteps depend on the sort that is put before them.
var orderedSteps = map[string]func(df iskra.DataFrame, x, y, z string) iskra.DataFrame{
	"dropDuplicates": func(df iskra.DataFrame, x, _, _ string) iskra.DataFrame { return df.DropDuplicates(x) },
	"tail":           func(df iskra.DataFrame, _, _, _ string) iskra.DataFrame { return df.Tail(6) },
	"first": func(df iskra.DataFrame, x, y, z string) iskra.DataFrame {
		return df.GroupBy(x).Agg(fn.Expr("first("+y+")"), fn.Expr("last("+z+")"))
	},
}

var phrase = regexp.MustCompile(`\{[a-z]+\}`)

func randomStep(r *rand.Rand) string {
	steps := slices.Concat(relationalSteps, []string{"dropDuplicates X Y Z", "tail X Y Z", "first X Y Z"})
	text := steps[r.IntN(len(steps))]
	for phrase.MatchString(text) {
		text = phrase.ReplaceAllStringFunc(text, func(name string) string {
			choices := phrases[strings.Trim(name, "{}")]
			return choices[r.IntN(len(choices))]
		})
	}
	order := r.Perm(3)
	return regexp.MustCompile(`\b[XYZ]\b`).ReplaceAllStringFunc(text, func(name string) string { return string("abc"[order[name[0]-'X']]) })
}

func applyStep(t *testing.T, step string, df, other iskra.DataFrame) iskra.DataFrame {
	t.Helper()
	if words := strings.Fields(step); orderedSteps[words[0]] != nil {
		x, y, z := words[1], words[2], words[3]
		return orderedSteps[words[0]](df.OrderBy(fn.Col(y).Desc(), fn.Col(x), fn.Col(z)), x, y, z).ToDF("a", "b", "c")
	}
	df, err := df.Session().SQL(t.Context(), step, sql.Named("t", df), sql.Named("o", other))
	if err != nil {
		t.Fatalf("%s: %v", step, err)
	}
	return df.ToDF("a", "b", "c")
}

func randomRows(r *rand.Rand, n int) [][]any {
	cell := func() any { return []any{nil, 0, 1, 2, 3, 4}[r.IntN(6)] }
	rows := make([][]any, n)
	for i := range rows {
		rows[i] = []any{cell(), cell(), cell()}
	}
	return rows
}

func sortedRows(t *testing.T, df iskra.DataFrame) (rows [][]any) {
	t.Helper()
	found, err := iskra.Collect[value.Row](t.Context(), df.OrderBy(fn.Col("a"), fn.Col("b"), fn.Col("c")))
	if err != nil {
		t.Fatal(err)
	}
	for _, row := range found {
		rows = append(rows, row.Values)
	}
	return rows
}

// A rewrite, iskra's or DuckDB's, that is wrong across two steps shows against running them apart.
func TestStepsCompose(t *testing.T) { composeSteps(t, "") }

func TestStepsComposeWithoutRules(t *testing.T) { composeSteps(t, "*") }

func composeSteps(t *testing.T, excludedRules string) {
	s, err := iskra.Open(t.Context(), iskra.Remote(""), iskra.Setting(conf.ExcludedRules.Key, excludedRules))
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	table := func(rows [][]any) iskra.DataFrame { return s.FromRows("a BIGINT, b BIGINT, c BIGINT", rows) }
	for seed := range *chains {
		r := rand.New(rand.NewPCG(uint64(seed), 0))
		want, other := randomRows(r, 14), table(randomRows(r, 8))
		whole := table(want)
		var steps []string
		for n := 2 + r.IntN(4); len(steps) < n && len(want) < 200; {
			step := randomStep(r)
			steps, whole = append(steps, step), applyStep(t, step, whole, other)
			want = sortedRows(t, applyStep(t, step, table(want), other))
		}
		if got := sortedRows(t, whole); fmt.Sprint(got) != fmt.Sprint(want) {
			t.Errorf("chain %d:\n%s\ngives %v\nwant  %v", seed, strings.Join(steps, "\n"), got, want)
		}
	}
}
