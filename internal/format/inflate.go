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
	// minInflated is about the least size of a compressed file that repays a second thread and a temporary file.
	minInflated = 256 << 10
	// maxInflated bounds the copies that the process holds.
	maxInflated = 8 << 30
)

var inflatedBytes atomic.Int64

// KeepInflated is for a reader that is about to infer types. The next time that each compressed file is read to its end,
// its text is kept in a temporary file, which queries then read on several threads. That lasts as long as the File, or the engine.
func KeepInflated(env table.Env, files []*File) {
	for _, f := range files {
		if env.TempDir != "" && f.compressed() {
			f.inflateIn.Store(&env.TempDir)
		}
	}
}

// keeper copies what it reads. If that fails, as on a full disk, it only stops copying.
type keeper struct {
	io.Reader
	of   *File
	copy *inflatedFile
}

// keeping returns a reader of text that sees to KeepInflated. Call done on the same thread.
func (f *File) keeping(text io.Reader) (r io.Reader, done func()) {
	k := &keeper{Reader: text, of: f}
	if dir := f.inflateIn.Swap(nil); dir != nil {
		if file, err := os.CreateTemp(*dir, "inflated-"); err == nil {
			k.copy = &inflatedFile{File: file}
		}
	}
	return k, k.abandon
}

func (k *keeper) Read(p []byte) (int, error) {
	n, err := k.Reader.Read(p)
	if k.copy != nil && (!k.copy.add(p[:n]) || errors.Is(err, io.EOF) && !k.finish()) {
		k.abandon()
	}
	return n, err
}

func (k *keeper) finish() bool {
	if k.copy.Close() != nil {
		return false
	}
	entry, err := store.Local{}.Stat(context.Background(), k.copy.Name())
	if err == nil {
		k.of.inflated.Store(&entry)
		runtime.AddCleanup(k.of, (*inflatedFile).remove, k.copy)
		k.copy = nil
	}
	return err == nil
}

func (k *keeper) abandon() {
	if k.copy != nil {
		k.copy.remove()
		k.copy = nil
	}
}

// inflatedFile counts against maxInflated.
type inflatedFile struct {
	*os.File
	size int64
}

func (f *inflatedFile) add(text []byte) bool {
	f.size += int64(len(text))
	if inflatedBytes.Add(int64(len(text))) > maxInflated {
		return false
	}
	_, err := f.Write(text)
	return err == nil
}

func (f *inflatedFile) remove() {
	f.Close()
	os.Remove(f.Name())
	inflatedBytes.Add(-f.size)
}
