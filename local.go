package iskra

import (
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/iskra-data/iskra/internal/opaque"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/internal/vector/arrowconv"
	"github.com/iskra-data/iskra/types"
)

// FromSlice returns a DataFrame with a copy of rows.
//
// If T is a struct, each exported field is a column. The tag `iskra:"name"` names it, `iskra:"-"`
// skips it, and `decimal:"10,2"` gives a decimal's precision and scale. Only pointers and
// sql.Null values are nullable. Any other T gives the one column "value".
func FromSlice[T any](s *Session, rows []T) DataFrame {
	schema, batches, err := vector.EncodeRows(rows)
	if record, _ := vector.RecordOf[T](false); err == nil && s != nil && s.snakeCase {
		// A value.Row has names of its own.
		if renamed, err := record.Schema(true); err == nil {
			schema = renamed
		}
	}
	return s.local(plan.Caller(), schema, batches, err)
}

// FromRows returns a DataFrame with a copy of rows, whose schema is given in DDL.
// A nil is a null, and a struct's value is a []any or a value.Row.
func (s *Session) FromRows(ddl string, rows [][]any) DataFrame {
	o := plan.Caller()
	schema, err := ParseSchema(ddl)
	if err != nil {
		return s.failed(o, err)
	}
	batches, err := vector.EncodeDynamic(schema, rows)
	return s.local(o, schema, batches, err)
}

// FromArrow returns a DataFrame with a copy of all of reader's batches. It does not release reader.
func (s *Session) FromArrow(reader array.RecordReader) DataFrame {
	o := plan.Caller()
	if reader == nil {
		return s.failed(o, opaque.Misuse("The Arrow reader is nil."))
	}
	schema, batches, err := arrowconv.ReadAll(reader)
	return s.local(o, schema, batches, err)
}

func (s *Session) local(o plan.Origin, schema *types.Struct, batches []*vector.Batch, err error) DataFrame {
	if err != nil {
		return s.failed(o, err)
	}
	return DataFrame{s, &plan.Local{Node: plan.NewNode(o), Schema: schema, Batches: batches}}
}

// MapType lets a type of your own stand wherever iskra takes or gives Go values, as a column of C. Call it in an init function:
//
//	iskra.MapType(func(id uuid.UUID) (string, error) { return id.String(), nil }, uuid.Parse)
//
// For a column with nulls, use a pointer to T. If C is value.Decimal, a field's tag gives the digits.
func MapType[T, C any](to func(T) (C, error), from func(C) (T, error)) { vector.MapType(to, from) }
