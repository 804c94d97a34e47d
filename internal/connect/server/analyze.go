package server

import (
	"context"
	"hash/crc32"
	"strings"

	"github.com/iskra-data/iskra/internal/conf"
	"github.com/iskra-data/iskra/internal/connect"
	"github.com/iskra-data/iskra/internal/connect/pb"
	"github.com/iskra-data/iskra/internal/engine"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/sql/parser"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// sparkVersion is the version of Spark whose answers the engine gives.
const sparkVersion = conf.SparkVersion

// AnalyzePlan answers a question about a plan or a type.
func (s *Server) AnalyzePlan(ctx context.Context, r *pb.AnalyzePlanRequest) (*pb.AnalyzePlanResponse, error) {
	c, err := s.enter(ctx, r, true)
	if err != nil {
		return nil, err
	}
	defer s.leave(c)
	a := analysis{session: c, ctx: ctx, request: c.NewRequest(ctx)}
	response := &pb.AnalyzePlanResponse{SessionId: c.id, ServerSideSessionId: c.serverID}
	a.answer(r, response)
	return response, a.err
}

// analysis keeps the first error, after which its methods return empty values.
type analysis struct {
	*session
	ctx     context.Context
	request *connect.Request
	err     error
}

func (a *analysis) answer(r *pb.AnalyzePlanRequest, out *pb.AnalyzePlanResponse) {
	switch q := r.Analyze.(type) {
	case *pb.AnalyzePlanRequest_Schema_:
		out.Result = &pb.AnalyzePlanResponse_Schema_{
			Schema: &pb.AnalyzePlanResponse_Schema{Schema: connect.EncodeType(a.schema(q.Schema.GetPlan()))}}
	case *pb.AnalyzePlanRequest_TreeString_:
		tree := treeToLevel(a.schema(q.TreeString.GetPlan()), int(q.TreeString.GetLevel()))
		out.Result = &pb.AnalyzePlanResponse_TreeString_{TreeString: &pb.AnalyzePlanResponse_TreeString{TreeString: tree}}
	case *pb.AnalyzePlanRequest_Explain_:
		extended := q.Explain.GetExplainMode() > pb.AnalyzePlanRequest_Explain_EXPLAIN_MODE_SIMPLE
		text, _ := a.execute(&plan.Explain{Input: a.relation(q.Explain.GetPlan().GetRoot()), Extended: extended})[0].(string)
		out.Result = &pb.AnalyzePlanResponse_Explain_{Explain: &pb.AnalyzePlanResponse_Explain{ExplainString: text}}
	case *pb.AnalyzePlanRequest_IsLocal_:
		_, local := a.relation(q.IsLocal.GetPlan().GetRoot()).(*plan.Local)
		out.Result = &pb.AnalyzePlanResponse_IsLocal_{IsLocal: &pb.AnalyzePlanResponse_IsLocal{IsLocal: local}}
	case *pb.AnalyzePlanRequest_IsStreaming_:
		a.schema(q.IsStreaming.GetPlan())
		out.Result = &pb.AnalyzePlanResponse_IsStreaming_{IsStreaming: &pb.AnalyzePlanResponse_IsStreaming{}}
	case *pb.AnalyzePlanRequest_InputFiles_:
		out.Result = &pb.AnalyzePlanResponse_InputFiles_{
			InputFiles: &pb.AnalyzePlanResponse_InputFiles{Files: a.inputFiles(q.InputFiles.GetPlan())}}
	case *pb.AnalyzePlanRequest_SparkVersion_:
		out.Result = &pb.AnalyzePlanResponse_SparkVersion_{SparkVersion: &pb.AnalyzePlanResponse_SparkVersion{Version: sparkVersion}}
	case *pb.AnalyzePlanRequest_DdlParse:
		var t types.Type
		if t, a.err = parser.Type(a.spellType(a.ctx, q.DdlParse.GetDdlString())); a.err == nil {
			out.Result = &pb.AnalyzePlanResponse_DdlParse{DdlParse: &pb.AnalyzePlanResponse_DDLParse{Parsed: connect.EncodeType(t)}}
		}
	case *pb.AnalyzePlanRequest_JsonToDdl:
		var schema *types.Struct
		if schema, a.err = connect.DecodeSchemaText(q.JsonToDdl.GetJsonString()); a.err == nil {
			out.Result = &pb.AnalyzePlanResponse_JsonToDdl{JsonToDdl: &pb.AnalyzePlanResponse_JsonToDDL{DdlString: schema.DDL()}}
		}
	case *pb.AnalyzePlanRequest_SameSemantics_:
		one, other := a.meaning(q.SameSemantics.GetTargetPlan()), a.meaning(q.SameSemantics.GetOtherPlan())
		out.Result = &pb.AnalyzePlanResponse_SameSemantics_{SameSemantics: &pb.AnalyzePlanResponse_SameSemantics{Result: one == other}}
	case *pb.AnalyzePlanRequest_SemanticHash_:
		hash := a.meaning(q.SemanticHash.GetPlan())
		out.Result = &pb.AnalyzePlanResponse_SemanticHash_{
			SemanticHash: &pb.AnalyzePlanResponse_SemanticHash{Result: int32(crc32.ChecksumIEEE([]byte(hash)))}}
	case *pb.AnalyzePlanRequest_Persist_:
		a.persist(q.Persist)
		out.Result = &pb.AnalyzePlanResponse_Persist_{Persist: &pb.AnalyzePlanResponse_Persist{}}
	case *pb.AnalyzePlanRequest_Unpersist_:
		a.execute(&plan.Uncache{Input: a.relation(q.Unpersist.GetRelation())})
		a.level(q.Unpersist.GetRelation())
		out.Result = &pb.AnalyzePlanResponse_Unpersist_{Unpersist: &pb.AnalyzePlanResponse_Unpersist{}}
	case *pb.AnalyzePlanRequest_GetStorageLevel_:
		level := a.level(q.GetStorageLevel.GetRelation())
		out.Result = &pb.AnalyzePlanResponse_GetStorageLevel_{GetStorageLevel: &pb.AnalyzePlanResponse_GetStorageLevel{StorageLevel: level}}
	default:
		a.err = sparkerr.New(connect.InvalidPlan, "The request asks for no analysis that Spark 4.1 has.")
	}
}

func (a *analysis) relation(m *pb.Relation) (rel plan.Relation) {
	if a.err == nil {
		rel, a.err = a.decode(a.ctx, a.request, m)
	}
	return rel
}

func (a *analysis) schema(p *pb.Plan) (schema *types.Struct) {
	if rel := a.relation(p.GetRoot()); a.err == nil {
		schema, a.err = a.Engine.Schema(a.ctx, rel)
	}
	if a.err != nil {
		return types.StructOf()
	}
	return schema
}

// execute returns the first row that a command reports, or nils.
func (a *analysis) execute(command plan.Command) []any {
	var rows [][]any
	if a.err == nil {
		rows, a.err = a.report(a.ctx, command)
	}
	return append(rows, make([]any, 3))[0]
}

// report runs a command, and returns its rows.
func (c *session) report(ctx context.Context, command plan.Command) ([][]any, error) {
	result, err := c.Engine.Execute(ctx, command)
	if err != nil {
		return nil, err
	}
	rows, err := engine.Collect(ctx, c.Engine, result)
	if err != nil {
		return nil, err
	}
	return rows.Rows(), nil
}

func (a *analysis) identify(m *pb.Relation) (hash string, cached bool) {
	row := a.execute(&plan.Inspect{Input: a.relation(m)})
	hash, _ = row[0].(string)
	return hash, row[1] == true
}

func (a *analysis) meaning(p *pb.Plan) string {
	hash, _ := a.execute(&plan.Inspect{Input: a.relation(p.GetRoot()), Semantic: true})[0].(string)
	return hash
}

func (a *analysis) inputFiles(p *pb.Plan) (files []string) {
	listed, _ := a.execute(&plan.Inspect{Input: a.relation(p.GetRoot()), Files: true})[2].([]any)
	for _, file := range listed {
		files = append(files, file.(string))
	}
	return files
}

// persist remembers the storage level only to report it: the engine decides what spills to disk.
func (a *analysis) persist(m *pb.AnalyzePlanRequest_Persist) {
	hash, cached := a.identify(m.GetRelation())
	a.execute(&plan.Cache{Input: a.relation(m.GetRelation())})
	if a.err == nil && !cached {
		a.mu.Lock()
		defer a.mu.Unlock()
		a.levels[hash] = m.GetStorageLevel()
	}
}

func (a *analysis) level(m *pb.Relation) *pb.StorageLevel {
	hash, cached := a.identify(m)
	a.mu.Lock()
	defer a.mu.Unlock()
	switch {
	case !cached:
		delete(a.levels, hash)
		return &pb.StorageLevel{Replication: 1}
	case a.levels[hash] == nil:
		return &pb.StorageLevel{UseDisk: true, UseMemory: true, Deserialized: true, Replication: 1}
	}
	return a.levels[hash]
}

// treeToLevel leaves out the fields that are nested deeper than a positive level.
func treeToLevel(schema *types.Struct, level int) string {
	var tree strings.Builder
	for line := range strings.Lines(schema.Tree()) {
		if indent, _, _ := strings.Cut(line, "-- "); level <= 0 || strings.Count(indent, "|") <= level {
			tree.WriteString(line)
		}
	}
	return tree.String()
}
