//go:build cgo

package embedded

import (
	"context"

	"github.com/iskra-data/iskra/internal/engine"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// restricted is a way into a session for text that end users type. It takes only queries, and the analyzer confines those to the views.
type restricted struct {
	session *session
	views   map[string]plan.Relation
}

type restrictionKey struct{}

func (s *session) Restrict(views map[string]plan.Relation) (engine.Engine, error) {
	return &restricted{s, views}, nil
}

// OnlyViews returns those of a restricted session, and nil for any other.
func (q *query) OnlyViews() map[string]plan.Relation {
	if q.ownPlans > 0 {
		return nil
	}
	views, _ := q.ctx.Value(restrictionKey{}).(map[string]plan.Relation)
	return views
}

// unrestricted lifts the restriction for a cached plan, which no end user has written.
func (q *query) unrestricted() (restore func()) {
	q.ownPlans++
	return func() { q.ownPlans-- }
}

func (r *restricted) within(ctx context.Context) context.Context {
	return context.WithValue(ctx, restrictionKey{}, r.views)
}

func (r *restricted) Schema(ctx context.Context, rel plan.Relation) (*types.Struct, error) {
	return r.session.Schema(r.within(ctx), rel)
}

func (r *restricted) Query(ctx context.Context, rel plan.Relation) (engine.Stream, error) {
	return r.session.Query(r.within(ctx), rel)
}

var errOnlyQueries = sparkerr.New(sparkerr.Forbidden, "This session runs only queries.")

// Execute leaves a command in SQL to be refused once it has been parsed.
func (r *restricted) Execute(ctx context.Context, statement plan.Statement) (plan.Relation, error) {
	if get, ok := statement.(*plan.Set); ok && get.Value == nil {
		return r.session.Execute(ctx, get) // this is Session.Get
	} else if _, isQuery := statement.(plan.Relation); !isQuery {
		return nil, errOnlyQueries
	}
	return r.session.Execute(r.within(ctx), statement)
}

func (r *restricted) NewSession(context.Context) (engine.Engine, error) { return r, nil }
func (r *restricted) Memory(ctx context.Context) (engine.Memory, error) { return r.session.Memory(ctx) }
func (*restricted) Close() error                                        { return nil }

func (*restricted) Restrict(map[string]plan.Relation) (engine.Engine, error) {
	return nil, errOnlyQueries
}
