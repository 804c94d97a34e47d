//go:build cgo

package e2e_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/iskra-data/iskra"
	"github.com/iskra-data/iskra/fn"
	"github.com/iskra-data/iskra/internal/testkit/sessiontest"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/udf"
	"github.com/iskra-data/iskra/value"
)

func TestEachQueryIsReported(t *testing.T) {
	var reports []iskra.QueryReport
	var log bytes.Buffer
	s := sessiontest.Open(t, iskra.MemoryLimit(128<<20), iskra.Threads(2), iskra.Logger(slog.New(slog.NewTextHandler(&log, nil))),
		iskra.OnQuery(func(_ context.Context, r iskra.QueryReport) { reports = append(reports, r) }))
	last := func(text string, rows int64) iskra.QueryReport {
		t.Helper()
		if len(reports) != 1 || !strings.Contains(reports[0].Text, text) || reports[0].Rows != rows || reports[0].Elapsed <= 0 {
			t.Fatalf("got %+v, want one report of %q with %d rows", reports, text, rows)
		}
		defer func() { reports = nil }()
		return reports[0]
	}
	dir, rows := t.TempDir(), s.Range(0, 300_000).SelectExpr("id", "sha1(string(id)) AS text", "id % 600 AS p")
	for i, w := range []iskra.Writer{rows.Write(), rows.Write().Format("csv").
		Option("maxRecordsPerFile", 100_000), rows.Write().PartitionBy("p"),
		rows.Write().Option("maxRecordsPerFile", 70_000), rows.Write().Format("delta"), rows.Write().SingleFile()} {
		var own iskra.QueryReport
		path := filepath.Join(dir, fmt.Sprint(i))
		s.Must(w.Report(&own).Save(t.Context(), path))
		last("Write "+path+" of Project of Range", 300_000)
		files, _ := filepath.Glob(path + []string{"/part*", "/part*", "/*/part*", "/part*", "/part*", ""}[i])
		slices.Sort(own.Files)
		if own.Rows != 300_000 || !slices.Equal(own.Files, files) || !strings.Contains(own.Caller, "service_test.go") {
			t.Errorf("write %d reports %+v", i, own)
		}
	}
	for query, least := range map[string]int64{"SELECT max(upper(text)) FROM parquet.`%s/0`": 6e6,
		"SELECT max(_c1) FROM csv.`%s/1`": 12e6} {
		collect[string](t, s.Query(query, dir))
		if r := last("SELECT max(", 1); r.BytesRead < least || r.BytesRead > 3*least || r.BytesSpilled != 0 {
			t.Errorf("%s reports %+v", query, r)
		}
	}
	for _, err := range iskra.Rows[string](t.Context(), s.Query("SELECT repeat(sha1(string(id)), 3) AS t FROM range(1500000) ORDER BY t")) {
		s.Must(err)
		if stats, err := s.Stats(t.Context()); err != nil || len(stats.Running) != 1 ||
			stats.MemoryUsed == 0 || stats.MemoryLimit != 128<<20 {
			t.Errorf("the stats are %+v (error: %v)", stats, err)
		}
		break
	}
	reports = nil
	collect[int64](t, s.Query("SELECT count(DISTINCT sha1(string(id))) FROM range(3000000)"))
	if r := last("count", 1); r.BytesSpilled == 0 {
		t.Errorf("nothing spills in %+v", r)
	}
	_, err := s.SQL(t.Context(), "CREATE TEMP VIEW v USING csv OPTIONS (password '"+sessiontest.Secret+"', path 'none')")
	if r := last("CREATE TEMP VIEW", 0); !errors.Is(r.Err, sparkerr.PathNotFound) || !strings.Contains(log.String(), "level=WARN") ||
		strings.Contains(log.String(), sessiontest.Secret) {
		t.Errorf("%v is reported as %+v, and the log has %s", err, r, &log)
	}
	if stats, _ := s.Stats(t.Context()); stats.Running != nil {
		t.Errorf("still running: %v", stats.Running)
	}
}

