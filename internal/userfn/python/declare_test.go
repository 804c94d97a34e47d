package python

import (
	"bytes"
	"os"
	"runtime"
	"testing"
	"time"

	"github.com/iskra-data/iskra/types"
)

func TestLargePickleIsInAFileWhileItsFunctionLasts(t *testing.T) {
	p := NewPool(Options{Executable: "no such Python"})
	defer p.Close()
	code := bytes.Repeat([]byte("pickle"), maxCodeInMemory)
	var path string
	held := intern(p, udf{Command: code, Result: types.Int}, func(u udf, f *program) *udf {
		loaded, err := f.loadCode()
		if f.code != nil || !bytes.Equal(loaded, code) {
			t.Errorf("%d bytes are in memory, and %d load: %v", len(f.code), len(loaded), err)
		}
		path = f.codeFile
		return &u
	})
	goneWithin := func(collections int) bool {
		for range collections {
			runtime.GC()
			time.Sleep(time.Millisecond)
			if _, err := os.Stat(path); err != nil {
				return true
			}
		}
		return false
	}
	if goneWithin(5) {
		t.Error("the file went before its function")
	}
	runtime.KeepAlive(held)
	if !goneWithin(5000) {
		t.Error("the file outlasts its function")
	}
}
