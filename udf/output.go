package udf

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/iskra-data/iskra/internal/kernel"
	"github.com/iskra-data/iskra/internal/kernel/cast"
	"github.com/iskra-data/iskra/internal/opaque"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/userfn/transform"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// This file fills a transformer's output columns, from what it returns and what passes through.

// source says where an output column comes from.
type source struct {
	kind  sourceKind
	index int
	// convert, if not nil, turns values of type from into the column's.
	convert  kernel.Func
	from, to types.Type
}

type sourceKind uint8

const (
	noSource sourceKind = iota
	fromResult
	fromKey
	fromInput
)

func findColumn(s *transform.Signature, schema *types.Struct, name string) int {
	return slices.IndexFunc(schema.Fields, func(f types.Field) bool {
		return s.SameName(f.Name, name)
	})
}

// sourceOf returns the source that fills column from field index of schema.
func sourceOf(kind sourceKind, schema *types.Struct, index int, column types.Field) (source, error) {
	s := source{kind: kind, index: index, from: schema.Fields[index].Type, to: column.Type}
	if !storable(s.from, s.to) {
		return s, sparkerr.New("CANNOT_UP_CAST_DATATYPE", "The column `%s` is declared as %s, but its values are of type %s.",
			column.Name, types.SQL(s.to), types.SQL(s.from))
	}
	if !coerce.SameShape(s.from, s.to) {
		s.convert = cast.Cast{From: s.from, To: s.to, Zone: time.UTC}.Kernel()
	}
	return s, nil
}

// storable reports whether a value may go into a column of another type. One that does not fit is an error then.
func storable(from, to types.Type) bool {
	switch f := from.(type) {
	case *types.Array:
		t, ok := to.(*types.Array)
		return ok && storable(f.Elem, t.Elem)
	case *types.Map:
		t, ok := to.(*types.Map)
		return ok && storable(f.Key, t.Key) && storable(f.Value, t.Value)
	case *types.Struct:
		t, ok := to.(*types.Struct)
		return ok && slices.EqualFunc(f.Fields, t.Fields, func(f, t types.Field) bool {
			return strings.EqualFold(strings.ReplaceAll(f.Name, "_", ""), strings.ReplaceAll(t.Name, "_", "")) && storable(f.Type, t.Type)
		})
	case types.Decimal:
		return coerce.Is[types.Decimal](to) || coerce.IsFloating(to)
	case types.Time:
		return f == to
	case types.DayTimeInterval:
		return coerce.Is[types.DayTimeInterval](to)
	case types.YearMonthInterval:
		return coerce.Is[types.YearMonthInterval](to)
	case types.Atomic:
	}
	return from == to || from == types.Void || coerce.IsIntegral(from) && coerce.IsNumeric(to) ||
		coerce.IsFloating(from) && coerce.IsFloating(to) || from == types.Timestamp && coerce.IsDatetime(to)
}

