//go:build cgo

package lake_test

import (
	"errors"
	"strings"
	"sync"
	"testing"

	"github.com/iskra-data/iskra"
	"github.com/iskra-data/iskra/fn"
	"github.com/iskra-data/iskra/internal/connect/server"
	"github.com/iskra-data/iskra/internal/engine"
	"github.com/iskra-data/iskra/internal/engine/embedded"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/udf"
)

// eachLayout runs a test on each way in which rows are deleted. The design goes in a CREATE TABLE, before its query.
func eachLayout(t *testing.T, test func(s *site, design string)) {
	for name, design := range map[string]string{
		"delta": "", "delta partitioned": "PARTITIONED BY (k)",
		"delta with vectors": "PARTITIONED BY (k) TBLPROPERTIES ('delta.enableDeletionVectors' = 'true', " +
			"'delta.columnMapping.mode' = 'name')",
		"iceberg": "", "iceberg 3": "PARTITIONED BY (k, bucket(2, id)) TBLPROPERTIES ('format-version' = '3')",
	} {
		t.Run(name, func(t *testing.T) { test(localSite(t, strings.Fields(name)[0]), design) })
	}
}

func TestMergeAgreesWithAJoin(t *testing.T) {
	eachLayout(t, func(s *site, design string) {
		s.run("CREATE TEMP VIEW old AS SELECT id, id % 3 k, id * 2 v, named_struct('a', id, 'b', 'x') st FROM range(400000)",
			"CREATE TEMP VIEW src AS SELECT id * 7 id, id % 4 k, id v FROM range(30000, 70000)",
			"CREATE TABLE $t $using "+design+" AS SELECT * FROM old WHERE id < 250000",
			"INSERT INTO $t SELECT * FROM old WHERE id >= 250000")
		s.expect(`MERGE INTO $t t USING src s ON t.id = s.id
			WHEN MATCHED AND s.v % 5 = 0 THEN DELETE
			WHEN MATCHED AND s.v % 5 < 3 THEN UPDATE SET k = s.k, t.st.b = 'y', v = t.v + s.v
			WHEN NOT MATCHED AND s.v % 2 = 0 THEN INSERT (id, k) VALUES (s.id, s.k)
			WHEN NOT MATCHED BY SOURCE AND t.id < 10 THEN DELETE
			WHEN NOT MATCHED BY SOURCE AND t.id < 30 THEN UPDATE SET v = -1`, "22745, 10878, 5439, 6428")
		s.run(`CREATE TEMP VIEW merged AS SELECT nvl(t.id, s.id) id, if(t.id IS NULL OR s.v % 5 < 3, s.k, t.k) k,
			CASE WHEN s.v % 5 < 3 THEN t.v + s.v WHEN t.id < 30 THEN -1 ELSE t.v END v,
			if(t.id IS NOT NULL AND s.v % 5 < 3, named_struct('a', t.id, 'b', 'y'), t.st) st FROM old t FULL JOIN src s ON t.id = s.id
			WHERE CASE WHEN t.id IS NULL THEN s.v % 2 = 0 WHEN s.id IS NULL THEN t.id >= 10 ELSE s.v % 5 != 0 END`)
		s.expectSame("TABLE $t", "TABLE merged")
		s.run("UPDATE $t SET v = k, k = v % 2 WHERE id % 1000 = 1",
			"DELETE FROM $t WHERE v < 0 OR id IN (SELECT id + 1 FROM src)", "DELETE FROM $t WHERE k = 3")
		s.expectSame("TABLE $t", `SELECT * FROM (SELECT id, if(id % 1000 = 1, v % 2, k) k, if(id % 1000 = 1, k, v) v, st FROM merged)
			WHERE (v < 0 OR id IN (SELECT id + 1 FROM src) OR k = 3) IS NOT TRUE`)
	})
}

