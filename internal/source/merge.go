package source

import (
	"maps"
	"reflect"
	"slices"

	"github.com/iskra-data/iskra/internal/conf"
	"github.com/iskra-data/iskra/types"
)

// sharer is a reader that may be able to read the files of another table.
type sharer interface {
	// readsLike reports whether it gives the same rows as other, which has the same format, options,
	// settings and schema, would give for the files of other.
	readsLike(other reader) bool
}

func (*parquetFiles) readsLike(reader) bool { return true }
func (*textFiles) readsLike(reader) bool    { return true }

func (j *jsonFiles) readsLike(other reader) bool {
	o, ok := other.(*jsonFiles)
	return ok && j.layout == o.layout && j.dialect.Encoding == o.dialect.Encoding && j.dialect.AnyCase == o.dialect.AnyCase
}

// What Load works out holds only for the files that it saw.
func (c *csvFiles) readsLike(other reader) bool {
	o, ok := other.(*csvFiles)
	return ok && !c.untidy && !o.untidy && (!c.dialect.Header || slices.Equal(c.first.fields, o.first.fields))
}

// Mergeable reports whether Merge can join two tables.
func Mergeable(x, y Table) bool {
	a, okA := x.(*table)
	b, okB := y.(*table)
	if !okA || !okB || a.format != b.format || len(a.files) == 0 || len(b.files) == 0 {
		return false
	}
	r, ok := a.reader.(sharer)
	return ok && a.read.Detect == b.read.Detect && (a.read.Schema == nil) == (b.read.Schema == nil) && maps.Equal(a.read.Options, b.read.Options) &&
		sameSettings(a.conf, b.conf) && slices.Equal(a.partition, b.partition) && sameFields(a.fields, b.fields) &&
		sameFields(a.reader.schema(), b.reader.schema()) && r.readsLike(b.reader)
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
func Merge(tables []Table) Table {
	merged := *tables[0].(*table)
	merged.files = nil
	for _, t := range tables {
		merged.files = append(merged.files, t.(*table).files...)
	}
	return &merged
}
