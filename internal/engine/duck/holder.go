//go:build cgo

package duck

// #include <stdint.h>
// void iskraHolderAdd(void *, void *, void *);
// void iskraHolderMerge(void *, void *, void *, uint64_t);
// void iskraHolderFinish(void *, void *, void *, uint64_t, uint64_t);
// void iskraHolderDrop(void *, uint64_t);
import "C"

import (
	"fmt"
	"unsafe"

	c "github.com/duckdb/duckdb-go-bindings"

	"github.com/iskra-data/iskra/internal/kernel"
	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

// holderCall is one use of a Holder in a query.
type holderCall struct {
	*kernel.Holder
	kernel.StateTable
	conn *Conn
}

// LinkHolder makes k callable from this connection's SQL. Holders of the same types share a function.
func (conn *Conn) LinkHolder(k *kernel.Holder) (function string, id int64) {
	call := &holderCall{Holder: k, conn: conn}
	id = conn.register(call)
	call.StateTable = k.NewTable(id, conn.db.memory)
	conn.AfterClose(call.Close)
	key := fmt.Sprint(k.RefSize, ducksql.TypeName(k.Result))
	for _, t := range k.Params {
		key += " of " + ducksql.TypeName(t)
	}
	return conn.db.aggregate(key, aggregate{
		params: append([]types.Type{types.Long}, k.Params...), result: k.Result, size: k.RefSize,
		add: C.iskraHolderAdd, merge: C.iskraHolderMerge, finish: C.iskraHolderFinish, drop: C.iskraHolderDrop,
	}), id
}

// holderOf returns the use that the groups belong to, or nil if none of them has values.
func holderOf(refs vector.States) *holderCall {
	for i := range refs {
		if id := kernel.TableOf(refs, i); id != 0 {
			return holderNumbered(id)
		}
	}
	return nil
}

func holderNumbered(id int64) *holderCall {
	found, _ := callbacks.Load(id)
	call, _ := found.(*holderCall)
	return call
}

func (k *holderCall) guard(info unsafe.Pointer, callback func() error) {
	if k == nil {
		return
	}
	if message := k.conn.guard(k.Name, callback); message != "" {
		failAggregate(info, message)
	}
}

//export iskraHolderAdd
func iskraHolderAdd(info, chunk, states unsafe.Pointer) {
	rows := c.DataChunk{Ptr: chunk}
	n := int(c.DataChunkGetSize(rows))
	if n == 0 {
		return
	}
	k := holderNumbered(*(*int64)(c.VectorGetData(c.DataChunkGetVector(rows, 0))))
	k.guard(info, func() error {
		inputs := make([]*vector.Vector, len(k.Params))
		for i, t := range k.Params {
			inputs[i] = vector.Shape(t)
			view(inputs[i], c.DataChunkGetVector(rows, c.IdxT(1+i)), n)
		}
		return k.Add(statesAt(states, n), inputs)
	})
}

//export iskraHolderMerge
func iskraHolderMerge(info, from, into unsafe.Pointer, n C.uint64_t) {
	sources := statesAt(from, int(n))
	k := holderOf(sources)
	k.guard(info, func() error { return k.Merge(statesAt(into, int(n)), sources) })
}

//export iskraHolderFinish
func iskraHolderFinish(info, states, result unsafe.Pointer, n, offset C.uint64_t) {
	refs := statesAt(states, int(n))
	withResult(info, result, int(offset+n), func(_ aggregate, out *vector.Vector) {
		for i := range refs {
			if kernel.TableOf(refs, i) == 0 {
				out.SetNull(int(offset) + i)
			}
		}
		if k := holderOf(refs); k != nil {
			k.Finish(refs, out, int(offset))
		}
	})
}

//export iskraHolderDrop
func iskraHolderDrop(states unsafe.Pointer, n C.uint64_t) {
	refs := statesAt(states, int(n))
	if k := holderOf(refs); k != nil {
		k.Drop(refs)
	}
}
