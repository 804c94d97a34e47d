package remote

import (
	"context"
	"errors"
	"maps"
	"runtime"
	"slices"
	"strings"

	"github.com/iskra-data/iskra/internal/connect"
	"github.com/iskra-data/iskra/internal/connect/pb"
	"github.com/iskra-data/iskra/internal/format/formats"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/sql/parser"
	"github.com/iskra-data/iskra/sparkerr"
)

func sqlRelation(sql *pb.SQL) *pb.Relation { return &pb.Relation{RelType: &pb.Relation_Sql{Sql: sql}} }

// sql returns the message for a query. One that names tables is bound to them as they are the first time.
func (s *Session) sql(ctx context.Context, sql *plan.SQL) (*pb.Relation, error) {
	b, err := s.pinSQL(ctx, sql)
	if err != nil {
		return nil, err
	}
	return b.encoded, nil
}

func (s *Session) pinSQL(ctx context.Context, sql *plan.SQL) (*message, error) {
	b, err := plan.Once(ctx, &sql.Pinned, func() (*message, error) {
		outline, err := parser.OutlineStatement(sql.Text)
		if err != nil {
			return s.foreign(ctx, sql, err)
		}
		if _, isQuery := outline.Statement.(plan.Relation); !isQuery {
			return nil, sparkerr.Unsupported("a command in the place of a query")
		}
		b, err := s.query(ctx, sql, outline)
		if err != nil || !slices.ContainsFunc(outline.Marks, func(m parser.Mark) bool { return m.Table != nil && frameOf(sql, m) == "" }) {
			return b, err
		}
		v, err := s.hide(ctx, b)
		if err != nil {
			return nil, err
		}
		return &message{encoded: connect.EncodeTable(v.name), views: []*view{v}}, nil
	})
	if err != nil {
		return nil, placeIn(sql.Text, err)
	}
	return b, nil
}

// frameOf returns the name under which sql binds the frame that a mark reads, or "".
func frameOf(sql *plan.SQL, m parser.Mark) string {
	if table, ok := m.Table.(*plan.Table); ok && len(table.Name) == 1 {
		for name := range sql.Frames {
			if strings.EqualFold(table.Name[0], name) {
				return name
			}
		}
	}
	return ""
}

// viewOf is hide, but takes the view that already pins a query. Each new one costs a round trip.
func (s *Session) viewOf(ctx context.Context, rel plan.Relation) (*view, error) {
	if sql, ok := rel.(*plan.SQL); ok {
		if b, err := s.pinSQL(ctx, sql); err != nil {
			return nil, sql.Blame(err)
		} else if b.encoded.GetRead() != nil && len(b.views) == 1 {
			return b.views[0], nil
		}
	}
	return s.hide(ctx, rel)
}

// query returns a statement's query, with its parameters, frames and files in a form that Spark takes.
func (s *Session) query(ctx context.Context, sql *plan.SQL, outline *parser.Outline) (*message, error) {
	b, rename := new(message), map[plan.Relation]string{}
	var frames []string
	for _, mark := range outline.Marks {
		if read := fileRead(mark.Table); read != nil {
			v, err := s.pinRead(ctx, read)
			if err != nil {
				return nil, read.Blame(err)
			}
			b.views, rename[mark.Table] = append(b.views, v), v.name
		}
	}
	// Spark's own way to bind a frame replaces, and then drops, any view of the same name.
	for _, name := range slices.Sorted(maps.Keys(sql.Frames)) {
		if !slices.ContainsFunc(outline.Marks, func(m parser.Mark) bool { return strings.EqualFold(frameOf(sql, m), name) }) {
			continue
		}
		v, err := s.viewOf(ctx, sql.Frames[name])
		if err != nil {
			return nil, err
		}
		b.views, frames = append(b.views, v), append(frames, plan.QuoteName(name)+" AS (SELECT * FROM "+v.name+")")
	}
	text, err := connect.Substitute(sql.Text, outline.Query, outline.Marks, sql.Params, rename)
	if frames != nil {
		text = "WITH " + strings.Join(frames, ", ") + " (" + text + ")"
	}
	b.encoded = sqlRelation(&pb.SQL{Query: text})
	return b, err
}

// fileRead returns the read that a table's name stands for, if it is 'path' or format.`path` in one of
// iskra's formats. Left to itself, Spark would turn a bad value into null.
func fileRead(table plan.Relation) *plan.Read {
	switch t := table.(type) {
	case *plan.Read:
		return t
	case *plan.Table:
		kind, err := formats.Named(t.Name[0])
		if err == nil && len(t.Name) == 2 && strings.ContainsAny(t.Name[1], "/.") {
			return &plan.Read{Node: t.Node, Format: kind.Name, Paths: t.Name[1:]}
		}
	default:
	}
	return nil
}