func TestAViewFollowsReplacedFiles(t *testing.T) {
	s, other, path := site(t), site(t), filepath.Join(t.TempDir(), "t")
	for _, format := range []string{"parquet", "csv"} {
		for _, single := range []bool{false, true} {
			path := fmt.Sprint(path, format, single, ".", format)
			for n := range int64(3) {
				w := other.Range(0, 10+n).Write().Mode(iskra.Overwrite).Format(format).Option("header", true)
				if single {
					w = w.SingleFile()
				}
				s.Must(w.Save(t.Context(), path))
				if n == 0 {
					s.Must(s.Load(path).CreateOrReplaceTempView(t.Context(), "v"))
				}
				s.Expect(s.Query("SELECT count(*), max(id) FROM v"), fmt.Sprintf("{%d, %d}", 10+n, 9+n))
			}
		}
	}
}

// restrictedSite has a table, a view, a function and a column that the restricted session must not reach, and rows that it must not see.
func restrictedSite(t *testing.T) (host, restricted sessiontest.Site, dir string) {
	host, dir = sessiontest.Open(t, iskra.Warehouse(t.TempDir())), t.TempDir()
	host.Query("CREATE TABLE private USING delta AS SELECT id, concat(if(id < 3, '', 'hidden'), id) AS code, 'hidden' AS pay FROM range(9)")
	host.Query("CREATE TEMP VIEW private_view AS SELECT * FROM private")
	host.Must(host.Table("private").Write().Parquet(t.Context(), dir+"/files"))
	host.Must(host.RegisterFunction(t.Context(), "private_function", udf.Of1(strings.ToUpper)))
	cached := host.Load(dir + "/files").FilterExpr("id < 3").Drop("pay")
	host.Must(cached.Cache(t.Context()))
	s, err := host.Restricted(t.Context(), map[string]iskra.DataFrame{"Cached": cached, "files": host.Load(dir + "/files").SelectExpr("id"),
		"joined": host.Query("SELECT id, private_function(code) AS code FROM private_view JOIN range(3) USING (id)"),
		"mine":   host.Table("private").JoinUsing(host.Range(0, 3), iskra.Semi, "id").Drop("pay"),
		"stats":  host.Table("private").Crosstab("id", "id").Limit(1).SelectExpr("1 AS id")})
	host.Must(err)
	return host, sessiontest.Site{T: t, Session: s}, dir
}

func TestARestrictedSessionReadsItsViews(t *testing.T) {
	_, s, _ := restrictedSite(t)
	s.Expect(s.Query("WITH private AS (FROM cached) SELECT sum(int(p.code)) FROM private p JOIN joined USING (id), stats"), "{3}")
	s.Expect(s.Query("SELECT count(*) FROM files, explode(array(1, 2)), range(2)"), "{36}")
	s.Expect(s.Query("SUMMARIZE files"), "{id, bigint, 0, 8, 0, 9, 9}")
	// Neither may be worked out on a row that the view leaves out.
	for _, view := range []string{"mine", "joined", "cached"} {
		s.Expect(s.Query("SELECT count(*) FROM %s WHERE int(code) >= 0", view), "{3}")
		s.Expect(s.Query("SELECT count(*) FROM %s v JOIN range(9) r ON int(v.code) = r.id", view), "{3}")
	}
	for _, query := range []string{"SELECT pay FROM mine", "SELECT id FROM mine ORDER BY pay", "SELECT _metadata FROM files",
		"SELECT id FROM files WHERE private.pay = ''", "SELECT private_function('a')"} {
		if _, err := s.SQL(t.Context(), query); !errors.Is(err, sparkerr.UnresolvedColumn) && !errors.Is(err, sparkerr.UnresolvedFunction) {
			t.Errorf("%s gives the error %v", query, err)
		}
	}
}

func TestARestrictedSessionReachesNothingElse(t *testing.T) {
	host, s, dir := restrictedSite(t)
	for source := range strings.SplitSeq(
		strings.ReplaceAll("private|default.private|private_view|global_temp.v|IDENTIFIER('private')|'DIR/files'|"+
			"'DIR/none'|parquet.`DIR/files`|delta.`DIR`|'x' WITH (format = 'jdbc')|'https://127.0.0.1:1/a.csv'|private VERSION AS OF 0|"+
			"mine VERSION AS OF 0|table_changes('private', 0)|(SELECT input_file_name() FROM files)", "DIR", dir), "|") {
		for _, query := range []string{"FROM %s", "SELECT (SELECT count(*) FROM %s)", "WITH unused AS (FROM %s) SELECT 1",
			"FROM mine, LATERAL (FROM %s)", "SELECT 1 LIMIT (SELECT count(*) FROM %s)", "SUMMARIZE FROM %s",
			"SELECT * FROM explode((SELECT array(count(*)) FROM %s))"} {
			_, err := s.SQL(t.Context(), fmt.Sprintf(query, source))
			s.ExpectError(err, sparkerr.Forbidden, "only the views")
		}
	}
	for _, df := range []iskra.DataFrame{s.Load(dir + "/files"), s.Table("private").GroupBy().Pivot("pay").Count(),
		s.Table("mine").Filter(fn.Expr("EXISTS (FROM private)"))} {
		s.ExpectFailure(df, sparkerr.Forbidden, "only the views")
	}
	ctx, mine := t.Context(), s.Table("mine")
	_, restrictErr := s.Restricted(ctx, nil)
	_, explainErr := mine.Explain(ctx)
	for _, err := range []error{mine.Write().Parquet(ctx, dir+"/out"),
		mine.Cache(ctx), mine.CreateTempView(ctx, "v"), s.Set(ctx, "a.b", "c"),
		restrictErr, explainErr} {
		s.ExpectError(err, sparkerr.Forbidden, "only queries")
	}
	host.Expect(host.Table("private").SelectExpr("count(*)"), "{9}")
}

