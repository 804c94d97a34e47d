package connect

import (
	"cmp"
	"encoding/json"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/iskra-data/iskra/internal/connect/pb"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/plan/build"
)

func (d *Request) build(m *pb.Relation, node plan.Node) plan.Relation {
	if rel := d.heldFrame(m); rel != nil {
		return rel
	} else if m.GetHint().GetName() == RowsHint {
		return must(d.Local(d.ctx, m, node))
	}
	switch r := m.GetRelType().(type) {
	case nil:
		panic(malformed("A relation is missing, or of a kind that Spark 4.1 does not have."))
	case *pb.Relation_Read:
		return d.read(m, node)
	case *pb.Relation_LocalRelation, *pb.Relation_CachedLocalRelation,
		*pb.Relation_ChunkedCachedLocalRelation, *pb.Relation_CachedRemoteRelation:
		return must(d.Local(d.ctx, m, node))
	case *pb.Relation_Range:
		return &plan.Range{Node: node, Start: r.Range.GetStart(), End: r.Range.GetEnd(), Step: r.Range.GetStep(),
			Partitions: partitionCount(r.Range.NumPartitions)}
	case *pb.Relation_CommonInlineUserDefinedTableFunction:
		f := r.CommonInlineUserDefinedTableFunction
		return &plan.TableFunc{Node: node, Func: d.tableFunction(f), Call: build.Call(f.GetFunctionName(), d.exprs(f.GetArguments())...)}
	case *pb.Relation_Sql:
		return must(Intern(&d.texts, m, func() (*plan.SQL, error) { return d.sql(r.Sql, node), nil }))
	case *pb.Relation_WithRelations:
		return d.withRelations(r.WithRelations, node)
	case *pb.Relation_UnresolvedTableValuedFunction:
		f := r.UnresolvedTableValuedFunction
		return &plan.TableFunc{Node: node, Call: build.Call(f.GetFunctionName(), d.exprs(f.GetArguments())...)}
	case *pb.Relation_Join:
		return d.join(r.Join, node)
	case *pb.Relation_AsOfJoin:
		return d.asOfJoin(r.AsOfJoin, node)
	case *pb.Relation_LateralJoin:
		j := r.LateralJoin
		join := d.join(&pb.Join{Left: j.GetLeft(), Right: j.GetRight(), JoinCondition: j.GetJoinCondition(), JoinType: j.GetJoinType()},
			node)
		join.Lateral = true
		return join
	case *pb.Relation_SetOp:
		return d.setOp(r.SetOp, node)
	case *pb.Relation_MapPartitions:
		if r.MapPartitions.GetIsBarrier() {
			panic(unsupported("barrier execution"))
		}
		return d.mapRows(node, r.MapPartitions.GetFunc(), MapInput{Rel: d.relation(r.MapPartitions.GetInput())})
	case *pb.Relation_GroupMap:
		g := r.GroupMap
		if g.GetInitialInput() != nil || g.GetStateSchema() != nil || g.GetTransformWithStateInfo() != nil || g.GetOutputMode() != "" {
			panic(lacking(m, "group_map_with_state"))
		}
		if len(g.GetSortingExpressions()) > 0 {
			panic(unsupported("sorted groups for a function"))
		}
		return d.mapRows(node, g.GetFunc(), d.grouped(g.GetInput(), g.GetGroupingExpressions()))
	case *pb.Relation_CoGroupMap:
		g := r.CoGroupMap
		if len(g.GetInputSortingExpressions())+len(g.GetOtherSortingExpressions()) > 0 {
			panic(unsupported("sorted groups for a function"))
		}
		return d.mapRows(node, g.GetFunc(), d.grouped(g.GetInput(), g.GetInputGroupingExpressions()),
			d.grouped(g.GetOther(), g.GetOtherGroupingExpressions()))
	case *pb.Relation_Extension:
		return d.deltaRelation(unpack(r.Extension, new(pb.DeltaRelation)), node)
	case *pb.Relation_Catalog:
		if create, ok := catalogCommand(r.Catalog).(*plan.CreateTable); ok {
			// The frame that createTable returns has the call itself as its plan.
			return &plan.Table{Node: node, Name: create.Name}
		}
		panic(unsupported("a call of the catalog as the input of another step"))
	}
	reflected := m.ProtoReflect()
	field := reflected.WhichOneof(reflected.Descriptor().Oneofs().ByName("rel_type"))
	if unary, ok := reflected.Get(field).Message().Interface().(interface{ GetInput() *pb.Relation }); ok {
		in := plan.Unary{Node: node, Input: d.relation(unary.GetInput())}
		for _, decode := range []func(any, plan.Unary) plan.Relation{d.columnStep, d.rowStep, d.statistic} {
			if rel := decode(unary, in); rel != nil {
				return rel
			}
		}
	}
	panic(lacking(m, string(field.Name())))
}

