package analyzer

import (
	"fmt"
	"slices"
	"strings"

	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/sql/builtin"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/sql/ir"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

func (x *resolver) window(w *plan.Window) (ir.Expr, error) {
	inner, fn, err := x.parse(w.Func)
	if err != nil {
		return nil, err
	}
	call, ok := fn.(*plan.Call)
	udf, isUDF := fn.(*plan.UDF)
	if !ok && (!isUDF || !udf.Func.Aggregate) {
		if _, err := inner.expr(fn); err != nil {
			return nil, err
		}
		return nil, sparkerr.New("UNSUPPORTED_EXPR_FOR_WINDOW", "Only an aggregate or window function can have an OVER clause.")
	}
	spec := w.Spec
	for hops := 0; spec.Name != ""; hops++ {
		i := slices.IndexFunc(x.windows, func(named plan.NamedWindow) bool { return named.Name == spec.Name })
		if i < 0 || hops > len(x.windows) {
			return nil, sparkerr.New("MISSING_WINDOW_SPECIFICATION",
				"The window %s is not defined in the WINDOW clause.", plan.QuoteName(spec.Name))
		}
		spec = x.windows[i].Spec
	}
	if isUDF {
		return inner.aggregateUDF(udf.Func, plan.Call{Origin: udf.Origin, Args: udf.Args}, &spec)
	}
	return inner.call(call, &spec)
}

func (x *resolver) over(spec *plan.WindowSpec, f *builtin.Func, operands []operand) (*ir.Over, error) {
	partitionBy, err := x.exprs(spec.PartitionBy)
	if err != nil {
		return nil, err
	}
	for _, key := range partitionBy {
		if t := ir.TypeOf(key); !coerce.IsOrderable(t) {
			return nil, sparkerr.New("EXPRESSION_TYPE_IS_NOT_ORDERABLE",
				"A window cannot be partitioned by %q, since the type %s has no order.", ir.Text(key), builtin.Quoted(t))
		}
	}
	over := &ir.Over{PartitionBy: partitionBy}
	if over.OrderBy, err = x.orders(spec.OrderBy); err != nil {
		return nil, err
	}
	var clauses []string
	if len(partitionBy) > 0 {
		clauses = append(clauses, "PARTITION BY "+ir.List(partitionBy))
	}
	for i, o := range over.OrderBy {
		if i == 0 {
			clauses = append(clauses, "ORDER BY "+o.String())
		} else {
			clauses[len(clauses)-1] += ", " + o.String()
		}
	}
	if f.Kind == builtin.Window && len(over.OrderBy) == 0 {
		return nil, sparkerr.New("_LEGACY_ERROR_TEMP_1037",
			"The window function %s requires its window to have an ORDER BY.", plan.QuoteName(f.Name))
	}
	frame, err := x.frame(spec.Frame, over)
	if err != nil {
		return nil, err
	}
	if f.Has(builtin.Frameless) {
		own := x.ownFrame(f, operands)
		if spec.Frame != nil && (f.Name == "lead" || f.Name == "lag") && frame != own {
			return nil, sparkerr.New("_LEGACY_ERROR_TEMP_1035", "The window function %s cannot have a frame.", plan.QuoteName(f.Name))
		} else if spec.Frame != nil && frame != own {
			return nil, sparkerr.New("WINDOW_FUNCTION_AND_FRAME_MISMATCH",
				"The window function %s cannot have the frame %s.", plan.QuoteName(f.Name), frame)
		}
		frame, over.Frame = own, nil
	}
	over.Text = strings.Join(append(clauses, frame), " ")
	return over, nil
}

// ownFrame returns the frame that Spark shows for a function that has its own.
func (x *resolver) ownFrame(f *builtin.Func, operands []operand) string {
	switch f.Name {
	case "cume_dist":
		return "RANGE BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW"
	case "lead", "lag":
		offset := "1"
		if len(operands) > 1 && operands[1].expr != nil {
			offset = ir.Text(operands[1].expr)
		}
		if negative, ok := strings.CutPrefix(offset, "-"); f.Name == "lag" && ok {
			offset = negative
		} else if f.Name == "lag" && offset != "0" {
			offset = "-" + offset
		}
		return fmt.Sprintf("ROWS BETWEEN %s FOLLOWING AND %s FOLLOWING", offset, offset)
	}
	return "ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW"
}

func frameMismatch(sub sparkerr.Condition, format string, args ...any) error {
	return sparkerr.New("DATATYPE_MISMATCH."+sub, "Cannot resolve the window frame: "+format, args...)
}

// frame sets over.Frame, and returns it as it shows in a column's name.
func (x *resolver) frame(frame *plan.Frame, over *ir.Over) (string, error) {
	if frame == nil {
		frame = &plan.Frame{Upper: plan.Bound{Kind: plan.UnboundedFollowing}}
		if len(over.OrderBy) > 0 {
			frame = &plan.Frame{Range: true, Upper: plan.Bound{Kind: plan.CurrentRow}}
		}
	}
	unbounded := frame.Lower.Kind == plan.UnboundedPreceding && frame.Upper.Kind == plan.UnboundedFollowing
	switch {
	case frame.Lower.Kind == plan.UnboundedFollowing || frame.Upper.Kind == plan.UnboundedPreceding:
		return "", frameMismatch("SPECIFIED_WINDOW_FRAME_INVALID_BOUND", "its bounds are in the wrong order.")
	case frame.Range && len(over.OrderBy) == 0 && !unbounded:
		return "", frameMismatch("RANGE_FRAME_WITHOUT_ORDER", "RANGE needs an ORDER BY.")
	}
	lower, lowerText, err := x.bound(frame.Lower, frame.Range, over.OrderBy)
	if err != nil {
		return "", err
	}
	upper, upperText, err := x.bound(frame.Upper, frame.Range, over.OrderBy)
	if err != nil {
		return "", err
	}
	if lower.Offset != nil && upper.Offset != nil {
		if err := x.checkBounds(lower, upper); err != nil {
			return "", err
		}
	}
	if frame.Range {
		if err := firstError(x.inZone(&lower, over), x.inZone(&upper, over)); err != nil {
			return "", err
		}
	}
	// Spark allows these frames, which are empty. DuckDB does only if both ends are offsets.
	if lower.Kind == plan.Following && upper.Kind == plan.CurrentRow {
		upper, err = x.noOffset(lower)
	} else if lower.Kind == plan.CurrentRow && upper.Kind == plan.Preceding {
		lower, err = x.noOffset(upper)
	}
	if err != nil {
		return "", err
	}
	over.Frame = &ir.Frame{Range: frame.Range && !unbounded, Lower: lower, Upper: upper}
	unit := "ROWS"
	if frame.Range {
		unit = "RANGE"
	}
	return unit + " BETWEEN " + lowerText + " AND " + upperText, nil
}

// noOffset returns the current row, as a bound of the same kind and type as other.
func (x *resolver) noOffset(other ir.Bound) (ir.Bound, error) {
	other.Micros = nil
	difference, err := x.apply("-", other.Offset, other.Offset)
	if err == nil {
		other.Offset, err = x.foldedCast(difference, other.Offset.Type)
	}
	return other, err
}

func (x *resolver) checkBounds(lower, upper ir.Bound) error {
	if !types.Equal(lower.Offset.Type, upper.Offset.Type) {
		return frameMismatch("SPECIFIED_WINDOW_FRAME_DIFF_TYPES", "its bounds have different types.")
	}
	if lower.Offset.Type == types.CalendarInterval || lower.Kind < upper.Kind {
		return nil
	}
	b := builder{analyzer: x.analyzer}
	signed := func(bound ir.Bound) ir.Expr {
		if bound.Kind == plan.Preceding {
			return b.call("negative", bound.Offset)
		}
		return bound.Offset
	}
	reversed := b.call(">", signed(lower), signed(upper))
	if b.err != nil {
		return b.err
	}
	value, err := x.fold(reversed)
	if value == true {
		return frameMismatch("SPECIFIED_WINDOW_FRAME_WRONG_COMPARISON", "its lower bound is past its upper bound.")
	}
	return err
}

var boundTexts = map[plan.BoundKind]string{
	plan.UnboundedPreceding: "UNBOUNDED PRECEDING", plan.CurrentRow: "CURRENT ROW", plan.UnboundedFollowing: "UNBOUNDED FOLLOWING",
}

func (x *resolver) bound(bound plan.Bound, isRange bool, orderBy []ir.Order) (ir.Bound, string, error) {
	if bound.Offset == nil {
		return ir.Bound{Kind: bound.Kind}, boundTexts[bound.Kind], nil
	}
	offset, err := x.expr(bound.Offset)
	if err != nil {
		return ir.Bound{}, "", err
	}
	if ir.Has(offset, ir.Varies) {
		return ir.Bound{}, "", frameMismatch("SPECIFIED_WINDOW_FRAME_WITHOUT_FOLDABLE", "the bound %q is not a constant.", ir.Text(offset))
	}
	given := ir.TypeOf(offset)
	if given == types.Long && bound.Offset.Where().SQL == "" {
		given = types.Int // a Go int is a bigint
	}
	t, err := x.offsetType(given, isRange, orderBy)
	if err != nil {
		return ir.Bound{}, "", err
	}
	text := ir.Text(offset) + " FOLLOWING"
	switch {
	case bound.Kind == plan.Following:
	case bound.Offset.Where().SQL == "":
		text = "-" + text
	case isRange && t != ir.TypeOf(offset):
		text = "(- " + ir.Text(offset) + ") FOLLOWING"
	default:
		text = ir.Text(offset) + " PRECEDING"
	}
	resolved, err := x.normalBound(bound.Kind, offset, t)
	return resolved, text, err
}

// normalBound folds an offset, and turns a negative one round.
func (x *resolver) normalBound(kind plan.BoundKind, offset ir.Expr, t types.Type) (ir.Bound, error) {
	value, err := x.foldedCast(offset, t)
	if err != nil {
		return ir.Bound{}, err
	}
	if value.Value == nil {
		return ir.Bound{}, sparkerr.Unsupported("a null bound in a window frame")
	}
	if text := ir.Text(value); strings.HasPrefix(text, "-") || strings.HasPrefix(text, "INTERVAL '-") {
		negated, err := x.apply("negative", value)
		if err == nil {
			value, err = x.foldedCast(negated, t)
		}
		return ir.Bound{Kind: plan.Preceding + plan.Following - kind, Offset: value}, err
	}
	return ir.Bound{Kind: kind, Offset: value}, nil
}

// offsetType returns the type that a frame's offset is cast to.
func (x *resolver) offsetType(t types.Type, isRange bool, orderBy []ir.Order) (types.Type, error) {
	if !isRange {
		if t != types.Int {
			return nil, frameMismatch("SPECIFIED_WINDOW_FRAME_UNACCEPTED_TYPE", "a bound of ROWS is %s, not an int.", builtin.Quoted(t))
		}
		return types.Long, nil
	}
	if len(orderBy) > 1 {
		return nil, frameMismatch("RANGE_FRAME_MULTI_ORDER", "RANGE with an offset needs exactly one ORDER BY key.")
	}
	key := ir.TypeOf(orderBy[0].Expr)
	days, isDayTime := t.(types.DayTimeInterval)
	switch {
	case coerce.IsNumeric(key) && (coerce.IsNumeric(t) || t == types.String || coerce.IsANSIInterval(t)),
		coerce.IsANSIInterval(key) && coerce.Tightest(key, t, true) != nil:
		return key, nil
	case key == types.Date && (t == types.Int || coerce.Is[types.YearMonthInterval](t) || isDayTime && days.End == types.Day),
		coerce.IsTimestamp(key) && (coerce.IsANSIInterval(t) || t == types.CalendarInterval):
		return t, nil
	case coerce.IsNumeric(key) || coerce.IsDatetime(key) || coerce.IsANSIInterval(key):
		return nil, frameMismatch("RANGE_FRAME_INVALID_TYPE",
			"an offset of type %s does not fit an ORDER BY key of type %s.", builtin.Quoted(t), builtin.Quoted(key))
	}
	return nil, frameMismatch("SPECIFIED_WINDOW_FRAME_UNACCEPTED_TYPE",
		"RANGE with an offset cannot have an ORDER BY key of type %s.", builtin.Quoted(key))
}

// windowSet gathers the window calls of a select list. One that uses another goes in a later layer.
type windowSet struct {
	*analyzer
	layers [][]ir.Def
	layer  map[ir.ID]int
}

// extract returns e with each window call replaced by its column.
func (w *windowSet) extract(e ir.Expr) ir.Expr {
	if !ir.Has(e, ir.HasWindow) {
		return e
	}
	over := wholePartitionOf(e)
	e = ir.MapArgs(e, w.extract)
	if over != nil {
		return w.extract(w.oncePerPartition(e, over))
	}
	call, ok := e.(*ir.Call)
	if !ok || call.Over == nil {
		return e
	}
	layer := 0
	for node := range ir.Walk(call) {
		if ref, ok := node.(*ir.Ref); ok {
			layer = max(layer, w.layer[ref.ID])
		}
	}
	if layer == len(w.layers) {
		w.layers = append(w.layers, nil)
	}
	if w.layer == nil {
		w.layer = map[ir.ID]int{}
	}
	ref := w.newColumn(ir.ShortText(call), call.Type, call.Nullable, call.Sources).ref()
	w.layers[layer], w.layer[ref.ID] = append(w.layers[layer], ir.Def{Column: ref, Expr: call}), layer+1
	return ref
}

func (w *windowSet) on(rel ir.Rel) ir.Rel {
	for _, defs := range w.layers {
		rel = &ir.Window{Input: rel, Defs: defs}
	}
	return rel
}
