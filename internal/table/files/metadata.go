package files

import (
	"path"
	"slices"
	"strings"

	"github.com/iskra-data/iskra/internal/format"
	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/types"
)

var (
	fileMetadata = types.StructOf(
		types.Field{Name: "file_path", Type: types.String},
		types.Field{Name: "file_name", Type: types.String},
		types.Field{Name: "file_size", Type: types.Long},
		types.Field{Name: "file_block_start", Type: types.Long},
		types.Field{Name: "file_block_length", Type: types.Long},
		types.Field{Name: "file_modification_time", Type: types.Timestamp})
	parquetMetadata = types.StructOf(append(slices.Clip(fileMetadata.Fields), types.Field{Name: "row_index", Type: types.Long})...)
)

func (t *Table) Metadata() *types.Struct {
	if t.chosen.Addresses != nil {
		return AddressType
	} else if t.format == "parquet" {
		return parquetMetadata
	}
	return fileMetadata
}

// metadataFields returns the fields of fileMetadata, each as perFile gives it. A file is one block.
func metadataFields(files []*format.File, perFile func(types.Type, []any) ducksql.Expr) []ducksql.Expr {
	values := make([][]any, len(fileMetadata.Fields))
	for _, f := range files {
		uri := strings.Replace(f.FS.URI(f.Path), "file:///", "file:/", 1)
		modified := max(f.Modified.UnixMilli(), f.Logged) * 1000
		for i, value := range []any{uri, path.Base(uri), f.Size, int64(0), f.Size, modified} {
			values[i] = append(values[i], value)
		}
	}
	fields := make([]ducksql.Expr, len(values))
	for i, field := range fileMetadata.Fields {
		fields[i] = perFile(field.Type, values[i])
	}
	return fields
}
