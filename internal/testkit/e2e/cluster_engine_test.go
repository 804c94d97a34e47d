//go:build cgo

package e2e_test

import (
	"context"
	"database/sql"
	"errors"
	"io"
	"math"
	"net"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/iskra-data/iskra"
	"github.com/iskra-data/iskra/fn"
	"github.com/iskra-data/iskra/internal/testkit/sparktest"
	"github.com/iskra-data/iskra/iskratest"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/value"
)

// TestClusterRowsSurviveDroppedConnections also sends more rows than travel within a plan.
func TestClusterRowsSurviveDroppedConnections(t *testing.T) {
	server, params, _ := strings.Cut(strings.TrimPrefix(sparktest.Address(t), "sc://"), "/")
	proxy, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	defer proxy.Close()
	var connections atomic.Int32
	go func() {
		for client, err := proxy.Accept(); err == nil; client, err = proxy.Accept() {
			connections.Add(1)
			if spark, err := net.Dial("tcp", server); err == nil {
				go func() { _, _ = io.Copy(spark, client) }()
				_, _ = io.CopyN(client, spark, 1<<20)
				spark.Close()
			}
			client.Close()
		}
	}()
	want := make([]int64, 300_000)
	for i := range want {
		want[i] = int64(i)
	}
	s := open(t, iskra.Remote("sc://"+proxy.Addr().String()+"/"+params))
	wantRows(t, iskra.FromSlice(s, want).ToDF("n"), want...)
	if connections.Load() < 3 {
		t.Errorf("there were only %d connections", connections.Load())
	}
}

func TestClusterCancelFreesTheExecutors(t *testing.T) {
	s := open(t)
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Second)
	defer cancel()
	// This takes every core until it is interrupted.
	if _, err := iskra.Collect[int64](ctx, s.Range(0, 1<<50).Agg(fn.Max(col("id")))); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
	wantRows[int64](t, s.Range(0, 1), 0)
}

func TestClusterSetRedactsSecrets(t *testing.T) {
	s := open(t, iskra.Setting("fs.s3a.secret.key", "hunter2"))
	df, err := s.SQL(t.Context(), "SET fs.s3a.secret.key")
	check(t, err)
	wantRows(t, df.Select(col("value")), "*********(redacted)")
	if got, err := s.Get(t.Context(), "fs.s3a.secret.key"); got != "hunter2" {
		t.Errorf("Get gives %s, %v", got, err)
	}
}

func TestClusterTakesHints(t *testing.T) {
	s := open(t)
	for hint, want := range map[string]string{"broadcast": "BroadcastHashJoin", "merge": "SortMergeJoin"} {
		text, err := s.Range(0, 9).Repartition(7, col("id")).JoinUsing(s.Range(0, 9).Hint(hint), iskra.Inner, "id").Explain(t.Context())
		if !strings.Contains(text, want) || !strings.Contains(text, ", 7)") {
			t.Errorf("%s: got %s, %v", hint, text, err)
		}
	}
}

func TestClusterParametersKeepTheirValues(t *testing.T) {
	values := []any{nil, "a\\'${user.name}\n\x00😀", []byte{0xff}, true, int8(-128),
		int16(-1), math.MinInt32, math.MinInt64, float32(0.1), float32(math.MaxFloat32),
		math.Copysign(0, -1), math.NaN(), math.Inf(-1), math.MaxFloat64, 5e-324,
		value.NewDecimal(-5, 3), value.NewDate(1, 1, 1), time.UnixMicro(-1),
		value.NewTimestampNTZ(time.Unix(1e9, 0)), -time.Microsecond, value.Months(-14), value.Interval{Months: 1, Days: -2, Micros: -3},
		[]int{}, map[string][]*int{"k": {nil}}, struct{ A int }{1}}
	frame := func(s *iskra.Session) iskra.DataFrame {
		var columns []iskra.Column
		for _, v := range values {
			columns = append(columns, fn.Expr("?", v).As("v"))
		}
		return s.Range(0, 1).Select(append(columns, fn.Expr("1-?", -1).As("n"))...).FilterExpr("n NOT IN (?)", []int{})
	}
	iskratest.Equal(t, frame(open(t)), frame(open(t, iskra.Remote(""))))
}

func TestSQLKeepsTheViewsOfItsMoment(t *testing.T) {
	ctx, s := t.Context(), open(t)
	run := func(text string, args ...any) iskra.DataFrame {
		t.Helper()
		df, err := s.SQL(ctx, text, args...)
		check(t, err)
		return df
	}
	run("CREATE TEMP VIEW v AS SELECT ? AS n", 1)
	check(t, run("SELECT n + 1 AS n FROM v; -- more").CreateOrReplaceTempView(ctx, "v"))
	wantRows(t, run("WITH w AS (SELECT n FROM v) SELECT n FROM w ORDER BY n DESC", sql.Named("v", s.Range(7, 9).ToDF("n"))), 8, 7)
	wantRows(t, s.Table("v"), 2)

	const bad = "SELECT 'é', ?,\n  absent FROM v"
	_, err := s.SQL(ctx, bad, "a longer value")
	if e, ok := errors.AsType[*sparkerr.Error](err); !ok || !e.Is(sparkerr.Condition("UNRESOLVED_COLUMN")) ||
		e.Position.Offset != strings.Index(bad, "absent") {
		t.Errorf("got %v", err)
	}
}
