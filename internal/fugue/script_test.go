//go:build cgo

package fugue_test

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/iskra-data/iskra"
	"github.com/iskra-data/iskra/fn"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/udf"
	"github.com/iskra-data/iskra/value"
)

type point struct {
	ID int32   `iskra:"id"`
	V  float64 `iskra:"v"`
}

func must[T any](result T, err error) T {
	if err != nil {
		panic(err)
	}
	return result
}

func open(t testing.TB) *iskra.Session {
	s := must(iskra.Open(t.Context()))
	t.Cleanup(func() { s.Close() })
	return s
}

func options(t *testing.T, s *iskra.Session) iskra.FugueOptions {
	type scaled struct{ V float64 }
	return iskra.FugueOptions{
		Frames: map[string]iskra.DataFrame{"df": iskra.FromSlice(s, []point{{1, 1}, {1, 3}, {2, 10}})},
		Params: map[string]any{"n": 2, "odd": `x' OR '1'='1 {{n}} \ ${a}`, "ids": []int{2, 5}, "day": "2024-01-31", "dir": t.TempDir(),
			"rows": [][]any{{[]byte("ab"), math.Inf(-1), time.Minute}}},
		Transformers: map[string]iskra.Transformer{
			"head": udf.Rows(func(rows []point) []point { return rows[:1] }),
			"size": udf.Rows(func(rows []point) []struct{ N int } { return []struct{ N int }{{len(rows)}} }),
			"my.scale": udf.WithParams(func(p struct{ By float64 }) (iskra.Transformer, error) {
				return udf.Rows(func(rows []scaled) []scaled {
					for i := range rows {
						rows[i].V *= p.By
					}
					return rows
				}), nil
			}),
			"sizes": udf.Zip2(func(_ context.Context, a, b []struct{ ID int32 }) ([]struct{ A, B int }, error) {
				return []struct{ A, B int }{{len(a), len(b)}}, nil
			}),
		},
		Processors: map[string]iskra.Processor{
			"numbers": func(_ context.Context, call iskra.ProcessorCall) (iskra.DataFrame, error) {
				var p struct{ To int64 }
				err := json.Unmarshal(call.Params, &p)
				return call.Session.Range(0, p.To), err
			},
			"second": func(_ context.Context, call iskra.ProcessorCall) (iskra.DataFrame, error) {
				return call.Named["y"], nil
			},
			"broken": func(context.Context, iskra.ProcessorCall) (iskra.DataFrame, error) { panic("no") },
		},
		Output: io.Discard, CheckpointDir: t.TempDir(),
	}
}

// describe returns a frame's names and its rows, sorted.
func describe(ctx context.Context, df iskra.DataFrame) string {
	var rows []string
	for _, row := range must(iskra.Collect[value.Row](ctx, df)) {
		rows = append(rows, fmt.Sprint(row.Values))
	}
	slices.Sort(rows)
	return strings.Join(must(df.Schema(ctx)).Names(), ",") + " " + strings.Join(rows, "")
}

const (
	withNulls = "CREATE [[1, 'x'], [null, 'y'], [3, null], [null, null]] SCHEMA a:int,b:str\n"
	centre    = `m = SELECT id, AVG(v) AS mean FROM df GROUP BY id
		SELECT df.id, df.v-mean AS v FROM df INNER JOIN m ON df.id = m.id
		SELECT SUM(v) AS s
		PRINT`
)

