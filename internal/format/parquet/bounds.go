package parquet

import (
	"bytes"
	"context"
	"encoding/binary"
	"math"
	"strings"

	"github.com/iskra-data/iskra/internal/format"
	"github.com/iskra-data/iskra/internal/table"
)

// leafBounds is what a file's statistics say of a leaf column.
type leafBounds struct {
	// magnitude bounds the size of the integers in the file. It is infinite where there are no statistics.
	magnitude float64
	// misleading says that DuckDB would take a minimum or maximum that does not hold, and so skip rows.
	misleading bool
}

// boundsOf returns the bounds of each of a footer's leaves.
func boundsOf(f *footer, leaves []*element) []leafBounds {
	bounds := make([]leafBounds, len(leaves))
	// Before its fourth version, Arrow's writer compared the bytes of decimals wrongly.
	oldArrow := strings.HasPrefix(f.CreatedBy, "parquet-cpp version")
	for _, group := range f.RowGroups {
		for i, chunk := range group.Columns[:min(len(leaves), len(group.Columns))] {
			s, b, physical := &chunk.Meta.Statistics, &bounds[i], *leaves[i].Physical
			b.magnitude = max(b.magnitude, magnitude(physical, s.Min), magnitude(physical, s.Max))
			b.misleading = b.misleading || s.misleads(leaves[i], oldArrow)
		}
	}
	return bounds
}

// misleads reports whether the statistics may be in another order than the column's values. The
// deprecated ones compare everything as signed, which puts 'Århus' before 'Berlin'.
func (s *statistics) misleads(e *element, oldArrow bool) bool {
	deprecated := len(s.Min) == 0 && len(s.DeprecatedMin) > 0 || len(s.Max) == 0 && len(s.DeprecatedMax) > 0
	switch converted := e.normalConverted(false); *e.Physical {
	case physicalBytes, physicalFixedBytes:
		return deprecated || oldArrow && converted == convertedDecimal
	case physicalInt96:
		// The format gives it no order.
		return !bytes.Equal(s.Min, s.Max) || !bytes.Equal(s.DeprecatedMin, s.DeprecatedMax)
	default:
		return deprecated && convertedUint8 <= converted && converted < convertedInt8
	}
}

// widen adds the bounds of another file with the same leaves.
func widen(bounds, other []leafBounds) {
	for i, b := range other {
		bounds[i] = leafBounds{max(bounds[i].magnitude, b.magnitude), bounds[i].misleading || b.misleading}
	}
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

func (p *Reader) Stats(ctx context.Context, files []*format.File, columns []int) table.Stats {
	// A file that cannot be read fails the scan itself, with a better message.
	layouts, err := p.layouts(ctx, files)
	if err != nil {
		return table.UnknownStats(columns)
	}
	stats := table.Stats{Magnitudes: make([]float64, len(columns))}
	for _, layout := range layouts {
		stats.Rows += layout.rows
		for n, column := range columns {
			bound := math.Inf(1)
			if leaf := p.plainLeaf(layout, column); leaf != nil && leaf.held == asStorage {
				bound = layout.bounds[leaf.leaf].magnitude
			}
			stats.Magnitudes[n] = max(stats.Magnitudes[n], bound)
		}
	}
	return stats
}

// plainLeaf returns the leaf that holds a column of the table in the column's own type, or nil.
func (p *Reader) plainLeaf(l *layout, column int) *stored {
	field := p.fields.Fields[column]
	matches := p.matcher(l, field)
	for _, part := range l.root.parts {
		if matches(part) && (p.byID || part.name == field.Name) && part.parts == nil && part.err == nil && part.typ == field.Type {
			return part
		}
	}
	return nil
}
