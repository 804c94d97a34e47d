package format

import (
	"errors"
	"fmt"

	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/table"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

func CheckUniqueNames(env table.Env, fields []types.Field) error {
	seen := make(map[string]bool, len(fields))
	for _, f := range fields {
		name := env.Conf.FoldName(f.Name)
		if seen[name] {
			return sparkerr.New("COLUMN_ALREADY_EXISTS", "Files cannot hold two columns named `%s`. Rename one of them.", f.Name).
				With("columnName", "`"+f.Name+"`")
		}
		seen[name] = true
	}
	return nil
}

// CheckNestedNames is CheckUniqueNames for every struct within t.
func CheckNestedNames(env table.Env, t types.Type) (err error) {
	coerce.Contains(t, func(t types.Type) bool {
		if s, ok := t.(*types.Struct); ok {
			err = CheckUniqueNames(env, s.Fields)
		}
		return err != nil
	})
	return err
}

// mergeTypes returns the type that has the fields of both, as mergeSchema does.
func mergeTypes(env table.Env, a, b types.Type) (types.Type, error) {
	switch a := a.(type) {
	case *types.Array:
		if b, ok := b.(*types.Array); ok {
			elem, err := mergeTypes(env, a.Elem, b.Elem)
			return types.ArrayOf(elem), err
		}
	case *types.Map:
		if b, ok := b.(*types.Map); ok {
			key, badKey := mergeTypes(env, a.Key, b.Key)
			value, badValue := mergeTypes(env, a.Value, b.Value)
			return types.MapOf(key, value), errors.Join(badKey, badValue)
		}
	case *types.Struct:
		if b, ok := b.(*types.Struct); ok {
			return MergeFields(env, a, b)
		}
	case types.Decimal:
		if b, ok := b.(types.Decimal); ok && a.Scale == b.Scale {
			return types.Decimal{Precision: max(a.Precision, b.Precision), Scale: a.Scale}, nil
		}
	default:
	}
	switch {
	case a == b || b == types.Void:
		return a, nil
	case a == types.Void:
		return b, nil
	}
	return nil, fmt.Errorf("is %s there and %s before", types.SQL(b), types.SQL(a))
}

func MergeFields(env table.Env, a, b *types.Struct) (*types.Struct, error) {
	fields := append([]types.Field(nil), a.Fields...)
	for _, f := range b.Fields {
		var err error
		if i := env.Conf.FieldIndex(a.Fields, f.Name); i < 0 {
			fields = append(fields, f)
		} else if fields[i].Type, err = mergeTypes(env, fields[i].Type, f.Type); err != nil {
			return nil, fmt.Errorf("`%s` %w", f.Name, err)
		}
	}
	return types.StructOf(fields...), nil
}

func CannotMerge(f *File, err error) error {
	return sparkerr.New("CANNOT_MERGE_SCHEMAS",
		"%s does not fit the files before it: the column %v. Give a schema with the wider type.", f.Path, err)
}

func UnsupportedType(format string, f types.Field) error {
	return sparkerr.New("UNSUPPORTED_DATA_TYPE_FOR_DATASOURCE",
		"%s cannot hold the column `%s` of the type %s.", format, f.Name, types.SQL(f.Type))
}