func TestStatements(t *testing.T) {
	s := open(t)
	for script, want := range map[string]string{
		centre: "s [0]",

		"SELECT 1 AS a": "a [1]",
		"select * from df # it's\nselect v where id = 2 -- too":                    "v [10]",
		"SELECT * FROM df SELECT * SELECT * EXCEPT (v) ORDER BY id LIMIT 1":        "id [1]",
		"SELECT * FROM df SELECT id GROUP BY ALL x = SELECT * TAKE 9 ROWS":         "id [1][2]",
		"SELECT * FROM df SELECT max(id) a UNION ALL SELECT min(id)":               "a [1][2]",
		"SELECT * FROM df SELECT v WHERE v * id = (SELECT max(v) * 2)":             "v [10]",
		"SELECT * FROM df SELECT id IS DISTINCT FROM 1 AS d WHERE v > 3":           "d [true]",
		"SELECT * FROM df SELECT extract(day FROM DATE '{{day}}') d LIMIT 1":       "d [31]",
		"SELECT * FROM df WITH a AS (SELECT 5 x), b AS (SELECT 6) SELECT x FROM a": "x [5]",
		"SELECT * FROM df SELECT id GROUP BY id WITH ROLLUP":                       "id [1][2][<nil>]",
		"SELECT * FROM df\n(SELECT min(id) m) UNION (SELECT 7 LIMIT 1)":            "m [1][7]",
		"SELECT 1 AS offset, 2 AS values SELECT offset, values SELECT offset TAKE": "offset [1]",
		"SELECT array(1) a SELECT a::array<short>\nRENAME COLUMNS a:b":             "b [[1]]",
		"SELECT * FROM df |> WHERE id = 2 |> SELECT v":                             "v [10]",
		"SELECT 8 >> 1 AS ZIP, '#' AS h; SELECT ZIP, (ZIP + 1) AS z, h":            "ZIP,z,h [4 5 #]",
		"df = SELECT * FROM df WHERE id = 2 df = SELECT v + 1 AS v FROM DF":        "v [11]",
		"SELECT t.v FROM (TAKE 1 ROW FROM df PRESORT v DESC) t":                    "v [10]",
		"SELECT a FROM df, (CREATE [[7]] SCHEMA a:int PERSIST) WHERE id = 2":       "a [7]",
		"CREATE [[1]] SCHEMA a:int UNION ALL CREATE DATA [[2]] SCHEMA a:long":      "a [1][2]",

		"SELECT * FROM VALUES ('a', 'b'), ('c', 'd') AS t(x, y), df WHERE id = 2": "x,y,id,v [a b 2 10][c d 2 10]",
		"SELECT * FROM (VALUES 'a', '{{day}}', string({{odd}} IS NULL)) t(x)":     "x [2024-01-31][a][false]",
		"SELECT size(TRANSFORM(array(1), x -> x)) n, trim(FROM ' a ') t":          "n,t [1 a]",
		"SELECT * FROM (TRANSFORM (TAKE 2 ROWS FROM df) USING size)":              "N [2]",
		"SELECT * FROM df SELECT id limit, v offset FROM df WHERE id = 2":         "limit,offset [2 10]",
		"SELECT v FROM df ORDER BY {{n}} = id DESC, {{n}} * v LIMIT {{n}}":        "v [10][1]",

		"SELECT {{odd}} AS a, '<{{ n }}>' AS b":              `a,b [x' OR '1'='1 {{n}} \ ${a} <2>]`,
		"SELECT v FROM df WHERE id IN ({{ids}}) LIMIT {{n}}": "v [10]",
		"TAKE {{n}} ROWS FROM df PRESORT v":                  "id,v [1 1][1 3]",

		"CREATE [] SCHEMA a:int,`b c`:str": "a,b c ",
		"CREATE [[[1,2], {x:-1.5}, {'k':true}, 0.10]] SCHEMA a:[int],b:{x:double},c:<str,bool>,d:decimal(3,2)\n" +
			"SELECT string(a) a, b.x, c['k'] k, string(d) d": "a,x,k,d [[1, 2] -1.5 true 0.10]",
		"CREATE [[{x:1,y:2}]] SCHEMA s:{x:int,y:int} SELECT s.y":                        "y [2]",
		"CREATE [[1.0, 2.0]] SCHEMA a:str,b:int":                                        "a,b [1.0 2]",
		"CREATE {{rows}} SCHEMA a:bytes,b:double,c:str":                                 "a,b,c [[97 98] -Inf INTERVAL '0 00:01:00' DAY TO SECOND]",
		"ALTER COLUMNS ID:str FROM df":                                                  "id,v [1 1][1 3][2 10]",
		"RENAME COLUMNS id:v, v:id FROM df":                                             "v,id [1 1][1 3][2 10]",
		"ALTER COLUMNS v:str FROM df":                                                   "id,v [1 1.0][1 3.0][2 10.0]",
		"DROP COLUMNS v, nope IF EXISTS FROM df":                                        "id [1][1][2]",
		withNulls + "DROP ROWS IF ANY NULL":                                             "a,b [1 x]",
		withNulls + "DROP ROWS IF ALL NULLS":                                            "a,b [1 x][3 <nil>][<nil> y]",
		withNulls + "DROP ROWS IF ANY NULLS ON a":                                       "a,b [1 x][3 <nil>]",
		withNulls + "FILL NULLS PARAMS a:0, b:5":                                        "a,b [0 5][0 y][1 x][3 5]",
		withNulls + "FILL NULL (b='-') DROP COLUMNS a":                                  "b [-][-][x][y]",
		withNulls + "TAKE 1 ROW PRESORT a":                                              "a,b [1 x]",
		withNulls + "TAKE 1 ROW PRESORT a DESC, b NULLS FIRST":                          "a,b [<nil> <nil>]",
		"TAKE 1 ROW FROM df PREPARTITION BY id PRESORT v DESC":                          "id,v [1 3][2 10]",
		"TAKE 1 ROW FROM df PREPARTITION BY id":                                         "id,v [1 1][2 10]",
		"SAMPLE 100 PERCENT FROM df BROADCAST":                                          "id,v [1 1][1 3][2 10]",
		"SAMPLE 2 ROWS SEED 1 FROM df SELECT count(DISTINCT v) n":                       "n [2]",
		"SAMPLE REPLACE 300 ROWS SEED 1 FROM df SELECT count(*) n, count(DISTINCT *) d": "n,d [300 3]",

		`SAVE df TO "{{dir}}/p" LOAD "{{dir}}/p" COLUMNS v`:                                                                         "v [10][1][3]",
		`SAVE df TO "{{dir}}/a.csv" SAVE df APPEND "{{dir}}/a.csv" SELECT count(*) n FROM '{{dir}}/a.csv'`:                          "n [6]",
		`SAVE df TO SINGLE "{{dir}}/b.csv" (header=false) LOAD "{{dir}}/b.csv" COLUMNS k:int,x:str`:                                 "k,x [1 1.0][1 3.0][2 10.0]",
		`SAVE df TO SINGLE "{{dir}}/c.csv.gz" LOAD CSV "{{dir}}/c.csv.gz" COLUMNS v:float`:                                          "v [10][1][3]",
		`SAVE AND USE df PREPARTITION BY id OVERWRITE JSON "{{dir}}/d"`:                                                             "id,v [1 1][1 3][2 10]",
		`SAVE df TO "{{dir}}/e" e = LOAD "{{dir}}/e" SAVE (TAKE 0 ROWS) OVERWRITE "{{dir}}/e" SELECT count(*) n FROM e`:             "n [3]",
		`SAVE df TO "{{dir}}/f" f = LOAD "{{dir}}/f/*.parquet" SAVE (SELECT 9 FROM df) OVERWRITE "{{dir}}/f" SELECT v FROM f`:       "v [10][1][3]",
		`SAVE df TO "{{dir}}/g" LOAD "{{dir}}/g" SELECT v + 1 AS v SAVE OVERWRITE "{{dir}}/g"`:                                      "v [11][2][4]",
		`h = SAVE AND USE df TO "{{dir}}/h" SAVE h APPEND "{{dir}}/h" SELECT count(*) n FROM h`:                                     "n [3]",
		`i = SAVE AND USE df TO "{{dir}}/i" SAVE (TAKE 1 ROW FROM df) OVERWRITE "{{dir}}/i" SELECT count(*) n FROM i`:               "n [3]",
		`SAVE df TO "{{dir}}/j.csv" (header=false) LOAD "{{dir}}/j.csv" COLUMNS k, x SAVE APPEND "{{dir}}/j.csv" SELECT count(*) n`: "n [3]",
		`SAVE df TO "{{dir}}/K.TSV" LOAD CSV "{{dir}}/K.TSV" (sep="\t") COLUMNS v`:                                                  "v [10][1][3]",
		"CREATE [[''], [null]] SCHEMA k:str CHECKPOINT PREPARTITION BY k":                                                           "k [<nil>][]",
		"SELECT * FROM df CHECKPOINT PREPARTITION BY id SELECT * YIELD FILE AS f":                                                   "id,v [1 1][1 3][2 10]",

		"TRANSFORM df PREPARTITION BY id PRESORT v DESC USING head":                                       "id,v [1 3][2 10]",
		"TRANSFORM df USING my.scale(by={{n}}) SCHEMA * DROP COLUMNS id":                                  "v [20][2][6]",
		"TRANSFORM df USING my.scale PARAMS by:-1 SCHEMA *-id":                                            "v [-10][-1][-3]",
		"TRANSFORM df EVEN PREPARTITION ROWCOUNT USING size":                                              "N [1][1][1]",
		"TRANSFORM df PREPARTITION (ROWCOUNT-1)/2 USING size":                                             "N [3]",
		"ZIP df, (CREATE [[1],[7]] SCHEMA id:int) TRANSFORM USING sizes":                                  "A,B [2 1]",
		"TRANSFORM (ZIP x=df, y=(CREATE [[1],[7]] SCHEMA id:int) FULL OUTER BY id PRESORT v) USING sizes": "A,B [0 1][1 0][2 1]",
		"ZIP df, df CROSS TRANSFORM USING sizes":                                                          "A,B [3 3]",
		"CREATE USING numbers {to: 2} SCHEMA id:str":                                                      "id [0][1]",
		"PROCESS x:df, y=(SELECT 4 AS a) USING second":                                                    "a [4]",
	} {
		result, err := s.FugueSQL(t.Context(), script, options(t, s))
		if err != nil {
			t.Errorf("%s: %v", script, err)
		} else if got := describe(t.Context(), result.Last); got != want {
			t.Errorf("%s:\n got %s\nwant %s", script, got, want)
		}
	}
}

