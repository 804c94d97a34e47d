package iceberg

import (
	"fmt"
	"maps"
	"math"
	"strings"

	"github.com/apache/iceberg-go"

	"github.com/iskra-data/iskra/internal/format/parquet"
	"github.com/iskra-data/iskra/internal/store"
	"github.com/iskra-data/iskra/internal/table/lake"
	"github.com/iskra-data/iskra/types"
)

// describe returns a new file's entry in a manifest.
func (t *txn) describe(part lake.Part) (*iceberg.DataFileBuilder, error) {
	spec, schema := t.next.PartitionSpec(), t.next.CurrentSchema()
	partition := map[int]any{}
	for i, f := range spec.PartitionType(schema).FieldList {
		partition[f.ID] = nil
		if part.Keys[i] != nil {
			partition[f.ID] = literalOf(part.Keys[i], primitiveOf(f.Type)).Any()
		}
	}
	_, dir, err := t.start.locate(t.dataLocation())
	if err != nil {
		return nil, err
	}
	name, _ := store.Relative(dir, part.Path)
	b, err := iceberg.NewDataFileBuilder(spec, iceberg.EntryContentData, t.dataLocation()+"/"+name, iceberg.ParquetFile,
		partition, nil, nil, part.Rows, part.Size)
	if err != nil {
		return nil, err
	}
	values, nulls, lower, upper := map[int]int64{}, map[int]int64{}, map[int][]byte{}, map[int][]byte{}
	for _, c := range part.Columns {
		counts, length := t.metricsOf(c)
		if id := int(c.ID); counts && c.Nulls >= 0 {
			values[id], nulls[id] = part.Rows, c.Nulls
			lower[id], upper[id] = spellBound(c.Min, c.Type, length, false), spellBound(c.Max, c.Type, length, true)
		}
	}
	for _, bounds := range []map[int][]byte{lower, upper} {
		maps.DeleteFunc(bounds, func(_ int, bound []byte) bool { return bound == nil })
	}
	return b.ValueCounts(values).NullValueCounts(nulls).LowerBoundValues(lower).UpperBoundValues(upper), nil
}

// metricsOf returns what the table's properties let a manifest have of a column: its counts, and bounds of so many characters.
func (t *txn) metricsOf(c parquet.ColumnSummary) (counts bool, length int) {
	properties := t.next.Properties()
	mode := strings.ToLower(properties.Get("write.metadata.metrics.column."+strings.Join(c.Path, "."),
		properties.Get("write.metadata.metrics.default", "truncate(16)")))
	if mode == "full" {
		return true, math.MaxInt
	}
	_, _ = fmt.Sscanf(mode, "truncate(%d)", &length) // another mode has no bounds
	return mode != "none", length
}

// spellBound returns nil where there is to be none.
func spellBound(value any, t types.Type, length int, upper bool) []byte {
	if value == nil || length <= 0 {
		return nil
	}
	// Iceberg puts -0 below 0, and Parquet's bounds may not.
	zero := math.Copysign(0, map[bool]float64{false: -1, true: 1}[upper])
	switch v := value.(type) {
	case string:
		short, ok := lake.ShortBound(v, length, upper)
		if !ok {
			return nil
		}
		return append([]byte{}, short...)
	case float32:
		if v == 0 {
			value = float32(zero)
		}
	case float64:
		if v == 0 {
			value = zero
		}
	case int32:
		if t == types.Long {
			value = int64(v)
		}
	case int64:
		if t == types.Int || t == types.Date {
			value = int32(v)
		}
	}
	data, _ := literalOf(value, t).MarshalBinary() // a number cannot fail
	return data
}
