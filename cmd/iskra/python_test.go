//go:build unix

package main

import (
	"bufio"
	"bytes"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// needPython returns a Python that has PySpark, and hides Java from it.
func needPython(t *testing.T) string {
	t.Helper()
	python := os.Getenv("ISKRA_TEST_PYTHON")
	if python == "" && os.Getenv("CI") == "true" {
		t.Fatal("ISKRA_TEST_PYTHON is not set")
	} else if python == "" {
		t.Skip("set ISKRA_TEST_PYTHON to a Python with the packages of bench/peers/environment.yml")
	}
	for name, value := range map[string]string{"PATH": t.TempDir(), "JAVA_HOME": "", "SPARK_HOME": "", "PYSPARK_PYTHON": "",
		"TZ": "UTC", "PYTHONDONTWRITEBYTECODE": "1"} {
		t.Setenv(name, value)
	}
	return python
}

func runCaptured(t *testing.T, stdin string, args ...string) (status int, stdout, stderr string) {
	var out, errs bytes.Buffer
	status = run(t.Context(), args, strings.NewReader(stdin), &out, &errs)
	return status, out.String(), errs.String()
}

func runPytest(t *testing.T, python, suite string) {
	t.Setenv("TMPDIR", t.TempDir()) // a test looks at the server's files
	t.Chdir(filepath.Join("testdata", "pyspark", suite))
	status, stdout, stderr := runCaptured(t, "", "exec", "--threads=2", "--", python, "-m", "pytest", "-q", "-p", "no:cacheprovider")
	if status != 0 {
		t.Errorf("status %d\n%s%s", status, stdout, stderr)
	}
}

func TestExecRunsFunctions(t *testing.T) { runPytest(t, needPython(t), "functions") }

func TestExecPrints(t *testing.T) {
	python := needPython(t)
	for _, script := range []string{"testdata/pyspark/functions/conversions", "testdata/pyspark/old_opening"} {
		want, err := os.ReadFile(script + ".txt")
		if err != nil {
			t.Fatal(err)
		}
		if status, stdout, stderr := runCaptured(t, "", "exec", python, script+".py"); status != 0 || stdout != string(want) {
			t.Errorf("%s.py has status %d, and does not print its .txt:\n%s%s", script, status, stdout, stderr)
		}
	}
}

func TestExecKeepsSiteCustomize(t *testing.T) {
	python, dir := needPython(t), t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "sitecustomize.py"), []byte("theirs = 42"), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PYTHONPATH", dir)
	if _, stdout, stderr := runCaptured(t, "", "exec", python, "-c", "import sitecustomize as s; print(s.theirs)"); stdout != "42\n" {
		t.Errorf("got %q\n%s", stdout, stderr)
	}
}

func TestExecStatus(t *testing.T) {
	temp := t.TempDir()
	t.Setenv("TMPDIR", temp)
	for script, want := range map[string]int{
		`case $SPARK_REMOTE in sc://localhost:*token=?*) exit 0;; esac; exit 1`: 0,
		"read status; exit $status": 7,
		"kill -KILL $$":             137,
	} {
		if status, _, stderr := runCaptured(t, "7\n", "exec", "sh", "-c", script); status != want || stderr != "" {
			t.Errorf("%s: status %d, want %d\n%s", script, status, want, stderr)
		}
	}
	if status, _, stderr := runCaptured(t, "", "exec", "./no-such-program"); status != 127 || !strings.Contains(stderr, "no-such-program") {
		t.Errorf("a missing program gave status %d and %q", status, stderr)
	}
	if left, _ := os.ReadDir(temp); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestExecPassesSignalsOn(t *testing.T) {
	ready, stdout := io.Pipe()
	go func() {
		if _, err := bufio.NewReader(ready).ReadString('\n'); err == nil {
			_ = syscall.Kill(os.Getpid(), syscall.SIGTERM)
		}
	}()
	args := []string{"exec", "sh", "-c", "trap 'exit 9' TERM; echo; while :; do sleep 0.05; done"}
	if status := run(t.Context(), args, strings.NewReader(""), stdout, io.Discard); status != 9 {
		t.Errorf("status %d, want that of the command's handler", status)
	}
}

func TestRunUsesPython(t *testing.T) {
	python := needPython(t)
	t.Chdir("testdata/using")
	const data = "a = CREATE [['x', 3], ['x', 1], ['y', 5]] SCHEMA k:str,v:long\n"
	for _, c := range []struct{ script, stdout, stderr string }{
		{script: `TRANSFORM a PREPARTITION BY k USING steps.share(scale=100) SELECT * ORDER BY v PRINT
			TRANSFORM a PREPARTITION BY k PRESORT v USING steps.running SCHEMA total:int SELECT * ORDER BY 1 PRINT
			b = SELECT * FROM a WHERE v = 3
			ZIP a, b LEFT OUTER BY k TRANSFORM USING steps.sizes SCHEMA a:int,b:int SELECT * ORDER BY a PRINT
			TRANSFORM a USING steps.halve SCHEMA *+v:double SELECT sum(v) v PRINT`,
			stdout: "k,v,share\nx,1,25.0\nx,3,75.0\ny,5,100.0\n" + "total\n1\n4\n5\n" + "a,b\n1,0\n2,1\n" + "v\n4.5\n"},
		{script: "TRANSFORM a USING steps.halve SCHEMA * PRINT", stderr: "truncated"},
		{script: "TRANSFORM a USING steps.halve PRINT", stderr: "needs a SCHEMA"},
		{script: "PRINT a TRANSFORM a USING steps.missing SCHEMA *", stderr: "no attribute 'missing'"},
	} {
		status, stdout, stderr := runCaptured(t, data+c.script, "run", "--format=csv", "--python", python, "-")
		if (status == 0) != (c.stderr == "") || stdout != c.stdout || !strings.Contains(stderr, c.stderr) {
			t.Errorf("%s\nhas status %d:\n%s%s", c.script, status, stdout, stderr)
		}
	}
}
