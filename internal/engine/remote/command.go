package remote

import (
	"context"
	"maps"
	"runtime"
	"slices"
	"strings"

	"github.com/iskra-data/iskra/internal/connect"
	"github.com/iskra-data/iskra/internal/connect/pb"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/plan/build"
	"github.com/iskra-data/iskra/internal/secret"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// Execute runs a command or a SQL statement, or checks a relation.
func (s *Session) Execute(ctx context.Context, statement plan.Statement) (result plan.Relation, err error) {
	defer runtime.KeepAlive(statement)
	switch st := statement.(type) {
	case *plan.SQL:
		result, err = s.statement(ctx, st)
		err = placeIn(st.Text, err)
	case plan.Relation:
		_, err = s.Schema(ctx, st)
		result = st
	case plan.Command:
		result, err = s.run(ctx, st)
	}
	if err != nil {
		return nil, statement.Where().Blame(err)
	}
	if result == nil {
		result = report(nil)
	}
	return result, nil
}

// run returns nil for a command that reports nothing.
func (s *Session) run(ctx context.Context, command plan.Command) (plan.Relation, error) {
	switch c := command.(type) {
	case *plan.Write:
		return nil, s.write(ctx, c)
	case *plan.CreateTable:
		return nil, s.saveAsTable(ctx, c)
	case *plan.Insert:
		return nil, s.insertInto(ctx, c)
	case *plan.Merge:
		return nil, s.merge(ctx, c)
	case *plan.CreateView:
		input := c.Input
		if c.Columns != nil {
			input = &plan.ToDF{Unary: build.Over(input), Names: c.Columns}
		}
		return nil, s.createView(ctx, input, c.Name, c.Replace, c.Global)
	case *plan.DropView:
		return nil, s.dropView(ctx, c)
	case *plan.Cache:
		return nil, s.cache(ctx, c)
	case *plan.Uncache:
		return nil, s.uncache(ctx, c.Input)
	case *plan.Checkpoint:
		return s.checkpoint(ctx, c)
	case *plan.Lookup:
		return s.lookUp(ctx, c)
	case *plan.Refresh:
		_, err := s.runText(ctx, &pb.SQL{Query: "REFRESH TABLE " + plan.QuoteName(c.Name...)})
		return nil, err
	case *plan.RegisterFunction:
		return nil, s.registerFunction(ctx, c)
	case *plan.Set:
		return s.setting(ctx, c)
	case *plan.Reset:
		return nil, s.reset(ctx, c.Key)
	case *plan.Describe:
		return s.describe(ctx, c.Input)
	case *plan.Show:
		return s.show(ctx, c)
	case *plan.Explain:
		return s.explain(ctx, c)
	default:
	}
	return nil, sparkerr.Unsupported("the command %T on a cluster", command)
}

// report returns rows of strings, of which only a column named comment may be null.
func report(rows [][]any, names ...string) *plan.Local {
	schema := new(types.Struct)
	for _, name := range names {
		schema.Fields = append(schema.Fields, types.Field{Name: name, Type: types.String, Nullable: name == "comment"})
	}
	return build.Rows(schema.Fields, rows...)
}

// dropView goes through the catalog, since DROP VIEW would also drop a permanent view.
func (s *Session) dropView(ctx context.Context, c *plan.DropView) error {
	name, drop := c.Name[len(c.Name)-1], new(pb.Catalog)
	switch {
	case len(c.Name) == 1:
		drop.CatType = &pb.Catalog_DropTempView{DropTempView: &pb.DropTempView{ViewName: name}}
	case len(c.Name) == 2 && strings.EqualFold(c.Name[0], "global_temp"):
		drop.CatType = &pb.Catalog_DropGlobalTempView{DropGlobalTempView: &pb.DropGlobalTempView{ViewName: name}}
	default:
		return sparkerr.New("TEMP_VIEW_NAME_TOO_MANY_NAME_PARTS",
			"A temporary view's name has one part, unlike %s.", plan.QuoteName(c.Name...))
	}
	dropped, _, err := s.collect(ctx, &message{encoded: &pb.Relation{RelType: &pb.Relation_Catalog{Catalog: drop}}})
	if err == nil && !c.IfExists && (len(dropped) == 0 || !slices.Contains(dropped[0], any(true))) {
		return sparkerr.New("TABLE_OR_VIEW_NOT_FOUND", "The view %s cannot be found.", plan.QuoteName(c.Name...))
	}
	return err
}

func (s *Session) cache(ctx context.Context, c *plan.Cache) error {
	rel := c.Input
	if c.View != "" {
		if err := s.createView(ctx, rel, c.View, false, false); err != nil {
			return err
		}
		rel = &plan.Table{Name: []string{c.View}}
	}
	encoded, err := s.encode(ctx, rel)
	if err != nil {
		return err
	}
	persist := &pb.AnalyzePlanRequest_Persist_{Persist: &pb.AnalyzePlanRequest_Persist{Relation: encoded}}
	err = s.withWholePlans(ctx, func() error {
		_, err := s.analyze(ctx, &pb.AnalyzePlanRequest{Analyze: persist})
		return err
	})
	if err != nil {
		return s.locate(ctx, rel, err)
	}
	s.mu.Lock()
	s.cached[c.Input] = true
	s.mu.Unlock()
	if c.Eager {
		count := build.Call("count", build.Literal(types.Boolean, true))
		_, _, err = s.collect(ctx, &plan.Aggregate{Unary: build.Over(rel), Aggs: []plan.Expr{count}})
	}
	return err
}

func (s *Session) uncache(ctx context.Context, rel plan.Relation) error {
	if rel == nil {
		_, err := s.runText(ctx, &pb.SQL{Query: "CLEAR CACHE"})
		return err
	}
	encoded, err := s.encode(ctx, rel)
	if err != nil {
		return err
	}
	_, err = s.analyze(ctx,
		&pb.AnalyzePlanRequest{Analyze: &pb.AnalyzePlanRequest_Unpersist_{Unpersist: &pb.AnalyzePlanRequest_Unpersist{Relation: encoded}}})
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.cached, rel)
	return err
}

