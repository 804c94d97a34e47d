package arrowconv

import (
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/iskra-data/iskra/internal/variant"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

// variantType is Spark's form of a variant in Arrow.
var variantType = arrow.StructOf(arrow.Field{Name: "value", Type: arrow.BinaryTypes.Binary},
	arrow.Field{Name: "metadata", Type: arrow.BinaryTypes.Binary, Metadata: arrow.NewMetadata([]string{"variant"}, []string{"true"})})

// isVariant also knows Arrow's own extension type, unless it is shredded.
func isVariant(t arrow.DataType) bool {
	extension, isExtension := t.(arrow.ExtensionType)
	if isExtension {
		t = extension.StorageType()
	}
	s, ok := t.(*arrow.StructType)
	if !ok || s.NumFields() != 2 {
		return false
	}
	value, _ := s.FieldByName("value")
	metadata, _ := s.FieldByName("metadata")
	marked, _ := metadata.Metadata.GetValue("variant")
	isBytes := func(f arrow.Field) bool { return f.Type != nil && sparkTypes[f.Type.ID()] == types.Binary }
	return isBytes(value) && isBytes(metadata) &&
		(marked == "true" || isExtension && strings.HasSuffix(extension.ExtensionName(), "parquet.variant"))
}

// variantParts returns some rows of v as a struct of value and metadata, and their numbers in it.
func variantParts(v *vector.Vector, rows []int) (*vector.Vector, []int) {
	part := types.Field{Type: types.Binary}
	parts, numbers := vector.New(types.StructOf(part, part), len(rows)), make([]int, len(rows))
	for i, row := range rows {
		if numbers[i] = i; !v.IsNull(row) {
			metadata, value := variant.Split(v.String(row))
			parts.Children[0].SetString(i, value)
			parts.Children[1].SetString(i, metadata)
		}
	}
	return parts, numbers
}

func variantCopier(a *array.Struct, v *vector.Vector) copyFunc {
	part := func(name string) func(int) []byte {
		i, _ := a.DataType().(*arrow.StructType).FieldIdx(name)
		return a.Field(i).(interface{ Value(int) []byte }).Value
	}
	metadata, value := part("metadata"), part("value")
	var buf []byte
	return func(to, from int) (err error) {
		if buf, err = variant.Join(buf[:0], vector.AsString(metadata(from)), vector.AsString(value(from))); err == nil {
			v.SetBytes(to, buf)
		}
		return err
	}
}
