package server

import (
	"context"
	"strings"

	"github.com/iskra-data/iskra/internal/conf"
	"github.com/iskra-data/iskra/internal/connect/pb"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/sql/parser"
	"github.com/iskra-data/iskra/sparkerr"
)

// clientDefaults holds the defaults of the settings that clients read and the engine does not.
var clientDefaults = map[string]string{
	"spark.connect.session.planCompression.threshold":                 "-1",
	"spark.connect.session.planCompression.defaultAlgorithm":          "NONE",
	"spark.python.sql.dataFrameDebugging.enabled":                     "false",
	"spark.sql.connect.serverStacktrace.enabled":                      "false",
	"spark.sql.execution.arrow.pyspark.enabled":                       "false",
	"spark.sql.execution.arrow.pyspark.fallback.enabled":              "true",
	"spark.sql.execution.arrow.pyspark.selfDestruct.enabled":          "false",
	"spark.sql.execution.arrow.useLargeVarTypes":                      "false",
	"spark.sql.execution.pandas.convertToArrowArraySafely":            "true",
	"spark.sql.execution.pandas.inferPandasDictAsMap":                 "false",
	"spark.sql.execution.pandas.structHandlingMode":                   "legacy",
	"spark.sql.execution.pyspark.binaryAsBytes":                       "true",
	"spark.sql.execution.pythonUDF.arrow.enabled":                     "false",
	"spark.sql.execution.pythonUDTF.arrow.enabled":                    "false",
	"spark.sql.pyspark.inferNestedDictAsStruct.enabled":               "false",
	"spark.sql.pyspark.jvmStacktrace.enabled":                         "false",
	"spark.sql.pyspark.legacy.inferArrayTypeFromFirstElement.enabled": "false",
	"spark.sql.pyspark.legacy.inferMapTypeFromFirstPair.enabled":      "false",
	"spark.sql.pyspark.plotting.max_rows":                             "1000",
	"spark.sql.repl.eagerEval.enabled":                                "false",
	"spark.sql.repl.eagerEval.maxNumRows":                             "20",
	"spark.sql.repl.eagerEval.truncate":                               "20",
	"spark.sql.session.localRelationBatchOfChunksSizeBytes":           "1073741824",
	"spark.sql.session.localRelationCacheThreshold":                   "1048576",
	"spark.sql.session.localRelationChunkSizeBytes":                   "16777216",
	"spark.sql.session.localRelationChunkSizeRows":                    "10000",
	"spark.sql.session.localRelationSizeLimit":                        "3221225472",
	"spark.sql.autoBroadcastJoinThreshold":                            "10485760b",
}

// Config reads and changes a session's settings.
func (s *Server) Config(ctx context.Context, r *pb.ConfigRequest) (*pb.ConfigResponse, error) {
	c, err := s.enter(ctx, r, true)
	if err != nil {
		return nil, err
	}
	defer s.leave(c)
	response := &pb.ConfigResponse{SessionId: c.id, ServerSideSessionId: c.serverID}
	if all := r.GetOperation().GetGetAll(); all != nil {
		rows, err := c.report(ctx, &plan.Set{})
		for _, row := range rows {
			if key, ok := strings.CutPrefix(row[0].(string), all.GetPrefix()); ok {
				response.Pairs = append(response.Pairs, &pb.KeyValue{Key: key, Value: new(row[1].(string))})
			}
		}
		return response, err
	}
	pairs, apply := c.configure(r.GetOperation())
	for _, pair := range pairs {
		if pair.GetKey() == "" {
			return nil, sparkerr.New(plan.IllegalArgument, "A setting's key cannot be empty.")
		}
		if err := apply(ctx, pair); err != nil {
			return nil, err
		}
	}
	if r.GetOperation().GetSet() == nil && r.GetOperation().GetUnset() == nil {
		response.Pairs = pairs
	}
	return response, nil
}

// configure returns the settings that an operation names, and what to do with each.
func (c *session) configure(op *pb.ConfigRequest_Operation) ([]*pb.KeyValue, func(context.Context, *pb.KeyValue) error) {
	switch op := op.GetOpType().(type) {
	case *pb.ConfigRequest_Operation_Set:
		// Even a silent one fails, since to skip a setting could change a result.
		return op.Set.GetPairs(), func(ctx context.Context, pair *pb.KeyValue) error {
			_, err := c.Engine.Execute(ctx, &plan.Set{Key: pair.Key, Value: new(pair.GetValue())})
			return err
		}
	case *pb.ConfigRequest_Operation_Unset:
		return keysAsPairs(op.Unset.GetKeys()), func(ctx context.Context, pair *pb.KeyValue) error {
			_, err := c.Engine.Execute(ctx, &plan.Reset{Key: pair.Key})
			return err
		}
	case *pb.ConfigRequest_Operation_Get:
		return keysAsPairs(op.Get.GetKeys()), func(ctx context.Context, pair *pb.KeyValue) error {
			err := c.get(ctx, pair)
			if err == nil && pair.Value == nil {
				return sparkerr.New("SQL_CONF_NOT_FOUND", "The setting %q has no value.", pair.Key)
			}
			return err
		}
	case *pb.ConfigRequest_Operation_GetOption:
		return keysAsPairs(op.GetOption.GetKeys()), c.get
	case *pb.ConfigRequest_Operation_GetWithDefault:
		return op.GetWithDefault.GetPairs(), func(ctx context.Context, pair *pb.KeyValue) error {
			rows, err := c.report(ctx, &plan.Set{})
			for _, row := range rows {
				if row[0] == pair.Key {
					pair.Value = new(row[1].(string))
				}
			}
			return err
		}
	case *pb.ConfigRequest_Operation_IsModifiable:
		return keysAsPairs(op.IsModifiable.GetKeys()), func(ctx context.Context, pair *pb.KeyValue) error {
			err := c.get(ctx, pair)
			if known := pair.Value != nil; known && strings.HasPrefix(pair.Key, "spark.sql.") {
				pair.Value = new("true")
			} else {
				pair.Value = new("false")
			}
			return err
		}
	}
	return nil, nil
}

func keysAsPairs(keys []string) []*pb.KeyValue {
	pairs := make([]*pb.KeyValue, len(keys))
	for i, key := range keys {
		pairs[i] = &pb.KeyValue{Key: key}
	}
	return pairs
}

// get fills in a setting's value or default, if it has one.
func (c *session) get(ctx context.Context, pair *pb.KeyValue) error {
	rows, err := c.report(ctx, &plan.Set{Key: pair.Key})
	if err != nil {
		return err
	}
	if value := rows[0][1].(string); value != "<undefined>" {
		pair.Value = &value
	} else if value, ok := clientDefaults[pair.Key]; ok {
		pair.Value = &value
	}
	return nil
}

// spellType follows spark.sql.timestampType. It asks for that only where it could matter.
func (c *session) spellType(ctx context.Context, ddl string) string {
	pair := &pb.KeyValue{Key: conf.TimestampType.Key}
	if !strings.Contains(strings.ToUpper(ddl), "TIMESTAMP") || strings.HasPrefix(ddl, "{") || c.get(ctx, pair) != nil {
		return ddl
	}
	return parser.SpellType(ddl, &conf.Query{Values: map[string]string{pair.Key: pair.GetValue()}})
}
