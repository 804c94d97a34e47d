package stages

import (
	"context"
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/iskra-data/iskra/internal/kernel"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/sql/analyzer"
	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/internal/sql/ir"
	"github.com/iskra-data/iskra/internal/sql/parser"
	"github.com/iskra-data/iskra/internal/table"
	"github.com/iskra-data/iskra/types"
)

// Catalog is an analyzer.Catalog of tables that have no rows. It has two user's functions of a bigint: check, which gives a
// boolean, and score, which is vectorized.
type Catalog struct {
	tables    map[string]*emptyTable
	functions map[string]*plan.Function
}

// NewCatalog returns a Catalog with no tables.
func NewCatalog() *Catalog {
	bind := func([]types.Type) (kernel.Func, error) { return kernel.Of1(func(n int64) bool { return n > 0 }), nil }
	check := &plan.Function{Name: "check", Params: []types.Type{types.Long}, Result: types.Boolean, Bind: bind}
	score := &plan.Function{Name: "score", Params: check.Params, Result: types.Long, Vectorized: true,
		Bind: func([]types.Type) (kernel.Func, error) { return kernel.Of1(func(n int64) int64 { return n }), nil }}
	return &Catalog{tables: map[string]*emptyTable{}, functions: map[string]*plan.Function{"check": check, "score": score}}
}

// addTable takes the options partitioned=COLUMN, rows=N, and magnitude=N for the statistics of all decimals.
func (c *Catalog) addTable(name, ddl string, options []string) (err error) {
	t := &emptyTable{name: name, rows: -1, magnitude: math.Inf(1)}
	for _, option := range options {
		if column, ok := strings.CutPrefix(option, "partitioned="); ok {
			t.partitionBy = append(t.partitionBy, column)
		} else if rows, ok := strings.CutPrefix(option, "rows="); ok {
			t.rows, _ = strconv.ParseInt(rows, 10, 64)
		} else if t.magnitude, err = strconv.ParseFloat(strings.TrimPrefix(option, "magnitude="), 64); err != nil {
			return err
		}
	}
	c.tables[name] = t
	t.schema, err = parser.Schema(ddl)
	return err
}

func (c *Catalog) Table(name []string, _ map[string]string) (plan.Relation, []string, error) {
	if c.tables[name[0]] == nil {
		return nil, nil, nil
	}
	return &plan.Read{Paths: name}, name, nil
}

func (c *Catalog) Open(_ context.Context, read *plan.Read) (table.Table, error) {
	return c.tables[read.Paths[0]], nil
}

func (c *Catalog) Function(name string) *plan.Function {
	return c.functions[name]
}

var errNoEngine = errors.New("the case needs DuckDB")

func (*Catalog) Evaluate(*ir.Query) ([][]any, error)     { return nil, errNoEngine }
func (*Catalog) Rows(plan.Relation) ([][]any, error)     { return nil, errNoEngine }
func (*Catalog) View(string) plan.Relation               { return nil }
func (*Catalog) HasCache() bool                          { return false }
func (*Catalog) Cached(analyzer.Fingerprint) table.Table { return nil }
func (*Catalog) ReservedIDs() ir.ID                      { return 0 }

type emptyTable struct {
	name        string
	schema      *types.Struct
	partitionBy []string
	rows        int64
	magnitude   float64
}

func (t *emptyTable) String() string             { return t.name }
func (t *emptyTable) Schema() *types.Struct      { return t.schema }
func (*emptyTable) Metadata() *types.Struct      { return nil }
func (t *emptyTable) PartitionColumns() []string { return t.partitionBy }
func (*emptyTable) Files() []table.File          { return nil }
func (t *emptyTable) Version() string            { return t.name }

func (t *emptyTable) Latest(context.Context, table.Env) (table.Table, error) { return t, nil }

func (t *emptyTable) Stats(_ context.Context, columns []int) table.Stats {
	return table.Stats{Rows: t.rows, Bytes: -1, Magnitudes: slices.Repeat([]float64{t.magnitude}, len(columns))}
}

func (t *emptyTable) Scan(_ context.Context, _ table.Env, request table.Request) (table.Rows, error) {
	rows := table.Rows{From: &ducksql.Table{Name: t.name}}
	for n, i := range request.Columns {
		rows.Columns = append(rows.Columns, ducksql.Ident(t.schema.Fields[i].Name))
		for _, field := range request.Paths[n] {
			rows.Columns[n] = ducksql.Field(rows.Columns[n], field)
		}
	}
	if request.Position {
		rows.Columns = append(rows.Columns, ducksql.Ident("rowid"))
	}
	return rows, nil
}

func (*emptyTable) ReadsFields(int) bool { return true }

func (t *emptyTable) CanConcat(other table.Table) bool { return types.Equal(t.schema, other.Schema()) }

func (t *emptyTable) Concat(others []table.Table) table.Table {
	all := *t
	for _, other := range others {
		all.name += "+" + other.String()
	}
	return &all
}
func (*Catalog) Revalidate(*plan.Read)                           {}
func (*Catalog) OnlyViews() map[string]plan.Relation             { return nil }
func (*Catalog) StoredFunction([]string) (*plan.Function, error) { return nil, nil }
func (*Catalog) Variable([]string) *plan.Literal                 { return nil }
func (*Catalog) Expand(text string) (string, error)              { return text, nil }
func (*Catalog) Parse(sql *plan.SQL) (plan.Statement, error)     { return parser.SQL(sql) }
