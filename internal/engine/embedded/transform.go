//go:build cgo

package embedded

import (
	"context"

	"github.com/iskra-data/iskra/internal/engine/duck"
	"github.com/iskra-data/iskra/internal/sql/builtin"
	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/internal/sql/lower"
	"github.com/iskra-data/iskra/internal/userfn/grouping"
	"github.com/iskra-data/iskra/internal/userfn/transform"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

// startJobs readies a program's Transforms, which last as long as its connection.
func (q *query) startJobs(conn *duck.Conn, jobs []*grouping.Job) {
	env := q.jobEnv()
	for _, job := range jobs {
		job.Start(conn.Context(), env)
		conn.AfterClose(job.Close)
	}
}

func (q *query) jobEnv() grouping.Env {
	return grouping.Env{Memory: q.memory, TempDir: q.tempDir, Threads: q.threads,
		Sort: q.sortBatches, Query: q.queryBatches, Stream: q.streamBeside, Calls: make(chan struct{}, q.threads)}
}

func runStage(conn *duck.Conn, stage lower.Stage) (err error) {
	switch sql := ducksql.Print(stage.Query, conn); {
	case stage.Table != nil:
		return conn.Exec("CREATE TEMP TABLE " + stage.Table.Name + " AS " + sql)
	case stage.Visit == nil:
		err = conn.Exec(sql)
	default:
		var rows *duck.Rows
		if rows, err = conn.Query(sql, stage.Columns, false); err == nil {
			err = (&running{conn: conn, rows: rows}).each(stage.Visit)
		}
	}
	if err != nil {
		return err
	}
	return stage.After()
}

func (q *query) sortBatches(
	ctx context.Context, columns []types.Type, orders []grouping.Order, read grouping.Batches,
) (grouping.Batches, func(), error) {
	sql := &ducksql.Select{From: &ducksql.Scan{Name: "rows to sort", Types: columns, Rows: -1, Ordered: true}}
	for i := range columns {
		sql.Items = append(sql.Items, ducksql.Item{Expr: ducksql.Column(i), As: ducksql.Column(i)})
	}
	for _, o := range orders {
		key := builtin.OrderKey(ducksql.Column(o.Column), columns[o.Column])
		sql.OrderBy = append(sql.OrderBy, ducksql.Order{Expr: key, Descending: o.Descending, NullsFirst: o.NullsFirst})
	}
	return q.queryBatches(ctx, sql, columns, read)
}

// batchLinker gives the scan in a query its rows.
type batchLinker struct {
	*duck.Conn
	read grouping.Batches
}

func (l batchLinker) LinkScan(scan *ducksql.Scan) (function string, id int64) {
	reader := func(out []*vector.Vector) (int, error) {
		b, err := l.read()
		if b == nil {
			return 0, err
		}
		return b.Len, transform.Span{Batch: b}.Write(out, 0, 0, b.Len)
	}
	own := *scan
	own.Open = func(ducksql.ScanPass) (ducksql.ScanReaders, error) {
		return func() ducksql.ScanReader { return reader }, nil
	}
	return l.Conn.LinkScan(&own)
}

func (q *query) queryBatches(
	ctx context.Context, sql ducksql.Query, columns []types.Type, read grouping.Batches,
) (grouping.Batches, func(), error) {
	return q.queryBeside(ctx, nil, columns, func(conn *duck.Conn) string { return ducksql.Print(sql, batchLinker{conn, read}) })
}

func (q *query) streamBeside(ctx context.Context, sql ducksql.Query, columns []types.Type, ordered bool) (grouping.Batches, func(), error) {
	return q.queryBeside(ctx, q.connectionSetup(&lower.Program{Ordered: ordered}), columns,
		func(conn *duck.Conn) string { return ducksql.Print(sql, conn) })
}

// queryBeside runs beside the query, so it must leave the query's state alone, and not report progress of its own.
func (q *query) queryBeside(
	ctx context.Context, setup []string, columns []types.Type, print func(*duck.Conn) string,
) (grouping.Batches, func(), error) {
	conn, err := q.db.Connect(ctx, nil, setup...)
	if err != nil {
		return nil, nil, translate(err)
	}
	rows, err := conn.Query(print(conn), columns, false)
	if err != nil {
		conn.Close()
		return nil, nil, translate(err)
	}
	return func() (*vector.Batch, error) {
		b, err := rows.Next()
		return b, translate(err)
	}, conn.Close, nil
}
