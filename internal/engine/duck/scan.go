//go:build cgo

package duck

// #include <stdlib.h>
// void iskraScanBind(void *);
// void iskraScanInit(void *);
// void iskraScanThread(void *);
// void iskraScanRead(void *, void *);
import "C"

import (
	"strconv"
	"unsafe"

	c "github.com/duckdb/duckdb-go-bindings"

	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

const scanFunction = "go_scan"

func registerScan(conn c.Connection, name string) bool {
	f, id := c.CreateTableFunction(), c.CreateLogicalType(c.TypeBigInt)
	defer c.DestroyTableFunction(&f)
	defer c.DestroyLogicalType(&id)
	c.TableFunctionSetName(f, name)
	c.TableFunctionAddParameter(f, id)
	c.TableFunctionSetBind(f, C.iskraScanBind)
	c.TableFunctionSetInit(f, C.iskraScanInit)
	c.TableFunctionSetLocalInit(f, C.iskraScanThread)
	c.TableFunctionSetFunction(f, C.iskraScanRead)
	return c.RegisterTableFunction(conn, f) != c.StateError
}

// LinkScan makes s readable from this connection's SQL.
func (conn *Conn) LinkScan(s *ducksql.Scan) (function string, id int64) {
	if conn.profile != nil {
		return conn.profile.scanFunction(conn.db, s), conn.register(&scan{s, conn})
	}
	return scanFunction, conn.register(&scan{s, conn})
}

type scan struct {
	*ducksql.Scan
	conn *Conn
}

// scanThread is one thread's part in a pass.
type scanThread struct {
	read ducksql.ScanReader
	out  []*vector.Vector
}

// hold returns C memory with a callback's number in it, for DuckDB to keep and then free.
func hold(id int64) unsafe.Pointer {
	p := C.malloc(8)
	*(*int64)(p) = id
	return p
}

func held[T any](p unsafe.Pointer) (T, bool) {
	found, _ := callbacks.Load(*(*int64)(p))
	value, ok := found.(T)
	return value, ok
}

//export iskraScanBind
func iskraScanBind(p unsafe.Pointer) {
	info := c.BindInfo{Ptr: p}
	param := c.BindGetParameter(info, 0)
	defer c.DestroyValue(&param)
	data := hold(c.GetInt64(param))
	c.BindSetBindData(info, data, C.free)
	s, ok := held[*scan](data)
	if !ok {
		c.BindSetError(info, "the query has ended")
		return
	}
	columns := s.Types
	if len(columns) == 0 {
		columns = []types.Type{types.Boolean} // DuckDB needs one, and nothing reads it
	}
	for i, t := range columns {
		stored := logicalType(t)
		c.BindAddResultColumn(info, "c"+strconv.Itoa(i), stored)
		c.DestroyLogicalType(&stored)
	}
	if s.Rows >= 0 {
		c.BindSetCardinality(info, c.IdxT(s.Rows), false)
	}
}

//export iskraScanInit
func iskraScanInit(p unsafe.Pointer) {
	info := c.InitInfo{Ptr: p}
	s, ok := held[*scan](c.InitGetBindData(info))
	if !ok {
		c.InitSetError(info, "the query has ended")
		return
	}
	pass := ducksql.ScanPass{Done: s.conn.ctx.Done(), Ordered: s.Ordered, Threads: s.conn.db.threads, Buffer: s.conn.db.memory.Buffer()}
	if !s.Ordered {
		c.InitSetMaxThreads(info, c.IdxT(pass.Threads))
	}
	message := s.conn.guard(s.Name, func() error {
		readers, err := s.Open(pass)
		if err == nil {
			c.InitSetInitData(info, hold(s.conn.register(readers)), C.free)
		}
		return err
	})
	if message != "" {
		c.InitSetError(info, message)
	}
}

// iskraScanThread only reserves a place: DuckDB does not show it the pass that it is for.
//
//export iskraScanThread
func iskraScanThread(p unsafe.Pointer) { c.InitSetInitData(c.InitInfo{Ptr: p}, hold(0), C.free) }

//export iskraScanRead
func iskraScanRead(p, chunk unsafe.Pointer) {
	info, output := c.FunctionInfo{Ptr: p}, c.DataChunk{Ptr: chunk}
	message := "the query has ended"
	if s, ok := held[*scan](c.FunctionGetBindData(info)); ok {
		message = s.conn.guard(s.Name, func() error { return s.thread(info).fill(output) })
	}
	if message != "" {
		c.FunctionSetError(info, message)
	}
}

func (s *scan) thread(info c.FunctionInfo) *scanThread {
	place := c.FunctionGetLocalInitData(info)
	t, ok := held[*scanThread](place)
	if !ok {
		readers, _ := held[ducksql.ScanReaders](c.FunctionGetInitData(info))
		t = &scanThread{read: readers()}
		for _, column := range s.Types {
			t.out = append(t.out, vector.Shape(column))
		}
		*(*int64)(place) = s.conn.register(t)
	}
	return t
}

func (t *scanThread) fill(output c.DataChunk) error {
	for i, v := range t.out {
		view(v, c.DataChunkGetVector(output, c.IdxT(i)), vector.MaxRows)
	}
	rows, err := t.read(t.out)
	if err != nil {
		return err
	}
	for _, v := range t.out {
		v.Seal()
	}
	c.DataChunkSetSize(output, c.IdxT(rows))
	return nil
}
