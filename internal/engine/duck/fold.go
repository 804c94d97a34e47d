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
// void duckdb_aggregate_function_set_destructor(void *, void *);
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
	"github.com/iskra-data/iskra/types"
)

// aggregate describes an aggregate function whose callbacks are Go's.
type aggregate struct {
	params []types.Type
	result types.Type
	// size is that of a state, which is all zero at first.
	size int
	// These are C functions. drop may be nil.
	add, merge, finish, drop unsafe.Pointer
	fold                     *kernel.Fold
}

// aggregateInfo is what DuckDB keeps for an aggregate's callbacks. Those in C read the size.
type aggregateInfo struct{ size, id int64 }

// LinkFold makes f callable from SQL.
func (conn *Conn) LinkFold(f *kernel.Fold) (function string) {
	return conn.db.aggregate(f.Name, aggregate{params: []types.Type{f.Input}, result: f.Result, size: f.Size,
		add: C.iskraFoldAdd, merge: C.iskraFoldMerge, finish: C.iskraFoldFinish, fold: f})
}

// aggregate returns the function that is registered for key, which is a if there is none yet.
// The bindings do not wrap DuckDB's aggregates.
func (db *Database) aggregate(key string, a aggregate) (function string) {
	nameOf := func(id int64) string { return fmt.Sprint("go_aggregate", id) }
	db.mu.Lock()
	defer db.mu.Unlock()
	if id, ok := db.aggregates[key]; ok {
		return nameOf(id)
	}
	id := lastCallback.Add(1)
	info := (*aggregateInfo)(C.malloc(C.size_t(unsafe.Sizeof(aggregateInfo{}))))
	*info = aggregateInfo{int64(a.size), id}
	handle, name := C.duckdb_create_aggregate_function(), C.CString(nameOf(id))
	defer C.duckdb_destroy_aggregate_function(&handle)
	defer C.free(unsafe.Pointer(name))
	C.duckdb_aggregate_function_set_name(handle, name)
	for _, t := range a.params {
		param := logicalType(t)
		C.duckdb_aggregate_function_add_parameter(handle, param.Ptr)
		c.DestroyLogicalType(&param)
	}
	result := logicalType(a.result)
	defer c.DestroyLogicalType(&result)
	C.duckdb_aggregate_function_set_return_type(handle, result.Ptr)
	C.duckdb_aggregate_function_set_special_handling(handle)
	C.duckdb_aggregate_function_set_functions(handle, C.iskraFoldSize, C.iskraFoldInit, a.add, a.merge, a.finish)
	C.duckdb_aggregate_function_set_destructor(handle, a.drop)
	C.duckdb_aggregate_function_set_extra_info(handle, unsafe.Pointer(info), C.free)
	// If this fails, so does the query, on a function that does not exist.
	if C.duckdb_register_aggregate_function(db.admin.Ptr, handle) == 0 {
		db.aggregates[key] = id
		callbacks.Store(id, a)
	}
	return nameOf(id)
}

func failAggregate(info unsafe.Pointer, message string) {
	text := C.CString(message)
	defer C.free(unsafe.Pointer(text))
	C.duckdb_aggregate_function_set_error(info, text)
}

// withAggregate runs a callback of the aggregate that info belongs to.
func withAggregate(info unsafe.Pointer, callback func(aggregate)) {
	defer func() {
		if r := recover(); r != nil {
			failAggregate(info, fmt.Sprint(r))
		}
	}()
	a, _ := callbacks.Load((*aggregateInfo)(C.duckdb_aggregate_function_get_extra_info(info)).id)
	callback(a.(aggregate))
}

// withResult is withAggregate for a callback that writes to the given rows of result.
func withResult(info, result unsafe.Pointer, rows int, write func(aggregate, *vector.Vector)) {
	withAggregate(info, func(a aggregate) {
		out := vector.Shape(a.result)
		view(out, c.Vector{Ptr: result}, rows)
		write(a, out)
		out.Seal()
	})
}

func statesAt(array unsafe.Pointer, n int) vector.States {
	return unsafe.Slice((*unsafe.Pointer)(array), n)
}

//export iskraFoldAdd
func iskraFoldAdd(info, chunk, states unsafe.Pointer) {
	withAggregate(info, func(a aggregate) {
		rows, input := c.DataChunk{Ptr: chunk}, vector.Shape(a.fold.Input)
		view(input, c.DataChunkGetVector(rows, 0), int(c.DataChunkGetSize(rows)))
		a.fold.Add(statesAt(states, input.Len), input)
	})
}

//export iskraFoldMerge
func iskraFoldMerge(info, from, into unsafe.Pointer, n C.uint64_t) {
	withAggregate(info, func(a aggregate) { a.fold.Merge(statesAt(into, int(n)), statesAt(from, int(n))) })
}

//export iskraFoldFinish
func iskraFoldFinish(info, states, result unsafe.Pointer, n, offset C.uint64_t) {
	withResult(info, result, int(offset+n), func(a aggregate, out *vector.Vector) {
		a.fold.Finish(statesAt(states, int(n)), out, int(offset))
	})
}
