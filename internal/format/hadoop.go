package format

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"slices"

	"github.com/klauspost/compress/snappy"
	"github.com/pierrec/lz4/v4"
)

const (
	// hadoopChunk is well below the 256 KiB that Hadoop's readers have room for.
	hadoopChunk    = 128 << 10
	maxHadoopChunk = 64 << 20
)

var errDamagedChunk = errors.New("a compressed block is damaged")

// blockCodec is a compression that Hadoop frames in its own way: each block is its size,
// and then chunks, each after its compressed size.
type blockCodec struct {
	// magic starts the compression's own framing, which other programs write, and framed reads that.
	magic  string
	framed func(io.Reader) io.Reader
	// unpack decodes a chunk into room, which is enough if the chunk is sound.
	unpack func(room, chunk []byte) ([]byte, error)
	pack   func(data []byte) ([]byte, error)
}

var snappyBlocks = blockCodec{"\xff\x06\x00\x00", func(r io.Reader) io.Reader { return snappy.NewReader(r) },
	func(room, chunk []byte) ([]byte, error) {
		if n, err := snappy.DecodedLen(chunk); err != nil || n > len(room) {
			return nil, errDamagedChunk
		}
		return snappy.Decode(room, chunk)
	},
	func(data []byte) ([]byte, error) { return snappy.Encode(nil, data), nil }}

var lz4Blocks = blockCodec{"\x04\x22\x4d\x18", func(r io.Reader) io.Reader { return lz4.NewReader(r) },
	func(room, chunk []byte) ([]byte, error) {
		n, err := lz4.UncompressBlock(chunk, room)
		return room[:n], err
	},
	func(data []byte) ([]byte, error) {
		room := make([]byte, lz4.CompressBlockBound(len(data)))
		n, err := lz4.CompressBlock(data, room, nil)
		return room[:n], err
	}}

func (c *blockCodec) reader(r io.Reader) (io.Reader, error) {
	in := bufio.NewReader(r)
	if start, _ := in.Peek(len(c.magic)); string(start) == c.magic {
		return c.framed(in), nil
	}
	return &blockReader{blockCodec: c, in: in}, nil
}

type blockReader struct {
	*blockCodec
	in io.Reader
	// left is what the block has beyond the last chunk, and data what is unread of that chunk.
	left       uint32
	data, room []byte
	chunk      bytes.Buffer
}

func (r *blockReader) Read(p []byte) (int, error) {
	for len(r.data) == 0 {
		var err error
		if r.left == 0 {
			err = binary.Read(r.in, binary.BigEndian, &r.left)
		} else if err = r.nextChunk(); errors.Is(err, io.EOF) {
			err = io.ErrUnexpectedEOF
		}
		if err != nil {
			return 0, err
		}
	}
	n := copy(p, r.data)
	r.data = r.data[n:]
	return n, nil
}

func (r *blockReader) nextChunk() (err error) {
	var size uint32
	if err := binary.Read(r.in, binary.BigEndian, &size); err != nil {
		return err
	}
	r.chunk.Reset()
	if size > maxHadoopChunk {
		return errDamagedChunk
	}
	if _, err := io.CopyN(&r.chunk, r.in, int64(size)); err != nil {
		return err
	}
	room := int(min(r.left, maxHadoopChunk))
	r.room = slices.Grow(r.room[:0], room)[:room]
	r.data, err = r.unpack(r.room, r.chunk.Bytes())
	r.left -= uint32(len(r.data))
	return err
}

func (c *blockCodec) writer(w io.Writer) (io.WriteCloser, error) { return blockWriter{c, w}, nil }

type blockWriter struct {
	*blockCodec
	out io.Writer
}

func (w blockWriter) Close() error { return nil }

func (w blockWriter) Write(p []byte) (int, error) {
	for data := range slices.Chunk(p, hadoopChunk) {
		chunk, err := w.pack(data)
		if err == nil {
			sizes := binary.BigEndian.AppendUint64(nil, uint64(len(data))<<32|uint64(len(chunk)))
			_, err = w.out.Write(append(sizes, chunk...))
		}
		if err != nil {
			return 0, err
		}
	}
	return len(p), nil
}
