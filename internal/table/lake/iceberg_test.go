//go:build cgo

package lake_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/iceberg-go"
	iceio "github.com/apache/iceberg-go/io"
	ice "github.com/apache/iceberg-go/table"

	"github.com/iskra-data/iskra/sparkerr"
)

func (s *site) metadataPath(next int) string {
	return filepath.Join(s.path, "metadata", fmt.Sprintf("v%d.metadata.json", len(s.files("metadata/v*.metadata.json"))+next))
}

// byLibrary has iceberg-go's own writer make a commit, of a kind that iskra only reads.
func (s *site) byLibrary(change func(*ice.Transaction) error) {
	s.Helper()
	table, err := ice.NewFromLocation(s.Context(), ice.Identifier{"t"}, s.metadataPath(0),
		func(context.Context) (iceio.IO, error) { return iceio.LocalFS{}, nil }, nil)
	s.must(err)
	txn := table.NewTransaction()
	s.must(change(txn))
	staged, err := txn.StagedTable()
	s.must(err)
	text, err := json.Marshal(staged.Metadata())
	s.must(err)
	s.must(os.WriteFile(s.metadataPath(1), text, 0o666))
}

func (s *site) editMetadata(pattern, replacement string) {
	text, err := os.ReadFile(s.metadataPath(0))
	s.must(err)
	s.must(os.WriteFile(s.metadataPath(1), regexp.MustCompile(pattern).ReplaceAll(text, []byte(replacement)), 0o666))
}

func TestIcebergPositionDeletesAndVectors(t *testing.T) {
	for _, version := range []string{"2", "3"} {
		t.Run(version, func(t *testing.T) {
			s := localSite(t, "iceberg")
			s.run("CREATE TEMP VIEW src AS SELECT id, id % 2 k, id % 1000 v FROM range(500000)",
				"CREATE TABLE $t $using PARTITIONED BY (k) "+
					"TBLPROPERTIES ('write.delete.mode' = 'merge-on-read', 'format-version' = '"+version+"') AS TABLE src")
			for _, v := range []int64{3, 4, 5} {
				s.byLibrary(func(txn *ice.Transaction) error {
					return txn.Delete(s.Context(), iceberg.EqualTo(iceberg.Reference("v"), v), nil)
				})
			}
			s.expect("SELECT summary['total-position-deletes'] FROM iceberg.`$path#snapshots` WHERE snapshot_id = "+s.version(), "1500")
			s.expectSame("TABLE $t", "SELECT * FROM src WHERE v NOT IN (3, 4, 5)")
			s.expect("SELECT count(*) FROM $t", "498500")
			s.run("DELETE FROM $t WHERE v = 7")
			s.expectSame("TABLE $t", "SELECT * FROM src WHERE v NOT IN (3, 4, 5, 7)")
		})
	}
}

func TestIcebergEqualityDeletes(t *testing.T) {
	s := localSite(t, "iceberg")
	remove := func(id int, field arrow.Field, rows string) {
		field.Metadata, field.Nullable = arrow.MetadataFrom(map[string]string{"PARQUET:field_id": fmt.Sprint(id)}), true
		batch, _, err := array.RecordFromJSON(memory.DefaultAllocator, arrow.NewSchema([]arrow.Field{field}, nil), strings.NewReader(rows))
		s.must(err)
		s.byLibrary(func(txn *ice.Transaction) error {
			files, err := txn.WriteEqualityDeletes(s.Context(), []int{id}, func(yield func(arrow.RecordBatch, error) bool) {
				yield(batch, nil)
			})
			s.must(err)
			return txn.NewRowDelta(nil).AddDeletes(files...).Commit(s.Context())
		})
	}
	s.run("CREATE TABLE $t $using AS SELECT int(id) id, if(id = 2, NULL, string(id)) name FROM range(300000)")
	remove(1, arrow.Field{Name: "id", Type: arrow.PrimitiveTypes.Int32}, `[{"id": 1}, {"id": 299999}]`)
	s.run("INSERT INTO $t VALUES (1, 'back'), (-1, NULL)")
	remove(2, arrow.Field{Name: "name", Type: arrow.BinaryTypes.String}, `[{"name": null}, {"name": "3"}]`)
	s.run("INSERT INTO $t VALUES (-2, NULL)")
	const ends = " FROM $t WHERE id < 5 OR id > 299997"
	s.expect("SELECT *"+ends, "-2, null; 0, 0; 1, back; 299998, 299998; 4, 4")
	s.run("ALTER TABLE $t DROP COLUMN name", "ALTER TABLE $t ALTER COLUMN id TYPE BIGINT", "DELETE FROM $t WHERE id = -2")
	s.expect("SELECT *"+ends, "0; 1; 299998; 4")
	s.run("DELETE FROM $t WHERE id = 4")
	s.expect("SELECT count(*) FROM $t", "299996")
}

// The values are the examples in Iceberg's specification.
func TestIcebergPartitionTransforms(t *testing.T) {
	s := localSite(t, "iceberg")
	s.run(`CREATE TABLE $t $using PARTITIONED BY (bucket(2147483647, n), bucket(2147483647, s), truncate(3, s), truncate(10, i),
		truncate(50, d), years(day), hours(at), bucket(2147483647, st.x))
		AS SELECT 34L n, 'iceberg' s, -1 i, 10.65 d, DATE'1969-12-31' day, TIMESTAMP'1970-01-01 05:59:00' at, named_struct('x', 34) st`)
	s.expect("SELECT regexp_replace(input_file_name(), '.*/data/|/part-.*|[^/=]*=', '') FROM $t",
		"2017239379/1210000089/ice/-10/10.50/-1/5/2017239379")
	s.run("SET spark.sql.sources.partitionOverwriteMode = dynamic",
		"INSERT OVERWRITE $t SELECT n, s, i - 1, d, day, at, st FROM $t", "INSERT OVERWRITE $t SELECT n, s, 5, d, day, at, NULL FROM $t")
	s.expect("SELECT i FROM $t", "-2; 5")
}

