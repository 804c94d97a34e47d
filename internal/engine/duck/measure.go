//go:build cgo

package duck

import (
	"strconv"

	c "github.com/duckdb/duckdb-go-bindings"
)

// Measuring is the setup of a connection that is to [Conn.Measure].
const Measuring = "SET enable_profiling = 'no_output'; SET profiling_coverage = 'ALL'"

// Measure has report called after each statement that ends, with the bytes that it read and the most that the spill files held meanwhile.
func (conn *Conn) Measure(report func(read, spilled int64)) { conn.measured = report }

func (conn *Conn) measure() {
	if conn.measured == nil {
		return
	}
	root := c.GetProfilingInfo(conn.handle)
	metric := func(name string) (n int64) {
		for i := c.IdxT(0); root.Ptr != nil && i < c.ProfilingInfoGetChildCount(root) && n == 0; i++ {
			if value := c.ProfilingInfoGetValue(c.ProfilingInfoGetChild(root, i), name); value.Ptr != nil {
				n, _ = strconv.ParseInt(c.GetVarchar(value), 10, 64)
				c.DestroyValue(&value)
			}
		}
		return n
	}
	conn.measured(metric("total_bytes_read"), metric("peak_temp_dir_size"))
}
