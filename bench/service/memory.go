//go:build cgo && linux

package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"syscall"
	"time"

	"github.com/iskra-data/iskra"
	"github.com/iskra-data/iskra/sparkerr"
)

var tooLarge = sparkerr.Condition("UNABLE_TO_ACQUIRE_MEMORY")

// reportMemory runs one kind of work on twice as much data as the limit. A peak is the process's, so each needs its own.
func reportMemory(ctx context.Context, dir, name string, limit int64) {
	i := slices.IndexFunc(heavyWork, func(w work) bool { return w.name == name })
	if i < 0 {
		for _, w := range heavyWork {
			fmt.Println(w.name)
		}
		return
	}
	s := must(iskra.Open(ctx, iskra.Remote(""), iskra.MemoryLimit(limit)))
	defer s.Close()
	must(s.Range(0, 1).Count(ctx))
	idle, start, outcome := peakMiB(), time.Now(), "finished"
	if err := heavyWork[i].run(ctx, job{s, dir, limit / 32}); errors.Is(err, tooLarge) {
		outcome = fmt.Sprintf("refused: %.150s", err)
	} else {
		must(0, err)
	}
	must(s.Range(0, 1).Count(ctx))
	peak := peakMiB() - idle
	fmt.Printf("%-20s %4d MiB above the idle %d, %.2f of the limit, %4.1f s, %s\n",
		name, peak, idle, float64(peak)/float64(limit>>20), time.Since(start).Seconds(), outcome)
}

func peakMiB() int64 {
	var usage syscall.Rusage
	must(0, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return usage.Maxrss >> 10
}
