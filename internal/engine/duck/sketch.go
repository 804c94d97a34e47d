//go:build cgo

package duck

// #include <stdint.h>
// void iskraSketchAdd(void *, void *, void *);
// void iskraSketchMerge(void *, void *, void *, uint64_t);
// void iskraSketchFinish(void *, void *, void *, uint64_t, uint64_t);
// void iskraSketchDrop(void *, uint64_t);
import "C"

import (
	"unsafe"

	c "github.com/duckdb/duckdb-go-bindings"

	"github.com/iskra-data/iskra/internal/kernel"
	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

// sketchCall is one use of a sketch in a query.
type sketchCall struct {
	*kernel.SketchTable
	conn *Conn
}

// LinkSketch makes k callable from this connection's SQL. Sketches of the same types share a function.
func (conn *Conn) LinkSketch(k *kernel.Sketch) (function string, id int64) {
	call := &sketchCall{kernel.NewSketchTable(k, conn.db.memory), conn}
	call.ID = conn.register(call)
	conn.AfterClose(call.Close)
	return conn.db.aggregate(ducksql.TypeName(k.Input)+" to "+ducksql.TypeName(k.Result), aggregate{
		params: []types.Type{types.Long, k.Input}, result: k.Result, size: kernel.SketchRefSize,
		add: C.iskraSketchAdd, merge: C.iskraSketchMerge, finish: C.iskraSketchFinish, drop: C.iskraSketchDrop,
	}), call.ID
}

// sketchOf returns the use that the groups belong to, or nil if none of them has values.
func sketchOf(refs vector.States) *sketchCall {
	for i := range refs {
		if id := vector.State[kernel.SketchRef](refs, i).Table; id != 0 {
			return sketchNumbered(id)
		}
	}
	return nil
}

func sketchNumbered(id int64) *sketchCall {
	found, _ := callbacks.Load(id)
	call, _ := found.(*sketchCall)
	return call
}

func (k *sketchCall) guard(info unsafe.Pointer, callback func() error) {
	if k == nil {
		return
	}
	if message := k.conn.guard(k.Name, callback); message != "" {
		failAggregate(info, message)
	}
}

//export iskraSketchAdd
func iskraSketchAdd(info, chunk, states unsafe.Pointer) {
	rows := c.DataChunk{Ptr: chunk}
	n := int(c.DataChunkGetSize(rows))
	if n == 0 {
		return
	}
	k := sketchNumbered(*(*int64)(c.VectorGetData(c.DataChunkGetVector(rows, 0))))
	k.guard(info, func() error {
		input := vector.Shape(k.Input)
		view(input, c.DataChunkGetVector(rows, 1), n)
		return k.Add(statesAt(states, n), input)
	})
}

//export iskraSketchMerge
func iskraSketchMerge(info, from, into unsafe.Pointer, n C.uint64_t) {
	sources := statesAt(from, int(n))
	k := sketchOf(sources)
	k.guard(info, func() error { return k.Merge(statesAt(into, int(n)), sources) })
}

//export iskraSketchFinish
func iskraSketchFinish(info, states, result unsafe.Pointer, n, offset C.uint64_t) {
	refs := statesAt(states, int(n))
	withResult(info, result, int(offset+n), func(_ aggregate, out *vector.Vector) {
		for i := range refs {
			if vector.State[kernel.SketchRef](refs, i).Table == 0 {
				out.SetNull(int(offset) + i)
			}
		}
		if k := sketchOf(refs); k != nil {
			k.Finish(refs, out, int(offset))
		}
	})
}

//export iskraSketchDrop
func iskraSketchDrop(states unsafe.Pointer, n C.uint64_t) {
	refs := statesAt(states, int(n))
	if k := sketchOf(refs); k != nil {
		k.Drop(refs)
	}
}