// TestErrors marks with ¦ where the caret belongs.
func TestErrors(t *testing.T) {
	s := open(t)
	const syntax = "PARSE_SYNTAX_ERROR"
	for marked, want := range map[string]sparkerr.Condition{
		"SELECT * FROM df\nSELECT {{n}}, id\n  WHERE ¦nope > 1\nPRINT": "UNRESOLVED_COLUMN",
		"a = SELECT ¦nope FROM df\nSELECT * FROM df":                   "UNRESOLVED_COLUMN",
		"SELECT * FROM (TAKE 1 ROW FROM (SELECT ¦nope FROM df))":       "UNRESOLVED_COLUMN",
		"SELECT * FROM df SELECT '{{n}}', ¦int(v || 'x') PRINT":        "CAST_INVALID_INPUT",
		"SELECT * FROM df SELECT v ¦/ (id - 1) PRINT":                  "DIVIDE_BY_ZERO",
		"SELECT * FROM df SAVE TO 'x.csv' ¦(heder=true)":               "INVALID_OPTIONS",
		"LOAD 'x.csv' ¦(sep=',', SEP=';')":                             "DUPLICATE_KEY",
		"SELECT 1 +¦, 2":                                               syntax,
		"SELECT * FROM df\n¦print":                                     syntax,
		"SELECT * FROM ¦{{n}}":                                         syntax,
		"SELECT ¦'open":                                                syntax,
		"CREATE ¦TABLE t":                                              syntax,
		"SELECT 1 ¦YIELD DATAFRAME":                                    syntax,
		"SELECT ¦{{nope}}":                                             "UNBOUND_SQL_PARAMETER",
		"¦PRINT":                                                       "TABLE_OR_VIEW_NOT_FOUND",
		"PRINT ¦nope":                                                  "TABLE_OR_VIEW_NOT_FOUND",
		"DROP COLUMNS id, ¦nope FROM df":                               "UNRESOLVED_COLUMN",
		"RENAME COLUMNS ¦nope:a FROM df":                               "UNRESOLVED_COLUMN",
		"RENAME COLUMNS id:a, ¦ID:b FROM df":                           "COLUMN_ALREADY_EXISTS",
		"RENAME COLUMNS id:¦v FROM df":                                 "COLUMN_ALREADY_EXISTS",
		"CREATE ¦[[1.5]] SCHEMA a:int PRINT":                           "CAST_INVALID_INPUT",
		"CREATE ¦[[1, 2]] SCHEMA a:int":                                "INVALID_INLINE_TABLE",
		"TAKE ¦{{odd}} ROWS FROM df":                                   "INVALID_PARAMETER_VALUE",
		"ZIP df, df BY id PRESORT ¦nope TRANSFORM USING sizes":         "UNRESOLVED_COLUMN",
		"TRANSFORM df USING ¦nope":                                     "UNRESOLVED_ROUTINE",
		"TRANSFORM df USING ¦second":                                   "INVALID_PARAMETER_VALUE",
		"OUTPUT df USING ¦broken":                                      "FAILED_EXECUTE_UDF",
		`SAVE df TO "{{dir}}/p" ¦SAVE df TO "{{dir}}/p"`:               "PATH_ALREADY_EXISTS",
		"SELECT * FROM df ¦DETERMINISTIC CHECKPOINT":                   "INVALID_PARAMETER_VALUE",

		"¦CONNECT duckdb SELECT 1":                    sparkerr.NotSupported,
		"a = ¦SUB USING m":                            sparkerr.NotSupported,
		"PRINT df¦[0]":                                sparkerr.NotSupported,
		"¦{% for x in y %}":                           sparkerr.NotSupported,
		"SELECT ¦{{n + 1}}":                           sparkerr.NotSupported,
		"SELECT * FROM df ORDER BY id, ¦{{day}} DESC": sparkerr.NotSupported,
		"SELECT a¦{{n}}":                              sparkerr.NotSupported,
		"TRANSFORM df USING head ¦CALLBACK f":         sparkerr.NotSupported,
		"SAMPLE 1 ROW FROM df ¦PREPARTITION BY id":    sparkerr.NotSupported,
		"a = SELECT 1 ¦YIELD TABLE":                   sparkerr.NotSupported,
		"SELECT 1 PERSIST ¦(level='x')":               sparkerr.NotSupported,
		"SELECT * FROM (SELECT * FROM df ¦PERSIST)":   sparkerr.NotSupported,
		`LOAD "a.csv" ¦(skiprows=1)`:                  sparkerr.NotSupported,
		"ZIP df, df ¦PRINT":                           sparkerr.NotSupported,
		"¦DF = SELECT 1":                              sparkerr.NotSupported,

		strings.Repeat("TAKE FROM (", 101) + "¦" + strings.Repeat("TAKE FROM (", 5000): "FAILED_TO_PARSE_TOO_COMPLEX",
	} {
		before, after, _ := strings.Cut(marked, "¦")
		_, err := s.FugueSQL(t.Context(), before+after, options(t, s))
		if e, _ := errors.AsType[*sparkerr.Error](err); !errors.Is(err, want) ||
			e.Position.SQL != before+after || e.Position.Offset != len(before) {
			t.Errorf("%.200s: want %s, got %v", marked, want, err)
		}
	}
}

