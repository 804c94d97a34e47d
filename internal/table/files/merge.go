package files

import (
	"maps"
	"reflect"
	"slices"

	"github.com/iskra-data/iskra/internal/conf"
	"github.com/iskra-data/iskra/internal/format"
	"github.com/iskra-data/iskra/internal/table"
	"github.com/iskra-data/iskra/types"
)

// Mergeable reports whether Merge can join two tables.
func Mergeable(x, y table.Table) bool {
	a, okA := x.(*Table)
	b, okB := y.(*Table)
	if !okA || !okB || a.format != b.format || len(a.files) == 0 || len(b.files) == 0 {
		return false
	}
	r, ok := a.reader.(format.Sharer)
	return ok && a.read.Detect == b.read.Detect && (a.read.Schema == nil) == (b.read.Schema == nil) && maps.Equal(a.read.Options, b.read.Options) &&
		sameSettings(a.conf, b.conf) && slices.Equal(a.partition, b.partition) && sameFields(a.fields, b.fields) &&
		sameFields(a.reader.FileSchema(), b.reader.FileSchema()) && r.ReadsLike(b.reader)
}

func sameSettings(a, b *conf.Query) bool {
	return a == b || a.ANSI == b.ANSI && a.CaseSensitive == b.CaseSensitive && a.Zone.String() == b.Zone.String() && maps.Equal(a.Values, b.Values)
}

func sameFields(a, b *types.Struct) bool {
	return a == b || slices.EqualFunc(a.Fields, b.Fields, func(x, y types.Field) bool {
		return x.Name == y.Name && x.Nullable == y.Nullable && reflect.DeepEqual(x.Type, y.Type)
	})
}

// Merge returns a table with the rows of each of tables in turn. Each must be Mergeable with the first.
func Merge(tables []table.Table) table.Table {
	merged := *tables[0].(*Table)
	merged.files = nil
	for _, t := range tables {
		merged.files = append(merged.files, t.(*Table).files...)
	}
	return &merged
}
