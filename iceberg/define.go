package iceberg

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"

	"github.com/apache/iceberg-go"
	ice "github.com/apache/iceberg-go/table"

	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/sql/parser"
	"github.com/iskra-data/iskra/internal/table/lake"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// This file has a transaction's changes to the table's definition.

// design is what a table is created with.
type design struct {
	schema     *iceberg.Schema
	spec       iceberg.PartitionSpec
	properties map[string]string
	// location is empty for the catalog to choose.
	location string
}

const lastAdded = -1

var notInAvroName = regexp.MustCompile(`^\d|\W`)

// invalid returns the library's objection to a definition as the user's error.
func (t *txn) invalid(err error) error {
	if _, known := errors.AsType[*sparkerr.Error](err); known || err == nil || errors.Is(err, context.Canceled) {
		return err
	}
	return sparkerr.New(plan.IllegalArgument, "Cannot change the Iceberg table %s: %w.", t.location, err)
}

func (t *txn) update(updates ...ice.Update) error {
	next, err := ice.UpdateTableMetadata(t.next, updates, "")
	if err == nil {
		t.next, t.updates = next, append(t.updates, updates...)
	}
	return t.invalid(err)
}

func (t *txn) Define(d *lake.Definition) (err error) {
	if len(d.ClusterBy) > 0 || len(d.Generated) > 0 {
		return sparkerr.Unsupported("CLUSTER BY, a default or a generated column in an Iceberg table")
	} else if len(d.Schema.Fields) == 0 {
		return sparkerr.New("UNABLE_TO_INFER_SCHEMA", "The table %s needs columns.", t.location)
	}
	own := &design{properties: lake.WithOptions(d.Properties, nil), location: d.Properties[lake.LocationProperty]}
	delete(own.properties, lake.LocationProperty)
	if d.Comment != "" {
		own.properties["comment"] = d.Comment
	}
	if own.schema, err = t.schemaFor(d.Schema, false); err != nil {
		return err
	}
	if own.spec, err = t.specFor(d.Design, own.schema); err != nil {
		return t.invalid(err)
	}
	if t.start != nil {
		return t.replace(own)
	}
	if name, err := parser.Name(t.location); err == nil {
		own.properties = tableProperties(t.Env.Conf.Values, name[0], own.properties)
	}
	own.properties = lake.WithOptions(map[string]string{ice.ParquetCompressionKey: "zstd"}, own.properties)
	if t.start, err = t.stage(t.Ctx, own); err != nil {
		return t.invalid(err)
	}
	t.next = t.start.Metadata
	return nil
}

// replace keeps the table's history and, as Iceberg does, the properties that are not given again.
func (t *txn) replace(d *design) error {
	if d.location != "" && d.location != t.next.Location() {
		return sparkerr.Unsupported("moving the Iceberg table %s from %s", t.location, t.next.Location())
	}
	var updates []ice.Update
	if t.next.CurrentSnapshot() != nil {
		updates = append(updates, ice.NewRemoveSnapshotRefUpdate(ice.MainBranch))
	}
	t.replaces = true
	err := t.update(append(updates, ice.NewAddSchemaUpdate(d.schema), ice.NewSetCurrentSchemaUpdate(lastAdded),
		ice.NewAddPartitionSpecUpdate(&d.spec, false), ice.NewSetDefaultSpecUpdate(lastAdded),
		ice.NewAddSortOrderUpdate(&ice.UnsortedSortOrder), ice.NewSetDefaultSortOrderUpdate(lastAdded))...)
	return cmp.Or(err, t.setProperties(d.properties))
}

func (t *txn) schemaFor(schema *types.Struct, evolves bool) (*iceberg.Schema, error) {
	n, id := &numberer{evolves: evolves}, 0
	var old []iceberg.NestedField
	var identifiers []int
	if t.next != nil {
		n.lastID, old = t.next.LastColumnID(), t.next.CurrentSchema().Fields()
		for _, s := range t.next.Schemas() {
			id = max(id, s.ID+1)
		}
	}
	if evolves {
		identifiers = t.next.CurrentSchema().IdentifierFieldIDs
	}
	fields := n.fields(schema, old)
	if n.err != nil {
		return nil, n.err
	}
	return iceberg.NewSchemaWithIdentifiers(id, identifiers, fields...), nil
}

