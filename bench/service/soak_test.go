//go:build cgo && linux

package main

import (
	"os"
	"runtime/pprof"
	"testing"
	"time"
)

// Resident memory depends on the allocators and on how queries overlap, so only the long soak shows it.
func TestSoakLeavesNothingBehind(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("TMPDIR", dir)
	k := startSoak(t.Context(), dir)
	defer k.Close()
	round := clients * len(queries)
	if err := k.run(t.Context(), round); err != nil {
		t.Fatal(err)
	}
	before := k.holdings()
	if err := k.run(t.Context(), 2*round); err != nil {
		t.Fatal(err)
	}
	// A goroutine that has been told to end may not have been run yet.
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(10 * time.Millisecond) {
		after := k.holdings()
		if after.goroutines <= before.goroutines && after.openFiles <= before.openFiles &&
			after.tempFiles == 0 && after.heapMiB < before.heapMiB+1 {
			return
		}
		if time.Now().After(deadline) {
			_ = pprof.Lookup("goroutine").WriteTo(os.Stderr, 1)
			t.Fatalf("the process held %+v, and now holds %+v", before, after)
		}
	}
}
