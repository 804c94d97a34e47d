package objects

import (
	"context"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/iskra-data/iskra/internal/store"
)

// List asks for all keys below dir, so that a thousand small folders cost one request and not a
// thousand. Where a page ends in a folder that is not to be entered, the next starts after that folder.
func (b *Bucket) List(ctx context.Context, dir string, enter func(store.Entry) bool) ([]store.Entry, error) {
	var entries []store.Entry
	entered := map[string]bool{}
	// add returns the folder that keeps an object out, if one does.
	add := func(e store.Entry) (closed string) {
		for end := len(dir) + 1; end < len(e.Path); end++ {
			if e.Path[end] != '/' {
				continue
			}
			folder := store.Entry{Path: e.Path[:end], Dir: true}
			if _, seen := entered[folder.Path]; !seen {
				entries, entered[folder.Path] = append(entries, folder), enter(folder)
			}
			if !entered[folder.Path] {
				return folder.Path
			}
		}
		if !strings.HasSuffix(e.Path, "/") && !strings.HasSuffix(e.Path, "_$folder$") {
			entries = append(entries, e)
		}
		return ""
	}
	skipped := map[string]bool{}
	for next := new(Query); next != nil; {
		q := *next
		q.Prefix, next = b.prefix(dir), nil
		err := b.Service.List(ctx, q, func(page []Object, more bool) bool {
			var closed string
			for _, o := range page {
				closed = add(b.entry(o))
			}
			if closed != "" && !skipped[closed] && more && b.Skips {
				skipped[closed], next = true, &Query{After: b.key(closed) + "/" + string(utf8.MaxRune)}
			}
			return next == nil
		})
		if err != nil {
			return nil, err
		}
	}
	entries = slices.DeleteFunc(entries, func(e store.Entry) bool {
		_, marksFolder := entered[e.Path]
		return marksFolder && !e.Dir && e.Size == 0
	})
	slices.SortStableFunc(entries, func(x, y store.Entry) int { return comparePaths(x.Path, y.Path) })
	return slices.Compact(entries), nil
}

func (b *Bucket) ListFrom(ctx context.Context, dir, after string) (entries []store.Entry, err error) {
	q := Query{Prefix: b.prefix(dir), Shallow: true}
	if after != "" {
		q.After = q.Prefix + after
	}
	err = b.Service.List(ctx, q, func(page []Object, _ bool) bool {
		for _, o := range page {
			entries = append(entries, b.entry(o))
		}
		return true
	})
	slices.SortFunc(entries, func(x, y store.Entry) int { return strings.Compare(x.Path, y.Path) })
	return entries, err
}

// comparePaths puts what is in a folder straight after it, as a walk does.
func comparePaths(a, b string) int {
	for i := range min(len(a), len(b)) {
		switch {
		case a[i] == b[i]:
		case a[i] == '/' || b[i] != '/' && a[i] < b[i]:
			return -1
		default:
			return 1
		}
	}
	return len(a) - len(b)
}

// Survey lists the keys from the first path to the last, for as long as that finds enough of them.
func (b *Bucket) Survey(ctx context.Context, paths []string) (found []store.Entry) {
	const worthAPage = 16
	paths = slices.Compact(slices.Sorted(slices.Values(paths)))
	first, last, shared := b.key(paths[0]), b.key(paths[len(paths)-1]), 0
	for shared < min(len(first), len(last)) && first[shared] == last[shared] {
		shared++
	}
	q := Query{Prefix: strings.ToValidUTF8(first[:shared], "")}
	if _, n := utf8.DecodeLastRuneInString(first); len(first)-n > shared {
		q.After = first[:len(first)-n]
	}
	// What a failure leaves unfound is asked for one by one.
	_ = b.Service.List(ctx, q, func(page []Object, _ bool) bool {
		before := len(found)
		for _, o := range page {
			e := b.entry(o)
			if _, wanted := slices.BinarySearch(paths, e.Path); wanted && e.Size > 0 {
				found = append(found, e)
			}
		}
		return len(found)-before >= worthAPage && len(paths)-len(found) >= worthAPage
	})
	return found
}
