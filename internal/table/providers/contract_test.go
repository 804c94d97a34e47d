//go:build cgo

package providers_test

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/iskra-data/iskra"
	_ "github.com/iskra-data/iskra/iceberg"
	"github.com/iskra-data/iskra/internal/conf"
	"github.com/iskra-data/iskra/internal/table/inmemory"
	"github.com/iskra-data/iskra/sparkerr"
)

// These tests are the contract that every provider passes. A new provider adds its format here.
var formats = []string{"parquet", "json", inmemory.Format, "delta", "iceberg"}

// rows is enough for several threads, batches and row groups.
const rows = 300_000

type site struct {
	*testing.T
	*iskra.Session
	format, path string
}

func eachProvider(t *testing.T, test func(s site)) {
	for _, format := range formats {
		t.Run(format, func(t *testing.T) {
			session, err := iskra.Open(t.Context(), iskra.Remote(""), iskra.Threads(3), iskra.Setting(conf.Warehouse.Key, t.TempDir()))
			if err != nil {
				t.Fatal(err)
			}
			defer session.Close()
			test(site{t, session, format, filepath.Join(t.TempDir(), "t")})
		})
	}
}

func (s site) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s site) sql(text string) iskra.DataFrame {
	s.Helper()
	df, err := s.SQL(s.Context(), text)
	s.must(err)
	return df
}

func (s site) numbers(from, to int64) iskra.DataFrame {
	return s.Range(from, to).SelectExpr("id", "if(id % 7 = 0, NULL, concat('n', id)) AS name")
}

func (s site) write(df iskra.DataFrame, mode iskra.SaveMode) error {
	return df.Write().Format(s.format).Mode(mode).Save(s.Context(), s.path)
}

func (s site) read() iskra.DataFrame { return s.Read().Format(s.format).Load(s.path) }

func (s site) expect(got, want iskra.DataFrame) {
	s.Helper()
	summary := func(df iskra.DataFrame) string {
		totals, err := iskra.Collect[struct{ Count, Hash int64 }](s.Context(),
			df.SelectExpr("count(*) AS count", "coalesce(sum(hash(id, name)), 0) AS hash"))
		s.must(err)
		return fmt.Sprint(totals)
	}
	if got, want := summary(got), summary(want); got != want {
		s.Errorf("got the count and hash %s, want %s", got, want)
	}
}

func (s site) expectError(err error, condition sparkerr.Condition) {
	s.Helper()
	if !errors.Is(err, condition) {
		s.Errorf("got the error %v, want %s", err, condition)
	}
}

func TestScan(t *testing.T) {
	eachProvider(t, func(s site) {
		_, err := s.read().Count(s.Context())
		s.expectError(err, "PATH_NOT_FOUND")
		s.must(s.write(s.numbers(0, rows), iskra.ErrorIfExists))
		s.expect(s.read(), s.numbers(0, rows))
		s.expect(s.read().SelectExpr("name", "id").Limit(5000), s.numbers(0, 5000))
		if n, err := s.read().Count(s.Context()); n != rows {
			s.Errorf("a scan of no columns gives %d rows (error: %v)", n, err)
		}
	})
}

func TestPushdownKeepsEveryWantedRow(t *testing.T) {
	eachProvider(t, func(s site) {
		s.must(s.write(s.numbers(0, rows), iskra.ErrorIfExists))
		for _, filter := range []string{
			"id = 2048", "id < 2048", "id <= 2048", "id > 299998", "2047 >= id", "id BETWEEN 122879 AND 122880", "id IN (0, 299999, -1)",
			"name IS NULL", "name IS NOT NULL AND id < 10", "name >= 'n99998'", "name = 'n7'", "id < 0",
		} {
			df := s.read().FilterExpr(filter)
			s.expect(df, s.numbers(0, rows).FilterExpr(filter))
			if text, err := df.ExplainExtended(s.Context()); !strings.Contains(text, ", bounds on ") {
				s.Errorf("%s does not reach the table (error: %v):\n%s", filter, err, text)
			}
		}
		s.expect(s.read().Offset(2047).Limit(2), s.numbers(2047, 2049))
	})
}

func TestSaveModes(t *testing.T) {
	exists := map[string]sparkerr.Condition{"delta": "DELTA_PATH_EXISTS", "iceberg": "TABLE_OR_VIEW_ALREADY_EXISTS"}
	eachProvider(t, func(s site) {
		s.must(s.write(s.numbers(0, 10), iskra.Append))
		s.expectError(s.write(s.numbers(0, 1), iskra.ErrorIfExists), cmp.Or(exists[s.format], "PATH_ALREADY_EXISTS"))
		s.must(s.write(s.numbers(0, 1), iskra.Ignore))
		s.must(s.write(s.numbers(10, rows), iskra.Append))
		failing := s.Range(0, rows).SelectExpr("id", "string(1 DIV (id - 200000)) AS name")
		s.expectError(s.write(failing, iskra.Overwrite), "DIVIDE_BY_ZERO")
		s.expect(s.read(), s.numbers(0, rows))
		s.must(s.write(s.numbers(5, 8), iskra.Overwrite))
		s.expect(s.read(), s.numbers(5, 8))
	})
}

func TestInsertIntoATableOfTheCatalog(t *testing.T) {
	eachProvider(t, func(s site) {
		s.must(s.numbers(0, rows).CreateTempView(s.Context(), "numbers"))
		create := "CREATE TABLE t (id BIGINT, name STRING) USING " + s.format
		s.sql(create)
		s.expect(s.Table("t"), s.numbers(0, 0))
		s.sql("INSERT INTO t SELECT * FROM numbers WHERE id < 10")
		s.sql("INSERT INTO t SELECT * FROM numbers WHERE id >= 10")
		s.expect(s.Table("t"), s.numbers(0, rows))
		s.sql("INSERT OVERWRITE t SELECT * FROM numbers WHERE id < 3")
		s.sql("ALTER TABLE t RENAME TO u")
		s.expect(s.Table("u"), s.numbers(0, 3))
		s.sql("DROP TABLE u")
		s.sql(create)
		s.sql("ALTER TABLE t RENAME TO u")
		s.expect(s.Table("u"), s.numbers(0, 0))
	})
}

func TestACacheNoticesANewVersion(t *testing.T) {
	eachProvider(t, func(s site) {
		s.must(s.write(s.numbers(0, 10), iskra.Overwrite))
		s.sql("CREATE TABLE t USING " + s.format + " LOCATION '" + s.path + "'")
		frames := []iskra.DataFrame{s.read().FilterExpr("id >= 0"), s.Table("t").FilterExpr("id > -1")}
		check := func(want iskra.DataFrame) {
			s.Helper()
			for _, df := range frames {
				s.expect(df, want)
				if text, err := df.Explain(s.Context()); !strings.Contains(text, "Cached") {
					s.Errorf("the frame is not cached (error: %v):\n%s", err, text)
				}
			}
		}
		for _, df := range frames {
			s.must(df.Cache(s.Context()))
		}
		check(s.numbers(0, 10))
		s.must(s.write(s.numbers(20, 30), iskra.Overwrite))
		check(s.numbers(20, 30))
		s.sql("INSERT OVERWRITE t VALUES (1, 'n1')")
		check(s.numbers(1, 2))
	})
}
