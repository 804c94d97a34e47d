//go:build cgo

package udf_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/iskra-data/iskra"
	"github.com/iskra-data/iskra/fn"
	"github.com/iskra-data/iskra/udf"
)

// fallsAsleep reports whether a thread is seen asleep many times in a row, which one that spins never is.
func fallsAsleep(thread int) bool {
	streak := 0
	for range 2000 {
		stat, _ := os.ReadFile(fmt.Sprintf("/proc/self/task/%d/stat", thread))
		streak++
		if !bytes.Contains(stat, []byte(") S ")) {
			streak = 0
		}
		if streak == 10 {
			return true
		}
		time.Sleep(time.Millisecond)
	}
	return false
}

func TestCallerSleepsWhileAFunctionWaits(t *testing.T) {
	s, err := iskra.Open(t.Context(), iskra.Threads(4))
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	caller := syscall.Gettid()
	for name, action := range map[string]func(iskra.DataFrame) error{
		"rows": func(df iskra.DataFrame) error {
			_, err := iskra.Collect[int64](t.Context(), df)
			return err
		},
		"total": func(df iskra.DataFrame) error {
			_, err := iskra.Collect[int64](t.Context(), df.Agg(fn.Sum(fn.Col("x"))))
			return err
		},
		"write": func(df iskra.DataFrame) error {
			return df.Write().Format("parquet").Save(t.Context(), filepath.Join(t.TempDir(), "out"))
		},
	} {
		var watched, slept atomic.Bool
		watch := udf.Of1(func(id int64) int64 {
			if id == 15_000 && syscall.Gettid() != caller {
				watched.Store(true)
				slept.Store(fallsAsleep(caller))
			}
			return id
		})
		// In some runs the caller's own thread calls the function, which shows nothing.
		for try := 0; try < 5000 && !watched.Load(); try++ {
			if err := action(s.Range(0, 20_000).Select(watch.Call(fn.Col("id")).As("x"))); err != nil {
				t.Fatal(err)
			}
		}
		if !slept.Load() {
			t.Errorf("%s: the caller did not sleep (another thread ran the function: %v)", name, watched.Load())
		}
	}
}
