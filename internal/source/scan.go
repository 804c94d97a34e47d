package source

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/iskra-data/iskra/internal/engine/memory"
	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/internal/store"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// pieceReader decodes one piece after another, on one thread.
type pieceReader interface {
	// open starts a piece, whose file must be closed by the time that ctx ends.
	open(ctx context.Context, p piece) error
	// read fills the first rows of out and returns their number, which is 0 at the end of the piece.
	read(out []*vector.Vector) (int, error)
}

// goScan is a scan by a format that is decoded in Go.
type goScan struct {
	name      string
	types     []types.Type
	numbered  bool
	pieces    []piece
	rowSize   int64 // a guess, in bytes
	newReader func() pieceReader
}

func (s *goScan) from(ctx context.Context) ducksql.From {
	if s.numbered {
		s.types = append(s.types, types.Int)
	}
	var size int64
	for _, p := range s.pieces {
		size += min(p.end, p.Size) - p.start
	}
	open := func(pass ducksql.ScanPass) (ducksql.ScanReaders, error) {
		ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
		go func() { <-pass.Done; cancel() }()
		if len(s.pieces) > 1 && slices.ContainsFunc(s.pieces, func(p piece) bool { return p.fs.Remote() }) {
			// DuckDB's threads are too few to spend their time waiting for a server.
			reader := inTurn(s.readAhead(ctx, store.Requests, 8, pass.Buffer))
			return func() ducksql.ScanReader { return reader }, nil
		}
		if pass.Ordered && pass.Threads > 1 && len(s.pieces) > 1 {
			reader := s.readAhead(ctx, min(pass.Threads, 8), 32, pass.Buffer)
			return func() ducksql.ScanReader { return reader }, nil
		}
		taken := new(atomic.Int64)
		return func() ducksql.ScanReader { return s.readShared(ctx, taken) }, nil
	}
	return &ducksql.Scan{Name: s.name, Types: s.types, Rows: size/s.rowSize + 1, Open: open}
}

func (s *goScan) read(r pieceReader, p piece, out []*vector.Vector) (int, error) {
	if !s.numbered {
		return r.read(out)
	}
	n, err := r.read(out[:len(out)-1])
	numbers := vector.Output[int32](out[len(out)-1])
	for i := range n {
		numbers[i] = int32(p.index)
	}
	return n, err
}

// readShared returns a reader that takes whichever piece is next.
func (s *goScan) readShared(ctx context.Context, taken *atomic.Int64) ducksql.ScanReader {
	r := s.newReader()
	var current *piece
	return func(out []*vector.Vector) (int, error) {
		for {
			if current == nil {
				i := int(taken.Add(1)) - 1
				if i >= len(s.pieces) {
					return 0, nil
				}
				current = &s.pieces[i]
				if err := r.open(ctx, *current); err != nil {
					return 0, err
				}
			}
			if n, err := s.read(r, *current, out); n > 0 || err != nil {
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

// readAhead returns the one reader of an ordered pass. Each goroutine decodes every so-manyth
// piece, and ends it with an empty batch, so that the reader can go round them in turn.
func (s *goScan) readAhead(ctx context.Context, threads, batchesAhead int, bytes int64) ducksql.ScanReader {
	lanes := make([]*memory.Queue, min(threads, len(s.pieces)))
	failures := make([]error, len(lanes))
	for lane := range lanes {
		lanes[lane] = memory.NewQueue(batchesAhead, bytes/int64(len(lanes)))
		go func() {
			defer lanes[lane].Close()
			failures[lane] = guarded(func() error { return s.decodeLane(ctx, lane, len(lanes), lanes[lane]) })
		}()
	}
	current := 0
	return func(out []*vector.Vector) (int, error) {
		for ; current < len(s.pieces); current++ {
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

func (s *goScan) decodeLane(ctx context.Context, first, step int, lane *memory.Queue) error {
	r := s.newReader()
	for i := first; i < len(s.pieces); i += step {
		err := r.open(ctx, s.pieces[i])
		for n := 1; n > 0 && err == nil; {
			out := make([]*vector.Vector, len(s.types))
			for j, t := range s.types {
				out[j] = vector.New(t, vector.MaxRows)
			}
			if n, err = s.read(r, s.pieces[i], out); err == nil {
				err = lane.Send(ctx, &vector.Batch{Len: n, Columns: out})
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// guarded keeps a fault on one of our goroutines from ending the user's program.
func guarded(f func() error) (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = sparkerr.Internal("%v", p)
		}
	}()
	return f()
}

// inParallel does jobs 0 to n-1. Each thread gets its function from newWorker.
func inParallel(ctx context.Context, env Env, n int, newWorker func(ctx context.Context) func(job int) error) error {
	if n == 1 && ctx.Err() == nil {
		// A union of a thousand one-file reads would start a thousand goroutines.
		return guarded(func() error { return newWorker(ctx)(0) })
	}
	group, ctx := errgroup.WithContext(ctx)
	var taken atomic.Int64
	for range min(n, max(1, env.Threads)) {
		group.Go(func() error {
			return guarded(func() error {
				do := newWorker(ctx)
				for job := int(taken.Add(1)) - 1; job < n; job = int(taken.Add(1)) - 1 {
					if err := ctx.Err(); err != nil {
						return err
					}
					if err := do(job); err != nil {
						return err
					}
				}
				return nil
			})
		})
	}
	return group.Wait()
}

// forEachFile visits files in parallel.
func forEachFile(ctx context.Context, env Env, files []*file, visit func(ctx context.Context, i int) error) error {
	return inParallel(ctx, env.forFiles(files), len(files), func(ctx context.Context) func(int) error {
		return func(i int) error { return visit(ctx, i) }
	})
}
