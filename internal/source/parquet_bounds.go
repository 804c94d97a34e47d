package source

import (
	"context"
	"encoding/binary"
	"math"

	"github.com/iskra-data/iskra/internal/plan"
)

// chunkBounds is the part of Parquet's FileMetaData that has each column's least and greatest values.
type chunkBounds struct {
	RowGroups []struct {
		Columns []struct {
			Meta struct {
				Physical   int32    `thrift:"1"`
				Path       []string `thrift:"3"`
				Statistics struct {
					Max []byte `thrift:"5"`
					Min []byte `thrift:"6"`
				} `thrift:"12"`
			} `thrift:"3"`
		} `thrift:"1"`
	} `thrift:"4"`
}

// maxBoundedFiles keeps the reading of statistics from costing more than it saves.
const maxBoundedFiles = 256

// Magnitude returns a bound on the size of a decimal column's unscaled values, from the statistics
// of local Parquet files. It is infinite where there are none.
func Magnitude(ctx context.Context, of Table, column int) float64 {
	t, ok := of.(*table)
	if !ok || column >= len(t.partition) || t.partition[column] >= 0 || len(t.files) > maxBoundedFiles || anyRemote(t.files) {
		return math.Inf(1)
	}
	p, ok := t.reader.(*parquetFiles)
	if !ok {
		return math.Inf(1)
	}
	// A file that cannot be read fails the scan itself, with a better message.
	layouts, err := p.layouts(ctx, t.files)
	if err != nil {
		return math.Inf(1)
	}
	field, bound := t.fields.Fields[column], 0.0
	for i, layout := range layouts {
		sizes, _ := plan.Once(ctx, layout.magnitudes, func() (map[string]float64, error) { return readMagnitudes(ctx, t.files[i]) })
		size, known := sizes[field.Name]
		for _, part := range layout.root.parts {
			known = known && (part.name != field.Name || part.typ == field.Type)
		}
		if !known {
			return math.Inf(1)
		}
		bound = max(bound, size)
	}
	return bound
}

func readMagnitudes(ctx context.Context, f *file) (map[string]float64, error) {
	var footer chunkBounds
	tail, err := readTail(ctx, f)
	if err == nil {
		err = decodeFooter(f, tail, &footer)
	}
	if err != nil {
		return nil, err
	}
	sizes := map[string]float64{}
	for _, group := range footer.RowGroups {
		for _, column := range group.Columns {
			if m := column.Meta; len(m.Path) == 1 {
				sizes[m.Path[0]] = max(sizes[m.Path[0]], magnitude(m.Physical, m.Statistics.Min), magnitude(m.Physical, m.Statistics.Max))
			}
		}
	}
	return sizes, nil
}

func magnitude(physical int32, value []byte) float64 {
	switch {
	case physical == physicalInt32 && len(value) == 4:
		return math.Abs(float64(int32(binary.LittleEndian.Uint32(value))))
	case physical == physicalInt64 && len(value) == 8:
		return math.Abs(float64(int64(binary.LittleEndian.Uint64(value))))
	}
	return math.Inf(1)
}
