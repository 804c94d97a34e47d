package format

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"golang.org/x/text/encoding"
	"golang.org/x/text/transform"

	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/internal/table"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

// StreamWriter writes a format whose files are a header and then some bytes for each row.
type StreamWriter struct {
	Extension string
	codec     *codec
	charset   encoding.Encoding
	Header    []byte
	// The encoder's bind runs on several threads at once.
	BatchEncoder
	// container, if set, wraps each file and takes the rows one by one.
	Container func(io.Writer) (io.WriteCloser, error)
}

func NewStreamWriter(env table.Env, extension string, o Options) (*StreamWriter, error) {
	codec, badCodec := codecNamed(o.Get("compression"))
	charset, badCharset := CharsetNamed(cmp.Or(o.Get("encoding"), o.Get("charset")))
	return &StreamWriter{Extension: extension, codec: codec, charset: charset,
		BatchEncoder: BatchEncoder{Env: env}}, cmp.Or(badCodec, badCharset)
}

func (w *StreamWriter) Suffix() string {
	if w.codec != nil {
		return w.Extension + w.codec.extensions[0]
	}
	return w.Extension
}

// Write keeps one file open at a time, however many partitions there are, since DuckDB sorts the rows by partition.
func (w *StreamWriter) Write(ctx context.Context, job *WriteJob) ([]Written, error) {
	q, columns := job.Out.Query, make([]types.Type, len(job.Schema.Fields))
	for i, f := range job.Schema.Fields {
		columns[i] = f.Type
	}
	width := len(columns)
	if job.Group != nil {
		sorted := &ducksql.Select{From: job.Rows(), OrderBy: []ducksql.Order{
			{Expr: ducksql.Column(width)}, {Expr: &ducksql.Aggregate{Name: "row_number", Over: new(ducksql.Window)}}}}
		for i := range width + 1 {
			sorted.Items = append(sorted.Items, ducksql.Item{Expr: ducksql.Column(i)})
		}
		q, columns = sorted, append(columns, types.Int)
	}
	s := &fileSequence{StreamWriter: w, dir: job.Dir}
	defer s.close()
	if job.Group == nil {
		if err := s.start(0); err != nil {
			return nil, err
		}
	}
	err := job.Out.Stream(ctx, q, columns, func(b *vector.Batch) error {
		var groups []int32
		if job.Group != nil {
			groups = vector.Slice[int32](b.Columns[width])
		}
		err := w.each(ctx, b.Columns[:width], b.Len, func(row int, bytes []byte) (err error) {
			group := 0
			if groups != nil {
				group = int(groups[row])
			}
			if s.layers == nil || group != s.group || s.rows == job.Limit && job.Limit > 0 {
				if err := s.start(group); err != nil {
					return err
				}
			}
			s.rows++
			if w.Container != nil {
				_, err = s.layers[len(s.layers)-1].Write(bytes)
			} else {
				s.buf = append(s.buf, bytes...)
			}
			return err
		})
		return cmp.Or(err, s.flush())
	})
	return s.files, cmp.Or(err, s.close())
}

// fileSequence writes one file after another.
type fileSequence struct {
	*StreamWriter
	dir   string
	files []Written
	// layers is the open file, and the writers that wrap it.
	layers []io.WriteCloser
	group  int
	rows   int64
	buf    []byte
}

func (s *fileSequence) start(group int) error {
	if err := s.close(); err != nil {
		return err
	}
	path := filepath.Join(s.dir, strconv.Itoa(len(s.files)))
	f, err := os.Create(path)
	if err != nil {
		return err
	}
	s.files, s.layers = append(s.files, Written{path, group}), []io.WriteCloser{f}
	s.group, s.rows, s.buf = group, 0, append(s.buf, s.Header...)
	wrap := s.Container
	if s.codec != nil {
		wrap = s.codec.writer
	}
	if wrap != nil {
		compressor, err := wrap(f)
		if err != nil {
			return err
		}
		s.layers = append(s.layers, compressor)
	}
	if s.charset != nil {
		s.layers = append(s.layers, transform.NewWriter(s.layers[len(s.layers)-1], s.charset.NewEncoder()))
	}
	return nil
}

func (s *fileSequence) flush() error {
	if len(s.buf) == 0 {
		return nil
	}
	_, err := s.layers[len(s.layers)-1].Write(s.buf)
	s.buf = s.buf[:0]
	if err != nil && s.charset != nil {
		return fmt.Errorf("in the encoding %v: %w", s.charset, err)
	}
	return err
}

func (s *fileSequence) close() error {
	err := s.flush()
	for _, layer := range slices.Backward(s.layers) {
		err = cmp.Or(err, layer.Close())
	}
	s.layers = nil
	return err
}
