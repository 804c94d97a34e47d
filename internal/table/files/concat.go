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

// CanConcat reports whether other is files too, of the same format and schema, and read in the same way.
func (t *Table) CanConcat(other table.Table) bool {
	b, isFiles := other.(*Table)
	if !isFiles || t.format != b.format || len(t.files) == 0 || len(b.files) == 0 {
		return false
	}
	r, ok := t.reader.(format.Sharer)
	return ok && t.read.Detect == b.read.Detect && (t.read.Schema == nil) == (b.read.Schema == nil) &&
		maps.Equal(t.read.Options, b.read.Options) &&
		sameSettings(t.conf, b.conf) && slices.Equal(t.partition, b.partition) && sameFields(t.fields, b.fields) &&
		sameFields(t.reader.FileSchema(), b.reader.FileSchema()) && r.ReadsLike(b.reader)
}

func sameSettings(a, b *conf.Query) bool {
	return a == b || a.ANSI == b.ANSI && a.CaseSensitive == b.CaseSensitive &&
		a.Zone.String() == b.Zone.String() && maps.Equal(a.Values, b.Values)
}

func sameFields(a, b *types.Struct) bool {
	return a == b || slices.EqualFunc(a.Fields, b.Fields, func(x, y types.Field) bool {
		return x.Name == y.Name && x.Nullable == y.Nullable && reflect.DeepEqual(x.Type, y.Type)
	})
}

func (t *Table) Concat(others []table.Table) table.Table {
	all := *t
	all.files = slices.Clone(t.files)
	for _, other := range others {
		all.files = append(all.files, other.(*Table).files...)
	}
	return &all
}
