package analyzer

import (
	"slices"

	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/sql/ir"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// maxGroupingSets bounds CUBE, whose sets double with each key.
const maxGroupingSets = 1 << 16

// grouping is an aggregation being built.
type grouping struct {
	// active says that the selection aggregates at all.
	active bool
	input  *scope
	node   ir.Aggregate
	// byHash holds node.Aggs again, of which a pivot can have thousands.
	byHash map[uint64][]ir.Def
}

func (g *grouping) rel() ir.Rel {
	g.node.Input = g.input.rel
	return &g.node
}

// uses reports whether a key involves the input column.
func (g *grouping) uses(id ir.ID) bool {
	return slices.ContainsFunc(g.node.Keys, func(key ir.Def) bool { return uses(key.Expr, map[ir.ID]bool{id: true}) })
}

// keyColumns returns the keys under their generated names, by which Spark can find those of grouping sets.
func (g *grouping) keyColumns() []*column {
	columns := make([]*column, len(g.node.Keys))
	for i, key := range g.node.Keys {
		columns[i] = &column{Ref: *key.Column}
	}
	return columns
}

func (g *grouping) keyIndex(e ir.Expr) int {
	return slices.IndexFunc(g.node.Keys, func(key ir.Def) bool { return ir.Equal(key.Expr, e) })
}

// addKey returns the index of the key e. With grouping sets a key can be null, so it is a new column.
func (g *grouping) addKey(a *analyzer, e ir.Expr, hasSets bool) (int, error) {
	if ir.Has(e, ir.HasAggregate) {
		return 0, sparkerr.New("GROUP_BY_AGGREGATE", "An aggregate function cannot be used in GROUP BY: %q.", ir.Text(e))
	}
	if err := forbid(e, notScalar, "GROUP BY"); err != nil {
		return 0, err
	}
	if i := g.keyIndex(e); i >= 0 {
		return i, nil
	}
	ref, plain := e.(*ir.Ref)
	if !plain || ref.Outer || hasSets {
		ref = a.columnFor(ir.ShortText(e), e).ref()
	}
	g.node.Keys = append(g.node.Keys, ir.Def{Column: ref, Expr: e})
	return len(g.node.Keys) - 1, nil
}

func (g *grouping) addAggregate(a *analyzer, call ir.Expr) *ir.Ref {
	if g.byHash == nil {
		g.byHash = map[uint64][]ir.Def{}
	}
	hash := ir.Hash(call)
	for _, def := range g.byHash[hash] {
		if ir.Equal(def.Expr, call) {
			return def.Column
		}
	}
	ref := a.newColumn(ir.ShortText(call), ir.TypeOf(call), call.Facts().Nullable, call.Facts().Sources).ref()
	def := ir.Def{Column: ref, Expr: call}
	g.node.Aggs, g.byHash[hash] = append(g.node.Aggs, def), append(g.byHash[hash], def)
	return ref
}

// setKeys resolves the keys and grouping sets of a clause.
func (g *grouping) setKeys(a *analyzer, clause *plan.Grouping, resolve func(plan.Expr) ([]ir.Expr, error)) error {
	g.active = true
	hasSets := slices.ContainsFunc(clause.Items, func(it plan.GroupItem) bool { return it.Kind != plan.GroupBy })
	indexes := func(exprs []plan.Expr) ([]int, error) {
		set := []int{}
		for _, e := range exprs {
			keys, err := resolve(e)
			if err != nil {
				return nil, e.Where().Blame(err)
			}
			for _, key := range keys {
				i, err := g.addKey(a, key, hasSets)
				if err != nil {
					return nil, e.Where().Blame(err)
				}
				set = append(set, i)
			}
		}
		return set, nil
	}
	if _, err := indexes(clause.Extra); err != nil {
		return err
	}
	product := [][]int{{}}
	for _, it := range clause.Items {
		parts := make([][]int, len(it.Sets))
		for i, set := range it.Sets {
			var err error
			if parts[i], err = indexes(set); err != nil {
				return err
			}
		}
		if it.Kind == plan.Cube && len(parts) > 16 {
			return tooManySets()
		}
		sets := expandSets(it.Kind, parts)
		if len(product)*len(sets) > maxGroupingSets {
			return tooManySets()
		}
		product = crossSets(product, sets)
	}
	if hasSets {
		if len(g.node.Keys) > 63 {
			return sparkerr.New("GROUPING_SIZE_LIMIT_EXCEEDED", "Grouping sets cannot have more than 63 keys.")
		}
		g.node.Sets, g.node.GroupingID = product, a.newColumn("grouping_id()", types.Long, false, 0).ref()
		for i, key := range g.node.Keys {
			leftOut := slices.ContainsFunc(product, func(set []int) bool { return !slices.Contains(set, i) })
			key.Column.Nullable = key.Column.Nullable || leftOut
		}
	}
	return nil
}

func tooManySets() error {
	return tooLarge("GROUP BY has more than %d grouping sets.", maxGroupingSets)
}

func expandSets(kind plan.GroupKind, parts [][]int) [][]int {
	var sets [][]int
	switch kind {
	case plan.GroupBy:
		return [][]int{slices.Concat(parts...)}
	case plan.Rollup:
		for n := len(parts); n >= 0; n-- {
			sets = append(sets, slices.Concat(parts[:n]...))
		}
	case plan.Cube:
		sets = [][]int{{}}
		for _, part := range parts {
			sets = crossSets(sets, [][]int{part, {}})
		}
	case plan.GroupingSets:
		return parts
	}
	return sets
}

func crossSets(left, right [][]int) [][]int {
	var sets [][]int
	for _, l := range left {
		for _, r := range right {
			set := slices.Concat(l, r)
			slices.Sort(set)
			sets = append(sets, slices.Compact(set))
		}
	}
	return sets
}

// regrouper rewrites expressions over a grouping's input into ones over its keys and aggregates.
type regrouper struct {
	builder
	*grouping
	// selecting says that the expressions are those of the select list.
	selecting bool
	// retyped holds the outputs so far, whose nullability grouping sets can change.
	retyped map[ir.ID]*ir.Ref
	// shadowing holds the aliases that stand in for an input column of the same name that is no key.
	shadowing []*column
	// shadowed says that one has. As in Spark, the casts that were made for the input's type then stay.
	shadowed bool
	// ungrouped returns the error for an input column that is neither a key nor aggregated.
	ungrouped func(*ir.Ref) error
}

func (r *regrouper) rewrite(e ir.Expr) ir.Expr {
	if _, constant := e.(*ir.Literal); !constant || r.node.Sets != nil {
		if i := r.keyIndex(e); i >= 0 {
			return r.node.Keys[i].Column
		}
	}
	switch e := e.(type) {
	case *ir.Ref:
		if !e.Outer && r.input.has(e.ID) != nil {
			// The fields of a struct have been resolved by position, so its type cannot change.
			if found := r.named(r.shadowing, e.Name); len(found) == 1 && (!coerce.IsNested(e.Type) || types.Equal(e.Type, found[0].Type)) {
				r.shadowed = true
				return found[0].ref()
			}
			return r.keep(nil, r.ungrouped(e))
		}
		if retyped := r.retyped[e.ID]; retyped != nil {
			return retyped
		}
	case *ir.Grouping:
		return r.keep(r.groupingValue(e))
	case *ir.Subquery:
		if err := r.checkSubquery(e); err != nil {
			return r.keep(nil, err)
		}
	default:
		if ir.IsAggregate(e) {
			return r.addAggregate(r.analyzer, e)
		}
		// Spark makes this a column of the input, which then has to be a key itself.
		if c, ok := e.(*ir.Call); ok && c.Bound.Func.Name == "window_time" && !ir.Has(c, ir.HasAggregate) {
			return r.keep(nil, r.ungrouped(&ir.Ref{Name: ir.ShortText(c)}))
		}
	}
	rewritten := ir.MapArgs(e, r.rewrite)
	if call, ok := rewritten.(*ir.Call); ok && rewritten != e && (r.node.Sets != nil || r.shadowed) && r.err == nil {
		return r.keep(r.rebind(call, r.shadowed))
	}
	return rewritten
}

// checkSubquery checks the input columns that a subquery uses, which only plain keys still hold.
func (r *regrouper) checkSubquery(sub *ir.Subquery) error {
	for _, ref := range sub.Correlated {
		switch grouped := r.keyIndex(ref) >= 0; {
		case r.input.has(ref.ID) == nil:
		case !grouped && !r.selecting:
			return sparkerr.New("MISSING_ATTRIBUTES.RESOLVED_ATTRIBUTE_MISSING_FROM_INPUT",
				"A subquery uses %s, which is not in GROUP BY.", plan.QuoteName(ref.Name))
		case !grouped && sub.Kind != plan.ScalarSubquery:
			return r.ungrouped(ref)
		case r.node.Sets != nil || r.selecting && sub.Kind == plan.ScalarSubquery:
			return sparkerr.New("SCALAR_SUBQUERY_IS_IN_GROUP_BY_OR_AGGREGATE_FUNCTION",
				"A subquery that uses %s is neither in GROUP BY nor in an aggregate function.", plan.QuoteName(ref.Name))
		}
	}
	return nil
}

func (r *regrouper) groupingValue(call *ir.Grouping) (ir.Expr, error) {
	keys := r.node.Keys
	if r.node.Sets == nil {
		return nil, misplacedGrouping()
	}
	if call.All {
		if len(call.Args) > 0 && !slices.EqualFunc(call.Args, keys, func(e ir.Expr, key ir.Def) bool { return ir.Equal(e, key.Expr) }) {
			return nil, sparkerr.New("GROUPING_ID_COLUMN_MISMATCH",
				"The columns of grouping_id (%s) are not the grouping columns.", ir.List(call.Args))
		}
		return r.node.GroupingID, nil
	}
	i := r.keyIndex(call.Args[0])
	if i < 0 {
		return nil, sparkerr.New("GROUPING_COLUMN_MISMATCH", "The column of grouping (%s) is not a grouping column.", ir.Text(call.Args[0]))
	}
	return r.apply("getbit", r.node.GroupingID, ir.Lit(types.Int, int32(len(keys)-1-i)))
}

func (x *resolver) groupingCall(name string, args []plan.Expr) (ir.Expr, error) {
	if name == "grouping" && len(args) != 1 {
		return nil, sparkerr.New("WRONG_NUM_ARGS.WITHOUT_SUGGESTION",
			"The function `grouping` requires 1 parameter but the actual number is %d.", len(args))
	}
	if x.group == nil && x.in.group == nil || x.clause == "GROUP BY" {
		return nil, misplacedGrouping()
	}
	inner := *x
	inner.within = withinGrouping
	resolved, err := inner.exprs(args)
	if err != nil {
		return nil, err
	}
	return ir.NewGrouping(name == "grouping_id", resolved), nil
}

func misplacedGrouping() error {
	return sparkerr.New("UNSUPPORTED_GROUPING_EXPRESSION",
		"grouping() and grouping_id() can only be used on the result of GROUPING SETS, CUBE or ROLLUP.")
}

// checkAggregate checks the arguments of an aggregate call. One in a subquery that only uses
// columns of the outer query belongs to that query.
func (x *resolver) checkAggregate(call *ir.Call) (ir.Expr, error) {
	var own, outer bool
	for _, arg := range ir.Args(call) {
		switch {
		case ir.Has(arg, ir.HasWindow):
			return nil, sparkerr.New("_LEGACY_ERROR_TEMP_1031",
				"A window function cannot be used inside an aggregate function: %q.", ir.Text(call))
		case ir.Has(arg, ir.HasAggregate):
			return nil, sparkerr.New("NESTED_AGGREGATE_FUNCTION",
				"An aggregate function cannot be used in the argument of another. Put the inner one in a subquery.")
		case ir.Has(arg, ir.Volatile):
			return nil, sparkerr.New("AGGREGATE_FUNCTION_WITH_NONDETERMINISTIC_EXPRESSION",
				"The argument of %q is not deterministic. Compute it as a column first.", ir.Text(call))
		}
		for node := range ir.Walk(arg) {
			if ref, ok := node.(*ir.Ref); ok {
				own, outer = own || !ref.Outer, outer || ref.Outer
			} else if v, ok := node.(*ir.Var); ok && slices.Contains(x.vars, v) {
				return nil, sparkerr.Unsupported("an aggregate function over the variable of a lambda function")
			}
		}
	}
	switch {
	case !outer:
		return call, nil
	case own:
		return nil, sparkerr.New("UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY.AGGREGATE_FUNCTION_MIXED_OUTER_LOCAL_REFERENCES",
			"The aggregate %q mixes columns of the subquery with columns of the outer query.", ir.Text(call))
	}
	scope := x.env.outer
	if x.group != nil {
		return nil, unsupportedSubquery("CORRELATED_REFERENCE",
			"The aggregate %q uses only columns of the outer query, so it can only be in the subquery's WHERE.", ir.Text(call))
	} else if scope.resolver.clause != havingClause {
		return nil, sparkerr.New("INVALID_WHERE_CONDITION",
			"The aggregate %q uses only columns of the outer query, so it belongs in that query's HAVING.", ir.Text(call))
	}
	var local func(ir.Expr) ir.Expr
	local = func(e ir.Expr) ir.Expr {
		if ref, ok := e.(*ir.Ref); ok {
			// The subquery reads the aggregate, and so no longer this column.
			if i := slices.IndexFunc(scope.used, func(used *ir.Ref) bool { return used.ID == ref.ID }); i >= 0 {
				scope.used = slices.Delete(scope.used, i, i+1)
			}
			return &ir.Ref{Info: ref.Info, ID: ref.ID, Name: ref.Name}
		}
		return ir.MapArgs(e, local)
	}
	result := *scope.resolver.group.addAggregate(x.analyzer, local(call))
	x.correlate(&result)
	return &ir.Ref{Info: result.Info, ID: result.ID, Name: result.Name, Outer: true}, nil
}
