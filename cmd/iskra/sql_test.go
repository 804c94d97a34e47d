//go:build unix

package main

import (
	"bufio"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"
)

func TestAPipeBecomesAFile(t *testing.T) {
	t.Chdir(t.TempDir())
	t.Setenv("TMPDIR", t.TempDir())
	const sales = "shop;amount\nnorth;1,50\nsouth;2,00\nnorth;\n"
	for _, c := range []struct {
		stdin, want string
		args        []string
	}{
		{sales, "", []string{"-o", "out.parquet", "-p", "shop=north",
			"SELECT amount FROM '-' JOIN (FROM '-' LIMIT 1) t(s, a) ON s = :shop"}},
		{sales, "CAST_INVALID_INPUT", []string{"-o", "out.parquet", "SELECT int(shop) FROM '-'"}},
		{"", "column,type,min,max,nulls,distinct,rows\namount,double,1.5,2.0,1,2,3\n", []string{"SUMMARIZE 'out.parquet'"}},
		{`{"a": [1]}`, "a,array<bigint>,[1],[1],0,1,1\nm,\"map<int,int>\",,,0,,1\n",
			[]string{"SUMMARIZE SELECT *, map(1, 2) AS m FROM '-'"}},
		{"x\n", "_c0\nx\n", []string{"FROM csv.`-`"}},
		{"", "out.parquet or", []string{"-o", "out", "SELECT 1"}},
	} {
		_, stdout, stderr := runCaptured(t, c.stdin, append([]string{"sql", "--remote=", "--format=csv"}, c.args...)...)
		if got := stdout + stderr; !strings.Contains(got, c.want) || c.want == "" && got != "" {
			t.Errorf("%q prints %q, want %q", c.args, got, c.want)
		}
	}
	if left, _ := os.ReadDir(os.TempDir()); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestTheShellInATerminal(t *testing.T) {
	if os.Getenv("BE_THE_SHELL") != "" {
		os.Exit(run(t.Context(), []string{"--remote="}, os.Stdin, os.Stdout, os.Stderr))
	}
	dir := t.TempDir()
	if err := os.WriteFile(dir+"/sales 2024.csv", []byte("shop\nnorth\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	self, _ := os.Executable() // a failure shows at the start
	shell := exec.CommandContext(t.Context(), self, "-test.run", t.Name())
	shell.Dir, shell.Env = dir, append(os.Environ(), "BE_THE_SHELL=1", "TERM=xterm", "ISKRA_HISTORY=/dev/null")
	terminal, err := pty.StartWithSize(shell, &pty.Winsize{Rows: 15, Cols: 60})
	if err != nil {
		t.Fatal(err)
	}
	defer terminal.Close()
	defer time.AfterFunc(time.Minute, func() { _ = shell.Process.Kill() }).Stop()
	screen := bufio.NewReader(terminal)
	// Each answer ends with the next prompt.
	for _, step := range [][2]string{{"", "Type help"}, {"help\r", "SUMMARIZE"},
		{"FROM 'sa\t';\r", `\|north\|\s+\+-+\+\s+1 row\s+\d\.\d{3} s`},
		{"FROM range(50000);\r", `\|2 +\|\s+\|\.\.\. +\|\s+\|49997\|(?s:.*)\|49999\|(?s:.*)50000 rows`},
		{"SELECT repeat('a', 99) a, repeat('b', 99) b, 1234567 c;\r", `\|a{25}\.\.\.\|b{25}\.\.\.\|(?s:.*)1 row, 2 of 3 columns`},
		{"SELECT nope;\r", "UNRESOLVED_COLUMN"},
	} {
		_, _ = terminal.WriteString(step[0])
		var seen []byte
		for want := regexp.MustCompile(step[1] + `(?s:.*)iskra> `); !want.Match(seen); {
			more, err := screen.ReadBytes(' ')
			seen = append(seen, more...)
			if err != nil {
				t.Fatalf("after %q, the screen lacks %s:\n%s", step[0], step[1], seen)
			}
		}
	}
	_, _ = terminal.WriteString("exit\r")
	if err := shell.Wait(); err != nil {
		t.Error(err)
	}
}
