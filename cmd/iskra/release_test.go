//go:build cgo && unix

package main

import (
	"os"
	"os/exec"
	"regexp"
	"testing"
)

// TestStartsWithoutSubstrait notices an upgrade of iceberg-go that package quickstart no longer works for.
func TestStartsWithoutSubstrait(t *testing.T) {
	self := exec.Command(os.Args[0], "-test.run=^$")
	self.Env = append(os.Environ(), "GODEBUG=inittrace=1")
	trace, err := self.CombinedOutput()
	if costly := regexp.MustCompile(`init \S+ .*, \d{6,} allocs`).Find(trace); costly != nil || err != nil {
		t.Errorf("%s (error: %v)", costly, err)
	}
}

func TestHasNoTPCGenerator(t *testing.T) {
	if out, err := exec.Command("../../tools/release/no-tpc", os.Args[0]).CombinedOutput(); err != nil {
		t.Errorf("%v: %s", err, out)
	}
}
