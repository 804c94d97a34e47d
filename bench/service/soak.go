//go:build cgo && linux

package main

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/iskra-data/iskra"
	"github.com/iskra-data/iskra/internal/tempdir"
)

const clients = 8

// soak is a Session under mixed queries.
type soak struct {
	job
	// temp is the folder for temporary files, and cached a frame that stays cached.
	temp   string
	cached iskra.DataFrame
	done   int
}

// startSoak points TMPDIR into dir, so that the Session's files can be counted.
func startSoak(ctx context.Context, dir string) *soak {
	k := &soak{temp: filepath.Join(dir, "temp")}
	must(0, os.Mkdir(k.temp, 0o700))
	must(0, os.Setenv("TMPDIR", k.temp))
	k.job = job{must(iskra.Open(ctx, iskra.Remote(""), iskra.MemoryLimit(512<<20))), dir, soakRows}
	k.cached = k.events(soakKeys)
	must(0, k.cached.Cache(ctx))
	for _, format := range []string{"csv", "json", "parquet"} {
		// Several files, so that they are read ahead.
		must(0, k.cached.Write().Format(format).Option("maxRecordsPerFile", soakRows/3).Save(ctx, filepath.Join(dir, format)))
	}
	return k
}

// run has the clients share n more queries.
func (k *soak) run(ctx context.Context, n int) error {
	var group errgroup.Group
	for id := range clients {
		group.Go(func() error {
			for i := k.done + id; i < k.done+n; i += clients {
				q := queries[i/clients%len(queries)]
				if id%2 == 1 {
					// Half of the clients meet the others in the same kind of query, and half do not.
					q = queries[(i/clients+3*id)%len(queries)]
				}
				if err := q.run(ctx, client{k, id, int64(i)}); err != nil {
					return fmt.Errorf("query %d, %s: %w", i, q.name, err)
				}
			}
			return nil
		})
	}
	err := group.Wait()
	k.done += n
	return err
}

// holdings is what the process holds while no query runs.
type holdings struct {
	residentMiB, heapMiB             float64
	goroutines, openFiles, tempFiles int
}

func (k *soak) holdings() (h holdings) {
	// It takes two collections to empty the pools.
	runtime.GC()
	debug.FreeOSMemory()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	var size, resident int
	must(fmt.Sscan(string(must(os.ReadFile("/proc/self/statm"))), &size, &resident))
	h = holdings{float64(resident*os.Getpagesize()) / (1 << 20), float64(stats.HeapAlloc) / (1 << 20),
		runtime.NumGoroutine(), len(must(os.ReadDir("/proc/self/fd"))), 0}
	must(0, filepath.WalkDir(k.temp, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && entry.Name() != tempdir.LockName {
			h.tempFiles++
		}
		return err
	}))
	return h
}

func reportSoak(ctx context.Context, dir string, total int) {
	k := startSoak(ctx, dir)
	defer k.Close()
	fmt.Println("queries  seconds  resident MiB  Go heap MiB  goroutines  open files  temporary files")
	for start := time.Now(); k.done < total; {
		must(0, k.run(ctx, max(1, total/10)))
		h := k.holdings()
		fmt.Printf("%7d  %7.0f  %12.1f  %11.2f  %10d  %10d  %15d\n",
			k.done, time.Since(start).Seconds(), h.residentMiB, h.heapMiB, h.goroutines, h.openFiles, h.tempFiles)
	}
}
