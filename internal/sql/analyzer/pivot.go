package analyzer

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/plan/build"
	"github.com/iskra-data/iskra/internal/sql/builtin"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/sql/ir"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// maxPivotValues is Spark's limit on the values that a pivot finds by itself.
const maxPivotValues = 10_000

func (x *resolver) allItems(exprs []plan.Expr) ([]item, error) {
	var all []item
	for _, e := range exprs {
		items, err := x.items(e)
		if err != nil {
			return nil, err
		}
		all = append(all, items...)
	}
	return all, nil
}

// pivot is a resolved PIVOT clause.
type pivot struct {
	column       ir.Expr
	aggs, values []item
}

func (x *resolver) resolvePivot(column plan.Expr, aggs, values []plan.Expr) (p pivot, err error) {
	if p.column, err = x.expr(column); err != nil {
		return p, err
	}
	if !coerce.IsOrderable(ir.TypeOf(p.column)) {
		return p, sparkerr.New("INCOMPARABLE_PIVOT_COLUMN", "The values of the pivot column %q cannot be compared.", ir.Text(p.column))
	}
	if p.aggs, err = x.allItems(aggs); err != nil {
		return p, err
	}
	p.values, err = x.allItems(values)
	return p, err
}

func (x *resolver) sqlPivot(r *plan.Pivot) (*scope, error) {
	p, err := x.resolvePivot(r.Column, r.Aggs, r.Values)
	if err != nil {
		return nil, err
	}
	s := x.newSelection()
	s.group.active = true
	for _, it := range columnItems(x.in.columns) {
		id := map[ir.ID]bool{it.expr.(*ir.Ref).ID: true}
		if uses(p.column, id) || slices.ContainsFunc(p.aggs, func(agg item) bool { return uses(agg.expr, id) }) {
			continue
		}
		if _, err := s.group.addKey(x.analyzer, it.expr, false); err != nil {
			return nil, err
		}
		if err := s.add(it); err != nil {
			return nil, err
		}
	}
	if err := s.addPivot(p); err != nil {
		return nil, err
	}
	return s.build()
}

func (s *selection) framePivot(r *plan.Aggregate) error {
	if r.Kind != plan.GroupBy {
		return sparkerr.New("UNSUPPORTED_FEATURE.PIVOT_AFTER_GROUP_BY", "A pivot can only follow GroupBy.")
	}
	p, err := s.resolvePivot(r.Pivot, r.Aggs, r.PivotValues)
	if err == nil && r.PivotValues == nil {
		p.values, err = plan.Once(s.ctx, &r.Pinned, func() ([]item, error) { return s.distinctValues(r, p.column) })
	}
	if err != nil {
		return err
	}
	return s.addPivot(p)
}

func (s *selection) distinctValues(r *plan.Aggregate, column ir.Expr) ([]item, error) {
	distinct := &plan.Deduplicate{Unary: build.Over(build.Project(r.Input, r.Pivot))}
	rows, err := s.rowsOf(build.Limit(build.Sort(distinct, build.Ascending(build.Int(1))), maxPivotValues+1))
	var values []item
	for _, row := range rows {
		values = append(values, item{expr: ir.Lit(ir.TypeOf(column), row[0])})
	}
	if err == nil && len(values) > maxPivotValues {
		err = tooLarge("The pivot column %q has more than %d distinct values. List the ones that you want.",
			ir.Text(column), maxPivotValues)
	}
	return values, err
}

