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
	"strings"
	"sync"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/secret"
	"github.com/iskra-data/iskra/sparkerr"
)

// web is the one file at an https URL. Its path lacks the URL's user, password and query, which may be secret.
//
// It is read in ranges for as long as each answer is a part of the listed version, and otherwise from a copy.
// Another ETag need not mean another file, since each server behind a name may have its own. So the copy
// takes over if it has the same bytes in every range that has been read, and the file has changed if not.
type web struct {
	url, path string
	// copy has a *localCopy, once ranges will not do. It is nil if the file has changed.
	copy plan.Pin

	mu sync.Mutex
	// hashes has that of each range that has been read, and stopped says that no more will be.
	hashes  map[byteSpan]xxh3.Uint128
	stopped bool
}

type byteSpan struct{ offset, size int64 }

func openWeb(address string, _ map[string]string) (FS, string, error) {
	u, err := url.Parse(address)
	if err != nil || u.Host == "" {
		return nil, "", sparkerr.New("PATH_NOT_FOUND", "A path that starts with https:// is not a valid URL.")
	}
	w := &web{url: address, path: "https://" + u.Host + cmp.Or(u.EscapedPath(), "/")}
	w.hashes = map[byteSpan]xxh3.Uint128{}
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

// get returns a response that has the file or a part of it, or that refuses the range.
func (w *web) get(ctx context.Context, byteRange string) (*http.Response, error) {
	// The caller's context ends with the download, and this one with it.
	ctx, cancel := context.WithCancel(ctx)
	defer time.AfterFunc(Patience, cancel).Stop()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, w.url, nil)
	if err != nil {
		return nil, errors.New("it is not a valid URL")
	}
	// Asked for no encoding, Google's storage would decompress a.csv.gz under that name.
	request.Header.Set("Accept-Encoding", "gzip")
	if byteRange != "" {
		request.Header.Set("Accept-Encoding", "identity")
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
	case http.StatusOK, http.StatusPartialContent:
		return response, nil
	case http.StatusRequestedRangeNotSatisfiable, http.StatusBadRequest, http.StatusNotImplemented:
		if byteRange != "" {
			return response, nil
		}
	case http.StatusNotFound, http.StatusGone:
		err = fs.ErrNotExist
	case http.StatusRequestTimeout, http.StatusTooManyRequests, http.StatusInternalServerError, http.StatusBadGateway,
		http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		err = Transient{err}
	}
	response.Body.Close()
	return nil, err
}

// part is what a response says of itself and its file.
type part struct {
	// Entry has a negative Size unless the response is a range of the file's own bytes, and a Version only if
	// that is a strong validator, without which RFC 9110 does not let ranges be combined.
	Entry
	first, last int64
	// recent says that the Version is the date of this very second, within which the file may change again.
	recent bool
}

func (w *web) describe(r *http.Response) part {
	p := part{Entry: Entry{Path: w.path, Version: r.Header.Get("ETag")}}
	p.Modified, _ = http.ParseTime(r.Header.Get("Last-Modified"))
	if strings.HasPrefix(p.Version, "W/") {
		p.Version = ""
	} else if p.Version == "" && !p.Modified.IsZero() {
		now, err := http.ParseTime(r.Header.Get("Date"))
		p.Version, p.recent = r.Header.Get("Last-Modified"), err == nil && !now.After(p.Modified)
	}
	_, err := fmt.Sscanf(r.Header.Get("Content-Range"), "bytes %d-%d/%d", &p.first, &p.last, &p.Size)
	if err != nil || r.StatusCode != http.StatusPartialContent || len(contentCodings(r)) > 0 {
		p.Size = -1
	}
	return p
}

// probe asks for one byte, since a signed URL allows nothing but GET.
func (w *web) probe(ctx context.Context) (p part, err error) {
	err = Download(ctx, io.Discard, func(ctx context.Context) (io.ReadCloser, error) {
		r, err := w.get(ctx, "bytes=0-0")
		if err != nil {
			return nil, err
		}
		p = w.describe(r)
		return http.NoBody, r.Body.Close()
	})
	return p, err
}

