package main

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/iskra-data/iskra/internal/builtin"
)

func TestOutputIsCurrent(t *testing.T) {
	files, err := generate()
	if err != nil {
		t.Fatal(err)
	}
	for path, want := range files {
		if got, _ := os.ReadFile(filepath.Join("../..", path)); !bytes.Equal(got, want) {
			t.Errorf("%s is stale; run go generate ./fn", path)
		}
	}
	if found, _ := filepath.Glob(filepath.Join("../..", generated)); len(found) != len(files)-1 {
		t.Errorf("fn has %d generated files, want %d; run go generate ./fn", len(found), len(files)-1)
	}
}

func TestLambdasAreWrappedByHand(t *testing.T) {
	source, err := os.ReadFile("../../fn/lambda.go")
	if err != nil {
		t.Fatal(err)
	}
	for _, family := range builtin.Families() {
		for _, f := range family.Funcs {
			if needsLambda(&f) && !bytes.Contains(source, []byte("\nfunc "+goName(f.Name)+"(")) {
				t.Errorf("fn/lambda.go lacks %s", goName(f.Name))
			}
		}
	}
}
