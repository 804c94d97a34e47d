package lake

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/types"
)

// IndexOf finds a field by name in any letter case, as both formats do. It returns -1 if there is none.
func IndexOf(fields []types.Field, name string) int {
	return slices.IndexFunc(fields, func(f types.Field) bool { return strings.EqualFold(f.Name, name) })
}

// Nullable returns a schema in which everything can be null.
func Nullable(schema *types.Struct) *types.Struct { return coerce.AsNullable(schema).(*types.Struct) }

// MapFields returns t with each field of its structs replaced, outermost first. path ends in the field's name.
func MapFields(t types.Type, path []string, replace func(path []string, f types.Field) types.Field) types.Type {
	path = slices.Clip(path)
	switch t := t.(type) {
	case *types.Array:
		return &types.Array{Elem: MapFields(t.Elem, append(path, "element"), replace), ContainsNull: t.ContainsNull}
	case *types.Map:
		return &types.Map{Key: MapFields(t.Key, append(path, "key"), replace),
			Value: MapFields(t.Value, append(path, "value"), replace), ValueContainsNull: t.ValueContainsNull}
	case *types.Struct:
		fields := make([]types.Field, len(t.Fields))
		for i, f := range t.Fields {
			fields[i] = replace(append(path, f.Name), f)
			fields[i].Type = MapFields(fields[i].Type, append(path, f.Name), replace)
		}
		return types.StructOf(fields...)
	default:
		return t
	}
}

// holdsAll reports whether a type still has each part of an older one, unchanged.
func holdsAll(now, old types.Type) bool {
	switch old := old.(type) {
	case *types.Array:
		now, ok := now.(*types.Array)
		return ok && holdsAll(now.Elem, old.Elem) && (old.ContainsNull || !now.ContainsNull)
	case *types.Map:
		now, ok := now.(*types.Map)
		return ok && holdsAll(now.Key, old.Key) && holdsAll(now.Value, old.Value) && (old.ValueContainsNull || !now.ValueContainsNull)
	case *types.Struct:
		now, ok := now.(*types.Struct)
		return ok && !slices.ContainsFunc(old.Fields, func(f types.Field) bool {
			i := IndexOf(now.Fields, f.Name)
			return i < 0 || !holdsAll(now.Fields[i].Type, f.Type) || now.Fields[i].Nullable && !f.Nullable ||
				now.Fields[i].Metadata != f.Metadata && now.Fields[i].Comment() == f.Comment()
		})
	default:
		return now == old
	}
}

// merged returns a table's type with the fields that only the rows' type has. Unless exact, the table's types stay and the rows are cast.
func merged(table, rows types.Type, exact bool) (_ types.Type, err error) {
	switch t := table.(type) {
	case *types.Array:
		if r, ok := rows.(*types.Array); ok {
			elem, err := merged(t.Elem, r.Elem, exact)
			return &types.Array{Elem: elem, ContainsNull: t.ContainsNull}, err
		}
	case *types.Map:
		if r, ok := rows.(*types.Map); ok {
			m := *t
			if m.Key, err = merged(t.Key, r.Key, exact); err == nil {
				m.Value, err = merged(t.Value, r.Value, exact)
			}
			return &m, err
		}
	case *types.Struct:
		if r, ok := rows.(*types.Struct); ok {
			return mergedFields(t, r, exact)
		}
	default:
	}
	small := []types.Type{types.Byte, types.Short, types.Int}
	switch from, to := slices.Index(small, table), slices.Index(small, rows); {
	case table == types.Void:
		return coerce.AsNullable(rows), nil
	case table == rows || rows == types.Void || !exact:
		return table, nil
	case from >= 0 && to >= 0:
		// Parquet stores all three alike.
		return small[max(from, to)], nil
	}
	return nil, fmt.Errorf("is %s in the table and %s in the rows", types.SQL(table), types.SQL(rows))
}

func mergedFields(table, rows *types.Struct, exact bool) (_ *types.Struct, err error) {
	fields := slices.Clone(table.Fields)
	for _, f := range Nullable(rows).Fields {
		if i := IndexOf(table.Fields, f.Name); i < 0 {
			fields = append(fields, f)
		} else if fields[i].Type, err = merged(fields[i].Type, f.Type, exact); err != nil {
			return nil, fmt.Errorf("`%s` %w", f.Name, err)
		}
	}
	return types.StructOf(fields...), nil
}

// Widens reports whether a column may change its type without a rewrite of its files, in both formats.
func Widens(from, to types.Type) bool {
	if a, ok := from.(types.Decimal); ok {
		b, ok := to.(types.Decimal)
		return ok && b.Scale == a.Scale && b.Precision >= a.Precision
	}
	return coerce.IsIntegral(from) && coerce.IsIntegral(to) && from.(types.Atomic) <= to.(types.Atomic) ||
		from == types.Float && to == types.Double
}

// ShortBound returns a lower or an upper bound of a string, in at most so many characters. There may be no such upper bound.
func ShortBound(text string, length int, upper bool) (string, bool) {
	if !utf8.ValidString(text) {
		return "", false
	}
	runes := []rune(text)
	if len(runes) <= length || !upper {
		return string(runes[:min(len(runes), length)]), true
	}
	for i := length - 1; i >= 0; i-- {
		if utf8.ValidRune(runes[i] + 1) {
			return string(runes[:i]) + string(runes[i]+1), true
		}
	}
	return "", false
}
