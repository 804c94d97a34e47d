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
	"io"
	"io/fs"
	"net/url"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/middleware"
	api "github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/iskra-data/iskra/internal/store"
	"github.com/iskra-data/iskra/internal/store/objects"
	"github.com/iskra-data/iskra/sparkerr"
)

func init() {
	store.Register("s3", open)
	store.Register("s3a", open)
}

// bucket is an [objects.Service].
type bucket struct {
	*client
	name, root string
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
	files := &objects.Bucket{Service: b, Root: b.root, Skips: true, NoVersion: `"` + strings.Repeat("0", 32) + `"`,
		PartSize: partSize, Checked: &c.checked}
	return files.At(key)
}

func (b *bucket) Head(ctx context.Context, key string) (objects.Object, error) {
	out, err := call(ctx, b, (*api.Client).HeadObject, &api.HeadObjectInput{Bucket: &b.name, Key: &key})
	if err != nil {
		return objects.Object{}, err
	} else if strings.Contains(aws.ToString(out.ContentType), "directory") {
		return objects.Object{}, fs.ErrNotExist
	}
	now, _ := middleware.GetServerTime(out.ResultMetadata)
	return objects.Object{Key: key, Size: aws.ToInt64(out.ContentLength), Modified: aws.ToTime(out.LastModified),
		Version: aws.ToString(out.ETag), Token: out.Metadata[tokenKey], Now: now}, nil
}

// orNil is for a parameter that is not sent when it is empty.
func orNil(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}

func (b *bucket) Get(ctx context.Context, key, version string, offset, count int64) (io.ReadCloser, string, error) {
	out, err := call(ctx, b, (*api.Client).GetObject,
		&api.GetObjectInput{Bucket: &b.name, Key: &key, Range: new(objects.Range(offset, count)), IfMatch: orNil(version)})
	if err != nil {
		return nil, "", err
	}
	return out.Body, aws.ToString(out.ContentRange), nil
}

func (b *bucket) List(ctx context.Context, q objects.Query, visit func([]objects.Object, bool) bool) error {
	// XML cannot hold every character that a key can.
	in := &api.ListObjectsV2Input{Bucket: &b.name, EncodingType: types.EncodingTypeUrl, Prefix: &q.Prefix, StartAfter: orNil(q.After)}
	if q.Shallow {
		in.Delimiter = new("/")
	} else if q.Few {
		in.MaxKeys = aws.Int32(1)
	}
	for {
		page, err := call(ctx, b, (*api.Client).ListObjectsV2, in)
		if err != nil {
			return err
		}
		listed := make([]objects.Object, len(page.Contents))
		for i, o := range page.Contents {
			listed[i] = objects.Object{Key: aws.ToString(o.Key), Size: aws.ToInt64(o.Size),
				Modified: aws.ToTime(o.LastModified), Version: aws.ToString(o.ETag)}
			if page.EncodingType == types.EncodingTypeUrl {
				if listed[i].Key, err = url.QueryUnescape(listed[i].Key); err != nil {
					return err
				}
			}
		}
		if more := aws.ToBool(page.IsTruncated); !visit(listed, more) || !more {
			return nil
		}
		if next := aws.ToString(page.NextContinuationToken); next == "" || next == aws.ToString(in.ContinuationToken) {
			return errors.New("the server cut a listing short, and gave no way to go on")
		}
		in.ContinuationToken, in.StartAfter = page.NextContinuationToken, nil
	}
}
