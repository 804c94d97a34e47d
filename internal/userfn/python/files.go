package python

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"runtime"

	"github.com/iskra-data/iskra/internal/tempdir"
)

// folder returns a folder within the pool's temporary one, and makes both if need be. The mutex is held.
func (p *Pool) folder(name string) (path string, err error) {
	if p.closed {
		return "", errClosed
	}
	if p.temp == nil {
		if p.temp, err = tempdir.New("python"); err != nil {
			return "", err
		}
	}
	path = filepath.Join(p.temp.Path, name)
	return path, os.MkdirAll(path, 0o700)
}

// maxCodeInMemory is the size from which a pickle is kept in a file. It has all that its function captures, and views,
// caches and registered functions can hold any number of them.
const maxCodeInMemory = 64 << 10

// spoolCode moves a large pickle to a file. If that fails, the pickle stays in memory.
func (p *Pool) spoolCode(f *program) {
	if len(f.code) < maxCodeInMemory {
		return
	}
	p.mu.Lock()
	dir, err := p.folder("code")
	p.mu.Unlock()
	if err != nil {
		return
	}
	path := filepath.Join(dir, rand.Text())
	if os.WriteFile(path, f.code, 0o600) == nil {
		f.code, f.codeFile = nil, path
	}
	p.removeWith(f, path)
}

func (f *program) loadCode() ([]byte, error) {
	if f.codeFile == "" {
		return f.code, nil
	}
	defer runtime.KeepAlive(f)
	return os.ReadFile(f.codeFile)
}

// holdBroadcasts gives each broadcast's file a second name for as long as f lasts. The client removes the first
// once it has dropped the broadcast, but a view or a registered function may still need it.
func (p *Pool) holdBroadcasts(f *program, paths []string) {
	for _, path := range paths {
		link := path + "." + rand.Text()
		// If the broadcast was destroyed, the function's call says so.
		if os.Link(path, link) == nil {
			p.removeWith(f, link)
		}
	}
}

// collectEvery is how many bytes of new files bring on a collection, which the heap alone would not.
const collectEvery = 128 << 20

// removeWith removes a file once nothing refers to f.
func (p *Pool) removeWith(f *program, path string) {
	runtime.AddCleanup(f, func(path string) { os.Remove(path) }, path)
	info, err := os.Stat(path)
	if err == nil && p.uncollected.Add(info.Size()) >= collectEvery {
		p.uncollected.Store(0)
		go runtime.GC()
	}
}
