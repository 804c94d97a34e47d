package catalog

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/plan/build"
	"github.com/iskra-data/iskra/internal/sql/builtin"
	"github.com/iskra-data/iskra/internal/sql/parser"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// This file has the defaults of columns.

func hasDefault(f types.Field) bool { return parser.Note(f.Metadata, parser.DefaultKey) != "" }

// noted returns the value whose SQL a column has under a key, or null.
func noted(f types.Field, key string) plan.Expr {
	text := parser.Note(f.Metadata, key)
	if text == "" {
		return build.Literal(types.Void, nil)
	}
	return &plan.Cast{Input: &plan.ExprText{Text: text}, Type: f.Type, Into: f.Name, Metadata: f.Metadata}
}

// checkDefault returns the SQL of the value that a column's default has now.
func (c Action) checkDefault(f types.Field) (string, error) {
	text := parser.Note(f.Metadata, parser.DefaultKey)
	invalid := func(kind, problem string) error {
		return sparkerr.New(sparkerr.Condition("INVALID_DEFAULT_VALUE."+kind), "The default %s of `%s` %s.", text, f.Name, problem)
	}
	e, err := parser.Expr(text)
	if err != nil {
		return "", err
	}
	for node := range plan.Walk(build.Project(new(plan.OneRow), e)) {
		switch node := node.(type) {
		case *plan.Subquery:
			return "", invalid("SUBQUERY_EXPRESSION", "has a subquery")
		case *plan.Call:
			if called := builtin.Lookup(node.Name); called == nil || called.Has(builtin.Volatile) || called.Kind != builtin.Scalar {
				return "", invalid("NOT_CONSTANT", "is not a constant")
			}
		}
	}
	if analyzed, err := c.engine.Resolve(build.Project(new(plan.OneRow), e)); err != nil || analyzed.Temporary != nil {
		return "", invalid("UNRESOLVED_EXPRESSION", "cannot be resolved")
	}
	rows, err := c.engine.Rows(build.Project(new(plan.OneRow), noted(f, parser.DefaultKey)))
	if errors.Is(err, sparkerr.Condition("EXCEED_LIMIT_LENGTH")) {
		return "", err
	} else if err != nil {
		return "", invalid("DATA_TYPE", "does not fit "+types.SQL(f.Type))
	}
	return builtin.LiteralSQL(f.Type, rows[0][0], c.conf.Zone), nil
}

// withDefaults checks the defaults of new columns, and notes their values for the files that lack them.
func (c Action) withDefaults(fields []types.Field, format string, hasFiles bool) ([]types.Field, error) {
	fields = slices.Clone(fields)
	for i, f := range fields {
		if !hasDefault(f) {
			continue
		}
		value, err := c.checkDefault(f)
		switch {
		case err != nil:
			return nil, err
		case isLakeFormat(format):
		case !slices.Contains([]string{"parquet", "csv", "json"}, format):
			return nil, sparkerr.New("DEFAULT_UNSUPPORTED", "A table in the format %s cannot have defaults.", format)
		case format != "parquet" && hasFiles:
			return nil, sparkerr.Unsupported("a default for %s files that are already written; use Parquet", format)
		default:
			fields[i].Metadata = parser.WithNote(f.Metadata, parser.AbsentKey, &value)
		}
	}
	return fields, nil
}

// withCheckedDefaults returns s as its format takes it.
func (c Action) withCheckedDefaults(s *plan.CreateTable) (_ *plan.CreateTable, err error) {
	if s.Schema == nil || !slices.ContainsFunc(s.Schema.Fields, hasDefault) {
		return s, nil
	}
	checked := *s
	checked.Schema = new(types.Struct)
	checked.Schema.Fields, err = c.withDefaults(s.Schema.Fields, cmp.Or(s.Format, "parquet"), s.Location != "")
	if isLakeFormat(s.Format) {
		checked.Generated = map[string]plan.Generated{}
		maps.Copy(checked.Generated, s.Generated)
		for _, f := range s.Schema.Fields {
			if hasDefault(f) {
				checked.Generated[f.Name] = plan.Generated{SQL: parser.Note(f.Metadata, parser.DefaultKey), TakesValues: true}
			}
		}
	}
	return &checked, err
}

// absentValues returns the Absent of a read of a table.
func (c Action) absentValues(t *tableEntry) (map[string]any, error) {
	var names []string
	var values []plan.Expr
	for _, f := range t.schema.Fields {
		if t.format == "parquet" && parser.Note(f.Metadata, parser.AbsentKey) != "" {
			names, values = append(names, f.Name), append(values, noted(f, parser.AbsentKey))
		}
	}
	if names == nil {
		return nil, nil
	}
	rows, err := c.engine.Rows(build.Project(new(plan.OneRow), values...))
	absent := map[string]any{}
	for i := 0; i < len(names) && err == nil; i++ {
		absent[names[i]] = rows[0][i]
	}
	return absent, err
}

// withDefaultColumns adds to rows with names those of a table's columns that they lack and that have defaults.
func (c Action) withDefaultColumns(rows plan.Relation, table *types.Struct) (plan.Relation, error) {
	if !slices.ContainsFunc(table.Fields, hasDefault) {
		return rows, nil
	}
	analyzed, err := c.engine.Resolve(rows)
	if err != nil {
		return nil, err
	}
	items := []plan.Expr{&plan.Star{}}
	for _, f := range table.Fields {
		if hasDefault(f) && c.conf.FieldIndex(analyzed.Schema.Fields, f.Name) < 0 {
			items = append(items, build.As(noted(f, parser.DefaultKey), f.Name))
		}
	}
	return build.Project(rows, items...), nil
}
