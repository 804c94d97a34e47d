//go:build cgo

package database_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/iskra-data/iskra"
	"github.com/iskra-data/iskra/fn"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/testkit/sessiontest"
	"github.com/iskra-data/iskra/internal/testkit/sparktest"
	"github.com/iskra-data/iskra/sparkerr"
)

// tricky has columns that databases compare in their own ways. The values are SQL both for them and, once cast, for Spark.
var tricky = []struct {
	spark  string
	types  map[string]string
	values string
}{
	{"string", map[string]string{postgres: "text", mysql: "varchar(9)", sqlite: "text COLLATE NOCASE"},
		"a|A|a |b|B|é|e|É|ß|ss||_|%|😀|ｚ|10|9"},
	{"string", map[string]string{postgres: "char(3)", mysql: "char(3)", sqlite: "text COLLATE RTRIM"}, "a|a  |A|b|"},
	{"string", map[string]string{postgres: "varchar COLLATE folded", mysql: "varchar(9) CHARSET latin1"}, "a|A|é|E|b"},
	{"double", map[string]string{postgres: "float8"}, "NaN|Infinity|-Infinity|0|-0|0.1"},
	{"double", map[string]string{postgres: "float8", mysql: "double", sqlite: "real"},
		"0.1|0.30000000000000004|0.3|-1e300|9007199254740992"},
	{"float", map[string]string{postgres: "real", mysql: "float"}, "0.1|1.1|16777216|-3"},
	{"bigint", map[string]string{postgres: "bigint", mysql: "bigint", sqlite: "integer"}, "9007199254740993|9007199254740992|-1|0"},
	{"bigint", map[string]string{postgres: "smallint", mysql: "tinyint unsigned"}, "0|1|200"},
	{"boolean", map[string]string{postgres: "boolean", mysql: "boolean", sqlite: "boolean"}, "0|1"},
	{"decimal(20,2)", map[string]string{postgres: "numeric(20,2)", mysql: "decimal(20,2)", sqlite: "decimal_text(20,2)"},
		"123456789012345678.01|123456789012345678.02|-0.50|9.00|10.00"},
	{"decimal(38,18)", map[string]string{postgres: "numeric"}, "0.0000000000000000001|0|1.5"},
	{"date", map[string]string{postgres: "date", mysql: "date", sqlite: "date"}, "2024-02-29|1000-01-01|9999-12-31|1582-10-15"},
	{"date", map[string]string{postgres: "date"}, "infinity|-infinity|9999-12-31|0001-01-03|2024-01-01"},
	{"timestamp", map[string]string{postgres: "timestamp", mysql: "datetime(6)", sqlite: "datetime"},
		"2024-03-10 02:30:00|2024-03-10 03:00:00|2024-03-10 03:30:00|2024-11-03 01:30:00|2024-11-03 01:30:00.000001|2020-01-01 00:00:00"},
	{"timestamp", map[string]string{postgres: "timestamptz", mysql: "timestamp(6) NULL"},
		"2024-11-03 05:30:00|2024-11-03 06:30:00|2024-11-03 01:30:00|2024-11-03 16:00:00|2020-01-01 00:00:00"},
}

func TestPushdownKeepsTheRows(t *testing.T) {
	eachDatabase(t, func(s *site) {
		random, columns, rows := rand.New(rand.NewPCG(18, 1)), "n int", make([]string, 200)
		if s.kind == postgres {
			s.exec("CREATE COLLATION folded (provider = icu, locale = 'und-u-ks-level1', deterministic = false)")
		}
		pick := func(list string) string { all := strings.Split(list, "|"); return all[random.IntN(len(all))] }
		var present []int
		for i, c := range tricky {
			if c.types[s.kind] == "" {
				continue
			}
			columns, present = columns+fmt.Sprintf(", c%d %s", i, c.types[s.kind]), append(present, i)
			for row := range rows {
				rows[row] += strings.Replace(", '"+pick(c.values+"|NULL")+"'", "'NULL'", "NULL", 1)
			}
		}
		for row := range rows {
			rows[row] = fmt.Sprint("(", row, rows[row], ")")
		}
		s.exec("CREATE TABLE t ("+columns+")", "INSERT INTO t VALUES "+strings.Join(rows, ", "))
		condition := func() string {
			i := present[random.IntN(len(present))]
			literal := func() string {
				extra := map[string]string{"string": `|\0|\\|ж`, "double": "|NaN|-Infinity",
					"float": "|NaN", "bigint": "|-70000"}[tricky[i].spark]
				return fmt.Sprintf("try_cast('%s' AS %s)", pick(tricky[i].values+extra), tricky[i].spark)
			}
			forms := "c = ?|c = ?|c < ?|c <= ?|c > ?|c >= ?|c <> ?|c <=> ?|c IN (?, ?)|c BETWEEN ? AND ?|c IS NULL|c IS NOT NULL|NOT c < ?"
			text := strings.Replace(pick(forms), "c", fmt.Sprint("c", i), 1)
			for strings.Contains(text, "?") {
				text = strings.Replace(text, "?", literal(), 1)
			}
			return text
		}
		pushed, whole := s.fromDB("SELECT * FROM t"), s.read("t", "pushDownPredicate", "false")
		for range 300 {
			filter := condition()
			if random.IntN(3) == 0 {
				filter += pick(" AND | AND | OR ") + condition()
			}
			s.expectSame(pushed.FilterExpr(filter).SelectExpr("n"), whole.FilterExpr(filter).SelectExpr("n"), filter)
		}
	}, iskra.Setting("spark.sql.session.timeZone", "America/New_York"))
}