func TestNothingRunsBeforeASyntaxError(t *testing.T) {
	s, out := open(t), new(strings.Builder)
	if _, err := s.FugueSQL(t.Context(), "SELECT 1 PRINT SELECT 1 +", iskra.FugueOptions{Output: out}); err == nil || out.Len() > 0 {
		t.Errorf("printed %q, with the error %v", out, err)
	}
}

func TestSameRowsTwice(t *testing.T) {
	s := open(t)
	var calls atomic.Int64
	next := udf.Of1(func(int64) int64 { return calls.Add(1) })
	given := iskra.FugueOptions{
		Frames: map[string]iskra.DataFrame{"counted": s.Range(0, 50).Select(next.Call(fn.Col("id")).As("id"))},
		Transformers: map[string]iskra.Transformer{"count": udf.Rows(func(rows []struct{ ID int64 }) []struct{ ID int64 } {
			for i := range rows {
				rows[i].ID = calls.Add(1)
			}
			return rows
		})},
	}
	for _, body := range []string{
		"SELECT rand() FROM range(50)", "SELECT uuid() SELECT *", "SELECT now()", "SELECT * FROM counted",
		"SAMPLE 50 PERCENT FROM (SELECT * FROM range(50))", "TRANSFORM (SELECT * FROM range(50)) USING count",
	} {
		out := new(strings.Builder)
		given.Output = out
		result := must(s.FugueSQL(t.Context(), body+" PRINT 99 ROWS PRINT 99 ROWS", given))
		if err := result.Last.ShowTo(t.Context(), out, iskra.ShowOptions{Rows: 99, Truncate: -1}); err != nil {
			t.Fatal(err)
		}
		if text := out.String(); text != strings.Repeat(text[:len(text)/3], 3) {
			t.Errorf("%s gave different rows:\n%s", body, text)
		}
	}
	result := must(s.FugueSQL(t.Context(), `a = SELECT uuid() u FROM range(1) PERSIST  b = SELECT uuid() u FROM range(1) PERSIST
		SELECT a.u = b.u AS same FROM a, b`, given))
	if got := describe(t.Context(), result.Last); got != "same [false]" {
		t.Errorf("two statements with the same text share their rows: %s", got)
	}
}

