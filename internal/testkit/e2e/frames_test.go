//go:build cgo

package e2e_test

import (
	"context"
	"database/sql"
	"fmt"
	"math"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/iskra-data/iskra"
	"github.com/iskra-data/iskra/fn"
	"github.com/iskra-data/iskra/internal/engine"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/testkit/golden"
	"github.com/iskra-data/iskra/types"
	"github.com/iskra-data/iskra/value"
)

func TestFrames(t *testing.T) { runFrames(t, false) }

func TestFramesWithoutRules(t *testing.T) { runFrames(t, true) }

func runFrames(t *testing.T, withoutRules bool) {
	golden.Run(t, "testdata/*.txt", func(t *testing.T) golden.Target {
		s := open(t)
		return golden.Target{Engine: private[engine.Engine](s, "engine"),
			WithoutRules: withoutRules, Frame: func(ctx context.Context, name string) (any, error) {
				twin, ok := twins(ctx, s)[name]
				if !ok {
					return nil, nil
				}
				switch result := twin().(type) {
				case iskra.DataFrame:
					return private[plan.Relation](&result, "rel"), nil
				case error:
					return nil, result
				default:
					return result, nil
				}
			}}
	})
}

// private returns a field that the API hides. The golden runner works on plans, as it does for SQL.
func private[T any](pointer any, name string) T {
	field := reflect.ValueOf(pointer).Elem().FieldByName(name)
	return *(*T)(field.Addr().UnsafePointer())
}

func literals(values ...any) (columns []iskra.Column) {
	for _, v := range values {
		columns = append(columns, lit(v).As("v"))
	}
	return columns
}

func orError(result any, err error) any {
	if err != nil {
		return err
	}
	return result
}