func (s *Session) setting(ctx context.Context, c *plan.Set) (_ plan.Relation, err error) {
	const undefined = "<undefined>"
	var values map[string]string
	switch {
	case c.Value != nil:
		values = map[string]string{c.Key: *c.Value}
		err = s.set(ctx, values)
	case c.Key == "":
		values, err = s.config(ctx,
			&pb.ConfigRequest_Operation{OpType: &pb.ConfigRequest_Operation_GetAll{GetAll: new(pb.ConfigRequest_GetAll)}})
	default:
		values, err = s.get(ctx, c.Key)
		if len(values) == 0 {
			values[c.Key] = undefined
		}
	}
	var rows [][]any
	for _, key := range slices.Sorted(maps.Keys(values)) {
		if c.SQL != "" && c.Value == nil && values[key] != undefined {
			values[key] = secret.Redact(key, values[key])
		}
		rows = append(rows, []any{key, values[key]})
	}
	return report(rows, "key", "value"), err
}

func (s *Session) describe(ctx context.Context, rel plan.Relation) (plan.Relation, error) {
	schema, err := s.Schema(ctx, rel)
	if err != nil {
		return nil, err
	}
	var rows [][]any
	for _, f := range schema.Fields {
		rows = append(rows, []any{f.Name, f.Type.String(), nil})
	}
	return report(rows, "col_name", "data_type", "comment"), nil
}

var showWords = [...]string{
	plan.ShowTables: "TABLES", plan.ShowViews: "VIEWS", plan.ShowColumns: "COLUMNS",
	plan.ShowDatabases: "DATABASES", plan.ShowCatalogs: "CATALOGS",
	plan.ShowFunctions: "FUNCTIONS", plan.ShowUserFunctions: "USER FUNCTIONS", plan.ShowSystemFunctions: "SYSTEM FUNCTIONS",
}

// show leaves out the hidden views.
func (s *Session) show(ctx context.Context, c *plan.Show) (plan.Relation, error) {
	text := c.SQL
	if text == "" {
		text = "SHOW " + showWords[c.Kind]
		if c.Table != nil {
			text += " IN " + plan.QuoteName(c.Table.Name...)
		} else if c.Pattern != "" {
			text += " LIKE " + connect.QuoteString(c.Pattern)
		}
	}
	result, err := s.runText(ctx, &pb.SQL{Query: text})
	if err != nil {
		return nil, err
	}
	rows, schema, err := s.collect(ctx, &message{encoded: result})
	if err != nil {
		return nil, err
	}
	return build.Rows(schema.Fields, slices.DeleteFunc(rows, func(row []any) bool {
		name, _ := row[min(1, len(row)-1)].(string)
		return c.Kind <= plan.ShowViews && strings.HasPrefix(name, hiddenPrefix)
	})...), nil
}

func (s *Session) explain(ctx context.Context, c *plan.Explain) (plan.Relation, error) {
	if c.Analyze {
		return s.explainAnalyze(ctx, c.Input)
	}
	encoded, err := s.encode(ctx, c.Input)
	if err != nil {
		return nil, err
	}
	mode := pb.AnalyzePlanRequest_Explain_EXPLAIN_MODE_SIMPLE
	if c.Extended {
		mode = pb.AnalyzePlanRequest_Explain_EXPLAIN_MODE_EXTENDED
	}
	text, err := s.planText(ctx, encoded, mode)
	return report([][]any{{text}}, "plan"), s.locate(ctx, c.Input, err)
}
