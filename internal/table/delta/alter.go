package delta

import (
	"maps"
	"slices"
	"strings"

	"github.com/iskra-data/iskra/internal/conf"
	"github.com/iskra-data/iskra/internal/format"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/plan/build"
	"github.com/iskra-data/iskra/internal/sql/parser"
	"github.com/iskra-data/iskra/internal/table"
	"github.com/iskra-data/iskra/internal/table/lake"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

func (t *txn) Alter(s *plan.AlterTable) (err error) {
	m, schema := t.metadata.copy(), types.StructOf(slices.Clone(t.columns.logged.Fields)...)
	switch {
	case s.AddColumns != nil:
		if slices.ContainsFunc(s.AddColumns, func(f types.Field) bool { return !f.Nullable }) {
			return sparkerr.New("DELTA_OPERATION_NOT_ALLOWED", "An added column cannot be NOT NULL, since the old rows lack it.")
		}
		if slices.ContainsFunc(s.AddColumns, func(f types.Field) bool { return note[string](f, parser.DefaultKey) != "" }) {
			return sparkerr.New("DELTA_OPERATION_NOT_ALLOWED",
				"An added column cannot have a default, since the old rows lack it. Add the column, and then SET DEFAULT.")
		}
		schema.Fields = append(schema.Fields, s.AddColumns...)
	case s.DropColumns != nil:
		for _, name := range s.DropColumns {
			i, err := t.changeable(schema, name)
			if err != nil {
				return err
			} else if lake.IndexOf(schema.Fields, name) >= 0 && slices.Contains(m.PartitionColumns, schema.Fields[i].Name) {
				return sparkerr.New("DELTA_UNSUPPORTED_DROP_PARTITION_COLUMN", "The partition column `%s` cannot be dropped.", name)
			}
			schema.Fields = slices.Delete(schema.Fields, i, i+1)
		}
	case s.Column != nil:
		err = t.alterColumn(m, schema, s.Column)
	case s.Comment != nil:
		m.Description = *s.Comment
	case s.Constraint != "":
		err = t.alterConstraint(m, s)
	default:
		maps.DeleteFunc(m.Properties, func(key, _ string) bool {
			return slices.ContainsFunc(s.UnsetProperties, func(unset string) bool {
				return key == unset || strings.HasPrefix(key, "delta.") && strings.EqualFold(key, unset)
			})
		})
		err = t.setProperties(m, s.SetProperties)
		if from, to := t.columns.mapping, m.mapping(); err == nil && from != to && (from != "none" || to != "name") {
			err = sparkerr.Unsupported("changing the column mapping of a Delta table from %s to %s", from, to)
		}
		m.Properties[maxColumnIDProperty] = t.metadata.Properties[maxColumnIDProperty]
		maps.DeleteFunc(m.Properties, func(key, value string) bool { return key == maxColumnIDProperty && value == "" })
	}
	if err == nil {
		err = format.CheckNestedNames(table.Env{Conf: new(conf.Query)}, schema)
	}
	if err != nil {
		return err
	}
	return t.redefine(m, schema, false, true)
}

func findColumn(schema *types.Struct, name string) (int, error) {
	if i := lake.IndexOf(schema.Fields, name); i >= 0 {
		return i, nil
	}
	return 0, sparkerr.New("UNRESOLVED_COLUMN.WITH_SUGGESTION", "The column `%s` is not one of %q.", name, schema.Names())
}

// changeable finds a column that is to be renamed or dropped.
func (t *txn) changeable(schema *types.Struct, name string) (int, error) {
	if t.columns.mapping == "none" {
		return 0, sparkerr.New("DELTA_UNSUPPORTED_RENAME_COLUMN",
			"To rename or drop a column of a Delta table, first set its property %s to name.", mappingProperty)
	}
	return t.independent(schema, name)
}

// independent finds a column that no constraint, generated column or clustering depends on.
func (t *txn) independent(schema *types.Struct, name string) (int, error) {
	i, err := findColumn(schema, name)
	if err != nil {
		return 0, err
	}
	rules, err := t.Rules()
	if err != nil {
		return 0, err
	}
	for _, check := range rules.Checks {
		if lake.Mentions(check.SQL, schema.Fields[i]) {
			return 0, sparkerr.New("DELTA_CONSTRAINT_DEPENDENT_COLUMN_CHANGE",
				"The column `%s` cannot change, since %s depends on it.", name, check.SQL)
		}
	}
	if slices.Contains(t.base.ClusterBy, schema.Fields[i].Name) {
		return 0, sparkerr.Unsupported("changing the clustering column `%s`", name)
	}
	return i, nil
}

func (t *txn) alterColumn(m *metadata, schema *types.Struct, c *plan.AlterColumn) error {
	find := findColumn
	if c.RenameTo != "" {
		find = t.changeable
	} else if c.Type != nil {
		find = t.independent
	}
	i, err := find(schema, c.Name)
	if err != nil {
		return err
	}
	switch f := &schema.Fields[i]; {
	case c.RenameTo != "":
		if p := slices.Index(t.columns.partitionBy, i); p >= 0 {
			m.PartitionColumns[p] = c.RenameTo
		}
		f.Name = c.RenameTo
	case c.Comment != nil:
		*f = withNote(*f, "comment", *c.Comment)
	case c.Default != nil || c.DropDefault:
		f.Metadata = parser.WithNote(f.Metadata, parser.DefaultKey, c.Default)
	case c.Nullable != nil:
		if !*c.Nullable {
			err = t.checkRows(build.Call("isnotnull", build.Column(f.Name)), "DELTA_NEW_NOT_NULL_VIOLATION", "NOT NULL")
		}
		f.Nullable = *c.Nullable
	case c.Type == f.Type:
	case !m.enables(wideningProperty) || !lake.Widens(f.Type, c.Type):
		return sparkerr.New("DELTA_UNSUPPORTED_ALTER_TABLE_CHANGE_COL_OP", "The column `%s` cannot change from %s to %s. With the table "+
			"property %s, an integer, a float or a decimal can be widened.", f.Name, types.SQL(f.Type), types.SQL(c.Type), wideningProperty)
	default:
		name := func(t types.Type) string { return strings.Trim(parser.TypeJSON(t), `"`) }
		change := map[string]string{"fromType": name(f.Type), "toType": name(c.Type)}
		*f = withNote(*f, typeChangesKey, append(note[[]any](*f, typeChangesKey), change))
		f.Type = c.Type
	}
	return err
}

func (t *txn) checkRows(condition plan.Expr, problem sparkerr.Condition, constraint string) error {
	n, err := t.Violations(t.base, condition)
	if n > 0 {
		return sparkerr.New(problem, "%d rows in %s violate the new %s constraint.", n, t.log.root, constraint)
	}
	return err
}

func (t *txn) alterConstraint(m *metadata, s *plan.AlterTable) error {
	key := constraintPrefix + strings.ToLower(s.Constraint)
	switch _, exists := m.Properties[key]; {
	case s.Check != "" && exists:
		return sparkerr.New("DELTA_CONSTRAINT_ALREADY_EXISTS", "The constraint %s already exists.", s.Constraint)
	case s.Check != "":
		m.Properties[key] = s.Check
		return t.checkRows(&plan.ExprText{Text: s.Check}, "DELTA_NEW_CHECK_CONSTRAINT_VIOLATION", "CHECK ("+s.Check+")")
	case !exists && !s.Lenient:
		return sparkerr.New("DELTA_CONSTRAINT_DOES_NOT_EXIST", "There is no constraint %s.", s.Constraint)
	}
	delete(m.Properties, key)
	return nil
}
