package remote

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/iskra-data/iskra/internal/conf"
	"github.com/iskra-data/iskra/internal/connect"
	"github.com/iskra-data/iskra/internal/connect/pb"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/userfn/worker"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// This file encodes the nodes that hold a user's function.

// functionRelation sees every relation but the leaves before e does, and returns nil to leave it to e.
func (s *Session) functionRelation(ctx context.Context, e *connect.Encoder, rel plan.Relation) (*pb.Relation, error) {
	switch r := rel.(type) {
	case *plan.Transform:
		return s.transform(ctx, e, r)
	case *plan.Project:
		if slices.ContainsFunc(r.Exprs, namedAfterAggregate) {
			named := *r
			return s.nameAggregates(ctx, e, &named, &named.Input, &named.Exprs)
		}
	case *plan.Aggregate:
		if slices.ContainsFunc(r.Aggs, namedAfterAggregate) {
			named := &plan.Aggregate{Unary: r.Unary, Kind: r.Kind, Keys: r.Keys,
				Sets: r.Sets, Aggs: r.Aggs, Pivot: r.Pivot, PivotValues: r.PivotValues}
			return s.nameAggregates(ctx, e, named, &named.Input, &named.Aggs)
		}
	default:
	}
	return nil, nil
}

// functionExpr is functionRelation for expressions.
//
// An aggregate becomes a scalar function of a list of rows. Spark's own kind of Python aggregate
// cannot stand beside other aggregates, and costs a round trip for each group.
func (s *Session) functionExpr(ctx context.Context, e *connect.Encoder, expr plan.Expr) (*pb.Expression, error) {
	window, isWindow := expr.(*plan.Window)
	if isWindow {
		expr = window.Func
	}
	u, ok := expr.(*plan.UDF)
	if !ok || isWindow && !u.Func.Aggregate {
		return nil, nil
	}
	if !u.Func.Aggregate {
		return s.callFunction(ctx, e, worker.Scalar, u, u.Args)
	}
	row := &plan.Call{Origin: u.Origin, Name: "struct"}
	for i, arg := range u.Args {
		if !isStar(arg) {
			arg = &plan.Alias{Origin: u.Origin, Input: arg, Names: []string{fmt.Sprint("argument", i)}}
		}
		row.Args = append(row.Args, arg)
	}
	var rows plan.Expr = &plan.Call{Origin: u.Origin, Name: "collect_list", Args: []plan.Expr{row}}
	if isWindow {
		rows = &plan.Window{Origin: window.Origin, Func: rows, Spec: window.Spec}
	}
	return s.callFunction(ctx, e, worker.Scalar, u, []plan.Expr{rows})
}

func isStar(e plan.Expr) bool {
	_, ok := e.(*plan.Star)
	return ok
}

func (s *Session) callFunction(
	ctx context.Context, e *connect.Encoder, kind worker.Kind, u *plan.UDF, args []plan.Expr,
) (*pb.Expression, error) {
	if len(u.Args) != len(u.Func.Params) && !slices.ContainsFunc(u.Args, isStar) {
		return nil, sparkerr.New("WRONG_NUM_ARGS.WITHOUT_SUGGESTION",
			"The function `%s` takes %d arguments, and was given %d.", u.Func.Name, len(u.Func.Params), len(u.Args))
	}
	f, err := s.function(ctx, kind, u.Func)
	if err != nil {
		return nil, err
	}
	f.Arguments = e.Exprs(args)
	return callOf(f), nil
}

func callOf(f *pb.CommonInlineUserDefinedFunction) *pb.Expression {
	return &pb.Expression{ExprType: &pb.Expression_CommonInlineUserDefinedFunction{CommonInlineUserDefinedFunction: f}}
}

