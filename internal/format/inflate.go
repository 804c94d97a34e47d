package format

import (
	"context"
	"errors"
	"io"
	"os"
	"runtime"
	"sync/atomic"

	"github.com/iskra-data/iskra/internal/store"
	"github.com/iskra-data/iskra/internal/table"
)

const (
	// minInflated is about the least size of a compressed file that repays a temporary one.
	minInflated = 256 << 10
	// maxInflated bounds the copies that the process holds.
	maxInflated = 8 << 30
)

var inflatedBytes atomic.Int64

// Inflate keeps the text of compressed files in temporary ones, for a reader that is about to infer types.
// Inference and each query then read the copy, on several threads. It lasts as long as the File, or the engine.
//
// A file that cannot be copied is left as it is. If that is for damage, reading it reports the fault.
func Inflate(ctx context.Context, env table.Env, files []*File) error {
	return ForEachFile(ctx, env, files, func(ctx context.Context, i int) error {
		if f := files[i]; env.TempDir != "" && f.compressed() && f.Size >= minInflated {
			f.inflate(ctx, env.TempDir)
		}
		return ctx.Err()
	})
}

func (f *File) inflate(ctx context.Context, dir string) {
	text, done, err := f.Open(ctx, 0, nil)
	if err != nil {
		return
	}
	defer done()
	file, err := os.CreateTemp(dir, "inflated-")
	if err != nil {
		return
	}
	w := &inflatedFile{file: file}
	_, err = io.Copy(w, text)
	if errors.Join(err, file.Close()) == nil {
		var entry store.Entry
		if entry, err = (store.Local{}).Stat(ctx, file.Name()); err == nil {
			f.inflated.Store(&entry)
			runtime.AddCleanup(f, (*inflatedFile).remove, w)
			return
		}
	}
	w.remove()
}

// inflatedFile counts what is written against maxInflated.
type inflatedFile struct {
	file *os.File
	size int64
}

func (w *inflatedFile) Write(p []byte) (int, error) {
	w.size += int64(len(p))
	if inflatedBytes.Add(int64(len(p))) > maxInflated {
		return 0, io.ErrShortWrite
	}
	return w.file.Write(p)
}

func (w *inflatedFile) remove() {
	os.Remove(w.file.Name())
	inflatedBytes.Add(-w.size)
}
