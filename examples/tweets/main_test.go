//go:build cgo

package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// The files in testdata are what PySpark 4.1.2 printed and wrote for the same steps.
func TestOutputIsPySparks(t *testing.T) {
	var printed strings.Builder
	out := filepath.Join(t.TempDir(), "out")
	if err := run(t.Context(), &printed, "tweets.jsonl", out); err != nil {
		t.Fatal(err)
	}
	read := func(pattern string) (text string) {
		paths, _ := filepath.Glob(pattern)
		for _, path := range paths {
			data, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			text += string(data)
		}
		return strings.TrimSpace(text)
	}
	for name, got := range map[string]string{"printed.txt": strings.TrimSpace(printed.String()), "written.jsonl": read(out + "/part-*")} {
		if want := read("testdata/" + name); got != want || want == "" {
			t.Errorf("got\n%s\nbut %s has\n%s", got, name, want)
		}
	}
}
