package iskra

import (
	"maps"
	"reflect"
	"slices"

	"github.com/iskra-data/iskra/internal/opaque"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

// FillNull replaces null and NaN with a number, string or bool. It fills the columns of that kind
// among those named, or among all.
func (df DataFrame) FillNull(value any, columns ...string) DataFrame {
	return df.fillNull(slices.Clone(columns), []any{value})
}

// FillNulls replaces null and NaN in each named column with its own number, string or bool.
func (df DataFrame) FillNulls(values map[string]any) DataFrame {
	if len(values) == 0 {
		return df
	}
	entries := vector.Entries(reflect.ValueOf(values))
	return df.fillNull(slices.Sorted(maps.Keys(values)), entries.Values)
}

func (df DataFrame) fillNull(columns []string, values []any) DataFrame {
	in := df.input()
	literals, err := plainConstants(in.Origin, values, false)
	if err != nil {
		return df.session.failed(in.Origin, err)
	}
	return df.with(&plan.FillNull{Unary: in, Columns: columns, Values: literals})
}

// DropNull drops the rows with a null or NaN in any of the named columns, or in any column at all.
func (df DataFrame) DropNull(columns ...string) DataFrame {
	return df.with(&plan.DropNull{Unary: df.input(), Columns: slices.Clone(columns), MinValues: -1})
}

// DropSparse keeps the rows with at least minValues values that are neither null nor NaN, among the
// named columns or among all. It is Spark's dropna with thresh; 1 drops the rows that are all null.
func (df DataFrame) DropSparse(minValues int, columns ...string) DataFrame {
	return df.with(&plan.DropNull{Unary: df.input(), Columns: slices.Clone(columns), MinValues: max(minValues, 0)})
}

// Replace takes a Go map of numbers, strings or bools, and replaces each key with its value, which
// may be nil. It changes the columns of that kind among those named, or among all.
func (df DataFrame) Replace(replacements any, columns ...string) DataFrame {
	node := &plan.Replace{Unary: df.input(), Columns: slices.Clone(columns)}
	m := reflect.ValueOf(replacements)
	if m.Kind() != reflect.Map {
		return df.session.failed(node.Origin, opaque.Misuse("Replace takes a map from old values to new ones, and not a %T.", replacements))
	}
	if m.Len() == 0 {
		return df
	}
	entries := vector.Entries(m)
	var err error
	if node.Old, err = plainConstants(node.Origin, entries.Keys, false); err == nil {
		node.New, err = plainConstants(node.Origin, entries.Values, true)
	}
	if err != nil {
		return df.session.failed(node.Origin, err)
	}
	return df.with(node)
}

// plainConstants refuses the types that Spark's functions for missing data do not take.
func plainConstants(o plan.Origin, values []any, nullable bool) ([]*plan.Literal, error) {
	literals := make([]*plan.Literal, len(values))
	for i, value := range values {
		literal, err := opaque.Constant(o, value)
		if err != nil {
			return nil, err
		}
		if t, ok := literal.Type.(types.Atomic); !ok || t > types.String || literal.Value == nil && !nullable {
			return nil, opaque.Misuse("%#v is not a number, a string or a bool.", value)
		}
		literals[i] = literal
	}
	return literals, nil
}
