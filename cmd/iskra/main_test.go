package main

import (
	"bytes"
	"context"
	"io"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/peterh/liner"

	"github.com/iskra-data/iskra/internal/engine"
	"github.com/iskra-data/iskra/internal/engine/embedded"
)

func TestCommands(t *testing.T) {
	const mixed = `SELECT 1.50 n, double('NaN') d, '' e, NULL z, 'a"b,\n' s, x'01ff' b, array(map(1, named_struct('k', true)), NULL) a`
	for _, c := range []struct {
		name           string
		args           []string
		stdin          string
		status         int
		stdout, stderr string
	}{{
		name:   "table",
		args:   []string{"sql", "CREATE TEMP VIEW v AS SELECT 'a;b' word, NULL z; TABLE v; -- done"},
		stdout: "+----+----+\n|word|z   |\n+----+----+\n|a;b |NULL|\n+----+----+\n",
	}, {
		name:   "a plan is plain text",
		args:   []string{"sql", "explain SELECT 1"},
		stdout: "Output 1\n  Compute 1\n    Values\n",
	}, {
		name:   "jsonl",
		args:   []string{"sql", "--format", "jsonl", "--", "-- first\n" + mixed},
		stdout: `{"n":1.50,"d":"NaN","e":"","z":null,"s":"a\"b,\n","b":"Af8=","a":[{"1":{"k":true}},null]}` + "\n",
	}, {
		name:   "csv",
		args:   []string{"sql", "--format=csv", mixed},
		stdout: "n,d,e,z,s,b,a\n" + `1.50,NaN,"",,"a""b,` + "\n" + `",Af8=,"[{""1"":{""k"":true}},null]"` + "\n",
	}, {
		name:   "no rows",
		args:   []string{"sql", "--format=csv", "SELECT id FROM range(0)"},
		stdout: "id\n",
	}, {
		name:   "session zone",
		args:   []string{"--format=csv", "--conf", "spark.sql.session.timeZone=Asia/Tokyo", "--threads=1", "--memory-limit=256m"},
		stdin:  "SELECT timestamp '2020-01-01 00:00:00Z' t",
		stdout: "t\n2020-01-01 09:00:00\n",
	}, {
		name:   "error in the second statement",
		args:   []string{"sql", "--format=csv", "SELECT 1 a;\n  SELECT nope; SELECT 2"},
		status: exitFailed, stdout: "a\n1\n", stderr: "at line 2, column 10:",
	},
		{name: "error at run time", args: []string{"sql", "SELECT 1 / id FROM range(1)"}, status: exitFailed, stderr: "[DIVIDE_BY_ZERO]"},
		{name: "no text", args: []string{"sql"}, status: exitWrongCall, stderr: "iskra sql --help"},
		{name: "unknown command", args: []string{"sqll"}, status: exitWrongCall, stderr: "unknown command"},
		{name: "unknown format", args: []string{"sql", "--format=xml", ""}, status: exitWrongCall, stderr: "want table"},
		{name: "bad size", args: []string{"sql", "--memory-limit=lots", ""}, status: exitWrongCall, stderr: "want a size"},
	} {
		t.Run(c.name, func(t *testing.T) {
			var stdout, stderr bytes.Buffer
			status := run(t.Context(), c.args, strings.NewReader(c.stdin), &stdout, &stderr)
			if status != c.status || stdout.String() != c.stdout || !strings.Contains(stderr.String(), c.stderr) {
				t.Errorf("status %d, stdout:\n%s\nstderr:\n%s", status, &stdout, &stderr)
			}
		})
	}
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

func TestEndlessQueryStops(t *testing.T) {
	for _, f := range []format{tableFormat, csvFormat, jsonlFormat} {
		ctx, cancel := context.WithCancel(t.Context())
		closed := writerFunc(func([]byte) (int, error) { return 0, syscall.EPIPE })
		cancelling := writerFunc(func(p []byte) (int, error) { cancel(); return len(p), nil })
		for i, out := range []io.Writer{closed, cancelling} {
			var stderr bytes.Buffer
			status := run(ctx, []string{"sql", "--format", string(f), "FROM range(1000000000000)"}, nil, out, &stderr)
			if status != []int{0, exitInterrupted}[i] || stderr.Len() > 0 {
				t.Errorf("%s, writer %d: status %d, stderr %s", f, i, status, &stderr)
			}
		}
	}
}

// typist is an editor that gives prepared lines, in which "^C" is that key.
type typist struct{ lines, history []string }

func (e *typist) AppendHistory(entry string) { e.history = append(e.history, entry) }

func (e *typist) Prompt(string) (line string, err error) {
	if len(e.lines) == 0 {
		return "", io.EOF
	}
	line, e.lines = e.lines[0], e.lines[1:]
	if line == "^C" {
		return "", liner.ErrPromptAborted
	}
	return line, nil
}

func TestShell(t *testing.T) {
	e, err := embedded.Open(t.Context(), engine.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer e.Close()
	var stdout, stderr bytes.Buffer
	keys := &typist{lines: []string{
		"CREATE TEMP VIEW visits AS", "SELECT 1 visitor, 2 `visit day`;",
		"SELECT nope;", "SELECT 'dropped", "^C",
		"SELECT visitor -- ;", "FROM visits;", "exit", "SELECT 'too late';",
	}}
	s := &shell{runner: &runner{engine: e, format: csvFormat, stdout: &stdout, stderr: &stderr}, editor: keys}
	if err := s.loop(t.Context()); err != nil || stdout.String() != "visitor\n1\n" ||
		!strings.HasPrefix(stderr.String(), "[UNRESOLVED_COLUMN") {
		t.Errorf("error %v, stdout:\n%s\nstderr:\n%s", err, &stdout, &stderr)
	}
	history := []string{"CREATE TEMP VIEW visits AS SELECT 1 visitor, 2 `visit day`;",
		"SELECT nope;", "SELECT visitor -- ;", "FROM visits;"}
	if !slices.Equal(keys.history, history) {
		t.Errorf("history %q", keys.history)
	}
	for line, want := range map[string][]string{
		"SELECT * FROM Vi": {"visits"},
		"SELECT 'é', vis":  {"`visit day`", "visitor", "visits"},
		"SELECT v.visito":  {"visitor"},
		"SELECT xxh":       {"xxhash64"},
	} {
		if head, got, _ := s.complete(t.Context(), line, len([]rune(line))); !slices.Equal(got, want) || !strings.HasPrefix(line, head) {
			t.Errorf("%q completes to %q after %q", line, got, head)
		}
	}
}
