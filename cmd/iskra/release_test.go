//go:build cgo && unix

package main

import (
	"os"
	"os/exec"
	"testing"
)

func TestHasNoTPCGenerator(t *testing.T) {
	if out, err := exec.Command("../../tools/release/no-tpc", os.Args[0]).CombinedOutput(); err != nil {
		t.Errorf("%v: %s", err, out)
	}
}
