package format

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/iskra-data/iskra/internal/engine/memory"
	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/internal/store"
	"github.com/iskra-data/iskra/internal/table"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

// PieceReader decodes one piece after another, on one thread.
type PieceReader interface {
	// Open starts a piece, whose file must be closed by the time that ctx ends.
	Open(ctx context.Context, p Piece) error
	// Read fills the first rows of out and returns their number, which is 0 at the end of the piece.
	Read(out []*vector.Vector) (int, error)
}

// Scan is a scan by a format that is decoded in Go.
type Scan struct {
	Name  string
	Types []types.Type
	// Numbered and Position are as in a Request.
	Numbered, Position bool
	Pieces             []Piece
	RowSize            int64 // a guess, in bytes
	NewReader          func() PieceReader
}

// Select sets Types to those of some columns of a schema, and returns these columns.
func (s *Scan) Select(schema *types.Struct, columns []int) *types.Struct {
	wanted := new(types.Struct)
	for _, i := range columns {
		wanted.Fields, s.Types = append(wanted.Fields, schema.Fields[i]), append(s.Types, schema.Fields[i].Type)
	}
	return wanted
}

func (s *Scan) From(ctx context.Context) ducksql.From {
	if s.Numbered {
		s.Types = append(s.Types, types.Int)
	}
	if s.Position {
		s.Types = append(s.Types, types.Long)
	}
	var size int64
	for _, p := range s.Pieces {
		size += min(p.End, p.textSize()) - p.Start
	}
	open := func(pass ducksql.ScanPass) (ducksql.ScanReaders, error) {
		ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
		go func() { <-pass.Done; cancel() }()
		if len(s.Pieces) > 1 && slices.ContainsFunc(s.Pieces, func(p Piece) bool { return p.FS.Remote() }) {
			// DuckDB's threads are too few to spend their time waiting for a server.
			reader := inTurn(s.readAhead(ctx, store.Requests, 8, pass.Buffer))
			return func() ducksql.ScanReader { return reader }, nil
		}
		if pass.Ordered && pass.Threads > 1 && len(s.Pieces) > 1 {
			reader := s.readAhead(ctx, min(pass.Threads, 8), 32, pass.Buffer)
			return func() ducksql.ScanReader { return reader }, nil
		}
		taken := new(atomic.Int64)
		return func() ducksql.ScanReader { return s.readShared(ctx, taken) }, nil
	}
	return &ducksql.Scan{Name: s.Name, Types: s.Types, Rows: size/s.RowSize + 1, Open: open}
}

// read fills out from the piece that r has open, and moves position on.
func (s *Scan) read(r PieceReader, p Piece, position *int64, out []*vector.Vector) (int, error) {
	if !s.Position {
		return s.readColumns(r, p, out)
	}
	n, err := s.readColumns(r, p, out[:len(out)-1])
	ducksql.FillPositions(out[len(out)-1], *position, n)
	*position += int64(n)
	return n, err
}

func (s *Scan) readColumns(r PieceReader, p Piece, out []*vector.Vector) (int, error) {
	if !s.Numbered {
		return r.Read(out)
	}
	n, err := r.Read(out[:len(out)-1])
	numbers := vector.Output[int32](out[len(out)-1])
	for i := range n {
		numbers[i] = int32(p.Index)
	}
	return n, err
}

// readShared returns a reader that takes whichever piece is next.
func (s *Scan) readShared(ctx context.Context, taken *atomic.Int64) ducksql.ScanReader {
	r := s.NewReader()
	var current *Piece
	var position int64
	return func(out []*vector.Vector) (int, error) {
		for {
			if current == nil {
				i := int(taken.Add(1)) - 1
				if i >= len(s.Pieces) {
					return 0, nil
				}
				current, position = &s.Pieces[i], int64(i)<<PositionBits
				if err := r.Open(ctx, *current); err != nil {
					return 0, err
				}
			}
			if n, err := s.read(r, *current, &position, out); n > 0 || err != nil {
				return n, err
			}
			current = nil
		}
	}
}

// inTurn lets several threads share one reader. Once it has failed, it fails for all.
func inTurn(read ducksql.ScanReader) ducksql.ScanReader {
	var mu sync.Mutex
	var err error
	return func(out []*vector.Vector) (n int, _ error) {
		mu.Lock()
		defer mu.Unlock()
		if err == nil {
			n, err = read(out)
		}
		return n, err
	}
}

// readAhead returns the one reader of an ordered pass. Each goroutine decodes every nth
// piece, and ends it with an empty batch, so that the reader can go around them in turn.
func (s *Scan) readAhead(ctx context.Context, threads, batchesAhead int, bytes int64) ducksql.ScanReader {
	lanes := make([]*memory.Queue, min(threads, len(s.Pieces)))
	failures := make([]error, len(lanes))
	for lane := range lanes {
		lanes[lane] = memory.NewQueue(batchesAhead, bytes/int64(len(lanes)))
		go func() {
			defer lanes[lane].Close()
			failures[lane] = table.Guarded(func() error { return s.decodeLane(ctx, lane, len(lanes), lanes[lane]) })
		}()
	}
	current := 0
	return func(out []*vector.Vector) (int, error) {
		for ; current < len(s.Pieces); current++ {
			switch b := lanes[current%len(lanes)].Receive(ctx); {
			case ctx.Err() != nil:
				return 0, ctx.Err()
			case b == nil:
				return 0, failures[current%len(lanes)]
			case b.Len > 0:
				for i, column := range b.Columns {
					out[i].Copy(0, column, 0, b.Len)
				}
				return b.Len, nil
			}
		}
		return 0, nil
	}
}

func (s *Scan) decodeLane(ctx context.Context, first, step int, lane *memory.Queue) error {
	r := s.NewReader()
	for i := first; i < len(s.Pieces); i += step {
		position := int64(i) << PositionBits
		err := r.Open(ctx, s.Pieces[i])
		for n := 1; n > 0 && err == nil; {
			out := make([]*vector.Vector, len(s.Types))
			for j, t := range s.Types {
				out[j] = vector.New(t, vector.MaxRows)
			}
			if n, err = s.read(r, s.Pieces[i], &position, out); err == nil {
				err = lane.Send(ctx, &vector.Batch{Len: n, Columns: out})
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}
