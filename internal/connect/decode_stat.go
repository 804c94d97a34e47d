package connect

import (
	"html"
	"math"
	"strconv"
	"strings"

	"github.com/iskra-data/iskra/internal/connect/pb"
	"github.com/iskra-data/iskra/internal/kernel/cast"
	"github.com/iskra-data/iskra/internal/kernel/datetime"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/plan/build"
	"github.com/iskra-data/iskra/internal/show"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/types"
)

// statistic decodes the relations that sum up or display their input. It returns nil for others.
func (d *Request) statistic(message any, in plan.Unary) plan.Relation {
	switch m := message.(type) {
	case *pb.ShowString:
		return build.Rows(field("show_string", types.String), []any{d.show(m, in.Input)})
	case *pb.HtmlString:
		return build.Rows(field("html_string", types.String), []any{d.html(m, in.Input)})
	case *pb.StatSummary:
		return &plan.Summary{Unary: in, Statistics: m.Statistics}
	case *pb.StatDescribe:
		return &plan.Summary{Unary: in, Columns: m.Cols, Statistics: []string{"count", "mean", "stddev", "min", "max"}}
	case *pb.StatCov:
		return d.pairStatistic(in, "cov", "covar_samp", 0, m.Col1, m.Col2)
	case *pb.StatCorr:
		if m.Method != nil && *m.Method != "pearson" {
			panic(rejected(IllegalArgument, "The only method of correlation is pearson."))
		}
		return d.pairStatistic(in, "corr", "corr", math.NaN(), m.Col1, m.Col2)
	case *pb.StatApproxQuantile:
		return d.quantiles(m, in)
	case *pb.StatCrosstab:
		return crosstab(m, in)
	case *pb.StatFreqItems:
		return frequentItems(m, in)
	case *pb.StatSampleBy:
		return d.sampleBy(m, in)
	case *pb.Transpose:
		return d.transpose(m, in)
	}
	return nil
}

func field(name string, t types.Type) []types.Field { return []types.Field{{Name: name, Type: t}} }

// firstRows limits rel to one row more than is shown, which tells whether there are more.
func firstRows(rel plan.Relation, n int32) (plan.Relation, int) {
	n = min(max(n, 0), math.MaxInt32-1)
	return &plan.Limit{Unary: build.Over(rel), Count: build.Int(n + 1)}, int(n)
}

const sessionZone = "spark.sql.session.timeZone"

func (d *Request) show(m *pb.ShowString, input plan.Relation) string {
	zone := must(datetime.LoadZone(d.setting(sessionZone)))
	rel, n := firstRows(input, m.NumRows)
	stream := must(d.Engine.Query(d.ctx, rel))
	defer stream.Close()
	var text strings.Builder
	check(show.Print(&text, stream, zone, show.Layout{Truncate: max(0, int(m.Truncate)), Vertical: m.Vertical}, n))
	shown := strings.TrimSuffix(text.String(), "\n")
	if last := shown[strings.LastIndex(shown, "\n")+1:]; strings.HasPrefix(last, "only showing top") || last == "(0 rows)" {
		return shown // Spark ends a footer with no newline, and the client adds one
	}
	return text.String()
}

func (d *Request) html(m *pb.HtmlString, input plan.Relation) string {
	style := cast.Style{Zone: must(datetime.LoadZone(d.setting(sessionZone))), Show: true}
	rel, n := firstRows(input, m.NumRows)
	rows := must(Collect(d.ctx, d.Engine, rel))
	lines := []string{"<table border='1'>", "<tr><th>" + strings.Join(each(rows.Schema.Names(), html.EscapeString), "</th><th>") + "</th></tr>"}
	footer := ""
	for _, batch := range rows.Batches {
		for i := range batch.Len {
			if len(lines)-2 == n {
				footer = "only showing top " + strconv.Itoa(n) + map[bool]string{true: " row\n", false: " rows\n"}[n == 1]
				break
			}
			cells := make([]string, len(batch.Columns))
			for j, v := range batch.Columns {
				cell := []rune(string(style.Appender(v, rows.Schema.Fields[j].Type)(nil, i)))
				if most := int(m.Truncate); most >= 4 && len(cell) > most {
					cell = append(cell[:most-3], '.', '.', '.')
				} else if most > 0 && len(cell) > most {
					cell = cell[:most]
				}
				cells[j] = html.EscapeString(string(cell))
			}
			lines = append(lines, "<tr><td>"+strings.Join(cells, "</td><td>")+"</td></tr>")
		}
	}
	return strings.Join(lines, "\n") + "\n</table>\n" + footer
}

