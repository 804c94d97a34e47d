package s3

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

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/middleware"

	"github.com/iskra-data/iskra/internal/store"
)

// leaseTerm is how long a lease that is not renewed keeps other writers out.
var leaseTerm = 15 * time.Second

// leaseName lies in a folder that readers and overwrites pass over.
const leaseName = store.StagePrefix + "lock/lease"

var errLeaseLost = errors.New("this write stalled, and another has taken over the folder")

// lease is an object that one writer has made by a conditional request, and keeps replacing.
// Without it, a second writer would take the first for dead and remove its files.
type lease struct {
	*bucket
	path string

	mu sync.Mutex
	// version is that of the object, or nil before it is made. renewed is when that version was sent.
	version *string
	renewed time.Time
}

// Lock never makes a reader wait, since a reader may have no right to write.
func (b *bucket) Lock(ctx context.Context, dir string, exclusive bool) (func(), error) {
	if !exclusive {
		return func() {}, nil
	}
	return b.lock(ctx, dir, false)
}

// lock takes the lease of dir. inParts is for checkConditions.
func (b *bucket) lock(ctx context.Context, dir string, inParts bool) (func(), error) {
	l := &lease{bucket: b, path: store.Join(dir, leaseName)}
	if err := l.acquire(ctx); statusOf(err) == http.StatusNotImplemented {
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
		for store.Sleep(held, leaseTerm/5) == nil {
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
		for l.version = nil; l.version == nil; {
			if err := store.Sleep(ctx, store.Backoff(2)); err != nil {
				return err
			}
			out, err := l.head(ctx, l.path)
			if errors.Is(err, fs.ErrNotExist) {
				break
			} else if err != nil {
				return err
			}
			if version := aws.ToString(out.ETag); version != seen {
				seen, since = version, time.Now()
			}
			// Only the server's clock is compared with the server's. It counts whole seconds.
			now, known := middleware.GetServerTime(out.ResultMetadata)
			if time.Since(since) > leaseTerm || known && out.LastModified != nil && now.Sub(*out.LastModified) > leaseTerm+2*time.Second {
				l.version = out.ETag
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
	u := upload{bucket: l.bucket, path: l.path, body: io.NewSectionReader(strings.NewReader(text), 0, int64(len(text))),
		ifMatch: l.version, guard: context.Context.Err}
	if l.version == nil {
		u.ifNoneMatch = new("*")
	}
	version, err := u.run(ctx)
	if status := statusOf(err); status == http.StatusPreconditionFailed || status == http.StatusNotFound && l.version != nil {
		return errLeaseLost
	} else if err == nil {
		l.version, l.renewed = &version, sent
	}
	return err
}

// checkLease fails unless any lease that b has taken is good for a while yet.
func (b *bucket) checkLease(ctx context.Context) error {
	if l := b.lease.Load(); l != nil && ctx.Err() == nil {
		return l.renewAfter(ctx, leaseTerm/2)
	}
	return ctx.Err()
}