func (w *web) Stat(ctx context.Context, path string) (Entry, error) {
	if path != w.path {
		return Entry{}, fs.ErrNotExist
	}
	p, err := w.probe(ctx)
	if err == nil && p.recent && p.Size > BlockSize/4 {
		// For a large file, a second's wait is cheaper than what a query does not need of it.
		if err = Sleep(ctx, time.Second); err == nil {
			p, err = w.probe(ctx)
		}
	}
	if err != nil || p.Size >= 0 && p.Version != "" && !p.recent {
		return p.Entry, err
	}
	c, err := w.download(ctx, p.Size)
	if err != nil {
		return Entry{}, err
	}
	w.copy.Set(c)
	p.Size = c.size
	return p.Entry, nil
}

// errNoRange says that an answer is not the range of the listed version that was asked for.
var errNoRange = errors.New("the server did not send the range")

func (w *web) ReadAt(ctx context.Context, file Entry, p []byte, offset int64) error {
	if !w.copy.IsSet() {
		err := w.readRange(ctx, file, p, offset)
		if !errors.Is(err, errNoRange) && (err != nil || w.remember(p, offset)) {
			return err
		}
	}
	c, err := plan.Once(ctx, &w.copy, func() (*localCopy, error) { return w.takeOver(ctx, file) })
	if err != nil || c == nil {
		return cmp.Or(err, ErrChanged)
	}
	_, err = io.ReadFull(c.section(offset, c.size-offset), p)
	return err
}

func (w *web) readRange(ctx context.Context, file Entry, p []byte, offset int64) error {
	end := offset + int64(len(p))
	return FillRange(ctx, p, offset, func(ctx context.Context, byteRange string, start int64) (io.ReadCloser, error) {
		r, err := w.get(ctx, byteRange)
		if err != nil {
			return nil, err
		}
		got := w.describe(r)
		if got.Size != file.Size || got.Version != file.Version || got.first > start || got.last < start {
			r.Body.Close()
			return nil, errNoRange
		}
		return &trimmed{r.Body, start - got.first, io.LimitReader(r.Body, min(end, got.last+1)-got.first)}, nil
	})
}

// trimmed is the wanted bytes of a body that has more, as from a cache that sends its whole blocks.
type trimmed struct {
	io.Closer
	skip int64
	body io.Reader
}

func (t *trimmed) Read(p []byte) (int, error) {
	n, err := io.CopyN(io.Discard, t.body, t.skip)
	t.skip -= n
	if err != nil {
		return 0, err
	}
	return t.body.Read(p)
}

// remember notes a range that is about to be used. It reports false if that has to come from the copy instead.
func (w *web) remember(p []byte, offset int64) bool {
	hash := xxh3.Hash128(p)
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.stopped {
		w.hashes[byteSpan{offset, int64(len(p))}] = hash
	}
	return !w.stopped
}

// takeOver returns a copy that agrees with all that has been read of file, or nil if the file has changed.
func (w *web) takeOver(ctx context.Context, file Entry) (*localCopy, error) {
	w.mu.Lock()
	w.stopped = true
	w.mu.Unlock()
	if replaced, err := w.hasNewDate(ctx, file); replaced || err != nil {
		return nil, err
	}
	c, err := w.download(ctx, file.Size)
	if err != nil {
		return nil, err
	}
	same := c.size == file.Size
	for span, want := range w.hashes {
		hash := xxh3.New()
		if _, err := io.Copy(hash, c.section(span.offset, span.size)); err != nil {
			return nil, errors.Join(err, c.file.Close())
		}
		same = same && hash.Sum128() == want
	}
	if !same {
		return nil, c.file.Close()
	}
	return c, nil
}

// hasNewDate reports whether a file that has only its date as a version has one later date wherever it is asked for.
// It has then been written again, whereas the dates of copies on several servers vary.
func (w *web) hasNewDate(ctx context.Context, file Entry) (bool, error) {
	if _, err := http.ParseTime(file.Version); err != nil {
		return false, nil //nolint:nilerr // the version is an ETag
	}
	var date time.Time
	for i := range Attempts {
		p, err := w.probe(ctx)
		if err != nil || !p.Modified.After(file.Modified) || i > 0 && !p.Modified.Equal(date) {
			return false, err
		}
		date = p.Modified
	}
	return true, nil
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
