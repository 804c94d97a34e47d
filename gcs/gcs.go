// Package gcs lets the embedded engine read and write paths that start with gs://, in Google Cloud Storage.
// Import it for its effect:
//
//	import _ "github.com/iskra-data/iskra/gcs"
//
// It uses Google's application default credentials. See docs/clouds.md.
package gcs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"golang.org/x/oauth2"
	"google.golang.org/api/googleapi"
	"google.golang.org/api/storage/v1"

	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/store"
	"github.com/iskra-data/iskra/internal/store/objects"
	"github.com/iskra-data/iskra/sparkerr"
)

func init() { store.Register("gs", open) }

// bucket is an [objects.Service]. A version is a generation.
type bucket struct {
	*client
	name string
}

func open(path string, settings map[string]string) (store.FS, string, error) {
	name, key, _ := strings.Cut(path[len("gs://"):], "/")
	if name == "" || strings.ContainsAny(name, `*?[{\ :@`) {
		return nil, "", sparkerr.New("PATH_NOT_FOUND", "A path that starts with gs:// must go on with the name of a bucket.")
	}
	c, err := clientFor(settings)
	if err != nil {
		return nil, "", err
	}
	files := &objects.Bucket{Service: &bucket{c, name}, Root: "gs://" + name, Skips: true, NoVersion: "1", Checked: &c.checked}
	return files.At(key)
}

// call makes a request, again after a passing failure.
func (b *bucket) call(ctx context.Context, request func(*storage.ObjectsService) error) error {
	api, err := plan.Once(ctx, &b.api, b.connect)
	if err != nil {
		return err
	}
	for failures := 1; ; failures++ {
		err = request(api.Objects)
		answer, answered := errors.AsType[*googleapi.Error](err)
		_, unsent := errors.AsType[*url.Error](err)
		_, denied := errors.AsType[*oauth2.RetrieveError](err)
		switch {
		case answered:
			text := fmt.Sprintf("Google Cloud Storage answers %d: %s", answer.Code, cmp.Or(answer.Message, http.StatusText(answer.Code)))
			err = objects.Failed(answer.Code, strings.TrimSuffix(text, "."))
		case unsent:
			err = cmp.Or(ctx.Err(), objects.Failed(0, err.Error()))
		}
		passing := unsent && !denied || errors.Is(err, io.ErrUnexpectedEOF) ||
			answered && (answer.Code >= 500 || answer.Code == http.StatusTooManyRequests || answer.Code == http.StatusRequestTimeout)
		if !passing || failures == store.Attempts {
			return err
		} else if err := store.Sleep(ctx, store.Backoff(failures)); err != nil {
			return err
		}
	}
}

const tokenKey = "iskra-upload"

func objectOf(o *storage.Object) objects.Object {
	modified, _ := time.Parse(time.RFC3339, o.Updated)
	now, _ := http.ParseTime(o.Header.Get("Date"))
	return objects.Object{Key: o.Name, Size: int64(o.Size), Modified: modified, Version: strconv.FormatInt(o.Generation, 10),
		Token: o.Metadata[tokenKey], Now: now}
}

// generation is 0, which no object has, for no version.
func generation(version string) int64 {
	n, _ := strconv.ParseInt(version, 10, 64)
	return n
}

func (b *bucket) Head(ctx context.Context, key string) (found objects.Object, _ error) {
	err := b.call(ctx, func(api *storage.ObjectsService) error {
		o, err := api.Get(b.name, key).Context(ctx).Do()
		if err == nil {
			found = objectOf(o)
		}
		return err
	})
	return found, err
}

func (b *bucket) Get(ctx context.Context, key, version string, offset, count int64) (body io.ReadCloser, sent string, _ error) {
	err := b.call(ctx, func(api *storage.ObjectsService) error {
		get := api.Get(b.name, key).Context(ctx)
		if version != "" {
			get.Generation(generation(version))
		}
		get.Header().Set("Range", objects.Range(offset, count))
		response, err := get.Download()
		if err != nil {
			return err
		} else if response.Header.Get("X-Goog-Stored-Content-Encoding") == "gzip" {
			// It comes whole and inflated, whatever the range. Hadoop's connector refuses it too.
			response.Body.Close()
			return sparkerr.Unsupported("the object gs://%s/%s, which has the Content-Encoding gzip", b.name, key)
		}
		body, sent = response.Body, response.Header.Get("Content-Range")
		return nil
	})
	return body, sent, err
}

func (b *bucket) List(ctx context.Context, q objects.Query, visit func([]objects.Object, bool) bool) error {
	for token := ""; ; {
		var page *storage.Objects
		err := b.call(ctx, func(api *storage.ObjectsService) (err error) {
			list := api.List(b.name).Context(ctx).Prefix(q.Prefix).StartOffset(q.After).PageToken(token).MaxResults(1000).
				Fields("nextPageToken", "items(name,size,updated,generation)")
			if q.Shallow {
				list.Delimiter("/")
			} else if q.Few {
				list.MaxResults(1)
			}
			page, err = list.Do()
			return err
		})
		if objects.StatusOf(err) == http.StatusNotFound {
			return sparkerr.New("PATH_NOT_FOUND", "The bucket gs://%s does not exist.", b.name)
		} else if err != nil {
			return err
		}
		listed := make([]objects.Object, len(page.Items))
		for i, o := range page.Items {
			listed[i] = objectOf(o)
		}
		token = page.NextPageToken
		if !visit(listed, token != "") || token == "" {
			return nil
		}
	}
}

// chunkSize is the most that one request uploads, and that an upload holds in memory.
const chunkSize = 8 << 20

func (b *bucket) Put(ctx context.Context, u objects.Upload) (version string, _ error) {
	lasting := context.WithoutCancel(ctx)
	err := b.call(lasting, func(api *storage.ObjectsService) error {
		if err := u.Guard(ctx); err != nil {
			return err
		}
		insert := api.Insert(b.name, &storage.Object{Name: u.Key, Metadata: map[string]string{tokenKey: u.Token}}).
			Name(u.Key).Context(lasting)
		insert.Media(u.Reader(ctx), googleapi.ContentType("application/octet-stream"),
			googleapi.ChunkSize(int(min(chunkSize, u.Body.Size()+1))))
		if u.IfAbsent || u.IfVersion != "" {
			insert.IfGenerationMatch(generation(u.IfVersion))
		}
		o, err := insert.Do()
		if err == nil {
			version = objectOf(o).Version
		}
		return err
	})
	return version, err
}

func (b *bucket) Delete(ctx context.Context, key string) error {
	return b.call(ctx, func(api *storage.ObjectsService) error { return api.Delete(b.name, key).Context(ctx).Do() })
}
