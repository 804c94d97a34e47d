// Command dimension keeps the history of a list of customers, as a slowly changing dimension of type 2.
//
// Each CSV file of a folder, such as 2025-03-01.csv, has the whole list on that day. A customer gets a new row when
// anything changes, and the old row gets an end date. A day that the table already has is passed over, so the program
// can run again at any time, also after it was killed.
//
//	go run ./examples/dimension examples/dimension/customers warehouse
package main

import (
	"context"
	"database/sql"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/iskra-data/iskra"
	"github.com/iskra-data/iskra/fn"
)

const create = `CREATE TABLE IF NOT EXISTS customers (id INT, name STRING, city STRING, since DATE, until DATE) USING delta`

// A changed customer is in the source twice: with its key, to end the old row, and without, to match nothing and be inserted.
const merge = `
MERGE INTO customers c
USING (
  SELECT id AS key, * FROM today
  UNION ALL
  SELECT NULL, t.* FROM today t JOIN customers c ON c.id = t.id AND c.until IS NULL
  WHERE (t.name, t.city) IS DISTINCT FROM (c.name, c.city)
) t
ON c.id = t.key AND c.until IS NULL
WHEN MATCHED AND (t.name, t.city) IS DISTINCT FROM (c.name, c.city) THEN UPDATE SET until = date(:day)
WHEN NOT MATCHED THEN INSERT (id, name, city, since) VALUES (t.id, t.name, t.city, date(:day))
WHEN NOT MATCHED BY SOURCE AND c.until IS NULL THEN UPDATE SET until = date(:day)`

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: dimension FOLDER WAREHOUSE")
	}
	if err := run(context.Background(), os.Args[1], os.Args[2]); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, folder, warehouse string) error {
	s, err := iskra.Open(ctx, iskra.Warehouse(warehouse))
	if err != nil {
		return err
	}
	defer s.Close()
	if _, err := s.SQL(ctx, create); err != nil {
		return err
	}
	files, err := filepath.Glob(filepath.Join(folder, "*.csv"))
	if err != nil {
		return err
	}
	for _, file := range files {
		if err := applyDay(ctx, s, file); err != nil {
			return err
		}
	}
	return s.Table("customers").OrderBy(fn.Cols("id", "since")...).Show(ctx)
}

func applyDay(ctx context.Context, s *iskra.Session, file string) error {
	day := strings.TrimSuffix(filepath.Base(file), ".csv")
	later, err := s.Table("customers").FilterExpr("greatest(since, until) >= date(?)", day).Count(ctx)
	if later > 0 || err != nil {
		return err
	}
	if err := s.Load(file).Select(fn.Cols("id", "name", "city")...).CreateOrReplaceTempView(ctx, "today"); err != nil {
		return err
	}
	_, err = s.SQL(ctx, merge, sql.Named("day", day))
	return err
}
