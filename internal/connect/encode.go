package connect

import (
	"math"

	"github.com/iskra-data/iskra/internal/connect/pb"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/plan/build"
	"github.com/iskra-data/iskra/sparkerr"
)

// The wire format is a tree, so a relation that is used twice is sent twice. These limits count it so.
const (
	// MaxEncodedNodes is the most relations and expressions in a plan.
	MaxEncodedNodes = 1 << 20
	// MaxEncodedDepth is how deep they may nest. Each is two messages, and Spark takes 1,024 levels.
	MaxEncodedDepth = 500
)

// Encoder turns plans into messages. It encodes a shared node once, so its results share parts and
// must not be changed.
//
// The first failure stays in the Encoder, whose results then mean nothing: check Err before using one.
type Encoder struct {
	// OnRelation and OnExpr see each node first, and return nil to leave it to the Encoder. They
	// must take the nodes that need a session: Read, Local, SQL, and those with a user's function.
	OnRelation func(plan.Relation) (*pb.Relation, error)
	OnExpr     func(plan.Expr) (*pb.Expression, error)

	err       error
	relations map[plan.Relation]encoded
	variables []string // of the lambdas around the current expression
	// subqueries has those in the expressions of the current relation.
	subqueries []*pb.Relation
	nodes      int
	depth      int
	deepest    int
}

type encoded struct {
	message       *pb.Relation
	nodes, height int
}

// Err returns the first failure.
func (e *Encoder) Err() error { return e.err }

func (e *Encoder) fail(o plan.Origin, err error) {
	if e.err == nil && err != nil {
		e.err = o.Blame(err)
	}
}

// count takes in a subtree below the current depth, and reports whether to go on.
func (e *Encoder) count(o plan.Origin, nodes, height int) bool {
	e.nodes, e.deepest = e.nodes+nodes, max(e.deepest, e.depth+height)
	const advice = "make a temporary view of a part of it, and go on from Session.Table"
	if e.nodes > MaxEncodedNodes {
		e.fail(o, sparkerr.Unsupported("sending a cluster a plan of more than %d nodes, with each use of a DataFrame counted; %s",
			MaxEncodedNodes, advice))
	} else if e.deepest > MaxEncodedDepth {
		e.fail(o, sparkerr.Unsupported("sending a cluster a plan that is more than %d steps deep; %s", MaxEncodedDepth, advice))
	}
	return e.err == nil
}

// Relation returns the message for rel, with its plan ID.
func (e *Encoder) Relation(rel plan.Relation) *pb.Relation {
	if known, ok := e.relations[rel]; ok {
		e.count(rel.Where(), known.nodes, known.height)
		return known.message
	}
	nodes, deepest := e.nodes, e.deepest
	e.deepest = 0
	if !e.count(rel.Where(), 1, 1) {
		return new(pb.Relation)
	}
	e.depth++
	outer := e.subqueries
	e.subqueries = nil
	var message *pb.Relation
	if e.OnRelation != nil {
		var err error
		message, err = e.OnRelation(rel)
		e.fail(rel.Where(), err)
	}
	if message == nil {
		message = e.relation(rel)
	}
	if e.subqueries != nil {
		message = &pb.Relation{
			RelType: &pb.Relation_WithRelations{WithRelations: &pb.WithRelations{Root: message, References: e.subqueries}}}
	}
	e.subqueries = outer
	if id := rel.PlanID(); id != 0 {
		message = &pb.Relation{Common: &pb.RelationCommon{PlanId: &id}, RelType: message.RelType}
	}
	e.depth--
	if e.relations == nil {
		e.relations = map[plan.Relation]encoded{}
	}
	e.relations[rel] = encoded{message, e.nodes - nodes, e.deepest - e.depth}
	e.deepest = max(e.deepest, deepest)
	return message
}

