// Package s3 lets the embedded engine read and write paths that start with s3:// or s3a://.
// Import it for its effect, as you would a database/sql driver:
//
//	import _ "github.com/iskra-data/iskra/s3"
//
// Credentials, region and endpoint come from where every AWS tool finds them. See docs/s3.md.
package s3

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"

	"github.com/aws/aws-sdk-go-v2/aws"
	api "github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/iskra-data/iskra/internal/store"
	"github.com/iskra-data/iskra/sparkerr"
)

func init() {
	store.Register("s3", open)
	store.Register("s3a", open)
}

// bucket is a store.FS in which a folder is the objects whose keys start with its own and a slash.
// Each read or write of a path has its own.
type bucket struct {
	*client
	name string
	// root is the path of the bucket, with the scheme that the user gave.
	root string
	// lease is set while a write holds a folder.
	lease atomic.Pointer[lease]
}

func open(path string, settings map[string]string) (store.FS, string, error) {
	scheme, rest, _ := strings.Cut(path, "://")
	name, key, _ := strings.Cut(rest, "/")
	if strings.ContainsAny(name, ":@") {
		return nil, "",
			sparkerr.Unsupported("credentials or a port in an S3 path; set AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and AWS_ENDPOINT_URL")
	}
	if name == "" || strings.ContainsAny(name, `*?[{\ `) {
		return nil, "", sparkerr.New("PATH_NOT_FOUND", "The path %s does not start with the name of a bucket.", path)
	}
	scheme = strings.ToLower(scheme)
	own, err := bucketSettings(settings, scheme, name)
	if err != nil {
		return nil, "", err
	}
	c, err := clientFor(own)
	if err != nil {
		return nil, "", err
	}
	b := &bucket{client: c, name: name, root: scheme + "://" + name}
	path = b.root
	for part := range strings.SplitSeq(key, "/") {
		// Some servers would take these as a file system does, and others as names.
		if part == "." || part == ".." {
			return nil, "", sparkerr.Unsupported("%q as a part of an S3 path", part)
		} else if part != "" {
			path += "/" + part
		}
	}
	return b, path, nil
}

func (b *bucket) key(path string) string { return strings.TrimPrefix(path[len(b.root):], "/") }

// prefix returns what the keys in a folder start with.
func (b *bucket) prefix(dir string) string { return b.key(store.Join(dir, "")) }

func (b *bucket) Remote() bool { return true }

func (b *bucket) URI(path string) string {
	return b.root + (&url.URL{Path: path[len(b.root):]}).EscapedPath()
}

func (b *bucket) head(ctx context.Context, path string) (*api.HeadObjectOutput, error) {
	return call(ctx, b, (*api.Client).HeadObject, &api.HeadObjectInput{Bucket: &b.name, Key: new(b.key(path))})
}

// Stat takes an empty object with others below it for a folder, since some programs mark folders so.
func (b *bucket) Stat(ctx context.Context, path string) (store.Entry, error) {
	file, err := store.Entry{}, fs.ErrNotExist
	if path != b.root {
		var out *api.HeadObjectOutput
		if out, err = b.head(ctx, path); err == nil && !strings.Contains(aws.ToString(out.ContentType), "directory") {
			file = store.Entry{Path: path, Size: aws.ToInt64(out.ContentLength),
				Modified: aws.ToTime(out.LastModified), Version: aws.ToString(out.ETag)}
		} else if err == nil {
			err = fs.ErrNotExist
		}
	}
	if file.Size > 0 || err != nil && !errors.Is(err, fs.ErrNotExist) && statusOf(err) != http.StatusForbidden {
		return file, err
	}
	// The answer to HEAD has no body, so it is the listing that says why access is denied.
	found := false
	listErr := b.pages(ctx, &api.ListObjectsV2Input{Prefix: new(b.prefix(path)), MaxKeys: aws.Int32(1)},
		func(page *api.ListObjectsV2Output) bool {
			found = len(page.Contents) > 0
			return !found
		})
	switch {
	case found || listErr == nil && path == b.root:
		return store.Entry{Path: path, Dir: true}, nil
	case listErr == nil || err == nil && statusOf(listErr) == http.StatusForbidden:
		return file, err
	}
	return store.Entry{}, listErr
}

// ReadAt asks for the version that was listed, so that parts of two versions never mix.
func (b *bucket) ReadAt(ctx context.Context, file store.Entry, p []byte, offset int64) error {
	get := func(ctx context.Context, byteRange string, start int64) (io.ReadCloser, error) {
		in := &api.GetObjectInput{Bucket: &b.name, Key: new(b.key(file.Path)), Range: &byteRange}
		if file.Version != "" {
			in.IfMatch = &file.Version
		}
		out, err := call(ctx, b, (*api.Client).GetObject, in)
		if status := statusOf(err); status == http.StatusPreconditionFailed || status == http.StatusRequestedRangeNotSatisfiable {
			return nil, store.ErrChanged
		} else if err != nil {
			return nil, err
		}
		if out.ContentRange != nil && !strings.HasSuffix(*out.ContentRange, fmt.Sprint("/", file.Size)) {
			out.Body.Close()
			return nil, store.ErrChanged
		}
		if start > 0 && !strings.HasPrefix(aws.ToString(out.ContentRange), fmt.Sprintf("bytes %d-", start)) {
			out.Body.Close()
			return nil, errors.New("the server did not send the range that it was asked for")
		}
		return out.Body, nil
	}
	return store.FillRange(ctx, p, offset, get)
}

func (b *bucket) Open(ctx context.Context, file store.Entry, offset int64) (io.ReadCloser, error) {
	return store.Stream(ctx, b, file, offset), nil
}