func (s *selection) addPivot(p pivot) error {
	b, t := builder{analyzer: s.analyzer}, ir.TypeOf(p.column)
	// Spark aggregates in two steps where every result is a plain number, so that a value with
	// no rows gives null. Otherwise count gives 0 there, and collect_list an empty array.
	twoStep := !slices.ContainsFunc(p.aggs, func(agg item) bool {
		return !coerce.IsNumeric(ir.TypeOf(agg.expr)) && ir.TypeOf(agg.expr) != types.Boolean
	})
	for _, value := range p.values {
		if ir.Has(value.expr, ir.Varies) {
			return sparkerr.New("NON_LITERAL_PIVOT_VALUES", "The pivot value %q is not a constant.", ir.Text(value.expr))
		}
		cast, err := s.implicitCast(value.expr, t)
		if err != nil {
			return sparkerr.New("PIVOT_VALUE_DATA_TYPE_MISMATCH", "The pivot value %q is %s, and the pivot column is %s.",
				ir.Text(value.expr), builtin.Quoted(ir.TypeOf(value.expr)), builtin.Quoted(t))
		}
		name, err := s.pivotName(value)
		if err != nil {
			return err
		}
		constant, err := s.fold(cast)
		if err != nil {
			return err
		}
		matches := b.call("<=>", p.column, ir.Lit(t, constant))
		if twoStep && neverFound(constant) {
			matches = ir.Lit(types.Boolean, false)
		}
		for _, agg := range p.aggs {
			out := item{expr: b.restrict(agg.expr, matches, !twoStep), names: []string{name}, origin: agg.origin}
			if nullOnNoRows := ir.IsAggregate(agg.expr) && agg.expr.Facts().Nullable; twoStep && !nullOnNoRows {
				rows := b.restrict(b.call("count", ir.Lit(types.Int, int32(1))), matches, false)
				out.expr = b.call("when", b.call(">", rows, ir.Lit(types.Long, int64(0))), out.expr)
			}
			if len(p.aggs) > 1 {
				out.names[0] += "_" + agg.name()
			}
			if err := firstError(b.err, s.add(out)); err != nil {
				return err
			}
		}
	}
	return nil
}

// neverFound reports whether the second step of Spark's pivot misses a value. It looks values up
// with the JVM's equality, by which no NaN or array of bytes equals another.
func neverFound(value any) bool {
	switch value := value.(type) {
	case float32:
		return math.IsNaN(float64(value))
	case float64:
		return math.IsNaN(value)
	case []byte:
		return true
	}
	return false
}

func (a *analyzer) pivotName(value item) (string, error) {
	if value.aliased {
		return value.name(), nil
	}
	text, err := a.foldedCast(value.expr, types.String)
	if err != nil || text.Value == nil {
		return "null", err
	}
	return text.Value.(string), nil
}

// restrict makes each aggregate in e see only the rows that meet the condition. With skipNulls,
// first and last ignore nulls: Spark hides the other rows from them as nulls, and so loses the true ones too.
func (b *builder) restrict(e, condition ir.Expr, skipNulls bool) ir.Expr {
	if ref, ok := e.(*ir.Ref); ok {
		return b.keep(nil, sparkerr.New("_LEGACY_ERROR_TEMP_1006",
			"A pivot needs aggregate functions, but %s is outside of one.", plan.QuoteName(ref.Name)))
	}
	if !ir.IsAggregate(e) {
		return ir.MapArgs(e, func(arg ir.Expr) ir.Expr { return b.restrict(arg, condition, skipNulls) })
	}
	call := *e.(*ir.Call)
	if call.Filter != nil {
		condition = b.call("and", condition, call.Filter)
	}
	call.Filter = condition
	if skipNulls && call.Bound.Func.Has(builtin.TakesIgnoreNulls) {
		bound := *call.Bound
		bound.IgnoreNulls, call.Bound = true, &bound
	}
	return ir.NewCall(call)
}

