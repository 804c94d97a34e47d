package remote

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/iskra-data/iskra/internal/connect"
	"github.com/iskra-data/iskra/internal/connect/pb"
	"github.com/iskra-data/iskra/internal/plan"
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
	values, err := s.get(ctx, "spark.sql.caseSensitive")
	if err != nil {
		return nil, err
	}
	signature := transform.Signature{Schema: t.Schema, Params: t.Params, CaseSensitive: strings.EqualFold(values["spark.sql.caseSensitive"], "true")}
	sides, err := s.sides(ctx, e, t, signature.CaseSensitive)
	if err != nil {
		return nil, err
	}
	for _, side := range sides {
		signature.Inputs = append(signature.Inputs, types.StructOf(side.columns...))
	}
	if signature.Key, err = commonKey(sides); err != nil {
		return nil, err
	}
	bound, err := t.Func.Bind(signature)
	if err != nil {
		return nil, err
	}
	stream := newStream(t, sides, signature, bound)
	job, err := worker.NewJob(t.Func.Name, t.Func.Ref, stream.Groups)
	if err != nil {
		return nil, err
	}
	f, err := s.shipped(ctx, worker.PythonFunction{Kind: worker.Partition, Name: t.Func.Name, Job: job, Result: bound.Schema}, stream.Stream.Struct)
	if err != nil {
		return nil, err
	}
	// Spark prunes the input's columns unless they are listed.
	sent := named(len(stream.Stream.Fields))
	f.Arguments = e.Exprs(sent)
	input := e.Relation(project(stream.arrange(e), sent...))
	return &pb.Relation{RelType: &pb.Relation_MapPartitions{MapPartitions: &pb.MapPartitions{Input: input, Func: f}}}, nil
}

