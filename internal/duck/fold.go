//go:build cgo

package duck

// #include <stdint.h>
// #include <stdlib.h>
// uint64_t iskraFoldSize(void *);
// void iskraFoldInit(void *, void *);
// void iskraFoldAdd(void *, void *, void *);
// void iskraFoldMerge(void *, void *, void *, uint64_t);
// void iskraFoldFinish(void *, void *, void *, uint64_t, uint64_t);
// void *duckdb_create_aggregate_function(void);
// void duckdb_destroy_aggregate_function(void **);
// void duckdb_aggregate_function_set_name(void *, const char *);
// void duckdb_aggregate_function_add_parameter(void *, void *);
// void duckdb_aggregate_function_set_return_type(void *, void *);
// void duckdb_aggregate_function_set_special_handling(void *);
// void duckdb_aggregate_function_set_functions(void *, void *, void *, void *, void *, void *);
// void duckdb_aggregate_function_set_extra_info(void *, void *, void *);
// void *duckdb_aggregate_function_get_extra_info(void *);
// void duckdb_aggregate_function_set_error(void *, const char *);
// int duckdb_register_aggregate_function(void *, void *);
import "C"

import (
	"fmt"
	"unsafe"

	c "github.com/duckdb/duckdb-go-bindings"

	"github.com/iskra-data/iskra/internal/kernel"
	"github.com/iskra-data/iskra/internal/vector"
)

// foldInfo is what DuckDB keeps for a fold's callbacks. Those in C read the size.
type foldInfo struct{ size, id int64 }

// LinkFold makes f callable from SQL. The bindings do not wrap DuckDB's aggregates.
func (conn *Conn) LinkFold(f *kernel.Fold) (function string) {
	db, function := conn.db, "go_"+f.Name
	db.mu.Lock()
	defer db.mu.Unlock()
	if _, ok := db.folds[f.Name]; ok {
		return function
	}
	info := (*foldInfo)(C.malloc(C.size_t(unsafe.Sizeof(foldInfo{}))))
	*info = foldInfo{int64(f.Size), lastCallback.Add(1)}
	handle, name := C.duckdb_create_aggregate_function(), C.CString(function)
	defer C.duckdb_destroy_aggregate_function(&handle)
	defer C.free(unsafe.Pointer(name))
	input, result := logicalType(f.Input), logicalType(f.Result)
	defer c.DestroyLogicalType(&input)
	defer c.DestroyLogicalType(&result)
	C.duckdb_aggregate_function_set_name(handle, name)
	C.duckdb_aggregate_function_add_parameter(handle, input.Ptr)
	C.duckdb_aggregate_function_set_return_type(handle, result.Ptr)
	C.duckdb_aggregate_function_set_special_handling(handle)
	C.duckdb_aggregate_function_set_functions(handle, C.iskraFoldSize, C.iskraFoldInit, C.iskraFoldAdd, C.iskraFoldMerge, C.iskraFoldFinish)
	C.duckdb_aggregate_function_set_extra_info(handle, unsafe.Pointer(info), C.free)
	// If this fails, so does the query, on a function that does not exist.
	if C.duckdb_register_aggregate_function(db.admin.Ptr, handle) == 0 {
		db.folds[f.Name] = info.id
		callbacks.Store(info.id, f)
	}
	return function
}

// withFold runs a callback of the fold that info belongs to.
func withFold(info unsafe.Pointer, callback func(*kernel.Fold)) {
	defer func() {
		if r := recover(); r != nil {
			message := C.CString(fmt.Sprint(r))
			defer C.free(unsafe.Pointer(message))
			C.duckdb_aggregate_function_set_error(info, message)
		}
	}()
	f, _ := callbacks.Load((*foldInfo)(C.duckdb_aggregate_function_get_extra_info(info)).id)
	callback(f.(*kernel.Fold))
}

func statesAt(array unsafe.Pointer, n int) vector.States {
	return unsafe.Slice((*unsafe.Pointer)(array), n)
}

//export iskraFoldAdd
func iskraFoldAdd(info, chunk, states unsafe.Pointer) {
	withFold(info, func(f *kernel.Fold) {
		rows, input := c.DataChunk{Ptr: chunk}, vector.Shape(f.Input)
		view(input, c.DataChunkGetVector(rows, 0), int(c.DataChunkGetSize(rows)))
		f.Add(statesAt(states, input.Len), input)
	})
}

//export iskraFoldMerge
func iskraFoldMerge(info, from, into unsafe.Pointer, n C.uint64_t) {
	withFold(info, func(f *kernel.Fold) { f.Merge(statesAt(into, int(n)), statesAt(from, int(n))) })
}

//export iskraFoldFinish
func iskraFoldFinish(info, states, result unsafe.Pointer, n, offset C.uint64_t) {
	withFold(info, func(f *kernel.Fold) {
		out := vector.Shape(f.Result)
		view(out, c.Vector{Ptr: result}, int(offset+n))
		f.Finish(statesAt(states, int(n)), out, int(offset))
	})
}