// columnStep decodes the relations that choose, name or compute columns. It returns nil for others.
func (d *Request) columnStep(message any, in plan.Unary) plan.Relation {
	switch m := message.(type) {
	case *pb.Project:
		return &plan.Project{Unary: in, Exprs: d.selectList(m.Expressions)}
	case *pb.WithColumns:
		if len(m.Aliases) == 0 {
			return same(in)
		}
		return &plan.WithColumns{Unary: in, Columns: each(m.Aliases, func(a *pb.Expression_Alias) *plan.Alias {
			if len(a.GetName()) != 1 {
				panic(malformed("A column of withColumns has %d names.", len(a.GetName())))
			}
			return d.alias(a)
		})}
	case *pb.WithColumnsRenamed:
		rename := &plan.Rename{Unary: in}
		for _, r := range m.Renames {
			rename.From, rename.To = append(rename.From, r.GetColName()), append(rename.To, r.GetNewColName())
		}
		old := m.RenameColumnsMap //nolint:staticcheck // Clients before 4.0 send it.
		for _, from := range slices.Sorted(maps.Keys(old)) {
			rename.From, rename.To = append(rename.From, from), append(rename.To, old[from])
		}
		return rename
	case *pb.ToDF:
		return &plan.ToDF{Unary: in, Names: m.ColumnNames}
	case *pb.ToSchema:
		return &plan.Conform{Unary: in, Schema: must(DecodeSchema(m.Schema)), Match: plan.MatchLoosely}
	case *pb.Drop:
		return &plan.Drop{Unary: in, Names: m.ColumnNames, Columns: d.exprs(m.Columns)}
	case *pb.SubqueryAlias:
		if len(m.Qualifier) > 0 {
			panic(unsupported("an alias with a qualifier"))
		}
		return &plan.As{Unary: in, Name: m.Alias}
	case *pb.Aggregate:
		return d.aggregate(m, in)
	case *pb.Unpivot:
		unpivot := &plan.Unpivot{Unary: in, IDs: d.exprs(m.Ids),
			NameColumn: m.VariableColumnName, ValueColumns: []string{m.ValueColumnName}}
		if m.Values != nil && len(m.Values.Values) == 0 {
			panic(rejected("UNPIVOT_REQUIRES_VALUE_COLUMNS", "An unpivot needs at least one value column."))
		}
		for _, value := range d.exprs(m.Values.GetValues()) {
			unpivot.Groups = append(unpivot.Groups, plan.UnpivotGroup{Columns: []plan.Expr{value}})
		}
		return unpivot
	case *pb.NAFill:
		if len(m.Values) == 0 || len(m.Values) > 1 && len(m.Values) != len(m.Cols) {
			panic(malformed("fillna has %d values for %d columns.", len(m.Values), len(m.Cols)))
		}
		return &plan.FillNull{Unary: in, Columns: m.Cols, Values: each(m.Values, plainLiteral)}
	case *pb.NAReplace:
		replace := &plan.Replace{Unary: in, Columns: m.Cols}
		for _, r := range m.Replacements {
			replace.Old, replace.New = append(replace.Old, plainLiteral(r.GetOldValue())),
				append(replace.New, plainLiteral(r.GetNewValue()))
		}
		if replace.Old == nil {
			return same(in)
		}
		return replace
	}
	return nil
}

