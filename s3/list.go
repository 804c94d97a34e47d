package s3

import (
	"context"
	"errors"
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/aws/aws-sdk-go-v2/aws"
	api "github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/iskra-data/iskra/internal/store"
)

// pages passes visit each page of a listing, until it returns false.
func (b *bucket) pages(ctx context.Context, in *api.ListObjectsV2Input, visit func(*api.ListObjectsV2Output) bool) error {
	// XML cannot hold every character that a key can.
	in.Bucket, in.EncodingType = &b.name, types.EncodingTypeUrl
	for {
		page, err := call(ctx, b, (*api.Client).ListObjectsV2, in)
		if err != nil {
			return err
		}
		for i := 0; i < len(page.Contents) && page.EncodingType == types.EncodingTypeUrl; i++ {
			key, err := url.QueryUnescape(aws.ToString(page.Contents[i].Key))
			if err != nil {
				return err
			}
			page.Contents[i].Key = &key
		}
		if !visit(page) || !aws.ToBool(page.IsTruncated) {
			return nil
		}
		if next := aws.ToString(page.NextContinuationToken); next == "" || next == aws.ToString(in.ContinuationToken) {
			return errors.New("the server cut a listing short, and gave no way to go on")
		}
		in.ContinuationToken, in.StartAfter = page.NextContinuationToken, nil
	}
}

func (b *bucket) entry(o types.Object) store.Entry {
	return store.Entry{Path: b.root + "/" + aws.ToString(o.Key), Size: aws.ToInt64(o.Size),
		Modified: aws.ToTime(o.LastModified), Version: aws.ToString(o.ETag)}
}

// List asks for all keys below dir, so that a thousand small folders cost one request and not a
// thousand. Where a page ends in a folder that is not to be entered, the next starts after that folder.
func (b *bucket) List(ctx context.Context, dir string, enter func(store.Entry) bool) ([]store.Entry, error) {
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
	for in := new(api.ListObjectsV2Input); in != nil; {
		current := in
		current.Prefix, in = new(b.prefix(dir)), nil
		err := b.pages(ctx, current, func(page *api.ListObjectsV2Output) bool {
			var closed string
			for _, o := range page.Contents {
				closed = add(b.entry(o))
			}
			if closed != "" && !skipped[closed] && aws.ToBool(page.IsTruncated) {
				skipped[closed], in = true, &api.ListObjectsV2Input{StartAfter: new(b.key(closed) + "/" + string(utf8.MaxRune))}
			}
			return in == nil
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

func (b *bucket) ListFrom(ctx context.Context, dir, after string) (entries []store.Entry, err error) {
	in := &api.ListObjectsV2Input{Prefix: new(b.prefix(dir)), Delimiter: new("/")}
	if after != "" {
		in.StartAfter = new(b.prefix(dir) + after)
	}
	err = b.pages(ctx, in, func(page *api.ListObjectsV2Output) bool {
		for _, o := range page.Contents {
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
func (b *bucket) Survey(ctx context.Context, paths []string) (found []store.Entry) {
	const worthAPage = 16
	paths = slices.Compact(slices.Sorted(slices.Values(paths)))
	first, last, shared := b.key(paths[0]), b.key(paths[len(paths)-1]), 0
	for shared < min(len(first), len(last)) && first[shared] == last[shared] {
		shared++
	}
	in := &api.ListObjectsV2Input{Prefix: new(strings.ToValidUTF8(first[:shared], ""))}
	if _, n := utf8.DecodeLastRuneInString(first); len(first)-n > shared {
		in.StartAfter = new(first[:len(first)-n])
	}
	// What a failure leaves unfound is asked for one by one.
	_ = b.pages(ctx, in, func(page *api.ListObjectsV2Output) bool {
		before := len(found)
		for _, o := range page.Contents {
			e := b.entry(o)
			if _, wanted := slices.BinarySearch(paths, e.Path); wanted && e.Size > 0 {
				found = append(found, e)
			}
		}
		return len(found)-before >= worthAPage && len(paths)-len(found) >= worthAPage
	})
	return found
}
