package main

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

// inWarehouse runs statements on an engine of their own, as a new process would, and returns all that they print.
func inWarehouse(t *testing.T, dir, statements string) string {
	var out bytes.Buffer
	run(t.Context(), []string{"sql", "--format=csv", "--warehouse", dir, statements}, strings.NewReader(""), &out, &out)
	return out.String()
}

func expectInWarehouse(t *testing.T, dir, statements, want string) {
	t.Helper()
	if got := inWarehouse(t, dir, statements); !strings.Contains(got, want) || want == "" && got != "" {
		t.Errorf("%s\nprints %q, want %q", statements, got, want)
	}
}

func TestAWarehouseLastsAndCanMove(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "w")
	for range 2 {
		expectInWarehouse(t, dir, `CREATE DATABASE IF NOT EXISTS shop; USE shop;
			CREATE TABLE IF NOT EXISTS plain (n INT, k STRING) PARTITIONED BY (k); INSERT INTO plain VALUES (1, 'a');
			CREATE TABLE IF NOT EXISTS logged (n INT) USING delta; INSERT INTO logged VALUES (10);
			CREATE OR REPLACE VIEW total AS SELECT sum(n) n FROM (SELECT n FROM plain UNION ALL TABLE logged)`, "")
	}
	if err := os.Rename(dir, dir+"2"); err != nil {
		t.Fatal(err)
	}
	dir += "2"
	expectInWarehouse(t, dir, "TABLE shop.total", "n\n22\n")
	expectInWarehouse(t, dir, "ALTER TABLE shop.plain RENAME TO shop.other; DROP TABLE shop.logged", "")
	expectInWarehouse(t, dir, "SHOW PARTITIONS shop.other", "k=a")
	expectInWarehouse(t, dir, "TABLE shop.total", "TABLE_OR_VIEW_NOT_FOUND")
	expectInWarehouse(t, dir, "CREATE TABLE s (a INT) USING csv OPTIONS ('fs.s3a.secret.key' 'x') LOCATION 'x'", "would store the secret")
	expectInWarehouse(t, dir, "DROP DATABASE shop CASCADE; SHOW DATABASES", "namespace\ndefault\n")
}

func TestEnginesShareAWarehouse(t *testing.T) {
	dir, outputs := t.TempDir(), make([]string, 4)
	var engines sync.WaitGroup
	for i := range outputs {
		engines.Go(func() {
			outputs[i] = inWarehouse(t, dir, fmt.Sprintf(`CREATE TABLE IF NOT EXISTS shared (n INT, k INT) PARTITIONED BY (k);
				INSERT INTO shared VALUES (1, %d); CREATE TABLE first USING delta AS SELECT id FROM range(100000)`, i))
		})
	}
	engines.Wait()
	if all := strings.Join(outputs, ""); strings.Count(all, "TABLE_OR_VIEW_ALREADY_EXISTS") != 3 {
		t.Errorf("three of the four should find the table there:\n%s", all)
	}
	expectInWarehouse(t, dir, "SELECT count(DISTINCT k), (SELECT count(*) FROM first) FROM shared", "\n4,100000\n")
}

// testdata/warehouse1 must open in every later release.
func TestAWarehouseOfVersion1Opens(t *testing.T) {
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("testdata/warehouse1")); err != nil {
		t.Fatal(err)
	}
	expectInWarehouse(t, dir, "INSERT INTO shop.sales VALUES (5, 'b'); SELECT * FROM shop.totals ORDER BY 1", "day,total\na,3\nb,5\n")
	expectInWarehouse(t, dir, "SHOW TBLPROPERTIES shop.sales", "team,north")
	if err := os.WriteFile(filepath.Join(dir, "_iskra_catalog", "version"), []byte("2\n"), 0o666); err != nil {
		t.Fatal(err)
	}
	expectInWarehouse(t, dir, "TABLE shop.sales", "use a later iskra")
}

func TestALeftoverFolderNamesTheOption(t *testing.T) {
	args := []string{"sql", "--conf", "spark.sql.warehouse.dir=" + t.TempDir(), "CREATE TABLE t AS SELECT 1 a"}
	var out bytes.Buffer
	for range 2 {
		run(t.Context(), args, strings.NewReader(""), &out, &out)
	}
	if !strings.Contains(out.String(), "--warehouse") {
		t.Errorf("the second run prints %q", &out)
	}
}