// rowStep decodes the relations that choose or order rows. It returns nil for others.
func (d *Request) rowStep(message any, in plan.Unary) plan.Relation {
	switch m := message.(type) {
	case *pb.Filter:
		return &plan.Filter{Unary: in, Condition: d.expr(m.Condition)}
	case *pb.Sort:
		if len(m.Order) == 0 {
			panic(malformed("A sort has no keys."))
		}
		return &plan.Sort{Unary: in, Orders: each(m.Order, d.order), WithinPartitions: !m.GetIsGlobal()}
	case *pb.Limit:
		return &plan.Limit{Unary: in, Count: build.Int(m.Limit)}
	case *pb.Offset:
		return &plan.Limit{Unary: in, Offset: build.Int(m.Offset)}
	case *pb.Tail:
		return &plan.Tail{Unary: in, Count: int64(m.Limit)}
	case *pb.Deduplicate:
		switch {
		case m.GetWithinWatermark():
			panic(lacking(m, "deduplicate_within_watermark"))
		case m.GetAllColumnsAsKeys() == (len(m.ColumnNames) > 0):
			panic(malformed("dropDuplicates needs either a list of columns or all of them."))
		}
		return &plan.Deduplicate{Unary: in, Columns: m.ColumnNames}
	case *pb.NADrop:
		drop := &plan.DropNull{Unary: in, Columns: m.Cols, MinValues: -1}
		if m.MinNonNulls != nil {
			drop.MinValues = max(0, int(*m.MinNonNulls))
		}
		return drop
	case *pb.Sample:
		return &plan.Sample{Unary: in, Lower: m.LowerBound, Upper: m.UpperBound, WithReplacement: m.GetWithReplacement(),
			Seed: seedOf(m.Seed), FixedOrder: m.DeterministicOrder}
	case *pb.Repartition:
		return &plan.Repartition{Unary: in, Count: partitionCount(&m.NumPartitions), Shuffle: m.GetShuffle()}
	case *pb.RepartitionByExpression:
		return &plan.Repartition{Unary: in, Count: partitionCount(m.NumPartitions), By: d.exprs(m.PartitionExprs), Shuffle: true,
			ByNumber: len(m.PartitionExprs) == 1 && m.PartitionExprs[0].GetDirectShufflePartitionId() != nil}
	case *pb.Hint:
		if m.Name == byNumberHint && len(m.Parameters) == 2 {
			count := m.Parameters[0].GetLiteral().GetInteger()
			return &plan.Repartition{Unary: in, Count: partitionCount(&count), By: d.exprs(m.Parameters[1:]), Shuffle: true, ByNumber: true}
		}
		return &plan.Hint{Unary: in, Name: m.Name, Args: d.exprs(m.Parameters)}
	case *pb.CollectMetrics:
		d.Observations = append(d.Observations,
			Observation{m.Name, ^in.ID, &plan.Aggregate{Unary: build.Over(in.Input), Aggs: d.exprs(m.Metrics)}})
		return same(in)
	}
	return nil
}

// same returns in's rows under in's ID.
func same(in plan.Unary) plan.Relation { return &plan.Hint{Unary: in} }

func seedOf(seed *int64) int64 {
	if seed == nil {
		return rand.Int64()
	}
	return *seed
}

func partitionCount(n *int32) int {
	if n == nil {
		return 0
	}
	if *n <= 0 {
		panic(rejected(plan.IllegalArgument, "The number of partitions must be positive, but is %d.", *n))
	}
	return int(*n)
}

func (d *Request) read(m *pb.Relation, node plan.Node) plan.Relation {
	r := m.GetRead()
	if r.GetIsStreaming() {
		panic(lacking(m, "read_stream"))
	}
	if table := r.GetNamedTable(); table != nil {
		return &plan.Table{Node: node, Name: tableName(table.UnparsedIdentifier), Options: lowerKeys(table.Options)}
	}
	source := r.GetDataSource()
	return must(Intern(&d.reads, m, func() (read *plan.Read, err error) {
		read = &plan.Read{Node: node, Format: formatName(source.GetFormat()),
			Paths: source.GetPaths(), Options: lowerKeys(source.GetOptions())}
		if len(source.GetPredicates()) > 0 {
			text, _ := json.Marshal(source.GetPredicates()) // strings cannot fail
			read.Options[plan.PredicatesOption] = string(text)
		}
		if source.GetSchema() != "" {
			read.Schema, err = DecodeSchemaText(d.spelled(source.GetSchema()))
		}
		return read, err
	}))
}

