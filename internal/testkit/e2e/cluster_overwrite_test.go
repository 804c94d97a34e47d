//go:build cgo

package e2e_test

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/iskra-data/iskra"
	"github.com/iskra-data/iskra/sparkerr"
)

// overwriteSite is a folder with a partitioned table of the ids 0 to 3, also known by a name, and another folder.
type overwriteSite struct {
	*testing.T
	*iskra.Session
	dir, data, other, table string
}

func newOverwriteSite(t *testing.T) *overwriteSite {
	// The name needs escapes in a URI, and is longer than what Spark shows of a path in a plan.
	s := &overwriteSite{T: t, Session: open(t), dir: filepath.Join(t.TempDir(), "a b%20é, "+strings.Repeat("x", 100))}
	s.data, s.other, s.table = s.dir+"/data", s.dir+"/data2", "t"+strings.ToLower(rand.Text())
	rows := s.Range(0, 4).SelectExpr("id", "int(id % 2) AS k").Write().PartitionBy("k")
	check(t, rows.Parquet(t.Context(), s.data))
	check(t, rows.Parquet(t.Context(), s.other))
	s.run("CREATE TABLE $table USING parquet LOCATION '$data'")
	s.run("MSCK REPAIR TABLE $table")
	check(t, s.Load(s.data).CreateTempView(t.Context(), "v"))
	return s
}

func (s *overwriteSite) expand(text string) string {
	return strings.NewReplacer("$table", s.table, "$data", s.data, "$other", s.other, "$dir", s.dir).Replace(text)
}

func (s *overwriteSite) run(text string) iskra.DataFrame {
	s.Helper()
	df, err := s.SQL(s.Context(), s.expand(text))
	check(s.T, err)
	return df
}

func (s *overwriteSite) overwrite(df iskra.DataFrame, path string) error {
	return df.Write().Mode(iskra.Overwrite).Parquet(s.Context(), s.expand(path))
}

func (s *overwriteSite) wantRefusal(name string, err error) {
	s.Helper()
	left, _ := filepath.Glob(s.data + "/k=*/part-*")
	if err == nil || !strings.Contains(err.Error(), "[UNSUPPORTED_OVERWRITE.") || len(left) != 2 {
		s.Fatalf("%s: got %v, and %d files are left", name, err, len(left))
	}
}

func (s *overwriteSite) wantSum(path string, want int64) {
	s.Helper()
	wantRows(s.T, s.Load(s.expand(path)).SelectExpr("sum(id)"), want)
}

func TestClusterRefusesToOverwriteWhatAFrameReads(t *testing.T) {
	ctx, s := t.Context(), newOverwriteSite(t)
	defer s.run("DROP TABLE $table")
	check(t, os.Symlink(s.data, s.dir+"/link"))
	t.Chdir(s.dir)
	df := s.Load(s.data)
	for path := range strings.FieldsSeq("$data $data/ file:$data file://$data $other/..//data/. data $dir $data/k=1") {
		s.wantRefusal(path, s.overwrite(df, path))
	}
	s.run("CREATE TEMP VIEW nested AS SELECT id FROM range(9) WHERE id IN (SELECT id FROM v)")
	for name, df := range map[string]iskra.DataFrame{
		"a child":                s.Load(s.data + "/k=0"),
		"a glob":                 s.Read().Parquet(s.dir + "/d*a/k=*/*.parquet"),
		"a link":                 s.Load(s.dir + "/link"),
		"a union":                iskra.Union(s.Load(s.other), df),
		"a view":                 s.Table("v"),
		"a table":                s.Table(s.table),
		"SQL":                    s.run("SELECT * FROM parquet.`$data`"),
		"a view with a subquery": s.Table("nested"),
		"a table in a subquery":  s.run("SELECT (SELECT max(id) FROM $table) AS id"),
		"a glob in a subquery":   s.run("SELECT (SELECT max(id) FROM '$data/k=*/*.parquet') AS id"),
		"a filter's subquery":    s.Range(0, 9).FilterExpr("id < (SELECT max(id) FROM v)"),
	} {
		s.wantRefusal(name, s.overwrite(df, "$data"))
	}
	dynamic := df.Write().Mode(iskra.Overwrite).Option("partitionOverwriteMode", "dynamic")
	s.wantRefusal("dynamic with no partitions", dynamic.Parquet(ctx, s.data+"/k=1"))
	for _, script := range []string{
		`LOAD PARQUET "$data" SAVE OVERWRITE PARQUET "$data/"`,
		`a = LOAD PARQUET "$data" CREATE [[9]] SCHEMA id:long SAVE OVERWRITE PARQUET "$data" SELECT id FROM a`,
		`a = LOAD PARQUET "$data" b = SELECT id FROM a PERSIST CREATE [[9]] SCHEMA id:long
			SAVE OVERWRITE PARQUET "$data" SELECT id FROM b`,
	} {
		_, err := s.FugueSQL(ctx, s.expand(script), iskra.FugueOptions{})
		s.wantRefusal(script, err)
	}

	cached := s.Read().Parquet(s.other+"/k=0", s.data+"/k=1")
	check(t, cached.Cache(ctx))
	s.wantRefusal("a cached frame", s.overwrite(cached, "$data"))
	wantRows[int64](t, cached.GroupBy().Count(), 4)
	s.wantRefusal("a frame whose rows are in the cache", s.overwrite(cached, "$data"))
	s.run("CACHE TABLE $table")
	s.wantRefusal("a cached table", s.overwrite(s.Table(s.table), "$data/k=1"))
	for range 2 {
		check(t, s.overwrite(cached, "$dir/out"))
		check(t, s.overwrite(s.Table(s.table), "$dir/out"))
	}
	check(t, cached.Unpersist(ctx))
	if limit, err := s.Get(ctx, "spark.sql.maxMetadataStringLength"); limit != "100" {
		t.Errorf("the checks leave the limit at %s (error: %v)", limit, err)
	}
}

