package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/peterh/liner"

	"github.com/iskra-data/iskra/internal/sql/parser"
)

// editor is the part of a line editor that the shell's loop uses.
type editor interface {
	Prompt(prompt string) (string, error)
	AppendHistory(entry string)
}

type shell struct {
	*runner
	editor editor
	// history, unless nil, gets each entry at once, so that several shells can share the file.
	history io.Writer
	// lines holds the statement that is being typed.
	lines []string
}

func runShell(ctx context.Context, r *runner) error {
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	line := liner.NewLiner()
	defer line.Close()
	s := &shell{runner: r, editor: line}
	r.interactive = true
	line.SetCtrlCAborts(true)
	line.SetMultiLineMode(true)
	line.SetTabCompletionStyle(liner.TabPrints)
	line.SetWordCompleter(func(text string, pos int) (string, []string, string) { return s.complete(ctx, text, pos) })
	if file, err := openHistory(); err != nil {
		fmt.Fprintln(r.stderr, "History will not be saved:", err)
	} else {
		defer file.Close()
		saved, _ := io.ReadAll(file)
		for entry := range strings.Lines(string(saved)) {
			line.AppendHistory(strings.TrimSuffix(entry, "\n"))
		}
		s.history = file
	}
	fmt.Fprintf(r.stderr, "iskra %s.\nEnd a statement with ; and leave with Ctrl-D. Type help for more.\n", version())

	// The editor cannot be interrupted at a prompt, so the loop is left behind when the terminal goes away.
	done := make(chan error, 1)
	go func() { done <- s.loop(ctx) }()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func openHistory() (*os.File, error) {
	home, err := os.UserHomeDir()
	path := os.Getenv("ISKRA_HISTORY")
	if path == "" && err != nil {
		return nil, err
	}
	return os.OpenFile(cmp.Or(path, filepath.Join(home, ".iskra_history")), os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o600)
}

func (s *shell) loop(ctx context.Context) error {
	for {
		prompt := "iskra> "
		if s.lines != nil {
			prompt = "  ...> "
		}
		line, err := s.editor.Prompt(prompt)
		switch {
		case errors.Is(err, liner.ErrPromptAborted):
			s.lines = nil
			continue
		case errors.Is(err, io.EOF):
			fmt.Fprintln(s.stderr)
			return nil
		case err != nil:
			return err
		case s.lines == nil && isWord(line, "exit", "quit"):
			return nil
		case s.lines == nil && isWord(line, "help", "?"):
			fmt.Fprint(s.stdout, shellHelp)
			continue
		}
		s.lines = append(s.lines, line)
		script := strings.Join(s.lines, "\n")
		if _, complete := parser.Split(script); complete {
			s.remember(s.lines)
			s.lines = nil
			s.runInterruptibly(ctx, script)
		}
	}
}

// isWord also takes the spellings of other shells, such as .help.
func isWord(line string, words ...string) bool {
	return slices.Contains(words, strings.ToLower(strings.Trim(line, `.\; `+"\t")))
}

const shellHelp = `Statements are Spark SQL, and end with a semicolon.

  FROM 'sales/*.csv' LIMIT 5;          read files; Tab completes a path
  SUMMARIZE 'sales.parquet';           each column's type, range and nulls
  CREATE TEMP VIEW sales AS FROM '…';  name a query
  SHOW TABLES;  DESCRIBE sales;        list views; list columns
  SHOW FUNCTIONS LIKE '*date*';        find a function
  DESCRIBE FUNCTION EXTENDED round;    see how it is used

Tab completes names, Ctrl-R searches the history, Ctrl-C cancels, and Ctrl-D leaves.
A large result is fitted to the terminal. To get all of it, use: iskra sql -o FILE
`

func (s *shell) runInterruptibly(ctx context.Context, script string) {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt)
	defer stop()
	start := time.Now()
	if err := s.runScript(ctx, script); errors.Is(err, context.Canceled) {
		fmt.Fprintln(s.stderr, "Cancelled.")
	} else if err != nil {
		fmt.Fprintln(s.stderr, err)
	} else if s.interactive && strings.TrimSpace(script) != "" {
		fmt.Fprintf(s.stderr, "%.3f s\n", time.Since(start).Seconds())
	}
}

// remember adds a statement to the history: as one line, unless a comment or a string may depend on its line ends.
func (s *shell) remember(lines []string) {
	if !slices.ContainsFunc(lines[:len(lines)-1], needsLineEnd) {
		lines = []string{strings.Join(lines, " ")}
	}
	for _, entry := range lines {
		if strings.TrimSpace(entry) == "" {
			continue
		}
		s.editor.AppendHistory(entry)
		if s.history != nil {
			fmt.Fprintln(s.history, entry)
		}
	}
}

// needsLineEnd reports whether line ends inside a comment or quotes, where a semicolon would not count.
func needsLineEnd(line string) bool {
	_, complete := parser.Split(line + ";")
	return !complete || strings.Contains(line, "--")
}
