package worker_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/iskra-data/iskra"
	"github.com/iskra-data/iskra/fn"
	"github.com/iskra-data/iskra/udf"
)

var (
	largest = udf.Aggregate1(func(values []float64) (float64, error) { return slices.Max(values), nil }).Named("largest")
	paired  = udf.Aggregate2(func(a []int, b []*string) ([]string, error) {
		var pairs []string
		for i := range a {
			pairs = append(pairs, fmt.Sprint(a[i], b[i] == nil))
		}
		slices.Sort(pairs)
		return pairs, nil
	}).Named("paired")
)

func TestAggregates(t *testing.T) {
	input := func(s *iskra.Session, rows int64) iskra.DataFrame {
		return s.Range(0, rows).SelectExpr("id", "id % 3 AS k", "int(if(id % 3 = 1, NULL, id)) AS v", "string(nullif(id, 3)) AS text")
	}
	v := fn.Col("v")
	compare(t,
		query{name: "beside Spark's own", build: func(s *iskra.Session) iskra.DataFrame {
			return input(s, 9).GroupBy("k").
				Agg(largest.Call(v), fn.Sum(v), paired.Call(v, fn.Col("text")).As("p"), largest.Call(v).Plus(fn.Count(v)))
		}},
		query{name: "over no rows", build: func(s *iskra.Session) iskra.DataFrame { return input(s, 0).Select(largest.Call(v)) }},
		query{name: "over a window", build: func(s *iskra.Session) iskra.DataFrame {
			return input(s, 9).Select(fn.Col("id"), largest.Call(v).Over(iskra.Window().PartitionBy(fn.Col("k")).OrderBy(fn.Col("id"))))
		}},
		query{name: "from SQL", build: func(s *iskra.Session) iskra.DataFrame {
			if err := s.RegisterFunction(t.Context(), "paired", paired); err != nil {
				t.Error(err)
			}
			df, _ := s.SQL(t.Context(), "SELECT id % 2 AS k, paired(nullif(id, 1), string(nullif(id, 2))) AS p FROM range(5) GROUP BY 1")
			return df
		}},
	)
}
