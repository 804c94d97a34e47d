//go:build cgo

package sqldriver

import (
	"database/sql"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/iskra-data/iskra/internal/testkit/sessiontest"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/value"
)

func TestValuesAndColumns(t *testing.T) {
	s := sessiontest.Open(t)
	rows, err := OpenDB(s.Session).QueryContext(t.Context(), `SELECT 1Y, :n, 1.5F, :price, DATE'2024-02-29', array(double('NaN')),
		named_struct('a', :list), string(null), INTERVAL 1 SECOND`, sql.Named("n", sql.NullInt64{Int64: 2, Valid: true}),
		sql.Named("price", value.NewDecimal(150, 2)), sql.Named("list", []string{"x"}))
	s.Must(err)
	defer rows.Close()
	columns, err := rows.ColumnTypes()
	s.Must(err)
	got, cells := "", make([]any, len(columns))
	for i := range cells {
		cells[i] = new(any)
	}
	rows.Next()
	s.Must(errors.Join(rows.Scan(cells...), rows.Err()))
	for i, c := range columns {
		got += fmt.Sprintf("%s %s %v|", c.DatabaseTypeName(), c.ScanType(), *cells[i].(*any))
	}
	if want := `TINYINT int64 1|BIGINT int64 2|FLOAT float64 1.5|DECIMAL string 1.50|DATE time.Time 2024-02-29 00:00:00 +0000 UTC|` +
		`ARRAY string ["NaN"]|STRUCT string {"a":["x"]}|STRING string <nil>|INTERVAL SECOND int64 ` +
		fmt.Sprint(int64(time.Second), "|"); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestStatementsAndErrors(t *testing.T) {
	s, ctx := sessiontest.Open(t), t.Context()
	db, err := sql.Open("iskra", "remote=&threads=2&memoryLimit=1GB&spark.sql.ansi.enabled=true&warehouse="+t.TempDir())
	s.Must(err)
	defer db.Close()
	_, err = db.ExecContext(ctx, "CREATE TABLE t USING delta AS FROM range(?)", 100_000)
	s.Must(errors.Join(err, db.PingContext(ctx)))
	prepared, err := db.PrepareContext(ctx, "DELETE FROM t WHERE id < ?")
	s.Must(err)
	defer prepared.Close()
	result, err := prepared.ExecContext(ctx, 7)
	s.Must(err)
	if n, err := result.RowsAffected(); n != 7 {
		t.Errorf("%d rows are affected (error: %v)", n, err)
	}
	count := func(query string) (n int, _ error) {
		rows, err := db.QueryContext(ctx, query)
		if err != nil {
			return 0, err
		}
		defer rows.Close()
		for rows.Next() {
			n++
		}
		return n, rows.Err()
	}
	for query, want := range map[string]int{"FROM t": 99_993, "FROM t LIMIT 0": 0} {
		if got, err := count(query); got != want || err != nil {
			t.Errorf("%s has %d rows (error: %v)", query, got, err)
		}
	}
	_, err = count("SELECT 1 / (id - 3000000) FROM range(4000000) WHERE id % 100 = 0")
	s.ExpectError(err, sparkerr.DivideByZero, "")
	_, err = db.BeginTx(ctx, nil)
	s.ExpectError(err, sparkerr.NotSupported, "transactions")
	_, err = sql.Open("iskra", "thread=2")
	s.ExpectError(err, "INVALID_PARAMETER_VALUE", "thread")
}