func (e *Encoder) relation(rel plan.Relation) *pb.Relation {
	out := new(pb.Relation)
	switch r := rel.(type) {
	case *plan.Failed:
		e.fail(r.Origin, r.Err)
	case *plan.Table:
		return EncodeTable(r.Name...)
	case *plan.Range:
		out.RelType = &pb.Relation_Range{Range: &pb.Range{Start: &r.Start, End: r.End, Step: r.Step}}
	case *plan.Project:
		out.RelType = &pb.Relation_Project{Project: &pb.Project{Input: e.Relation(r.Input), Expressions: e.Exprs(r.Exprs)}}
	case *plan.WithColumns:
		out.RelType = &pb.Relation_WithColumns{
			WithColumns: &pb.WithColumns{Input: e.Relation(r.Input), Aliases: encodeEach(r.Columns, e.alias)}}
	case *plan.Rename:
		rename := &pb.WithColumnsRenamed{Input: e.Relation(r.Input)}
		for i, from := range r.From {
			rename.Renames = append(rename.Renames, &pb.WithColumnsRenamed_Rename{ColName: from, NewColName: r.To[i]})
		}
		out.RelType = &pb.Relation_WithColumnsRenamed{WithColumnsRenamed: rename}
	case *plan.ToDF:
		out.RelType = &pb.Relation_ToDf{ToDf: &pb.ToDF{Input: e.Relation(r.Input), ColumnNames: r.Names}}
	case *plan.Drop:
		out.RelType = &pb.Relation_Drop{Drop: &pb.Drop{Input: e.Relation(r.Input), ColumnNames: r.Names, Columns: e.Exprs(r.Columns)}}
	case *plan.As:
		input := r.Input
		if r.Columns != nil {
			input = &plan.ToDF{Unary: build.Over(input), Names: r.Columns}
		}
		out.RelType = &pb.Relation_SubqueryAlias{SubqueryAlias: &pb.SubqueryAlias{Input: e.Relation(input), Alias: r.Name}}
	case *plan.Filter:
		out.RelType = &pb.Relation_Filter{Filter: &pb.Filter{Input: e.Relation(r.Input), Condition: e.Expr(r.Condition)}}
	case *plan.Sort:
		out.RelType = &pb.Relation_Sort{Sort: &pb.Sort{Input: e.Relation(r.Input),
			Order: e.Orders(r.Orders), IsGlobal: new(!r.WithinPartitions)}}
	case *plan.Limit:
		return e.limit(r)
	case *plan.Tail:
		return e.tail(r)
	case *plan.Deduplicate:
		out.RelType = &pb.Relation_Deduplicate{Deduplicate: &pb.Deduplicate{
			Input: e.Relation(r.Input), ColumnNames: r.Columns, AllColumnsAsKeys: new(len(r.Columns) == 0)}}
	case *plan.Sample:
		out.RelType = &pb.Relation_Sample{Sample: &pb.Sample{
			Input: e.Relation(r.Input), LowerBound: r.Lower, UpperBound: r.Upper, WithReplacement: &r.WithReplacement,
			Seed: &r.Seed, DeterministicOrder: r.FixedOrder}}
	case *plan.Repartition:
		return e.repartition(r)
	case *plan.Hint:
		out.RelType = &pb.Relation_Hint{Hint: &pb.Hint{Input: e.Relation(r.Input), Name: r.Name, Parameters: e.Exprs(r.Args)}}
	case *plan.Join:
		if r.Match != nil {
			return e.Relation(build.AsOfBySorting(r))
		}
		return e.join(r)
	case *plan.SetOp:
		return e.setOp(r, r.Operands)
	case *plan.Aggregate:
		out.RelType = &pb.Relation_Aggregate{Aggregate: e.aggregate(r)}
	case *plan.Unpivot:
		out.RelType = &pb.Relation_Unpivot{Unpivot: e.unpivot(r)}
	case *plan.FillNull:
		out.RelType = &pb.Relation_FillNa{FillNa: &pb.NAFill{Input: e.Relation(r.Input),
			Cols: r.Columns, Values: encodeEach(r.Values, widened)}}
	case *plan.DropNull:
		drop := &pb.NADrop{Input: e.Relation(r.Input), Cols: r.Columns}
		if r.MinValues >= 0 {
			drop.MinNonNulls = new(e.narrow(r.Origin, int64(r.MinValues)))
		}
		out.RelType = &pb.Relation_DropNa{DropNa: drop}
	case *plan.Replace:
		replace := &pb.NAReplace{Input: e.Relation(r.Input), Cols: r.Columns}
		for i, old := range r.Old {
			replace.Replacements = append(replace.Replacements,
				&pb.NAReplace_Replacement{OldValue: widened(old), NewValue: widened(r.New[i])})
		}
		out.RelType = &pb.Relation_Replace{Replace: replace}
	case *plan.Summary, *plan.Covariance, *plan.Correlation, *plan.Quantiles, *plan.Crosstab, *plan.FrequentItems,
		*plan.SampleBy, *plan.Transpose:
		return e.statistic(r)
	default:
		e.fail(rel.Where(), sparkerr.Unsupported("the step %T on a cluster", rel))
	}
	return out
}

