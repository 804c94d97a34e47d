//go:build cgo

package duck

// #include <stdbool.h>
// #include <stdint.h>
// bool iskraReserve(void *, uint64_t);
// bool iskraMakeNullable(void *);
// bool iskraAssign(void *, uint64_t, const char *, uint64_t);
import "C"

import (
	"fmt"
	"unsafe"

	c "github.com/duckdb/duckdb-go-bindings"

	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

// foreign is one of DuckDB's vectors, as the owner of a view.
type foreign struct{ handle c.Vector }

func view(v *vector.Vector, handle c.Vector, rows int) { v.View(foreign{handle}, rows) }

func (f foreign) Data() unsafe.Pointer     { return c.VectorGetData(f.handle) }
func (f foreign) Validity() unsafe.Pointer { return c.VectorGetValidity(f.handle) }
func (f foreign) MakeNullable()            { allocated(C.iskraMakeNullable(f.handle.Ptr)) }
func (f foreign) Elements() vector.Foreign { return foreign{c.ListVectorGetChild(f.handle)} }
func (f foreign) ListLen() int             { return int(c.ListVectorGetSize(f.handle)) }
func (f foreign) SetListLen(n int)         { c.ListVectorSetSize(f.handle, c.IdxT(n)) }

func (f foreign) Field(i int) vector.Foreign {
	return foreign{c.StructVectorGetChild(f.handle, c.IdxT(i))}
}

func (f foreign) Reserve(n int) { allocated(C.iskraReserve(f.handle.Ptr, C.uint64_t(n))) }

var errNoRoom = &Error{Message: "Out of Memory Error: there is no room for a batch of values"}

// allocated unwinds to the callback's guard if DuckDB had no room, since writing a value returns no error.
func allocated(ok C.bool) {
	if !ok {
		panic(errNoRoom)
	}
}

var zeros [32 << 10]byte

// Allocate has DuckDB copy a blank string into the vector's heap, and takes over that copy.
// The C API has no other way to allocate there.
func (f foreign) Allocate(row, size int) []byte {
	blank := zeros[:]
	if size > len(blank) {
		blank = make([]byte, size)
	}
	allocated(C.iskraAssign(f.handle.Ptr, C.uint64_t(row), (*C.char)(unsafe.Pointer(&blank[0])), C.uint64_t(size)))
	const stringSize, addressOffset = 16, 8
	return unsafe.Slice(*(**byte)(unsafe.Add(f.Data(), row*stringSize+addressOffset)), size)
}

var typeIDs = map[types.Type]c.Type{
	types.Boolean: c.TypeBoolean, types.Byte: c.TypeTinyInt, types.Short: c.TypeSmallInt, types.Int: c.TypeInteger,
	types.Long: c.TypeBigInt, types.Float: c.TypeFloat, types.Double: c.TypeDouble, types.String: c.TypeVarchar,
	types.Binary: c.TypeBlob, types.Date: c.TypeDate, types.Timestamp: c.TypeTimestamp, types.CalendarInterval: c.TypeInterval,
}

// logicalType returns the storage of t, which the caller destroys.
func logicalType(t types.Type) c.LogicalType {
	var children []c.LogicalType
	child := func(t types.Type) c.LogicalType {
		children = append(children, logicalType(t))
		return children[len(children)-1]
	}
	defer func() {
		for i := range children {
			c.DestroyLogicalType(&children[i])
		}
	}()
	switch t := t.(type) {
	case types.Decimal:
		return c.CreateDecimalType(uint8(t.Precision), uint8(t.Scale))
	case *types.Array:
		return c.CreateListType(child(t.Elem))
	case *types.Map:
		return c.CreateMapType(child(t.Key), child(t.Value))
	case *types.Struct:
		if len(t.Fields) == 0 {
			return emptyStructType()
		}
		names := make([]string, len(t.Fields))
		for i, f := range t.Fields {
			names[i] = ducksql.FieldName(i)
			child(f.Type)
		}
		return c.CreateStructType(children, names)
	default:
	}
	for stored, id := range typeIDs {
		if ducksql.TypeName(stored) == ducksql.TypeName(t) {
			return c.CreateLogicalType(id)
		}
	}
	panic(fmt.Sprintf("no storage for %s", t))
}

// storageType returns a Spark type that is stored as t. It destroys t.
func storageType(t c.LogicalType) (types.Type, error) {
	defer c.DestroyLogicalType(&t)
	var failure error
	child := func(t c.LogicalType) types.Type {
		stored, err := storageType(t)
		if err != nil {
			failure = err
		}
		return stored
	}
	id := c.GetTypeId(t)
	var result types.Type
	switch id {
	case c.TypeDecimal:
		result = types.Decimal{Precision: int(c.DecimalWidth(t)), Scale: int(c.DecimalScale(t))}
	case c.TypeHugeInt:
		result = types.Decimal{Precision: types.MaxPrecision}
	case c.TypeList:
		result = types.ArrayOf(child(c.ListTypeChildType(t)))
	case c.TypeMap:
		result = types.MapOf(child(c.MapTypeKeyType(t)), child(c.MapTypeValueType(t)))
	case c.TypeStruct:
		fields := make([]types.Field, c.StructTypeChildCount(t))
		for i := range fields {
			fields[i] = types.Field{Type: child(c.StructTypeChildType(t, c.IdxT(i))), Nullable: true}
		}
		result = types.StructOf(fields...)
	default:
		for stored, storedID := range typeIDs {
			if storedID == id {
				return stored, nil
			}
		}
		return nil, fmt.Errorf("DuckDB's type %d stores no Spark type", id)
	}
	return result, failure
}