// passThrough finds the sources that are still missing among the keys, and if it may, the input.
func passThrough(s *transform.Signature, schema *types.Struct, sources []source, fromRows bool) (err error) {
	// Where rows continue the input's anyway, each keeps its own value: a key's stands for 0.0 and -0.0 alike.
	continues := false
	for i, column := range schema.Fields {
		continues = continues || fromRows && sources[i].kind == noSource && findColumn(s, s.Key, column.Name) < 0
	}
	for i, column := range schema.Fields {
		key, in := findColumn(s, s.Key, column.Name), findColumn(s, s.Inputs[0], column.Name)
		switch {
		case sources[i].kind != noSource:
		case key >= 0 && (in < 0 || !continues):
			sources[i], err = sourceOf(fromKey, s.Key, key, column)
		case in >= 0 && fromRows:
			sources[i], err = sourceOf(fromInput, s.Inputs[0], in, column)
		case in >= 0:
			err = opaque.Misuse("The function does not return the column `%s`, and for a function of its form only keys pass through.",
				column.Name)
		default:
			err = opaque.Misuse("The function does not return the column `%s`, and the input does not have it.", column.Name)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// starColumns returns what * stands for. A cotransform's key may come from any frame, so where the
// first one's type would round it, it has the type that they share.
func starColumns(s *transform.Signature) *types.Struct {
	star := types.StructOf(slices.Clone(s.Inputs[0].Fields)...)
	for _, key := range s.Key.Fields {
		if i := findColumn(s, star, key.Name); i >= 0 && len(s.Inputs) > 1 && !coerce.IsIntegral(key.Type) {
			star.Fields[i].Type = key.Type
		}
	}
	return star
}

// withRoomFor returns the type in which a function's decimals have the digits that their column holds.
func withRoomFor(own, column types.Type) types.Type {
	from, fromDecimal := own.(types.Decimal)
	to, toDecimal := column.(types.Decimal)
	if !fromDecimal || !toDecimal || from.Precision < types.MaxPrecision {
		return own
	}
	from.Scale = max(to.Scale, min(from.Scale, from.Precision-(to.Precision-to.Scale)))
	return from
}

// sourcesOf sets b's Schema for a function that returns records.
func sourcesOf[T any](b *binding, record *vector.Record[T], fromRows bool) []source {
	own, err := record.Schema(b.SnakeCase)
	if b.failed(err) {
		return nil
	}
	schema := own
	if b.Keep != transform.KeepNothing {
		schema = keptBefore(b, record, own)
	} else if b.Signature.Schema != "" {
		if schema, err = transform.ParseSchema(b.Signature.Schema, starColumns(&b.Signature), b.Names); b.failed(err) {
			return nil
		}
	}
	b.Bound.Schema = schema
	sources := make([]source, len(schema.Fields))
	for j, field := range own.Fields {
		i := j
		if schema != own {
			if i, err = columnFor(b, record, j, field.Name); b.failed(err) {
				return nil
			}
		}
		if i < 0 {
			continue
		}
		if sources[i].kind != noSource {
			b.failed(sparkerr.New("AMBIGUOUS_REFERENCE",
				"Two fields of the function's result match the column `%s`.", schema.Fields[i].Name))
		}
		if schema != own {
			schema.Fields[i].Type, schema.Fields[i].Nullable = coerce.AsNullable(schema.Fields[i].Type), true
			own.Fields[j].Type = withRoomFor(field.Type, schema.Fields[i].Type)
		}
		sources[i], err = sourceOf(fromResult, own, j, schema.Fields[i])
		b.failed(err)
	}
	b.failed(passThrough(&b.Signature, schema, sources, fromRows))
	for _, s := range sources {
		if s.kind == fromInput {
			b.Reads[0][s.index] = true
		}
	}
	return sources
}

// keptBefore returns the columns that b keeps, and then those of the function's own that are not among them.
func keptBefore[T any](b *binding, record *vector.Record[T], own *types.Struct) *types.Struct {
	schema := types.StructOf(slices.Clone(b.Key.Fields)...)
	if b.Keep == transform.KeepInput {
		schema = starColumns(&b.Signature)
	}
	for j, field := range own.Fields {
		if i, err := record.Find(j, schema); err != nil {
			schema.Fields = append(schema.Fields, field)
		} else if !storable(field.Type, schema.Fields[i].Type) {
			schema.Fields[i].Type = field.Type
		}
	}
	return schema
}

// columnFor returns the output column for field j, or -1 for an input column that the schema leaves out.
func columnFor[T any](b *binding, record *vector.Record[T], j int, name string) (int, error) {
	schema := b.Bound.Schema
	if !record.IsStruct() {
		isNew := func(f types.Field) bool { return findColumn(&b.Signature, b.Inputs[0], f.Name) < 0 }
		if i := slices.IndexFunc(schema.Fields, isNew); i >= 0 || len(schema.Fields) == 1 {
			return max(i, 0), nil
		}
	}
	i, err := record.Find(j, schema)
	if !errors.Is(err, sparkerr.Condition("UNRESOLVED_COLUMN")) {
		return i, err
	}
	if _, err := record.Find(j, b.Inputs[0]); err != nil {
		return 0, opaque.Misuse("The function returns `%s`, which the schema %q has no column for.", name, b.Signature.Schema)
	}
	return -1, nil
}

// result is the Rows of one call.
type result struct {
	context *groupContext
	sources []source
	rows    int
	// store writes rows of one field of what the function returned.
	store func(field int, v *vector.Vector, at, from, n int) error
	// input has a row for each of the result's, if passes is set.
	input  *transform.Chain
	passes bool
}

func newResult(c *groupContext, sources []source) result {
	return result{context: c, sources: sources, passes: slices.ContainsFunc(sources, func(s source) bool { return s.kind == fromInput })}
}

func (r *result) Len() int { return r.rows }

func (r *result) send(emit func(transform.Rows) error, rows int) error {
	r.rows = rows
	if rows == 0 {
		return nil
	}
	if r.passes && rows != r.input.Len() {
		return fmt.Errorf("it returned %d rows for %d, so the columns that it does not return cannot pass through", rows, r.input.Len())
	}
	return emit(r)
}

func (r *result) Write(out []*vector.Vector, at, from, n int) error {
	for i, v := range out {
		if v == nil {
			continue
		}
		s := &r.sources[i]
		if s.convert == nil {
			if err := r.fill(s, v, at, from, n); err != nil {
				return err
			}
			continue
		}
		own, converted := vector.New(s.from, n), vector.New(s.to, n)
		if err := r.fill(s, own, 0, from, n); err != nil {
			return err
		}
		if err := s.convert([]*vector.Vector{own}, converted); err != nil {
			return err
		}
		v.Copy(at, converted, 0, n)
	}
	return nil
}

func (r *result) fill(s *source, v *vector.Vector, at, from, n int) error {
	switch s.kind {
	case fromKey:
		key := r.context.group.Key
		v.Copy(at, key.Batch.Columns[s.index], key.From, 1)
		for done := 1; done < n; done *= 2 {
			v.Copy(at+done, v, at, min(done, n-done))
		}
	case fromInput:
		r.input.Copy(v, at, s.index, from, n)
	default:
		return r.store(s.index, v, at, from, n)
	}
	return nil
}

// output holds the rows that a function returned.
type output[T any] struct {
	result
	record *vector.Record[T]
	values []T
}

func outputOf[T any](b *binding, fromRows bool) func(*groupContext) *output[T] {
	record, err := vector.RecordOf[T](false)
	if b.failed(err) {
		return nil
	}
	sources := sourcesOf(b, record, fromRows)
	return func(c *groupContext) *output[T] {
		out := &output[T]{result: newResult(c, sources), record: record}
		out.store = func(field int, v *vector.Vector, at, from, n int) error {
			return record.Encode(field, out.values[from:from+n], v, at)
		}
		return out
	}
}

// emit sends the values, unless the function has failed with err.
func (out *output[T]) emit(emit func(transform.Rows) error, err error) error {
	if err != nil {
		return err
	}
	return out.send(emit, len(out.values))
}

// columnOutput holds the struct of slices that a function returned.
type columnOutput[T any] struct {
	result
	record  *vector.Record[T]
	names   []string
	columns T
}

func columnOutputOf[T any](b *binding) func(*groupContext) *columnOutput[T] {
	record, err := vector.RecordOf[T](true)
	if b.failed(err) {
		return nil
	}
	sources := sourcesOf(b, record, true)
	return func(c *groupContext) *columnOutput[T] {
		out := &columnOutput[T]{result: newResult(c, sources), record: record, names: record.Names()}
		out.store = func(field int, v *vector.Vector, at, from, n int) error {
			return record.EncodeColumn(field, &out.columns, from, n, v, at)
		}
		return out
	}
}

func (out *columnOutput[T]) emit(emit func(transform.Rows) error, err error) error {
	if err != nil || len(out.names) == 0 {
		return err
	}
	rows := out.record.ColumnLen(0, &out.columns)
	for j, name := range out.names {
		if n := out.record.ColumnLen(j, &out.columns); n != rows {
			return fmt.Errorf("it returned %d values of %s, but %d of %s", rows, out.names[0], n, name)
		}
	}
	return out.send(emit, rows)
}
