package vector

import (
	"reflect"
	"unsafe"

	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// Record sees a Go type as columns: a struct's fields, or any other type as the one column "value".
// With a columnar Record, one struct holds many rows, in a slice for each column.
type Record[T any] struct {
	goType *GoType
	fields []goField
	// indirect says that each row is a pointer to a struct.
	indirect bool
}

// RecordOf describes T.
func RecordOf[T any](columnar bool) (*Record[T], error) {
	g, err := GoTypeOf(reflect.TypeFor[T]())
	if err != nil {
		return nil, err
	}
	r := &Record[T]{goType: g, fields: []goField{{GoType: g, name: "value"}}}
	if g.kind == goStruct {
		r.fields = append([]goField(nil), g.fields...)
	} else {
		r.indirect = g.kind == goPointer && g.elem.kind == goStruct
		if r.indirect {
			r.fields = g.elem.fields
		}
	}
	for i := 0; columnar && i < len(r.fields); i++ {
		if g.kind != goStruct || r.fields[i].kind != goSlice {
			return nil, sparkerr.New("ENCODER_NOT_FOUND", "The Go type %s must be a struct with a slice for each column.", g.rtype)
		}
		r.fields[i].GoType = r.fields[i].elem
	}
	return r, nil
}

// IsStruct reports whether the columns have names of their own.
func (r *Record[T]) IsStruct() bool { return r.goType.kind == goStruct || r.indirect }

// Names returns the names of the columns.
func (r *Record[T]) Names() (names []string) {
	for _, f := range r.fields {
		names = append(names, f.name)
	}
	return names
}

// Schema returns the columns that values are stored as.
func (r *Record[T]) Schema(snakeCase bool) (*types.Struct, error) {
	schema := &types.Struct{}
	for _, f := range r.fields {
		if f.Type == nil || !r.IsStruct() && r.goType.IsRecord() {
			return nil, sparkerr.New("ENCODER_NOT_FOUND", "The Go type %s does not say what columns it has. Use a struct.", r.goType.rtype)
		}
		schema.Fields = append(schema.Fields, f.field(snakeCase))
	}
	return schema, nil
}

// Find returns the column of schema that has the name of field j, by the rules of a [Decoder].
func (r *Record[T]) Find(j int, schema *types.Struct) (int, error) {
	return r.fields[j].find(schema, "")
}

// Reads says which columns of schema decoding looks at.
func (r *Record[T]) Reads(schema *types.Struct) []bool {
	reads := make([]bool, len(schema.Fields))
	for i := range reads {
		reads[i] = !r.IsStruct()
	}
	for j := range r.fields {
		if i, err := r.Find(j, schema); err == nil {
			reads[i] = true
		}
	}
	return reads
}

// Encode stores field j of each row in v, from row at on.
func (r *Record[T]) Encode(j int, rows []T, v *Vector, at int) error {
	f := &r.fields[j]
	if !r.indirect {
		return f.encode(stridedOf(rows).field(f.offset), v, at, len(rows)).in(f.name).err()
	}
	for i := range rows {
		p := r.goType.present(unsafe.Pointer(&rows[i]))
		if p == nil {
			return r.goType.nilRow()
		} else if fault := f.encode(strided{base: p}.field(f.offset), v, at+i, 1); fault != nil {
			return fault.in(f.name).err()
		}
	}
	return nil
}

func (g *GoType) nilRow() error {
	return sparkerr.New("NOT_NULL_ASSERT_VIOLATION", "A row is a nil %s.", g.rtype)
}

func (r *Record[T]) slice(j int, columns *T) *sliceHeader {
	return (*sliceHeader)(unsafe.Add(unsafe.Pointer(columns), r.fields[j].offset))
}

// ColumnLen returns the length of slice j of a columnar value.
func (r *Record[T]) ColumnLen(j int, columns *T) int { return r.slice(j, columns).len }

// EncodeColumn stores n values of slice j, from index from on, in v from row at on.
func (r *Record[T]) EncodeColumn(j int, columns *T, from, n int, v *Vector, at int) error {
	f, s := &r.fields[j], r.slice(j, columns)
	if from+n > s.len {
		return sparkerr.Internal("the slice %s is too short", f.name)
	}
	return f.encode(strided{s.data, f.rtype.Size()}.from(from), v, at, n).in(f.name).err()
}

// RowReader decodes parts of batches on one thread, with no allocation for a call.
type RowReader[T any] struct {
	decoder *Decoder[T]
	row     Vector
	arena   arena
}

// Reader returns a reader for a decoder from [NewRowDecoder].
func (d *Decoder[T]) Reader() *RowReader[T] {
	return &RowReader[T]{decoder: d, row: Vector{layout: structLayout}}
}

// Read overwrites dst, which is not empty, with the rows of b from row from on.
func (r *RowReader[T]) Read(b *Batch, from int, dst []T) error {
	clear(dst)
	v := &r.row
	v.Children, v.Len = b.Columns, b.Len
	if !r.decoder.record {
		v = b.Columns[0]
	}
	return r.decoder.decode(v, from, len(dst), stridedOf(dst), &r.arena)
}

// ColumnReader decodes batches into the slices of a columnar value, which it uses again.
type ColumnReader[T any] struct {
	record   *Record[T]
	sources  []int
	decoders []decodeFunc
	buffers  []reflect.Value
	arena    arena
}

// ColumnReader returns a reader of batches with the given schema, for one thread.
func (r *Record[T]) ColumnReader(schema *types.Struct) (*ColumnReader[T], error) {
	reader := &ColumnReader[T]{record: r}
	for j, f := range r.fields {
		i, err := r.Find(j, schema)
		if err != nil {
			return nil, err
		}
		decode, err := f.decoder(schema.Fields[i].Type, subject(schema.Fields[i].Name))
		if err != nil {
			return nil, err
		}
		buffer := reflect.New(reflect.SliceOf(f.rtype)).Elem()
		reader.sources, reader.decoders, reader.buffers = append(reader.sources, i),
			append(reader.decoders, decode), append(reader.buffers, buffer)
	}
	return reader, nil
}

// Prepare makes each slice of columns n zero values.
func (c *ColumnReader[T]) Prepare(columns *T, n int) {
	*columns = *new(T)
	for j, buffer := range c.buffers {
		buffer.SetLen(0)
		buffer.Grow(n)
		buffer.SetLen(n)
		buffer.Clear()
		*c.record.slice(j, columns) = sliceHeader{buffer.UnsafePointer(), n, n}
	}
}

// Read stores n rows of b, from row from on, in the prepared slices from index at on.
func (c *ColumnReader[T]) Read(b *Batch, from, n, at int) error {
	for j, buffer := range c.buffers {
		if at+n > buffer.Len() {
			return sparkerr.Internal("the slices are too short")
		}
		dst := strided{buffer.UnsafePointer(), c.record.fields[j].rtype.Size()}.from(at)
		if err := c.decoders[j](b.Columns[c.sources[j]], from, n, dst, &c.arena); err != nil {
			return err
		}
	}
	return nil
}
