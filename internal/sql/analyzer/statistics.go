package analyzer

import (
	"cmp"
	"fmt"
	"math"

	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/plan/build"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/sql/ir"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// This file resolves the steps of df.stat, each by spelling it out in simpler steps.

func (a *analyzer) statistic(rel plan.Relation, e env) (*scope, error) {
	var steps plan.Relation
	var err error
	x := a.constants(e)
	switch r := rel.(type) {
	case *plan.Covariance:
		steps, err = x.pairStatistic(r.Input, "cov", "covar_samp", 0, r.X, r.Y)
	case *plan.Correlation:
		steps, err = x.pairStatistic(r.Input, "corr", "corr", math.NaN(), r.X, r.Y)
	case *plan.Quantiles:
		steps, err = x.quantiles(r)
	case *plan.Crosstab:
		// The pivot keeps the values that it has found.
		steps, err = plan.Once(a.ctx, &r.Pinned, func() (plan.Relation, error) { return crosstab(r), nil })
	case *plan.FrequentItems:
		steps, err = frequentItems(r)
	case *plan.SampleBy:
		steps, err = sampleBy(r)
	case *plan.Overview:
		steps, err = x.overview(r)
	case *plan.Transpose:
		steps, err = plan.Once(a.ctx, &r.Pinned, func() (plan.Relation, error) { return x.transpose(r) })
	default:
		err = sparkerr.Internal("%T is no statistic", rel)
	}
	if err != nil {
		return nil, err
	}
	return a.sealed(steps, e)
}

// fieldsOf returns the columns of rel, without making it part of the query.
func (x *resolver) fieldsOf(rel plan.Relation) ([]types.Field, error) {
	apart := newAnalyzer(x.ctx, x.conf, x.catalog)
	apart.viewDepth = x.viewDepth
	s, err := apart.relation(rel, env{bound: x.env.bound, params: x.env.params})
	if err != nil {
		return nil, err
	}
	return (&ir.Query{Columns: refs(s.columns)}).Schema().Fields, nil
}

// overview aggregates once, and turns that row into one for each column.
func (x *resolver) overview(r *plan.Overview) (plan.Relation, error) {
	fields, err := x.fieldsOf(r.Input)
	if err != nil {
		return nil, err
	}
	names, rows, all := make([]string, len(fields)), make([]plan.Expr, len(fields)), build.Call("count", build.Int(1))
	for i, f := range fields {
		names[i] = fmt.Sprint("c", i)
		value, text := build.Column(names[i]), func(e plan.Expr) plan.Expr { return build.Cast(e, types.String) }
		least, most := text(build.Call("min", value)), text(build.Call("max", value))
		if !coerce.IsOrderable(f.Type) || coerce.Contains(f.Type, func(t types.Type) bool { return t == types.Binary }) {
			least, most = build.Literal(types.String, nil), build.Literal(types.String, nil)
		}
		var distinct plan.Expr = &plan.Call{Name: "count", Args: []plan.Expr{value}, Distinct: true}
		if !coerce.IsOrderable(f.Type) {
			distinct = build.Literal(types.Long, nil)
		}
		rows[i] = build.Call("struct", build.As(build.String(f.Name), "column"), build.As(build.String(f.Type.String()), "type"),
			build.As(least, "min"), build.As(most, "max"), build.As(build.Call("-", all, build.Call("count", value)), "nulls"),
			build.As(distinct, "distinct"), build.As(all, "rows"))
	}
	summed := build.Aggregate(&plan.ToDF{Unary: build.Over(r.Input), Names: names}, nil, build.As(build.Call("array", rows...), "all"))
	return build.Project(summed, build.Call("inline", build.Column("all"))), nil
}

// asDoubles returns the named columns of input, which must be numbers, as doubles.
func (x *resolver) asDoubles(input plan.Relation, names []string) ([]plan.Expr, error) {
	columns, doubles := make([]plan.Expr, len(names)), make([]plan.Expr, len(names))
	for i, name := range names {
		columns[i], doubles[i] = build.Named(name), build.Cast(build.Named(name), types.Double)
	}
	fields, err := x.fieldsOf(build.Project(input, columns...))
	for _, f := range fields {
		if !coerce.IsNumeric(f.Type) {
			return nil, sparkerr.New(plan.IllegalArgument, "This statistic needs numbers, but the column `%s` is %s.", f.Name, f.Type)
		}
	}
	return doubles, err
}

// pairStatistic takes a null for 0, as df.stat does and the SQL functions do not.
func (x *resolver) pairStatistic(input plan.Relation, name, function string, ifNone float64, columns ...string) (plan.Relation, error) {
	args, err := x.asDoubles(input, columns)
	for i, arg := range args {
		args[i] = build.Call("coalesce", arg, build.Double(0))
	}
	return build.Aggregate(input, nil, build.As(build.Call("coalesce", build.Call(function, args...), build.Double(ifNone)), name)), err
}

func (x *resolver) quantiles(r *plan.Quantiles) (plan.Relation, error) {
	if !(r.RelativeError >= 0) {
		return nil, sparkerr.New(plan.IllegalArgument, "The relative error cannot be negative, but is %v.", r.RelativeError)
	}
	list, probabilities := &types.Array{Elem: types.Double}, []any{}
	for _, p := range r.Probabilities {
		probabilities = append(probabilities, p)
	}
	accuracy := build.Int(int32(max(1, min(math.Ceil(1/r.RelativeError), math.MaxInt32))))
	lists, err := x.asDoubles(r.Input, r.Columns)
	for i, column := range lists {
		withoutNaN := build.Call("nanvl", column, build.Literal(types.Double, nil))
		found := build.Call("percentile_approx", withoutNaN, build.Literal(list, probabilities), accuracy)
		lists[i] = build.Call("coalesce", found, build.Literal(list, []any{}))
	}
	return build.Aggregate(r.Input, nil, build.As(build.Call("array", lists...), "approx_quantile")), err
}

func countRows() plan.Expr { return build.Call("count", build.Int(1)) }

func crosstab(r *plan.Crosstab) plan.Relation {
	label := func(name string) plan.Expr {
		return build.Call("when", build.Call("isnull", build.Named(name)),
			build.String("null"), build.Cast(build.Named(name), types.String))
	}
	counts := build.Aggregate(r.Input, []plan.Expr{build.As(label(r.Rows), r.Rows+"_"+r.Columns)}, countRows())
	counts.Pivot = build.Call("replace", label(r.Columns), build.String("`"))
	return &plan.FillNull{Unary: build.Over(counts), Values: []*plan.Literal{build.Literal(types.Long, int64(0))}}
}

// frequentItems lists each column's 1/support most frequent values, among which are all that reach the support.
func frequentItems(r *plan.FrequentItems) (plan.Relation, error) {
	if !(1e-4 <= r.Support && r.Support <= 1) {
		return nil, sparkerr.New(plan.IllegalArgument, "The support must be between 0.0001 and 1, but is %v.", r.Support)
	}
	var all plan.Relation = &plan.OneRow{}
	item, n := build.Column("item"), build.Column("n")
	for _, name := range r.Columns {
		counts := build.Aggregate(r.Input, []plan.Expr{build.As(build.Named(name), "item")}, build.As(countRows(), "n"))
		top := build.Limit(build.Sort(counts, build.Descending(n), &plan.SortOrder{Input: item}), int32(1/r.Support))
		// The struct keeps a null in the list.
		items := &plan.Extract{Base: build.Call("collect_list", build.Call("struct", item)), Key: build.String("item")}
		all = &plan.Join{Left: all, Type: plan.CrossJoin, Right: build.Aggregate(top, nil, build.As(items, name+"_freqItems"))}
	}
	return all, nil
}

func sampleBy(r *plan.SampleBy) (plan.Relation, error) {
	cases := []plan.Expr{build.Literal(types.Boolean, false), build.Double(0)}
	for i, fraction := range r.Fractions {
		if !(0 <= fraction && fraction <= 1) {
			return nil, sparkerr.New(plan.IllegalArgument, "A fraction must be between 0 and 1, but is %v.", fraction)
		}
		cases = append(cases, build.Call("<=>", r.Stratum, r.Values[i]), build.Double(fraction))
	}
	draw := build.Call("rand", build.Literal(types.Long, r.Seed))
	return build.Filter(r.Input, build.Call("<", draw, build.Call("when", append(cases, build.Double(0))...))), nil
}

// maxTransposed is the default of spark.sql.transposeMaxValues.
const maxTransposed = 500

func (x *resolver) transpose(r *plan.Transpose) (plan.Relation, error) {
	columns, err := x.fieldsOf(r.Input)
	if err != nil {
		return nil, err
	} else if len(columns) == 0 {
		return nil, sparkerr.New("TRANSPOSE_INVALID_INDEX_COLUMN", "A transpose needs exactly one index column.")
	}
	index := cmp.Or(r.Index, build.Column(columns[0].Name))
	indexField, err := x.fieldsOf(build.Project(r.Input, index))
	if err != nil {
		return nil, err
	} else if t := indexField[0].Type; coerce.IsNested(t) {
		return nil, sparkerr.New("TRANSPOSE_INVALID_INDEX_COLUMN", "The index column of a transpose cannot be %s.", t)
	}
	var common types.Type = types.Void
	var rows [][]any
	values := build.Call("array")
	for _, f := range columns {
		if f.Name == indexField[0].Name {
			continue
		}
		common = coerce.WiderWithoutStrings(common, f.Type, true)
		if common == nil {
			return nil, sparkerr.New("TRANSPOSE_NO_LEAST_COMMON_TYPE",
				"The column `%s` has no type in common with those before it.", f.Name)
		}
		rows, values.Args = append(rows, []any{f.Name}), append(values.Args, build.Column(f.Name))
	}
	sorted := build.Sort(build.Filter(r.Input, build.Call("isnotnull", index)), &plan.SortOrder{Input: index})
	oldRows, err := x.rowsOf(build.Project(build.Limit(sorted, maxTransposed+1),
		build.Cast(index, types.String), build.Cast(values, types.ArrayOf(common))))
	if len(oldRows) > maxTransposed {
		return nil, sparkerr.New("TRANSPOSE_EXCEED_ROW_LIMIT", "A transpose takes at most %d rows.", maxTransposed)
	}
	fields := build.TextColumns("key")
	for _, old := range oldRows {
		fields = append(fields, types.Field{Name: old[0].(string), Type: common, Nullable: true})
		for i, value := range old[1].([]any) {
			rows[i] = append(rows[i], value)
		}
	}
	return build.Rows(fields, rows...), err
}