func (x *resolver) unpivot(r *plan.Unpivot) (*scope, error) {
	ids, names, rows, err := x.unpivotColumns(r)
	if err != nil {
		return nil, err
	}
	b, fields := builder{analyzer: x.analyzer}, append([]string{r.NameColumn}, r.ValueColumns...)
	for j := range r.ValueColumns {
		var t types.Type = types.Void
		for _, row := range rows {
			t = coerce.WiderWithoutStrings(t, ir.TypeOf(row[j]), x.conf.ANSI)
			if t == nil {
				return nil, sparkerr.New("UNPIVOT_VALUE_DATA_TYPE_MISMATCH", "The columns to unpivot have no common type: %q is %s.",
					ir.Text(row[j]), builtin.Quoted(ir.TypeOf(row[j])))
			}
		}
		for _, row := range rows {
			row[j] = b.cast(row[j], t)
		}
	}
	structs := make([]ir.Expr, len(rows))
	for i, row := range rows {
		structs[i] = b.pack(fields, append([]ir.Expr{ir.Lit(types.String, names[i])}, row...))
	}
	s := x.newSelection()
	for _, it := range append(ids, item{expr: b.call("inline", b.call("array", structs...))}) {
		if err := firstError(b.err, s.add(it)); err != nil {
			return nil, err
		}
	}
	result, err := s.build()
	if err != nil || !r.ExcludeNulls {
		return result, err
	}
	values := exprs(result.columns[len(result.columns)-len(r.ValueColumns):])
	for i, value := range values {
		// Spark filters by name.
		if _, err := x.find(result.columns, r.ValueColumns[i:i+1]); err != nil {
			return nil, err
		}
		values[i] = b.call("isnull", value)
	}
	result.rel = &ir.Filter{Input: result.rel, Condition: b.call("not", b.all(values))}
	return result, b.err
}

// unpivotColumns returns the columns to keep, and the name and values of each row to make.
func (x *resolver) unpivotColumns(r *plan.Unpivot) (ids []item, names []string, rows [][]ir.Expr, err error) {
	if ids, err = x.allItems(r.IDs); err != nil {
		return nil, nil, nil, err
	}
	if r.Groups == nil {
		if err := checkPlain(ids); err != nil {
			return nil, nil, nil, err
		}
	}
	used := slices.Clone(ids)
	for _, group := range r.Groups {
		items, err := x.allItems(group.Columns)
		if err == nil && r.AllOtherIDs {
			err = checkPlain(items)
		}
		if err != nil {
			return nil, nil, nil, err
		}
		// A lone * stands for as many groups as it has columns.
		if len(items) != len(r.ValueColumns) && (len(group.Columns) > 1 || len(r.ValueColumns) > 1) {
			return nil, nil, nil, sparkerr.New("UNPIVOT_VALUE_SIZE_MISMATCH",
				"Each group of columns to unpivot must have %d.", len(r.ValueColumns))
		}
		for members := range slices.Chunk(items, len(r.ValueColumns)) {
			parts, row := make([]string, len(members)), make([]ir.Expr, len(members))
			for i, it := range members {
				parts[i], row[i] = it.name(), it.expr
			}
			names, rows = append(names, cmp.Or(group.Name, strings.Join(parts, "_"))), append(rows, row)
		}
		used = append(used, items...)
	}
	for _, it := range columnItems(x.in.columns) {
		switch {
		case slices.ContainsFunc(used, func(other item) bool { return ir.Equal(other.expr, it.expr) }):
		case r.AllOtherIDs:
			ids = append(ids, it)
		case r.Groups == nil:
			names, rows = append(names, it.name()), append(rows, []ir.Expr{it.expr})
		}
	}
	if len(rows) == 0 {
		return nil, nil, nil, sparkerr.New("UNPIVOT_REQUIRES_VALUE_COLUMNS", "There is no column to unpivot.")
	}
	return ids, names, rows, nil
}

// checkPlain checks one of an unpivot's lists, from which the other is to be inferred.
func checkPlain(items []item) error {
	for _, it := range items {
		if _, plain := it.expr.(*ir.Ref); !plain || it.aliased {
			return sparkerr.New("UNPIVOT_REQUIRES_ATTRIBUTES", "UNPIVOT takes only columns here, and %q is none.", it.name())
		}
	}
	return nil
}