// foreign runs a statement that iskra cannot parse. Spark has many more, such as INSERT.
func (s *Session) foreign(ctx context.Context, sql *plan.SQL, unparsed error) (*message, error) {
	if len(sql.Frames) > 0 {
		if errors.Is(unparsed, sparkerr.NotSupported) {
			return nil, sparkerr.Unsupported("a DataFrame as a table of this statement; use CreateTempView")
		}
		return nil, unparsed
	}
	e := s.encoder(ctx)
	text := &pb.SQL{Query: sql.Text, PosArguments: e.Exprs(sql.Params.Positional), NamedArguments: map[string]*pb.Expression{}}
	for name, value := range sql.Params.Named {
		text.NamedArguments[name] = e.Expr(value)
	}
	if e.Err() != nil {
		return nil, e.Err()
	}
	result, err := s.runText(ctx, text)
	if errors.Is(err, sparkerr.Condition("PARSE_SYNTAX_ERROR")) && !errors.Is(unparsed, sparkerr.NotSupported) {
		err = unparsed
	}
	return &message{encoded: result}, err
}

// runText has Spark run a command or check a query, and returns the relation for its rows.
func (s *Session) runText(ctx context.Context, sql *pb.SQL) (result *pb.Relation, err error) {
	command := &pb.Command{CommandType: &pb.Command_SqlCommand{SqlCommand: &pb.SqlCommand{Input: sqlRelation(sql)}}}
	run := func() error {
		result, err = s.command(ctx, command)
		return err
	}
	if strings.EqualFold(parser.NextToken(sql.Query, 0).Text, "CACHE") {
		err = s.withWholePlans(ctx, run)
	} else if err = s.checkInserts(ctx, sql); err == nil {
		err = run()
	}
	if result == nil {
		result = sqlRelation(sql)
	}
	return result, err
}

// statement runs SQL as Spark's sql() does.
func (s *Session) statement(ctx context.Context, sql *plan.SQL) (plan.Relation, error) {
	if parser.HasAsOfJoin(sql.Text) {
		return nil, sparkerr.Unsupported("ASOF JOIN in SQL on a cluster, which would make a plain join of it; use DataFrame.JoinAsOf")
	}
	outline, err := parser.OutlineStatement(sql.Text)
	if err != nil {
		_, err := s.sql(ctx, sql)
		return sql, err
	}
	command, isCommand := outline.Statement.(plan.Command)
	if !isCommand {
		encoded, err := s.sql(ctx, sql)
		if err == nil && encoded.GetSql() != nil {
			_, err = s.Schema(ctx, sql)
		}
		return sql, err
	}
	// Spark runs the text itself, unless that has something which only iskra understands.
	own := len(sql.Frames) > 0 ||
		slices.ContainsFunc(outline.Marks, func(m parser.Mark) bool { return m.Param != nil || fileRead(m.Table) != nil })
	var input *plan.Relation
	switch c := command.(type) {
	case *plan.CreateView:
		_, reads := c.Input.(*plan.Read)
		input, own = &c.Input, own || reads
	case *plan.Cache:
		input, own = &c.Input, own && c.View != ""
	case *plan.Describe:
		input = &c.Input
	case *plan.Explain:
		input, own = &c.Input, own || c.Analyze
	case *plan.Set, *plan.Reset, *plan.Show:
		own = true
	default:
		if own {
			return s.withValues(ctx, sql, outline)
		}
	}
	if !own {
		result, err := s.runText(ctx, &pb.SQL{Query: sql.Text})
		return &message{Encoded: plan.Encoded{Node: plan.NewNode(sql.Origin)}, encoded: result}, err
	}
	if input != nil && outline.Query.End > 0 {
		b, err := s.query(ctx, sql, outline)
		if err != nil {
			return nil, err
		}
		*input = b
	} else if input != nil {
		if read := fileRead(*input); read != nil {
			*input = read
		} else if table, ok := (*input).(*plan.Table); ok && len(table.Name) == 1 && sql.Frames[table.Name[0]] != nil {
			*input = sql.Frames[table.Name[0]]
		}
	}
	return s.run(ctx, command)
}

// withValues has Spark run a command such as MERGE, with its parameters, frames and files in a form that Spark takes.
func (s *Session) withValues(ctx context.Context, sql *plan.SQL, outline *parser.Outline) (plan.Relation, error) {
	if _, lasts := outline.Statement.(*plan.CreatePermanentView); lasts {
		return nil, sparkerr.Unsupported("a permanent view on a cluster with a parameter, a DataFrame or a path in its query")
	}
	rename := map[plan.Relation]string{}
	var views []*view
	defer func() { runtime.KeepAlive(views) }()
	for _, mark := range outline.Marks {
		var v *view
		var err error
		if read := fileRead(mark.Table); read != nil {
			v, err = s.pinRead(ctx, read)
		} else if name := frameOf(sql, mark); name != "" {
			v, err = s.viewOf(ctx, sql.Frames[name])
		}
		if err != nil {
			return nil, err
		} else if v != nil {
			views, rename[mark.Table] = append(views, v), v.name
		}
	}
	text, err := connect.Substitute(sql.Text, parser.Span{End: len(sql.Text)}, outline.Marks, sql.Params, rename)
	if err != nil {
		return nil, err
	}
	result, err := s.runText(ctx, &pb.SQL{Query: text})
	return &message{Encoded: plan.Encoded{Node: plan.NewNode(sql.Origin)}, encoded: result}, err
}
