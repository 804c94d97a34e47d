// Package golden holds an engine to the answers that Spark gave, as recorded in text files.
//
// docs/testing.md describes the format, and tools/record.py writes Spark's part of it.
package golden

import (
	"fmt"
	"os"
	"slices"
	"strings"
)

const (
	divider = "----"
	// emptyLine stands for an empty line of expected text, since a real one ends the case.
	emptyLine = `\`
)

// block is a run of lines between blank ones: comments, then at most one directive.
type block struct {
	line      int      // of the directive, from 1
	head      []string // the lines above the divider, as written
	directive string
	args      []string
	differs   string // why iskra is known not to give want
	input     string
	want      []string // nil until recorded
}

func readFile(path string) ([]*block, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return parse(string(text)), nil
}

func parse(text string) []*block {
	var blocks []*block
	lines := strings.Split(text, "\n")
	for start := 0; start < len(lines); start++ {
		n := slices.Index(lines[start:], "")
		if n < 0 {
			n = len(lines) - start
		}
		if n > 0 {
			blocks = append(blocks, parseBlock(lines[start:start+n], start+1))
		}
		start += n
	}
	return blocks
}

func parseBlock(lines []string, first int) *block {
	b := &block{line: first, head: lines}
	if i := slices.Index(lines, divider); i >= 0 {
		b.head, b.want = lines[:i], lines[i+1:]
	}
	rest := b.head
	for len(rest) > 0 && strings.HasPrefix(rest[0], "#") {
		rest = rest[1:]
		b.line++
	}
	if len(rest) == 0 {
		return b
	}
	directive, args, _ := strings.Cut(rest[0], " ")
	b.directive, b.args, rest = directive, strings.Fields(args), rest[1:]
	if directive == "set" {
		// Each line is a setting, so that several need no blank lines between them.
		b.args = []string{args}
		for _, line := range rest {
			b.args = append(b.args, strings.TrimPrefix(line, "set "))
		}
		return b
	}
	if len(rest) > 0 {
		if reason, ok := strings.CutPrefix(rest[0], "differs: "); ok {
			b.differs, rest = reason, rest[1:]
		}
	}
	b.input = strings.Join(rest, "\n")
	return b
}

func (b *block) ordered() bool { return slices.Contains(b.args, "ordered") }

// name returns the name that the case was given, or else one made of its line number.
func (b *block) name() string {
	if len(b.args) > 0 && b.args[0] != "ordered" {
		return b.args[0]
	}
	return fmt.Sprint("line", b.line)
}

func format(blocks []*block) string {
	texts := make([]string, len(blocks))
	for i, b := range blocks {
		lines := b.head
		if b.want != nil {
			lines = slices.Concat(b.head, []string{divider}, b.want)
		}
		texts[i] = strings.Join(lines, "\n") + "\n"
	}
	return strings.Join(texts, "\n")
}

// textLines returns printed text as a file holds it.
func textLines(text string) []string {
	lines := strings.Split(strings.TrimRight(text, "\n"), "\n")
	for i, line := range lines {
		if line == "" {
			lines[i] = emptyLine
		}
	}
	return lines
}
