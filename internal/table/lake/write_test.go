//go:build cgo

package lake_test

import (
	"os"
	"strings"
	"testing"

	"github.com/iskra-data/iskra"
	"github.com/iskra-data/iskra/sparkerr"
)

// everyType has enough rows for several threads and row groups.
const everyType = `SELECT id, int(id % 5) k, if(id % 7 = 0, NULL, concat('é', id)) s, id % 2 = 0 b, float(id / 4) f,
	if(id = 9, double('NaN'), id / 3) d, CAST(id / 100 AS DECIMAL(9, 2)) small, CAST(id * 1e20 AS DECIMAL(38, 3)) wide,
	date_add(DATE'1500-01-01', int(id)) day, timestamp_micros(id * 1000001 - 5000000) ts, CAST(timestamp_micros(id) AS TIMESTAMP_NTZ) ntz,
	binary(string(id)) bin, array(id, NULL) list, map(string(id), array(named_struct('x', id))) entries,
	if(id % 3 = 0, NULL, named_struct('a', id, 'deep', named_struct('z', string(id)))) st FROM range(260000)`

func TestEveryTypeComesBack(t *testing.T) {
	eachFormat(t, func(s *site) {
		s.run("CREATE TEMP VIEW src AS "+everyType, "CREATE TABLE $t $using PARTITIONED BY (b) AS TABLE src")
		for _, query := range []string{"SELECT * FROM $t", "SELECT st.deep, st.a FROM $t WHERE id < 10",
			"SELECT id FROM $t WHERE d > 1e9", "SELECT id FROM $t WHERE s >= 'é99998' OR s IS NULL",
			"SELECT id FROM $t WHERE small = 2599.99",
			"SELECT id FROM $t WHERE ts = timestamp_micros(-5000000)", "SELECT id FROM $t WHERE day < DATE'1500-01-03' AND b",
			"SELECT id FROM $t WHERE f = 0", "SELECT id FROM $t WHERE wide > 2599989e19"} {
			s.expectSame(query, strings.ReplaceAll(query, "$t", "src"))
		}
		s.expectSame("SELECT * FROM '$path'", "TABLE src")
	})
}

func TestPartitionValuesComeBack(t *testing.T) {
	eachFormat(t, func(s *site) {
		s.run(`CREATE TEMP VIEW src AS SELECT * FROM VALUES
			(1, 'a/b c%20=é#?', DATE'0001-01-01', TIMESTAMP'1969-12-31 23:59:59.999999', -1.50, true, 1e-300), (2, NULL, NULL, NULL, NULL, NULL, NULL),
			(3, repeat('..', 300), DATE'9999-12-31', TIMESTAMP'2024-03-10 02:30:00', 0.01, false, double('NaN')) AS t(id, s, d, ts, n, b, f)`,
			"CREATE TABLE $t $using PARTITIONED BY (s, d, ts, n, b, f) AS TABLE src",
			"UPDATE $t SET id = -id", "SET TIME ZONE 'America/New_York'")
		s.expectSame("SELECT -id id, s, d, unix_micros(ts) ts, n, b, f FROM $t",
			"SELECT id, s, d, CASE id WHEN 1 THEN -1 WHEN 3 THEN 1710037800000000 END ts, n, b, f FROM src")
	})
}

func TestFilesAreSkipped(t *testing.T) {
	eachFormat(t, func(s *site) {
		s.run("CREATE TABLE $t $using PARTITIONED BY (k) AS SELECT id, id % 2 k FROM range(10)", "INSERT INTO $t VALUES (100, 0), (101, 1)")
		for _, path := range strings.Split(s.value("SELECT DISTINCT input_file_name() FROM $t WHERE id != 100"), "; ") {
			s.must(os.Remove(strings.TrimPrefix(path, "file://")))
		}
		s.expect("SELECT id FROM $t WHERE k = 0 AND id > 50", "100")
		s.expectFailure("SELECT sum(id) FROM $t", "FAILED_READ_FILE.FILE_NOT_EXIST", "This version of the table has the file")
	})
}

