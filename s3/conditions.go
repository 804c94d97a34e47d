package s3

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

func (b *bucket) isChecked(inParts bool) bool {
	_, checked := b.checked.Load(conditionCheck{b.name, inParts})
	return checked
}

func (b *bucket) noConditions(header string) error {
	return sparkerr.Unsupported("this write to %s, whose server does not honour the conditional write %s; "+
		"without it, two writers could lose each other's rows", b.root, header)
}

// checkConditions fails unless the store refuses the writes that it should, and accepts the one that it should.
func (l *lease) checkConditions(ctx context.Context, inParts bool) error {
	if l.isChecked(inParts) {
		return nil
	}
	for _, u := range []upload{{ifNoneMatch: new("*")}, {ifMatch: new(`"` + strings.Repeat("0", 32) + `"`)}} {
		u.bucket, u.path, u.guard = l.bucket, l.path, context.Context.Err
		u.body = io.NewSectionReader(strings.NewReader("check"), 0, 5)
		header := "If-Match"
		if u.ifNoneMatch != nil {
			header, u.forceParts = "If-None-Match", inParts
		}
		if _, err := u.run(ctx); err == nil || statusOf(err) == http.StatusNotImplemented {
			return l.noConditions(header)
		} else if statusOf(err) != http.StatusPreconditionFailed {
			return err
		}
	}
	if err := l.renewAfter(ctx, 0); errors.Is(err, errLeaseLost) {
		return l.noConditions("If-Match")
	} else if err != nil {
		return err
	}
	l.checked.Store(conditionCheck{l.name, inParts}, true)
	return nil
}

// checkBeforeCreating is checkConditions for a file that only its condition keeps from replacing another.
func (b *bucket) checkBeforeCreating(ctx context.Context, path string, inParts bool) error {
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