// sides asks Spark for the types of t's inputs.
func (s *Session) sides(ctx context.Context, e *connect.Encoder, t *plan.Transform, caseSensitive bool) ([]side, error) {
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
		if err := completeZip(specs, t.Zip, schemas, caseSensitive); err != nil {
			return nil, err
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
	return project(side.Input, exprs...)
}

// completeZip gives a cotransform without keys the common columns, and leaves each input the presort columns that it has.
func completeZip(sides []plan.TransformSide, zip plan.JoinType, schemas []*types.Struct, caseSensitive bool) error {
	lacks := func(name string) func(*types.Struct) bool {
		return func(schema *types.Struct) bool {
			return !slices.ContainsFunc(schema.Names(), func(own string) bool { return own == name || !caseSensitive && strings.EqualFold(own, name) })
		}
	}
	var common []plan.Expr
	for _, name := range schemas[0].Names() {
		if !slices.ContainsFunc(schemas, lacks(name)) {
			common = append(common, &plan.Attr{Parts: []string{name}})
		}
	}
	for i := range sides {
		if len(sides[i].Keys) > 0 && zip == plan.CrossJoin {
			return sparkerr.New("INVALID_PARAMETER_VALUE", "A cross zip takes no keys.")
		} else if len(sides[i].Keys) == 0 && zip != plan.CrossJoin {
			if sides[i].Keys = common; common == nil {
				return sparkerr.New("INVALID_PARAMETER_VALUE", "The zipped frames have no column in common. Name the key, or use a cross zip.")
			}
		}
		sides[i].Presort = slices.DeleteFunc(slices.Clone(sides[i].Presort), func(order *plan.SortOrder) bool {
			column, ok := order.Input.(*plan.Attr)
			if !ok {
				return false
			}
			// One that no input has stays, for Spark to refuse.
			missing := lacks(column.Parts[0])
			return missing(schemas[i]) && slices.ContainsFunc(schemas, func(other *types.Struct) bool { return !missing(other) })
		})
	}
	return nil
}

func commonKey(sides []side) (*types.Struct, error) {
	key := types.StructOf(slices.Clone(sides[0].keys)...)
	if slices.ContainsFunc(sides, func(s side) bool { return len(s.keys) != len(key.Fields) }) {
		return nil, sparkerr.New("INVALID_PARAMETER_VALUE", "The zipped frames have different numbers of keys.")
	}
	for i := range key.Fields {
		f := &key.Fields[i]
		for _, other := range sides[1:] {
			wider := coerce.WiderWithoutStrings(f.Type, other.keys[i].Type, true)
			if wider == nil {
				return nil, sparkerr.New("DATATYPE_MISMATCH.DATA_DIFF_TYPES",
					"The key `%s` is a %q in one zipped frame, and a %q in another.", f.Name, types.SQL(f.Type), types.SQL(other.keys[i].Type))
			}
			f.Type, f.Nullable = wider, f.Nullable || other.keys[i].Nullable
		}
		if !coerce.IsOrderable(f.Type) {
			return nil, sparkerr.New("DATATYPE_MISMATCH.INVALID_ORDERING_TYPE", "The key `%s` is a %q, which Spark cannot sort.", f.Name, types.SQL(f.Type))
		}
	}
	return key, nil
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
		s.add(func(n int) plan.Expr { return &plan.Literal{Type: types.Int, Value: int32(n)} })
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
		s.orders = append(s.orders, ascending(s.add(func(int) plan.Expr { return &plan.Call{Name: "monotonically_increasing_id"} })))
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
		union.Operands = append(union.Operands, renumbered(project(wide, s.exprs[n]...), len(s.exprs[n])))
	}
	if s.Single {
		// Spark would run no task for no rows.
		nobodys := slices.Repeat([]plan.Expr{&plan.Literal{Type: types.Void}}, len(s.exprs[0]))
		nobodys[s.InputAt] = &plan.Literal{Type: types.Int, Value: int32(-1)}
		union.Operands = append(union.Operands, renumbered(project(&plan.Range{End: 1, Step: 1}, nobodys...), len(nobodys)))
	}
	var rel plan.Relation = union
	shuffle := &plan.Repartition{Unary: plan.Unary{Input: rel}, Count: max(s.node.Partitions, 0), Shuffle: true}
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
		if orders = append(orders, ascending(at)); !coerce.IsOrderable(f.Type) {
			orders[at].Input = cast(column(at), f.Type, types.String)
		}
	}
	number := connect.EncodeCall("distributed_sequence_id")
	number.GetUnresolvedFunction().IsInternal = new(true)
	numbered := &pb.Relation{RelType: &pb.Relation_Project{Project: &pb.Project{
		Input: e.Relation(sortedWithin(rel, orders)), Expressions: append(e.Exprs(named(len(s.exprs[0]))), number)}}}
	count := int32(min(s.node.Partitions, math.MaxInt32))
	turn := cast(&plan.Call{Name: "%", Args: []plan.Expr{column(len(s.exprs[0])), &plan.Literal{Type: types.Int, Value: count}}}, types.Long, types.Int)
	return &message{encoded: &pb.Relation{RelType: &pb.Relation_RepartitionByExpression{RepartitionByExpression: &pb.RepartitionByExpression{
		Input: e.Relation(renumbered(&message{encoded: numbered}, len(s.exprs[0])+1)), NumPartitions: &count,
		PartitionExprs: []*pb.Expression{{ExprType: &pb.Expression_DirectShufflePartitionId{
			DirectShufflePartitionId: &pb.Expression_DirectShufflePartitionID{Child: e.Expr(turn)}}}},
	}}}}
}

func columnName(i int) string { return fmt.Sprint("c", i) }

func column(i int) plan.Expr { return &plan.Attr{Parts: []string{columnName(i)}} }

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
	return &plan.ToDF{Unary: plan.Unary{Input: rel}, Names: names}
}

func project(rel plan.Relation, exprs ...plan.Expr) plan.Relation {
	return &plan.Project{Unary: plan.Unary{Input: rel}, Exprs: exprs}
}

func ascending(at int) *plan.SortOrder { return &plan.SortOrder{Input: column(at), NullsFirst: true} }

func sortedWithin(rel plan.Relation, orders []*plan.SortOrder) plan.Relation {
	if len(orders) == 0 {
		return rel
	}
	return &plan.Sort{Unary: plan.Unary{Input: rel}, Orders: orders, WithinPartitions: true}
}

func cast(value plan.Expr, from, to types.Type) plan.Expr {
	if types.Equal(from, to) {
		return value
	}
	return &plan.Cast{Input: value, Type: to}
}
