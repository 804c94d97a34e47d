// Package parser turns Spark SQL into plans.
//
// It descends recursively and never backtracks, so it takes linear time. No keyword is reserved, as
// in Spark's default mode: lookahead.go tells a keyword from a name by the tokens after it. A rule
// that fails panics with a failure, which the entry points recover. Valid SQL that iskra lacks is
// refused by name.
package parser

import (
	"errors"

	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

const (
	// MaxDepth is how deep parentheses, subqueries, CASE, prefix operators and types may nest.
	MaxDepth = 200
	// MaxChain is how many operators or joins may each take the one before as input, as in a + b + c.
	// Lists, and runs of AND, of OR or of one set operator, have no limit.
	MaxChain = 10_000
)

// Statement parses one query or command.
func Statement(sql string) (plan.Statement, error) { return parse(sql, (*parser).statement) }

// SQL parses the statement that a node holds.
func SQL(node *plan.SQL) (plan.Statement, error) {
	return Evaluating(node, nil)
}

// Evaluating is SQL with a function that gives the value of an argument of IDENTIFIER.
func Evaluating(node *plan.SQL, evaluate func(plan.Expr) (string, error)) (plan.Statement, error) {
	return parseAt(node, evaluate, (*parser).statement)
}

// Expr parses an expression, which may have an alias.
func Expr(sql string) (plan.Expr, error) { return parse(sql, (*parser).namedExpr) }

// Name parses the name of a table or function, such as db.`my table`.
func Name(sql string) ([]string, error) { return parse(sql, (*parser).qualifiedName) }

// Type parses a type such as "array<int>", or a column list such as "a int, b string".
func Type(sql string) (types.Type, error) {
	var isList bool
	t, err := parse(sql, func(p *parser) types.Type {
		isList = p.atColumnList()
		return p.typeOrColumns()
	})
	// Spark reports what is wrong with the text as a single type, which for a list is its syntax.
	if e, ok := errors.AsType[*sparkerr.Error](err); ok && isList && e.Condition == "UNSUPPORTED_DATATYPE" {
		e.Condition = syntaxError
	}
	return t, err
}

// Schema parses a column list or a struct type.
func Schema(sql string) (*types.Struct, error) {
	t, err := Type(sql)
	if schema, ok := t.(*types.Struct); ok || err != nil {
		return schema, err
	}
	return nil, sparkerr.New("INVALID_SCHEMA.NON_STRUCT_TYPE",
		"A schema must be a struct or a list of columns, but %q is %s.", sql, types.SQL(t))
}

type failure struct{ err error }

func parse[T any](sql string, rule func(*parser) T) (T, error) {
	return parseAt(&plan.SQL{Text: sql}, nil, rule)
}

func parseAt[T any](node *plan.SQL, evaluate func(plan.Expr) (string, error), rule func(*parser) T) (result T, err error) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case failure:
			err = r.err
		default:
			panic(r)
		}
	}()
	p := newParser(node, evaluate)
	parsed := rule(p)
	for p.accept(";") {
	}
	if p.peek(0).kind != endToken {
		p.unexpected("")
	}
	return parsed, nil
}