func TestOverwrites(t *testing.T) {
	eachFormat(t, func(s *site) {
		overwrite := func(rows, option, value string) error {
			return s.sql("SELECT * FROM VALUES "+rows+" AS t(id, k)").Write().Format(s.format).Mode(iskra.Overwrite).
				Option(option, value).Save(s.Context(), s.path)
		}
		s.run("CREATE TABLE $t (id INT, k STRING) $using PARTITIONED BY (k)",
			"INSERT INTO $t VALUES (1, 'a'), (2, 'b'), (3, 'b'), (4, NULL)")
		first := s.version()
		s.must(overwrite("(5, 'a')", "replaceWhere", "k = 'a'"))
		s.must(overwrite("(2, 'c')", "replaceWhere", "id <= 2"))
		s.expect("TABLE $t", "2, c; 3, b; 4, null; 5, a")
		s.expectError(overwrite("(9, 'z')", "replaceWhere", "k = 'a'"),
			s.either("DELTA_REPLACE_WHERE_MISMATCH", "INVALID_OPTIONS"), "(k = a)")
		s.expectError(overwrite("(9, 'z')", "replaceWere", "k = 'a'"), "INVALID_OPTIONS", "replacewere")
		s.must(overwrite("(6, 'b'), (7, NULL)", "partitionOverwriteMode", "dynamic"))
		s.run("INSERT OVERWRITE $t PARTITION (k = 'c') VALUES (8)")
		s.expect("TABLE $t", "5, a; 6, b; 7, null; 8, c")
		s.run("INSERT OVERWRITE $t SELECT id + 1, k FROM $t WHERE k = 'a'")
		s.expect("TABLE $t", "6, a")
		s.run("CREATE OR REPLACE TABLE $t $using AS SELECT 'x' id, 1.5 other")
		s.expect("TABLE $t", "x, 1.5")
		s.expect("SELECT * FROM $t VERSION AS OF "+first, "1, a; 2, b; 3, b; 4, null")
		s.run("TRUNCATE TABLE $t")
		s.expect("TABLE $t", "")
	})
}

func TestSchemaIsCheckedAndEvolves(t *testing.T) {
	eachFormat(t, func(s *site) {
		s.run("CREATE TABLE $t (id INT NOT NULL, st STRUCT<a: INT>) $using", "INSERT INTO $t VALUES (1, struct(1))")
		old := s.Load(s.path)
		s.expectRows(old, "1, {1}")
		wider := s.sql("SELECT named_struct('b', 'x', 'a', 2) st, 2 ID, array(1) more").Write().Format(s.format).Mode(iskra.Append)
		s.expectError(wider.Save(s.Context(), s.path),
			s.either("DELTA_METADATA_MISMATCH", "INCOMPATIBLE_DATA_FOR_TABLE.EXTRA_COLUMNS"), "more")
		s.must(wider.Option("mergeSchema", "true").Save(s.Context(), s.path))
		s.expect("TABLE $t", "1, {1, null}, null; 2, {2, x}, [1]")
		s.expectRows(old, "1, {1}; 2, {2}")
		s.expectFailure("INSERT INTO $t (id) VALUES (3), (NULL)",
			s.either("DELTA_NOT_NULL_CONSTRAINT_VIOLATED", "NOT_NULL_ASSERT_VIOLATION"), "id")
		if s.format == "delta" {
			s.run("ALTER TABLE $t SET TBLPROPERTIES ('delta.columnMapping.mode' = 'name', 'delta.enableTypeWidening' = 'true')")
		}
		s.run("ALTER TABLE $t RENAME COLUMN id TO key", "ALTER TABLE $t DROP COLUMN more",
			"ALTER TABLE $t ADD COLUMNS (more STRING, id INT)",
			"ALTER TABLE $t ALTER COLUMN key TYPE BIGINT", "INSERT INTO $t VALUES (5000000000, NULL, 'm', 7)")
		s.expect("SELECT key, more, id FROM $t WHERE key > 1", "2, null, null; 5000000000, m, 7")
		_, err := s.text(old)
		s.expectError(err, s.either("DELTA_SCHEMA_CHANGE_SINCE_ANALYSIS", "INCOMPATIBLE_TABLE_CHANGE_AFTER_ANALYSIS"),
			"Read the table again")
	})
}

