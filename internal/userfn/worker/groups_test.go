package worker_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"iter"
	"regexp"
	"runtime"
	"slices"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/iskra-data/iskra"
	"github.com/iskra-data/iskra/fn"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/udf"
	"github.com/iskra-data/iskra/value"
)

type (
	number  struct{ ID int }
	summary struct{ Text string }
)

func ids(rows []number) (all []int) {
	for _, row := range rows {
		all = append(all, row.ID)
	}
	return all
}

var (
	listed = udf.TryRows(func(ctx context.Context, rows []number) ([]summary, error) {
		return []summary{{fmt.Sprint(len(rows), ids(rows[:min(5, len(rows))]))}}, nil
	})
	keyed = udf.TryRows(func(ctx context.Context, rows []number) ([]summary, error) {
		key, err := udf.Key[value.Row](ctx)
		return []summary{{fmt.Sprint(key)}}, err
	})
	sized    = udf.Rows(func(rows []number) []struct{ N int } { return []struct{ N int }{{len(rows)}} })
	reversed = udf.Rows(func(rows []number) []number { slices.Reverse(rows); return rows })
	firstTwo = udf.Stream(func(_ context.Context, rows iter.Seq[number], yield func(number) bool) error {
		n := 0
		for row := range rows {
			n++
			if !yield(row) || n == 2 {
				break
			}
		}
		return nil
	})
	shifted = udf.WithParams(func(p struct{ By int }) (iskra.Transformer, error) {
		return udf.Columns(func(_ context.Context, c struct{ ID []int }) (struct{ ID []int }, error) {
			for i := range c.ID {
				c.ID[i] += p.By
			}
			return c, nil
		}), nil
	})
	zipped = udf.Zip3(func(_ context.Context, a, b []number, c []struct{ Name sql.Null[string] }) ([]summary, error) {
		return []summary{{fmt.Sprint(ids(a), ids(b), len(c))}}, nil
	})
	doubled = udf.Map(func(n number) number { return number{2 * n.ID} })
	copies  = udf.FlatMap(func(n number) []number { return slices.Repeat([]number{n}, n.ID%3) })
	odd     = udf.Filter(func(n number) bool { return n.ID%4 == 2 })
	batched = udf.Arrow(func(_ context.Context, batches iter.Seq[arrow.RecordBatch], yield func(arrow.RecordBatch) bool) error {
		for batch := range batches {
			yield(batch)
		}
		return nil
	})
)

func TestTransforms(t *testing.T) {
	byID := iskra.Presort(fn.Col("id").Desc())
	of := func(rows int64, key string) func(*iskra.Session) iskra.DataFrame {
		return func(s *iskra.Session) iskra.DataFrame { return s.Range(0, rows).SelectExpr("id", key+" AS k") }
	}
	transform := func(name string, input func(*iskra.Session) iskra.DataFrame,
		f iskra.Transformer, options ...iskra.TransformOption) query {
		return query{name: name, build: func(s *iskra.Session) iskra.DataFrame { return input(s).Transform(f, options...) }}
	}
	byKey, withKey := iskra.PartitionBy("k"), iskra.OutputSchema("k:int,text:str")
	queries := []query{
		transform("groups across batches", of(45_000, "int(nullif(id % 3, 1))"), listed, byKey, byID, withKey),
		transform("awkward keys", of(20, "array(0D, -0D, double('NaN'), NULL, 1D)[id % 5]"), listed, byKey, byID),
		transform("nested keys", of(20, "struct(array(nullif(id % 2, 0)), string(id % 3))"), keyed, byKey),
		transform("no rows", of(0, "1"), listed, byKey),
		transform("no rows and no keys", of(0, "1"), sized, iskra.Partitions(1, iskra.Hash)),
		transform("rows left unread", of(25_000, "id % 2"), firstTwo, byKey, byID),
		transform("columns that pass, and parameters",
			of(9, "named_struct('d', id * 1.5, 'm', map('t', TIMESTAMP'2020-01-01'), 'i', INTERVAL 1 DAY)"),
			shifted, iskra.Params(map[string]int{"By": 10}), iskra.OutputSchema("*")),
		transform("Arrow batches", of(5, "array(id)"), batched),
		transform("even partitions", of(10, "1"), sized, iskra.Partitions(4, iskra.Even)),
		transform("typed rows in one partition", of(5_000, "1"), doubled, iskra.Partitions(1, iskra.Hash)),
		transform("random partitions", of(10, "1"), reversed, iskra.Partitions(3, iskra.Random)),
		{name: "one partition keeps the order", ordered: true, build: func(s *iskra.Session) iskra.DataFrame {
			return of(100, "id % 7")(s).OrderBy(fn.Col("k"), fn.Col("id").Desc()).Transform(reversed, iskra.Partitions(1, iskra.Hash))
		}},
		{name: "typed rows", ordered: true, build: func(s *iskra.Session) iskra.DataFrame {
			return s.Range(0, 25_000).Transform(doubled).Transform(odd).Transform(copies)
		}},
		{name: "only some columns are used", build: func(s *iskra.Session) iskra.DataFrame {
			return of(9, "id % 2")(s).Transform(shifted, byKey, iskra.OutputSchema("*")).Select(fn.Col("k"))
		}},
	}
	for _, how := range []iskra.JoinType{iskra.Inner, iskra.Left, iskra.Right, iskra.Full} {
		queries = append(queries, query{name: fmt.Sprint("zip ", how), build: func(s *iskra.Session) iskra.DataFrame {
			names := s.Range(0, 4).SelectExpr("int(nullif(id, 0)) * 2 AS k", "string(id) AS name")
			return of(9, "nullif(id % 4, 0)")(s).Transform(zipped, iskra.Zip(how, of(7, "nullif(id % 6, 0)")(s), names), byID)
		}})
	}
	compare(t, append(queries, query{name: "cross zip", build: func(s *iskra.Session) iskra.DataFrame {
		return s.Range(0, 3).Transform(zipped, iskra.CrossZip(s.Range(5, 7), s.Range(0, 0).SelectExpr("'' AS name")), byID)
	}})...)
}

