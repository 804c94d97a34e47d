//go:build cgo

package duck

// #include <stdint.h>
// #include <stdlib.h>
// void iskraKernel(void *, void *, void *);
// void *duckdb_create_struct_type(void *, void *, uint64_t);
import "C"

import (
	"fmt"
	"sync"
	"unsafe"

	c "github.com/duckdb/duckdb-go-bindings"

	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/sparkerr"
)

type entryKey struct {
	result   string
	volatile bool
	// slot is 0 for the entry point that all kernels share, by passing their numbers.
	slot int
}

// slots is how many kernels of one result type can have an entry point to themselves.
// That spares DuckDB writing the number out for each row, which is about 4% of a fast function's time.
const slots = 8

// entryPoint is a SQL function through which kernels are called.
type entryPoint struct {
	name string
	// owner is the number of the kernel that has the slot, or 0. It is in C's memory, and changes under db.mu.
	owner *int64
}

// entryPoint returns the function for key, with db.mu held.
func (db *Database) entryPoint(key entryKey, k *ducksql.KernelFunc) entryPoint {
	if entry, ok := db.entryPoints[key]; ok {
		return entry
	}
	entry := entryPoint{fmt.Sprintf("go%d", len(db.entryPoints)), (*int64)(C.calloc(1, 8))}
	f := c.CreateScalarFunction()
	defer c.DestroyScalarFunction(&f)
	anyType, result := c.CreateLogicalType(c.TypeAny), logicalType(k.Result)
	defer c.DestroyLogicalType(&anyType)
	defer c.DestroyLogicalType(&result)
	c.ScalarFunctionSetName(f, entry.name)
	c.ScalarFunctionSetExtraInfo(f, unsafe.Pointer(entry.owner), C.free)
	c.ScalarFunctionSetVarargs(f, anyType)
	c.ScalarFunctionSetReturnType(f, result)
	c.ScalarFunctionSetSpecialHandling(f)
	if k.Volatile {
		c.ScalarFunctionSetVolatile(f)
	}
	c.ScalarFunctionSetFunction(f, C.iskraKernel)
	// If this fails, so does the query, on a function that does not exist.
	if c.RegisterScalarFunction(db.admin, f) == c.StateError {
		return entryPoint{"go_missing", new(int64)}
	}
	db.entryPoints[key] = entry
	return entry
}

// emptyStructType calls C directly: for no fields the bindings pass a null pointer, which DuckDB refuses.
func emptyStructType() c.LogicalType {
	none := unsafe.Pointer(new(uintptr))
	return c.LogicalType{Ptr: C.duckdb_create_struct_type(none, none, 0)}
}

// LinkKernel makes a kernel callable from this connection's SQL. The id is 0 if a call need not pass it.
func (conn *Conn) LinkKernel(call *ducksql.Kernel) (function string, id int64) {
	k := call.KernelFunc
	id, ok := conn.kernels[k]
	if !ok {
		id = conn.register(&kernelCall{KernelFunc: k, conn: conn})
		conn.kernels[k] = id
	}
	db, key := conn.db, entryKey{result: ducksql.TypeName(k.Result), volatile: k.Volatile}
	db.mu.Lock()
	defer db.mu.Unlock()
	// A profile knows kernels by their numbers, and a batch needs a column to have rows.
	for key.slot = 1; key.slot <= slots && conn.profile == nil && len(call.Args) > 0; key.slot++ {
		entry := db.entryPoint(key, k)
		if *entry.owner == 0 {
			*entry.owner = id
			conn.AfterClose(func() {
				db.mu.Lock()
				defer db.mu.Unlock()
				*entry.owner = 0
			})
		}
		if *entry.owner == id {
			return entry.name, 0
		}
	}
	key.slot = 0
	return db.entryPoint(key, k).name, id
}

type kernelCall struct {
	*ducksql.KernelFunc
	conn *Conn
	// frames holds a *frame for each thread that is not in a call.
	frames sync.Pool
}

type frame struct {
	args  []*vector.Vector
	out   *vector.Vector
	quota vector.Quota
}

//export iskraKernel
func iskraKernel(info, chunk, result unsafe.Pointer) {
	input := c.DataChunk{Ptr: chunk}
	rows := int(c.DataChunkGetSize(input))
	if rows == 0 {
		return
	}
	id, first := *(*int64)(c.ScalarFunctionGetExtraInfo(c.FunctionInfo{Ptr: info})), c.IdxT(0)
	if id == 0 {
		id, first = *(*int64)(c.VectorGetData(c.DataChunkGetVector(input, 0))), 1
	}
	found, _ := callbacks.Load(id)
	message := "the query has ended"
	if k, ok := found.(*kernelCall); ok {
		message = k.conn.guard(k.Name, func() error { return k.run(input, first, c.Vector{Ptr: result}, rows) })
	}
	if message != "" {
		c.ScalarFunctionSetError(c.FunctionInfo{Ptr: info}, message)
	}
}

// run calls the kernel on the columns of input from first on.
func (k *kernelCall) run(input c.DataChunk, first c.IdxT, result c.Vector, rows int) error {
	f, ok := k.frames.Get().(*frame)
	if !ok {
		f = &frame{out: vector.Shape(k.Result)}
		f.out.Stop = &k.conn.stopped
		f.out.SetQuota(&f.quota)
		for i := range c.DataChunkGetColumnCount(input) - first {
			t, err := storageType(c.VectorGetColumnType(c.DataChunkGetVector(input, first+i)))
			if err != nil {
				return sparkerr.Internal("argument %d of %s: %v", i+1, k.Name, err)
			}
			f.args = append(f.args, vector.Shape(t))
		}
	}
	for i, arg := range f.args {
		view(arg, c.DataChunkGetVector(input, first+c.IdxT(i)), rows)
	}
	view(f.out, result, rows)
	if err := k.runWithinQuota(f); err != nil {
		return err
	}
	f.out.Seal()
	k.frames.Put(f)
	return nil
}
