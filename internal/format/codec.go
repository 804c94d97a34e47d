package format

import (
	"bufio"
	"compress/bzip2"
	"io"
	"path"
	"slices"
	"strings"

	bzip2writer "github.com/dsnet/compress/bzip2"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"

	"github.com/iskra-data/iskra/sparkerr"
)

// codec is a compression of whole files. A nil function is one that iskra lacks.
type codec struct {
	Name       string
	extensions []string
	reader     func(io.Reader) (io.Reader, error)
	writer     func(io.Writer) (io.WriteCloser, error)
}

var codecs = []codec{
	{"gzip", []string{".gz"},
		func(r io.Reader) (io.Reader, error) { return gzip.NewReader(r) },
		func(w io.Writer) (io.WriteCloser, error) { return gzip.NewWriter(w), nil }},
	{"zstd", []string{".zst", ".zstd"},
		// With one thread the decoder starts no goroutine, and so needs no closing.
		func(r io.Reader) (io.Reader, error) { return zstd.NewReader(r, zstd.WithDecoderConcurrency(1)) },
		func(w io.Writer) (io.WriteCloser, error) { return zstd.NewWriter(w, zstd.WithEncoderConcurrency(1)) }},
	{"deflate", []string{".deflate"},
		func(r io.Reader) (io.Reader, error) { return zlib.NewReader(r) },
		func(w io.Writer) (io.WriteCloser, error) { return zlib.NewWriter(w), nil }},
	{"bzip2", []string{".bz2"},
		func(r io.Reader) (io.Reader, error) { return bzip2.NewReader(r), nil },
		func(w io.Writer) (io.WriteCloser, error) { return bzip2writer.NewWriter(w, nil) }},
	{"snappy", []string{".snappy"}, snappyBlocks.reader, snappyBlocks.writer},
	{"lz4", []string{".lz4"}, lz4Blocks.reader, lz4Blocks.writer},
	{"xz", []string{".xz"}, func(r io.Reader) (io.Reader, error) { return xz.NewReader(bufio.NewReader(r)) }, nil},
	{"zip", []string{".zip"}, nil, nil},
}

// CodecOf returns the codec that a file's name shows, or nil.
func CodecOf(name string) *codec {
	for i, c := range codecs {
		if slices.Contains(c.extensions, strings.ToLower(path.Ext(name))) {
			return &codecs[i]
		}
	}
	return nil
}

// hadoopCodecs turns the name of one of Hadoop's classes, which older jobs give, into its short name.
var hadoopCodecs = strings.NewReplacer("codec", "", "default", "deflate", "zstandard", "zstd")

// codecNamed returns the codec for the option compression, which is nil for none.
func codecNamed(name string) (*codec, error) {
	name = strings.ToLower(name)
	if class, ok := strings.CutPrefix(name, "org.apache.hadoop.io.compress."); ok {
		name = hadoopCodecs.Replace(class)
	}
	if name == "" || name == "none" || name == "uncompressed" {
		return nil, nil
	}
	i := slices.IndexFunc(codecs, func(c codec) bool { return c.Name == name })
	if i < 0 {
		return nil, UnknownCodec(name, "none, gzip, zstd, deflate, bzip2, snappy or lz4")
	}
	if codecs[i].writer == nil {
		return nil, sparkerr.Unsupported("writing text with the compression %s", name)
	}
	return &codecs[i], nil
}

func UnknownCodec(name, known string) error {
	return sparkerr.New("CODEC_NOT_AVAILABLE.WITH_AVAILABLE_CODECS_SUGGESTION", "There is no compression named %q. Use %s.", name, known)
}

// CharsetNamed returns the character set for the option encoding, which is nil for UTF-8.
func CharsetNamed(name string) (encoding.Encoding, error) {
	switch lower := strings.ToLower(name); {
	case lower == "" || lower == "utf-8" || lower == "utf8":
		return nil, nil
	case lower == "utf-16":
		return unicode.UTF16(unicode.BigEndian, unicode.UseBOM), nil
	case lower == "utf-32":
		return utf32.UTF32(utf32.BigEndian, utf32.UseBOM), nil
	case strings.HasPrefix(lower, "cp125"):
		name = "windows-" + name[2:]
	}
	charset, err := ianaindex.IANA.Encoding(name)
	if err != nil || charset == nil {
		return nil, sparkerr.New("INVALID_PARAMETER_VALUE.CHARSET",
			"The option encoding must name a character set, such as windows-1252 or UTF-16, not %q.", name)
	}
	return charset, nil
}
