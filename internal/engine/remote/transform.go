package remote

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/iskra-data/iskra/internal/conf"
	"github.com/iskra-data/iskra/internal/connect"
	"github.com/iskra-data/iskra/internal/connect/pb"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/plan/build"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/userfn/transform"
	"github.com/iskra-data/iskra/internal/userfn/worker"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// A Transform becomes one function over each partition of a stream that has the rows of all its
// inputs, repartitioned and sorted so that each group's are together. Spark's own grouped map
// would cost a round trip for each group, and ignores a presort.

// side is an input of a Transform.
type side struct {
	plan.TransformSide
	// columns are its own, and keys and orders those of its Keys and Presort.
	columns, keys, orders []types.Field
}

func (s *Session) transform(ctx context.Context, e *connect.Encoder, t *plan.Transform) (*pb.Relation, error) {
	if _, err := t.Func.Ref.Declaration.Name(t.Func.Name); err != nil {
		return nil, err
	}
	settings, err := s.snapshot(ctx)
	if err != nil {
		return nil, err
	}
	signature := transform.Signature{Schema: t.Schema, Params: t.Params, Keep: t.Keep, SnakeCase: s.snakeCase(), Names: settings.Names}
	sides, err := s.sides(ctx, e, t, settings.Names)
	if err != nil {
		return nil, err
	}
	var keys [][]types.Field
	for _, side := range sides {
		signature.Inputs, keys = append(signature.Inputs, types.StructOf(side.columns...)), append(keys, side.keys)
	}
	if signature.Key, err = plan.WidenKeys(keys, settings.ANSI); err != nil {
		return nil, err
	}
	bound, err := t.Func.Bind(signature)
	if err != nil {
		return nil, err
	}
	stream := newStream(t, sides, signature, bound)
	job, err := worker.NewJob(cmp.Or(t.Func.Site, t.Func.Name), t.Func.Ref, stream.Groups)
	if err != nil {
		return nil, err
	}
	f, err := s.shipped(ctx,
		worker.PythonFunction{Kind: worker.Partition, Name: t.Func.Name, Job: job, Result: bound.Schema}, stream.Stream.Struct)
	if err != nil {
		return nil, err
	}
	// Spark prunes the input's columns unless they are listed.
	sent := named(len(stream.Stream.Fields))
	f.Arguments = e.Exprs(sent)
	input := e.Relation(build.Project(stream.arrange(e), sent...))
	return &pb.Relation{RelType: &pb.Relation_MapPartitions{MapPartitions: &pb.MapPartitions{Input: input, Func: f}}}, nil
}

// sides asks Spark for the types of t's inputs.
func (s *Session) sides(ctx context.Context, e *connect.Encoder, t *plan.Transform, names conf.Names) ([]side, error) {
	specs := slices.Clone(t.Sides)
	for i := range specs {
		specs[i].Input = &message{encoded: e.Relation(specs[i].Input)}
	}
	if len(specs) > 1 {
		var schemas []*types.Struct
		for _, spec := range specs {
			schema, err := s.schemaWith(ctx, e, spec.Input)
			if err != nil {
				return nil, err
			}
			schemas = append(schemas, schema)
		}
		common, err := t.CommonKeys(schemas, names)
		if err != nil {
			return nil, err
		}
		for i := range specs {
			specs[i].Keys = slices.Concat(specs[i].Keys, common)
			specs[i].Presort = ownPresort(specs[i].Presort, schemas[i], schemas, names)
		}
	}
	sides := make([]side, len(specs))
	for i, spec := range specs {
		if slices.ContainsFunc(spec.Keys, isStar) {
			return nil, sparkerr.Unsupported("* as the key of a Transform on a cluster")
		}
		schema, err := s.schemaWith(ctx, e, widened(spec))
		if err != nil {
			return nil, err
		}
		orders := len(schema.Fields) - len(spec.Presort)
		keys := orders - len(spec.Keys)
		sides[i] = side{spec, schema.Fields[:keys], schema.Fields[keys:orders], schema.Fields[orders:]}
	}
	return sides, nil
}

