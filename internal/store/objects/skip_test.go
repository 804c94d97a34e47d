//go:build cgo

package objects_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/iskra-data/iskra"
)

func TestOnlyTheNeededRowGroupsAreFetched(t *testing.T) {
	// DuckDB ends a row group after this many rows.
	const groups, perGroup = 20, 122_880
	s, local := newSite(t, amazon, iskra.Threads(1)), filepath.Join(t.TempDir(), "f.parquet")
	s.Must(s.Range(0, groups*perGroup).SelectExpr("id", "int(id DIV 122880) AS sensor").SelectExpr("*",
		"concat('n', 100 + sensor) AS name", "if(id = 5, double('NaN'), double(id)) AS level",
		"CAST(sensor - 0.5 AS DECIMAL(12, 2)) AS price", "CAST(sensor - 0.5 AS DECIMAL(30, 2)) AS wide",
		"date_from_unix_date(sensor) AS day", "timestamp_seconds(sensor) AS at",
		"if(sensor = 3, 'checked', NULL) AS note", "hash(id) AS noise",
	).Write().SingleFile().Parquet(t.Context(), local))
	s.Must(s.direct.Publish(t.Context(), local, s.dir+"/f.parquet", false))

	// share returns the bytes that a query fetches, footer included, as a share of those for all rows of its columns.
	share := func(column string, choose func(iskra.DataFrame) iskra.DataFrame) float64 {
		fetch := func(choose func(iskra.DataFrame) iskra.DataFrame) int64 {
			query := func(path string) iskra.DataFrame {
				return choose(s.Read().Parquet(path)).SelectExpr("count(*)", "sum(hash(noise, "+column+"))")
			}
			want, err := s.Rows(query(local))
			s.Must(err)
			s.fetched.Store(0)
			s.Expect(query(s.dir+"/f.parquet"), want)
			return s.fetched.Load()
		}
		return float64(fetch(choose)) / float64(fetch(func(df iskra.DataFrame) iskra.DataFrame { return df }))
	}
	for _, filter := range []string{
		"id = 400000", "id BETWEEN 130000 AND 140000", "id >= 2400000", "sensor IN (7L)", "name < 'n101'", "price <= -0.01", "wide < 0.00",
		"day BETWEEN '1970-01-05' AND '1970-01-05'", "at < '1970-01-01 00:00:01Z'", "note IS NOT NULL", "id < 0",
	} {
		got := share(strings.Fields(filter)[0], func(df iskra.DataFrame) iskra.DataFrame { return df.FilterExpr(filter) })
		t.Logf("%s fetches %.1f%%", filter, 100*got)
		if got > 0.15 {
			t.Fail()
		}
	}
	if got := share("id", func(df iskra.DataFrame) iskra.DataFrame { return df.Limit(perGroup + 1) }); got > 0.15 {
		t.Errorf("a limit fetches %.1f%%", 100*got)
	}
	// These need row groups that the statistics alone would rule out.
	remote := s.Read().Parquet(s.dir + "/f.parquet")
	s.Expect(remote.FilterExpr("level > 2457598").SelectExpr("id"), "{5} {2457599}")
	s.Expect(remote.FilterExpr("id = 140000").SelectExpr("_metadata.row_index"), "{140000}")
}
