package connect

import (
	"math"
	"strings"

	"github.com/iskra-data/iskra/internal/connect/pb"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/plan/build"
	"github.com/iskra-data/iskra/internal/sql/parser"
	"github.com/iskra-data/iskra/types"
)

func (d *Request) exprs(messages []*pb.Expression) []plan.Expr { return each(messages, d.expr) }

func (d *Request) optional(m *pb.Expression) plan.Expr {
	if m == nil {
		return nil
	}
	return d.expr(m)
}

func (d *Request) expr(m *pb.Expression) plan.Expr {
	switch e := m.GetExprType().(type) {
	case *pb.Expression_Literal_:
		return decodeLiteral(e.Literal)
	case *pb.Expression_UnresolvedAttribute_:
		a := e.UnresolvedAttribute
		if a.GetIsMetadataColumn() {
			return &plan.Attr{Parts: []string{a.GetUnparsedIdentifier()}, PlanID: nodeID(a.PlanId), Metadata: true}
		}
		return d.named(a.GetUnparsedIdentifier(), a.PlanId)
	case *pb.Expression_UnresolvedStar_:
		name := "*"
		if e.UnresolvedStar.UnparsedTarget != nil {
			name = *e.UnresolvedStar.UnparsedTarget
		}
		return d.named(name, e.UnresolvedStar.PlanId)
	case *pb.Expression_UnresolvedRegex_:
		if _, ok := columnPattern(m); ok {
			panic(unsupported("colRegex anywhere but directly in a select"))
		}
		return d.named(e.UnresolvedRegex.GetColName(), e.UnresolvedRegex.PlanId)
	case *pb.Expression_UnresolvedNamedLambdaVariable_:
		return lambdaVariable(e.UnresolvedNamedLambdaVariable)
	case *pb.Expression_UnresolvedFunction_:
		f := e.UnresolvedFunction
		return frameCall(&plan.Call{Name: f.GetFunctionName(), Args: d.exprs(f.GetArguments()), Distinct: f.GetIsDistinct()})
	case *pb.Expression_CallFunction:
		return build.Call(strings.Join(tableName(e.CallFunction.GetFunctionName()), "."), d.exprs(e.CallFunction.GetArguments())...)
	case *pb.Expression_CommonInlineUserDefinedFunction:
		f := e.CommonInlineUserDefinedFunction
		return must(d.python(f).Call(d.ctx, f, d.exprs(f.GetArguments())))
	case *pb.Expression_ExpressionString_:
		return &plan.ExprText{Text: e.ExpressionString.GetExpression()}
	case *pb.Expression_Alias_:
		return d.alias(e.Alias)
	case *pb.Expression_Cast_:
		return d.cast(e.Cast)
	case *pb.Expression_SortOrder_:
		return d.order(e.SortOrder)
	case *pb.Expression_LambdaFunction_:
		return &plan.Lambda{Body: d.expr(e.LambdaFunction.GetFunction()), Params: each(e.LambdaFunction.GetArguments(),
			func(v *pb.Expression_UnresolvedNamedLambdaVariable) string { return lambdaVariable(v).Parts[0] })}
	case *pb.Expression_Window_:
		return d.window(e.Window)
	case *pb.Expression_UnresolvedExtractValue_:
		return &plan.Extract{Base: d.expr(e.UnresolvedExtractValue.GetChild()), Key: d.expr(e.UnresolvedExtractValue.GetExtraction())}
	case *pb.Expression_UpdateFields_:
		u := e.UpdateFields
		return &plan.UpdateField{Base: d.expr(u.GetStructExpression()),
			Path: must(plan.SplitName(u.GetFieldName())), Value: d.optional(u.GetValueExpression())}
	case *pb.Expression_NamedArgumentExpression:
		return &plan.NamedArg{Name: e.NamedArgumentExpression.GetKey(), Value: d.expr(e.NamedArgumentExpression.GetValue())}
	case *pb.Expression_SubqueryExpression:
		return d.subquery(e.SubqueryExpression)
	case *pb.Expression_DirectShufflePartitionId:
		return d.expr(e.DirectShufflePartitionId.GetChild())
	}
	panic(lacking(m, Variant(m, "expr_type")))
}

// frameCall respells the calls whose arguments differ between the DataFrame API and SQL.
func frameCall(c *plan.Call) plan.Expr {
	flagAt, ok := map[string]int{"nth_value": 2, "lag": 3, "lead": 3}[c.Name]
	if ok && len(c.Args) == flagAt+1 {
		if flag, ok := c.Args[flagAt].(*plan.Literal); ok && flag.Type == types.Boolean {
			c.Args = c.Args[:flagAt]
			if flag.Value == true {
				c.Nulls = plan.IgnoreNulls
			}
		}
	}
	return c
}

func lambdaVariable(m *pb.Expression_UnresolvedNamedLambdaVariable) *plan.Attr {
	if len(m.GetNameParts()) == 0 {
		panic(malformed("A lambda variable has no name."))
	}
	return &plan.Attr{Parts: m.NameParts}
}

func columnPattern(m *pb.Expression) (string, bool) {
	name := m.GetUnresolvedRegex().GetColName()
	if len(name) < 3 || name[0] != '`' || name[len(name)-1] != '`' {
		return "", false
	}
	return name[1 : len(name)-1], true
}

