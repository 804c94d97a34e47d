//go:build cgo

package objects_test

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/iskra-data/iskra"
	"github.com/iskra-data/iskra/internal/store"
	"github.com/iskra-data/iskra/internal/store/objects"
	"github.com/iskra-data/iskra/internal/testkit/sessiontest"
)

func TestMain(m *testing.M) {
	sessiontest.IsolateClouds()
	objects.LeaseTerm = 2 * time.Second
	m.Run()
}

const leaseName = store.StagePrefix + "lock/lease"

// site is a folder on a test server, and a session that reaches it through a proxy.
type site struct {
	sessiontest.Site
	cloud      *cloud
	dir, proxy string
	// direct does not go through the proxy.
	direct *objects.Bucket
	// fetched counts the bytes of objects, and requests those of every kind.
	fetched, requests atomic.Int64
	fault             atomic.Pointer[fault]
}

// fault handles a request in the server's place.
type fault func(w http.ResponseWriter, r *http.Request, server http.Handler)

func newSite(t *testing.T, c *cloud, options ...iskra.Option) *site {
	s := &site{Site: sessiontest.Site{T: t}, cloud: c, dir: c.root() + "/" + rand.Text()}
	endpoint := c.endpoint(t)
	files, _, err := store.For(s.dir, c.settings(endpoint))
	s.Must(err)
	s.direct = files.(*objects.Bucket)
	// If it cannot be made and is not there, the test's first request says so.
	c.made.Do(func() { _ = c.makeBucket(endpoint) })
	target, err := url.Parse(endpoint)
	s.Must(err)
	server := httputil.NewSingleHostReverseProxy(target)
	server.ErrorLog = log.New(io.Discard, "", 0)
	server.ModifyResponse = func(r *http.Response) error {
		if byteRange(r.Request) != "" {
			s.fetched.Add(r.ContentLength)
		}
		return nil
	}
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.requests.Add(1)
		if f := s.fault.Load(); f != nil && *f != nil {
			(*f)(w, r, server)
		} else {
			server.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(proxy.Close)
	s.proxy = proxy.URL
	s.Site = sessiontest.Open(t, append(c.options(s.proxy), options...)...)
	return s
}

func isListing(r *http.Request) bool { return r.URL.Query().Has("prefix") }
func byteRange(r *http.Request) string {
	return cmp.Or(r.Header.Get("Range"), r.Header.Get("X-Ms-Range"))
}

// keyOf returns a text that ends with the key of a request's object.
func keyOf(r *http.Request) string { return cmp.Or(r.URL.Query().Get("name"), r.URL.Path) }

func (s *site) inject(f fault) { s.fault.Store(&f) }

func refuse(w http.ResponseWriter, r *http.Request, status int, code, message string) {
	w.Header().Set("X-Ms-Error-Code", code)
	w.WriteHeader(status)
	if strings.Contains(r.URL.Path, "/storage/v1/") {
		fmt.Fprintf(w, `{"error": {"code": %d, "message": "%s: %s"}}`, status, code, message)
	} else {
		fmt.Fprintf(w, "<Error><Code>%s</Code><Message>%s</Message></Error>", code, message)
	}
}

func (s *site) key(name string) string { return s.dir[len(s.direct.Root)+1:] + "/" + name }

func (s *site) put(name, content string) {
	s.Helper()
	body := io.NewSectionReader(strings.NewReader(content), 0, int64(len(content)))
	_, err := s.direct.Put(s.Context(), objects.Upload{Key: s.key(name), Body: body, Token: "test", Guard: context.Context.Err})
	s.Must(err)
}

// markFolder makes the empty object that stands for one.
func (s *site) markFolder(name string) {
	if s.cloud == microsoft {
		s.Must(markAzureFolder(s.cloud.endpoint(s.T), s.key(name)))
	} else {
		s.put(name+"/", "")
	}
}

// objects returns all that are below a folder.
func (s *site) objects(dir string) (files []store.Entry) {
	s.Helper()
	entries, err := s.direct.List(s.Context(), dir, func(store.Entry) bool { return true })
	s.Must(err)
	for _, e := range entries {
		if !e.Dir {
			files = append(files, e)
		}
	}
	return files
}
