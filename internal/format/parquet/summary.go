package parquet

import (
	"context"

	"github.com/iskra-data/iskra/internal/format"
	"github.com/iskra-data/iskra/internal/table"
	"github.com/iskra-data/iskra/types"
)

// Summary is what a file's footer says of its rows, for a table format's log.
type Summary struct {
	Rows    int64
	Columns []ColumnSummary
}

// ColumnSummary is about a value that has no list or map above it.
type ColumnSummary struct {
	// Path has the names from the column down to the field.
	Path []string
	ID   int32
	Type types.Type
	// Min and Max are as in a [table.Bounds], and Nulls is negative if it is not known.
	Min, Max any
	Nulls    int64
}

// Summarize reads the footer of a file.
func Summarize(ctx context.Context, f *format.File) (*Summary, error) {
	tail, err := readTail(ctx, f)
	if err != nil {
		return nil, err
	}
	footer, err := decodeFooter(f, tail)
	if err != nil {
		return nil, err
	}
	shared, err := (&Reader{mapper: schemaMapper{inferNTZ: true}}).layoutOf(f, footer)
	if err != nil {
		return nil, err
	}
	l := *shared
	l.bounds = boundsOf(footer, l.leaves)
	summary := &Summary{Rows: footer.rows()}
	var visit func(s *stored, path []string)
	visit = func(s *stored, path []string) {
		if _, isStruct := s.typ.(*types.Struct); isStruct {
			for _, part := range s.parts {
				visit(part, append(path[:len(path):len(path)], part.name))
			}
		} else if s.parts == nil && s.err == nil {
			summary.Columns = append(summary.Columns, l.summarize(s, path, footer.RowGroups))
		}
	}
	visit(l.root, nil)
	return summary, nil
}

func (l *layout) summarize(leaf *stored, path []string, groups []rowGroup) ColumnSummary {
	c := ColumnSummary{Path: path, Type: leaf.typ}
	if leaf.id != nil {
		c.ID = *leaf.id
	}
	bounded := true
	for _, group := range groups {
		if leaf.leaf >= len(group.Columns) {
			return ColumnSummary{Path: path, Type: leaf.typ, Nulls: -1}
		}
		if nulls := group.Columns[leaf.leaf].Meta.Statistics.Nulls; nulls != nil && c.Nulls >= 0 {
			c.Nulls += *nulls
		} else {
			c.Nulls = -1
		}
		b := l.groupBounds(leaf, group)
		if b.OnlyNulls {
			continue
		}
		_, known := table.Compare(b.Min, b.Max)
		bounded = bounded && known
		if order, known := table.Compare(b.Min, c.Min); !known || order < 0 {
			c.Min = b.Min
		}
		if order, known := table.Compare(b.Max, c.Max); !known || order > 0 {
			c.Max = b.Max
		}
	}
	if !bounded {
		c.Min, c.Max = nil, nil
	}
	return c
}
