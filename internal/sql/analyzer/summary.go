package analyzer

import (
	"slices"
	"strconv"
	"strings"

	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/sql/builtin"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/sql/ir"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

var defaultStatistics = []string{"count", "mean", "stddev", "min", "25%", "50%", "75%", "max"}

// summary computes every statistic in one aggregation, and then makes a row of each.
func (x *resolver) summary(r *plan.Summary) (*scope, error) {
	targets, err := x.subset(r.Columns)
	if err != nil {
		return nil, err
	}
	targets = slices.DeleteFunc(targets, func(it item) bool {
		return !coerce.IsNumeric(ir.TypeOf(it.expr)) && ir.TypeOf(it.expr) != types.String
	})
	names := []string{"summary"}
	for _, it := range targets {
		names = append(names, it.name())
	}
	statistics := r.Statistics
	if len(statistics) == 0 {
		statistics = defaultStatistics
	}
	b, rows := builder{analyzer: x.analyzer}, make([]ir.Expr, len(statistics))
	for i, statistic := range statistics {
		cells := []ir.Expr{ir.Lit(types.String, statistic)}
		for _, it := range targets {
			cells = append(cells, b.cast(b.statistic(strings.ToLower(statistic), it.expr), types.String))
		}
		rows[i] = b.pack(names, cells)
	}
	s := x.newSelection()
	s.group.active = true
	if err := s.add(item{expr: b.call("inline", b.call("array", rows...))}); err != nil || b.err != nil {
		return nil, firstError(b.err, err)
	}
	result, err := s.build()
	if err != nil {
		return nil, err
	}
	return &scope{rel: result.rel, columns: mapColumns(result.columns, nullable)}, nil
}

func (b *builder) statistic(name string, column ir.Expr) ir.Expr {
	number := column
	if ir.TypeOf(column) == types.String {
		number = b.keep(b.bind(&builtin.Call{Name: "try_cast", Target: types.Double}, []operand{{expr: column}}, ir.Call{}))
	}
	switch name {
	case "count", "min", "max", "approx_count_distinct":
		return b.call(name, column)
	case "mean", "stddev":
		return b.call(name, number)
	case "count_distinct":
		return b.keep(b.bind(&builtin.Call{Name: "count", Distinct: true}, []operand{{expr: column}}, ir.Call{}))
	}
	digits, isPercent := strings.CutSuffix(name, "%")
	percent, err := strconv.ParseFloat(digits, 64)
	if !isPercent || err != nil {
		return b.keep(nil,
			sparkerr.New("UNRECOGNIZED_STATISTIC", "%q is not a statistic. Use count, count_distinct, approx_count_distinct, "+
				"mean, stddev, min, max or a percentile such as 75%%.", name))
	}
	return b.call("percentile_approx", number, ir.Lit(types.Double, percent/100))
}
