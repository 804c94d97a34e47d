package ducksql_test

import (
	"math"
	"testing"

	sql "github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/internal/testkit/golden"
	"github.com/iskra-data/iskra/internal/testkit/stages"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

func selecting(exprs ...sql.Expr) *sql.Select {
	q := new(sql.Select)
	for _, e := range exprs {
		q.Items = append(q.Items, sql.Item{Expr: e})
	}
	return q
}

// trees has the tree of each case, given the case's input.
var trees = map[string]func(input string) sql.Query{
	"users-text": func(text string) sql.Query { return selecting(sql.Lit(text), sql.Ident(text), sql.Lit(text+"\x00")) },
	"literals": func(string) sql.Query {
		return selecting(sql.Lit(-1), sql.Lit(int64(2)), sql.Lit(math.Inf(-1)), sql.Null(types.Date),
			&sql.Literal{Type: types.Decimal{Precision: 5, Scale: 2}, Value: vector.Int128From(-150)},
			&sql.Literal{Type: types.ArrayOf(types.String), Value: []any{"a", nil}})
	},
	"precedence": func(string) sql.Query {
		sum := sql.T("$1 + $2", sql.Column(1), sql.Column(2))
		q := selecting(sql.T("$1 * $2", sum, sql.Column(3)), sql.As(sum, types.Long))
		q.Where = []sql.Expr{sql.Or(sql.Column(4), sql.Column(5)), sql.T("$1 IS NULL", sum)}
		return q
	},
	"bound-once": func(string) sql.Query {
		square := func(x sql.Expr) sql.Expr { return sql.T("$1 * $1", x) }
		return selecting(sql.Let(sql.Column(1), square), sql.Let(sql.Opaque(sql.Column(1), types.Int), square))
	},
	"clauses": func(string) sql.Query {
		cte := &sql.CTE{Query: selecting(sql.Lit(1))}
		q := selecting(sql.Column(1), &sql.Aggregate{Name: "sum", Args: []sql.Expr{sql.Column(2)}, Filter: sql.Column(3)})
		q.From = &sql.Join{Keyword: "LEFT JOIN", Left: cte, Right: &sql.Table{Name: "stage1"}, On: sql.Lit(true)}
		q.GroupBy, q.OrderBy, q.Limit = []sql.Expr{sql.Column(1)}, []sql.Order{{Expr: sql.Column(1), Descending: true}}, sql.Lit(3)
		return &sql.With{CTEs: []*sql.CTE{cte}, Body: q}
	},
}

func TestGolden(t *testing.T) {
	golden.RunOwn(t, "testdata/*.txt", func(*testing.T) func(golden.Case) string {
		return func(c golden.Case) string { return sql.Print(trees[c.Args[0]](c.Input), stages.Linker{}) }
	})
}
