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
		rel = plan.BindViews(rel, analyzed.tables())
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

func (c Action) alterTemporaryView(s *plan.AlterTable) error {
	last := len(s.Name) - 1
	if s.Query != nil {
		return c.createView(&plan.CreateView{Name: s.Name[last], Input: s.Query.Input, Replace: true, Global: last > 0})
	} else if s.RenameTo == nil {
		return sparkerr.New("EXPECT_PERMANENT_VIEW_NOT_TEMP", "A temporary view has only a name and a query to change.")
	} else if len(s.RenameTo) > 1 {
		return sparkerr.New("_LEGACY_ERROR_TEMP_1074", "A temporary view's new name has one part.")
	}
	from, to := plan.ViewName(s.Name), plan.ViewName(append(s.Name[:last:last], s.RenameTo...))
	views, unlock := c.viewsFor(from)
	defer unlock()
	if views[to] != nil {
		return sparkerr.New("TABLE_OR_VIEW_ALREADY_EXISTS", "The temporary view `%s` already exists.", s.RenameTo[0])
	} else if views[from] == nil {
		return noTable(s.Name)
	}
	views[to] = views[from]
	delete(views, from)
	return nil
}

// tables binds the names of the tables in a query to the database that they are in now.
func (r *Resolved) tables() map[string]plan.Relation {
	tables := maps.Clone(r.Views)
	maps.DeleteFunc(tables, func(_ string, bound plan.Relation) bool { return !plan.NamesTable(bound) })
	return tables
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
		if err := analyzed.checkLasts(name); err != nil {
			return nil, err
		}
		for _, bound := range analyzed.Views {
			if slices.Equal(bound.(*plan.Table).Name, name.parts()) {
				return nil, sparkerr.New("RECURSIVE_VIEW", "The view %s would refer to itself.", name)
			}
		}
		followAppends(s.Input)
		t := &tableEntry{name: name, id: uuid.NewString(), schema: analyzed.Schema, Notes: s.Notes,
			view: plan.BindViews(rel, analyzed.Views), viewText: newViewText(s.Text, s.Columns, analyzed.Views)}
		if err := checkStorable(t); err != nil && c.lasts() {
			return nil, err
		}
		for i, f := range t.schema.Fields {
			if comment, ok := s.ColumnComments[f.Name]; ok {
				t.schema.Fields[i].Metadata = parser.WithNote(f.Metadata, "comment", &comment)
			}
		}
		return t, c.arrangeColumns(t)
	})
}

// checkLasts refuses a view or a function of a database that uses what only this session has.
func (r *Resolved) checkLasts(name tableName) error {
	temporary := r.Temporary
	for key, bound := range r.Views {
		if !plan.NamesTable(bound) {
			temporary = append(temporary, key)
		}
	}
	if temporary == nil {
		return nil
	}
	return sparkerr.New("INVALID_TEMP_OBJ_REFERENCE",
		"%s is permanent, and cannot use %q, which is temporary.", name, slices.Min(temporary))
}

// followAppends has the paths that a view's SQL text names see new rows, as its tables do. The text has just been parsed.
func followAppends(query plan.Relation) {
	for node := range plan.Walk(query) {
		if read, ok := node.(*plan.Read); ok {
			read.FollowsAppends = true
		}
	}
}