func TestCheckpoints(t *testing.T) {
	s := open(t)
	given, calls := options(t, s), 0
	given.Transformers["noted"] = udf.Rows(func(rows []point) []point { calls++; return rows })
	files := func() int { return len(must(os.ReadDir(given.CheckpointDir))) }

	result := must(s.FugueSQL(t.Context(), "SELECT * FROM df CHECKPOINT PRINT SELECT 1 FROM df STRONG CHECKPOINT SINGLE", given))
	if before, err := files(), result.Close(); before != 1 || files() != 0 || err != nil {
		t.Errorf("%d checkpoints before Close and %d after it: %v", before, files(), err)
	}
	for i, c := range []struct{ n, calls int }{{1, 1}, {1, 1}, {2, 2}} {
		given.Params["n"] = c.n
		result := must(s.FugueSQL(t.Context(),
			"CREATE [[{{n}}, 1]] SCHEMA id:int,v:double TRANSFORM USING noted DETERMINISTIC CHECKPOINT", given))
		if got := describe(t.Context(), result.Last); got != fmt.Sprintf("id,v [%d 1]", c.n) || calls != c.calls || result.Close() != nil {
			t.Errorf("run %d gave %s after %d calls", i, got, calls)
		}
	}
	if kept := must(filepath.Glob(filepath.Join(given.CheckpointDir, "*.parquet"))); len(kept) != 2 {
		t.Errorf("kept %v", kept)
	}
}

