package catalog

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/plan/build"
	"github.com/iskra-data/iskra/internal/secret"
	"github.com/iskra-data/iskra/internal/sql/parser"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

func (c Action) describe(s *plan.Describe) (plan.Relation, error) {
	t, err := c.subjectOf(s)
	if err == nil && s.Partition != nil {
		err = c.checkPartition(t, s.Partition)
	}
	switch {
	case err != nil:
		return nil, err
	case s.Column != nil:
		return c.describeColumn(t, s)
	case s.AsJSON:
		return c.describeAsJSON(t), nil
	}
	return c.describeTable(t, s.Extended && t.name.database != ""), nil
}

// subjectOf returns a table of the catalog, or for anything else one that has only a schema.
func (c Action) subjectOf(s *plan.Describe) (*tableEntry, error) {
	t := new(tableEntry)
	if named, ok := s.Input.(*plan.Table); ok {
		found, _ := c.find(named.Name)
		t.name.name = found.name.name
		if found.table != nil {
			return found.table, nil
		}
	}
	analyzed, err := c.engine.Resolve(c.input(s.Input))
	if err != nil {
		return nil, err
	}
	t.schema = analyzed.Schema
	for i, f := range t.schema.Fields {
		t.schema.Fields[i].Metadata = parser.WithNote(f.Metadata, parser.DeclaredKey, nil)
	}
	return t, nil
}

func (c Action) checkPartition(t *tableEntry, clause []plan.PartitionValue) error {
	if len(clause) == len(t.partitionBy) {
		if found, err := c.matchingPartitions(t, clause); len(found) == 1 || err != nil {
			return err
		}
	}
	return sparkerr.New("PARTITIONS_NOT_FOUND", "The PARTITION clause names no single partition of %s.", t.name)
}

func declaredType(f types.Field) string { return parser.Declared(f, types.Type.String) }

func (c Action) describeColumn(t *tableEntry, s *plan.Describe) (plan.Relation, error) {
	if len(s.Column) > 1 {
		return nil, sparkerr.New("_LEGACY_ERROR_TEMP_1060", "DESCRIBE takes a whole column, by its name alone.")
	}
	listed, err := c.listedColumns(t.schema, s.Column)
	if err != nil {
		return nil, err
	}
	f := listed.Fields[0]
	rows := [][]any{{"col_name", f.Name}, {"data_type", declaredType(f)}, {"comment", cmp.Or(f.Comment(), "NULL")}}
	if s.Extended {
		// The catalog keeps no statistics.
		for name := range strings.FieldsSeq("min max num_nulls distinct_count avg_col_len max_col_len histogram") {
			rows = append(rows, []any{name, "NULL"})
		}
		if hasDefault(f) {
			rows = append(rows, []any{"default", parser.Note(f.Metadata, parser.DefaultKey)})
		}
	}
	return build.Rows(build.TextColumns("info_name", "info_value"), rows...), nil
}

// pairs lists properties or options in order, without their secrets.
func pairs(entries map[string]string, format, separator string) string {
	var parts []string
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		parts = append(parts, fmt.Sprintf(format, key, secret.Redact(key, entries[key])))
	}
	return strings.Join(parts, separator)
}

func (c Action) describeTable(t *tableEntry, extended bool) plan.Relation {
	var rows, defaults [][]any
	for _, f := range t.schema.Fields {
		rows = append(rows, []any{f.Name, declaredType(f), orNull(f.Comment())})
		if hasDefault(f) {
			defaults = append(defaults, []any{f.Name, declaredType(f), parser.Note(f.Metadata, parser.DefaultKey)})
		}
	}
	section := func(title string, columns []string) {
		if len(columns) > 0 {
			rows = append(rows, []any{title, "", ""}, []any{"# col_name", "data_type", "comment"})
		}
		for _, name := range columns {
			if i := slices.Index(t.schema.Names(), name); i >= 0 {
				rows = append(rows, rows[i])
			} else {
				rows = append(rows, []any{name, "", nil})
			}
		}
	}
	section("# Partition Information", t.partitionBy)
	section("# Clustering Information", t.ClusterBy)
	if extended {
		rows = append(rows, []any{"", "", ""}, []any{"# Detailed Table Information", "", ""})
		for _, detail := range c.detailsOf(t) {
			rows = append(rows, []any{detail[0], detail[1], ""})
		}
	}
	if defaults != nil {
		rows = slices.Concat(rows, [][]any{{"", "", ""}, {"# Column Default Values", "", ""}}, defaults)
	}
	return build.Rows(append(build.TextColumns("col_name", "data_type"), optionalText("comment")), rows...)
}

// detailsOf returns the name and value of each thing that is known of a table or a view.
func (c Action) detailsOf(t *tableEntry) [][2]string {
	uri, query := t.uri, ""
	if t.view != nil {
		query = secret.Hide(t.viewText.Query)
	} else if uri == "" {
		_, uri, _ = c.locate(t.location) // it was accepted when the table was made
	}
	all := slices.Concat([][2]string{{"Catalog", t.name.parts()[0]}, {"Database", t.name.database}, {"Table", t.name.name},
		{"Type", t.kind()}, {"Provider", t.format}}, t.bucketDetails(), [][2]string{{"Comment", t.Comment}, {"View Text", query},
		{"Table Properties", "[" + pairs(t.Properties, "%s=%s", ", ") + "]"}, {"Location", uri},
		{"Storage Properties", "[" + pairs(t.options, "%s=%s", ", ") + "]"}})
	return slices.DeleteFunc(all, func(detail [2]string) bool { return detail[1] == "" || detail[1] == "[]" })
}

func (c Action) showTablesExtended(s *plan.Show) (plan.Relation, error) {
	all, err := c.listing(s.Database, s.Pattern)
	if err != nil {
		return nil, err
	}
	var rows [][]any
	for _, l := range all {
		t, details := l.table, [][2]string{{"Table", l.name.name}, {"Type", "VIEW"}}
		if t != nil {
			if t, err = c.described(t); err == nil {
				details = c.detailsOf(t)
			}
		} else {
			name := slices.DeleteFunc([]string{l.name.database, l.name.name}, func(s string) bool { return s == "" })
			t, err = c.columnsOf(name)
		}
		if err != nil {
			return nil, err
		}
		if len(t.partitionBy) > 0 {
			details = append(details, [2]string{"Partition Columns", "[`" + strings.Join(t.partitionBy, "`, `") + "`]"})
		}
		var text strings.Builder
		for _, detail := range append(details, [2]string{"Schema", t.schema.Tree()}) {
			text.WriteString(detail[0] + ": " + detail[1] + "\n")
		}
		rows = append(rows, []any{l.name.database, l.name.name, l.table == nil, text.String()})
	}
	fields := slices.Concat(build.TextColumns("namespace", "tableName"),
		[]types.Field{flagColumn("isTemporary")}, build.TextColumns("information"))
	return build.Rows(fields, rows...), nil
}
