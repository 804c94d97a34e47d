package objects

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strings"

	"github.com/iskra-data/iskra/internal/store"
	"github.com/iskra-data/iskra/sparkerr"
)

// Some stores accept a conditional write and ignore its condition. Two writers would then both hold a folder's
// lease, and one would remove the other's files. So a client tries the conditions once for each bucket.
// It tries them on a lease that it holds, which needs no further rights and leaves nothing behind.

// conditionCheck is a bucket, and whether it is the uploads in parts that are checked.
type conditionCheck struct {
	bucket  string
	inParts bool
}

func (b *Bucket) isChecked(inParts bool) bool {
	_, checked := b.Checked.Load(conditionCheck{b.Root, inParts})
	return checked
}

func (b *Bucket) noConditions(header string) error {
	return sparkerr.Unsupported("this write to %s, whose server does not honour the conditional write %s; "+
		"without it, two writers could lose each other's rows", b.Root, header)
}

// checkConditions fails unless the store refuses the writes that it should, and accepts the one that it should.
func (l *lease) checkConditions(ctx context.Context, inParts bool) error {
	if l.isChecked(inParts) {
		return nil
	}
	for _, u := range []Upload{{IfAbsent: true, InParts: inParts}, {IfVersion: l.NoVersion}} {
		u.Key, u.Body, u.Guard = l.key(l.path), io.NewSectionReader(strings.NewReader("check"), 0, 5), context.Context.Err
		header := "If-Match"
		if u.IfAbsent {
			header = "If-None-Match"
		}
		if _, err := l.put(ctx, u); err == nil || StatusOf(err) == http.StatusNotImplemented {
			return l.noConditions(header)
		} else if StatusOf(err) != http.StatusPreconditionFailed {
			return err
		}
	}
	if err := l.renewAfter(ctx, 0); errors.Is(err, errLeaseLost) {
		return l.noConditions("If-Match")
	} else if err != nil {
		return err
	}
	l.Checked.Store(conditionCheck{l.Root, inParts}, true)
	return nil
}

// checkBeforeCreating is checkConditions for a file that only its condition keeps from replacing another.
func (b *Bucket) checkBeforeCreating(ctx context.Context, path string, inParts bool) error {
	if b.lease.Load() != nil || b.isChecked(inParts) {
		return nil
	}
	dir, _ := store.Split(path)
	unlock, err := b.lock(ctx, dir, inParts)
	if err == nil {
		unlock()
	}
	return err
}
