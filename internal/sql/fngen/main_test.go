package main

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/iskra-data/iskra/internal/sql/builtin"
)

func TestOutputIsCurrent(t *testing.T) {
	files, err := generate()
	if err != nil {
		t.Fatal(err)
	}
	for path, want := range files {
		if got, _ := os.ReadFile(filepath.Join("../../..", path)); !bytes.Equal(got, want) {
			t.Errorf("%s is stale; run go generate ./fn", path)
		}
	}
	if found, _ := filepath.Glob(filepath.Join("../../..", generated)); len(found) != len(files)-1 {
		t.Errorf("fn has %d generated files, want %d; run go generate ./fn", len(found), len(files)-1)
	}
}

func TestTheRestIsWrappedByHand(t *testing.T) {
	var source []byte
	paths, _ := filepath.Glob("../../../fn/*.go")
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		source = append(source, text...)
	}
	for _, family := range builtin.Families() {
		for _, f := range family.Funcs {
			if byHand(&f) && !regexp.MustCompile(`\nfunc `+goName(f.Name)+`[[(]`).Match(source) {
				t.Errorf("package fn lacks %s", goName(f.Name))
			}
		}
	}
}
