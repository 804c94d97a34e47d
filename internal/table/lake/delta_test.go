//go:build cgo

package lake_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/iskra-data/iskra"
	"github.com/iskra-data/iskra/sparkerr"
)

func (s *site) commitPath(version int) string {
	return filepath.Join(s.path, "_delta_log", fmt.Sprintf("%020d.json", version))
}

func TestDeltaRefusesWhatItCannotReadWhole(t *testing.T) {
	protocol := func(reader, writer string) func(*site) {
		return func(s *site) {
			s.must(os.WriteFile(s.commitPath(3), fmt.Appendf(nil, `{"protocol": {"minReaderVersion": 3, "minWriterVersion": 7, `+
				`"readerFeatures": [%s], "writerFeatures": [%s]}}`, reader, writer), 0o666))
		}
	}
	for name, c := range map[string]struct {
		damage    func(*site)
		statement string
		condition sparkerr.Condition
		mention   string
	}{
		"gap":          {func(s *site) { s.must(os.Remove(s.commitPath(1))) }, "TABLE $t", "DELTA_VERSIONS_NOT_CONTIGUOUS", ""},
		"no beginning": {func(s *site) { s.must(os.Remove(s.commitPath(0))) }, "TABLE $t", "DELTA_TRUNCATED_TRANSACTION_LOG", ""},
		"cut commit": {func(s *site) {
			s.must(os.Truncate(s.commitPath(2), 100))
		}, "TABLE $t", "FAILED_READ_FILE.NO_HINT", "00002.json"},
		"reader feature": {protocol(`"hologram"`, `"hologram"`), "TABLE $t", sparkerr.NotSupported, "hologram"},
		"catalog's own":  {protocol(`"catalogManaged"`, `"catalogManaged"`), "TABLE $t", sparkerr.NotSupported, "catalogManaged"},
		"writer feature": {protocol("", `"hologram"`), "INSERT INTO $t VALUES (4)", sparkerr.NotSupported, "hologram"},
	} {
		t.Run(name, func(t *testing.T) {
			s := localSite(t, "delta")
			s.run("CREATE TABLE $t $using AS SELECT 1 id", "INSERT INTO $t VALUES (2)", "INSERT INTO $t VALUES (3)")
			c.damage(s)
			s.Session = s.another()
			s.expectFailure(c.statement, c.condition, c.mention)
		})
	}
}

func TestDeltaCheckpointsStandForTheLog(t *testing.T) {
	s := localSite(t, "delta")
	s.run("CREATE TABLE $t $using PARTITIONED BY (k) TBLPROPERTIES ('delta.enableDeletionVectors' = 'true') AS SELECT id, " +
		"id % 2 k FROM range(100)")
	once := func(version int) {
		s.must(s.sql("SELECT -1L id, CAST(NULL AS LONG) k").Write().Format("delta").Mode(iskra.Append).
			Option("txnAppId", "nightly").Option("txnVersion", fmt.Sprint(version)).Save(s.Context(), s.path))
	}
	once(1)
	once(1)
	for id := range 10 {
		s.run(fmt.Sprint("DELETE FROM $t WHERE id = ", id))
	}
	for version := range 10 {
		s.must(os.Remove(s.commitPath(version)))
	}
	s.must(os.WriteFile(filepath.Join(s.path, "_delta_log", "_last_checkpoint"), []byte("{"), 0o666))
	s.Session = s.another()
	once(1)
	s.expect("SELECT k, count(*), min(id) FROM $t GROUP BY k", "0, 45, 10; 1, 45, 11; null, 1, -1")
	once(2)
	s.expect("SELECT count(*) FROM $t WHERE id < 0", "2")
}

func TestDeltaChangeFeed(t *testing.T) {
	for _, vectors := range []string{"false", "true"} {
		s := localSite(t, "delta")
		s.run("CREATE TABLE $t $using PARTITIONED BY (k) TBLPROPERTIES ('delta.enableChangeDataFeed' = 'true', "+
			"'delta.enableDeletionVectors' = '"+
			vectors+"') AS SELECT int(id) id, int(id DIV 3) k FROM range(4)", "CREATE TABLE named $using LOCATION '$path'",
			"MERGE INTO $t t USING VALUES (0), (1), (9) s(id) ON t.id = s.id WHEN MATCHED AND t.id = 0 THEN DELETE "+
				"WHEN MATCHED THEN UPDATE SET k = 5 WHEN NOT MATCHED THEN INSERT (id, k) VALUES (s.id, 9)",
			"DELETE FROM $t WHERE k = 1", "OPTIMIZE $t")
		s.expect("SELECT _commit_version, _change_type, id, k FROM table_changes('named', 1)",
			"1, delete, 0, 0; 1, insert, 9, 9; 1, update_postimage, 1, 5; 1, update_preimage, 1, 0; 2, delete, 3, 1")
		s.expect("SELECT count(*) FROM table_changes('named', 0, 0) WHERE _change_type = 'insert'", "4")
	}
}

