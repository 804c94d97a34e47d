//go:build cgo && linux

package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/iskra-data/iskra"
	"github.com/iskra-data/iskra/fn"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/udf"
)

const soakRows, soakKeys = 3000, 10

// client is one goroutine of a soak, at query number n.
type client struct {
	*soak
	id int
	n  int64
}

// gives checks the one value of df.
func gives(ctx context.Context, df iskra.DataFrame, want int64) error {
	got, err := iskra.Collect[int64](ctx, df)
	if err == nil && (len(got) != 1 || got[0] != want) {
		return fmt.Errorf("got %v, want %d", got, want)
	}
	return err
}

// hasAllRows counts a column, since a bare count need not compute any.
func hasAllRows(ctx context.Context, df iskra.DataFrame, column string) error {
	return gives(ctx, df.Agg(fn.Count(fn.Col(column))), soakRows)
}

func failsWith(want, err error) error {
	if errors.Is(err, want) {
		return nil
	}
	return errors.Join(fmt.Errorf("want the error %q", want.Error()), err)
}

// abandon reads one row.
func abandon(ctx context.Context, df iskra.DataFrame) error {
	for _, err := range iskra.Rows[event](ctx, df) {
		return err
	}
	return errors.New("there are no rows")
}

func (c client) file(format string) iskra.DataFrame {
	return c.Read().Format(format).SchemaDDL("key bigint, value bigint, text string").Load(filepath.Join(c.dir, format))
}

func (c client) output() string { return filepath.Join(c.dir, fmt.Sprint("out", c.id)) }

// fresh returns a frame that no earlier query has had.
func (c client) fresh() iskra.DataFrame { return c.cached.WithColumn("value", fn.Lit(c.n)) }

var (
	errOwn         = errors.New("the function's own error")
	functionFailed = sparkerr.Condition("FAILED_EXECUTE_UDF")
	byKey          = iskra.PartitionBy("key")
)