func formatName(name string) string { return cmp.Or(strings.ToLower(name), "parquet") }

//nolint:staticcheck // Clients before 4.0 send literals as the arguments.
func (d *Request) sql(m *pb.SQL, node plan.Node) *plan.SQL {
	sql := &plan.SQL{Node: node, Text: m.GetQuery(), Params: plan.Params{Named: map[string]plan.Expr{}}}
	for name, value := range m.GetArgs() {
		sql.Params.Named[name] = decodeLiteral(value)
	}
	for name, value := range m.GetNamedArguments() {
		sql.Params.Named[name] = d.expr(value)
	}
	sql.Params.Positional = d.exprs(m.GetPosArguments())
	if sql.Params.Positional == nil {
		for _, value := range m.GetPosArgs() {
			sql.Params.Positional = append(sql.Params.Positional, decodeLiteral(value))
		}
	}
	return sql
}

// withRelations gives a SQL statement its frames, or any other relation its subqueries.
func (d *Request) withRelations(m *pb.WithRelations, node plan.Node) plan.Relation {
	if text := m.GetRoot().GetSql(); text != nil {
		sql := d.sql(text, node)
		sql.Frames = map[string]plan.Relation{}
		for _, frame := range m.References {
			if frame.GetSubqueryAlias() == nil {
				panic(malformed("A DataFrame that is passed to SQL has no name."))
			}
			sql.Frames[frame.GetSubqueryAlias().Alias] = d.relation(frame.GetSubqueryAlias().Input)
		}
		return sql
	}
	for _, reference := range m.GetReferences() {
		d.references[reference.GetCommon().GetPlanId()] = reference
	}
	return d.build(m.GetRoot(), node)
}

var decodedJoins = map[pb.Join_JoinType]plan.JoinType{
	pb.Join_JOIN_TYPE_INNER: plan.InnerJoin, pb.Join_JOIN_TYPE_CROSS: plan.CrossJoin, pb.Join_JOIN_TYPE_FULL_OUTER: plan.FullJoin,
	pb.Join_JOIN_TYPE_LEFT_OUTER: plan.LeftJoin, pb.Join_JOIN_TYPE_RIGHT_OUTER: plan.RightJoin,
	pb.Join_JOIN_TYPE_LEFT_SEMI: plan.SemiJoin, pb.Join_JOIN_TYPE_LEFT_ANTI: plan.AntiJoin,
}

func (d *Request) join(m *pb.Join, node plan.Node) *plan.Join {
	kind, ok := decodedJoins[m.GetJoinType()]
	switch {
	case !ok:
		panic(malformed("%s is not a type of join.", m.GetJoinType()))
	case m.JoinDataType != nil:
		panic(unsupported("joinWith"))
	case m.JoinCondition != nil && len(m.UsingColumns) > 0:
		panic(malformed("A join has both a condition and a list of columns."))
	}
	return &plan.Join{Node: node, Left: d.relation(m.Left), Right: d.relation(m.Right),
		Type: kind, On: d.optional(m.JoinCondition), Using: m.UsingColumns}
}

