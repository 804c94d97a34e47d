package objects

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/iskra-data/iskra/internal/store"
)

// Upload makes one object.
type Upload struct {
	Key  string
	Body *io.SectionReader
	// IfVersion and IfAbsent are its conditions.
	IfVersion string
	IfAbsent  bool
	// Token goes in the metadata, so that the upload can know its own object.
	Token string
	// InParts sends even a small body as a large one.
	InParts bool
	// Guard can stop the upload just before the object appears.
	Guard func(context.Context) error
}

// Reader returns the body from its start, for a library that reads all of it before its last request. It fails
// once ctx has ended, and asks the Guard at the end.
func (u Upload) Reader(ctx context.Context) io.Reader {
	return &guarded{ctx, u.Guard, io.NewSectionReader(u.Body, 0, u.Body.Size())}
}

type guarded struct {
	ctx   context.Context
	guard func(context.Context) error
	body  io.Reader
}

func (g *guarded) Read(p []byte) (int, error) {
	n, err := g.body.Read(p)
	if errors.Is(err, io.EOF) {
		return n, cmp.Or(g.guard(g.ctx), err)
	}
	return n, cmp.Or(g.ctx.Err(), err)
}

func (b *Bucket) put(ctx context.Context, u Upload) (version string, err error) {
	u.Token = rand.Text()
	version, err = b.Put(ctx, u)
	// If only the answer was lost, the next attempt was refused because the object was there.
	if status := StatusOf(err); status == http.StatusPreconditionFailed || status == http.StatusNotFound {
		if o, _ := b.Head(context.WithoutCancel(ctx), u.Key); o.Token == u.Token {
			return o.Version, nil
		}
	}
	return version, err
}

func (b *Bucket) Stage(_ context.Context, _ string, _ bool, tempDir string) (string, func(), error) {
	dir, err := os.MkdirTemp(tempDir, "stage-")
	return dir, func() { _ = os.RemoveAll(dir) }, err
}

func (b *Bucket) Publish(ctx context.Context, local, path string, replace bool) error {
	f, err := os.Open(local)
	if err != nil {
		return err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return err
	} else if info.IsDir() {
		return errors.ErrUnsupported
	}
	if !replace {
		if err := b.checkBeforeCreating(ctx, path, b.PartSize > 0 && info.Size() > b.PartSize); err != nil {
			return err
		}
	}
	_, err = b.put(ctx, Upload{Key: b.key(path), Body: io.NewSectionReader(f, 0, info.Size()), IfAbsent: !replace, Guard: b.checkLease})
	if StatusOf(err) == http.StatusPreconditionFailed {
		return fs.ErrExist
	}
	return err
}

// BatchDeleter is a Service that may be able to delete up to maxDeletes objects in one request.
type BatchDeleter interface {
	// DeleteAll reports whether they are all gone.
	DeleteAll(ctx context.Context, keys []string) bool
}

const maxDeletes = 1000

func (b *Bucket) Remove(ctx context.Context, _ string, files []string) error {
	for batch := range slices.Chunk(files, maxDeletes) {
		if err := b.checkLease(ctx); err != nil {
			return err
		}
		if err := b.remove(ctx, batch); err != nil {
			return err
		}
	}
	return nil
}

func (b *Bucket) remove(ctx context.Context, paths []string) error {
	keys := make([]string, len(paths))
	for i, path := range paths {
		keys[i] = b.key(path)
	}
	if batch, ok := b.Service.(BatchDeleter); ok && len(keys) > 1 && batch.DeleteAll(ctx, keys) {
		return nil
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(store.Requests)
	for i, key := range keys {
		group.Go(func() error {
			if err := b.Delete(ctx, key); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return fmt.Errorf("removing %s: %w", paths[i], err)
			}
			return nil
		})
	}
	return group.Wait()
}