func TestIcebergPartitioningEvolves(t *testing.T) {
	s := localSite(t, "iceberg")
	s.run("CREATE TABLE $t $using PARTITIONED BY (a) AS SELECT 1 id, 'x' a, 'p' b UNION ALL SELECT 2, NULL, 'q'")
	s.byLibrary(func(txn *ice.Transaction) error {
		return txn.UpdateSpec(true).RemoveField("a").AddIdentity("b").Commit()
	})
	s.run("INSERT INTO $t VALUES (3, 'x', NULL), (4, 'y', 'q'), (5, NULL, 'p')")
	s.expect("SELECT id FROM $t WHERE a = 'x'", "1; 3")
	s.run("DELETE FROM $t WHERE b = 'q'", "UPDATE $t SET id = -id WHERE a = 'x'")
	s.expect("TABLE $t", "-1, x, p; -3, x, null; 5, null, p")
}

func TestIcebergDefaultValues(t *testing.T) {
	s := localSite(t, "iceberg")
	s.run("CREATE TABLE $t $using TBLPROPERTIES ('format-version' = '3') AS SELECT 1 id", "ALTER TABLE $t ADD COLUMNS (d DATE, n BIGINT)")
	s.editMetadata(`"name":"d"`, `$0,"initial-default":"2020-02-03","write-default":"2021-01-01"`)
	s.run("INSERT INTO $t (id) VALUES (2)", "INSERT INTO $t VALUES (3, NULL, NULL)")
	s.expect("SELECT id, d FROM $t WHERE d IS NOT NULL", "1, 2020-02-03; 2, 2021-01-01")
	s.editMetadata(`"name":"n"`, `$0,"initial-default":9007199254740993`)
	s.expect("SELECT n FROM $t WHERE id = 1", "9007199254740993")
	s.expectFailure("INSERT INTO $t (id) VALUES (4)", sparkerr.NotSupported, "default value")
}

func TestIcebergRefusesWhatItCannotReadWhole(t *testing.T) {
	s := localSite(t, "iceberg")
	s.run("CREATE TABLE $t $using AS SELECT 1L id")
	s.expectFailure("INSERT INTO iceberg.`$path/metadata/v1.metadata.json` VALUES (2)", sparkerr.NotSupported, "metadata file")
	s.expectFailure("SELECT * FROM $t WITH ('start-snapshot-id' = 1)", sparkerr.NotSupported, "start-snapshot-id")
	s.must(os.Remove(s.files("metadata/*-m*.avro")[0]))
	s.Session = s.another()
	s.expectFailure("TABLE $t", "FAILED_READ_FILE.FILE_NOT_EXIST", ".avro")
	s.editMetadata(`"type":"long"`, `"type":"time"`)
	s.expectFailure("TABLE $t", sparkerr.NotSupported, "the type time")
	s.editMetadata(`"format-version":2`, `"format-version":9`)
	s.expectFailure("TABLE $t", "FAILED_READ_FILE.NO_HINT", "version")
	for i, path := range s.files("metadata/v*") {
		s.must(os.Rename(path, filepath.Join(s.path, "metadata", fmt.Sprintf("0000%d-x.metadata.json", i))))
	}
	s.expectFailure("TABLE $t", sparkerr.NotSupported, "only its catalog knows")
}

func TestIcebergCatalogs(t *testing.T) {
	for name, open := range map[string]func(*testing.T) *site{"rest": restSite, "hadoop": func(t *testing.T) *site {
		const key = "spark.sql.catalog.lake"
		s := openSite(t, "iceberg", "lake.db.t", map[string]string{key: "org.apache.iceberg.spark.SparkCatalog",
			key + ".type": "hadoop", key + ".warehouse": t.TempDir()})
		s.table = s.path
		s.run("CREATE NAMESPACE lake.db")
		return s
	}} {
		t.Run(name, func(t *testing.T) {
			s := open(t)
			namespace := strings.TrimSuffix(s.table, ".t")
			s.expectFailure("CREATE TABLE $t AS SELECT 1 DIV (id - 200000) id FROM range(300000)", "DIVIDE_BY_ZERO", "")
			s.expectFailure("TABLE $t", "TABLE_OR_VIEW_NOT_FOUND", "`t`")
			s.run("CREATE TABLE $t COMMENT 'kept' AS SELECT 1 id", "USE "+namespace, "INSERT INTO t VALUES (2)")
			first := s.version()
			s.expectFailure("CREATE TABLE t (a INT)", "TABLE_OR_VIEW_ALREADY_EXISTS", "")
			s.run("CREATE OR REPLACE TABLE t PARTITIONED BY (k) AS SELECT 3 id, 'a' k",
				"ALTER TABLE t ADD COLUMNS (v INT)", "UPDATE t SET v = 4")
			s.expectRows(s.another().Read().Format("iceberg").Load(s.table), "3, a, 4")
			s.expect("SELECT * FROM t VERSION AS OF "+first, "1; 2")
			s.expectRows(s.sql("SHOW TABLES").SelectExpr("tableName"), "t")
			s.expectFailure("DROP NAMESPACE "+namespace, "SCHEMA_NOT_EMPTY", "")
			s.run("DROP TABLE t", "DROP TABLE IF EXISTS t", "USE spark_catalog", "DROP NAMESPACE "+namespace)
			s.expectFailure("TABLE $t", "TABLE_OR_VIEW_NOT_FOUND", "`t`")
		})
	}
}
