//go:build cgo

package duck

import (
	"context"

	c "github.com/duckdb/duckdb-go-bindings"

	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// Rows is a statement's result. It lasts until its Conn closes or starts another statement.
type Rows struct {
	conn    *Conn
	result  *result
	columns []types.Type
	// ahead holds the chunks that have been fetched before their turn.
	ahead []c.DataChunk
	chunk c.DataChunk
	batch *vector.Batch
}

// Query starts a query whose first columns have the given types. Unless whole is set, its rows
// are computed as they are read.
func (conn *Conn) Query(sql string, columns []types.Type, whole bool) (*Rows, error) {
	if err := conn.ready(); err != nil {
		return nil, err
	}
	conn.changed, conn.unfinished = conn.changed || conn.unfinished, true
	result, err := conn.start(sql)
	if err != nil {
		return nil, err
	}
	r := &Rows{conn: conn, result: result, columns: columns}
	conn.rows = r
	for whole {
		chunk, err := result.fetch()
		if err != nil {
			return nil, err
		}
		if chunk.Ptr == nil {
			break
		}
		r.ahead = append(r.ahead, chunk)
	}
	return r, nil
}

// Next returns the next batch, which is valid until the next call, or nil at the end.
func (r *Rows) Next() (_ *vector.Batch, err error) {
	c.DestroyDataChunk(&r.chunk)
	if len(r.ahead) > 0 {
		r.chunk, r.ahead = r.ahead[0], r.ahead[1:]
	} else if r.conn.ctx.Err() == nil {
		r.chunk, err = r.result.fetch()
	}
	switch {
	case r.conn.ctx.Err() != nil:
		return nil, context.Cause(r.conn.ctx)
	case err != nil:
		return nil, err
	case r.chunk.Ptr == nil:
		r.conn.unfinished = false
		return nil, nil
	}
	if r.batch == nil {
		if r.batch, err = shapeOf(r.chunk, r.columns); err != nil {
			return nil, err
		}
		r.batch.Keep = r.keep
	}
	r.conn.batchBytes.Store(0)
	r.batch.Len = int(c.DataChunkGetSize(r.chunk))
	for i, column := range r.batch.Columns {
		view(column, c.DataChunkGetVector(r.chunk, c.IdxT(i)), r.batch.Len)
	}
	return r.batch, nil
}

func (r *Rows) keep() (release func()) {
	chunk := r.chunk
	r.chunk, r.batch = c.DataChunk{}, nil
	return func() { c.DestroyDataChunk(&chunk) }
}

// shapeOf returns a batch for viewing chunks like this one. Reading a vector as another type would give garbage,
// so it makes sure of the types.
func shapeOf(chunk c.DataChunk, columns []types.Type) (*vector.Batch, error) {
	if n := int(c.DataChunkGetColumnCount(chunk)); n < len(columns) {
		return nil, sparkerr.Internal("there should be %d columns, but DuckDB gives %d", len(columns), n)
	}
	batch := &vector.Batch{}
	for i, t := range columns {
		got, err := storageType(c.VectorGetColumnType(c.DataChunkGetVector(chunk, c.IdxT(i))))
		if err != nil || ducksql.TypeName(got) != ducksql.TypeName(t) {
			return nil, sparkerr.Internal("column %d should be %s, but DuckDB gives %v (%v)", i, t, got, err)
		}
		batch.Columns = append(batch.Columns, vector.Shape(t))
	}
	return batch, nil
}

func (conn *Conn) closeRows() {
	if r := conn.rows; r != nil {
		for _, chunk := range append(r.ahead, r.chunk) {
			c.DestroyDataChunk(&chunk)
		}
		r.result.close()
		r.ahead, r.chunk, conn.rows = nil, c.DataChunk{}, nil
	}
}
