package avro

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/bzip2"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	bzip2writer "github.com/dsnet/compress/bzip2"
	"github.com/twmb/avro/ocf"
	"github.com/ulikunitz/xz"

	"github.com/iskra-data/iskra/internal/conf"
	"github.com/iskra-data/iskra/internal/format/calendar"
)

const (
	// Magic starts a file.
	Magic = "Obj\x01"
	// MaxBlock is the most bytes in a block, compressed or not.
	MaxBlock  = 256 << 20
	maxHeader = 16 << 20
	syncSize  = 16
)

// Header is the start of a file.
type Header struct {
	Schema *Schema
	// Sync follows the header and each block. Size is that of the header with it.
	Sync string
	Size int64
	// Layout is the same for files that one Decoder can read.
	Layout string
	Codec  string
	rebase calendar.Rebase
}

// ReadHeader reads the start of a file. It gets the schema from parse. The mode is for a file that Spark did not write.
func ReadHeader(r io.Reader, mode calendar.Mode, parse func(string) (*Schema, error)) (*Header, error) {
	limited := &io.LimitedReader{R: r, N: maxHeader}
	in := bufio.NewReader(limited)
	var err error
	long := func() (n int64) {
		if err == nil {
			n, err = binary.ReadVarint(in)
		}
		return n
	}
	text := func(size int64) string {
		var b bytes.Buffer
		if size < 0 || size > maxHeader {
			err = cmp.Or(err, fmt.Errorf("its header claims a size of %d bytes", size))
		} else if err == nil {
			_, err = io.CopyN(&b, in, size)
		}
		return b.String()
	}
	if text(int64(len(Magic))) != Magic && (err == nil || errors.Is(err, io.EOF)) {
		return nil, errors.New("it is not an Avro file")
	}
	values := map[string]string{}
	for n := long(); n != 0 && err == nil; n = long() {
		if n < 0 {
			n = -n
			long()
		}
		for ; n > 0 && err == nil; n-- {
			key := text(long())
			values[key] = text(long())
		}
	}
	h := &Header{Sync: text(syncSize), Codec: cmp.Or(values["avro.codec"], "null")}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return nil, errors.New("its header is cut short")
	} else if err != nil {
		return nil, err
	}
	h.rebase = calendar.ForDates(func(key string) (string, bool) { value, ok := values[key]; return value, ok }, mode)
	h.Size, h.Layout = maxHeader-limited.N-int64(in.Buffered()), fmt.Sprint(h.rebase, values["avro.schema"])
	h.Schema, err = parse(values["avro.schema"])
	return h, err
}

// Codec compresses blocks, on one thread.
type Codec interface {
	ocf.Codec
	ocf.BoundedDecompressor
}

// NewCodec returns the codec that a header names, which is nil for "null".
func NewCodec(name string) (Codec, error) {
	switch name {
	case "null":
		return nil, nil
	case "deflate":
		return ocf.DeflateCodec(-1).(Codec), nil
	case "snappy":
		return ocf.SnappyCodec().(Codec), nil
	case "zstandard":
		return ocf.MustZstdCodec(nil, nil).(Codec), nil
	case "bzip2":
		return streamCodec{name, func(r io.Reader) (io.Reader, error) { return bzip2.NewReader(r), nil },
			func(w io.Writer) (io.WriteCloser, error) { return bzip2writer.NewWriter(w, nil) }}, nil
	case "xz":
		// The usual dictionary would be far larger than a block.
		return streamCodec{name, func(r io.Reader) (io.Reader, error) { return xz.ReaderConfig{DictCap: 1 << 16}.NewReader(r) },
			func(w io.Writer) (io.WriteCloser, error) { return xz.WriterConfig{DictCap: 1 << 17}.NewWriter(w) }}, nil
	}
	return nil, fmt.Errorf("the compression %.100q is not one of Avro's", name)
}

type streamCodec struct {
	name   string
	reader func(io.Reader) (io.Reader, error)
	writer func(io.Writer) (io.WriteCloser, error)
}

func (c streamCodec) Name() string { return c.name }
func (c streamCodec) Close() error { return nil }

func (c streamCodec) Compress(data []byte) ([]byte, error) {
	var out bytes.Buffer
	w, err := c.writer(&out)
	if err == nil {
		_, err = w.Write(data)
		err = cmp.Or(err, w.Close())
	}
	return out.Bytes(), err
}

func (c streamCodec) Decompress(data []byte) ([]byte, error) {
	return c.DecompressBounded(data, MaxBlock)
}

func (c streamCodec) DecompressBounded(data []byte, limit int64) ([]byte, error) {
	r, err := c.reader(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	data, err = io.ReadAll(io.LimitReader(r, limit+1))
	if int64(len(data)) > limit {
		return nil, fmt.Errorf("a block has more than %d MiB", limit>>20)
	}
	return data, err
}

// CutBlock divides what starts with a block into its number of records, its size, and all that follows those.
func CutBlock(block []byte) (records, size int64, data []byte, err error) {
	c := cursor{data: block}
	records, size = c.long(), c.long()
	if c.err == nil && (size < 0 || size > MaxBlock) {
		c.err = fmt.Errorf("a block claims a size of %d bytes, and the limit is %d MiB", size, MaxBlock>>20)
	}
	return records, size, block[c.pos:], c.err
}

// NewWriter starts a file. Each Write takes one record.
func NewWriter(w io.Writer, s *Schema, codecName string) (io.WriteCloser, error) {
	codec, err := NewCodec(codecName)
	if err != nil {
		return nil, err
	}
	// Without the version, Spark has only its settings to tell which calendar early dates are in.
	version := ocf.WithMetadata(map[string][]byte{calendar.VersionKey: []byte(conf.SparkVersion)})
	return ocf.NewWriter(w, s.parsed, ocf.WithCodec(codec), version)
}
