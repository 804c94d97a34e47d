package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"time"
)

const (
	// Requests is how many requests one step of a query keeps going at once, since each mostly waits.
	Requests = 16
	// BlockSize is the most that one request should ask for.
	BlockSize = 4 << 20
	// Attempts is how often a request is made before its failure counts.
	Attempts = 6
	// Patience is how long a server may stay silent.
	Patience = time.Minute
)

// Transient marks a failure that may not happen again.
type Transient struct{ Err error }

func (t Transient) Error() string { return t.Err.Error() }

// Unwrap returns Err.
func (t Transient) Unwrap() error { return t.Err }

// Backoff returns how long to wait after a number of failures.
func Backoff(failures int) time.Duration {
	limit := 50 * time.Millisecond << min(failures, 8)
	return limit/2 + rand.N(limit/2)
}

// Sleep waits, unless ctx ends first.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}

// Download copies the body that get returns to w. After a Transient failure, or if the body breaks
// off or stalls, it calls get again.
func Download(ctx context.Context, w io.Writer, get func(context.Context) (io.ReadCloser, error)) error {
	for failures := 1; ; failures++ {
		err := downloadOnce(ctx, w, get)
		switch {
		case err != nil && ctx.Err() != nil:
			return ctx.Err()
		case failures == Attempts || !errors.As(err, new(Transient)):
			return err
		}
		if err := Sleep(ctx, Backoff(failures)); err != nil {
			return err
		}
	}
}

func downloadOnce(ctx context.Context, w io.Writer, get func(context.Context) (io.ReadCloser, error)) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	body, err := get(ctx)
	if err != nil {
		return err
	}
	defer body.Close()
	alarm := time.AfterFunc(Patience, cancel)
	defer alarm.Stop()
	_, err = io.Copy(w, watched{body, alarm})
	return err
}

// watched puts off an alarm for as long as bytes arrive.
type watched struct {
	body  io.Reader
	alarm *time.Timer
}

func (w watched) Read(p []byte) (int, error) {
	n, err := w.body.Read(p)
	w.alarm.Reset(Patience)
	if errors.Is(err, context.Canceled) {
		err = errors.New("the server fell silent")
	}
	if err != nil && !errors.Is(err, io.EOF) {
		// The cause is not wrapped, lest a reader take it for the end of its file.
		err = Transient{fmt.Errorf("the download broke off: %s", err.Error())}
	}
	return n, err
}

// RangeGetter returns a file's bytes from start on, or the first of them. byteRange is the value of a Range header.
type RangeGetter func(ctx context.Context, byteRange string, start int64) (io.ReadCloser, error)

// FillRange fills p with a file's bytes from offset on. After a short answer it asks for the rest.
func FillRange(ctx context.Context, p []byte, offset int64, get RangeGetter) error {
	end := offset + int64(len(p))
	for rest := unfilled(p); len(rest) > 0; {
		before := len(rest)
		err := Download(ctx, &rest, func(ctx context.Context) (io.ReadCloser, error) {
			if len(rest) == 0 {
				return http.NoBody, nil
			}
			start := end - int64(len(rest))
			return get(ctx, fmt.Sprintf("bytes=%d-%d", start, end-1), start)
		})
		if err != nil || len(rest) == before {
			return cmp.Or(err, ErrChanged)
		}
	}
	return nil
}

type unfilled []byte

func (u *unfilled) Write(p []byte) (int, error) {
	if len(p) > len(*u) {
		return 0, errors.New("the server sent more than the range that it was asked for")
	}
	*u = (*u)[copy(*u, p):]
	return len(p), nil
}

// Stream is Open for a store whose ReadAt is a request. It starts small, since the reader may want
// only a header or one block's worth of lines, and fetches ahead once it has wanted more.
func Stream(ctx context.Context, files FS, file Entry, offset int64) io.ReadCloser {
	ctx, cancel := context.WithCancel(ctx)
	return &stream{ctx: ctx, cancel: cancel, files: files, file: file, next: offset}
}

type stream struct {
	ctx    context.Context
	cancel func()
	files  FS
	file   Entry
	// next is where the next request starts, and requests counts those before it.
	next     int64
	requests int
	coming   []chan block
	block
}

type block struct {
	data []byte
	err  error
}

func (s *stream) Read(p []byte) (int, error) {
	if len(s.data) == 0 && s.err == nil {
		size, ahead := int64(BlockSize), 1
		if s.requests == 0 {
			size = 256 << 10
		} else if s.requests > 2 {
			ahead = 4
		}
		for len(s.coming) < ahead && s.next < s.file.Size {
			s.request(min(size, s.file.Size-s.next))
		}
		if len(s.coming) == 0 {
			return 0, io.EOF
		}
		s.block, s.coming = <-s.coming[0], s.coming[1:]
	}
	if s.err != nil {
		return 0, s.err
	}
	n := copy(p, s.data)
	s.data = s.data[n:]
	return n, nil
}

func (s *stream) request(size int64) {
	result, offset := make(chan block, 1), s.next
	s.coming, s.next, s.requests = append(s.coming, result), offset+size, s.requests+1
	go func() {
		data := make([]byte, size)
		result <- block{data, s.files.ReadAt(s.ctx, s.file, data, offset)}
	}()
}

func (s *stream) Close() error {
	s.cancel()
	return nil
}
