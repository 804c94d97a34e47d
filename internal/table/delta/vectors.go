package delta

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"strings"

	"github.com/RoaringBitmap/roaring/v2"
	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/google/uuid"

	"github.com/iskra-data/iskra/internal/store"
	"github.com/iskra-data/iskra/internal/table"
)

// deletionVector says where to find the indexes of a file's deleted rows.
type deletionVector struct {
	// Storage is i for bytes in Where itself, u for a file of the table, and p for a file at a URI.
	Storage string `json:"storageType"`
	Where   string `json:"pathOrInlineDv"`
	Offset  *int32 `json:"offset,omitempty"`
	Size    int32  `json:"sizeInBytes"`
	Rows    int64  `json:"cardinality"`
}

// A bitmap starts with one of these. The native form is the older, and is only read.
const portableMagic, nativeMagic = 1681511377, 1681511376

const z85 = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#"

var errBadVector = errors.New("its deletion vector is damaged")

func decodeZ85(text string) (data []byte, _ error) {
	if len(text)%5 != 0 {
		return nil, errBadVector
	}
	for ; text != ""; text = text[5:] {
		var word uint32
		for _, c := range []byte(text[:5]) {
			digit := strings.IndexByte(z85, c)
			if digit < 0 {
				return nil, errBadVector
			}
			word = word*85 + uint32(digit)
		}
		data = binary.BigEndian.AppendUint32(data, word)
	}
	return data, nil
}

func encodeZ85(data []byte) string {
	text := make([]byte, len(data)/4*5)
	for i := range len(data) / 4 {
		word := binary.BigEndian.Uint32(data[4*i:])
		for digit := 4; digit >= 0; digit-- {
			text[5*i+digit], word = z85[word%85], word/85
		}
	}
	return string(text)
}

// location returns the path of the vector's file, or "" if it has none.
func (v *deletionVector) location(root string) (string, error) {
	const encodedID = 20
	switch {
	case v == nil || v.Storage == "i":
		return "", nil
	case v.Storage == "p":
		return locate(root, v.Where), nil
	case v.Storage != "u" || len(v.Where) < encodedID:
		return "", errBadVector
	}
	prefix := v.Where[:len(v.Where)-encodedID]
	id, err := decodeZ85(v.Where[len(prefix):])
	if err != nil {
		return "", err
	}
	return store.Join(store.Join(root, prefix), fmt.Sprintf("deletion_vector_%s.bin", uuid.UUID(id))), nil
}

// readVector returns nil for a file that has none.
func (l *log) readVector(ctx context.Context, of *file) (rows *roaring64.Bitmap, err error) {
	v := of.Vector
	if v == nil {
		return nil, nil
	}
	data, err := l.vectorBytes(ctx, v)
	if err == nil {
		err = table.Guarded(func() (err error) { rows, err = decodeBitmap(data); return err })
		if err != nil || rows.GetCardinality() != uint64(v.Rows) {
			err = errBadVector
		}
	}
	return rows, unreadable(of.location, err)
}

func (l *log) vectorBytes(ctx context.Context, v *deletionVector) ([]byte, error) {
	location, err := v.location(l.root)
	if err != nil {
		return nil, err
	} else if location == "" {
		return decodeZ85(v.Where)
	}
	files, path, err := l.storeOf(location)
	if err != nil {
		return nil, err
	}
	entry, err := files.Stat(ctx, path)
	if err != nil {
		return nil, fmt.Errorf("its deletion vector %s: %w", path, err)
	}
	// The bytes have their length before them, and a checksum after.
	var offset int64
	if v.Offset != nil {
		offset = int64(*v.Offset)
	}
	if v.Size < 0 || offset < 0 || offset+int64(v.Size)+8 > entry.Size {
		return nil, errBadVector
	}
	framed := make([]byte, int(v.Size)+8)
	if err := files.ReadAt(ctx, entry, framed, offset); err != nil {
		return nil, err
	}
	data := framed[4 : 4+v.Size]
	if binary.BigEndian.Uint32(framed) != uint32(v.Size) || binary.BigEndian.Uint32(framed[4+v.Size:]) != crc32.ChecksumIEEE(data) {
		return nil, errBadVector
	}
	return data, nil
}

// decodeBitmap may panic on bytes that are cut short.
func decodeBitmap(data []byte) (*roaring64.Bitmap, error) {
	rows := roaring64.New()
	if binary.LittleEndian.Uint32(data) == portableMagic {
		// The library allocates for as many bitmaps as the header says.
		if binary.LittleEndian.Uint64(data[4:]) > uint64(len(data)) {
			return nil, errBadVector
		}
		_, err := rows.ReadFrom(bytes.NewReader(data[4:]))
		return rows, err
	}
	var order binary.ByteOrder = binary.LittleEndian
	if order.Uint32(data) != nativeMagic {
		order = binary.BigEndian
	}
	if order.Uint32(data) != nativeMagic {
		return nil, errBadVector
	}
	rest := data[8:]
	for high := range uint64(order.Uint32(data[4:])) {
		low, size := roaring.New(), order.Uint32(rest)
		if _, err := low.ReadFrom(bytes.NewReader(rest[4 : 4+size])); err != nil {
			return nil, err
		}
		low.Iterate(func(row uint32) bool { rows.Add(high<<32 | uint64(row)); return true })
		rest = rest[4+size:]
	}
	return rows, nil
}

// encodeVectors returns a file with some bitmaps, and where to find each.
func encodeVectors(bitmaps []*roaring64.Bitmap) (data []byte, vectors []*deletionVector, _ error) {
	id := uuid.New()
	data = []byte{1} // the format's version
	for _, rows := range bitmaps {
		rows.RunOptimize()
		portable, err := rows.MarshalBinary()
		if err != nil {
			return nil, nil, err
		}
		body := append(binary.LittleEndian.AppendUint32(nil, portableMagic), portable...)
		vectors = append(vectors, &deletionVector{Storage: "u", Where: encodeZ85(id[:]), Offset: new(int32(len(data))),
			Size: int32(len(body)), Rows: int64(rows.GetCardinality())})
		data = append(binary.BigEndian.AppendUint32(data, uint32(len(body))), body...)
		data = binary.BigEndian.AppendUint32(data, crc32.ChecksumIEEE(body))
	}
	return data, vectors, nil
}