func TestOnlyFilesThatChangeAreReplaced(t *testing.T) {
	eachFormat(t, func(s *site) {
		s.run("CREATE TABLE $t $using AS SELECT id, 0 v FROM range(0, 100, 2)", "INSERT INTO $t SELECT id, 0 FROM range(1, 100, 2)")
		const fileOfTheEven = "SELECT input_file_name() FROM $t WHERE id = 0"
		before := s.value(fileOfTheEven)
		s.run("UPDATE $t SET v = 1 WHERE id = 51", "DELETE FROM $t WHERE id = 53",
			"MERGE INTO $t t USING range(54, 56) s ON t.id = s.id WHEN MATCHED AND s.id = 55 THEN UPDATE SET v = 2")
		s.expect(fileOfTheEven, before)
		version := s.version()
		s.expect("DELETE FROM $t WHERE id = 53", "0")
		if s.version() != version {
			s.Error("a statement that changes nothing has made a version")
		}
	})
}

func TestSeveralMatchesAreAnError(t *testing.T) {
	eachFormat(t, func(s *site) {
		s.run("CREATE TABLE $t $using AS SELECT id, 0 v FROM range(300000)")
		const merge = "MERGE INTO $t t USING (SELECT id FROM range(300000) UNION ALL SELECT 7) s ON t.id = s.id WHEN "
		s.expectFailure(merge+"MATCHED THEN UPDATE SET v = 1",
			s.either("DELTA_MULTIPLE_SOURCE_ROW_MATCHING_TARGET_ROW_IN_MERGE", "MERGE_CARDINALITY_VIOLATION"), "multiple source rows")
		s.expect("SELECT sum(v) FROM $t", "0")
		s.expect(merge+"NOT MATCHED THEN INSERT (id) VALUES (s.id)", "0, 0, 0, 0")
		s.expect(merge+"MATCHED THEN DELETE", "300000, 0, 300000, 0")
	})
}

func TestARandomSourceIsDrawnOnce(t *testing.T) {
	eachFormat(t, func(s *site) {
		s.run("CREATE TABLE $t $using AS SELECT id, 0 v FROM range(20000)",
			`MERGE INTO $t t USING (SELECT id, 1 v FROM range(20000) WHERE rand() < 0.5) s ON t.id = s.id
			WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT * WHEN NOT MATCHED BY SOURCE THEN UPDATE SET v = 2`,
			"UPDATE $t SET v = v + 10 WHERE rand() < 0.5")
		s.expect("SELECT count(*), count(DISTINCT id), min(v), max(v) FROM $t", "20000, 20000, 1, 12")
	})
}

func TestExpressionsNeverSeeDeletedRows(t *testing.T) {
	eachLayout(t, func(s *site, design string) {
		s.run("CREATE TABLE $t $using "+design+" AS SELECT id, id % 2 k, string(id) text FROM range(5000) UNION ALL SELECT -1, 0, 'x'",
			"DELETE FROM $t WHERE id IN (-1, 7)")
		s.expect("SELECT count(*) FROM $t WHERE int(text) < 10", "9")
		s.expect("SELECT count(*) FROM $t WHERE 10 DIV (id - 7) = 10", "1")
		picky := udf.Try1(func(id int64) (bool, error) {
			if id == 7 {
				return false, errors.New("the row is deleted")
			}
			return id == 8, nil
		})
		s.expectRows(s.sql("TABLE $t").Filter(picky.Call(fn.Col("id"))), "8, 0, 8")
	})
}

func mergeFromGo(s *site) {
	s.run("CREATE TABLE stock $using AS SELECT * FROM VALUES ('a', 1), ('b', 2), ('c', 3), ('d', 4) AS t(item, n)")
	source := s.sql("SELECT * FROM VALUES ('a', -1, 'x'), ('b', 5, 'y'), ('e', 6, 'z') AS t(item, n, note)")
	total := fn.Col("stock.n").Plus(source.Col("n"))
	s.must(source.As("s").MergeInto("stock", fn.Expr("stock.item = s.item")).
		WhenMatchedDelete(total.Eq(fn.Lit(0))).
		WhenMatchedUpdate(map[string]iskra.Column{"n": total}).
		WhenNotMatchedInsertAll().
		WhenNotMatchedBySourceDelete(fn.Expr("n > 3")).
		WithSchemaEvolution().Merge(s.Context()))
	s.expect("TABLE stock", "b, 7, null; c, 3, null; e, 6, z")
}

