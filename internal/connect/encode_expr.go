package connect

import (
	"fmt"
	"slices"
	"strings"

	"github.com/iskra-data/iskra/internal/connect/pb"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// Exprs returns the message for each of exprs.
func (e *Encoder) Exprs(exprs []plan.Expr) []*pb.Expression { return encodeEach(exprs, e.Expr) }

// Expr returns the message for expr, or nil for nil. It holds the user's line, which Spark quotes in its errors.
func (e *Encoder) Expr(expr plan.Expr) *pb.Expression {
	if expr == nil {
		return nil
	}
	if !e.count(expr.Where(), 1, 1) {
		return new(pb.Expression)
	}
	e.depth++
	defer func() { e.depth-- }()
	var out *pb.Expression
	if e.OnExpr != nil {
		var err error
		out, err = e.OnExpr(expr)
		e.fail(expr.Where(), err)
	}
	if out == nil {
		out = e.expr(expr)
	}
	if _, constant := expr.(*plan.Literal); constant {
		return out
	}
	if file, line := expr.Where().GoLine(); file != "" {
		site := &pb.PythonOrigin{CallSite: strings.ToValidUTF8(fmt.Sprint(file, ":", line), "?")}
		return &pb.Expression{ExprType: out.ExprType,
			Common: &pb.ExpressionCommon{Origin: &pb.Origin{Function: &pb.Origin_PythonOrigin{PythonOrigin: site}}}}
	}
	return out
}

func (e *Encoder) expr(expr plan.Expr) *pb.Expression {
	out := new(pb.Expression)
	switch x := expr.(type) {
	case *plan.Invalid:
		e.fail(x.Origin, x.Err)
	case *plan.Literal:
		return EncodeConstant(x.Type, x.Value)
	case *plan.Attr:
		if x.PlanID == 0 && slices.Contains(e.variables, x.Parts[0]) {
			out.ExprType = &pb.Expression_UnresolvedNamedLambdaVariable_{
				UnresolvedNamedLambdaVariable: &pb.Expression_UnresolvedNamedLambdaVariable{NameParts: x.Parts}}
		} else {
			out.ExprType = &pb.Expression_UnresolvedAttribute_{UnresolvedAttribute: &pb.Expression_UnresolvedAttribute{
				UnparsedIdentifier: plan.QuoteName(x.Parts...), PlanId: optionalID(x.PlanID)}}
		}
	case *plan.Star:
		star := &pb.Expression_UnresolvedStar{PlanId: optionalID(x.PlanID)}
		if x.Except != nil {
			return e.asText(x)
		} else if x.Target != nil {
			star = &pb.Expression_UnresolvedStar{UnparsedTarget: new(plan.QuoteName(x.Target...) + ".*")}
		}
		out.ExprType = &pb.Expression_UnresolvedStar_{UnresolvedStar: star}
	case *plan.Call:
		return e.call(x)
	case *plan.NamedArg:
		out.ExprType = &pb.Expression_NamedArgumentExpression{
			NamedArgumentExpression: &pb.NamedArgumentExpression{Key: x.Name, Value: e.Expr(x.Value)}}
	case *plan.Cast:
		out = EncodeCast(e.Expr(x.Input), x.Type)
		if x.Try {
			out.GetCast().EvalMode = pb.Expression_Cast_EVAL_MODE_TRY
		}
	case *plan.Alias:
		out.ExprType = &pb.Expression_Alias_{Alias: e.alias(x)}
	case *plan.SortOrder:
		out.ExprType = &pb.Expression_SortOrder_{SortOrder: e.order(x)}
	case *plan.Extract:
		out.ExprType = &pb.Expression_UnresolvedExtractValue_{UnresolvedExtractValue: &pb.Expression_UnresolvedExtractValue{
			Child: e.Expr(x.Base), Extraction: e.Expr(x.Key)}}
	case *plan.UpdateField:
		out.ExprType = &pb.Expression_UpdateFields_{UpdateFields: &pb.Expression_UpdateFields{
			StructExpression: e.Expr(x.Base), FieldName: plan.QuoteName(x.Path...), ValueExpression: e.Expr(x.Value)}}
	case *plan.Lambda:
		out.ExprType = &pb.Expression_LambdaFunction_{LambdaFunction: e.lambda(x)}
	case *plan.Window:
		out.ExprType = &pb.Expression_Window_{Window: e.window(x)}
	case *plan.Subquery:
		query := e.Relation(x.Query)
		e.subqueries = append(e.subqueries, query)
		out.ExprType = &pb.Expression_SubqueryExpression{SubqueryExpression: &pb.SubqueryExpression{
			PlanId: x.Query.PlanID(), SubqueryType: encodedSubqueries[x.Kind], InSubqueryValues: e.Exprs(x.Values)}}
	case *plan.ExprText:
		text, err := boundText(x)
		e.fail(x.Origin, err)
		return encodeText(text)
	default:
		e.fail(expr.Where(), sparkerr.Unsupported("the expression %T on a cluster", expr))
	}
	return out
}

var encodedSubqueries = [...]pb.SubqueryExpression_SubqueryType{plan.ScalarSubquery: pb.SubqueryExpression_SUBQUERY_TYPE_SCALAR,
	plan.ExistsSubquery: pb.SubqueryExpression_SUBQUERY_TYPE_EXISTS, plan.InSubquery: pb.SubqueryExpression_SUBQUERY_TYPE_IN}

func optionalID(id int64) *int64 {
	if id == 0 {
		return nil
	}
	return &id
}

func encodeText(sql string) *pb.Expression {
	return &pb.Expression{ExprType: &pb.Expression_ExpressionString_{ExpressionString: &pb.Expression_ExpressionString{Expression: sql}}}
}

// asText sends as SQL what Spark Connect has no message for.
func (e *Encoder) asText(expr plan.Expr) *pb.Expression {
	var w sqlWriter
	w.expr(expr)
	e.fail(expr.Where(), w.err)
	return encodeText(w.String())
}

// EncodeCall returns a call of one of Spark's functions.
func EncodeCall(name string, args ...*pb.Expression) *pb.Expression {
	return &pb.Expression{ExprType: &pb.Expression_UnresolvedFunction_{UnresolvedFunction: &pb.Expression_UnresolvedFunction{
		FunctionName: name, Arguments: args, IsInternal: new(false)}}}
}

// EncodeCast returns a cast in the session's mode.
func EncodeCast(input *pb.Expression, t types.Type) *pb.Expression {
	return &pb.Expression{
		ExprType: &pb.Expression_Cast_{Cast: &pb.Expression_Cast{Expr: input, CastToType: &pb.Expression_Cast_Type{Type: EncodeType(t)}}}}
}

// ignoreNullsArgument has the place of the argument that stands for IGNORE NULLS.
var ignoreNullsArgument = map[string]int{"first": 1, "first_value": 1, "last": 1,
	"last_value": 1, "any_value": 1, "nth_value": 2, "lag": 3, "lead": 3}

func (e *Encoder) call(c *plan.Call) *pb.Expression {
	place, hasPlace := ignoreNullsArgument[strings.ToLower(c.Name)]
	ignores := c.Nulls == plan.IgnoreNulls
	if c.Filter != nil || c.WithinGroup != nil || ignores && (!hasPlace || len(c.Args) > place || len(c.Args) < place && place < 3) {
		return e.asText(c)
	}
	args := e.Exprs(c.Args)
	if ignores {
		// lag and lead have an offset and a default before it.
		defaults := []*pb.Expression{nil, EncodeConstant(types.Int, int32(1)), EncodeConstant(types.Void, nil)}
		args = slices.Concat(args, defaults[max(len(args), 1):place], []*pb.Expression{EncodeConstant(types.Boolean, true)})
	}
	out := EncodeCall(c.Name, args...)
	out.GetUnresolvedFunction().IsDistinct = c.Distinct
	return out
}

func (e *Encoder) alias(a *plan.Alias) *pb.Expression_Alias {
	return &pb.Expression_Alias{Expr: e.Expr(a.Input), Name: a.Names}
}

// Orders returns the message for each sort key.
func (e *Encoder) Orders(orders []*plan.SortOrder) []*pb.Expression_SortOrder {
	return encodeEach(orders, e.order)
}

func (e *Encoder) order(o *plan.SortOrder) *pb.Expression_SortOrder {
	out := &pb.Expression_SortOrder{
		Child: e.Expr(o.Input), Direction: pb.Expression_SortOrder_SORT_DIRECTION_ASCENDING,
		NullOrdering: pb.Expression_SortOrder_SORT_NULLS_LAST,
	}
	if o.Descending {
		out.Direction = pb.Expression_SortOrder_SORT_DIRECTION_DESCENDING
	}
	if o.NullsFirst {
		out.NullOrdering = pb.Expression_SortOrder_SORT_NULLS_FIRST
	}
	return out
}

func (e *Encoder) lambda(l *plan.Lambda) *pb.Expression_LambdaFunction {
	outer := e.variables
	e.variables = append(slices.Clip(outer), l.Params...)
	defer func() { e.variables = outer }()
	return &pb.Expression_LambdaFunction{
		Function: e.Expr(l.Body),
		Arguments: encodeEach(l.Params, func(name string) *pb.Expression_UnresolvedNamedLambdaVariable {
			return &pb.Expression_UnresolvedNamedLambdaVariable{NameParts: []string{name}}
		}),
	}
}

func (e *Encoder) window(w *plan.Window) *pb.Expression_Window {
	out := &pb.Expression_Window{WindowFunction: e.Expr(w.Func),
		PartitionSpec: e.Exprs(w.Spec.PartitionBy), OrderSpec: e.Orders(w.Spec.OrderBy)}
	if frame := w.Spec.Frame; frame != nil {
		// The message has one kind of unbounded, which means the near end.
		if frame.Lower.Kind == plan.UnboundedFollowing || frame.Upper.Kind == plan.UnboundedPreceding {
			e.fail(w.Origin, sparkerr.New("DATATYPE_MISMATCH.SPECIFIED_WINDOW_FRAME_INVALID_BOUND",
				"A window frame cannot end before it starts."))
		}
		out.FrameSpec = &pb.Expression_Window_WindowFrame{
			FrameType: pb.Expression_Window_WindowFrame_FRAME_TYPE_ROW, Lower: e.bound(frame.Lower), Upper: e.bound(frame.Upper),
		}
		if frame.Range {
			out.FrameSpec.FrameType = pb.Expression_Window_WindowFrame_FRAME_TYPE_RANGE
		}
	}
	return out
}

func (e *Encoder) bound(b plan.Bound) *pb.Expression_Window_WindowFrame_FrameBoundary {
	out := new(pb.Expression_Window_WindowFrame_FrameBoundary)
	switch b.Kind {
	case plan.CurrentRow:
		out.Boundary = &pb.Expression_Window_WindowFrame_FrameBoundary_CurrentRow{CurrentRow: true}
	case plan.Preceding:
		out.Boundary = &pb.Expression_Window_WindowFrame_FrameBoundary_Value{Value: e.negated(b.Offset)}
	case plan.Following:
		out.Boundary = &pb.Expression_Window_WindowFrame_FrameBoundary_Value{Value: e.Expr(b.Offset)}
	default:
		out.Boundary = &pb.Expression_Window_WindowFrame_FrameBoundary_Unbounded{Unbounded: true}
	}
	return out
}

// negated keeps a number a literal, which shows in the column's name.
func (e *Encoder) negated(offset plan.Expr) *pb.Expression {
	if literal, ok := offset.(*plan.Literal); ok {
		switch n := literal.Value.(type) {
		case int32:
			return EncodeConstant(literal.Type, -n)
		case int64:
			return EncodeConstant(literal.Type, -n)
		}
	}
	return EncodeCall("negative", e.Expr(offset))
}