// selectList is exprs that also takes colRegex.
func (d *Request) selectList(messages []*pb.Expression) []plan.Expr {
	return each(messages, func(m *pb.Expression) plan.Expr {
		if pattern, ok := columnPattern(m); ok {
			return &plan.Star{Pattern: pattern}
		}
		return d.expr(m)
	})
}

func (d *Request) alias(m *pb.Expression_Alias) *plan.Alias {
	if len(m.GetName()) == 0 {
		panic(malformed("An alias has no name."))
	}
	alias := &plan.Alias{Input: d.expr(m.Expr), Names: m.Name}
	if m.GetMetadata() != "" {
		alias.Metadata = new(must(parser.Metadata(m.GetMetadata())))
	}
	return alias
}

func (d *Request) cast(m *pb.Expression_Cast) plan.Expr {
	cast := &plan.Cast{Input: d.expr(m.GetExpr())}
	switch m.GetEvalMode() {
	case pb.Expression_Cast_EVAL_MODE_UNSPECIFIED:
	case pb.Expression_Cast_EVAL_MODE_TRY:
		cast.Try = true
	default:
		panic(unsupported("a cast with %s", m.GetEvalMode()))
	}
	if m.GetType() != nil {
		cast.Type = must(DecodeType(m.GetType()))
	} else {
		cast.Type = must(parser.TypeOrJSON(d.spelled(m.GetTypeStr())))
	}
	return cast
}

func (d *Request) order(m *pb.Expression_SortOrder) *plan.SortOrder {
	input := d.expr(m.GetChild())
	if inner, ok := input.(*plan.SortOrder); ok {
		input = inner.Input
	}
	return &plan.SortOrder{Input: input, Descending: m.GetDirection() != pb.Expression_SortOrder_SORT_DIRECTION_ASCENDING,
		NullsFirst: m.GetNullOrdering() == pb.Expression_SortOrder_SORT_NULLS_FIRST}
}

func (d *Request) window(m *pb.Expression_Window) plan.Expr {
	w := &plan.Window{Func: d.expr(m.GetWindowFunction()),
		Spec: plan.WindowSpec{PartitionBy: d.exprs(m.GetPartitionSpec()), OrderBy: each(m.GetOrderSpec(), d.order)}}
	if frame := m.GetFrameSpec(); frame != nil {
		w.Spec.Frame = &plan.Frame{Range: frame.FrameType == pb.Expression_Window_WindowFrame_FRAME_TYPE_RANGE,
			Lower: d.bound(frame.Lower, plan.UnboundedPreceding), Upper: d.bound(frame.Upper, plan.UnboundedFollowing)}
	}
	return w
}

func (d *Request) bound(m *pb.Expression_Window_WindowFrame_FrameBoundary, unbounded plan.BoundKind) plan.Bound {
	switch {
	case m.GetUnbounded():
		return plan.Bound{Kind: unbounded}
	case m.GetCurrentRow():
		return plan.Bound{Kind: plan.CurrentRow}
	}
	var offset int64
	switch literal := m.GetValue().GetLiteral().GetLiteralType().(type) {
	case *pb.Expression_Literal_Integer:
		offset = int64(literal.Integer)
	case *pb.Expression_Literal_Long:
		offset = literal.Long
	default:
		return plan.Bound{Kind: plan.Following, Offset: d.expr(m.GetValue())}
	}
	kind := plan.Following
	if offset < 0 {
		kind, offset = plan.Preceding, -max(offset, -math.MaxInt64)
	}
	if offset <= math.MaxInt32 {
		return plan.Bound{Kind: kind, Offset: build.Int(int32(offset))}
	}
	return plan.Bound{Kind: kind, Offset: build.Literal(types.Long, offset)}
}

func (d *Request) subquery(m *pb.SubqueryExpression) plan.Expr {
	if d.references[m.PlanId] == nil {
		panic(malformed("The plan %d of a subquery was not sent.", m.PlanId))
	}
	kind, ok := map[pb.SubqueryExpression_SubqueryType]plan.SubqueryKind{
		pb.SubqueryExpression_SUBQUERY_TYPE_SCALAR: plan.ScalarSubquery,
		pb.SubqueryExpression_SUBQUERY_TYPE_EXISTS: plan.ExistsSubquery,
		pb.SubqueryExpression_SUBQUERY_TYPE_IN:     plan.InSubquery,
	}[m.GetSubqueryType()]
	if options := m.GetTableArgOptions(); m.GetSubqueryType() == pb.SubqueryExpression_SUBQUERY_TYPE_TABLE_ARG {
		return &plan.TableArg{Query: d.relation(d.references[m.PlanId]), TableLayout: plan.TableLayout{
			SinglePartition: options.GetWithSinglePartition(),
			PartitionBy:     d.exprs(options.GetPartitionSpec()), OrderBy: each(options.GetOrderSpec(), d.order)}}
	} else if !ok {
		panic(malformed("%s is not a type of subquery.", m.GetSubqueryType()))
	}
	values := d.exprs(m.InSubqueryValues)
	if len(values) == 1 {
		if tuple, ok := values[0].(*plan.Call); ok && tuple.Name == "struct" {
			values = tuple.Args
		}
	}
	return &plan.Subquery{Kind: kind, Query: d.relation(d.references[m.PlanId]), Values: values}
}
