package catalog

import (
	"context"

	"github.com/iskra-data/iskra/internal/conf"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/table"
	"github.com/iskra-data/iskra/internal/table/lake"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// Engine is what the catalog needs from the thing that runs queries, during one action.
type Engine interface {
	lake.Engine
	// Resolve analyzes a query and does not run it.
	Resolve(rel plan.Relation) (*Resolved, error)
	Write(w *plan.Write) error
	// Open returns the table that a read names.
	Open(ctx context.Context, read *plan.Read) (table.Table, error)
	// Reads returns the reads that the action has opened so far, and CachedReads those in cached plans.
	Reads() []*plan.Read
	CachedReads() []*plan.Read
	// TablesChanged and ViewDropped let the engine drop what it has cached of them.
	TablesChanged()
	ViewDropped(view plan.Relation)
}

// Resolved is what analysis has found out about a query.
type Resolved struct {
	Schema *types.Struct
	// Views is as in a plan.WithViews.
	Views map[string]plan.Relation
	// Temporary names the variables and the temporary SQL functions that it uses.
	Temporary []string
}

// Action is a session's catalog for the length of one query or command.
type Action struct {
	*Session
	ctx    context.Context
	env    table.Env
	conf   *conf.Query
	engine Engine
	// sql is the text that the running command was parsed from, or nil.
	sql *plan.SQL
}

// Begin starts an action.
func (s *Session) Begin(ctx context.Context, env table.Env, engine Engine) Action {
	return Action{Session: s, ctx: ctx, env: env, conf: env.Conf, engine: engine}
}

// input returns a command's query, with the parameters of the text that it came from.
func (c Action) input(rel plan.Relation) plan.Relation { return plan.WithinSQL(rel, c.sql) }

// RunCommand runs a command, and returns the rows that it reports, or nil. sql is its text, if it was parsed.
func (c Action) RunCommand(command plan.Command, sql *plan.SQL) (plan.Relation, error) {
	c.sql = sql
	switch s := command.(type) {
	case *plan.CreateDatabase:
		return nil, c.createDatabase(s)
	case *plan.AlterDatabase:
		return nil, c.alterDatabase(s)
	case *plan.DropDatabase:
		return nil, c.dropDatabase(s)
	case *plan.Use:
		return nil, c.use(s)
	case *plan.CreateTable:
		return nil, c.createTable(s)
	case *plan.DropTable:
		if c.temporary(s.Name) != nil {
			return nil, c.dropView(&plan.DropView{Name: s.Name})
		}
		return nil, c.dropTable(s, false)
	case *plan.Merge:
		return c.merge(s)
	case *plan.Maintain:
		return c.maintain(s)
	case *plan.AlterTable:
		return nil, c.alterTable(s)
	case *plan.Insert:
		return nil, c.insert(s)
	case *plan.Refresh:
		return nil, c.refresh(s)
	case *plan.CreateView:
		return nil, c.createView(s)
	case *plan.CreatePermanentView:
		return nil, c.createPermanentView(s)
	case *plan.DropView:
		return nil, c.dropView(s)
	case *plan.RegisterFunction:
		c.registerFunction(s.Name, s.Func)
		return nil, nil
	case *plan.Describe:
		return c.describe(s)
	case *plan.CreateFunction:
		return nil, c.createFunction(s)
	case *plan.DropFunction:
		return nil, c.dropFunction(s)
	case *plan.DescribeFunction:
		return c.describeFunction(s)
	case *plan.Show:
		return c.show(s)
	case *plan.Lookup:
		return c.lookup(s)
	case *plan.Write, *plan.Cache, *plan.Uncache, *plan.Checkpoint, *plan.Set, *plan.Reset, *plan.Inspect, *plan.Explain,
		*plan.CountPartitions, *plan.ListFiles, *plan.DeclareVariables, *plan.SetVariables, *plan.DropVariable, *plan.ExecuteImmediate,
		*plan.Script:
	}
	return nil, sparkerr.Internal("%T is the engine's command, not the catalog's", command)
}
