// Package parser turns Spark SQL into plans.
package parser

import (
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// Statement parses one query or command.
func Statement(string) (plan.Statement, error) { return nil, sparkerr.Unsupported("SQL") }

// Expr parses an expression, which may have an alias.
func Expr(string) (plan.Expr, error) { return nil, sparkerr.Unsupported("SQL") }

// Type parses a type such as "array<int>", or a column list such as "a int, b string".
func Type(string) (types.Type, error) { return nil, sparkerr.Unsupported("SQL") }

// Schema parses a column list or a struct type.
func Schema(string) (*types.Struct, error) { return nil, sparkerr.Unsupported("SQL") }
