//go:build cgo

package duck

// #include <stdint.h>
// #include <stdlib.h>
// typedef struct { const char *ptr; uint64_t len; } iskraText;
// int duckdb_v2_parse_sql(void *, const char *, void **, void **);
// int duckdb_v2_statement_iterator_next(void *, void **, void **);
// int duckdb_v2_statement_iterator_destroy(void **);
// int duckdb_v2_statement_execute(void *, void *, void *, void *, uint64_t, void **, void **);
// int duckdb_v2_sql_statement_destroy(void **);
// int duckdb_v2_result_fetch_chunk(void *, void **, void **);
// int duckdb_v2_result_drain(void *, uint64_t *, void **);
// int duckdb_v2_result_destroy(void **);
// int duckdb_v2_error_info_get_text(void *, iskraText *);
// int duckdb_v2_error_info_destroy(void **);
import "C"

import (
	"unsafe"

	c "github.com/duckdb/duckdb-go-bindings"

	"github.com/iskra-data/iskra/sparkerr"
)

// Statements run through DuckDB's second C API, which the bindings do not wrap. In the first, the calling thread
// spins for as long as other threads have all of a query's tasks, such as while a function sleeps. In this one it
// blocks until a task ends. Both have the same handles for connections and chunks, but not for types.

// release is the DuckDB whose functions are declared above. No header checks those declarations.
const release = "v2.0"

// check makes a call of the second API, and returns its error.
func (conn *Conn) check(call func(failure *unsafe.Pointer) C.int) error {
	var failure unsafe.Pointer
	if call(&failure) == 0 {
		return nil
	}
	defer C.duckdb_v2_error_info_destroy(&failure)
	var text C.iskraText
	C.duckdb_v2_error_info_get_text(failure, &text)
	return conn.failure(C.GoStringN(text.ptr, C.int(text.len)))
}

// script is the statements of a text that have yet to start.
type script struct {
	conn   *Conn
	handle unsafe.Pointer
}

func (conn *Conn) parse(sql string) (script, error) {
	text := C.CString(sql)
	defer C.free(unsafe.Pointer(text))
	var handle unsafe.Pointer
	err := conn.check(func(e *unsafe.Pointer) C.int { return C.duckdb_v2_parse_sql(conn.handle.Ptr, text, &handle, e) })
	return script{conn, handle}, err
}

// next starts the next statement. It returns nil if there is none.
func (s script) next() (*result, error) {
	var statement, handle unsafe.Pointer
	defer C.duckdb_v2_sql_statement_destroy(&statement)
	err := s.conn.check(func(e *unsafe.Pointer) C.int {
		if code := C.duckdb_v2_statement_iterator_next(s.handle, &statement, e); code != 0 || statement == nil {
			return code
		}
		return C.duckdb_v2_statement_execute(s.conn.handle.Ptr, statement, nil, nil, 0, &handle, e)
	})
	if handle == nil {
		return nil, err
	}
	return &result{s.conn, handle}, nil
}

func (s script) close() { C.duckdb_v2_statement_iterator_destroy(&s.handle) }

// result is a statement that has started. It runs as it is read.
type result struct {
	conn   *Conn
	handle unsafe.Pointer
}

// fetch returns the next chunk, or none at the end.
func (r *result) fetch() (c.DataChunk, error) {
	var chunk unsafe.Pointer
	err := r.conn.check(func(e *unsafe.Pointer) C.int { return C.duckdb_v2_result_fetch_chunk(r.handle, &chunk, e) })
	return c.DataChunk{Ptr: chunk}, err
}

// finish runs the statement to its end, and closes it.
func (r *result) finish() error {
	defer r.close()
	var changed C.uint64_t
	err := r.conn.check(func(e *unsafe.Pointer) C.int { return C.duckdb_v2_result_drain(r.handle, &changed, e) })
	r.conn.RowsChanged = int64(changed)
	return err
}

func (r *result) close() {
	C.duckdb_v2_result_destroy(&r.handle)
	r.conn.measure()
}

// Exec runs statements for their effect.
func (conn *Conn) Exec(sql string) error {
	if err := conn.ready(); err != nil {
		return err
	}
	conn.changed = true
	statements, err := conn.parse(sql)
	if err != nil {
		return err
	}
	defer statements.close()
	for {
		r, err := statements.next()
		if r == nil {
			return err
		}
		if err := r.finish(); err != nil {
			return err
		}
	}
}

// start starts a text's one statement.
func (conn *Conn) start(sql string) (*result, error) {
	statements, err := conn.parse(sql)
	if err != nil {
		return nil, err
	}
	defer statements.close()
	r, err := statements.next()
	if r == nil && err == nil {
		err = sparkerr.Internal("the query is empty")
	}
	return r, err
}
