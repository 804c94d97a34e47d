//go:build cgo

package duck

// #include <stdint.h>
// void iskraKernel(void *, void *, void *);
// void *duckdb_create_struct_type(void *, void *, uint64_t);
import "C"

import (
	"fmt"
	"sync"
	"unsafe"

	c "github.com/duckdb/duckdb-go-bindings"

	"github.com/iskra-data/iskra/internal/ducksql"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/sparkerr"
)

type entryKey struct {
	result   string
	volatile bool
}

// entryPoint returns the SQL function through which k is called.
func (db *Database) entryPoint(k *ducksql.KernelFunc) string {
	key := entryKey{ducksql.TypeName(k.Result), k.Volatile}
	db.mu.Lock()
	defer db.mu.Unlock()
	if name, ok := db.entryPoints[key]; ok {
		return name
	}
	name := fmt.Sprintf("go%d", len(db.entryPoints))
	f := c.CreateScalarFunction()
	defer c.DestroyScalarFunction(&f)
	anyType, result := c.CreateLogicalType(c.TypeAny), logicalType(k.Result)
	defer c.DestroyLogicalType(&anyType)
	defer c.DestroyLogicalType(&result)
	c.ScalarFunctionSetName(f, name)
	c.ScalarFunctionSetVarargs(f, anyType)
	c.ScalarFunctionSetReturnType(f, result)
	c.ScalarFunctionSetSpecialHandling(f)
	if k.Volatile {
		c.ScalarFunctionSetVolatile(f)
	}
	c.ScalarFunctionSetFunction(f, C.iskraKernel)
	// If this fails, so does the query, on a function that does not exist.
	if c.RegisterScalarFunction(db.admin, f) != c.StateError {
		db.entryPoints[key] = name
	}
	return name
}

// emptyStructType calls C directly: for no fields the bindings pass a null pointer, which DuckDB refuses.
func emptyStructType() c.LogicalType {
	none := unsafe.Pointer(new(uintptr))
	return c.LogicalType{Ptr: C.duckdb_create_struct_type(none, none, 0)}
}

// LinkKernel makes k callable from this connection's SQL.
func (conn *Conn) LinkKernel(k *ducksql.KernelFunc) (function string, id int64) {
	id, ok := conn.kernels[k]
	if !ok {
		id = conn.register(&kernelCall{KernelFunc: k, conn: conn})
		conn.kernels[k] = id
	}
	return conn.db.entryPoint(k), id
}

type kernelCall struct {
	*ducksql.KernelFunc
	conn *Conn
	// frames holds a *frame for each thread that is not in a call.
	frames sync.Pool
}

type frame struct {
	args []*vector.Vector
	out  *vector.Vector
}

//export iskraKernel
func iskraKernel(info, chunk, result unsafe.Pointer) {
	input := c.DataChunk{Ptr: chunk}
	rows := int(c.DataChunkGetSize(input))
	if rows == 0 {
		return
	}
	found, _ := callbacks.Load(*(*int64)(c.VectorGetData(c.DataChunkGetVector(input, 0))))
	message := "the query has ended"
	if k, ok := found.(*kernelCall); ok {
		message = k.conn.guard(k.Name, func() error { return k.run(input, c.Vector{Ptr: result}, rows) })
	}
	if message != "" {
		c.ScalarFunctionSetError(c.FunctionInfo{Ptr: info}, message)
	}
}

func (k *kernelCall) run(input c.DataChunk, result c.Vector, rows int) error {
	f, ok := k.frames.Get().(*frame)
	if !ok {
		f = &frame{out: vector.Shape(k.Result)}
		f.out.Stop = &k.conn.stopped
		for i := range c.DataChunkGetColumnCount(input) - 1 {
			t, err := storageType(c.VectorGetColumnType(c.DataChunkGetVector(input, i+1)))
			if err != nil {
				return sparkerr.Internal("argument %d of %s: %v", i+1, k.Name, err)
			}
			f.args = append(f.args, vector.Shape(t))
		}
	}
	for i, arg := range f.args {
		view(arg, c.DataChunkGetVector(input, c.IdxT(i+1)), rows)
	}
	view(f.out, result, rows)
	if err := k.Run(f.args, f.out); err != nil {
		return err
	}
	f.out.Seal()
	k.frames.Put(f)
	return nil
}
