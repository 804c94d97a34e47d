package s3

import (
	"context"
	"io"

	"github.com/aws/aws-sdk-go-v2/aws"
	api "github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"golang.org/x/sync/errgroup"

	"github.com/iskra-data/iskra/internal/store"
	"github.com/iskra-data/iskra/internal/store/objects"
)

const (
	partSize = 16 << 20
	maxParts = 10_000
	// tokenKey names the metadata that has an upload's Token.
	tokenKey = "iskra-upload"
)

func (b *bucket) Put(ctx context.Context, u objects.Upload) (string, error) {
	metadata, ifAbsent := map[string]string{tokenKey: u.Token}, (*string)(nil)
	if u.IfAbsent {
		ifAbsent = new("*")
	}
	if u.Body.Size() > partSize || u.InParts {
		return b.putInParts(ctx, u, metadata, ifAbsent)
	} else if err := u.Guard(ctx); err != nil {
		return "", err
	}
	out, err := call(context.WithoutCancel(ctx), b, (*api.Client).PutObject, &api.PutObjectInput{
		Bucket: &b.name, Key: &u.Key, Body: u.Body, Metadata: metadata, IfMatch: orNil(u.IfVersion), IfNoneMatch: ifAbsent})
	if err != nil {
		return "", err
	}
	return aws.ToString(out.ETag), nil
}

func (b *bucket) putInParts(ctx context.Context, u objects.Upload, metadata map[string]string, ifAbsent *string) (_ string, err error) {
	key, lasting := &u.Key, context.WithoutCancel(ctx)
	started, err := call(ctx, b, (*api.Client).CreateMultipartUpload,
		&api.CreateMultipartUploadInput{Bucket: &b.name, Key: key, Metadata: metadata})
	if err != nil {
		return "", err
	}
	defer func() {
		if err != nil {
			_, _ = call(lasting, b, (*api.Client).AbortMultipartUpload,
				&api.AbortMultipartUploadInput{Bucket: &b.name, Key: key, UploadId: started.UploadId})
		}
	}()
	size := max(partSize, u.Body.Size()/maxParts+1)
	parts := make([]types.CompletedPart, (u.Body.Size()+size-1)/size)
	group, sending := errgroup.WithContext(ctx)
	group.SetLimit(store.Requests / 2)
	for i := range parts {
		group.Go(func() error {
			number, start := new(int32(i+1)), int64(i)*size
			out, err := call(sending, b, (*api.Client).UploadPart, &api.UploadPartInput{
				Bucket: &b.name, Key: key, UploadId: started.UploadId, PartNumber: number,
				Body: io.NewSectionReader(u.Body, start, min(size, u.Body.Size()-start))})
			if err == nil {
				parts[i] = types.CompletedPart{PartNumber: number, ETag: out.ETag}
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return "", err
	}
	if err := u.Guard(ctx); err != nil {
		return "", err
	}
	out, err := call(lasting, b, (*api.Client).CompleteMultipartUpload, &api.CompleteMultipartUploadInput{Bucket: &b.name, Key: key,
		UploadId: started.UploadId, MultipartUpload: &types.CompletedMultipartUpload{Parts: parts},
		IfMatch: orNil(u.IfVersion), IfNoneMatch: ifAbsent})
	if err != nil {
		return "", err
	}
	return aws.ToString(out.ETag), nil
}

func (b *bucket) Delete(ctx context.Context, key string) error {
	_, err := call(ctx, b, (*api.Client).DeleteObject, &api.DeleteObjectInput{Bucket: &b.name, Key: &key})
	return err
}

// DeleteAll is a request that not every server has.
func (b *bucket) DeleteAll(ctx context.Context, keys []string) bool {
	named := make([]types.ObjectIdentifier, len(keys))
	for i := range keys {
		named[i].Key = &keys[i]
	}
	out, err := call(ctx, b, (*api.Client).DeleteObjects,
		&api.DeleteObjectsInput{Bucket: &b.name, Delete: &types.Delete{Objects: named, Quiet: new(true)}})
	return err == nil && len(out.Errors) == 0
}
