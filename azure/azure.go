// Package azure lets the embedded engine read and write paths in Azure Storage, which start with abfss://, abfs://, wasbs:// or wasb://.
// Import it for its effect:
//
//	import _ "github.com/iskra-data/iskra/azure"
//
// It uses Hadoop's settings for the account, or else Azure's default credentials. See docs/clouds.md.
package azure

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"regexp"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blob"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blockblob"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"

	"github.com/iskra-data/iskra/internal/store"
	"github.com/iskra-data/iskra/internal/store/objects"
	"github.com/iskra-data/iskra/sparkerr"
)

func init() {
	for _, scheme := range []string{"abfs", "abfss", "wasb", "wasbs"} {
		store.Register(scheme, open)
	}
}

// pathStart allows only Azure's own hosts. A table's log can name any path, and credentials must not follow it elsewhere.
var pathStart = regexp.MustCompile(`^(?i)(\w+://([$a-z0-9-]+)@([a-z0-9]+)(?:\.privatelink)?\.(?:dfs|blob)\.` +
	`(core\.windows\.net|core\.usgovcloudapi\.net|core\.chinacloudapi\.cn|fabric\.microsoft\.com))(?:/|$)`)

// bucket is an [objects.Service] on the Blob API, which an account with a hierarchical namespace has too. A version is an ETag.
type bucket struct {
	*client
	root string
}

func open(path string, settings map[string]string) (store.FS, string, error) {
	match := pathStart.FindStringSubmatch(path)
	if match == nil {
		return nil, "", sparkerr.New("PATH_NOT_FOUND",
			"A path in Azure must start as abfss://CONTAINER@ACCOUNT.dfs.core.windows.net/ does.")
	}
	c, err := clientFor(settings, strings.ToLower(match[2]), strings.ToLower(match[3]), strings.ToLower(match[4]))
	if err != nil {
		return nil, "", err
	}
	files := &objects.Bucket{Service: &bucket{c, match[1]}, Root: match[1], NoVersion: `"0x1"`, Checked: &c.checked}
	return files.At(path[len(match[0]):])
}

func (b *bucket) failed(ctx context.Context, err error) error {
	answer, answered := errors.AsType[*azcore.ResponseError](err)
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil && !answered:
		return ctx.Err()
	case !answered:
		return objects.Failed(0, strings.Join(strings.Fields(err.Error()), " "), b.key, b.sas, b.clientSecret)
	case answer.ErrorCode == "ContainerNotFound":
		return sparkerr.New("PATH_NOT_FOUND", "The container %s does not exist.", b.root)
	case answer.ErrorCode == "BlobAlreadyExists":
		// That is its 409 for a lost If-None-Match.
		answer.StatusCode = http.StatusPreconditionFailed
	}
	return objects.Failed(answer.StatusCode, fmt.Sprintf("Azure answers %d %s", answer.StatusCode, answer.ErrorCode))
}

const tokenKey = "iskra_upload"

func value[T any](p *T) (v T) {
	if p != nil {
		v = *p
	}
	return v
}

// note finds an entry of a blob's metadata, whose names come back in any letter case.
func note(metadata map[string]*string, name string) string {
	for key, text := range metadata {
		if strings.EqualFold(key, name) {
			return value(text)
		}
	}
	return ""
}

// isFolder knows the empty blobs that stand for the folders of a hierarchical account, and for those that Hadoop has made.
func isFolder(metadata map[string]*string) bool {
	return strings.EqualFold(note(metadata, "hdi_isfolder"), "true")
}

// versionOf quotes an ETag, which a listing does not.
func versionOf(tag *azcore.ETag) string { return `"` + strings.Trim(string(value(tag)), `"`) + `"` }

func (b *bucket) Head(ctx context.Context, key string) (objects.Object, error) {
	p, err := b.api.NewBlobClient(key).GetProperties(ctx, nil)
	if err != nil {
		return objects.Object{}, b.failed(ctx, err)
	} else if isFolder(p.Metadata) {
		return objects.Object{}, fs.ErrNotExist
	}
	return objects.Object{Key: key, Size: value(p.ContentLength), Modified: value(p.LastModified), Version: versionOf(p.ETag),
		Token: note(p.Metadata, tokenKey), Now: value(p.Date)}, nil
}

func conditions(version string, absent bool) *blob.AccessConditions {
	c := new(blob.ModifiedAccessConditions)
	if absent {
		c.IfNoneMatch = new(azcore.ETagAny)
	} else if version != "" {
		c.IfMatch = new(azcore.ETag(version))
	}
	return &blob.AccessConditions{ModifiedAccessConditions: c}
}

func (b *bucket) Get(ctx context.Context, key, version string, offset, count int64) (io.ReadCloser, string, error) {
	out, err := b.api.NewBlobClient(key).DownloadStream(ctx,
		&blob.DownloadStreamOptions{Range: blob.HTTPRange{Offset: offset, Count: count}, AccessConditions: conditions(version, false)})
	return out.Body, value(out.ContentRange), b.failed(ctx, err)
}

// List also gives what lies in the folders below a shallow query's, and leaves that out itself.
func (b *bucket) List(ctx context.Context, q objects.Query, visit func([]objects.Object, bool) bool) error {
	options := &container.ListBlobsFlatOptions{Prefix: &q.Prefix, Include: container.ListBlobsInclude{Metadata: true}}
	if q.Few {
		options.MaxResults = new(int32(16))
	}
	for pages := b.api.NewListBlobsFlatPager(options); pages.More(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return b.failed(ctx, err)
		}
		var listed []objects.Object
		for _, item := range value(page.Segment).BlobItems {
			key, p := value(item.Name), value(item.Properties)
			if !isFolder(item.Metadata) && (!q.Shallow || !strings.Contains(strings.TrimPrefix(key, q.Prefix), "/")) {
				listed = append(listed,
					objects.Object{Key: key, Size: value(p.ContentLength), Modified: value(p.LastModified), Version: versionOf(p.ETag)})
			}
		}
		if !visit(listed, pages.More()) {
			break
		}
	}
	return nil
}

func (b *bucket) Put(ctx context.Context, u objects.Upload) (string, error) {
	const maxBlocks, blockSize = 50_000, 8 << 20
	lasting := context.WithoutCancel(ctx)
	out, err := b.api.NewBlockBlobClient(u.Key).UploadStream(lasting, u.Reader(ctx), &blockblob.UploadStreamOptions{
		BlockSize: max(min(blockSize, u.Body.Size()+1), u.Body.Size()/maxBlocks+1), Concurrency: 2,
		Metadata: map[string]*string{tokenKey: &u.Token}, AccessConditions: conditions(u.IfVersion, u.IfAbsent)})
	if err != nil {
		return "", b.failed(ctx, err)
	}
	return versionOf(out.ETag), nil
}

func (b *bucket) Delete(ctx context.Context, key string) error {
	_, err := b.api.NewBlobClient(key).Delete(ctx, nil)
	return b.failed(ctx, err)
}
