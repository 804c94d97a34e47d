package parquet

import (
	"cmp"
	"encoding/binary"
	"errors"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	spec "github.com/parquet-go/parquet-go/format"

	"github.com/iskra-data/iskra/internal/kernel"
	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/internal/variant"
	"github.com/iskra-data/iskra/types"
)

// DuckDB's own writer of variants always shreds them, and its structs have no required fields. So it writes a field that ends in a variant
// twice: with the metadata, and then as a twin with the values. Those pages have the very levels of the two required
// leaves of a variant's group, so only the footer has to change.

// twinMark ends the name of a twin.
const twinMark = "\x01values"

// endsInVariant looks through arrays and the values of maps.
func endsInVariant(t types.Type) bool {
	switch t := t.(type) {
	case *types.Array:
		return endsInVariant(t.Elem)
	case *types.Map:
		return endsInVariant(t.Value)
	default:
		return t == types.Variant
	}
}

// fileFields returns the fields of a struct as DuckDB is to write them.
func fileFields(t *types.Struct, field func(int) ducksql.Expr) *ducksql.Struct {
	fields := new(ducksql.Struct)
	for i, f := range t.Fields {
		fields.Names, fields.Args = append(fields.Names, f.Name), append(fields.Args, forParquet(field(i), f.Type, false))
		if endsInVariant(f.Type) {
			fields.Names, fields.Args = append(fields.Names, f.Name+twinMark), append(fields.Args, forParquet(field(i), f.Type, true))
		}
	}
	return fields
}

func variantPart(e ducksql.Expr, twin bool) ducksql.Expr {
	part := kernel.Of1(func(stored string) string {
		metadata, value := variant.Split(stored)
		if twin {
			return value
		}
		return metadata
	})
	return &ducksql.Kernel{KernelFunc: &ducksql.KernelFunc{Name: "variant_part", Run: part, Result: types.Binary}, Args: []ducksql.Expr{e}}
}

// joinTwins rewrites the footer of a file that DuckDB has written.
func joinTwins(path string) (err error) {
	f, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, f.Close()) }()
	end, err := f.Seek(-trailer, io.SeekEnd)
	tail := make([]byte, trailer)
	if _, readErr := f.ReadAt(tail, end); err != nil || readErr != nil {
		return cmp.Or(err, readErr)
	}
	encoded := make([]byte, footerSize(tail))
	start := end - int64(len(encoded))
	var footer spec.FileMetaData
	if _, err := f.ReadAt(encoded, start); err != nil {
		return err
	} else if err := thrift.Unmarshal(new(thrift.CompactProtocol), encoded, &footer); err != nil {
		return err
	}
	(&twinJoiner{old: footer.Schema}).rewrite(&footer)
	if encoded, err = thrift.Marshal(new(thrift.CompactProtocol), &footer); err != nil {
		return err
	}
	encoded = append(binary.LittleEndian.AppendUint32(encoded, uint32(len(encoded))), Magic...)
	_, err = f.WriteAt(encoded, start)
	return cmp.Or(err, f.Truncate(start+int64(len(encoded))))
}

type twinJoiner struct {
	old, schema []spec.SchemaElement
	// paths has the new path of each old leaf, or nil for the keys of a twin's maps.
	paths [][]string
}

func (j *twinJoiner) rewrite(footer *spec.FileMetaData) {
	j.copyElement(nil)
	footer.Schema = j.schema
	for g := range footer.RowGroups {
		group := &footer.RowGroups[g]
		chunks := group.Columns
		group.Columns = nil
		for i, chunk := range chunks {
			if j.paths[i] != nil {
				chunk.MetaData.PathInSchema = j.paths[i][1:]
				group.Columns = append(group.Columns, chunk)
			}
		}
	}
	if footer.ColumnOrders != nil {
		// Each is the same.
		footer.ColumnOrders = footer.ColumnOrders[:len(slices.DeleteFunc(j.paths, func(path []string) bool { return path == nil }))]
	}
}

// copyElement takes the next element off the old schema, with all that is below it.
func (j *twinJoiner) copyElement(path []string) {
	e, at := j.old[0], len(j.schema)
	j.old, j.schema, path = j.old[1:], append(j.schema, e), append(slices.Clip(path), e.Name)
	if e.NumChildren.V == 0 {
		j.paths = append(j.paths, path)
	}
	for range e.NumChildren.V {
		if strings.HasSuffix(j.old[0].Name, twinMark) {
			j.schema[at].NumChildren.V--
			j.takeTwin()
		} else {
			j.copyElement(path)
		}
	}
}

// takeTwin makes a variant's group of the last leaf that was copied, and of the last leaf of the next element.
func (j *twinJoiner) takeTwin() {
	last, path := &j.schema[len(j.schema)-1], j.paths[len(j.paths)-1]
	leaf := spec.SchemaElement{Type: last.Type, RepetitionType: thrift.New(spec.Required)}
	*last = spec.SchemaElement{Name: last.Name, RepetitionType: last.RepetitionType, FieldID: last.FieldID,
		NumChildren: thrift.New(int32(2)), LogicalType: spec.LogicalType{Value: &spec.VariantType{SpecificationVersion: 1}}}
	j.paths[len(j.paths)-1] = append(slices.Clip(path), "metadata")
	for pending := 1; pending > 0; j.old = j.old[1:] {
		if pending += int(j.old[0].NumChildren.V) - 1; j.old[0].NumChildren.V == 0 {
			j.paths = append(j.paths, nil)
		}
	}
	j.paths[len(j.paths)-1] = append(slices.Clip(path), "value")
	for _, leaf.Name = range []string{"metadata", "value"} {
		j.schema = append(j.schema, leaf)
	}
}
