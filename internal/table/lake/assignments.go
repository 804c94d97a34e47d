package lake

import (
	"slices"
	"strings"

	"github.com/iskra-data/iskra/internal/conf"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/plan/build"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// This file works out the value that each clause of a MERGE or an UPDATE gives each column.

func (m *merger) evolves() bool {
	return m.Source != nil && (m.Evolve || conf.DeltaAutoMerge.In(m.Env.Conf))
}

// resolveClauses sets the values, and first adds to the table any columns that they need.
func (m *merger) resolveClauses() (err error) {
	source := types.StructOf()
	if m.Source != nil {
		if source, err = m.Columns(m.Within(m.Source)); err != nil {
			return err
		}
	}
	sets, qualifiers := make([][]plan.Assignment, len(m.Clauses)), map[string]bool{}
	for n, c := range m.Clauses {
		if c.Condition == nil && slices.ContainsFunc(m.Clauses[n+1:], func(later plan.MergeClause) bool { return later.When == c.When }) {
			return sparkerr.New([...]sparkerr.Condition{plan.Matched: "NON_LAST_MATCHED_CLAUSE_OMIT_CONDITION",
				plan.NotMatched:         "NON_LAST_NOT_MATCHED_BY_TARGET_CLAUSE_OMIT_CONDITION",
				plan.NotMatchedBySource: "NON_LAST_NOT_MATCHED_BY_SOURCE_CLAUSE_OMIT_CONDITION"}[c.When],
				"Of the clauses of one kind in a MERGE, only the last may have no condition.")
		}
		for _, a := range c.Set {
			a.Field = m.unqualified(a.Field, qualifiers)
			if build.IsDefault(a.Value) && len(a.Field) == 1 &&
				IndexOf(slices.Concat(source.Fields, m.rules.Schema.Fields), "default") < 0 {
				a.Value = m.defaultOf(a.Field[0])
			}
			sets[n] = append(sets[n], a)
		}
		if c.All {
			if sets[n], err = m.everyColumn(c, source); err != nil {
				return err
			}
		}
	}
	if m.evolves() {
		if err := m.takeColumns(source, slices.Concat(sets...)); err != nil {
			return err
		}
	}
	m.values = make([][]plan.Expr, len(m.Clauses))
	for n, c := range m.Clauses {
		if m.values[n], err = m.columnValues(c, sets[n]); err != nil {
			return err
		}
	}
	return nil
}

// unqualified drops the target's name or alias from the front of a field's. known remembers the answers.
func (m *merger) unqualified(field []string, known map[string]bool) []string {
	for n := min(3, len(field)-1); n > 0; n-- {
		key := plan.ViewName(field[:n])
		if _, ok := known[key]; !ok {
			all, err := m.Columns(m.Within(build.Project(m.Target, &plan.Star{Target: field[:n]})))
			known[key] = err == nil && slices.Equal(all.Names(), m.table.Columns.Names())
		}
		if known[key] {
			return field[n:]
		}
	}
	return field
}

// everyColumn spells out UPDATE SET * or INSERT *.
func (m *merger) everyColumn(c plan.MergeClause, source *types.Struct) (set []plan.Assignment, _ error) {
	var add func(path []string, value plan.Expr, from, to types.Type)
	add = func(path []string, value plan.Expr, from, to types.Type) {
		given, isStruct := from.(*types.Struct)
		old, wasStruct := to.(*types.Struct)
		if !isStruct || !wasStruct || c.Action != plan.UpdateRow || !m.evolves() || holdsAll(Nullable(given), Nullable(old)) {
			set = append(set, plan.Assignment{Field: path, Value: value})
			return
		}
		// The fields that only the table has keep their values.
		for _, f := range given.Fields {
			var to types.Type
			if i := IndexOf(old.Fields, f.Name); i >= 0 {
				to = old.Fields[i].Type
			}
			add(append(slices.Clip(path), f.Name), field(value, f.Name), f.Type, to)
		}
	}
	for column, f := range m.rules.Schema.Fields {
		_, generated := m.rules.Generators[column]
		if i := IndexOf(source.Fields, f.Name); i >= 0 {
			add([]string{f.Name}, columnOf(m.source, source.Fields[i].Name), source.Fields[i].Type, f.Type)
		} else if !generated && !m.evolves() {
			return nil, sparkerr.New(m.kind.condition("DELTA_MERGE_UNRESOLVED_EXPRESSION", "UNRESOLVED_COLUMN.WITH_SUGGESTION"),
				"Cannot resolve `%s` for the * of a MERGE: the source has only the columns %q.", f.Name, source.Names())
		}
	}
	for _, f := range source.Fields {
		if m.evolves() && IndexOf(m.rules.Schema.Fields, f.Name) < 0 {
			add([]string{f.Name}, columnOf(m.source, f.Name), f.Type, nil)
		}
	}
	return set, nil
}

// takeColumns adds to the table the source's columns and fields that are assigned under their own names.
func (m *merger) takeColumns(source *types.Struct, set []plan.Assignment) error {
	var paths [][]string
	for _, a := range set {
		paths = append(paths, a.Field)
	}
	schema, err := mergedFields(m.rules.Schema, fieldsAt(source, paths), false)
	if err != nil || schema.String() == m.rules.Schema.String() {
		return err
	}
	return m.evolve(schema)
}

func fieldsAt(s *types.Struct, paths [][]string) *types.Struct {
	chosen := types.StructOf()
	for _, f := range s.Fields {
		var below [][]string
		for _, path := range paths {
			if strings.EqualFold(path[0], f.Name) {
				below = append(below, path[1:])
			}
		}
		if inner, ok := f.Type.(*types.Struct); ok && !slices.ContainsFunc(below, func(path []string) bool { return len(path) == 0 }) {
			f.Type = fieldsAt(inner, below)
		}
		if below != nil {
			chosen.Fields = append(chosen.Fields, f)
		}
	}
	return chosen
}

func (m *merger) columnValues(c plan.MergeClause, set []plan.Assignment) ([]plan.Expr, error) {
	updates := c.Action == plan.UpdateRow
	values, err := m.fieldValues(m.rules.Schema, set, 0, func(name string) (plan.Expr, types.Type) {
		if i := IndexOf(m.table.Columns.Fields, name); i >= 0 && updates {
			return columnOf(m.target, name), m.table.Columns.Fields[i].Type
		}
		return nil, nil
	})
	for column := 0; column < len(values) && err == nil; column++ {
		if values[column] != nil {
			err = m.checkGiven(column, updates)
		} else if updates && m.Source == nil && m.rules.Generators[column].Kind != Computed {
			// With no join in the way, the scan reads a row's other columns only if it passes the condition.
			values[column] = columnOf(m.target, m.rules.Schema.Fields[column].Name)
		}
	}
	return values, err
}

// oldValue returns the value that a field has before an update, and its type. They are nil if it has none.
type oldValue func(name string) (plan.Expr, types.Type)

// fieldValues returns the value of each field of a struct, or nil where none is assigned. Its fields are named at a depth in the set.
func (m *merger) fieldValues(s *types.Struct, set []plan.Assignment, depth int, old oldValue) (values []plan.Expr, err error) {
	byField := make([][]plan.Assignment, len(s.Fields))
	for _, a := range set {
		i := IndexOf(s.Fields, a.Field[depth])
		if i < 0 {
			return nil, sparkerr.New("UNRESOLVED_COLUMN.WITH_SUGGESTION",
				"Cannot assign to %s, since `%s` is not one of %q.", plan.QuoteName(a.Field...), a.Field[depth], s.Names())
		}
		byField[i] = append(byField[i], a)
	}
	values = make([]plan.Expr, len(s.Fields))
	for i, f := range s.Fields {
		if byField[i] != nil {
			if values[i], err = m.fieldValue(f, byField[i], depth, old); err != nil {
				return nil, err
			}
		}
	}
	return values, nil
}

func (m *merger) fieldValue(f types.Field, set []plan.Assignment, depth int, old oldValue) (plan.Expr, error) {
	name := plan.QuoteName(set[0].Field[:depth+1]...)
	store := func(value plan.Expr, f types.Field) plan.Expr {
		return &plan.Cast{Origin: value.Where(), Input: value, Type: coerce.AsNullable(f.Type),
			Into: f.Name, Metadata: f.Metadata, Partial: m.evolves()}
	}
	inner, isStruct := f.Type.(*types.Struct)
	switch whole := slices.ContainsFunc(set, func(a plan.Assignment) bool { return len(a.Field) == depth+1 }); {
	case whole && len(set) > 1:
		return nil, sparkerr.New(m.kind.condition("DELTA_CONFLICT_SET_COLUMN", "DATATYPE_MISMATCH.INVALID_ROW_LEVEL_OPERATION_ASSIGNMENTS"),
			"%s is assigned more than once.", name)
	case whole:
		return store(set[0].Value, f), nil
	case !isStruct:
		return nil, sparkerr.New("INVALID_EXTRACT_BASE_FIELD_TYPE", "%s is no struct, so it has no field to assign to.", name)
	}
	parent, parentType := old(f.Name)
	oldField := func(name string) (plan.Expr, types.Type) {
		if s, ok := parentType.(*types.Struct); ok && IndexOf(s.Fields, name) >= 0 {
			return field(parent, name), s.Fields[IndexOf(s.Fields, name)].Type
		}
		return nil, nil
	}
	values, err := m.fieldValues(inner, set, depth+1, oldField)
	packed := build.Call("named_struct")
	for i, value := range values {
		if value == nil {
			value, _ = oldField(inner.Fields[i].Name)
			if value == nil {
				value = build.Literal(types.Void, nil)
			}
			value = store(value, inner.Fields[i])
		}
		packed.Args = append(packed.Args, build.String(inner.Fields[i].Name), value)
	}
	return packed, err
}
