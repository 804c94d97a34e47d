package catalog

import (
	"slices"
	"strings"

	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/plan/build"
	"github.com/iskra-data/iskra/types"
)

func (c Action) describe(s *plan.Describe) (plan.Relation, error) {
	if rows := c.describeTable(s); rows != nil {
		return rows, nil
	}
	analyzed, err := c.engine.Resolve(c.input(s.Input))
	if err != nil {
		return nil, err
	}
	var rows [][]any
	for _, column := range analyzed.Schema.Fields {
		rows = append(rows, []any{column.Name, column.Type.String(), orNull(column.Comment())})
	}
	return build.Rows(append(build.TextColumns("col_name", "data_type"),
		types.Field{Name: "comment", Type: types.String, Nullable: true}), rows...), nil
}

// describeTable returns the rows of DESCRIBE for a table of the catalog, or nil for anything else.
func (c Action) describeTable(s *plan.Describe) plan.Relation {
	named, ok := s.Input.(*plan.Table)
	if !ok {
		return nil
	}
	found, _ := c.find(named.Name)
	t := found.table
	if t == nil {
		return nil
	}
	var rows [][]any
	for _, f := range t.schema.Fields {
		rows = append(rows, []any{f.Name, f.Type.String(), orNull(f.Comment())})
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
	if s.Extended {
		rows = append(rows, []any{"", "", ""}, []any{"# Detailed Table Information", "", ""})
		for _, detail := range c.detailsOf(t) {
			rows = append(rows, []any{detail[0], detail[1], ""})
		}
	}
	return build.Rows(append(build.TextColumns("col_name", "data_type"), optionalText("comment")), rows...)
}

// detailsOf returns the name and value of each thing that is known of a table or a view.
func (c Action) detailsOf(t *tableEntry) [][2]string {
	uri := t.uri
	if t.view == nil && uri == "" {
		_, uri, _ = c.locate(t.location) // it was accepted when the table was made
	}
	all := slices.Concat([][2]string{{"Catalog", t.name.parts()[0]}, {"Database", t.name.database}, {"Table", t.name.name},
		{"Type", t.kind()}, {"Provider", t.format}}, t.bucketDetails(), [][2]string{{"Comment", t.Comment}, {"Location", uri}})
	return slices.DeleteFunc(all, func(detail [2]string) bool { return detail[1] == "" })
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
