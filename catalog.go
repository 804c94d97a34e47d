package iskra

import (
	"context"
	"errors"

	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/sparkerr"
)

// Catalog reports on a session's databases, tables and views. To create or change them, use [Session.SQL].
// For a table's columns, use [Session.Table] and [DataFrame.Schema].
type Catalog struct{ session *Session }

// Catalog returns the session's.
func (s *Session) Catalog() Catalog { return Catalog{s} }

// TableInfo describes a table or a view.
type TableInfo struct {
	// Database is empty for a temporary view.
	Name, Database, Comment string
	// Type is MANAGED, EXTERNAL, VIEW or TEMPORARY.
	Type string
}

func (c Catalog) lookUp(ctx context.Context, kind plan.LookupKind, name string) DataFrame {
	lookup := &plan.Lookup{Origin: plan.Caller(), Kind: kind}
	if name != "" || kind == plan.GetTable {
		var err error
		if lookup.Name, err = plan.SplitName(name); err != nil {
			return c.session.failed(lookup.Origin, err)
		}
	}
	report, _ := c.session.execute(ctx, lookup) // the frame has the error too
	return report
}

// Databases returns their names.
func (c Catalog) Databases(ctx context.Context) ([]string, error) {
	return Collect[string](ctx, c.lookUp(ctx, plan.ListDatabases, "").SelectExpr("name"))
}

// CurrentDatabase returns the one in which names are looked up. SQL's USE changes it.
func (c Catalog) CurrentDatabase(ctx context.Context) (string, error) {
	return only[string](ctx, c.session.Range(0, 1).SelectExpr("current_schema()"))
}

// Tables returns the tables and views of a database, or with "" of the current one, and the temporary views.
func (c Catalog) Tables(ctx context.Context, database string) ([]TableInfo, error) {
	return Collect[TableInfo](ctx, c.lookUp(ctx, plan.ListTables, database).SelectExpr("name", "concat_ws('.', namespace) AS database",
		"ifnull(description, '') AS comment", "tableType AS type"))
}

// TableExists reports whether a table or a view has this name.
func (c Catalog) TableExists(ctx context.Context, name string) (bool, error) {
	_, err := c.lookUp(ctx, plan.GetTable, name).Schema(ctx)
	if errors.Is(err, sparkerr.TableNotFound) || errors.Is(err, sparkerr.SchemaNotFound) {
		return false, nil
	}
	return err == nil, err
}

// Functions returns the names of those that SQL can call, built-in and registered.
func (c Catalog) Functions(ctx context.Context) ([]string, error) {
	report, _ := c.session.execute(ctx, &plan.Show{Origin: plan.Caller(), Kind: plan.ShowFunctions}) // the frame has the error too
	return Collect[string](ctx, report)
}

// Refresh has the files of a table or a view listed again, and empties what was cached of it.
func (c Catalog) Refresh(ctx context.Context, name string) error {
	o := plan.Caller()
	parts, err := plan.SplitName(name)
	if err != nil {
		return o.Blame(err)
	}
	return c.session.run(ctx, &plan.Refresh{Origin: o, Name: parts})
}

// ClearCache frees all the rows that [DataFrame.Cache] keeps.
func (c Catalog) ClearCache(ctx context.Context) error {
	return c.session.run(ctx, &plan.Uncache{Origin: plan.Caller()})
}
