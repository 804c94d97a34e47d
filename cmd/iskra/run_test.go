package main

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestRun(t *testing.T) {
	for _, c := range []struct {
		file, script, flags string
		status              int
		stdout, stderr      string
	}{
		{"a.fsql", "SELECT id, {{s}} AS s FROM range(5) LIMIT {{n}} PRINT 1 ROW ROWCOUNT TITLE 'top'",
			"-p s=007 --param n:=2", 0, "id,s\n0,007\n", "top\nTotal count: 2\n"},
		{"a.sql", "SELECT :s AS s; SELECT :n[1] + 1 AS n", "-p s=' -p n:=[1,2]", 0, "s\n'\nn\n3\n", ""},
		{"a.fsql", "SELECT 1 AS a PRINT\nSELECT b PRINT", "", exitFailed, "a\n1\n", "at line 2, column 8:"},
		{"a.fsql", "SELECT {{n}} AS n PRINT", "-p n:=12345678901234567891", 0, "n\n12345678901234567891\n", ""},
		{"a.fsql", "", "-p n:=x", exitWrongCall, "", "JSON"},
	} {
		path := filepath.Join(t.TempDir(), c.file)
		if err := os.WriteFile(path, []byte(c.script), 0o600); err != nil {
			t.Fatal(err)
		}
		var stdout, stderr bytes.Buffer
		status := run(t.Context(), append([]string{"run", "--format=csv", path}, strings.Fields(c.flags)...), nil, &stdout, &stderr)
		if status != c.status || stdout.String() != c.stdout || !strings.Contains(stderr.String(), c.stderr) {
			t.Errorf("%s: status %d, with the output %q and %q", c.script, status, &stdout, &stderr)
		}
	}
}
