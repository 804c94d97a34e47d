package iceberg

import (
	"cmp"
	"slices"

	"github.com/apache/iceberg-go"

	"github.com/iskra-data/iskra/internal/format/parquet"
	"github.com/iskra-data/iskra/internal/sql/parser"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// This file turns Iceberg's types into Spark's, and back.

var atomic = map[types.Type]iceberg.Type{
	types.Boolean: iceberg.BooleanType{}, types.Int: iceberg.Int32Type{}, types.Long: iceberg.Int64Type{},
	types.Float: iceberg.Float32Type{}, types.Double: iceberg.Float64Type{}, types.Date: iceberg.DateType{},
	types.Timestamp: iceberg.TimestampTzType{}, types.TimestampNTZ: iceberg.TimestampType{},
	types.String: iceberg.StringType{}, types.Binary: iceberg.BinaryType{},
}

// primitiveOf returns nil for a type that Spark cannot read.
func primitiveOf(t iceberg.Type) types.Type {
	switch t := t.(type) {
	case iceberg.DecimalType:
		return types.Decimal{Precision: t.Precision(), Scale: t.Scale()}
	case iceberg.UUIDType:
		return types.String
	case iceberg.FixedType:
		return types.Binary
	case iceberg.UnknownType:
		return types.Void
	}
	for spark, own := range atomic {
		if own.Equals(t) {
			return spark
		}
	}
	return nil
}

// columns is a schema as a lake.Info has it.
type columns struct {
	visible, stored *types.Struct
	defaults        map[int32]any
	// names is the table's name mapping, by the ID of a field.
	names map[int][]string
	// unwritable is a field of a type that Parquet files would not get back.
	unwritable *iceberg.NestedField
	err        error
}

func readSchema(fields []iceberg.NestedField, mapping iceberg.NameMapping) (*columns, error) {
	c := &columns{names: map[int][]string{}}
	for pending := slices.Clone(mapping); len(pending) > 0; pending = append(pending[1:], pending[0].Fields...) {
		if id := pending[0].FieldID; id != nil {
			c.names[*id] = pending[0].Names
		}
	}
	c.visible, c.stored = c.structOf(fields, false), c.structOf(fields, true)
	return c, c.err
}

func (c *columns) structOf(fields []iceberg.NestedField, stored bool) *types.Struct {
	t := new(types.Struct)
	for _, f := range fields {
		id := parquet.FieldID{ID: int32(f.ID), Names: c.names[f.ID]}
		field := types.Field{Name: f.Name, Type: c.typeOf(f, f.Type, stored, &id), Nullable: !f.Required}
		if len(c.names) == 0 {
			// As in Iceberg's own reader, a file without IDs is then matched by today's names.
			id.Names = []string{f.Name}
		}
		if stored {
			field.Metadata = id.Metadata()
		} else if f.Doc != "" {
			field.Metadata = parser.CommentMetadata(f.Doc)
		}
		if f.InitialDefault != nil && c.err == nil {
			if c.defaults == nil {
				c.defaults = map[int32]any{}
			}
			c.defaults[id.ID], c.err = defaultOf(f, func(f iceberg.NestedField) any { return f.InitialDefault })
		}
		t.Fields = append(t.Fields, field)
	}
	return t
}

// typeOf returns that of a field or of a part of it, and adds the IDs of its parts to the field's.
func (c *columns) typeOf(f iceberg.NestedField, t iceberg.Type, stored bool, id *parquet.FieldID) types.Type {
	part := func(partID int, t iceberg.Type) types.Type {
		id.Parts = append(id.Parts, int32(partID))
		return c.typeOf(f, t, stored, id)
	}
	switch t := t.(type) {
	case *iceberg.StructType:
		return c.structOf(t.FieldList, stored)
	case *iceberg.ListType:
		return &types.Array{Elem: part(t.ElementID, t.Element), ContainsNull: !t.ElementRequired}
	case *iceberg.MapType:
		return &types.Map{Key: part(t.KeyID, t.KeyType), Value: part(t.ValueID, t.ValueType), ValueContainsNull: !t.ValueRequired}
	case iceberg.UUIDType, iceberg.FixedType, iceberg.UnknownType:
		c.unwritable = &f
	}
	if primitiveOf(t) == nil {
		c.err = cmp.Or[error](c.err, sparkerr.Unsupported("the column `%s` of an Iceberg table, which has the type %s", f.Name, t))
	}
	return primitiveOf(t)
}

// numberer makes Iceberg's types. A field keeps the ID of the one with its name in an older type.
type numberer struct {
	lastID int
	// evolves keeps all that such a field has, but for new fields within it.
	evolves bool
	err     error
}

func (n *numberer) idOr(old int) int {
	if old == 0 {
		n.lastID++
		return n.lastID
	}
	return old
}

func (n *numberer) fields(t *types.Struct, old []iceberg.NestedField) []iceberg.NestedField {
	fields, before := make([]iceberg.NestedField, len(t.Fields)), make([]iceberg.NestedField, len(t.Fields))
	for i, f := range t.Fields {
		if at := slices.IndexFunc(old, func(o iceberg.NestedField) bool { return o.Name == f.Name }); at >= 0 {
			before[i] = old[at]
		}
		fields[i] = iceberg.NestedField{ID: n.idOr(before[i].ID), Name: f.Name, Required: !f.Nullable, Doc: f.Comment()}
		if n.evolves && before[i].Type != nil {
			fields[i] = before[i]
		}
	}
	// Catalogs number a struct's own fields first.
	for i, f := range t.Fields {
		fields[i].Type = n.typeOf(f.Name, f.Type, before[i].Type)
	}
	return fields
}

func (n *numberer) typeOf(name string, t types.Type, old iceberg.Type) iceberg.Type {
	switch t := t.(type) {
	case *types.Struct:
		return &iceberg.StructType{FieldList: n.fields(t, as[iceberg.StructType](old).FieldList)}
	case *types.Array:
		o := as[iceberg.ListType](old)
		return &iceberg.ListType{ElementID: n.idOr(o.ElementID),
			Element: n.typeOf(name, t.Elem, o.Element), ElementRequired: !t.ContainsNull}
	case *types.Map:
		o := as[iceberg.MapType](old)
		return &iceberg.MapType{KeyID: n.idOr(o.KeyID), ValueID: n.idOr(o.ValueID), ValueRequired: !t.ValueContainsNull,
			KeyType: n.typeOf(name, t.Key, o.KeyType), ValueType: n.typeOf(name, t.Value, o.ValueType)}
	default:
	}
	d, isDecimal := t.(types.Decimal)
	switch {
	case n.evolves && old != nil:
		return old
	case isDecimal && d.Scale >= 0:
		return iceberg.DecimalTypeOf(d.Precision, d.Scale)
	case t == types.Byte, t == types.Short:
		return iceberg.Int32Type{}
	case atomic[t] == nil:
		n.err = cmp.Or[error](n.err, sparkerr.New("UNSUPPORTED_DATA_TYPE_FOR_DATASOURCE",
			"An Iceberg table cannot have the column `%s`, of the type %s.", name, types.SQL(t)))
	}
	return atomic[t]
}

// as returns what t points to, or the zero value if t is of another kind.
func as[T any](t iceberg.Type) (value T) {
	if p, ok := any(t).(*T); ok {
		return *p
	}
	return value
}
