package connect

import (
	"context"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/iskra-data/iskra/internal/connect/pb"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/sql/parser"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// Functions turns a client's Python functions into plan nodes.
//
// A client sends a function again with each request, and a cache matches functions by address.
// So the same message must give the same *plan.Function: see [Intern].
type Functions interface {
	// Call returns a scalar or aggregate call. The arguments are f's, decoded.
	Call(ctx context.Context, f *pb.CommonInlineUserDefinedFunction, args []plan.Expr) (plan.Expr, error)
	// Register returns the command that makes f callable from SQL.
	Register(ctx context.Context, f *pb.CommonInlineUserDefinedFunction) (plan.Command, error)
	// TableFunction returns a function whose Table is set.
	TableFunction(f *pb.CommonInlineUserDefinedTableFunction) (*plan.Function, error)
	// Map returns the relation for MapPartitions or GroupMap, which have one input, or for
	// CoGroupMap, which has two. f's eval type tells which it is.
	Map(ctx context.Context, node plan.Node, f *pb.CommonInlineUserDefinedFunction, inputs []MapInput) (plan.Relation, error)
}

// MapInput is the rows that a function maps. Keys is empty where they are not grouped.
type MapInput struct {
	Rel  plan.Relation
	Keys []plan.Expr
}

// Client is what one client's messages can refer to. It is safe for concurrent use.
type Client struct {
	// Functions is nil where there is no Python.
	Functions Functions
	Frames    *Frames
	// Local returns the plan for a message that carries rows, or that names rows which the server holds.
	Local func(ctx context.Context, m *pb.Relation, node plan.Node) (plan.Relation, error)

	// Report runs a command that changes nothing, and returns its rows.
	Report func(ctx context.Context, command plan.Statement) (plan.Relation, error)

	// SpellType returns a type in DDL as the session means it. It may be nil.
	SpellType func(ctx context.Context, text string) string

	// reads keeps a DataFrame's list of files, and texts its parsed SQL.
	reads, texts Interner
}

// Request decodes the messages of one request. In it, one plan ID is one node.
type Request struct {
	*Client
	ctx context.Context
	// Observations has those of the relations that have been decoded.
	Observations []Observation
	// KeepsSettings has each relation keep the settings of its first analysis.
	KeepsSettings bool

	seen map[int64]decoded
	// references holds what subquery expressions can name.
	references map[int64]*pb.Relation
}

type decoded struct {
	message *pb.Relation
	rel     plan.Relation // nil while it is being decoded
}

// Observation is a set of aggregates that the client wants with the result.
type Observation struct {
	Name   string
	PlanID int64
	// Metrics is an aggregation of the observed rows.
	Metrics *plan.Aggregate
}

func (d *Request) spelled(ddl string) string {
	if d.SpellType == nil {
		return ddl
	}
	return d.SpellType(d.ctx, ddl)
}

// NewRequest starts to decode a request.
func (c *Client) NewRequest(ctx context.Context) *Request {
	return &Request{Client: c, ctx: ctx, seen: map[int64]decoded{}, references: map[int64]*pb.Relation{}}
}

// Relation returns the plan for m. It refuses the few relations that stand for an action: show, and
// the calls of the catalog (see [CatalogCommand]).
func (d *Request) Relation(m *pb.Relation) (_ plan.Relation, err error) {
	defer catch(&err)
	checkKnown(m.ProtoReflect())
	return d.relation(m), nil
}

// rejection unwinds the decoder, as far as the exported method that started it.
type rejection struct{ err error }

func catch(err *error) {
	switch r := recover().(type) {
	case nil:
	case rejection:
		*err = r.err
	default:
		panic(r)
	}
}

func check(err error) {
	if err != nil {
		panic(rejection{err})
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func unsupported(format string, args ...any) rejection {
	return rejection{sparkerr.Unsupported(format, args...)}
}

func rejected(condition sparkerr.Condition, format string, args ...any) rejection {
	return rejection{sparkerr.New(condition, format, args...)}
}

// InvalidPlan is the condition of a message that breaks the protocol's rules.
const InvalidPlan sparkerr.Condition = "CONNECT_INVALID_PLAN"

func malformed(format string, args ...any) rejection { return rejected(InvalidPlan, format, args...) }

// lacking refuses the variant that is set in m's oneof, under the name that users know it by.
func lacking(m proto.Message, variant string) rejection {
	switch {
	case variant == "(unset)":
		return malformed("A %s is empty, or of a kind that Spark 4.1 does not have.", m.ProtoReflect().Descriptor().Name())
	case strings.Contains(variant, "stream"), strings.Contains(variant, "watermark"), strings.Contains(variant, "with_state"):
		return unsupported("Structured Streaming (%s)", variant)
	case strings.HasPrefix(variant, "ml_"):
		return unsupported("Spark ML (%s)", variant)
	case strings.Contains(variant, "scala"), strings.Contains(variant, "java"), strings.HasPrefix(variant, "typed_"):
		return unsupported("JVM functions (%s)", variant)
	case strings.Contains(variant, "data_source"):
		return unsupported("Python data sources (%s)", variant)
	}
	return unsupported("Spark Connect's %s", variant)
}

func each[M, T any](messages []M, decode func(M) T) []T {
	var out []T
	for _, m := range messages {
		out = append(out, decode(m))
	}
	return out
}

func nodeID(id *int64) int64 {
	if id == nil {
		return 0
	}
	if *id < 0 {
		panic(malformed("The plan ID %d is negative.", *id))
	}
	return plan.ClientID(*id)
}

func (d *Request) relation(m *pb.Relation) plan.Relation {
	check(context.Cause(d.ctx))
	if m.GetCommon() == nil || m.Common.PlanId == nil {
		return d.build(m, plan.NewNode(plan.Origin{}))
	}
	id := nodeID(m.Common.PlanId)
	if first, ok := d.seen[id]; ok && proto.Equal(first.message, m) {
		if first.rel == nil {
			panic(malformed("The plan %d contains itself.", ^id))
		}
		return first.rel
	}
	d.seen[id] = decoded{message: m}
	node := plan.Node{ID: id}
	if d.KeepsSettings {
		node.Settings = new(plan.Pin)
	}
	rel := d.build(m, node)
	d.seen[id] = decoded{m, rel}
	return rel
}

// DecodeSchemaText reads a schema in DDL or in JSON.
func DecodeSchemaText(text string) (*types.Struct, error) {
	t, err := parser.TypeOrJSON(text)
	if schema, ok := t.(*types.Struct); ok || err != nil {
		return schema, err
	}
	return nil, sparkerr.New("INVALID_SCHEMA.NON_STRUCT_TYPE",
		"A schema must be a struct or a list of columns, but it is %s.", types.SQL(t))
}

// tableName splits a name as SQL does, so that it may have spaces around its parts.
func tableName(name string) []string { return must(parser.Name(name)) }

// lowerKeys returns options as a plan holds them.
func lowerKeys(options map[string]string) map[string]string {
	lower := make(map[string]string, len(options))
	for key, value := range options {
		key = strings.ToLower(key)
		// A protobuf map has no order, so neither is the last.
		if other, twice := lower[key]; twice && other != value {
			panic(rejected("DUPLICATE_KEY", "The option `%s` is given twice, in different letter case.", key))
		}
		lower[key] = value
	}
	return lower
}