func TestDeltaConstraintsAndGeneratedColumns(t *testing.T) {
	s := localSite(t, "delta")
	s.run(`CREATE TABLE $t (n BIGINT GENERATED ALWAYS AS IDENTITY (START WITH 10 INCREMENT BY 5), at TIMESTAMP,
		day DATE GENERATED ALWAYS AS (CAST(at AS DATE))) $using PARTITIONED BY (day)`,
		"INSERT INTO $t (at) VALUES ('2024-01-01 10:00')", "INSERT INTO $t (at) VALUES ('2024-01-02 10:00')",
		"ALTER TABLE $t ADD CONSTRAINT recent CHECK (year(at) > 2000)", "UPDATE $t SET at = '2025-05-05' WHERE n = 15")
	s.expectFailure("INSERT INTO $t (at) VALUES ('1999-01-01')", "DELTA_VIOLATE_CONSTRAINT_WITH_VALUES", "recent")
	s.expectFailure("UPDATE $t SET at = NULL", "DELTA_VIOLATE_CONSTRAINT_WITH_VALUES", "recent")
	s.expectFailure("INSERT INTO $t (at, day) VALUES ('2024-01-01', '2024-01-02')", "DELTA_VIOLATE_CONSTRAINT_WITH_VALUES", "Generated")
	s.expectFailure("ALTER TABLE $t ADD CONSTRAINT small CHECK (n < 12)", "DELTA_NEW_CHECK_CONSTRAINT_VIOLATION", "1 rows")
	s.run("ALTER TABLE $t SET TBLPROPERTIES ('delta.appendOnly' = 'true')")
	s.expectFailure("DELETE FROM $t", "DELTA_CANNOT_MODIFY_APPEND_ONLY", "")
	s.expect("SELECT n, day FROM $t", "10, 2024-01-01; 15, 2025-05-05")
}

func TestDeltaDefaultsAndLengths(t *testing.T) {
	s := localSite(t, "delta")
	s.run("CREATE TABLE $t (id INT, code CHAR(3) DEFAULT 'a', note VARCHAR(2)) $using", "INSERT INTO $t (id) VALUES (1), (2)",
		"ALTER TABLE $t ALTER COLUMN code SET DEFAULT 'b'", "INSERT INTO $t VALUES (3, DEFAULT, 'x   ')",
		"UPDATE $t SET code = DEFAULT WHERE id = 2")
	s.expectFailure("INSERT INTO $t (code) VALUES ('long')", "EXCEED_LIMIT_LENGTH", "3")
	s.expectFailure("UPDATE $t SET note = 'long'", "EXCEED_LIMIT_LENGTH", "2")
	s.expect("SELECT id, length(code), code = 'b', length(note) FROM $t", "1, 3, false, null; 2, 3, true, null; 3, 3, true, 2")
}

func TestDeltaRestoreOptimizeAndVacuum(t *testing.T) {
	s := localSite(t, "delta")
	s.run("CREATE TABLE $t $using AS SELECT 1 id", "INSERT INTO $t VALUES (2)", "DELETE FROM $t WHERE id = 1",
		"RESTORE TABLE $t TO VERSION AS OF 1", "OPTIMIZE $t ZORDER BY (id)", "VACUUM $t")
	s.expect("SELECT version, operation FROM "+s.history()+" WHERE version < 5",
		"0, CREATE TABLE AS SELECT; 1, WRITE; 2, DELETE; 3, RESTORE; 4, OPTIMIZE")
	s.expectRows(s.sql("DESCRIBE DETAIL $t").SelectExpr("format", "numFiles"), "delta, 1")
	s.expect("SELECT * FROM $t VERSION AS OF 2", "2")
	s.expectFailure("VACUUM $t RETAIN 0 HOURS", "_ILLEGAL_ARGUMENT", "168 hours")
	s.run("SET spark.databricks.delta.retentionDurationCheck.enabled = false", "VACUUM $t RETAIN 0 HOURS DRY RUN")
	before := len(s.files("*.parquet"))
	s.run("VACUUM $t RETAIN 0 HOURS")
	if after := len(s.files("*.parquet")); before != 3 || after != 1 {
		t.Errorf("VACUUM left %d of %d files, want 1 of 3", after, before)
	}
	s.expect("TABLE $t", "1; 2")
	s.expectFailure("SELECT * FROM $t VERSION AS OF 2", "FAILED_READ_FILE.FILE_NOT_EXIST", "VACUUM")
	s.expectFailure("RESTORE TABLE $t TO VERSION AS OF 0", "FAILED_READ_FILE.FILE_NOT_EXIST", "Cannot restore")
}

func TestConvertToDelta(t *testing.T) {
	s := localSite(t, "delta")
	s.must(s.sql("SELECT id, string(id % 2) k FROM range(4)").Write().PartitionBy("k").Parquet(s.Context(), s.path))
	s.run("CONVERT TO DELTA parquet.`$path` PARTITIONED BY (k STRING)", "DELETE FROM $t WHERE id = 3")
	s.expect("TABLE $t", "0, 0; 1, 1; 2, 0")
}
