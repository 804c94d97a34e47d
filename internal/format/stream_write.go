package format

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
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

// StreamWriter writes a format whose files are a header, some bytes for each row, and a footer.
type StreamWriter struct {
	Extension string
	codec     *codec
	charset   encoding.Encoding
	Header    []byte
	Footer    []byte
	Threads   int
	Bind      Binder
	// container, if set, wraps each file and takes the rows one by one.
	Container func(io.Writer) (io.WriteCloser, error)
}

func NewStreamWriter(env table.Env, extension string, o Options) (*StreamWriter, error) {
	codec, badCodec := codecNamed(o.Get("compression"))
	charset, badCharset := CharsetNamed(cmp.Or(o.Get("encoding"), o.Get("charset")))
	return &StreamWriter{Extension: extension, codec: codec, charset: charset, Threads: env.Threads}, cmp.Or(badCodec, badCharset)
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
	s := &fileSequence{StreamWriter: w, dir: job.Dir, limit: cmp.Or(job.Limit, math.MaxInt64)}
	defer s.close()
	if job.Group == nil {
		if err := s.start(0); err != nil {
			return nil, err
		}
	}
	pipeline := table.Pipeline[EncodedRows]{
		Threads: w.Threads,
		Convert: func(b *vector.Batch, rows *EncodedRows) error { return rows.Encode(w.Bind(b.Columns[:width]), b.Len) },
		Deliver: func(b *vector.Batch, rows *EncodedRows) error {
			if job.Group == nil {
				return s.add(rows, 0, b.Len, 0)
			}
			return s.addGroups(rows, vector.Slice[int32](b.Columns[width]))
		},
	}
	err := job.Out.Stream(ctx, q, columns, pipeline.Add)
	err = cmp.Or(pipeline.Wait(), err)
	return s.files, cmp.Or(err, s.close())
}

// fileSequence writes one file after another.
type fileSequence struct {
	*StreamWriter
	dir   string
	limit int64
	files []Written
	// layers is the open file, and the writers that wrap it.
	layers []io.WriteCloser
	group  int
	rows   int64
}

func (s *fileSequence) addGroups(rows *EncodedRows, groups []int32) (err error) {
	for from, to := 0, 0; from < len(groups) && err == nil; from = to {
		for to < len(groups) && groups[to] == groups[from] {
			to++
		}
		err = s.add(rows, from, to, int(groups[from]))
	}
	return err
}

func (s *fileSequence) add(rows *EncodedRows, from, to, group int) error {
	for from < to {
		if s.layers == nil || group != s.group || s.rows == s.limit {
			if err := s.start(group); err != nil {
				return err
			}
		}
		n := int(min(int64(to-from), s.limit-s.rows))
		if s.Container != nil {
			n = 1
		}
		if err := s.write(rows.between(from, from+n)); err != nil {
			return err
		}
		from, s.rows = from+n, s.rows+int64(n)
	}
	return nil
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
	s.group, s.rows = group, 0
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
	if len(s.Header) == 0 {
		return nil
	}
	return s.write(s.Header)
}

func (s *fileSequence) write(bytes []byte) error {
	_, err := s.layers[len(s.layers)-1].Write(bytes)
	if err != nil && s.charset != nil {
		return fmt.Errorf("in the encoding %v: %w", s.charset, err)
	}
	return err
}

func (s *fileSequence) close() (err error) {
	if s.layers != nil && len(s.Footer) > 0 {
		err = s.write(s.Footer)
	}
	for _, layer := range slices.Backward(s.layers) {
		err = cmp.Or(err, layer.Close())
	}
	s.layers = nil
	return err
}