func (s *Session) function(ctx context.Context, kind worker.Kind, f *plan.Function) (*pb.CommonInlineUserDefinedFunction, error) {
	job, err := worker.NewJob(cmp.Or(f.Site, f.Name), f.Ref, nil)
	if err != nil {
		return nil, err
	}
	python := worker.PythonFunction{Kind: kind, Name: f.Name, Job: job, Result: f.Result}
	if f.SnakeCase != nil && s.snakeCase() {
		python.Result = f.SnakeCase
	}
	// A date becomes a timestamp in the session's time zone.
	if slices.ContainsFunc(f.Params, func(t types.Type) bool {
		return coerce.Contains(t, func(t types.Type) bool { return t == types.Timestamp })
	}) {
		values, err := s.get(ctx, conf.TimeZone.Key)
		if err != nil {
			return nil, err
		}
		python.Zone = values[conf.TimeZone.Key]
	}
	encoded, err := s.shipped(ctx, python, f.Params...)
	if err == nil {
		encoded.Deterministic = !f.Volatile
	}
	return encoded, err
}

func (s *Session) registerFunction(ctx context.Context, c *plan.RegisterFunction) error {
	kind := worker.Scalar
	if c.Func.Aggregate {
		kind = worker.Aggregate
	}
	f, err := s.function(ctx, kind, c.Func)
	if err != nil {
		return err
	}
	f.FunctionName = c.Name
	_, err = s.command(ctx, &pb.Command{CommandType: &pb.Command_RegisterFunction{RegisterFunction: f}})
	return err
}

// namedAfterAggregate reports whether the name of e's column would show how functionExpr encodes an aggregate.
func namedAfterAggregate(e plan.Expr) bool {
	switch e := e.(type) {
	case *plan.UDF:
		return e.Func.Aggregate || slices.ContainsFunc(e.Args, namedAfterAggregate)
	case *plan.Call:
		return slices.ContainsFunc(e.Args, namedAfterAggregate)
	case *plan.Window:
		return namedAfterAggregate(e.Func)
	case *plan.Cast:
		return namedAfterAggregate(e.Input)
	case *plan.Extract:
		return namedAfterAggregate(e.Base)
	default:
	}
	return false
}

// nameAggregates encodes rel, a copy with the given input and items. It asks Spark what it would call
// the items that hold a Go aggregate, if that were a Python aggregate.
func (s *Session) nameAggregates(
	ctx context.Context, e *connect.Encoder, rel plan.Relation, input *plan.Relation, items *[]plan.Expr,
) (*pb.Relation, error) {
	*input, *items = &message{encoded: e.Relation(*input)}, slices.Clone(*items)
	if e.Err() != nil {
		return nil, e.Err()
	}
	asPython := new(connect.Encoder)
	asPython.OnRelation = func(rel plan.Relation) (*pb.Relation, error) {
		if m, ok := rel.(*message); ok {
			return m.encoded, nil
		}
		return nil, nil
	}
	asPython.OnExpr = func(expr plan.Expr) (*pb.Expression, error) {
		if u, ok := expr.(*plan.UDF); ok && u.Func.Aggregate {
			return s.callFunction(ctx, asPython, worker.Aggregate, u, u.Args)
		} else if ok {
			return s.callFunction(ctx, asPython, worker.Scalar, u, u.Args)
		}
		return nil, nil
	}
	for i, item := range *items {
		if !namedAfterAggregate(item) {
			continue
		}
		var alone plan.Relation = &plan.Project{Unary: plan.Unary{Input: *input}, Exprs: []plan.Expr{item}}
		if grouped, ok := rel.(*plan.Aggregate); ok {
			alone = &plan.Aggregate{Unary: plan.Unary{Input: *input}, Keys: grouped.Keys, Aggs: []plan.Expr{item}}
		}
		schema, err := s.schemaWith(ctx, asPython, alone)
		if err != nil {
			return nil, err
		}
		(*items)[i] = &plan.Alias{Origin: item.Where(), Input: item, Names: []string{schema.Fields[len(schema.Fields)-1].Name}}
	}
	return e.Relation(rel), nil
}

// schemaWith is schema in the middle of encoding. It does not encode again what e has seen, which would double
// the work with each step of a chain.
func (s *Session) schemaWith(ctx context.Context, e *connect.Encoder, rel plan.Relation) (*types.Struct, error) {
	encoded := e.Relation(rel)
	if e.Err() != nil {
		return nil, e.Err()
	}
	return s.schema(ctx, &message{encoded: encoded})
}

func (s *Session) snakeCase() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return strings.EqualFold(s.settings[conf.SnakeCase.Key], "true")
}