func TestAFailedWriteLeavesNothing(t *testing.T) {
	eachFormat(t, func(s *site) {
		const failing = "SELECT 1 DIV (id - 200000) id FROM range(300000)"
		s.expectFailure("CREATE TABLE $t $using AS "+failing, "DIVIDE_BY_ZERO", "")
		s.expectFailure("TABLE $t", s.either("DELTA_MISSING_DELTA_TABLE", "PATH_NOT_FOUND"), "")
		s.run("CREATE TABLE $t $using AS SELECT 1L id")
		s.expectFailure("CREATE OR REPLACE TABLE $t $using AS "+failing, "DIVIDE_BY_ZERO", "")
		s.expect("TABLE $t", "1")
	})
}

func TestLargeWritesAreCutIntoFiles(t *testing.T) {
	eachFormat(t, func(s *site) {
		const rows = "SELECT id, id % 2 k, named_struct('h', sha(string(id))) st FROM range(600000)"
		s.run("CREATE TABLE $t $using PARTITIONED BY (k) TBLPROPERTIES " +
			"('delta.targetFileSize' = '1000000', 'write.target-file-size-bytes' = '1000000', 'delta.columnMapping.mode' = 'id') AS " +
			rows)
		s.expectSame("TABLE $t", rows)
		s.expect("SELECT count(DISTINCT input_file_name()) > 2 FROM $t", "true")
	})
}

func TestTimeTravelByTime(t *testing.T) {
	eachFormat(t, func(s *site) {
		s.run("CREATE TABLE $t $using AS SELECT 1 id", "INSERT INTO $t VALUES (2)")
		first := "SELECT min(made_current_at) FROM iceberg.`$path#history`"
		if s.format == "delta" {
			first = "SELECT min(timestamp) FROM " + s.history()
		}
		s.expect("SELECT * FROM $t TIMESTAMP AS OF '"+s.value(first)+"'", "1")
		s.expectFailure("SELECT * FROM $t TIMESTAMP AS OF '2001-01-01'",
			s.either("DELTA_TIMESTAMP_EARLIER_THAN_COMMIT_RETENTION", "_ILLEGAL_ARGUMENT"), "2001-01-01")
		s.expectFailure("SELECT * FROM $t VERSION AS OF 77", s.either("DELTA_VERSION_NOT_FOUND", "_ILLEGAL_ARGUMENT"), "77")
	})
}

func TestWriterOfTheCatalogsTables(t *testing.T) {
	eachFormat(t, func(s *site) {
		s.must(s.Range(0, 2).Write().Format(s.format).SaveAsTable(s.Context(), "numbers"))
		s.must(s.Range(2, 3).Write().Format(s.format).Mode(iskra.Append).SaveAsTable(s.Context(), "numbers"))
		s.must(s.Range(3, 4).Write().InsertInto(s.Context(), "numbers"))
		s.expect("TABLE numbers", "0; 1; 2; 3")
		s.expectError(s.Range(0, 1).Write().Format(s.format).SaveAsTable(s.Context(), "numbers"), "TABLE_OR_VIEW_ALREADY_EXISTS", "numbers")
		s.run("DROP TABLE numbers", "CREATE TABLE numbers (a INT) $using")
		s.expect("TABLE numbers", "")
		s.expectFailure("CREATE TABLE b (a INT) $using CLUSTERED BY (a) INTO 2 BUCKETS", sparkerr.NotSupported, "CLUSTERED BY")
	})
}