var queries = []struct {
	name string
	run  func(ctx context.Context, c client) error
}{
	{"SQL", func(ctx context.Context, c client) error {
		df, err := c.SQL(ctx, "SELECT max(id) + ? FROM range(10)", c.n)
		return cmp.Or(err, gives(ctx, df, c.n+9))
	}},
	{"join and window", func(ctx context.Context, c client) error {
		joined := c.cached.JoinUsing(c.fresh().SelectExpr("text", "value AS n"), iskra.Inner, "text")
		return hasAllRows(ctx, joined.SelectExpr("rank() OVER (PARTITION BY key ORDER BY value + n) AS r"), "r")
	}},
	{"new function", func(ctx context.Context, c client) error {
		table := make([]int64, 10_000)
		table[3] = c.n
		return gives(ctx, c.cached.Agg(fn.Max(udf.Of1(func(key int64) int64 { return table[key] }).Call(fn.Col("key")))), c.n)
	}},
	{"new aggregate", func(ctx context.Context, c client) error {
		size := udf.Aggregate1(func(texts []string) (int64, error) { return int64(len(texts)) + c.n, nil })
		return gives(ctx, c.cached.Agg(size.Call(fn.Col("text"))), soakRows+c.n)
	}},
	{"new transform", func(ctx context.Context, c client) error {
		first := udf.Rows(func(rows []event) []event { return []event{{Value: c.n}} })
		return gives(ctx, c.cached.Transform(first, byKey).SelectExpr("sum(value)"), soakKeys*c.n)
	}},
	{"new names", func(ctx context.Context, c client) error {
		key := fmt.Sprintf("named_struct('field%d', key) AS nested", c.n)
		// Compiled patterns stay in a bounded cache, which ever new ones would take the whole run to fill.
		pattern := fmt.Sprintf("regexp_replace(text, 'n(?=u)|x%d', '') AS text", c.n%16)
		return hasAllRows(ctx, c.cached.SelectExpr("key", "value", pattern, key).Transform(streamed, iskra.PartitionBy("nested")), "text")
	}},
	{"read CSV", func(ctx context.Context, c client) error {
		return gives(ctx, c.Load(filepath.Join(c.dir, "csv")).GroupBy().Count(), soakRows)
	}},
	{"read Parquet", func(ctx context.Context, c client) error { return hasAllRows(ctx, c.file("parquet"), "text") }},
	{"write", func(ctx context.Context, c client) error {
		format := []string{"parquet", "csv", "json", "avro"}[(c.n/clients+int64(c.id))%4]
		err := c.fresh().Limit(100).Write().Mode(iskra.Overwrite).Format(format).Save(ctx, c.output())
		return cmp.Or(err, gives(ctx, c.Read().Format(format).Load(c.output()).GroupBy().Count(), 100))
	}},
	{"cache", func(ctx context.Context, c client) error {
		df := c.fresh()
		return cmp.Or(df.Cache(ctx), gives(ctx, df.SelectExpr("max(value)"), c.n), df.Unpersist(ctx))
	}},
	{"view", func(ctx context.Context, c client) error {
		name := fmt.Sprint("view", c.n)
		return cmp.Or(c.fresh().CreateTempView(ctx, name),
			gives(ctx, c.Table(name).SelectExpr("max(value)"), c.n), c.DropTempView(ctx, name))
	}},
	{"child session", func(ctx context.Context, c client) error {
		child, err := c.NewSession(ctx)
		if err != nil {
			return err
		}
		// Closing has to free the function, the view and the cache.
		df := child.Range(0, 100).SelectExpr("shift(id) AS id")
		return cmp.Or(child.RegisterFunction(ctx, "shift", udf.Of1(func(id int64) int64 { return id + c.n })),
			df.Cache(ctx), df.CreateTempView(ctx, "mine"), gives(ctx, child.Table("mine").SelectExpr("min(id)"), c.n), child.Close())
	}},
	{"abandoned file", func(ctx context.Context, c client) error {
		return abandon(ctx, c.file([]string{"csv", "json", "parquet"}[c.n%3]))
	}},
	{"abandoned transform", func(ctx context.Context, c client) error { return abandon(ctx, c.cached.Transform(streamed, byKey)) }},
	{"wrong query", func(ctx context.Context, c client) error {
		_, err := c.SQL(ctx, fmt.Sprintf("SELECT missing%d FROM range(1)", c.n))
		return failsWith(sparkerr.Condition("UNRESOLVED_COLUMN"), err)
	}},
	{"failed cache", func(ctx context.Context, c client) error {
		df := c.fresh().SelectExpr("value / key")
		return cmp.Or(df.Cache(ctx), failsWith(sparkerr.Condition("DIVIDE_BY_ZERO"), drain(ctx, df)), df.Unpersist(ctx))
	}},
	{"failed write", func(ctx context.Context, c client) error {
		fail := udf.Try1(func(int64) (int64, error) { return 0, errOwn })
		df := c.file("csv").Select(fail.Call(fn.Col("key")).As("key"))
		return failsWith(errOwn, df.Write().Mode(iskra.Overwrite).Format([]string{"parquet", "csv"}[c.n%2]).Save(ctx, c.output()))
	}},
	{"panic in a function", func(ctx context.Context, c client) error {
		tail := udf.Of1(func(text string) string { return strings.Fields(text)[c.n+10] })
		return failsWith(functionFailed, drain(ctx, c.cached.Select(tail.Call(fn.Col("text")))))
	}},
	{"panic in a transform", func(ctx context.Context, c client) error {
		return failsWith(functionFailed, drain(ctx, c.cached.Transform(udf.Rows(func([]event) []event { panic(c.n) }), byKey)))
	}},
	{"panic in the reader", func(ctx context.Context, c client) (err error) {
		defer func() { err = failsWith(errOwn, recover().(error)) }()
		for _, err := range iskra.Rows[event](ctx, c.file("json")) {
			panic(cmp.Or(err, errOwn))
		}
		panic(errors.New("there are no rows"))
	}},
	{"cancel from a function", func(ctx context.Context, c client) error {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		stop := udf.Rows(func(rows []event) []event {
			cancel()
			return rows
		})
		return failsWith(context.Canceled, drain(ctx, c.file("csv").Transform(stop, byKey)))
	}},
	{"deadline", func(ctx context.Context, c client) error {
		ctx, cancel := context.WithTimeout(ctx, time.Duration(c.n%50)*100*time.Microsecond)
		defer cancel()
		return failsWith(context.DeadlineExceeded, drain(ctx, c.Range(0, 1<<50).SelectExpr("max(id % 1000)")))
	}},
}
