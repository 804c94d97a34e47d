package parquet

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"reflect"
	"runtime"
	"slices"

	"github.com/parquet-go/parquet-go/encoding/thrift"

	"github.com/iskra-data/iskra/internal/format"
	"github.com/iskra-data/iskra/internal/table"
	"github.com/iskra-data/iskra/sparkerr"
)

const (
	Magic = "PAR1"
	// sparkSchemaKey is where Spark keeps its own schema in a footer.
	sparkSchemaKey = "org.apache.spark.sql.parquet.row.metadata"
	maxFooter      = 1 << 30
)

// footer is what iskra uses of Parquet's FileMetaData.
type footer struct {
	Schema    []element  `thrift:"2"`
	RowGroups []rowGroup `thrift:"4"`
	Metadata  []struct {
		Key   string `thrift:"1"`
		Value string `thrift:"2"`
	} `thrift:"5"`
	CreatedBy string `thrift:"6"`
}

type rowGroup struct {
	Columns []columnChunk `thrift:"1"`
	Rows    int64         `thrift:"3"`
}

func (f *footer) rows() (n int64) {
	for _, group := range f.RowGroups {
		n += group.Rows
	}
	return n
}

// columnChunk is one leaf column of a row group. The numbers are sizes and offsets in the file.
type columnChunk struct {
	Meta struct {
		Size       int64      `thrift:"7"`
		Data       int64      `thrift:"9"`
		Dictionary int64      `thrift:"11"`
		Statistics statistics `thrift:"12"`
		Bloom      int64      `thrift:"14"`
	} `thrift:"3"`
	OffsetIndex int64 `thrift:"4"`
	ColumnIndex int64 `thrift:"6"`
}

type statistics struct {
	DeprecatedMax []byte `thrift:"1"`
	DeprecatedMin []byte `thrift:"2"`
	Nulls         *int64 `thrift:"3,optional"`
	Max           []byte `thrift:"5"`
	Min           []byte `thrift:"6"`
	ExactMax      *bool  `thrift:"7,optional"`
	ExactMin      *bool  `thrift:"8,optional"`
}

// element is Parquet's SchemaElement. It can be encoded again.
type element struct {
	Physical   *int32      `thrift:"1,optional"`
	Length     int32       `thrift:"2"`
	Repetition int32       `thrift:"3,writezero"`
	Name       string      `thrift:"4,writezero"`
	Children   int32       `thrift:"5"`
	Converted  *int32      `thrift:"6,optional"`
	Scale      int32       `thrift:"7,writezero"`
	Precision  int32       `thrift:"8"`
	ID         *int32      `thrift:"9,optional"`
	Logical    logicalType `thrift:"10"`
}

type present = *struct {
	Unused bool `thrift:"1000"`
}

type timeType struct {
	UTC  bool `thrift:"1,writezero"`
	Unit struct {
		Millis present `thrift:"1,optional"`
		Micros present `thrift:"2,optional"`
		Nanos  present `thrift:"3,optional"`
	} `thrift:"2"`
}

type logicalType struct {
	String  present `thrift:"1,optional"`
	Map     present `thrift:"2,optional"`
	List    present `thrift:"3,optional"`
	Enum    present `thrift:"4,optional"`
	Decimal *struct {
		Scale     int32 `thrift:"1"`
		Precision int32 `thrift:"2"`
	} `thrift:"5,optional"`
	Date      present   `thrift:"6,optional"`
	Time      *timeType `thrift:"7,optional"`
	Timestamp *timeType `thrift:"8,optional"`
	Integer   *struct {
		Bits   int8 `thrift:"1"`
		Signed bool `thrift:"2"`
	} `thrift:"10,optional"`
	Unknown   present `thrift:"11,optional"`
	JSON      present `thrift:"12,optional"`
	BSON      present `thrift:"13,optional"`
	UUID      present `thrift:"14,optional"`
	Float16   present `thrift:"15,optional"`
	Variant   present `thrift:"16,optional"`
	Geometry  present `thrift:"17,optional"`
	Geography present `thrift:"18,optional"`
}

// sameSchema reports whether two footers give their columns the same meaning.
func (f *footer) sameSchema(other *footer) bool {
	same := func(a, b *int32) bool { return a == b || a != nil && b != nil && *a == *b }
	return slices.Equal(f.Metadata, other.Metadata) && slices.EqualFunc(f.Schema, other.Schema, func(a, b element) bool {
		return a.Name == b.Name && a.Repetition == b.Repetition && a.Children == b.Children && a.Length == b.Length &&
			a.Scale == b.Scale && a.Precision == b.Precision && same(a.Physical, b.Physical) && same(a.ID, b.ID) &&
			same(a.Converted, b.Converted) && (a.Logical == b.Logical || reflect.DeepEqual(a.Logical, b.Logical))
	})
}

func (f *footer) value(key string) (string, bool) {
	for _, pair := range f.Metadata {
		if pair.Key == key {
			return pair.Value, true
		}
	}
	return "", false
}