func (t *txn) specFor(d plan.Design, schema *iceberg.Schema) (spec iceberg.PartitionSpec, err error) {
	var older []iceberg.PartitionField
	id, lastField := 0, iceberg.PartitionDataIDStart-1
	if t.next != nil {
		for _, s := range t.next.PartitionSpecs() {
			id, lastField = max(id, s.ID()+1), max(lastField, s.LastAssignedFieldID())
			older = slices.AppendSeq(older, maps.Values(maps.Collect(s.Fields())))
		}
		lastField = max(lastField, *cmp.Or(t.next.LastPartitionSpecID(), new(0)))
	}
	fields := make([]iceberg.PartitionField, len(d.PartitionBy))
	for i, name := range d.PartitionBy {
		source, found := schema.FindFieldByNameCaseInsensitive(name)
		if !found {
			return spec, sparkerr.New("UNRESOLVED_COLUMN.WITHOUT_SUGGESTION",
				"The partition column `%s` is not a column of the table.", name)
		}
		f := &fields[i]
		f.SourceIDs, f.Transform = []int{source.ID}, iceberg.IdentityTransform{}
		if d.Transforms != nil && d.Transforms[i] != "" {
			if f.Transform, err = iceberg.ParseTransform(d.Transforms[i]); err != nil {
				return spec, err
			}
		}
		if f.Name, err = iceberg.GeneratePartitionFieldName(schema, *f); err != nil {
			return spec, err
		}
		// The name is also that of a field in Avro, and the library does not escape it.
		f.Name = notInAvroName.ReplaceAllStringFunc(f.Name, func(text string) string { return fmt.Sprintf("_x%X", text) })
		same := func(o iceberg.PartitionField) bool {
			return o.SourceID() == source.ID && o.Transform.Equals(f.Transform)
		}
		if at := slices.IndexFunc(older, same); at >= 0 {
			*f = older[at]
		} else {
			lastField++
			f.FieldID = lastField
		}
	}
	return iceberg.NewPartitionSpecID(id, fields...), nil
}

func (t *txn) Evolve(schema *types.Struct) error {
	evolved, err := t.schemaFor(schema, true)
	if err != nil {
		return err
	}
	return t.update(ice.NewAddSchemaUpdate(evolved), ice.NewSetCurrentSchemaUpdate(lastAdded))
}

func (t *txn) setProperties(given map[string]string) error {
	properties := lake.WithOptions(given, nil)
	for _, key := range []string{"current-snapshot-id", "cherry-pick-snapshot-id", "sort-order", "identifier-fields"} {
		if properties[key] != "" {
			return sparkerr.Unsupported("setting the property %s of an Iceberg table", key)
		}
	}
	if text, ok := properties[ice.PropertyFormatVersion]; ok {
		version, err := strconv.Atoi(text)
		if err = cmp.Or(t.invalid(err), t.update(ice.NewUpgradeFormatVersionUpdate(version))); err != nil {
			return err
		}
		delete(properties, ice.PropertyFormatVersion)
	}
	return t.update(ice.NewSetPropertiesUpdate(properties))
}

func (t *txn) Alter(s *plan.AlterTable) (err error) {
	switch {
	case s.Constraint != "":
		return sparkerr.Unsupported("a constraint on an Iceberg table")
	case s.Column != nil && (s.Column.Default != nil || s.Column.DropDefault),
		slices.ContainsFunc(s.AddColumns, func(f types.Field) bool { return parser.Note(f.Metadata, parser.DefaultKey) != "" }):
		return sparkerr.Unsupported("a default in an Iceberg table")
	case s.Comment != nil:
		return t.setProperties(map[string]string{"comment": *s.Comment})
	case s.SetProperties != nil:
		return t.setProperties(s.SetProperties)
	case s.UnsetProperties != nil:
		return t.update(ice.NewRemovePropertiesUpdate(s.UnsetProperties))
	}
	change := fileIO{ctx: t.Ctx, version: t.start}.table(t.next).NewTransaction().UpdateSchema(false, false)
	n := new(numberer)
	for _, f := range n.fields(types.StructOf(s.AddColumns...), nil) {
		if n.err == nil {
			change.AddColumn([]string{f.Name}, f.Type, f.Doc, f.Required, nil)
		}
	}
	for _, name := range s.DropColumns {
		change.DeleteColumn([]string{name})
	}
	switch c := s.Column; {
	case c == nil:
	case c.RenameTo != "":
		change.RenameColumn([]string{c.Name}, c.RenameTo)
	case c.Comment != nil:
		change.UpdateColumn([]string{c.Name}, ice.ColumnUpdate{Doc: some(*c.Comment)})
	case c.Nullable != nil:
		change.UpdateColumn([]string{c.Name}, ice.ColumnUpdate{Required: some(!*c.Nullable)})
	default:
		if i := lake.IndexOf(t.base.Columns.Fields, c.Name); i >= 0 {
			if from := t.base.Columns.Fields[i].Type; from != c.Type && !lake.Widens(from, c.Type) {
				return sparkerr.New("NOT_SUPPORTED_CHANGE_COLUMN", "The column `%s` cannot change from %s to %s. An integer, "+
					"a float or a decimal can be widened.", c.Name, types.SQL(from), types.SQL(c.Type))
			}
		}
		change.UpdateColumn([]string{c.Name}, ice.ColumnUpdate{FieldType: some(n.typeOf(c.Name, c.Type, nil))})
	}
	if n.err != nil {
		return n.err
	}
	updates, _, err := change.BuildUpdates()
	if err != nil {
		return t.invalid(err)
	}
	return t.update(updates...)
}

func some[T any](value T) iceberg.Optional[T] { return iceberg.Optional[T]{Val: value, Valid: true} }
