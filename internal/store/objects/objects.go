// Package objects makes a file system of an object store, such as S3. A [Service] makes the requests, and this package
// has the folders, the leases by which writers take turns, and the check that the store honours conditional writes.
package objects

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/iskra-data/iskra/internal/secret"
	"github.com/iskra-data/iskra/internal/store"
	"github.com/iskra-data/iskra/sparkerr"
)

// Service is the requests to one bucket. It repeats those that fail for a passing reason, and gives an answer's status as a [*Failure].
type Service interface {
	// Head takes a blob that only marks a folder for one that does not exist.
	Head(ctx context.Context, key string) (Object, error)
	// Get returns some bytes of an object, which must have the given version unless that is empty, and the answer's Content-Range.
	Get(ctx context.Context, key, version string, offset, count int64) (body io.ReadCloser, contentRange string, _ error)
	// List passes visit each page, and whether more follow, until it returns false.
	List(ctx context.Context, q Query, visit func(page []Object, more bool) bool) error
	// Put returns the new version. A condition that does not hold has the status 412, whatever the store's own is. The request
	// that makes the object appear is never cancelled, or it could take effect after the write has cleared up.
	Put(ctx context.Context, u Upload) (version string, _ error)
	Delete(ctx context.Context, key string) error
}

// Object is what a store says of one.
type Object struct {
	Key      string
	Size     int64
	Modified time.Time
	Version  string
	// Head also gives the Upload's Token, and the server's own time if it is known.
	Token string
	Now   time.Time
}

// Query is a listing of the keys that have a prefix.
type Query struct {
	Prefix string
	// After, if set, says that no key up to it is wanted. A store may list those all the same.
	After string
	// Shallow leaves out the keys that have a further slash, and Few asks for small pages.
	Shallow, Few bool
}

// Failure is a request that failed. It does not wrap a library's error, which may hold the signed request.
type Failure struct {
	Status int
	Text   string
}

// Failed returns a Failure whose text has none of the secrets.
func Failed(status int, text string, secrets ...string) error {
	for _, s := range secrets {
		if s != "" {
			text = strings.ReplaceAll(text, s, "***")
		}
	}
	return &Failure{status, secret.Hide(text)}
}

func (f *Failure) Error() string { return f.Text }

// Is matches the errors of package fs.
func (f *Failure) Is(target error) bool {
	return target == fs.ErrNotExist && f.Status == http.StatusNotFound || target == fs.ErrPermission && f.Status == http.StatusForbidden
}

// StatusOf returns that of a Failure, or 0.
func StatusOf(err error) int {
	if f, ok := errors.AsType[*Failure](err); ok {
		return f.Status
	}
	return 0
}

// Bucket is a store.FS in which a folder is the objects whose keys start with its own and a slash.
// Each read or write of a path has its own.
type Bucket struct {
	Service
	// Root is the path of the bucket, with the scheme that the user gave.
	Root string
	// Skips says that a listing starts at a Query's After.
	Skips bool
	// NoVersion looks like a version, and is that of no object.
	NoVersion string
	// PartSize, unless it is 0, is the size past which an upload takes other requests, whose conditions need a check of their own.
	PartSize int64
	// Checked has each conditionCheck that has passed. It lasts as long as the client.
	Checked *sync.Map

	// lease is set while a write holds a folder.
	lease atomic.Pointer[lease]
}

// At returns what a store.Driver does, for the key of a user's path.
func (b *Bucket) At(key string) (store.FS, string, error) {
	path := b.Root
	for part := range strings.SplitSeq(key, "/") {
		// Some servers would take these as a file system does, and others as names.
		if part == "." || part == ".." {
			return nil, "", sparkerr.Unsupported("%q as a part of a path in %s", part, b.Root)
		} else if part != "" {
			path += "/" + part
		}
	}
	return b, path, nil
}

func (b *Bucket) key(path string) string { return strings.TrimPrefix(path[len(b.Root):], "/") }

// prefix returns what the keys in a folder start with.
func (b *Bucket) prefix(dir string) string { return b.key(store.Join(dir, "")) }

func (b *Bucket) entry(o Object) store.Entry {
	return store.Entry{Path: b.Root + "/" + o.Key, Size: o.Size, Modified: o.Modified, Version: o.Version}
}

func (b *Bucket) Remote() bool { return true }

func (b *Bucket) URI(path string) string {
	return b.Root + (&url.URL{Path: path[len(b.Root):]}).EscapedPath()
}

// Stat takes an empty object with others below it for a folder, since some programs mark folders so.
func (b *Bucket) Stat(ctx context.Context, path string) (store.Entry, error) {
	file, err := store.Entry{}, fs.ErrNotExist
	if path != b.Root {
		var o Object
		if o, err = b.Head(ctx, b.key(path)); err == nil {
			file = b.entry(o)
		}
	}
	if file.Size > 0 || err != nil && !errors.Is(err, fs.ErrNotExist) && StatusOf(err) != http.StatusForbidden {
		return file, err
	}
	// The answer to HEAD has no body, so it is the listing that says why access is denied.
	found := false
	listErr := b.Service.List(ctx, Query{Prefix: b.prefix(path), Few: true}, func(page []Object, _ bool) bool {
		found = len(page) > 0
		return !found
	})
	switch {
	case found || listErr == nil && path == b.Root:
		return store.Entry{Path: path, Dir: true}, nil
	case listErr == nil || err == nil && StatusOf(listErr) == http.StatusForbidden:
		return file, err
	}
	return store.Entry{}, listErr
}

// ReadAt asks for the version that was listed, so that parts of two versions never mix.
func (b *Bucket) ReadAt(ctx context.Context, file store.Entry, p []byte, offset int64) error {
	return store.FillRange(ctx, p, offset, func(ctx context.Context, _ string, start int64) (io.ReadCloser, error) {
		body, sent, err := b.Get(ctx, b.key(file.Path), file.Version, start, offset+int64(len(p))-start)
		switch status := StatusOf(err); {
		case status == http.StatusPreconditionFailed || status == http.StatusRequestedRangeNotSatisfiable:
			return nil, store.ErrChanged
		case err != nil:
			return nil, err
		case sent != "" && !strings.HasSuffix(sent, fmt.Sprint("/", file.Size)):
			err = store.ErrChanged
		case start > 0 && !strings.HasPrefix(sent, fmt.Sprintf("bytes %d-", start)):
			err = errors.New("the server did not send the range that it was asked for")
		default:
			return body, nil
		}
		body.Close()
		return nil, err
	})
}

func (b *Bucket) Open(ctx context.Context, file store.Entry, offset int64) (io.ReadCloser, error) {
	return store.Stream(ctx, b, file, offset), nil
}

// Range returns the value of a Range header.
func Range(offset, count int64) string { return fmt.Sprintf("bytes=%d-%d", offset, offset+count-1) }