// numbers returns the named columns as doubles.
func (d *Request) numbers(input plan.Relation, names ...string) []plan.Expr {
	for _, f := range d.schema(&plan.Project{Unary: build.Over(input), Exprs: each(names, build.Named)}).Fields {
		if !coerce.IsNumeric(f.Type) {
			panic(rejected(IllegalArgument, "This statistic needs numbers, but the column `%s` is %s.", f.Name, f.Type))
		}
	}
	return each(names, func(name string) plan.Expr { return build.Cast(build.Named(name), types.Double) })
}

// pairStatistic takes a null for 0, as df.stat does and the SQL functions do not.
func (d *Request) pairStatistic(in plan.Unary, name, function string, ifNone float64, columns ...string) plan.Relation {
	args := each(d.numbers(in.Input, columns...), func(e plan.Expr) plan.Expr { return build.Call("coalesce", e, build.Literal(types.Double, 0.0)) })
	return &plan.Aggregate{Unary: in, Aggs: []plan.Expr{build.As(build.Call("coalesce", build.Call(function, args...), build.Literal(types.Double, ifNone)), name)}}
}

func (d *Request) quantiles(m *pb.StatApproxQuantile, in plan.Unary) plan.Relation {
	if !(m.RelativeError >= 0) {
		panic(rejected(IllegalArgument, "The relative error cannot be negative, but is %v.", m.RelativeError))
	}
	list := &types.Array{Elem: types.Double}
	probabilities := build.Literal(list, append([]any{}, each(m.Probabilities, func(p float64) any { return p })...))
	accuracy := build.Int(int32(max(1, min(math.Ceil(1/m.RelativeError), math.MaxInt32))))
	lists := each(d.numbers(in.Input, m.Cols...), func(e plan.Expr) plan.Expr {
		return build.Call("coalesce", build.Call("percentile_approx", build.Call("nanvl", e, build.Literal(types.Double, nil)), probabilities, accuracy), build.Literal(list, []any{}))
	})
	return &plan.Aggregate{Unary: in, Aggs: []plan.Expr{build.As(build.Call("array", lists...), "approx_quantile")}}
}

func countRows() plan.Expr { return build.Call("count", build.Int(int32(1))) }

func crosstab(m *pb.StatCrosstab, in plan.Unary) plan.Relation {
	label := func(name string) plan.Expr {
		return build.Call("when", build.Call("isnull", build.Named(name)), build.String("null"), build.Cast(build.Named(name), types.String))
	}
	in.Input = &plan.Aggregate{Unary: build.Over(in.Input), Keys: []plan.Expr{build.As(label(m.Col1), m.Col1+"_"+m.Col2)},
		Pivot: build.Call("replace", label(m.Col2), build.String("`")), Aggs: []plan.Expr{countRows()}}
	return &plan.FillNull{Unary: in, Values: []*plan.Literal{build.Literal(types.Long, int64(0))}}
}

// frequentItems lists each column's 1/support most frequent values. Like Spark's list, that has
// all that reach the support, and may have others.
func frequentItems(m *pb.StatFreqItems, in plan.Unary) plan.Relation {
	support := 0.01
	if m.Support != nil {
		support = *m.Support
	}
	if !(1e-4 <= support && support <= 1) {
		panic(rejected(IllegalArgument, "The support must be between 0.0001 and 1, but is %v.", support))
	}
	input := in.Input
	in.Input = &plan.OneRow{}
	for _, name := range m.Cols {
		counts := &plan.Aggregate{Unary: build.Over(input), Keys: []plan.Expr{build.As(build.Named(name), "item")}, Aggs: []plan.Expr{build.As(countRows(), "n")}}
		sorted := &plan.Sort{Unary: build.Over(counts), Orders: []*plan.SortOrder{{Input: build.Named("n"), Descending: true}, {Input: build.Named("item")}}}
		top := &plan.Limit{Unary: build.Over(sorted), Count: build.Int(int32(1 / support))}
		// The struct keeps a null in the list.
		items := &plan.Extract{Base: build.Call("collect_list", build.Call("struct", build.Named("item"))), Key: build.String("item")}
		in.Input = &plan.Join{Left: in.Input, Type: plan.CrossJoin, Right: &plan.Aggregate{Unary: build.Over(top), Aggs: []plan.Expr{build.As(items, name+"_freqItems")}}}
	}
	return same(in)
}

