package iceberg

import (
	"bytes"
	"context"
	"encoding/json"
	"io/fs"

	iceio "github.com/apache/iceberg-go/io"
	ice "github.com/apache/iceberg-go/table"

	"github.com/iskra-data/iskra/internal/store"
)

// fileIO gives the library iskra's stores. It is only for manifests, which are read and written whole.
type fileIO struct {
	ctx context.Context
	*version
	// stage is from the store's Stage, if files are to be written.
	stage string
}

// locate returns the store of a file that the table names.
func (v *version) locate(path string) (store.FS, string, error) {
	return store.Beside(v.Location(), path, v.settings)
}

// table returns the library's view of the version, with other metadata if it is being changed.
func (f fileIO) table(m ice.Metadata) *ice.Table {
	return ice.New(ice.Identifier{"table"}, m, f.file, func(context.Context) (iceio.IO, error) { return f, nil }, nil)
}

func (f fileIO) Open(name string) (iceio.File, error) {
	from, path, err := f.locate(name)
	if err != nil {
		return nil, err
	}
	data, err := store.ReadFile(f.ctx, from, path)
	if err != nil {
		return nil, &fs.PathError{Op: "read", Path: name, Err: err}
	}
	return loadedFile{bytes.NewReader(data)}, nil
}

func (f fileIO) WriteFile(name string, data []byte) error {
	to, path, err := f.locate(name)
	if err != nil {
		return err
	}
	return store.WriteFile(f.ctx, to, f.stage, path, data, to.Remote()) // its name has a UUID
}

func (f fileIO) Create(name string) (iceio.FileWriter, error) {
	return &newFile{to: f, name: name}, nil
}

func (f fileIO) Remove(name string) error {
	from, path, err := f.locate(name)
	if err != nil {
		return err
	}
	dir, _ := store.Split(path)
	return from.Remove(f.ctx, dir, []string{path})
}

type loadedFile struct{ *bytes.Reader }

func (loadedFile) Close() error                 { return nil }
func (f loadedFile) Stat() (fs.FileInfo, error) { return sizeOnly{size: f.Size()}, nil }

// sizeOnly has the one thing that the library asks about a file.
type sizeOnly struct {
	fs.FileInfo
	size int64
}

func (s sizeOnly) Size() int64 { return s.size }

// newFile appears when it is closed.
type newFile struct {
	bytes.Buffer
	to     fileIO
	name   string
	closed bool
}

func (f *newFile) Close() error {
	if f.closed {
		return nil
	}
	f.closed = true
	return f.to.WriteFile(f.name, f.Bytes())
}

func asJSON(settings map[string]string) string {
	text, _ := json.Marshal(settings) // strings cannot fail
	return string(text)
}