// boundedReader keeps a corrupt length from becoming a huge allocation, and corrupt nesting from
// overflowing the stack: the decoder skips what it does not know by recursion.
type boundedReader struct {
	thriftReader
	size int
	// headers counts those of fields and containers, one of which starts each level.
	headers int
	// maxFrames is the most that the stack may hold, well past what the caller has put there.
	maxFrames int
}

// thriftReader has Discard, without which the decoder cannot skip a string.
type thriftReader interface {
	thrift.Reader
	Discard(n int) (int, error)
}

// checked adds a look at the depth of the stack, now and then, since the decoder does not say when a level ends.
func checked[T any](r *boundedReader, header T, err error) (T, error) {
	const every = 256
	r.headers++
	if r.headers == every {
		for r.maxFrames = 2048; stackExceeds(r.maxFrames / 2); {
			r.maxFrames *= 2
		}
	} else if r.headers%every == 0 && stackExceeds(r.maxFrames) {
		err = errCorruptFooter
	}
	return header, err
}

func stackExceeds(frames int) bool { return runtime.Callers(frames, make([]uintptr, 1)) > 0 }

func (r *boundedReader) ReadField() (thrift.Field, error) {
	field, err := r.thriftReader.ReadField()
	return checked(r, field, err)
}

func (r *boundedReader) ReadList() (thrift.List, error) {
	list, err := r.thriftReader.ReadList()
	if list.Size < 0 || int(list.Size) > r.size {
		return thrift.List{}, errors.New("a list is longer than the footer")
	}
	return checked(r, list, err)
}

func (r *boundedReader) ReadSet() (thrift.Set, error) {
	list, err := r.ReadList()
	return thrift.Set(list), err
}

func (r *boundedReader) ReadMap() (thrift.Map, error) {
	entries, err := r.thriftReader.ReadMap()
	return checked(r, entries, err)
}

func badFooter(f *format.File, err error) error {
	return sparkerr.New("FAILED_READ_FILE.CANNOT_READ_FILE_FOOTER", "%s is not a whole Parquet file: %w.", f.Path, err).
		With("path", f.ShownURI())
}

// trailer is the length of what follows a footer: its size, and the magic.
const trailer = 8

var errCorruptFooter = errors.New("its footer is corrupt")

// readTail returns the end of a file from the start of its footer, or all of a tiny file.
func readTail(ctx context.Context, f *format.File) ([]byte, error) {
	if f.Size < trailer+int64(len(Magic)) {
		return nil, badFooter(f, fmt.Errorf("it has only %d bytes", f.Size))
	}
	// A guess at the footer's size that is small beside any column.
	least := int64(1 << 10)
	if f.FS.Remote() {
		least = 4 << 10
	}
	n := min(f.Size, max(least, min(f.Size/256, 64<<10)))
	data, err := f.ReadAt(ctx, f.Size-n, n)
	if err != nil {
		return nil, err
	}
	size := int64(binary.LittleEndian.Uint32(data[n-trailer:])) + trailer
	switch magic := string(data[n-4:]); {
	case magic == "PARE":
		return nil, sparkerr.Unsupported("the encrypted Parquet file %s", f.Path)
	case magic != Magic || size > min(f.Size, maxFooter):
		return nil, badFooter(f, errors.New("it does not end with a footer"))
	case size > n:
		start, err := f.ReadAt(ctx, f.Size-size, size-n)
		return append(start, data...), err
	case n < f.Size && f.FS.Remote():
		// The table keeps it.
		return bytes.Clone(data[n-size:]), nil
	}
	return data, nil
}

// footerSize returns the length of the footer in what readTail returned, without the trailer.
func footerSize(tail []byte) int { return int(binary.LittleEndian.Uint32(tail[len(tail)-trailer:])) }

func footerBytes(tail []byte) []byte {
	end := len(tail) - trailer
	return tail[end-footerSize(tail) : end]
}

// withField returns a tail whose footer has another value for a field. It adds the field again at
// the end, where it takes the place of the first, so that the rest need not be encoded.
func withField(tail []byte, id, thriftType byte, value []byte) []byte {
	// A field's header usually counts from the field before. This form names it outright, in zigzag encoding.
	field := append([]byte{thriftType, id << 1}, value...)
	stop := len(tail) - trailer - 1
	changed := slices.Concat(tail[:stop], field, tail[stop:stop+1])
	changed = binary.LittleEndian.AppendUint32(changed, uint32(footerSize(tail)+len(field)))
	return append(changed, Magic...)
}

// The IDs of FileMetaData's fields, and the numbers of types in Thrift's compact protocol.
const (
	schemaField, rowCountField, rowGroupsField = 2, 3, 4
	thriftInt64, thriftList, thriftStruct      = 6, 9, 12
)

// decodeFooter decodes what readTail returned.
func decodeFooter(f *format.File, tail []byte) (*footer, error) {
	data := footerBytes(tail)
	reader := &boundedReader{thriftReader: new(thrift.CompactProtocol).NewReaderFromBytes(data).(thriftReader), size: len(data)}
	result := new(footer)
	if table.Guarded(func() error { return thrift.NewDecoder(reader).Decode(result) }) != nil || len(result.Schema) == 0 {
		return nil, badFooter(f, errCorruptFooter)
	}
	return result, nil
}
