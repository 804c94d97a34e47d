//go:build cgo

package embedded

import (
	"context"
	"errors"

	"github.com/iskra-data/iskra/internal/engine"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/plan/build"
	"github.com/iskra-data/iskra/internal/script"
	"github.com/iskra-data/iskra/internal/sql/parser"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// scripting is a script.Engine. Each step is an action of its own, which sees what those before it have changed.
type scripting struct{ *query }

type scopeKey struct{}

func (s scripting) within(scope *script.Scope) context.Context {
	return context.WithValue(s.ctx, scopeKey{}, scope)
}

func (s scripting) Execute(scope *script.Scope, statement plan.Statement) (plan.Relation, error) {
	return s.session.Execute(s.within(scope), statement)
}

func (s scripting) Rows(scope *script.Scope, rel plan.Relation) (*types.Struct, [][]any, error) {
	local, err := engine.Collect(s.within(scope), s.session, rel)
	if err != nil {
		return nil, nil, err
	}
	return local.Schema, local.Rows(), nil
}

func (q *query) scope() *script.Scope {
	if scope, ok := q.ctx.Value(scopeKey{}).(*script.Scope); ok {
		return scope
	}
	return &q.variables
}

func (q *query) Variable(name []string) *plan.Literal { return q.scope().Value(name) }

// Parse returns the statement that a SQL node holds. It is parsed once, so that the files that it names are listed once.
func (q *query) Parse(sql *plan.SQL) (plan.Statement, error) {
	statement, err := plan.Once(q.ctx, &sql.Pinned, func() (plan.Statement, error) {
		text, err := q.Expand(sql.Text)
		if err != nil {
			return nil, err
		}
		node := &plan.SQL{Text: text, Params: sql.Params, Locate: sql.Locate, InScript: sql.InScript}
		evaluate := func(e plan.Expr) (string, error) { return q.identifier(e, sql) }
		node.Text = parser.SpellStatement(node, q.conf, evaluate)
		return parser.Evaluating(node, evaluate)
	})
	return statement, sql.Blame(err)
}

// Expand leaves an end user's text as it is, since settings and the environment hold secrets.
func (q *query) Expand(text string) (string, error) {
	if q.OnlyViews() != nil {
		return text, nil
	}
	return parser.Substitute(text, q.conf)
}

// identifier returns the text that IDENTIFIER(e) stands for.
func (q *query) identifier(e plan.Expr, sql *plan.SQL) (string, error) {
	rel := plan.WithinSQL(build.Project(new(plan.OneRow), e), sql)
	analyzed, err := q.resolve(rel)
	if errors.Is(err, sparkerr.Condition("UNRESOLVED_COLUMN")) {
		return "", sparkerr.New("NOT_A_CONSTANT_STRING.NOT_CONSTANT", "IDENTIFIER takes constants and variables, and no column.")
	} else if err != nil {
		return "", err
	} else if analyzed.Columns[0].Type != types.String {
		return "", sparkerr.New("NOT_A_CONSTANT_STRING.WRONG_TYPE", "IDENTIFIER takes a string.")
	}
	rows, err := q.Rows(rel)
	if err != nil {
		return "", err
	} else if rows[0][0] == nil {
		return "", sparkerr.New("NOT_A_CONSTANT_STRING.NULL", "The text of IDENTIFIER is null.")
	}
	return rows[0][0].(string), nil
}
