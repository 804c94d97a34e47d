package catalog

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/plan/build"
	"github.com/iskra-data/iskra/internal/secret"
	"github.com/iskra-data/iskra/internal/sql/builtin"
	"github.com/iskra-data/iskra/internal/sql/parser"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// This file spells out a table's definition, as SQL or as JSON.

func quoted(text string) string { return builtin.LiteralSQL(types.String, text, nil) }

var bareName = regexp.MustCompile(`^[A-Za-z_]\w*$`)

// nameList quotes only the names that need it.
func nameList(separator string, names ...string) string {
	names = slices.Clone(names)
	for i, name := range names {
		if !bareName.MatchString(name) {
			names[i] = plan.QuoteName(name)
		}
	}
	return strings.Join(names, separator)
}

func indented(items []string) string { return "(\n  " + strings.Join(items, ",\n  ") + ")" }

func quotedPairs(keyword string, entries map[string]string) []string {
	var items []string
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		items = append(items, quoted(key)+" = "+quoted(secret.Redact(key, entries[key])))
	}
	if items == nil {
		return nil
	}
	return []string{keyword + " " + indented(items)}
}

func (c Action) showCreate(name []string) (plan.Relation, error) {
	found, err := c.find(name)
	t := found.table
	if err != nil {
		return nil, err
	} else if t == nil {
		return nil, sparkerr.New("EXPECT_PERMANENT_VIEW_NOT_TEMP",
			"%s is a temporary view, which has no definition.", plan.QuoteName(name...))
	} else if t.isLake() {
		return nil, sparkerr.Unsupported("SHOW CREATE TABLE of a Delta or an Iceberg table")
	}
	var comment []string
	if t.Comment != "" {
		comment = []string{"COMMENT " + quoted(t.Comment)}
	}
	properties := quotedPairs("TBLPROPERTIES", t.Properties)
	var lines []string
	if t.view != nil {
		lines = slices.Concat([]string{"CREATE VIEW " + nameList(".", t.name.parts()[1:]...) + " " + t.columnsSQL()}, comment, properties,
			[]string{"WITH SCHEMA COMPENSATION", "AS " + secret.Hide(t.viewText.Query)})
	} else {
		lines = slices.Concat([]string{"CREATE TABLE " + nameList(".", t.name.parts()...) + " " + t.columnsSQL(), "USING " + t.format},
			quotedPairs("OPTIONS", t.options), t.layoutSQL(), comment)
		if _, uri, err := c.locate(t.location); err == nil && !t.managed && t.location != "" {
			lines = append(lines, "LOCATION "+quoted(secret.Hide(uri)))
		}
		lines = append(lines, properties...)
	}
	return build.List("createtab_stmt", []string{strings.Join(lines, "\n") + "\n"}), nil
}

func (t *tableEntry) columnsSQL() string {
	columns := make([]string, len(t.schema.Fields))
	for i, f := range t.schema.Fields {
		columns[i] = nameList("", f.Name)
		if t.view == nil {
			columns[i] += " " + parser.Declared(f, types.SQL)
		}
		if t.view == nil && hasDefault(f) {
			columns[i] += " DEFAULT " + parser.Note(f.Metadata, parser.DefaultKey)
		}
		if f.Comment() != "" {
			columns[i] += " COMMENT " + quoted(f.Comment())
		}
	}
	return indented(columns)
}

func (t *tableEntry) layoutSQL() (lines []string) {
	for i, columns := range [][]string{t.partitionBy, t.ClusterBy, t.BucketBy, t.SortBy} {
		if len(columns) > 0 {
			lines = append(lines, [...]string{"PARTITIONED", "CLUSTER", "CLUSTERED", "SORTED"}[i]+" BY ("+nameList(", ", columns...)+")")
		}
	}
	if t.Buckets > 0 {
		lines = append(lines, fmt.Sprintf("INTO %d BUCKETS", t.Buckets))
	}
	return lines
}

type object = map[string]any

func (c Action) describeAsJSON(t *tableEntry) plan.Relation {
	all := object{"table_name": t.name.name, "columns": fieldsAsJSON(t.schema.Fields), "type": "VIEW"}
	if t.name.database != "" {
		all["catalog_name"], all["namespace"], all["schema_name"] = t.name.parts()[0], []string{t.name.database}, t.name.database
		for _, detail := range c.detailsOf(t) {
			if slices.Contains([]string{"Type", "Provider", "Comment", "Location", "View Text"}, detail[0]) {
				all[strings.ReplaceAll(strings.ToLower(detail[0]), " ", "_")] = detail[1]
			}
		}
	}
	for key, names := range map[string][]string{"partition_columns": t.partitionBy, "clustering_columns": t.ClusterBy,
		"bucket_columns": t.BucketBy, "sort_columns": t.SortBy} {
		if len(names) > 0 {
			all[key] = names
		}
	}
	for key, entries := range map[string]map[string]string{"table_properties": t.Properties, "storage_properties": t.options} {
		shown := object{}
		for name, value := range entries {
			shown[name], all[key] = secret.Redact(name, value), shown
		}
	}
	if t.Buckets > 0 {
		all["num_buckets"] = t.Buckets
	}
	text, _ := json.Marshal(all) // it has only texts and numbers
	return build.List("json_metadata", []string{string(text)})
}

func fieldsAsJSON(fields []types.Field) []object {
	all := make([]object, len(fields))
	for i, f := range fields {
		sizes := parser.Sizes(f)
		all[i] = object{"name": f.Name, "type": typeAsJSON(f.Type, &sizes), "nullable": f.Nullable}
		for key, text := range map[string]string{"comment": f.Comment(), "default": parser.Note(f.Metadata, parser.DefaultKey)} {
			if text != "" {
				all[i][key] = text
			}
		}
	}
	return all
}

// typeAsJSON takes the size of each string off the front of sizes, if that has any.
func typeAsJSON(t types.Type, sizes *[]parser.Size) object {
	interval := func(start, end types.Unit) object {
		return object{"name": "interval", "start_unit": start.String(), "end_unit": end.String()}
	}
	switch t := t.(type) {
	case *types.Array:
		return object{"name": "array", "element_type": typeAsJSON(t.Elem, sizes), "element_nullable": t.ContainsNull}
	case *types.Map:
		return object{"name": "map", "key_type": typeAsJSON(t.Key, sizes), "value_type": typeAsJSON(t.Value, sizes),
			"value_nullable": t.ValueContainsNull}
	case *types.Struct:
		fields := fieldsAsJSON(t.Fields)
		for i, f := range t.Fields {
			fields[i]["type"] = typeAsJSON(f.Type, sizes)
		}
		return object{"name": "struct", "fields": fields}
	case types.Decimal:
		return object{"name": "decimal", "precision": t.Precision, "scale": t.Scale}
	case types.YearMonthInterval:
		return interval(t.Start, t.End)
	case types.DayTimeInterval:
		return interval(t.Start, t.End)
	default:
	}
	size := parser.Size{Length: -1}
	if t == types.String && len(*sizes) > 0 {
		size, *sizes = (*sizes)[0], (*sizes)[1:]
	}
	switch {
	case size.Padded:
		return object{"name": "char", "length": size.Length}
	case size.Length >= 0:
		return object{"name": "varchar", "length": size.Length}
	case t == types.String:
		return object{"name": "string", "collation": "UTF8_BINARY"}
	case t == types.Timestamp:
		return object{"name": "timestamp_ltz"}
	}
	return object{"name": t.String()}
}
