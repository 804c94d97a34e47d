package store

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path"
	"runtime"
	"slices"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"

	"github.com/iskra-data/iskra/sparkerr"
)

// localCopy is a temporary file, which lasts as long as anything refers to it.
type localCopy struct {
	file *os.File
	size int64
}

func newLocalCopy() (*localCopy, error) {
	f, err := os.CreateTemp("", "iskra-https-")
	if err != nil {
		return nil, err
	}
	c := &localCopy{file: f}
	if os.Remove(f.Name()) != nil {
		runtime.AddCleanup(c, func(f *os.File) { f.Close(); os.Remove(f.Name()) }, f)
	}
	return c, nil
}

func (c *localCopy) Write(p []byte) (int, error) {
	n, err := c.file.WriteAt(p, c.size)
	c.size += int64(n)
	return n, err
}

func (c *localCopy) section(offset, size int64) io.Reader {
	return io.NewSectionReader(c.file, offset, size)
}

// download fetches the whole file in one response, which cannot mix versions, and undoes its Content-Encoding.
// size is what the file has been said to have, or negative.
func (w *web) download(ctx context.Context, size int64) (*localCopy, error) {
	c, err := newLocalCopy()
	if err != nil {
		return nil, err
	}
	var r *http.Response
	err = Download(ctx, c, func(ctx context.Context) (_ io.ReadCloser, err error) {
		if r, err = w.get(ctx, ""); err != nil {
			return nil, err
		}
		if r.StatusCode != http.StatusOK {
			return nil, errors.Join(errors.New("the server sends only a part of the file"), r.Body.Close())
		}
		c.size = 0
		return r.Body, nil
	})
	names := contentCodings(r)
	for i := len(names) - 1; i >= 0 && err == nil && c.size > 0; i-- {
		c, err = c.decode(names[i], path.Ext(w.path))
	}
	// Where only the end of the connection ends a response, a broken one looks complete.
	if err == nil && r.ContentLength < 0 && r.ProtoMajor == 1 && r.TransferEncoding == nil && c.size < size {
		err = fmt.Errorf("the download ended after %d of %d bytes", c.size, size)
	}
	if err != nil {
		return nil, errors.Join(err, c.file.Close())
	}
	return c, nil
}

// notCodings are values of Content-Encoding that servers and uploaders give to bytes that are as they were.
var notCodings = []string{"identity", "none", "binary", "utf-8", "utf8", "aws-chunked"}

// contentCodings returns those of a response, in the order in which they were applied.
func contentCodings(r *http.Response) []string {
	if r == nil {
		return nil
	}
	list := strings.ToLower(strings.Join(r.Header.Values("Content-Encoding"), ","))
	names := strings.Fields(strings.ReplaceAll(strings.ReplaceAll(list, ",", " "), "x-gzip", "gzip"))
	return slices.DeleteFunc(names, func(name string) bool { return slices.Contains(notCodings, name) })
}

// codings has, for each Content-Encoding, the suffixes of the files that are in that form, and how these start.
var codings = map[string]struct {
	suffixes []string
	magic    string
	reader   func(io.Reader) (io.Reader, error)
}{
	"gzip":    {[]string{".gz"}, "\x1f\x8b", func(r io.Reader) (io.Reader, error) { return gzip.NewReader(r) }},
	"deflate": {[]string{".deflate"}, "\x78", func(r io.Reader) (io.Reader, error) { return zlib.NewReader(r) }},
	"zstd": {[]string{".zst", ".zstd"}, "\x28\xb5\x2f\xfd", func(r io.Reader) (io.Reader, error) {
		return zstd.NewReader(r, zstd.WithDecoderConcurrency(1))
	}},
}

// decode returns a copy without a coding, in the place of c. Even with an error, the result is to be closed.
func (c *localCopy) decode(name, suffix string) (*localCopy, error) {
	coding, known := codings[name]
	if !known {
		return c, sparkerr.Unsupported("the Content-Encoding %s", name)
	}
	damaged := func(err error) error { return fmt.Errorf("its Content-Encoding %s is damaged: %s", name, err.Error()) }
	r, err := coding.reader(c.section(0, c.size))
	if err != nil {
		return c, damaged(err)
	}
	// Some servers give a.csv.gz the encoding gzip as it is, and others compress it again. Its reader undoes one layer.
	content := bufio.NewReader(r)
	start, _ := content.Peek(len(coding.magic))
	if slices.Contains(coding.suffixes, strings.ToLower(suffix)) && string(start) != coding.magic {
		return c, nil
	}
	decoded, err := newLocalCopy()
	if err != nil {
		return c, err
	}
	defer c.file.Close()
	if _, err := io.Copy(decoded, content); err != nil {
		return decoded, damaged(err)
	}
	return decoded, nil
}
