package format

import (
	"github.com/iskra-data/iskra/internal/conf"
	"github.com/iskra-data/iskra/internal/sql/parser"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// GivenTypes returns, by place in a file's schema, the types that Load's option columnTypes gives.
func (in *Input) GivenTypes(names conf.Names, schema *types.Struct) (map[int]types.Type, error) {
	if !in.Options.Has("columnTypes") {
		return nil, nil
	} else if in.Schema != nil {
		return nil, sparkerr.New("INVALID_OPTIONS", "Give a schema or the option columnTypes, and not both.")
	}
	given, err := parser.Schema(in.Options.Get("columnTypes"))
	if err != nil {
		return nil, err
	}
	byPlace := map[int]types.Type{}
	for _, f := range given.Fields {
		i := names.FieldIndex(schema.Fields, f.Name)
		if i < 0 {
			return nil, sparkerr.New("UNRESOLVED_COLUMN.WITH_SUGGESTION", "columnTypes has `%s`, and the files have the columns %q.",
				f.Name, schema.Names()).With("objectName", "`"+f.Name+"`")
		}
		byPlace[i] = f.Type
	}
	return byPlace, nil
}