// twins returns the Go form of each PySpark case. One gives a DataFrame, printed text or an error.
func twins(ctx context.Context, s *iskra.Session) map[string]func() any {
	p, d, n, w := s.Table("people"), s.Table("depts"), s.Table("nests"), s.Table("texts")
	id, name, dept, score := col("id"), col("name"), col("dept"), col("score")
	query := func(text string, args ...any) iskra.DataFrame {
		df, _ := s.SQL(ctx, text, args...) // the DataFrame has the error too
		return df
	}
	count := func(df iskra.DataFrame) any {
		n, err := df.Count(ctx)
		return orError(fmt.Sprint(n), err)
	}
	shown := func(df iskra.DataFrame, options iskra.ShowOptions) any {
		var text strings.Builder
		err := df.ShowTo(ctx, &text, options)
		return orError(text.String(), err)
	}
	tree := func(df iskra.DataFrame) any {
		schema, err := df.Schema(ctx)
		if err != nil {
			return err
		}
		return schema.Tree()
	}
	return map[string]func() any{
		"select":           func() any { return p.Select(col("name"), col("id").Plus(lit(1)), lit("k"), p.Col("score").As("s")) },
		"star":             func() any { return p.Select(col("*"), col("id").As("again")).Limit(2) },
		"select_nothing":   func() any { return count(p.Select()) },
		"select_expr":      func() any { return p.SelectExpr("id * 2 AS twice", "upper(name)", "*").Limit(1) },
		"select_aggregate": func() any { return p.Select(fn.Max(col("id")), fn.Count(col("*"))) },
		"arithmetic": func() any {

			return p.Select(id.Minus(lit(1)), id.Times(id), id.Div(lit(2)), id.Mod(lit(4)),
				id.Neg(), id.BitAnd(lit(3)), id.BitOr(lit(8)), id.BitXor(lit(1)))
		},
		"comparisons": func() any {

			return p.Select(id, score.Eq(lit(7.25)), score.Ne(lit(7.25)), score.Lt(lit(7.25)), score.Le(lit(7.25)), score.Gt(lit(7.25)),
				score.Ge(lit(7.25)), score.EqNullSafe(lit(nil)), score.Between(lit(0.0), lit(8.0)),
				score.IsNull(), score.IsNotNull(), score.IsNaN())
		},
		"logic": func() any {

			return p.Select(id, dept.Gt(lit(10)).And(col("boss").Gt(lit(1))),
				dept.Gt(lit(10)).Or(col("boss").Gt(lit(1))), dept.Gt(lit(10)).Not())
		},
		"strings": func() any {

			return p.Select(name.Contains(lit("o")), name.StartsWith(lit("A")), name.EndsWith(lit("y")),
				name.Like("_o"), name.ILike("b%"), name.RLike("^.l"), name.Substr(lit(2), lit(1)))
		},
		"trim": func() any { return p.Select(fn.Trim(name, lit("Aao")), fn.Ltrim(name, lit("B")), fn.Rtrim(name)) },
		"constant_arguments": func() any {
			return p.Select(fn.Round(score, 1), fn.Round(score), fn.RegexpReplace(name, lit("."), lit("x"), 2))
		},
		"is_in": func() any { return p.Select(id, dept.IsIn(10, 40), dept.IsIn([]any{20, nil}), dept.IsIn([]int{})) },
		"when": func() any {

			return p.Select(fn.When(id.Lt(lit(2)), lit("low")).When(id.Lt(lit(4)), lit("mid")).
				Otherwise(lit("high")), fn.When(dept.Eq(lit(10)), lit(1)))
		},
		"cast": func() any {

			return p.Select(id.Cast(types.Decimal{Precision: 5, Scale: 2}), name.TryCast(types.Int), id.Plus(lit(1)).Cast(types.String))
		},
		"literals": func() any {

			return s.Range(0, 1).Select(literals(1, 1<<40, 1.5, true, nil, []byte{1}, "é", value.NewDate(2024, 2, 29),
				time.Date(2024, 2, 29, 1, 2, 3, 4000, time.UTC), 25*time.Hour, value.NewDecimal(-1250, 2), []any{"a", nil})...)
		},
		"map_literal": func() any {

			return p.Select(id, lit(map[string]string{"Ada": "x", "Bo": "y"}).GetItem(name).As("v"))
		},
		"filter":                func() any { return p.Filter(score.Gt(lit(0))) },
		"filter_text":           func() any { return p.FilterExpr("dept = ? OR name = ?", 20, "Eli") },
		"filter_list":           func() any { return p.FilterExpr("id IN (:ids)", sql.Named("ids", []int{2, 5})) },
		"filter_dropped_column": func() any { return p.Select(name).Filter(id.Gt(lit(4))) },
		"with_column":           func() any { return p.WithColumn("ID", id.Times(lit(10))).WithColumn("next", id.Plus(lit(1))) },
		"with_columns":          func() any { return p.WithColumns(dept.As("id"), id.As("dept"), lit(1).As("a.b")) },
		"rename": func() any {

			return p.WithColumnRenamed("NAME", "a.b").WithColumnRenamed("absent", "x").Select(col("`a.b`"))
		},
		"to_df":                func() any { return d.ToDF("a", "b") },
		"drop":                 func() any { return p.Drop("score", "BOSS", "absent") },
		"order":                func() any { return p.OrderBy(score.Desc(), name) },
		"order_nulls":          func() any { return p.OrderBy(dept.AscNullsLast(), col("boss").DescNullsFirst(), id.Asc()) },
		"order_survives":       func() any { return p.OrderBy(id.Desc()).Select(name).FilterExpr("name <> 'Cy'").Offset(1).Limit(2) },
		"order_dropped_column": func() any { return p.Select(name).OrderBy(id.Desc()) },
		"tail":                 func() any { return p.Tail(2) },
		"distinct":             func() any { return p.Select(score).Distinct() },
		"drop_duplicates":      func() any { return p.DropDuplicates("dept").Select(dept) },
		"sample_all":           func() any { return p.Sample(1, 7).Select(id).Union(p.Sample(0, 7).Select(id)) },
		"partitions": func() any {

			return d.Repartition(3, dept).Coalesce(1).SortWithinPartitions(col("title")).Hint("broadcast")
		},
		"range": func() any { return s.RangeStep(10, 0, -4) },
		"from_rows": func() any {

			return s.FromRows("i int, a array<string>, m map<string,double>, s struct<b:boolean>",
				[][]any{{1, []any{"a", nil}, map[string]float64{"k": 1.5}, []any{true}}, {nil, nil, nil, nil}})
		},
		"sql_frames": func() any {

			return query("SELECT title FROM t WHERE dept > :least", sql.Named("least", 10), sql.Named("t", d))
		},

		"join_inner":  func() any { return p.Join(d, iskra.Inner, p.Col("dept").Eq(d.Col("dept"))).Drop("score", "boss") },
		"using_inner": func() any { return p.JoinUsing(d, iskra.Inner, "dept").Drop("score", "boss") },
		"join_left":   func() any { return p.Join(d, iskra.Left, p.Col("dept").Eq(d.Col("dept"))).Drop("score", "boss") },
		"using_left":  func() any { return p.JoinUsing(d, iskra.Left, "dept").Drop("score", "boss") },
		"join_right":  func() any { return p.Join(d, iskra.Right, p.Col("dept").Eq(d.Col("dept"))).Drop("score", "boss") },
		"using_right": func() any { return p.JoinUsing(d, iskra.Right, "dept").Drop("score", "boss") },
		"join_full":   func() any { return p.Join(d, iskra.Full, p.Col("dept").Eq(d.Col("dept"))).Drop("score", "boss") },
		"using_full":  func() any { return p.JoinUsing(d, iskra.Full, "dept").Drop("score", "boss") },
		"join_semi":   func() any { return p.Join(d, iskra.Semi, p.Col("dept").Eq(d.Col("dept"))).Drop("score", "boss") },
		"using_semi":  func() any { return p.JoinUsing(d, iskra.Semi, "dept").Drop("score", "boss") },
		"join_anti":   func() any { return p.Join(d, iskra.Anti, p.Col("dept").Eq(d.Col("dept"))).Drop("score", "boss") },
		"using_anti":  func() any { return p.JoinUsing(d, iskra.Anti, "dept").Drop("score", "boss") },
		"using_sides": func() any { return p.JoinUsing(d, iskra.Full, "dept").Select(dept, p.Col("dept"), d.Col("dept")) },
		"join_null_safe": func() any {

			return p.Join(fn.Broadcast(d), iskra.Inner, p.Col("dept").EqNullSafe(d.Col("dept"))).Select(p.Col("id"), d.Col("*"))
		},
		"join_nan": func() any { return p.Select(id, score).JoinUsing(p.Select(score, name), iskra.Inner, "score") },
		"join_drop_key": func() any {

			return p.Join(d, iskra.Left, p.Col("dept").Eq(d.Col("dept"))).DropColumns(d.Col("dept"))
		},
		"cross": func() any { return d.CrossJoin(s.Range(0, 2)) },
		"self_alias": func() any {

			return p.As("a").Join(p.As("b"), iskra.Inner, col("a.boss").Eq(col("b.id"))).Select(fn.Cols("a.id", "b.name")...)
		},
		"self_alias_columns": func() any {
			a, b := p.As("a"), p.As("b")
			return a.Join(b, iskra.Inner, a.Col("boss").Eq(b.Col("id"))).Select(a.Col("id"), b.Col("name"))
		},
		"self_derived": func() any {
			q := p.FilterExpr("id < 4")
			return p.Join(q, iskra.Inner, p.Col("boss").Eq(q.Col("id"))).Select(p.Col("id"), q.Col("name"))
		},
		"self_aggregate": func() any {

			return p.JoinUsing(p.GroupBy("dept").Count(), iskra.Inner, "dept").Select(id, col("count"))
		},
		"self_using":       func() any { return d.JoinUsing(d, iskra.Inner, "dept") },
		"self_same_column": func() any { return d.Join(d, iskra.Inner, d.Col("dept").Eq(d.Col("dept"))) },
		"self_ambiguous":   func() any { return p.Join(p, iskra.Inner, p.Col("boss").Eq(p.Col("id"))) },
		"union":            func() any { return iskra.Union(d, p.Select(score, name), d) },
		"union_by_name":    func() any { return d.UnionByName(d.Select(col("title"), dept)) },
		"union_missing":    func() any { return d.UnionByNameAllowMissing(p.Select(id, dept)) },
		"intersect":        func() any { return p.Select(dept).Intersect(d.Select(dept)) },
		"intersect_all":    func() any { return p.Select(dept).IntersectAll(d.Select(dept)) },
		"except":           func() any { return p.Select(dept).Except(d.Select(dept)) },
		"except_all":       func() any { return p.Select(dept).ExceptAll(d.Select(dept)) },

		"agg": func() any {

			return p.GroupBy("dept").Agg(fn.Count(name), fn.Sum(id).As("s"), fn.Avg(score),
				fn.Max(score), fn.CountDistinct(col("boss")), fn.SumDistinct(col("boss")))
		},
		"group_expression": func() any { return p.GroupByColumns(id.Mod(lit(2)), score.IsNull().As("none")).Count() },
		"agg_no_rows":      func() any { return p.Limit(0).Agg(fn.Count(lit(1)), fn.Sum(id).Plus(lit(1))) },
		"rollup": func() any {

			return p.Rollup("dept", "boss").Agg(fn.Sum(id), fn.Grouping(col("boss")), fn.GroupingID())
		},
		"cube":          func() any { return p.Cube("dept", "boss").Count() },
		"grouping_sets": func() any { return p.GroupingSets([]string{"dept"}, []string{"boss"}, nil).Count() },
		"pivot":         func() any { return p.GroupBy("boss").Pivot("dept").Agg(fn.Sum(id)) },
		"pivot_values": func() any {

			return p.GroupBy("dept").Pivot("name", "Bo", "Zed").Agg(fn.Sum(id), fn.Max(score).As("top"))
		},
		"pivot_count":    func() any { return p.GroupBy("boss").Pivot("dept", []int{10, 20}).Count() },
		"unpivot":        func() any { return p.Unpivot([]string{"id"}, []string{"dept", "score"}, "k", "v") },
		"unpivot_rest":   func() any { return p.Select(name, id, col("boss")).Unpivot([]string{"name"}, nil, "k", "v") },
		"describe":       func() any { return p.Describe("id", "name", "boss") },
		"summary":        func() any { return p.Select(id, col("boss")).Summary() },
		"summary_chosen": func() any { return p.Summary("count_distinct", "max", "90%") },
		"window": func() any {
			w := iskra.Window().PartitionBy(dept).OrderBy(id.Desc())
			return p.Select(id, fn.RowNumber().Over(w), fn.Lead(name).Over(w), fn.Sum(id).Over(w), fn.Count(id).Over(iskra.Window()))
		},
		"window_frames": func() any {
			w, sum := iskra.Window().OrderBy(id), fn.Sum(id)
			return p.Select(id, sum.Over(w.RowsBetween(-1, 1)), sum.Over(w.RowsBetween(iskra.CurrentRow, iskra.UnboundedFollowing)),
				sum.Over(w.OrderBy(dept).RangeBetween(-10, 0)), sum.Over(w.RowsBetween(iskra.UnboundedPreceding, -2)))
		},
		"within_group": func() any { return p.Agg(fn.Listagg(name, lit("/")).WithinGroup(id.Desc()).As("v")) },
		"ignore_nulls": func() any {

			return p.Select(id, fn.Last(col("boss")).IgnoreNulls().Over(iskra.Window().OrderBy(id)).As("v"))
		},

		"fill_number":         func() any { return p.FillNull(2.5) },
		"fill_named":          func() any { return p.FillNull(0, "score", "name").FillNull("?") },
		"fill_each":           func() any { return p.FillNulls(map[string]any{"name": "?", "score": 0, "dept": -1}) },
		"fill_one_other_kind": func() any { return p.FillNulls(map[string]any{"name": 0}) },
		"drop_null":           func() any { return p.Drop("boss").DropNull() },
		"drop_null_named":     func() any { return p.DropNull("score") },
		"drop_sparse":         func() any { return p.DropSparse(2, "name", "score", "boss") },
		"replace": func() any {

			return p.Replace(map[string]any{"Bo": "Bob", "Cy": nil}).Replace(map[int]int{10: 20, 20: 10}, "dept")
		},
		"replace_nan": func() any { return p.Replace(map[float64]float64{math.NaN(): 0.5, 1: 9.5}) },

		"access": func() any {

			return n.Select(col("m").GetItem(lit("b")), col("st").GetField("x"), col("st.in.y"), fn.Get(col("xs"), lit(1)))
		},
		"index":       func() any { return n.FilterExpr("id = 1").Select(col("xs").GetItem(lit(0))) },
		"struct_star": func() any { return n.Select(col("st.*")) },
		"with_field": func() any {

			return n.Select(col("st").WithField("x", lit("new")).WithField("in.z", id).As("a"),
				col("st").DropFields("in", "absent").As("b"))
		},
		"explode":       func() any { return n.Select(id, fn.Explode(col("xs"))) },
		"explode_outer": func() any { return n.WithColumn("x", fn.ExplodeOuter(col("xs"))).Select(id, col("x")) },
		"posexplode":    func() any { return n.Select(fn.Posexplode(col("m")).As("i", "k", "v")) },
		"lambdas": func() any {
			type c = iskra.Column
			xs := col("xs")
			return n.Select(
				fn.Transform(xs, func(x c) c { return fn.Transform(xs, func(y c) c { return x.Plus(y).Plus(id) }) }).As("a"),
				fn.FilterIndexed(xs, func(_, i c) c { return i.Gt(lit(0)) }).As("b"),
				fn.Exists(xs, func(x c) c { return x.Gt(lit(2)) }).As("c"),
				fn.Aggregate(xs, lit(0), func(sum, x c) c {
					return sum.Plus(fn.Coalesce(x, lit(0)))
				}, func(sum c) c { return sum.Times(lit(2)) }).As("d"),
				fn.MapZipWith(col("m"), col("m"), func(_, x, y c) c { return x.Plus(y) }).As("e"))
		},

		"show":                func() any { return shown(p, iskra.ShowOptions{}) },
		"show_top":            func() any { return shown(p, iskra.ShowOptions{Rows: 2}) },
		"show_one":            func() any { return shown(p, iskra.ShowOptions{Rows: 1}) },
		"show_exactly":        func() any { return shown(d, iskra.ShowOptions{Rows: 4}) },
		"show_default_rows":   func() any { return shown(s.Range(0, 21), iskra.ShowOptions{}) },
		"show_wide":           func() any { return shown(w, iskra.ShowOptions{}) },
		"show_whole":          func() any { return shown(w, iskra.ShowOptions{Truncate: -1, Rows: -1}) },
		"show_narrow":         func() any { return shown(w, iskra.ShowOptions{Truncate: 3}) },
		"show_vertical":       func() any { return shown(w, iskra.ShowOptions{Vertical: true}) },
		"show_vertical_top":   func() any { return shown(p, iskra.ShowOptions{Rows: 1, Vertical: true}) },
		"show_empty":          func() any { return shown(d.Limit(0), iskra.ShowOptions{}) },
		"show_empty_vertical": func() any { return shown(d.Limit(0), iskra.ShowOptions{Vertical: true}) },
		"show_no_columns":     func() any { return shown(d.Select(), iskra.ShowOptions{}) },
		"show_nested":         func() any { return shown(n, iskra.ShowOptions{Truncate: -1}) },
		"print_schema":        func() any { return tree(n) },
		"show_zone": func() any {

			return shown(query("SELECT TIMESTAMP'2024-07-01 10:00:00.5Z' t, DATE'2024-02-29' d, "+
				"1e10 f, 0.0000001 e, INTERVAL '1 2' DAY TO HOUR i"), iskra.ShowOptions{Truncate: -1})
		},

		"unknown_column":     func() any { return p.Select(col("nme")) },
		"unknown_own_column": func() any { return p.Select(p.Col("nme")) },
		"foreign_column":     func() any { return p.Select(d.Col("title")) },
		"ambiguous_column":   func() any { return p.CrossJoin(d).Select(dept) },
		"bad_name":           func() any { return p.Select(col("a`b")) },
		"unknown_table":      func() any { return s.Table("absent") },
		"unknown_function":   func() any { return p.Select(fn.Call("absent", id)) },
		"unknown_field":      func() any { return n.Select(col("st").GetField("q")) },
		"filter_type":        func() any { return p.Filter(id) },
		"operand_type":       func() any { return n.Select(col("xs").Plus(lit(1))) },
		"syntax":             func() any { return p.SelectExpr("id +") },
		"not_grouped":        func() any { return p.GroupBy("dept").Agg(id) },
		"no_window":          func() any { return p.Select(fn.Rank()) },
		"union_width":        func() any { return p.Union(d) },
		"union_names":        func() any { return d.UnionByName(d.ToDF("a", "b")) },
		"using_unknown":      func() any { return p.JoinUsing(d, iskra.Inner, "id") },
		"to_df_width":        func() any { return d.ToDF("a") },
		"negative_limit":     func() any { return d.Limit(-1) },
		"bad_cast":           func() any { return p.Select(name.Cast(types.Int)) },
		"divide_by_zero":     func() any { return p.Select(id.Div(lit(0))) },
		"no_file":            func() any { return s.Read().CSV("/no/such/file.csv") },
		"view_exists":        func() any { return d.CreateTempView(ctx, "depts") },

		"column_through_steps": func() any {
			q := p.WithColumn("x", p.Col("id").Plus(lit(1))).WithColumnRenamed("name", "n").Filter(p.Col("id").Gt(lit(2)))
			return q.Select(p.Col("id"), q.Col("x"))
		},
		"replaced_column":        func() any { return p.WithColumn("id", lit(0)).Select(p.Col("id")) },
		"filter_replaced_column": func() any { return p.WithColumn("id", lit(0)).Filter(p.Col("id").Gt(lit(4))) },
		"join_own_aggregate": func() any {
			g := p.GroupBy("dept").Agg(fn.Max(id).As("top"))
			return p.Join(g, iskra.Inner, p.Col("dept").Eq(g.Col("dept")).And(p.Col("id").Lt(g.Col("top")))).Select(id, col("top"))
		},
		"join_two_filters": func() any {
			a, b := p.FilterExpr("id < 3"), p.FilterExpr("id > 1")
			return a.Join(b, iskra.Left, a.Col("id").Eq(b.Col("boss"))).Select(a.Col("id"), b.Col("id"))
		},
		"join_three": func() any {

			return p.JoinUsing(d, iskra.Full, "dept").JoinUsing(d.WithColumnRenamed("title", "t"), iskra.Full, "dept").
				Select(fn.Cols("dept", "id", "title", "t")...)
		},
		"join_constant_side": func() any {

			return p.JoinUsing(d.WithColumn("one", lit(1)), iskra.Left, "dept").Select(id, col("one"))
		},
		"using_other_types": func() any { return d.JoinUsing(s.Range(9, 11).ToDF("dept"), iskra.Full, "dept") },
		"same_names": func() any {

			return d.Select(dept, dept, col("title")).WithColumn("dept", lit(1)).WithColumnRenamed("dept", "x").Distinct()
		},
		"sort_by_aggregate": func() any { return p.GroupBy("dept").Count().OrderBy(fn.Max(id).Desc()) },
		"sort_by_number":    func() any { return d.OrderBy(lit(2), dept.Desc()) },
		"group_by_number":   func() any { return d.GroupByColumns(lit(1)).Count() },
		"group_nan":         func() any { return p.GroupBy("score").Count() },
		"group_field":       func() any { return n.GroupBy("st.x").Agg(fn.Count(col("xs"))) },
		"window_of_aggregate": func() any {

			return p.GroupBy("dept").Agg(fn.Rank().Over(iskra.Window().OrderBy(fn.Sum(id))).As("r"))
		},
		"window_then_filter": func() any {

			return p.WithColumn("r", fn.RowNumber().Over(iskra.Window().PartitionBy(dept).OrderBy(id))).
				FilterExpr("r = 1 AND id > 1").Select(id)
		},
		"window_in_filter":          func() any { return p.Filter(fn.RowNumber().Over(iskra.Window().OrderBy(id)).Eq(lit(1))) },
		"aggregate_in_with_column":  func() any { return p.WithColumn("m", fn.Max(id)) },
		"first_after_sort":          func() any { return p.OrderBy(id.Desc()).Coalesce(1).Agg(fn.First(name), fn.CollectList(id)) },
		"sort_then_drop_duplicates": func() any { return p.OrderBy(id.Desc()).Coalesce(1).DropDuplicates("dept").Select(id) },
		"limit_then_filter": func() any {

			return p.OrderBy(id).Limit(4).FilterExpr("id > 2").OrderBy(id.Desc()).Limit(9).Select(id)
		},
		"guarded_division": func() any {

			return p.FilterExpr("id <> 3").WithColumn("x", lit(6).Div(id.Minus(lit(3)))).FilterExpr("x > 0").Select(col("x"))
		},
		"random_used_twice": func() any {

			return p.WithColumn("r", fn.Rand()).Select(col("r").Minus(col("r")).As("zero")).Distinct()
		},
		"union_nested_names": func() any {

			return s.Range(0, 1).SelectExpr("named_struct('a', 1, 'b', 2) s").
				UnionByNameAllowMissing(s.Range(0, 1).SelectExpr("named_struct('b', 3, 'c', 4) s"))
		},
		"distinct_maps": func() any { return n.Distinct() },
		"struct_of_star": func() any {

			return d.Select(fn.Struct(col("*")), fn.Array(dept, lit(1)), fn.Count(col("*")).Over(iskra.Window()).As("c"))
		},
		"cast_keeps_name": func() any {

			return n.Select(col("st.x").Cast(types.String), id.As("k").Cast(types.Long), id.As("k").Plus(lit(1)))
		},
		"fill_unknown":     func() any { return p.FillNull(0, "absent") },
		"fill_mixed":       func() any { return p.FillNulls(map[string]any{"name": 0, "dept": "7"}) },
		"describe_no_rows": func() any { return d.Limit(0).Describe() },
	}
}