var (
	reduced  = udf.Reduce(func(a, b int) int { return a - b })
	folded   = udf.Fold(0, func(a, b int) int { return a - b })
	gathered = udf.FoldParallel([]int{}, func(all []int, n int) []int {
		return append(all, n)
	}, func(a, b []int) []int { return append(a, b...) })
)

func TestFoldsGoFromLeftToRight(t *testing.T) {
	inWorkers(t, func(t *testing.T, s *iskra.Session) {
		df := iskra.FromSlice(s, []int{1, 7, 5, 2})
		if got, err := reduced.Run(t.Context(), df); got != -13 || err != nil {
			t.Errorf("Reduce gives %d, %v", got, err)
		}
		if got, err := folded.Run(t.Context(), df); got != -15 || err != nil {
			t.Errorf("Fold gives %d, %v", got, err)
		}
		if got, err := reduced.Run(t.Context(), df.Repartition(3).OrderBy(fn.Col("value").Desc())); got != -1 || err != nil {
			t.Errorf("Reduce after a sort gives %d, %v", got, err)
		}
		if got, err := gathered.Run(t.Context(), df); !slices.Equal(got, []int{1, 7, 5, 2}) || err != nil {
			t.Errorf("FoldParallel gives %d, %v", got, err)
		}
		if _, err := reduced.Run(t.Context(), df.Limit(0)); !errors.Is(err, udf.ErrNoRows) {
			t.Errorf("Reduce of no rows gives %v", err)
		}
	})
}

var (
	breaks = udf.Rows(func(rows []number) []number { return rows[:outOfRange(3)] }).Named("breaks")
	leaves = udf.Rows(func(rows []number) []number { runtime.Goexit(); return rows }).Named("leaves")
)

func TestTransformNamesTheGroupThatFailed(t *testing.T) {
	inWorkers(t, func(t *testing.T, s *iskra.Session) {
		for want, f := range map[string]iskra.Transformer{
			"`breaks` failed on the group id=7: panic.*worker_test.outOfRange": breaks,
			"`leaves` failed on the group id=7: it ended its goroutine":        leaves,
		} {
			_, err := s.Range(7, 8).Transform(f, iskra.PartitionBy("id")).Count(t.Context())
			if !errors.Is(err, sparkerr.Condition("FAILED_EXECUTE_UDF")) ||
				!regexp.MustCompile("(?s)^[^`]*"+want).MatchString(err.Error()) {
				t.Errorf("got %v, want %s", err, want)
			}
		}
	})
}