func encodeEach[From, To any](values []From, encode func(From) To) []To {
	out := make([]To, len(values))
	for i, value := range values {
		out[i] = encode(value)
	}
	return out
}

// EncodeTable returns the relation that reads a table or view.
func EncodeTable(name ...string) *pb.Relation {
	return &pb.Relation{RelType: &pb.Relation_Read{Read: &pb.Read{ReadType: &pb.Read_NamedTable_{
		NamedTable: &pb.Read_NamedTable{UnparsedIdentifier: plan.QuoteName(name...)}}}}}
}

func (e *Encoder) narrow(o plan.Origin, n int64) int32 {
	if n > math.MaxInt32 {
		e.fail(o, sparkerr.Unsupported("the count %d on a cluster, where the most is %d", n, math.MaxInt32))
	}
	return int32(max(n, math.MinInt32))
}

func (e *Encoder) rowCount(count plan.Expr) int32 {
	if literal, ok := count.(*plan.Literal); ok {
		switch n := literal.Value.(type) {
		case int32:
			return n
		case int64:
			return e.narrow(literal.Origin, n)
		}
	}
	e.fail(count.Where(), sparkerr.Unsupported("a limit or offset on a cluster that is not a number"))
	return 0
}

func (e *Encoder) limit(r *plan.Limit) *pb.Relation {
	out := e.Relation(r.Input)
	if r.Offset != nil {
		out = &pb.Relation{RelType: &pb.Relation_Offset{Offset: &pb.Offset{Input: out, Offset: e.rowCount(r.Offset)}}}
	}
	if r.Count != nil {
		out = &pb.Relation{RelType: &pb.Relation_Limit{Limit: &pb.Limit{Input: out, Limit: e.rowCount(r.Count)}}}
	}
	return out
}

// tail takes the rows with the highest numbers. Spark's own Tail can only be the last step of a plan.
func (e *Encoder) tail(r *plan.Tail) *pb.Relation {
	name := []string{"_iskra_place"}
	over := func(input plan.Relation) plan.Unary {
		return plan.Unary{Node: plan.Node{Origin: r.Origin}, Input: input}
	}
	byPlace := func(input plan.Relation, descending bool) plan.Relation {
		return &plan.Sort{Unary: over(input), Orders: []*plan.SortOrder{{Input: &plan.Attr{Parts: name}, Descending: descending}}}
	}
	numbered := &plan.WithColumns{Unary: over(r.Input),
		Columns: []*plan.Alias{{Input: build.Call("monotonically_increasing_id"), Names: name}}}
	last := &plan.Limit{Unary: over(byPlace(numbered, true)), Count: &plan.Literal{Origin: r.Origin, Value: r.Count}}
	return e.Relation(&plan.Drop{Unary: over(byPlace(last, false)), Names: name})
}

func (e *Encoder) repartition(r *plan.Repartition) *pb.Relation {
	input, count := e.Relation(r.Input), e.narrow(r.Origin, int64(r.Count))
	if len(r.By) == 0 && count > 0 {
		return &pb.Relation{
			RelType: &pb.Relation_Repartition{Repartition: &pb.Repartition{Input: input, NumPartitions: count, Shuffle: &r.Shuffle}}}
	}
	by := &pb.RepartitionByExpression{Input: input, PartitionExprs: e.Exprs(r.By)}
	if count > 0 {
		by.NumPartitions = &count
	}
	return &pb.Relation{RelType: &pb.Relation_RepartitionByExpression{RepartitionByExpression: by}}
}

var encodedJoinTypes = [...]pb.Join_JoinType{
	plan.InnerJoin: pb.Join_JOIN_TYPE_INNER, plan.CrossJoin: pb.Join_JOIN_TYPE_CROSS,
	plan.LeftJoin: pb.Join_JOIN_TYPE_LEFT_OUTER, plan.RightJoin: pb.Join_JOIN_TYPE_RIGHT_OUTER, plan.FullJoin: pb.Join_JOIN_TYPE_FULL_OUTER,
	plan.SemiJoin: pb.Join_JOIN_TYPE_LEFT_SEMI, plan.AntiJoin: pb.Join_JOIN_TYPE_LEFT_ANTI,
}

