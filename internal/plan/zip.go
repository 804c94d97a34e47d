package plan

import (
	"slices"

	"github.com/iskra-data/iskra/internal/conf"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// This file has the rules for the keys of a cotransform. Both engines follow them.

// CommonKeys returns the keys of a cotransform that names none: the columns that all inputs have.
// It returns nil if t names its keys, or needs none.
func (t *Transform) CommonKeys(inputs []*types.Struct, names conf.Names) ([]Expr, error) {
	named := len(t.Sides[0].Keys) > 0
	if named && t.Zip == CrossJoin {
		return nil, sparkerr.New("INVALID_PARAMETER_VALUE", "A cross zip takes no keys.")
	}
	if named || t.Zip == CrossJoin || len(inputs) == 1 {
		return nil, nil
	}
	var common []Expr
	for _, name := range inputs[0].Names() {
		lacksIt := func(input *types.Struct) bool { return names.FieldIndex(input.Fields, name) < 0 }
		if !slices.ContainsFunc(inputs, lacksIt) {
			common = append(common, &Attr{Origin: t.Origin, Parts: []string{name}})
		}
	}
	if common == nil {
		return nil, sparkerr.New("INVALID_PARAMETER_VALUE",
			"The zipped frames have no column in common. Name the key, or use a cross zip.")
	}
	return common, nil
}

// WidenKeys returns the key that the function sees, given the key of each input.
// It has the first input's names, and types that hold the values of all inputs.
func WidenKeys(inputs [][]types.Field, ansi bool) (*types.Struct, error) {
	key := types.StructOf(slices.Clone(inputs[0])...)
	for _, own := range inputs {
		if len(own) != len(key.Fields) {
			return nil, sparkerr.New("INVALID_PARAMETER_VALUE", "The zipped frames have different numbers of keys.")
		}
		for i, other := range own {
			f := &key.Fields[i]
			if !coerce.IsOrderable(other.Type) {
				return nil, sparkerr.New("DATATYPE_MISMATCH.INVALID_ORDERING_TYPE",
					"The key %s is %s, which has no order.", QuoteName(f.Name), types.SQL(other.Type))
			}
			wider := coerce.WiderWithoutStrings(f.Type, other.Type, ansi)
			if wider == nil {
				return nil, sparkerr.New("DATATYPE_MISMATCH.DATA_DIFF_TYPES", "The key %s is %s in one zipped frame and %s in another.",
					QuoteName(f.Name), types.SQL(f.Type), types.SQL(other.Type))
			}
			*f = types.Field{Name: f.Name, Type: wider, Nullable: f.Nullable || other.Nullable}
		}
	}
	return key, nil
}