func TestEffects(t *testing.T) {
	s, out := open(t), new(strings.Builder)
	given := options(t, s)
	var rows atomic.Int64
	given.Output = out
	given.Transformers["tally"] = udf.Each(func(_ context.Context, group []point) error { rows.Add(int64(len(group))); return nil })
	given.Processors["say"] = func(ctx context.Context, call iskra.ProcessorCall) (iskra.DataFrame, error) {
		_, err := fmt.Fprintln(out, must(call.Inputs[0].Count(ctx)), string(call.Params))
		return iskra.DataFrame{}, err
	}
	result := must(s.FugueSQL(t.Context(), `ids = SELECT id FROM df YIELD DATAFRAME
		PRINT 1 ROW ROWCOUNT TITLE "day {{day}}"
		low = SELECT min(id) YIELD LOCAL DATAFRAME AS least
		OUTTRANSFORM df PREPARTITION BY id USING tally
		OUTPUT USING say(a=[1, null])`, given))
	const want = "day 2024-01-31\n+---+\n|id |\n+---+\n|1  |\n+---+\nonly showing top 1 row\nTotal count: 3\n1 {\"a\":[1,null]}\n"
	if out.String() != want || rows.Load() != 3 {
		t.Errorf("saw %d rows, and printed:\n%s", rows.Load(), out)
	}
	if got := describe(t.Context(), result.Yields["ids"]) +
		describe(t.Context(), result.Yields["least"]); got != "id [1][1][2]min(id) [1]" {
		t.Error(got)
	}
}

// BenchmarkScript compares a script with the same three queries through Session.SQL.
func BenchmarkScript(b *testing.B) {
	s, ctx := open(b), b.Context()
	df := must(s.SQL(ctx, "SELECT int(id % 100) AS id, rand(1) AS v FROM range(100000)"))
	if err := df.Cache(ctx); err != nil {
		b.Fatal(err)
	}
	must(df.Count(ctx))
	b.Run("FugueSQL", func(b *testing.B) {
		for b.Loop() {
			result, err := s.FugueSQL(ctx, centre, iskra.FugueOptions{Frames: map[string]iskra.DataFrame{"df": df}, Output: io.Discard})
			if err := cmp.Or(err, result.Close()); err != nil {
				b.Fatal(err)
			}
		}
	})
	b.Run("SQL", func(b *testing.B) {
		for b.Loop() {
			m := must(s.SQL(ctx, "SELECT id, AVG(v) AS mean FROM df GROUP BY id", sql.Named("df", df)))
			t := must(s.SQL(ctx, "SELECT df.id, df.v-mean AS v FROM df INNER JOIN m ON df.id = m.id",
				sql.Named("df", df), sql.Named("m", m)))
			if err := must(s.SQL(ctx, "SELECT SUM(v) AS s FROM t", sql.Named("t", t))).
				ShowTo(ctx, io.Discard, iskra.ShowOptions{}); err != nil {
				b.Fatal(err)
			}
		}
	})
}