func (e *Encoder) join(r *plan.Join) *pb.Relation {
	if r.Natural || r.Lateral {
		e.fail(r.Origin, sparkerr.Unsupported("a natural or lateral join on a cluster, except in SQL"))
	}
	return &pb.Relation{RelType: &pb.Relation_Join{Join: &pb.Join{
		Left: e.Relation(r.Left), Right: e.Relation(r.Right), JoinType: encodedJoinTypes[r.Type],
		JoinCondition: e.Expr(r.On), UsingColumns: r.Using}}}
}

var encodedSetKinds = [...]pb.SetOperation_SetOpType{
	plan.Union: pb.SetOperation_SET_OP_TYPE_UNION, plan.Intersect: pb.SetOperation_SET_OP_TYPE_INTERSECT,
	plan.Except: pb.SetOperation_SET_OP_TYPE_EXCEPT,
}

// setOp halves a long union, so that the number of its operands is not a depth.
func (e *Encoder) setOp(r *plan.SetOp, operands []plan.Relation) *pb.Relation {
	if len(operands) == 1 {
		return e.Relation(operands[0])
	}
	cut := len(operands) - 1
	// Types widen pair by pair, so the order of the pairs stays where it can.
	if r.Kind == plan.Union && len(r.Operands) > 64 {
		cut = len(operands) / 2
	}
	if !e.count(r.Origin, 1, 1) {
		return new(pb.Relation)
	}
	e.depth++
	defer func() { e.depth-- }()
	return &pb.Relation{RelType: &pb.Relation_SetOp{SetOp: &pb.SetOperation{
		LeftInput: e.setOp(r, operands[:cut]), RightInput: e.setOp(r, operands[cut:]),
		SetOpType: encodedSetKinds[r.Kind], IsAll: &r.All, ByName: &r.ByName, AllowMissingColumns: &r.AllowMissing}}}
}

var encodedGroupKinds = [...]pb.Aggregate_GroupType{
	plan.GroupBy: pb.Aggregate_GROUP_TYPE_GROUPBY, plan.Rollup: pb.Aggregate_GROUP_TYPE_ROLLUP,
	plan.Cube: pb.Aggregate_GROUP_TYPE_CUBE, plan.GroupingSets: pb.Aggregate_GROUP_TYPE_GROUPING_SETS,
}

func (e *Encoder) aggregate(r *plan.Aggregate) *pb.Aggregate {
	out := &pb.Aggregate{
		Input: e.Relation(r.Input), GroupType: encodedGroupKinds[r.Kind],
		GroupingExpressions: e.Exprs(r.Keys), AggregateExpressions: e.Exprs(r.Aggs),
	}
	for _, set := range r.Sets {
		out.GroupingSets = append(out.GroupingSets, &pb.Aggregate_GroupingSets{GroupingSet: e.Exprs(set)})
	}
	if r.Pivot != nil {
		out.GroupType, out.Pivot = pb.Aggregate_GROUP_TYPE_PIVOT, &pb.Aggregate_Pivot{Col: e.Expr(r.Pivot)}
		for _, value := range r.PivotValues {
			literal := e.Expr(value).GetLiteral()
			if literal == nil {
				e.fail(r.Origin, sparkerr.Unsupported("a pivot value on a cluster that is not a plain constant"))
			}
			out.Pivot.Values = append(out.Pivot.Values, literal)
		}
	}
	return out
}

func (e *Encoder) unpivot(r *plan.Unpivot) *pb.Unpivot {
	if r.AllOtherIDs || r.ExcludeNulls || len(r.ValueColumns) != 1 {
		e.fail(r.Origin, sparkerr.Unsupported("this form of unpivot on a cluster, except in SQL"))
		return nil
	}
	out := &pb.Unpivot{Input: e.Relation(r.Input), Ids: e.Exprs(r.IDs),
		VariableColumnName: r.NameColumn, ValueColumnName: r.ValueColumns[0]}
	if r.Groups != nil {
		out.Values = &pb.Unpivot_Values{Values: encodeEach(r.Groups, func(g plan.UnpivotGroup) *pb.Expression {
			return e.Expr(g.Columns[0])
		})}
	}
	return out
}
