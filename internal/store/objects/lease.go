package objects

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/iskra-data/iskra/internal/store"
)

// LeaseTerm is how long a lease that is not renewed keeps other writers out. Tests shorten it.
var LeaseTerm = 15 * time.Second

// leaseName lies in a folder that readers and overwrites pass over.
const leaseName = store.StagePrefix + "lock/lease"

var errLeaseLost = errors.New("this write stalled, and another has taken over the folder")

// lease is an object that one writer has made by a conditional request, and keeps replacing.
// Without it, a second writer would take the first for dead and remove its files.
type lease struct {
	*Bucket
	path string

	mu sync.Mutex
	// version is that of the object, or empty before it is made. renewed is when that version was sent.
	version string
	renewed time.Time
}

// Lock never makes a reader wait, since a reader may have no right to write.
func (b *Bucket) Lock(ctx context.Context, dir string, exclusive bool) (func(), error) {
	if !exclusive {
		return func() {}, nil
	}
	return b.lock(ctx, dir, false)
}

// lock takes the lease of dir. inParts is for checkConditions.
func (b *Bucket) lock(ctx context.Context, dir string, inParts bool) (func(), error) {
	l := &lease{Bucket: b, path: store.Join(dir, leaseName)}
	if err := l.acquire(ctx); StatusOf(err) == http.StatusNotImplemented {
		return nil, b.noConditions("If-None-Match")
	} else if err != nil {
		return nil, err
	}
	if err := l.checkConditions(ctx, inParts); err != nil {
		// A lease that stays runs out.
		_ = b.remove(context.WithoutCancel(ctx), []string{l.path})
		return nil, err
	}
	b.lease.Store(l)
	ctx = context.WithoutCancel(ctx)
	held, release := context.WithCancel(ctx)
	var keeper sync.WaitGroup
	keeper.Go(func() {
		for store.Sleep(held, LeaseTerm/5) == nil {
			// The write's next step meets a failure that lasts.
			_ = l.renewAfter(ctx, 0)
		}
	})
	return func() {
		release()
		keeper.Wait()
		if b.checkLease(ctx) == nil {
			// A lease that stays runs out.
			_ = b.remove(ctx, []string{l.path})
		}
		b.lease.Store(nil)
	}, nil
}

// acquire waits until there is no lease, or one has stayed the same for its term.
func (l *lease) acquire(ctx context.Context) error {
	var seen string
	var since time.Time
	for {
		if err := l.renewAfter(ctx, 0); !errors.Is(err, errLeaseLost) {
			return err
		}
		for l.version = ""; l.version == ""; {
			if err := store.Sleep(ctx, store.Backoff(2)); err != nil {
				return err
			}
			o, err := l.Head(ctx, l.key(l.path))
			if errors.Is(err, fs.ErrNotExist) {
				break
			} else if err != nil {
				return err
			}
			if o.Version != seen {
				seen, since = o.Version, time.Now()
			}
			// Only the server's clock is compared with the server's. It counts whole seconds.
			if time.Since(since) > LeaseTerm || !o.Now.IsZero() && !o.Modified.IsZero() && o.Now.Sub(o.Modified) > LeaseTerm+2*time.Second {
				l.version = o.Version
			}
		}
	}
}

// renewAfter replaces the object, unless it is younger than age.
func (l *lease) renewAfter(ctx context.Context, age time.Duration) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if time.Since(l.renewed) < age {
		return nil
	}
	text, sent := rand.Text(), time.Now()
	version, err := l.put(ctx, Upload{Key: l.key(l.path), Body: io.NewSectionReader(strings.NewReader(text), 0, int64(len(text))),
		IfVersion: l.version, IfAbsent: l.version == "", Guard: context.Context.Err})
	if status := StatusOf(err); status == http.StatusPreconditionFailed || status == http.StatusNotFound && l.version != "" {
		return errLeaseLost
	} else if err == nil {
		l.version, l.renewed = version, sent
	}
	return err
}

// checkLease fails unless any lease that b has taken is good for a while yet.
func (b *Bucket) checkLease(ctx context.Context) error {
	if l := b.lease.Load(); l != nil && ctx.Err() == nil {
		return l.renewAfter(ctx, LeaseTerm/2)
	}
	return ctx.Err()
}