func TestColumnsFiltersAndLimitsReachTheDatabase(t *testing.T) {
	s := newSite(t, postgres)
	// Row 50,000 and the column bad fail wherever they are worked out.
	const query = "SELECT id, 'k' || id AS name, 1 / (id - 50000) AS late, 1 / (id - id) AS bad FROM generate_series(1, 60000) id"
	df := s.read("", "query", query).Drop("bad")
	s.Expect(df.FilterExpr("id < 3"), "{1, k1, 0} {2, k2, 0}")
	s.Expect(df.FilterExpr("name IN ('k7', 'k8')").SelectExpr("late"), "{0} {0}")
	s.Expect(df.Limit(1), "{1, k1, 0}")
	s.Expect(df.SelectExpr("count(*)"), "{60000}")
	s.ExpectFailure(s.read("", "query", query, "pushDownPredicate", "false").FilterExpr("id < 3").SelectExpr("late"),
		"FAILED_JDBC", "division by zero")
}

func TestPartitionsGiveEachRowOnce(t *testing.T) {
	eachDatabase(t, func(s *site) {
		df := s.Range(0, 30_000).SelectExpr("id", "nullif(id % 1000, 7) - 100 AS k",
			"date_add(DATE'2024-01-01', int(nullif(id % 90, 3))) AS day")
		s.Must(s.write(df, iskra.ErrorIfExists, "t"))
		for _, options := range [][]string{
			{"partitionColumn", "k", "lowerBound", "0", "upperBound", "500", "numPartitions", "7"},
			{"partitionColumn", "K", "lowerBound", "0", "upperBound", "3", "numPartitions", "40"},
			{"partitionColumn", "id", "lowerBound", "-9223372036854775808", "upperBound", "9223372036854775807", "numPartitions", "20"},
			{"partitionColumn", "day", "lowerBound", "2024-01-10", "upperBound", "2024-03-01", "numPartitions", "4"},
			{plan.PredicatesOption, `["k < 5 OR k IS NULL", "k >= 5 -- the rest"]`},
		} {
			read := s.read("t", options...)
			s.Expect(read.SelectExpr("count(*)", "count(DISTINCT id)", "sum(id)"), "{30000, 30000, 449985000}")
			s.Expect(read.FilterExpr("id IN (7, 9)").OrderBy(fn.Col("id")).SelectExpr("k"), "{null} {-91}")
			s.Expect(read.Limit(20_001).SelectExpr("count(*)"), "{20001}")
		}
		s.ExpectFailure(s.read("t", "partitionColumn", "id"), plan.IllegalArgument, "numPartitions")
	})
}

func TestAPoolOfOneConnectionIsEnough(t *testing.T) {
	eachDatabase(t, func(s *site) {
		s.db.SetMaxOpenConns(1)
		s.Must(s.Range(0, 50_000).Write().SaveToDB(s.Context(), s.db, "t"))
		df := s.fromDB("SELECT id FROM t;")
		s.Expect(df.JoinUsing(df.SelectExpr("id + 1 AS id"), iskra.Inner, "id").SelectExpr("count(*)"), "{49999}")
		s.Expect(df.Union(df).Limit(60_000).SelectExpr("count(*)"), "{60000}")
		s.Must(df.SelectExpr("id * 2 AS id").Write().Mode(iskra.Overwrite).SaveToDB(s.Context(), s.db, "t"))
		s.Expect(df.SelectExpr("max(id)"), "{99998}")
		s.Expect(df.FilterExpr("id % 2 = 0").Limit(1).SelectExpr("count(*)"), "{1}")
		if s.db.Stats().InUse != 0 {
			s.Error("a connection is still in use")
		}
	})
}