// widened returns an input's columns, then its keys, then what it is sorted by.
func widened(side plan.TransformSide) plan.Relation {
	exprs := append([]plan.Expr{&plan.Star{}}, side.Keys...)
	for _, order := range side.Presort {
		exprs = append(exprs, order.Input)
	}
	return build.Project(side.Input, exprs...)
}

// ownPresort leaves out the presort columns that only other inputs have. One that no input has stays, for Spark to refuse.
func ownPresort(presort []*plan.SortOrder, own *types.Struct, all []*types.Struct, names conf.Names) []*plan.SortOrder {
	return slices.DeleteFunc(slices.Clone(presort), func(order *plan.SortOrder) bool {
		column, ok := order.Input.(*plan.Attr)
		hasIt := func(schema *types.Struct) bool { return names.FieldIndex(schema.Fields, column.Parts[0]) >= 0 }
		return ok && !hasIt(own) && slices.ContainsFunc(all, hasIt)
	})
}

// stream is the union of a Transform's inputs. Its first columns are those that the worker gets.
type stream struct {
	*worker.Groups
	node  *plan.Transform
	sides []side
	// exprs has each side's value for each column, in terms of that side, widened.
	exprs  [][]plan.Expr
	orders []*plan.SortOrder
}

func newStream(t *plan.Transform, sides []side, signature transform.Signature, bound *transform.Bound) *stream {
	s := &stream{Groups: worker.NewGroups(signature), node: t, sides: sides, exprs: make([][]plan.Expr, len(sides))}
	s.Zip, s.EachRow = t.Zip, t.Partitions < 0 && t.Spread == plan.EvenSpread && len(signature.Key.Fields) == 0 && len(sides) == 1
	for n, side := range sides {
		s.AddInput(bound)
		for i, at := range s.ColumnsAt[n] {
			if at >= 0 {
				s.addOwn(n, column(i), side.columns[i].Type)
			}
		}
	}
	for i, key := range signature.Key.Fields {
		at := s.sentAlready(sides[0].Keys[i])
		if at < 0 {
			at = s.Add(key.Type)
			s.add(func(n int) plan.Expr { return cast(column(len(sides[n].columns)+i), sides[n].keys[i].Type, key.Type) })
		}
		s.KeyAt, s.orders = append(s.KeyAt, at), append(s.orders, ascending(at))
	}
	s.Single = len(s.KeyAt) == 0 && (t.Partitions == 1 || len(sides) > 1)
	if len(sides) > 1 || s.Single || len(s.Stream.Fields) == 0 {
		s.InputAt = s.Add(types.Int)
		s.add(func(n int) plan.Expr { return build.Int(int32(n)) })
	}
	if len(sides) > 1 {
		s.orders = append(s.orders, ascending(s.InputAt))
	}
	for n, side := range sides {
		for i, order := range side.Presort {
			at := s.addOwn(n, column(len(side.columns)+len(side.keys)+i), side.orders[i].Type)
			s.orders = append(s.orders, &plan.SortOrder{Input: column(at), Descending: order.Descending, NullsFirst: order.NullsFirst})
		}
	}
	if s.Single {
		// A shuffle would lose the order of the rows.
		s.orders = append(s.orders, ascending(s.add(func(int) plan.Expr { return build.Call("monotonically_increasing_id") })))
	}
	return s
}

// add adds a column, and returns its index.
func (s *stream) add(value func(side int) plan.Expr) int {
	for n := range s.exprs {
		s.exprs[n] = append(s.exprs[n], value(n))
	}
	return len(s.exprs[0]) - 1
}

// addOwn adds a column that is null on all sides but one.
func (s *stream) addOwn(owner int, value plan.Expr, t types.Type) int {
	return s.add(func(n int) plan.Expr {
		if n == owner {
			return value
		}
		return cast(&plan.Literal{Type: types.Void}, types.Void, t)
	})
}

// sentAlready returns the index of the column that is the given key, or -1.
func (s *stream) sentAlready(key plan.Expr) int {
	if name, ok := key.(*plan.Attr); ok && len(s.sides) == 1 && len(name.Parts) == 1 && name.PlanID == 0 {
		if i := slices.Index(s.Inputs[0].Names(), name.Parts[0]); i >= 0 {
			return s.ColumnsAt[0][i]
		}
	}
	return -1
}

