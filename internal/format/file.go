package format

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync/atomic"

	"golang.org/x/text/encoding"

	"github.com/iskra-data/iskra/internal/engine"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/secret"
	"github.com/iskra-data/iskra/internal/store"
	"github.com/iskra-data/iskra/internal/table"
	"github.com/iskra-data/iskra/sparkerr"
)

// File is one of a table's files.
type File struct {
	store.Entry
	FS store.FS
	// Partition has a value for each partition column.
	Partition []any
	// InLog marks a file that a table's log names. Logged is when that says it was written, in milliseconds since 1970.
	InLog  bool
	Logged int64
	// Head keeps what the format has read from the file's header or footer.
	Head plan.Pin
	// inflated, once it is set, is a local copy of a compressed file's text.
	inflated atomic.Pointer[store.Entry]
	// inflateIn is the folder for such a copy, if one is wanted.
	inflateIn atomic.Pointer[string]
}

// compressed reports whether the file's text can only be read from its start.
func (f *File) compressed() bool { return CodecOf(f.Path) != nil && f.inflated.Load() == nil }

// textSize returns the size of what Open reads from.
func (f *File) textSize() int64 { return cmp.Or(f.inflated.Load(), &f.Entry).Size }

// ShownURI returns the file as Spark's errors name it.
func (f *File) ShownURI() string {
	if store.IsRemote(f.Path) {
		return secret.Hide(f.Path)
	}
	return store.Local{}.URI(f.Path)
}

// Failed returns err as an error that names the file.
func (f *File) Failed(err error) error {
	var known *sparkerr.Error
	switch {
	case err == nil, errors.As(err, &known), errors.Is(err, context.Canceled), errors.Is(err, context.DeadlineExceeded):
		return err
	case f.InLog && (errors.Is(err, fs.ErrNotExist) || errors.Is(err, store.ErrChanged)):
		return sparkerr.New("FAILED_READ_FILE.FILE_NOT_EXIST", "This version of the table has the file %s of %d bytes, which has "+
			"been deleted or changed. VACUUM and the expiry of snapshots delete the files of old versions.", f.Path, f.Size).
			With("path", f.ShownURI())
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, store.ErrChanged):
		return sparkerr.New("FAILED_READ_FILE.FILE_NOT_EXIST",
			"%s has changed or gone since it was listed. Read the path again to see what it holds now.", f.Path).
			With("path", f.ShownURI())
	}
	return sparkerr.New("FAILED_READ_FILE.NO_HINT", "Cannot read %s: %w.", f.Path, err).
		With("path", f.ShownURI())
}

// Open returns the file's content from offset on, decompressed and converted from charset.
// The file is closed by done, or when ctx ends.
func (f *File) Open(ctx context.Context, offset int64, charset encoding.Encoding) (r io.Reader, done func(), err error) {
	from, entry, c := f.FS, f.Entry, CodecOf(f.Path)
	if inflated := f.inflated.Load(); inflated != nil {
		from, entry, c = store.Local{}, *inflated, nil
	}
	raw, err := from.Open(ctx, entry, offset)
	if err != nil {
		return nil, nil, f.Failed(err)
	}
	raw = engine.UsageOf(ctx).Counting(raw)
	stop := context.AfterFunc(ctx, func() { raw.Close() })
	r, done = raw, func() {
		if stop() {
			raw.Close()
		}
	}
	if c != nil && c.reader == nil {
		err = sparkerr.Unsupported("the compression %s of %s", c.Name, f.Path)
	} else if c != nil && f.Size > 0 {
		r, err = c.reader(r)
	}
	if err != nil {
		done()
		return nil, nil, f.Failed(err)
	}
	if c != nil && f.Size >= minInflated {
		var stopReading, stopKeeping func()
		r, stopReading = readAhead(r)
		r, stopKeeping = f.keeping(r)
		closeFile, forget := done, context.AfterFunc(ctx, stopReading)
		done = func() { forget(); stopReading(); stopKeeping(); closeFile() }
	}
	if charset != nil {
		r = charset.NewDecoder().Reader(r)
	}
	return r, done, nil
}

// ReadAt returns n of the file's own bytes.
func (f *File) ReadAt(ctx context.Context, offset, n int64) ([]byte, error) {
	data := make([]byte, n)
	engine.UsageOf(ctx).Read(len(data))
	return data, f.Failed(f.FS.ReadAt(ctx, f.Entry, data, offset))
}

func AnyRemote(files []*File) bool {
	return slices.ContainsFunc(files, func(f *File) bool { return f.FS.Remote() })
}

// ForFiles returns env with more threads if they will mostly wait for a server.
func ForFiles(env table.Env, files []*File) table.Env {
	if AnyRemote(files) {
		env.Threads = max(env.Threads, store.Requests)
	}
	return env
}

// ForEachFile visits files in parallel.
func ForEachFile(ctx context.Context, env table.Env, files []*File, visit func(ctx context.Context, i int) error) error {
	return table.InParallel(ctx, ForFiles(env, files), len(files), func(ctx context.Context) func(int) error {
		return func(i int) error { return visit(ctx, i) }
	})
}

func HasWideBOM(ctx context.Context, f *File) bool {
	r, done, err := f.Open(ctx, 0, nil)
	if err != nil {
		return false
	}
	defer done()
	start, _ := io.ReadAll(io.LimitReader(r, 2))
	return bytes.Equal(start, []byte{0xff, 0xfe}) || bytes.Equal(start, []byte{0xfe, 0xff})
}

// Extension returns the lower-case extension of a file's name, before that of any compression.
func Extension(name string) string {
	if CodecOf(name) != nil {
		name = strings.TrimSuffix(name, path.Ext(name))
	}
	return strings.ToLower(path.Ext(name))
}
