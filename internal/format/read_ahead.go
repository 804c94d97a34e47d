package format

import (
	"io"
	"sync"

	"github.com/iskra-data/iskra/internal/table"
)

// aheadReader has a goroutine read ahead of its caller, so that decompressing and parsing overlap.
type aheadReader struct {
	full, empty chan []byte
	// current is the buffer that is being read, from offset on.
	current []byte
	offset  int
	// err is set before full is closed.
	err error
}

// readAhead returns a reader of r. stop ends its goroutine once a Read of r returns.
func readAhead(r io.Reader) (ahead io.Reader, stop func()) {
	const buffers, size = 3, 256 << 10
	a, stopped := &aheadReader{full: make(chan []byte, buffers), empty: make(chan []byte, buffers)}, make(chan struct{})
	for range buffers {
		a.empty <- nil
	}
	go func() {
		defer close(a.full)
		a.err = table.Guarded(func() (err error) {
			for err == nil {
				select {
				case buf := <-a.empty:
					if buf == nil {
						buf = make([]byte, size)
					}
					var n int
					n, err = fill(r, buf[:size])
					a.full <- buf[:n]
				case <-stopped:
					return io.ErrClosedPipe
				}
			}
			return err
		})
	}()
	return a, sync.OnceFunc(func() { close(stopped) })
}

// fill is io.ReadFull that keeps the end of the text apart from the unexpected end of a compressed file.
func fill(r io.Reader, buf []byte) (n int, err error) {
	for got := 0; n < len(buf) && err == nil; n += got {
		got, err = r.Read(buf[n:])
	}
	return n, err
}

func (a *aheadReader) Read(p []byte) (int, error) {
	for a.offset == len(a.current) {
		if a.current != nil {
			a.empty <- a.current
		}
		if a.current, a.offset = <-a.full, 0; a.current == nil {
			return 0, a.err
		}
	}
	n := copy(p, a.current[a.offset:])
	a.offset += n
	return n, nil
}
