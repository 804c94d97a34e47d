package analyzer

import (
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/plan/build"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/sql/ir"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// This file spells the functions that Spark keeps for its pandas API in terms of public ones. SQL cannot name them.

// pandasFunction is one of them.
type pandasFunction struct {
	arity  int
	expand func(p pandasCall) plan.Expr
}

// pandasCall is a call of one. Its aggregates share its window, if it has one.
type pandasCall struct {
	args     []plan.Expr
	spec     *plan.WindowSpec
	integral bool
}

var (
	op    = build.Call
	rowID = &pandasFunction{0, func(pandasCall) plan.Expr { return op("monotonically_increasing_id") }}
)

var pandasFunctions = map[string]*pandasFunction{
	"distributed_sequence_id": rowID,
	"distributed_id":          rowID,
	"pandas_var":              {2, func(p pandasCall) plan.Expr { return p.corrected("var", p.args[:1]) }},
	"pandas_stddev":           {2, func(p pandasCall) plan.Expr { return op("sqrt", p.corrected("var", p.args[:1])) }},
	"pandas_covar":            {3, func(p pandasCall) plan.Expr { return p.corrected("covar", p.args[:2]) }},
	"pandas_product":          {2, pandasCall.product},
	"pandas_skew":             {1, pandasCall.skew},
	"pandas_kurt":             {1, pandasCall.kurtosis},
	"pandas_mode": {2, func(p pandasCall) plan.Expr {
		all := op("sort_array", p.aggregate("collect_list", op("named_struct", build.String("v"), p.args[0])))
		return op("array_modes", &plan.Extract{Base: all, Key: build.String("v")}, p.args[1])
	}},
	"last_non_null": {1, func(p pandasCall) plan.Expr {
		return p.aggregate("last", p.args[0], build.Literal(types.Boolean, true))
	}},
	"collect_top_k": {3, func(p pandasCall) plan.Expr {
		return op("slice", op("sort_array", p.aggregate("collect_list", p.args[0]), p.args[2]), build.Int(1), p.args[1])
	}},
	"timestamp_ntz_to_long": {1, func(p pandasCall) plan.Expr {
		micros := op("timestampdiff", build.String("MICROSECOND"), build.Literal(types.TimestampNTZ, int64(0)), p.args[0])
		return op("div", op("-", micros, op("pmod", micros, build.Int(1e6))), build.Int(1e6))
	}},
}

func (x *resolver) pandasCall(f *pandasFunction, c *plan.Call, spec *plan.WindowSpec) (ir.Expr, error) {
	if len(c.Args) != f.arity {
		return nil, sparkerr.New("WRONG_NUM_ARGS.WITHOUT_SUGGESTION",
			"The function %s requires %d parameters but the actual number is %d.", plan.QuoteName(c.Name), f.arity, len(c.Args))
	}
	p := pandasCall{args: c.Args, spec: spec}
	if f.arity > 0 {
		inner := *x
		inner.within = withinAggregate
		first, err := inner.expr(c.Args[0])
		if err != nil {
			return nil, err
		}
		p.integral = coerce.IsIntegral(ir.TypeOf(first))
	}
	return x.expr(f.expand(p))
}

func (p pandasCall) aggregate(name string, args ...plan.Expr) plan.Expr {
	if p.spec != nil {
		return &plan.Window{Func: op(name, args...), Spec: *p.spec}
	}
	return op(name, args...)
}

// count returns, as a double, the number of rows in which no value is null.
func (p pandasCall) count(values ...plan.Expr) plan.Expr {
	return build.Cast(p.aggregate("count", values...), types.Double)
}

// corrected is a variance or covariance that divides by the count less the call's last argument, which pandas calls ddof.
func (p pandasCall) corrected(name string, values []plan.Expr) plan.Expr {
	n, ddof := p.count(values...), p.args[len(values)]
	if literal, ok := ddof.(*plan.Literal); ok && literal.Value == int32(1) {
		return p.aggregate(name+"_samp", values...)
	}
	return op("*", p.aggregate(name+"_pop", values...), op("try_divide", n, op("-", n, ddof)))
}

func (p pandasCall) product() plan.Expr {
	value, skipsNulls := p.args[0], p.args[1]
	product := op("coalesce", p.aggregate("product", value), build.Double(1))
	if p.integral {
		times := &plan.Lambda{Params: []string{"a", "b"}, Body: op("*", build.Column("a"), build.Column("b"))}
		product = op("aggregate", p.aggregate("collect_list", value), build.Literal(types.Long, int64(1)), times)
	}
	return op("when", op("or", skipsNulls, op("=", p.count(value), p.count(build.Int(1)))), product)
}

// unlessFlat is null for fewer than the least number of values, and 0 where they are all but equal.
func (p pandasCall) unlessFlat(least int32, result plan.Expr) plan.Expr {
	n := p.count(p.args[0])
	return op("when", op("<", n, build.Int(least)), build.Literal(types.Double, nil),
		op("<", op("*", p.aggregate("var_pop", p.args[0]), n), build.Double(1e-14)), build.Double(0), result)
}

// countPlus returns the number of values plus k.
func (p pandasCall) countPlus(k float64) plan.Expr {
	return op("+", p.count(p.args[0]), build.Double(k))
}

func (p pandasCall) skew() plan.Expr {
	n := p.countPlus
	return p.unlessFlat(3, op("*", p.aggregate("skewness", p.args[0]), op("/", op("sqrt", op("*", n(0), n(-1))), n(-2))))
}

func (p pandasCall) kurtosis() plan.Expr {
	n := p.countPlus
	biased := op("+", op("*", n(1), p.aggregate("kurtosis", p.args[0])), build.Double(6))
	return p.unlessFlat(4, op("/", op("*", biased, n(-1)), op("*", n(-2), n(-3))))
}
