// Package optimizer makes a typed tree cheaper to run, by named rules that run once each, in a fixed order.
//
// No rule changes a query's result, so any of them can be turned off. Whatever DuckDB's optimizer
// does is left to it. The tree is changed in place, since each action analyzes its own.
//
// To add a rule, write it in a file of its name, add it to rules, and show in testdata/NAME.txt
// where it fires and where it must not.
package optimizer

import (
	"context"
	"slices"
	"strings"

	"github.com/iskra-data/iskra/internal/sql/ir"
	"github.com/iskra-data/iskra/sparkerr"
)

// rules lists every rule, in the order in which they run.
var rules = []rule{
	{name: "flatten_unions", rewrite: flattenUnions, topDown: true},
	{name: "merge_scans", rewrite: mergeScans},
	{name: "fuse_aggregates", rewrite: fuseAggregates, survey: findTotals},
	{name: "fold_join_into_window", rewrite: foldJoinIntoWindow},
	{name: "copy_shared_scans", rewrite: copySharedScans, inNested: true, seesUses: true},
	{name: "read_struct_fields", rewrite: readStructFields, inNested: true},
	{name: "pivot_in_two_steps", rewrite: pivotInTwoSteps},
	{name: "group_by_filters", rewrite: groupByFilters},
	{name: "aggregate_below_join", rewrite: aggregateBelowJoin},
	{name: "pack_string_keys", rewrite: packStringKeys},
	{name: "group_by_distinct", rewrite: groupByDistinct},
	{name: "parse_json_once", rewrite: parseJSONOnce, topDown: true},
	{name: "store_filter_results", rewrite: storeFilterResults},
	{name: "push_filters_into_scans", rewrite: pushFiltersIntoScans, topDown: true, inNested: true},
	{name: "push_limit_into_scan", rewrite: pushLimitIntoScan, inNested: true},
	{name: "narrow_window_keys", rewrite: narrowWindowKeys},
	{name: "keep_top_rows", rewrite: keepTopRows},
	{name: "stage_join_chains", rewrite: stageJoinChains},
	{name: "index_groups", rewrite: indexGroups},
	{name: "narrow_decimals", rewrite: narrowDecimals, inNested: true},
	{name: "share_subexpressions", rewrite: shareSubexpressions, topDown: true, inNested: true, enterShared: mergeAlwaysRead},
	{name: "batch_python_calls", rewrite: batchPythonCalls, topDown: true},
}

type rule struct {
	name string
	// rewrite is called for each relation. It returns nil if it changed nothing, and otherwise
	// what is to stand in rel's place, which may be rel itself.
	rewrite func(o *optimizer, rel ir.Rel) ir.Rel
	// survey, if set, sees each relation before rewrite sees any.
	survey func(o *optimizer, rel ir.Rel)
	// topDown has a relation come before its inputs, and a shared subplan after all its uses.
	topDown bool
	// inNested lets the rule into correlated subqueries and recursive CTEs, whose shape must stay as it is.
	inNested bool
	// seesUses has rewrite called for each use of a shared subplan too, which it may replace only with another.
	seesUses bool
	// enterShared, if set, is called between the last use of a shared subplan and its body, in a top-down pass.
	enterShared func(o *optimizer, shared *ir.Shared)
}

// Options is what the optimizer needs from the engine.
type Options struct {
	// Excluded names the rules to turn off, with commas between them. * stands for all.
	Excluded string
	// CallsGo reports whether DuckDB has to call back into Go to evaluate e.
	CallsGo func(e ir.Expr) bool
}

// optimizer is the state of one rule's pass over a query.
type optimizer struct {
	Options
	rule
	walker
	ctx   context.Context
	query *ir.Query
	// properties does not notice what the pass changes in a relation after it has been asked about that.
	properties ir.Deriver
	sizes      *ir.Sizes
	// shares says that the pass has added a shared subplan.
	shares bool

	// conditions is what push_filters_into_scans has handed down to each relation.
	conditions map[ir.Rel][]condition
	// For fuse_aggregates, fusions has that of each total, and fusionsOf those that start with each kind of leaf.
	fusions   map[*ir.Aggregate]*fusion
	fusionsOf map[any][]*fusion
	// For share_subexpressions, alwaysRead has the columns that are read on every row.
	alwaysRead map[ir.ID]bool
	// projections has the steps that a rule has taken together with one above them.
	projections map[*ir.Extend]bool
}

// Apply rewrites q, and lists in q.Rules the rules that changed it.
func Apply(ctx context.Context, q *ir.Query, options Options) error {
	excluded, sizes := splitNames(options.Excluded), ir.NewSizes(ctx)
	for _, r := range rules {
		if slices.Contains(excluded, r.name) || slices.Contains(excluded, "*") {
			continue
		}
		o := &optimizer{Options: options, rule: r, ctx: ctx, query: q, sizes: sizes,
			conditions: map[ir.Rel][]condition{}, alwaysRead: map[ir.ID]bool{}, projections: map[*ir.Extend]bool{},
			fusions: map[*ir.Aggregate]*fusion{}, fusionsOf: map[any][]*fusion{}}
		o.markColumns(q.Columns)
		if r.survey != nil {
			o.rewrite = func(o *optimizer, rel ir.Rel) ir.Rel {
				r.survey(o, rel)
				return nil
			}
			o.run()
			o.rewrite = r.rewrite
		}
		if o.run() {
			q.Rules = append(q.Rules, r.name)
		}
	}
	return context.Cause(ctx)
}

// Names returns the names of the rules.
func Names() (names []string) {
	for _, r := range rules {
		names = append(names, r.name)
	}
	return names
}

// CheckExcluded refuses a value of [Options.Excluded] that names no rule.
func CheckExcluded(list string) error {
	for _, name := range splitNames(list) {
		if name != "*" && !slices.Contains(Names(), name) {
			return sparkerr.New("INVALID_CONF_VALUE.OUT_OF_RANGE_OF_OPTIONS",
				"The optimizer has no rule %q. Its rules are %s.", name, strings.Join(Names(), ", "))
		}
	}
	return nil
}

func splitNames(list string) []string { return strings.Fields(strings.ReplaceAll(list, ",", " ")) }
