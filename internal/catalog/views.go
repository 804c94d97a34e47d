package catalog

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/plan/build"
	"github.com/iskra-data/iskra/internal/sql/parser"
	"github.com/iskra-data/iskra/sparkerr"
)

// This file has the temporary and permanent views.

// View returns the temporary view with the key that plan.ViewName gives, or nil.
func (s *Session) View(key string) plan.Relation {
	views, unlock := s.viewsFor(key)
	defer unlock()
	return views[key]
}

func (s *Session) temporary(name []string) plan.Relation { return s.View(plan.ViewName(name)) }

// viewsFor locks and returns the map that would hold the view with this key.
func (s *Session) viewsFor(key string) (views map[string]plan.Relation, unlock func()) {
	if strings.HasPrefix(key, plan.ViewName([]string{globalDatabase, ""})) {
		return s.catalog.globalViews, s.catalog.lock()
	}
	s.mu.Lock()
	return s.views, s.mu.Unlock
}

func (c Action) createView(v *plan.CreateView) error {
	key := plan.ViewName([]string{v.Name})
	if v.Global {
		key = plan.ViewName([]string{globalDatabase, v.Name})
	}
	rel := c.input(v.Input)
	if v.Columns != nil {
		rel = &plan.ToDF{Unary: build.Over(rel), Names: v.Columns}
	}
	analyzed, err := c.engine.Resolve(rel)
	switch {
	case errors.Is(err, sparkerr.Condition("ASSIGNMENT_ARITY_MISMATCH")) && v.Columns != nil:
		return sparkerr.New("CREATE_VIEW_COLUMN_ARITY_MISMATCH",
			"The view `%s` names %d columns, and its query has another number.", v.Name, len(v.Columns))
	case err != nil:
		return err
	case c.sql == nil:
		// As in Spark, a DataFrame keeps the views that it read, and SQL text looks them up anew.
		rel = plan.BindViews(rel, analyzed.Views)
	case analyzed.Views[key] != nil && !plan.NamesTable(analyzed.Views[key]) && v.Replace:
		return sparkerr.New("RECURSIVE_VIEW", "The view `%s` would refer to itself.", v.Name)
	default:
		if err := c.checkUniqueNames(analyzed.Schema.Fields); err != nil {
			return err
		}
		followAppends(v.Input)
		rel = withTables(rel, analyzed)
	}
	views, unlock := c.viewsFor(key)
	old := views[key]
	if old == nil || v.Replace {
		views[key] = rel
	}
	unlock()
	if old != nil && !v.Replace {
		return sparkerr.New("TEMP_TABLE_OR_VIEW_ALREADY_EXISTS", "The temporary view `%s` already exists.", v.Name)
	}
	c.engine.ViewDropped(old)
	return nil
}

func (c Action) dropView(v *plan.DropView) error {
	key := plan.ViewName(v.Name)
	views, unlock := c.viewsFor(key)
	old := views[key]
	delete(views, key)
	unlock()
	if old == nil && !v.Temporary {
		return c.dropTable(&plan.DropTable{Name: v.Name, IfExists: v.IfExists}, true)
	} else if old == nil && !v.IfExists {
		return sparkerr.New("TABLE_OR_VIEW_NOT_FOUND", "The view `%s` cannot be found.", strings.Join(v.Name, "`.`"))
	}
	c.engine.ViewDropped(old)
	return nil
}

// withTables binds the names of the tables in rel to the database that they are in now.
func withTables(rel plan.Relation, analyzed *Resolved) plan.Relation {
	tables := maps.Clone(analyzed.Views)
	maps.DeleteFunc(tables, func(_ string, bound plan.Relation) bool { return !plan.NamesTable(bound) })
	return plan.BindViews(rel, tables)
}

func (c Action) createPermanentView(s *plan.CreatePermanentView) error {
	if c.inExternal(s.Name) != nil {
		return sparkerr.Unsupported("a view in an Iceberg catalog")
	}
	return c.replace(s.Name, func(name tableName, old *tableEntry) (*tableEntry, error) {
		switch {
		case old == nil:
		case s.Mode == plan.Ignore:
			return old, nil
		case s.Mode != plan.Overwrite:
			return nil, tableExists(name)
		case old.view == nil:
			return nil, sparkerr.New("EXPECT_VIEW_NOT_TABLE.NO_ALTERNATIVE", "%s is a table, and a view cannot replace it.", name)
		}
		rel := c.input(s.Input)
		if s.Columns != nil {
			rel = &plan.ToDF{Unary: build.Over(rel), Names: s.Columns}
		}
		analyzed, err := c.engine.Resolve(rel)
		if err = cmp.Or(checkName(name.name), err); err != nil {
			return nil, err
		}
		for key, bound := range analyzed.Views {
			if !plan.NamesTable(bound) {
				return nil, sparkerr.New("INVALID_TEMP_OBJ_REFERENCE",
					"The permanent view %s cannot read the temporary view %q.", name, key)
			} else if slices.Equal(bound.(*plan.Table).Name, name.parts()) {
				return nil, sparkerr.New("RECURSIVE_VIEW", "The view %s would refer to itself.", name)
			}
		}
		followAppends(s.Input)
		t := &tableEntry{name: name, id: uuid.NewString(), schema: analyzed.Schema, Notes: s.Notes,
			view: plan.BindViews(rel, analyzed.Views), viewText: newViewText(s, analyzed.Views)}
		if err := checkStorable(t); err != nil && c.lasts() {
			return nil, err
		}
		for i, f := range t.schema.Fields {
			if comment, ok := s.ColumnComments[f.Name]; ok {
				t.schema.Fields[i].Metadata = parser.CommentMetadata(comment)
			}
		}
		return t, c.arrangeColumns(t)
	})
}

// followAppends has the paths that a view's SQL text names see new rows, as its tables do. The text has just been parsed.
func followAppends(query plan.Relation) {
	for node := range plan.Walk(query) {
		if read, ok := node.(*plan.Read); ok {
			read.FollowsAppends = true
		}
	}
}
