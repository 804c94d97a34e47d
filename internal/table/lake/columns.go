package lake

import (
	"cmp"
	"slices"
	"strings"

	"github.com/iskra-data/iskra/internal/conf"
	"github.com/iskra-data/iskra/internal/format"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/plan/build"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// This file gives new rows the table's columns.

// insertedRows returns an insert's rows under the names of their columns, and the condition on the rows that it replaces.
func (c *Change) insertedRows(s *plan.Insert) (rows plan.Relation, where plan.Expr, err error) {
	fields, where := slices.Clone(Nullable(c.rules.Schema).Fields), s.Only
	fixed := []plan.Expr{&plan.Star{}}
	for _, p := range s.Partition {
		i := IndexOf(fields, p.Column)
		if i < 0 || !slices.ContainsFunc(c.Base().PartitionBy, func(name string) bool { return strings.EqualFold(name, p.Column) }) {
			return nil, nil, sparkerr.New("NON_PARTITION_COLUMN",
				"`%s` is not a partition column of the table, or is given twice.", p.Column)
		} else if p.Value != nil {
			value := build.Cast(p.Value, fields[i].Type)
			where = And(where, build.Call("<=>", build.Column(p.Column), value))
			fixed = append(fixed, build.As(value, fields[i].Name))
			fields = slices.Delete(fields, i, i+1)
		}
	}
	if s.Columns != nil {
		listed := make([]types.Field, len(s.Columns))
		for n, name := range s.Columns {
			i := IndexOf(fields, name)
			if i < 0 {
				return nil, nil, sparkerr.New("UNRESOLVED_COLUMN.WITH_SUGGESTION",
					"The column `%s` is not one of %q, or is listed twice.", name, c.rules.Schema.Names())
			}
			listed[n] = fields[i]
			fields = slices.Delete(fields, i, i+1)
		}
		fields = listed
	}
	rows = s.Input
	if !s.ByName {
		defaults := make([]plan.Expr, len(fields))
		for i, f := range fields {
			defaults[i] = c.defaultOf(f.Name)
		}
		rows = build.WithDefaults(rows, defaults, func(query plan.Relation) bool {
			_, err := c.Columns(c.Within(query))
			return err == nil
		})
		rows = &plan.Conform{Unary: build.Over(rows), Schema: types.StructOf(fields...), AnyCast: c.kind.isDelta()}
	}
	return c.Within(build.Project(rows, fixed...)), where, nil
}

// defaultOf returns what the word DEFAULT stands for.
func (c *Change) defaultOf(column string) plan.Expr {
	if g := c.rules.Generators[IndexOf(c.rules.Schema.Fields, column)]; g.Kind == Default && g.Value != nil {
		return g.Value
	}
	return build.Literal(types.Void, nil)
}

// byName gives rows the table's columns, and the table any that it may take from them. A frame's types may have to be exact.
func (c *Change) byName(rows plan.Relation, isFrame bool) (plan.Relation, error) {
	have, err := c.Columns(rows)
	if err = cmp.Or(err, c.loadRules()); err != nil {
		return nil, err
	}
	schema, err := mergedFields(c.rules.Schema, have, isFrame && c.rules.ExactTypes)
	if err != nil {
		return nil, sparkerr.New("DELTA_FAILED_TO_MERGE_FIELDS", "Failed to merge fields: the column %v. Cast it to the table's type.", err)
	}
	if schema.String() != c.rules.Schema.String() {
		asked := cmp.Or(c.options.Get("merge-schema"), c.options.OrSetting("mergeSchema", c.Env, conf.DeltaAutoMerge))
		evolves, err := format.Flag("mergeSchema", asked)
		if err == nil && !evolves {
			err = sparkerr.New(c.kind.condition("DELTA_METADATA_MISMATCH", "INCOMPATIBLE_DATA_FOR_TABLE.EXTRA_COLUMNS"),
				"A schema mismatch detected: the table has %s, and the rows %s. To add columns, set the option mergeSchema to true.",
				c.rules.Schema, have)
		}
		if err != nil {
			return nil, err
		} else if err := c.evolve(schema); err != nil {
			return nil, err
		}
	}
	// The rows are spelled as the table is, whatever spark.sql.caseSensitive says.
	named := &plan.ToDF{Unary: build.Over(rows)}
	for _, f := range have.Fields {
		named.Names = append(named.Names, schema.Fields[IndexOf(schema.Fields, f.Name)].Name)
	}
	rows = &plan.Conform{Unary: build.Over(named), Schema: Nullable(c.rules.Schema), Match: plan.MatchByName, AnyCast: c.kind.isDelta()}
	return c.generated(rows, func(column int) (plan.Expr, error) {
		name := c.rules.Schema.Fields[column].Name
		if IndexOf(have.Fields, name) < 0 {
			return build.Literal(types.Boolean, true), nil
		}
		return nil, c.checkGiven(column, false)
	})
}

func (c *Change) evolve(schema *types.Struct) error {
	if err := c.Evolve(schema); err != nil {
		return err
	}
	return c.loadRules()
}

// checkGiven refuses a user's value for a column that takes none.
func (c *Change) checkGiven(column int, updates bool) error {
	name := c.rules.Schema.Fields[column].Name
	switch kind := c.rules.Generators[column].Kind; {
	case updates && (kind == Identity || kind == OptionalIdentity):
		return sparkerr.New("DELTA_IDENTITY_COLUMNS_UPDATE_NOT_SUPPORTED", "The identity column `%s` cannot be updated.", name)
	case kind == Identity:
		return sparkerr.New("DELTA_IDENTITY_COLUMNS_EXPLICIT_INSERT_NOT_SUPPORTED",
			"The column `%s` is GENERATED ALWAYS AS IDENTITY, and takes no value.", name)
	}
	return nil
}

// generated fills in the columns that have a generator. when returns the condition on the rows that lack one, or nil for none.
func (c *Change) generated(rows plan.Relation, when func(column int) (plan.Expr, error)) (plan.Relation, error) {
	// A computed column may depend on a default.
	for _, computed := range []bool{false, true} {
		step := &plan.WithColumns{Unary: build.Over(rows)}
		for i, f := range c.rules.Schema.Fields {
			g, ok := c.rules.Generators[i]
			if !ok || (g.Kind == Computed) != computed {
				continue
			}
			lacking, err := when(i)
			if err != nil {
				return nil, err
			} else if lacking != nil {
				value := &plan.Cast{Input: g.Value, Type: coerce.AsNullable(f.Type), Into: f.Name, Metadata: f.Metadata}
				step.Columns = append(step.Columns, build.As(build.Call("when", lacking, value, build.Column(f.Name)), f.Name))
				c.Pending.Generated[i] = true
			}
		}
		if step.Columns != nil {
			rows = step
		}
	}
	return rows, nil
}