func TestClusterRefusesSQLThatOverwritesWhatItReads(t *testing.T) {
	s := newOverwriteSite(t)
	defer s.run("DROP TABLE $table")
	s.run("SET target=$data")
	check(t, s.Read().Option("basePath", s.data).Parquet(s.data+"/*/*.parquet").CreateTempView(t.Context(), "matches"))
	for _, text := range []string{
		"INSERT OVERWRITE $table SELECT * FROM matches",
		"insert overwrite table default.$table (id, k) (select (select max(id) from $table), 1);",
		"INSERT OVERWRITE IDENTIFIER('$table') PARTITION (k = 1) SELECT id FROM matches",
		"INSERT OVERWRITE $table PARTITION (k) BY NAME TABLE matches",
		"WITH w AS (TABLE matches) INSERT OVERWRITE $table WITH x AS (TABLE w) SELECT * FROM x;",
		"FROM matches INSERT INTO $table SELECT * INSERT OVERWRITE $table SELECT id, k",
		"INSERT OVERWRITE DIRECTORY '$data' USING parquet SELECT * FROM parquet.`$data`",
		"INSERT OVERWRITE DIRECTORY '${target}' USING parquet SELECT * FROM v",
		"INSERT OVERWRITE DIRECTORY USING parquet OPTIONS (path '$data') SELECT * FROM $table",
		"INSERT OVERWRITE DIRECTORY '" + strings.Repeat("../", 20) + ".$data' USING parquet SELECT * FROM v",
	} {
		_, err := s.SQL(t.Context(), s.expand(text))
		s.wantRefusal(text, err)
	}
	_, err := s.SQL(t.Context(), s.expand("BEGIN INSERT OVERWRITE $table TABLE matches; END"))
	wantError(t, err, sparkerr.NotSupported, "INSERT OVERWRITE in a script")
}

func TestClusterAllowsTheOverwritesThatAreSafe(t *testing.T) {
	ctx, s := t.Context(), newOverwriteSite(t)
	defer s.run("DROP TABLE $table")
	times10 := func() iskra.DataFrame { return s.Load(s.data).SelectExpr("id * 10 AS id", "k") }
	check(t, s.overwrite(times10().FilterExpr("id <= 10 * (SELECT max(id) FROM v)"), "$other"))
	s.wantSum("$other", 60)
	script := s.expand(`LOAD PARQUET "$data" PERSIST SAVE OVERWRITE PARQUET "$other"`)
	result, err := s.FugueSQL(ctx, script, iskra.FugueOptions{})
	check(t, err)
	check(t, s.overwrite(s.Range(0, 1), "$dir/out"))
	check(t, s.overwrite(s.Range(0, 1), "$dir/out"))
	check(t, result.Close())
	s.wantSum("$other", 6)
	check(t, times10().Write().ReplacePartitions("k").Parquet(ctx, s.data))
	check(t, times10().Write().Mode(iskra.Append).PartitionBy("k").Parquet(ctx, s.data))
	s.wantSum("$data", 660)

	one := s.dir + "/one.parquet"
	check(t, s.Range(1, 2).Write().SingleFile().Save(ctx, one))
	check(t, s.Load(one).SelectExpr("id + 1 AS id").Write().Mode(iskra.Overwrite).SingleFile().Save(ctx, one))
	for range 2 {
		check(t, s.overwrite(s.Load(s.dir+"/*.parquet"), "$dir/out"))
	}
	s.wantSum("$dir/out", 2)

	s.run("INSERT OVERWRITE $table VALUES (1, 0), (2, 1)")
	check(t, s.Load(s.data+"/k=0").CreateTempView(ctx, "first"))
	s.run("INSERT OVERWRITE $table PARTITION (k = 1) SELECT id * 5 FROM first")
	s.run("SET spark.sql.sources.partitionOverwriteMode=dynamic")
	s.run("INSERT OVERWRITE $table SELECT id * 2, k FROM $table")
	check(t, times10().Write().Mode(iskra.Overwrite).PartitionBy("k").Parquet(ctx, s.data))
	s.wantSum("$data", 120)
	_, err = s.SQL(ctx, s.expand("INSERT OVERWRITE DIRECTORY '$other' USING parquet SELECT ? AS id"), 7)
	check(t, err)
	s.wantSum("$other", 7)
}
