package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"net/url"
	"os"
	"runtime"
	"strconv"
	"strings"
	"time"

	"github.com/iskra-data/iskra/internal/secret"
	"github.com/iskra-data/iskra/sparkerr"
)

// web is the one file at an https URL. Its path lacks the URL's user, password and query, which may be secret.
type web struct {
	url, path string
	// copy holds the file if its server cannot send a part of it.
	copy *os.File
}

func openWeb(address string, _ map[string]string) (FS, string, error) {
	u, err := url.Parse(address)
	if err != nil || u.Host == "" {
		return nil, "", sparkerr.New("PATH_NOT_FOUND", "A path that starts with https:// is not a valid URL.")
	}
	w := &web{url: address, path: "https://" + u.Host + cmp.Or(u.EscapedPath(), "/")}
	return w, w.path, nil
}

var webClient = http.Client{CheckRedirect: func(r *http.Request, via []*http.Request) error {
	if r.URL.Scheme != "https" || len(via) > 10 {
		return errors.New("the server redirects too often, or to a URL that is not https")
	}
	// It would pass the query on to the next server.
	r.Header.Del("Referer")
	return nil
}}

// get returns a response with the status 200, 206 or 416.
func (w *web) get(ctx context.Context, byteRange string) (*http.Response, error) {
	// The caller's context ends with the download, and this one with it.
	ctx, cancel := context.WithCancel(ctx)
	defer time.AfterFunc(Patience, cancel).Stop()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, w.url, nil)
	if err != nil {
		return nil, errors.New("it is not a valid URL")
	}
	if request.Header.Set("Accept-Encoding", "identity"); byteRange != "" {
		request.Header.Set("Range", byteRange)
	}
	response, err := webClient.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		// Its own text quotes the URL.
		err = failure.Err
		dns, _ := errors.AsType[*net.DNSError](err)
		switch {
		case ctx.Err() != nil:
			return nil, Transient{errors.New("the server did not answer")}
		case errors.As(err, new(*net.OpError)) && (dns == nil || !dns.IsNotFound), errors.Is(err, io.EOF), failure.Timeout():
			return nil, Transient{errors.New(err.Error())}
		}
		return nil, errors.New(secret.Hide(err.Error()))
	} else if err != nil {
		return nil, err
	}
	err = fmt.Errorf("the server answers %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	switch response.StatusCode {
	case http.StatusOK, http.StatusPartialContent, http.StatusRequestedRangeNotSatisfiable:
		return response, nil
	case http.StatusNotFound, http.StatusGone:
		err = fs.ErrNotExist
	case http.StatusRequestTimeout, http.StatusTooManyRequests, http.StatusInternalServerError, http.StatusBadGateway,
		http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		err = Transient{err}
	}
	response.Body.Close()
	return nil, err
}

// describe returns the file of which a response is a part. Its Size is negative if the response does not say.
func (w *web) describe(r *http.Response) Entry {
	e := Entry{Path: w.path, Size: -1, Version: cmp.Or(r.Header.Get("ETag"), r.Header.Get("Last-Modified"))}
	e.Modified, _ = http.ParseTime(r.Header.Get("Last-Modified"))
	_, total, _ := strings.Cut(r.Header.Get("Content-Range"), "/")
	if size, err := strconv.ParseInt(total, 10, 64); err == nil && r.StatusCode == http.StatusPartialContent {
		e.Size = size
	}
	return e
}

// Stat asks for one byte, since a signed URL allows nothing but GET.
func (w *web) Stat(ctx context.Context, path string) (e Entry, err error) {
	if path != w.path {
		return Entry{}, fs.ErrNotExist
	}
	err = Download(ctx, io.Discard, func(ctx context.Context, _ int64) (io.ReadCloser, error) {
		r, err := w.get(ctx, "bytes=0-0")
		if err != nil {
			return nil, err
		}
		e = w.describe(r)
		return http.NoBody, r.Body.Close()
	})
	// Without a version, nothing would show that two parts are of one file.
	if err == nil && (e.Size < 0 || e.Version == "") {
		e.Size, err = w.download(ctx)
	}
	return e, err
}

// download makes the copy, which lasts as long as anything refers to w.
func (w *web) download(ctx context.Context) (size int64, err error) {
	if w.copy, err = os.CreateTemp("", "iskra-https-"); err != nil {
		return 0, err
	}
	if os.Remove(w.copy.Name()) != nil {
		runtime.AddCleanup(w, func(f *os.File) { f.Close(); os.Remove(f.Name()) }, w.copy)
	}
	err = Download(ctx, w.copy, func(ctx context.Context, _ int64) (io.ReadCloser, error) {
		if _, err := w.copy.Seek(0, io.SeekStart); err != nil {
			return nil, err
		}
		r, err := w.get(ctx, "")
		if err != nil {
			return nil, err
		}
		if r.StatusCode != http.StatusOK {
			return nil, errors.Join(errors.New("the server sends only a part of the file"), r.Body.Close())
		}
		return r.Body, nil
	})
	if err != nil {
		return 0, err
	}
	return w.copy.Seek(0, io.SeekCurrent)
}

func (w *web) ReadAt(ctx context.Context, file Entry, p []byte, offset int64) error {
	if w.copy != nil {
		_, err := w.copy.ReadAt(p, offset)
		return err
	}
	return FillRange(ctx, p, offset, func(ctx context.Context, byteRange string) (io.ReadCloser, error) {
		r, err := w.get(ctx, byteRange)
		if err != nil {
			return nil, err
		}
		now, want := w.describe(r), strings.Replace(byteRange, "=", " ", 1)+"/"
		if r.StatusCode == http.StatusOK && byteRange == fmt.Sprint("bytes=0-", file.Size-1) {
			now.Size = file.Size
		} else if !strings.HasPrefix(r.Header.Get("Content-Range"), want) {
			now.Size = -1
		}
		if now.Size != file.Size || now.Version != file.Version {
			r.Body.Close()
			return nil, ErrChanged
		}
		return r.Body, nil
	})
}

func (w *web) Open(ctx context.Context, file Entry, offset int64) (io.ReadCloser, error) {
	return Stream(ctx, w, file, offset), nil
}

func (*web) List(context.Context, string, func(Entry) bool) ([]Entry, error) { return nil, nil }
func (*web) URI(path string) string                                          { return path }
func (*web) Remote() bool                                                    { return true }

func readOnly() error { return sparkerr.Unsupported("writing to an https URL") }

func (*web) Stage(context.Context, string, bool, string) (string, func(), error) {
	return "", nil, readOnly()
}
func (*web) Publish(context.Context, string, string, bool) error { return readOnly() }
func (*web) Remove(context.Context, string, []string) error      { return readOnly() }
func (*web) Lock(context.Context, string, bool) (func(), error)  { return nil, readOnly() }
