package s3

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	api "github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"golang.org/x/sync/errgroup"

	"github.com/iskra-data/iskra/internal/store"
)

const (
	partSize = 16 << 20
	maxParts = 10_000
	// maxDeletes is the most keys that one request can remove.
	maxDeletes = 1000
	// tokenKey names the metadata by which an upload knows its own object.
	tokenKey = "iskra-upload"
)

func (b *bucket) Stage(_ context.Context, _ string, _ bool, tempDir string) (string, func(), error) {
	dir, err := os.MkdirTemp(tempDir, "stage-")
	return dir, func() { _ = os.RemoveAll(dir) }, err
}

func (b *bucket) Publish(ctx context.Context, local, path string, replace bool) error {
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
	u := upload{bucket: b, path: path, body: io.NewSectionReader(f, 0, info.Size()), guard: b.checkLease}
	if !replace {
		if err := b.checkBeforeCreating(ctx, path, info.Size() > partSize); err != nil {
			return err
		}
		u.ifNoneMatch = new("*")
	}
	if _, err = u.run(ctx); statusOf(err) == http.StatusPreconditionFailed {
		return fs.ErrExist
	}
	return err
}

// upload makes one object.
type upload struct {
	*bucket
	path                 string
	body                 *io.SectionReader
	ifMatch, ifNoneMatch *string
	// forceParts sends even a small body as an upload in parts.
	forceParts bool
	// guard can stop the upload just before the object appears.
	guard func(context.Context) error
}

// run returns the object's version. The request that makes it appear is never cancelled, or it could
// take effect after the write has cleared up.
func (u upload) run(ctx context.Context) (version string, err error) {
	metadata := map[string]string{tokenKey: rand.Text()}
	if u.body.Size() > partSize || u.forceParts {
		version, err = u.inParts(ctx, metadata)
	} else if err = u.guard(ctx); err == nil {
		var out *api.PutObjectOutput
		if out, err = call(context.WithoutCancel(ctx), u.bucket, (*api.Client).PutObject, &api.PutObjectInput{
			Bucket: &u.name, Key: new(u.key(u.path)), Body: u.body, Metadata: metadata, IfMatch: u.ifMatch, IfNoneMatch: u.ifNoneMatch,
		}); err == nil {
			version = aws.ToString(out.ETag)
		}
	}
	// If only the answer was lost, the next attempt was refused because the object was there.
	if status := statusOf(err); status == http.StatusPreconditionFailed || status == http.StatusNotFound {
		if out, _ := u.head(context.WithoutCancel(ctx), u.path); out != nil && out.Metadata[tokenKey] == metadata[tokenKey] {
			return aws.ToString(out.ETag), nil
		}
	}
	return version, err
}

func (u upload) inParts(ctx context.Context, metadata map[string]string) (version string, err error) {
	key, lasting := new(u.key(u.path)), context.WithoutCancel(ctx)
	started, err := call(ctx, u.bucket, (*api.Client).CreateMultipartUpload,
		&api.CreateMultipartUploadInput{Bucket: &u.name, Key: key, Metadata: metadata})
	if err != nil {
		return "", err
	}
	defer func() {
		if err != nil {
			_, _ = call(lasting, u.bucket, (*api.Client).AbortMultipartUpload,
				&api.AbortMultipartUploadInput{Bucket: &u.name, Key: key, UploadId: started.UploadId})
		}
	}()
	size := max(partSize, u.body.Size()/maxParts+1)
	parts := make([]types.CompletedPart, (u.body.Size()+size-1)/size)
	group, sending := errgroup.WithContext(ctx)
	group.SetLimit(store.Requests / 2)
	for i := range parts {
		group.Go(func() error {
			number, start := new(int32(i+1)), int64(i)*size
			out, err := call(sending, u.bucket, (*api.Client).UploadPart, &api.UploadPartInput{
				Bucket: &u.name, Key: key, UploadId: started.UploadId, PartNumber: number,
				Body: io.NewSectionReader(u.body, start, min(size, u.body.Size()-start))})
			if err == nil {
				parts[i] = types.CompletedPart{PartNumber: number, ETag: out.ETag}
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return "", err
	}
	if err := u.guard(ctx); err != nil {
		return "", err
	}
	out, err := call(lasting, u.bucket, (*api.Client).CompleteMultipartUpload, &api.CompleteMultipartUploadInput{Bucket: &u.name, Key: key,
		UploadId: started.UploadId, MultipartUpload: &types.CompletedMultipartUpload{Parts: parts},
		IfMatch: u.ifMatch, IfNoneMatch: u.ifNoneMatch})
	if err != nil {
		return "", err
	}
	return aws.ToString(out.ETag), nil
}

func (b *bucket) Remove(ctx context.Context, _ string, files []string) error {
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

// remove removes one by one whatever a single request leaves, since not every server has that request.
func (b *bucket) remove(ctx context.Context, paths []string) error {
	if len(paths) > 1 {
		objects := make([]types.ObjectIdentifier, len(paths))
		for i, path := range paths {
			objects[i].Key = new(b.key(path))
		}
		out, err := call(ctx, b, (*api.Client).DeleteObjects,
			&api.DeleteObjectsInput{Bucket: &b.name, Delete: &types.Delete{Objects: objects, Quiet: new(true)}})
		if err == nil && len(out.Errors) == 0 {
			return nil
		}
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(store.Requests)
	for _, path := range paths {
		group.Go(func() error {
			_, err := call(ctx, b, (*api.Client).DeleteObject, &api.DeleteObjectInput{Bucket: &b.name, Key: new(b.key(path))})
			if err != nil && !errors.Is(err, fs.ErrNotExist) {
				return fmt.Errorf("removing %s: %w", path, err)
			}
			return nil
		})
	}
	return group.Wait()
}
