//go:build cgo

package main

import (
	"context"
	"math"
	"time"

	"github.com/iskra-data/iskra"
	"github.com/iskra-data/iskra/fn"
	"github.com/iskra-data/iskra/udf"
)

func normalCDF(v float64) float64 { return 0.5 * math.Erfc(-v/math.Sqrt2) }

type point struct {
	ID int32
	V  float64
}

func subtractMean(group []point) []point {
	var sum float64
	for _, p := range group {
		sum += p.V
	}
	mean := sum / float64(len(group))
	for i := range group {
		group[i].V -= mean
	}
	return group
}

var (
	rowCDF    = udf.Of1(normalCDF)
	vectorCDF = udf.Vector1(func(in, out []float64) error {
		for i, v := range in {
			out[i] = normalCDF(v)
		}
		return nil
	})
	grouped  = udf.Rows(subtractMean)
	sleeping = udf.Rows(func(group []point) []point {
		time.Sleep(time.Millisecond)
		return subtractMean(group)
	})
)

// The SQL forms, which end in a total of the column v.
const (
	plusOne  = "SELECT v + 1 AS v FROM df"
	lessMean = "WITH m AS (SELECT id, avg(v) AS mean FROM df GROUP BY id) SELECT df.v - mean AS v FROM df JOIN m ON df.id = m.id"

	lessMeanScript = "m = SELECT id, AVG(v) AS mean FROM df GROUP BY id\nSELECT df.id, " +
		"df.v - mean AS v FROM df INNER JOIN m ON df.id = m.id"
)

func onIskra(ctx context.Context, t table) ([]way, func(), error) {
	var options []iskra.Option
	if t.file != "" {
		options = append(options, iskra.MemoryLimit(1e9))
	}
	s, err := iskra.Open(ctx, options...)
	if err != nil {
		return nil, func() {}, err
	}
	done := func() { s.Close() }
	total := func(name string, df iskra.DataFrame) way {
		return way{name, func(total string) (float64, error) { return first(ctx, df.SelectExpr(total), nil) }}
	}
	sql := func(name, text string) way {
		return way{name, func(total string) (float64, error) {
			df, err := s.SQL(ctx, "SELECT "+total+" FROM ("+text+")")
			return first(ctx, df, err)
		}}
	}
	script := func(name, text string) way {
		return way{name, func(total string) (float64, error) {
			result, err := s.FugueSQL(ctx, text+"\nSELECT "+total+" AS s", iskra.FugueOptions{})
			if err != nil {
				return 0, err
			}
			defer result.Close()
			return first(ctx, result.Last, nil)
		}}
	}
	byID := iskra.PartitionBy("id")
	if t.file != "" {
		return []way{total("subtract-mean parquet", s.Load(t.file).Transform(grouped, byID))}, done, nil
	}
	df := s.Range(0, t.rows).ToDF("i").SelectExpr("int("+t.id+") AS id", valueOf+" AS v")
	if err = df.Cache(ctx); err == nil {
		_, err = df.Count(ctx)
	}
	if err == nil {
		err = df.CreateTempView(ctx, "df")
	}
	switch t.variant {
	case "", "quick":
		ways := []way{
			sql("plus-one sql", plusOne),
			total("cdf row-udf", df.Select(rowCDF.Call(fn.Col("v")).As("v"))),
			total("cdf vector-udf", df.Select(vectorCDF.Call(fn.Col("v")).As("v"))),
			sql("subtract-mean sql", lessMean),
		}
		if t.variant == "" {
			ways = append(ways, total("subtract-mean grouped", df.Transform(grouped, byID)))
		}
		return ways, done, err
	case "fugue-sql":
		return []way{script("plus-one fugue-sql", plusOne), script("subtract-mean fugue-sql", lessMeanScript)}, done, err
	case "sleep":
		return []way{
			total("subtract-mean sleep", df.Transform(sleeping, byID)),
			total("subtract-mean sleep-32-partitions", df.Transform(sleeping, byID, iskra.Partitions(32, iskra.Hash))),
		}, done, err
	}
	return []way{total("subtract-mean "+t.variant, df.Transform(grouped, byID))}, done, err
}

func first(ctx context.Context, df iskra.DataFrame, err error) (float64, error) {
	if err != nil {
		return 0, err
	}
	values, err := iskra.Collect[float64](ctx, df)
	if err != nil {
		return 0, err
	}
	return values[0], nil
}
