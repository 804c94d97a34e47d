package server

import (
	"context"
	"errors"
	"io"
	"math"
	"strings"
	"time"

	"github.com/iskra-data/iskra/internal/conf"
	"github.com/iskra-data/iskra/internal/connect"
	"github.com/iskra-data/iskra/internal/connect/pb"
	"github.com/iskra-data/iskra/internal/engine"
	"github.com/iskra-data/iskra/internal/kernel/datetime"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/plan/build"
	"github.com/iskra-data/iskra/internal/show"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// The protocol spells some actions as relations: show, and the calls of the catalog. This file runs them.

// decode returns the plan at the root of a request. Where that is an action, it returns the action's result.
func (c *session) decode(ctx context.Context, request *connect.Request, m *pb.Relation) (plan.Relation, error) {
	switch r := m.GetRelType().(type) {
	case *pb.Relation_Catalog:
		return c.callCatalog(ctx, r.Catalog)
	case *pb.Relation_Hint:
		switch r.Hint.GetName() {
		case connect.HoldHint:
			return c.hold(ctx, request, r.Hint)
		case connect.PartitionsHint, connect.DDLHint, connect.FilesHint:
			return c.answerShim(ctx, request, r.Hint)
		}
	case *pb.Relation_ShowString:
		layout := show.Layout{Truncate: max(0, int(r.ShowString.GetTruncate())), Vertical: r.ShowString.GetVertical()}
		text, err := c.display(ctx, request, r.ShowString, show.Print, layout)
		// Spark ends a footer with no newline, and the client adds one.
		shown := strings.TrimSuffix(text, "\n")
		if last := shown[strings.LastIndex(shown, "\n")+1:]; strings.HasPrefix(last, "only showing top") || last == "(0 rows)" {
			text = shown
		}
		return build.List("show_string", []string{text}), err
	case *pb.Relation_HtmlString:
		text, err := c.display(ctx, request, r.HtmlString, show.HTML, show.Layout{Truncate: int(r.HtmlString.GetTruncate())})
		return build.List("html_string", []string{text}), err
	}
	return request.Relation(m)
}

type displayMessage interface {
	GetInput() *pb.Relation
	GetNumRows() int32
}

type printer func(w io.Writer, rows engine.Stream, zone *time.Location, layout show.Layout, limit int) error

func (c *session) display(
	ctx context.Context, request *connect.Request, m displayMessage, write printer, layout show.Layout,
) (string, error) {
	input, err := request.Relation(m.GetInput())
	if err != nil {
		return "", err
	}
	setting, err := c.report(ctx, &plan.Set{Key: conf.TimeZone.Key})
	if err != nil {
		return "", err
	}
	zone, err := datetime.LoadZone(setting[0][1].(string))
	if err != nil {
		return "", err
	}
	// One row more than is shown tells whether there are more.
	limit := min(max(m.GetNumRows(), 0), math.MaxInt32-1)
	rows, err := c.Engine.Query(ctx, &plan.Limit{Unary: build.Over(input), Count: build.Int(limit + 1), AnyRows: true})
	if err != nil {
		return "", err
	}
	defer rows.Close()
	var text strings.Builder
	err = write(&text, rows, zone, layout, int(limit))
	return text.String(), err
}

func (c *session) callCatalog(ctx context.Context, m *pb.Catalog) (plan.Relation, error) {
	command, err := connect.CatalogCommand(m)
	if err != nil {
		return nil, err
	}
	answer := func(t types.Type, value any) plan.Relation {
		return build.Rows([]types.Field{{Name: "value", Type: t}}, []any{value})
	}
	cell := func(column int, t types.Type) (plan.Relation, error) {
		rows, err := c.report(ctx, command)
		if err != nil {
			return nil, err
		}
		return answer(t, rows[0][column]), nil
	}
	switch m.GetCatType().(type) {
	case *pb.Catalog_CurrentCatalog:
		return cell(0, types.String)
	case *pb.Catalog_CurrentDatabase:
		return cell(1, types.String)
	case *pb.Catalog_IsCached:
		return cell(1, types.Boolean)
	}
	result, err := c.Engine.Execute(ctx, command)
	switch m.GetCatType().(type) {
	case *pb.Catalog_DatabaseExists, *pb.Catalog_TableExists, *pb.Catalog_FunctionExists,
		*pb.Catalog_DropTempView, *pb.Catalog_DropGlobalTempView:
		if err == nil || isNotFound(err) {
			return answer(types.Boolean, err == nil), nil
		}
	case *pb.Catalog_ListCatalogs:
		noDescription := build.As(build.Literal(types.String, nil), "description")
		result = build.Project(result, build.As(build.Column("catalog"), "name"), noDescription)
	case *pb.Catalog_CreateTable, *pb.Catalog_CreateExternalTable:
		result = &plan.Table{Name: command.(*plan.CreateTable).Name}
	}
	return result, err
}

func isNotFound(err error) bool {
	e, ok := errors.AsType[*sparkerr.Error](err)
	return ok && (strings.HasSuffix(string(e.Condition), "_NOT_FOUND") || e.Condition == "UNRESOLVED_ROUTINE")
}
