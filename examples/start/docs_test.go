package main

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

var (
	goOrOutput = regexp.MustCompile("(?s)```(?:go|text)\n(.*?)```")
	margin     = regexp.MustCompile(`\n\s*(// )?`)
)

func read(t *testing.T, names ...string) (all string) {
	for _, name := range names {
		text, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		all += string(text)
	}
	return all
}

// TestDocsShowThisCode holds the pages to code that compiles, and to the output that the examples check.
// tools/release/check runs their shell commands.
func TestDocsShowThisCode(t *testing.T) {
	bare := func(text string) string { return margin.ReplaceAllString("\n"+text, "\n") }
	code := bare(read(t, "main.go", "guide_test.go"))
	pages := read(t, "../../README.md", "../../docs/getting-started.md")
	for _, block := range goOrOutput.FindAllStringSubmatch(pages, -1) {
		if !strings.Contains(code, bare(block[1])) {
			t.Errorf("no example has this block:\n%s", block[1])
		}
	}
	_, program, _ := strings.Cut(read(t, "main.go"), "\n")
	if !strings.Contains(pages, program) || !strings.Contains(pages, read(t, "sales.csv")) {
		t.Error("the pages do not show all of main.go and sales.csv")
	}
}