// asOfJoin takes each equality of keys to have the left side's first, as the pandas API has it.
func (d *Request) asOfJoin(m *pb.AsOfJoin, node plan.Node) *plan.Join {
	kind, known := map[string]plan.JoinType{"inner": plan.InnerJoin, "left": plan.LeftJoin, "leftouter": plan.LeftJoin,
		"left_outer": plan.LeftJoin}[strings.ToLower(m.GetJoinType())]
	if !known || !slices.Contains([]string{"backward", "forward", "nearest"}, m.GetDirection()) {
		panic(unsupported("an as-of join of the type %q and the direction %q", m.GetJoinType(), m.GetDirection()))
	}
	match := &plan.Closest{LeftTime: d.expr(m.LeftAsOf), RightTime: d.expr(m.RightAsOf), Tolerance: d.optional(m.Tolerance),
		Strict: !m.AllowExactMatches, Forward: m.Direction == "forward", Nearest: m.Direction == "nearest"}
	match.Use(m.UsingColumns)
	if on := d.optional(m.JoinExpr); on != nil && match.Add(on, func(plan.Expr) bool { return true }) != nil {
		panic(unsupported("an as-of join on anything but equal keys"))
	}
	return &plan.Join{Node: node, Left: d.relation(m.Left), Right: d.relation(m.Right), Type: kind, Using: m.UsingColumns, Match: match}
}

func (d *Request) setOp(m *pb.SetOperation, node plan.Node) plan.Relation {
	kind, ok := map[pb.SetOperation_SetOpType]plan.SetKind{
		pb.SetOperation_SET_OP_TYPE_UNION: plan.Union, pb.SetOperation_SET_OP_TYPE_INTERSECT: plan.Intersect,
		pb.SetOperation_SET_OP_TYPE_EXCEPT: plan.Except,
	}[m.GetSetOpType()]
	if !ok || m.GetByName() && kind != plan.Union || m.GetAllowMissingColumns() && !m.GetByName() {
		panic(malformed("The set operation %s cannot have these options.", m.GetSetOpType()))
	}
	return &plan.SetOp{Node: node, Kind: kind, Operands: []plan.Relation{d.relation(m.LeftInput), d.relation(m.RightInput)},
		All: m.GetIsAll(), ByName: m.GetByName(), AllowMissing: m.GetAllowMissingColumns()}
}

func (d *Request) aggregate(m *pb.Aggregate, in plan.Unary) plan.Relation {
	a := &plan.Aggregate{Unary: in, Keys: d.exprs(m.GroupingExpressions), Aggs: d.exprs(m.AggregateExpressions)}
	switch m.GroupType {
	case pb.Aggregate_GROUP_TYPE_GROUPBY:
	case pb.Aggregate_GROUP_TYPE_ROLLUP:
		a.Kind = plan.Rollup
	case pb.Aggregate_GROUP_TYPE_CUBE:
		a.Kind = plan.Cube
	case pb.Aggregate_GROUP_TYPE_GROUPING_SETS:
		a.Kind = plan.GroupingSets
		a.Sets = each(m.GroupingSets, func(set *pb.Aggregate_GroupingSets) []plan.Expr { return d.exprs(set.GetGroupingSet()) })
	case pb.Aggregate_GROUP_TYPE_PIVOT:
		a.Pivot = d.expr(m.Pivot.GetCol())
		a.PivotValues = each(m.Pivot.GetValues(), func(value *pb.Expression_Literal) plan.Expr { return decodeLiteral(value) })
	default:
		panic(malformed("%s is not a type of grouping.", m.GroupType))
	}
	return a
}

func (d *Request) grouped(input *pb.Relation, keys []*pb.Expression) MapInput {
	return MapInput{Rel: d.relation(input), Keys: d.exprs(keys)}
}

func (d *Request) mapRows(node plan.Node, f *pb.CommonInlineUserDefinedFunction, inputs ...MapInput) plan.Relation {
	return must(d.python(f).Map(d.ctx, node, f, inputs))
}

// python returns what decodes f, if f is a Python function.
func (d *Request) python(f *pb.CommonInlineUserDefinedFunction) Functions {
	if f.GetPythonUdf() == nil {
		panic(lacking(f, Variant(f, "function")))
	}
	if d.Functions == nil {
		panic(unsupported("Python functions on a server that has no Python"))
	}
	return d.Functions
}

func (d *Request) tableFunction(f *pb.CommonInlineUserDefinedTableFunction) *plan.Function {
	if d.Functions == nil {
		panic(unsupported("Python functions on a server that has no Python"))
	}
	return must(d.Functions.TableFunction(f))
}