func TestAPoolWorksWithACluster(t *testing.T) {
	s := newSite(t, postgres, iskra.Remote(sparktest.Address(t)))
	s.Must(s.Range(0, 5000).Write().SaveToDB(t.Context(), s.db, "t"))
	s.Expect(s.fromDB("SELECT id FROM t WHERE id >= $1", 4000).SelectExpr("count(*)", "min(id)"), "{1000, 4000}")
}

func TestTablesAndViewsInSQL(t *testing.T) {
	eachDatabase(t, func(s *site) {
		s.exec("CREATE TABLE t (id bigint, name text)", "INSERT INTO t VALUES (1, 'a')")
		using := fmt.Sprintf("USING jdbc OPTIONS (url '%s', dbtable 't', user 'iskra', password '%s')", s.url, sessiontest.Secret)
		s.Query("CREATE TEMP VIEW v %s", using)
		s.Query("CREATE TABLE kept %s", using)
		s.Query("INSERT INTO v VALUES (2, 'b')")
		s.Query("INSERT INTO kept SELECT id + 2, name FROM v")
		s.Expect(s.Query("SELECT * FROM kept ORDER BY id"), "{1, a} {2, b} {3, a} {4, b}")
		s.Query("INSERT OVERWRITE kept SELECT max(id), 'c' FROM v")
		s.Query("DROP TABLE kept")
		s.Expect(s.Query("SELECT * FROM v"), "{4, c}")
		s.Query("CREATE TABLE made %s AS SELECT 5L AS id", strings.Replace(using, "'t'", "'u'", 1))
		s.Expect(s.read("u"), "{5}")
	})
}

func TestPasswordsDoNotShow(t *testing.T) {
	for _, kind := range []string{postgres, mysql} {
		s := newSite(t, kind)
		s.exec("CREATE TABLE t (id int)")
		inURL := s.url + "?password=" + sessiontest.Secret
		s.Query("CREATE TABLE kept USING jdbc OPTIONS (url '%s', dbtable 't', user 'iskra')", inURL)
		shown, err := s.read("t", "url", inURL).ExplainExtended(t.Context())
		s.Must(err)
		for _, statement := range []string{"DESCRIBE EXTENDED kept", "SHOW CREATE TABLE kept", "SHOW TBLPROPERTIES kept",
			"SHOW TABLE EXTENDED LIKE 'kept'", "EXPLAIN EXTENDED SELECT * FROM kept", "EXPLAIN ANALYZE SELECT * FROM kept",
			"EXPLAIN INSERT INTO kept VALUES (1)",
			"CREATE TABLE bad USING jdbc OPTIONS (url '" + inURL + "', dbtable 'none', user 'iskra')",
			"CREATE TABLE bad USING jdbc OPTIONS (password '" + sessiontest.Secret + "', ,"} {
			df, err := s.SQL(t.Context(), statement)
			rows, _ := s.Rows(df)
			shown += fmt.Sprintln(rows, err)
		}
		if strings.Contains(shown, sessiontest.Secret) {
			t.Errorf("the password shows in %s", shown)
		}
		s.ExpectFailure(s.read("t", "url", inURL+"-wrong"), "FAILED_JDBC.CONNECTION", "iskra")
		s.ExpectFailure(s.read("t", "url", inURL+"%"), plan.IllegalArgument, "password")
		s.ExpectFailure(s.read("t", "url", inURL+"&sslmode=none"), plan.IllegalArgument, "ssl")
		s.ExpectFailure(s.read("t", "url", strings.Replace(s.url, "//", "//iskra:"+sessiontest.Secret+"@", 1)),
			sparkerr.NotSupported, "user")
		s.ExpectFailure(s.read("none", "url", inURL), "FAILED_JDBC", "none")
	}
}

func TestWhatWouldBeIgnoredIsRefused(t *testing.T) {
	s := newSite(t, postgres)
	s.ExpectFailure(s.read("t", "keytab", "k"), sparkerr.NotSupported, "keytab")
	s.ExpectFailure(s.read("t", "url", "jdbc:oracle:thin:x"), sparkerr.NotSupported, "oracle")
	s.ExpectFailure(s.read("t", "query", "SELECT 1"), plan.IllegalArgument, "dbtable")
	s.ExpectFailure(s.read("", "query", "SELECT pg_sleep(60)::text", "queryTimeout", "1"), "FAILED_JDBC", "queryTimeout")
	s.Expect(s.read("w", "prepareQuery", "WITH w AS (SELECT current_setting('my.name'))", "sessionInitStatement", "SET my.name = 'x'"),
		"{x}")
}
