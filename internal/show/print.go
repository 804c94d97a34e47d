package show

import (
	"io"
	"time"

	"github.com/iskra-data/iskra/internal/engine"
	"github.com/iskra-data/iskra/internal/kernel/cast"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

// AddBatch adds the first n rows of b, with timestamps in the given zone.
func (t *Table) AddBatch(schema *types.Struct, b *vector.Batch, n int, zone *time.Location) {
	cells := make([]cast.Appender, len(b.Columns))
	for j, v := range b.Columns {
		cells[j] = cast.Style{Zone: zone, Show: true}.Appender(v, schema.Fields[j].Type)
	}
	var buf []byte
	for i := range n {
		row := make([]string, len(cells))
		for j, cell := range cells {
			buf = cell(buf[:0], i)
			row[j] = string(buf)
		}
		t.Add(row)
	}
}

// Print prints the first limit rows of stream, or all where limit is negative.
// It prints nothing if the query fails.
func Print(w io.Writer, stream engine.Stream, zone *time.Location, layout Layout, limit int) error {
	t := NewTable(w, stream.Schema().Names(), layout)
	for {
		b, err := stream.Next()
		if err != nil {
			return err
		}
		if b == nil {
			return t.Close(false)
		}
		if room := limit - len(t.pending); limit >= 0 && b.Len > room {
			t.AddBatch(stream.Schema(), b, room, zone)
			return t.Close(true)
		}
		t.AddBatch(stream.Schema(), b, b.Len, zone)
	}
}