// commands has a statement of each kind.
const commands = `
	CREATE TABLE t (a INT) USING parquet; CREATE TABLE t AS FROM mine; CREATE TABLE t LIKE private; CREATE VIEW v AS FROM mine;
	CREATE OR REPLACE TABLE private USING delta AS FROM mine; CREATE TEMP VIEW v USING csv OPTIONS (path 'a'); CREATE DATABASE d;
	CREATE GLOBAL TEMP VIEW v AS FROM mine; DROP TABLE private; DROP VIEW private_view; DROP DATABASE d; USE default;
	SET CATALOG spark_catalog; ALTER TABLE private RENAME TO t; ALTER TABLE private ADD COLUMN c INT; TRUNCATE TABLE private;
	INSERT INTO private FROM private; INSERT OVERWRITE private FROM mine; WITH w AS (FROM mine) INSERT INTO private FROM w;
	UPDATE private SET id = 1; DELETE FROM private; MERGE INTO private USING mine ON true WHEN MATCHED THEN DELETE;
	OPTIMIZE private; VACUUM private; RESTORE private TO VERSION AS OF 0; DESCRIBE private; DESCRIBE EXTENDED mine;
	DESCRIBE HISTORY private; DESCRIBE DETAIL private; DESCRIBE DATABASE default; DESCRIBE FUNCTION abs; SHOW TABLES; SHOW VIEWS;
	SHOW DATABASES; SHOW COLUMNS IN private; SHOW TBLPROPERTIES private; SHOW PARTITIONS private; SHOW FUNCTIONS;
	EXPLAIN FROM files; EXPLAIN ANALYZE FROM files; CACHE TABLE mine; UNCACHE TABLE cached; CLEAR CACHE; REFRESH TABLE private;
	MSCK REPAIR TABLE private; ANALYZE TABLE private COMPUTE STATISTICS; SET; SET a.b; SET a.b = c; SET TIME ZONE 'UTC'; RESET;
	DECLARE v = 1; SET VAR v = 1; DROP TEMPORARY VARIABLE v; EXECUTE IMMEDIATE 'FROM private'; BEGIN END; SHOW CREATE TABLE private;
	CREATE TEMP FUNCTION f() RETURN 1; DROP FUNCTION f; ALTER VIEW mine AS FROM private; COMMENT ON TABLE private IS 'a';
	INSERT OVERWRITE DIRECTORY 'a' USING csv FROM mine; ALTER DATABASE d SET DBPROPERTIES (a = 'b')`

func TestARestrictedSessionRunsNoCommand(t *testing.T) {
	host, s, _ := restrictedSite(t)
	for command := range strings.SplitSeq(commands, ";") {
		if _, err := s.SQL(t.Context(), command); !errors.Is(err, sparkerr.Forbidden) {
			t.Errorf("%s gives the error %v", command, err)
		}
	}
	names, err := host.Catalog().Functions(t.Context())
	s.Must(err)
	for _, name := range append(names, "table_changes", "read_parquet", "duckdb_settings", "glob", "query") {
		df, _ := s.SQL(t.Context(), "SELECT * FROM `"+name+"`('private', 0)")
		if rows, err := iskra.Collect[value.Row](t.Context(), df); strings.Contains(fmt.Sprint(rows, err), "hidden") {
			t.Errorf("%s gives %v (error: %v)", name, rows, err)
		}
	}
}