func (d *Request) sampleBy(m *pb.StatSampleBy, in plan.Unary) plan.Relation {
	stratum := d.expr(m.Col)
	cases := []plan.Expr{build.Literal(types.Boolean, false), build.Literal(types.Double, 0.0)}
	for _, f := range m.Fractions {
		if !(0 <= f.GetFraction() && f.GetFraction() <= 1) {
			panic(rejected(IllegalArgument, "A fraction must be between 0 and 1, but is %v.", f.GetFraction()))
		}
		cases = append(cases, build.Call("<=>", stratum, decodeLiteral(f.GetStratum())), build.Literal(types.Double, f.GetFraction()))
	}
	fraction := build.Call("when", append(cases, build.Literal(types.Double, 0.0))...)
	return &plan.Filter{Unary: in, Condition: build.Call("<", build.Call("rand", build.Literal(types.Long, seedOf(m.Seed))), fraction)}
}

// maxTransposed is the default of spark.sql.transposeMaxValues.
const maxTransposed = 500

func (d *Request) transpose(m *pb.Transpose, in plan.Unary) plan.Relation {
	schema := d.schema(in.Input)
	if len(m.IndexColumns) > 1 || len(schema.Fields) == 0 {
		panic(rejected("TRANSPOSE_INVALID_INDEX_COLUMN", "A transpose needs exactly one index column."))
	}
	index := plan.Expr(build.Column(schema.Fields[0].Name))
	if len(m.IndexColumns) == 1 {
		index = d.expr(m.IndexColumns[0])
	}
	indexField := d.schema(&plan.Project{Unary: build.Over(in.Input), Exprs: []plan.Expr{index}}).Fields[0]
	if coerce.IsNested(indexField.Type) {
		panic(rejected("TRANSPOSE_INVALID_INDEX_COLUMN", "The index column of a transpose cannot be %s.", indexField.Type))
	}
	var common types.Type = types.Void
	var rows [][]any
	values := build.Call("array")
	for _, f := range schema.Fields {
		if f.Name != indexField.Name {
			if common = coerce.WiderWithoutStrings(common, f.Type, true); common == nil {
				panic(rejected("TRANSPOSE_NO_LEAST_COMMON_TYPE", "The column `%s` has no type in common with those before it.", f.Name))
			}
			rows, values.Args = append(rows, []any{f.Name}), append(values.Args, build.Column(f.Name))
		}
	}
	present := &plan.Filter{Unary: build.Over(in.Input), Condition: build.Call("isnotnull", index)}
	first, _ := firstRows(&plan.Sort{Unary: build.Over(present), Orders: []*plan.SortOrder{{Input: index}}}, maxTransposed)
	fields := field("key", types.String)
	for _, old := range d.rows(&plan.Project{Unary: build.Over(first), Exprs: []plan.Expr{
		build.Cast(index, types.String), &plan.Cast{Input: values, Type: types.ArrayOf(common)},
	}}) {
		if fields = append(fields, types.Field{Name: old[0].(string), Type: common, Nullable: true}); len(fields) > 1+maxTransposed {
			panic(rejected("TRANSPOSE_EXCEED_ROW_LIMIT", "A transpose takes at most %d rows.", maxTransposed))
		}
		for i, value := range old[1].([]any) {
			rows[i] = append(rows[i], value)
		}
	}
	in.Input = build.Rows(fields, rows...)
	return same(in)
}
