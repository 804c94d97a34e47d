//go:build cgo

package main

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/iskra-data/iskra/bench/internal/plain"
	"github.com/iskra-data/iskra/types"
)

func onDuckDB(_ context.Context, t table) ([]way, func(), error) {
	db, err := plain.Open()
	if err != nil {
		return nil, func() {}, err
	}
	sql := func(name, text string) way {
		return way{name, func(total string) (float64, error) {
			values, err := db.Column("SELECT "+total+" FROM ("+text+")", types.Double)
			if err != nil {
				return 0, err
			}
			return values[0].(float64), nil
		}}
	}
	rows := fmt.Sprintf("SELECT (%s)::INT AS id, %s AS v FROM range(%d) t(i)", strings.ReplaceAll(t.id, "DIV", "//"), valueOf, t.rows)
	if t.file == "" {
		return []way{sql("plus-one sql", plusOne), sql("subtract-mean sql", lessMean)}, db.Close, db.Exec("CREATE TABLE df AS " + rows)
	}
	if _, err = os.Stat(t.file); os.IsNotExist(err) {
		if err = db.Exec("COPY (" + rows + ") TO " + plain.Quote(t.file+".partial") + " (FORMAT parquet)"); err == nil {
			err = os.Rename(t.file+".partial", t.file)
		}
	}
	if err == nil {
		err = db.Exec("CREATE VIEW df AS FROM read_parquet(" + plain.Quote(t.file) + ")")
	}
	return []way{sql("subtract-mean parquet", lessMean)}, db.Close, err
}
