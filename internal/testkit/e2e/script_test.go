//go:build cgo

package e2e_test

import (
	"database/sql"
	"path/filepath"
	"testing"

	"github.com/iskra-data/iskra"
	"github.com/iskra-data/iskra/internal/testkit/sessiontest"
)

func TestScriptsTakeParameters(t *testing.T) {
	s := site(t)
	s.Must(s.Set(t.Context(), "step", "2"))
	df, err := s.SQL(t.Context(),
		"BEGIN DECLARE n = 0; WHILE n < :most DO SET n = n + ${step}; END WHILE; SELECT n; END", sql.Named("most", 5))
	s.Must(err)
	s.Expect(df, "{6}")
}

func TestAFrameKeepsTheValuesOfVariables(t *testing.T) {
	s := sessiontest.Open(t)
	s.Query("DECLARE n = 1")
	before := s.Query("SELECT n + id FROM range(1)")
	s.Query("SET VAR n = 2")
	s.Expect(s.Query("SELECT n"), "{2}")
	s.Expect(before, "{1}")
}

func TestInsertOverwritesADirectory(t *testing.T) {
	s, dir := site(t), filepath.Join(t.TempDir(), "out")
	s.Query("INSERT OVERWRITE DIRECTORY '%s' USING json SELECT 1 AS a", dir)
	s.Query("INSERT OVERWRITE LOCAL DIRECTORY '%s' USING csv OPTIONS (header true) WITH w AS (SELECT 2 AS b) FROM w", dir)
	s.Expect(s.Read().Option("header", true).CSV(dir).SelectExpr("b"), "{2}")
}

func TestFunctionsAndDefaultsLast(t *testing.T) {
	dir := t.TempDir()
	first, second := sessiontest.Open(t, iskra.Warehouse(dir)), sessiontest.Open(t, iskra.Warehouse(dir))
	for _, statement := range []string{"CREATE DATABASE d WITH DBPROPERTIES (a = 'b')", "USE d",
		"CREATE TABLE t (id INT, code CHAR(3) DEFAULT 'x') USING parquet", "CREATE FUNCTION size_of_t() RETURN SELECT count(*) FROM t",
		"CREATE VIEW v AS SELECT size_of_t() AS n", "ALTER DATABASE d SET DBPROPERTIES (c = 'd')"} {
		first.Query("%s", statement)
	}
	second.Query("INSERT INTO d.t (id) VALUES (1)")
	second.Expect(second.Query("SELECT code, d.size_of_t(), n FROM d.t, d.v WHERE code = 'x'"), "{x  , 1, 1}")
	second.Expect(second.Query("DESCRIBE DATABASE EXTENDED d").FilterExpr("info_name = 'Properties'"), "{Properties, ((a,b), (c,d))}")
	second.Expect(second.Query("DESCRIBE EXTENDED d.t AS JSON").SelectExpr("get_json_object(json_metadata, '$.columns[1]')"),
		`{{"default":"'x'","name":"code","nullable":true,"type":{"length":3,"name":"char"}}}`)
}

// Spark 4.1 lacks QUALIFY, so it is held to the subquery that it stands for.
func TestQualifyFiltersAfterWindows(t *testing.T) {
	s := sessiontest.Open(t)
	s.Query("CREATE TEMP VIEW t AS SELECT id, id %% 7 AS k, id * 37 %% 101 AS v FROM range(300000)")
	const best = "row_number() OVER (PARTITION BY k ORDER BY v DESC, id)"
	for qualified, plain := range map[string]string{
		"SELECT id FROM t WHERE v < 90 QUALIFY " + best +
			" = 1": "SELECT id FROM (SELECT id, " + best + " n FROM t WHERE v < 90) WHERE n = 1",
		"SELECT DISTINCT k, " + best + " AS n FROM t QUALIFY n <= 2": "SELECT DISTINCT * FROM (SELECT k, " +
			best + " n FROM t) WHERE n <= 2",
		"SELECT k FROM t GROUP BY k HAVING k > 1 QUALIFY rank() OVER (ORDER BY sum(v)) < 3": "SELECT k FROM " +
			"(SELECT k, rank() OVER (ORDER BY sum(v)) r FROM t WHERE k > 1 GROUP BY k) WHERE r < 3",
	} {
		want, err := s.Rows(s.Query("%s ORDER BY ALL", plain))
		s.Must(err)
		s.Expect(s.Query("%s ORDER BY ALL", qualified), want)
	}
	s.Expect(s.Query("SELECT qualify.id FROM t qualify WHERE id = 1"), "{1}")
}