// arrange returns the stream in its partitions and order.
func (s *stream) arrange(e *connect.Encoder) plan.Relation {
	union := &plan.SetOp{Kind: plan.Union, All: true}
	for n, side := range s.sides {
		wide := renumbered(widened(side.TransformSide), len(side.columns)+len(side.keys)+len(side.orders))
		union.Operands = append(union.Operands, renumbered(build.Project(wide, s.exprs[n]...), len(s.exprs[n])))
	}
	if s.Single {
		// Spark would run no task for no rows.
		nobodys := slices.Repeat([]plan.Expr{&plan.Literal{Type: types.Void}}, len(s.exprs[0]))
		nobodys[s.InputAt] = build.Int(int32(-1))
		union.Operands = append(union.Operands, renumbered(build.Project(&plan.Range{End: 1, Step: 1}, nobodys...), len(nobodys)))
	}
	var rel plan.Relation = union
	shuffle := &plan.Repartition{Unary: build.Over(rel), Count: max(s.node.Partitions, 0), Shuffle: true}
	for _, at := range s.KeyAt {
		shuffle.By = append(shuffle.By, column(at))
	}
	switch {
	case s.Single:
		shuffle.Count, rel = 1, shuffle
	case shuffle.By == nil && shuffle.Count > 0 && s.node.Spread == plan.EvenSpread:
		rel = s.dealEvenly(e, rel)
	case shuffle.By != nil || shuffle.Count > 0:
		rel = shuffle
	}
	return sortedWithin(rel, s.orders)
}

// dealEvenly numbers the rows and deals them in turn. Spark's round robin starts anew in each partition, so it is not even.
func (s *stream) dealEvenly(e *connect.Encoder, rel plan.Relation) plan.Relation {
	// A task that runs again must give each row the number that it had, whatever order they come in.
	var orders []*plan.SortOrder
	for at, f := range s.Stream.Fields {
		orders = append(orders, ascending(at))
		if !coerce.IsOrderable(f.Type) {
			orders[at].Input = cast(column(at), f.Type, types.String)
		}
	}
	number := connect.EncodeCall("distributed_sequence_id")
	number.GetUnresolvedFunction().IsInternal = new(true)
	numbered := &pb.Relation{RelType: &pb.Relation_Project{Project: &pb.Project{
		Input: e.Relation(sortedWithin(rel, orders)), Expressions: append(e.Exprs(named(len(s.exprs[0]))), number)}}}
	count := int32(min(s.node.Partitions, math.MaxInt32))
	turn := cast(build.Call("%", column(len(s.exprs[0])), build.Int(count)), types.Long, types.Int)
	return &message{
		encoded: &pb.Relation{RelType: &pb.Relation_RepartitionByExpression{RepartitionByExpression: &pb.RepartitionByExpression{
			Input: e.Relation(renumbered(&message{encoded: numbered}, len(s.exprs[0])+1)), NumPartitions: &count,
			PartitionExprs: []*pb.Expression{{ExprType: &pb.Expression_DirectShufflePartitionId{
				DirectShufflePartitionId: &pb.Expression_DirectShufflePartitionID{Child: e.Expr(turn)}}}},
		}}}}
}

func columnName(i int) string { return fmt.Sprint("c", i) }

func column(i int) plan.Expr { return build.Column(columnName(i)) }

// named returns the first n columns of a renumbered relation.
func named(n int) []plan.Expr {
	exprs := make([]plan.Expr, n)
	for i := range exprs {
		exprs[i] = column(i)
	}
	return exprs
}

// renumbered names rel's n columns by position, since users' names can repeat.
func renumbered(rel plan.Relation, n int) plan.Relation {
	names := make([]string, n)
	for i := range names {
		names[i] = columnName(i)
	}
	return &plan.ToDF{Unary: build.Over(rel), Names: names}
}

func ascending(at int) *plan.SortOrder { return build.Ascending(column(at)) }

func sortedWithin(rel plan.Relation, orders []*plan.SortOrder) plan.Relation {
	if len(orders) == 0 {
		return rel
	}
	return &plan.Sort{Unary: build.Over(rel), Orders: orders, WithinPartitions: true}
}

func cast(value plan.Expr, from, to types.Type) plan.Expr {
	if types.Equal(from, to) {
		return value
	}
	return build.Cast(value, to)
}
