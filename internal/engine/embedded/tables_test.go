//go:build cgo

package embedded

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/iskra-data/iskra/internal/conf"
	"github.com/iskra-data/iskra/internal/engine"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/sparkerr"
)

// runScript runs a statement on each line. After => comes the condition of its error, or its rows.
func runScript(t *testing.T, warehouse, script string) {
	t.Helper()
	e, err := Open(t.Context(), engine.Options{Settings: map[string]string{conf.Warehouse.Key: warehouse}})
	if err != nil {
		t.Fatal(err)
	}
	defer func() {
		if err := e.Close(); err != nil {
			t.Error(err)
		}
	}()
	for line := range strings.Lines(strings.TrimSpace(script)) {
		statement, want, _ := strings.Cut(strings.TrimSpace(line), " => ")
		got, err := rowsOf(t, e, statement)
		if failure, ok := errors.AsType[*sparkerr.Error](err); ok {
			got = string(failure.Condition)
		}
		if got != want || err != nil && want == "" {
			t.Errorf("%s: got %s, want %s (%v)", statement, got, want, err)
		}
	}
}

func rowsOf(t *testing.T, e engine.Engine, statement string) (text string, err error) {
	rel, err := e.Execute(t.Context(), &plan.SQL{Text: statement})
	if err != nil {
		return "", err
	}
	stream, err := e.Query(t.Context(), rel)
	if err != nil {
		return "", err
	}
	defer stream.Close()
	for {
		batch, err := stream.Next()
		if batch == nil {
			return text, err
		}
		for i := range batch.Len {
			var row []any
			for _, column := range batch.Columns {
				row = append(row, column.Get(i))
			}
			text += fmt.Sprint(row)
		}
	}
}

// The answers are Spark 4.1.2's.
func TestCatalogStatements(t *testing.T) {
	warehouse := t.TempDir()
	runScript(t, warehouse, `
		CREATE DATABASE shop
		CREATE DATABASE shop => SCHEMA_ALREADY_EXISTS
		USE nosuch => SCHEMA_NOT_FOUND
		USE shop
		CREATE TABLE t (p string, a int NOT NULL COMMENT 'the a', b string) USING parquet PARTITIONED BY (p)
		CREATE TABLE t (a int) => TABLE_OR_VIEW_ALREADY_EXISTS
		CREATE TABLE nosuch.t (a int) => SCHEMA_NOT_FOUND
		CREATE TABLE `+"`a-b`"+` (a int) => INVALID_SCHEMA_OR_RELATION_NAME
		INSERT INTO t VALUES (1, 'x', '007'), (2, 'y', 'b'), (NULL, 'x', 'n')
		INSERT INTO t VALUES ('1', 'x', 'n') => INCOMPATIBLE_DATA_FOR_TABLE.CANNOT_SAFELY_CAST
		INSERT INTO t VALUES (3000000000, 'x', 'n') => CAST_OVERFLOW_IN_TABLE_INSERT
		INSERT INTO t PARTITION (p='c') VALUES (3, 4)
		INSERT INTO t (a, p) VALUES (5, 'c')
		INSERT INTO t BY NAME SELECT 'q' p, 6 a
		INSERT OVERWRITE t PARTITION (p='b') VALUES (7, 'z')
		SELECT * FROM t ORDER BY a => [<nil> x n][1 x 007][3 4 c][5 <nil> c][6 <nil> q][7 z b]
		SHOW PARTITIONS t => [p=007][p=b][p=c][p=n][p=q]
		CREATE VIEW v AS SELECT a FROM t
		CREATE TEMP VIEW tv AS SELECT 1 a
		CREATE VIEW v2 AS SELECT * FROM tv => INVALID_TEMP_OBJ_REFERENCE
		INSERT INTO v VALUES (1) => EXPECT_TABLE_NOT_VIEW.NO_ALTERNATIVE
		SHOW TABLES => [shop t false][shop v false][ tv true]
		DROP TABLE v => WRONG_COMMAND_FOR_OBJECT_TYPE
		DROP DATABASE shop => SCHEMA_NOT_EMPTY
		DROP DATABASE shop CASCADE
		SELECT current_database() => [shop]`)
	if left, err := os.ReadDir(warehouse); err != nil || len(left) > 0 {
		t.Errorf("the warehouse holds %v, %v", left, err)
	}
}

func TestViewsAndCachesFollowTheirTable(t *testing.T) {
	runScript(t, t.TempDir(), `
		CREATE TABLE t (n int)
		CREATE VIEW v AS SELECT sum(n) s FROM t
		CREATE TEMP VIEW tv AS SELECT sum(n) s FROM t
		CACHE TABLE t
		INSERT INTO t VALUES (1), (2)
		SELECT * FROM v => [3]
		INSERT OVERWRITE t SELECT n * 10 FROM t
		CREATE DATABASE other
		USE other
		CREATE TABLE t AS SELECT 5 n
		SELECT * FROM default.v, tv, t => [30 30 5]
		TRUNCATE TABLE default.t
		SELECT * FROM tv => [<nil>]`)
}

func TestFilesThatNoTableOwnsAreLeftAlone(t *testing.T) {
	warehouse := t.TempDir()
	runScript(t, warehouse, `CREATE TABLE old USING csv PARTITIONED BY (p) AS SELECT 'a' p, 'kept' s`)
	runScript(t, warehouse, `
		CREATE TABLE old AS SELECT 2 => LOCATION_ALREADY_EXISTS
		CREATE TABLE `+"`../old`"+` AS SELECT 2 => INVALID_SCHEMA_OR_RELATION_NAME
		CREATE TABLE again USING csv LOCATION '`+filepath.Join(warehouse, "old")+`'
		REPAIR TABLE again
		SELECT * FROM again => [kept a]
		DROP TABLE again
		SELECT * FROM csv.`+"`"+filepath.Join(warehouse, "old")+"`"+` => [kept a]`)
}