func TestMergeFromGo(t *testing.T) { eachFormat(t, mergeFromGo) }

// The server gets the messages that a cluster would.
func TestMergeFromGoOverSparkConnect(t *testing.T) {
	eachFormat(t, func(s *site) {
		root, err := embedded.Open(s.Context(), engine.Options{Settings: map[string]string{"spark.sql.warehouse.dir": s.TempDir()}})
		s.must(err)
		defer root.Close()
		running, err := server.Start(root, server.Options{})
		s.must(err)
		defer running.Close()
		s.Session, err = iskra.Open(s.Context(), iskra.Remote(running.URL()))
		s.must(err)
		defer s.Close()
		mergeFromGo(s)
	})
}

func TestOnlyAWholeTableChanges(t *testing.T) {
	eachFormat(t, func(s *site) {
		s.run("CREATE TABLE $t $using AS SELECT id FROM range(4)", "CREATE TEMP VIEW some AS SELECT * FROM $t WHERE id > 1",
			"CREATE TABLE plain USING parquet AS SELECT 1 id")
		s.run("CREATE TEMP VIEW past AS SELECT * FROM $t VERSION AS OF " + s.version())
		for _, target := range []string{"some", "plain", "past"} {
			s.expectFailure("DELETE FROM "+target, "UNSUPPORTED_FEATURE.TABLE_OPERATION", "Delta or Iceberg")
		}
		s.expect("TABLE $t", "0; 1; 2; 3")
	})
}

// TestALostRace has another session commit while a statement is reading its source.
func TestALostRace(t *testing.T) {
	const update = "UPDATE $t SET v = interrupt(v) WHERE k = 1"
	for _, c := range []struct{ ours, theirs, conflict, want string }{
		{"INSERT INTO $t SELECT 1, interrupt(4)", "DELETE FROM $t WHERE k = 1", "", "1, 5; 2, 0"},
		{update, "UPDATE $t SET v = 9 WHERE k = 2", "", "1, 1; 2, 9"},
		{update, "UPDATE $t SET v = 9 WHERE k = 1", "DELTA_CONCURRENT_APPEND", "1, 9; 2, 0"},
		{update, "DELETE FROM $t WHERE k = 1", "DELTA_CONCURRENT_DELETE_READ", "2, 0"},
		{update, "ALTER TABLE $t ADD COLUMNS (more INT)", "DELTA_METADATA_CHANGED", "1, 0, null; 2, 0, null"},
		{"MERGE INTO $t t USING (SELECT 3 k, interrupt(0) v) s ON t.k = s.k WHEN NOT MATCHED THEN INSERT *",
			"MERGE INTO $t t USING (SELECT 3 k, 7 v) s ON t.k = s.k WHEN NOT MATCHED THEN INSERT *",
			"DELTA_CONCURRENT_APPEND", "1, 0; 2, 0; 3, 7"},
	} {
		eachFormat(t, func(s *site) {
			s.run("CREATE TABLE $t (k INT, v INT) $using PARTITIONED BY (k)", "INSERT INTO $t VALUES (1, 0), (2, 0)")
			other := s.another()
			commit := sync.OnceValue(func() error {
				_, err := other.SQL(s.Context(), s.expand(c.theirs))
				return err
			})
			s.must(s.RegisterFunction(s.Context(), "interrupt", udf.Try1(func(v int32) (int32, error) { return v + 1, commit() })))
			if c.conflict == "" {
				s.run(c.ours)
			} else {
				s.expectFailure(c.ours, s.either(sparkerr.Condition(c.conflict), "ICEBERG_COMMIT_CONFLICT"), "try the operation again")
			}
			s.expect("TABLE $t", c.want)
		})
	}
}
