package lower

import (
	"fmt"
	"iter"
	"slices"

	"github.com/iskra-data/iskra/internal/sql/ducksql"
)

// block is a relation whose last SELECT is still open.
type block struct {
	from    ducksql.From // nil for one empty row
	columns []ducksql.Column
	// where uses only from's columns, and applies before the definitions.
	where []ducksql.Expr
	defs  []def
	// sorted is from's SELECT, if that ends in an ORDER BY to which a LIMIT can be added.
	sorted *ducksql.Select
	// depth counts the SELECTs nested in from.
	depth int
	// isOriginal is the condition in where that drops the repeated rows, if from has been cut into small batches.
	isOriginal ducksql.Expr
}

type def struct {
	column ducksql.Column
	expr   ducksql.Expr
}

// DuckDB's time to plan grows faster than the depth of an expression or of nested SELECTs,
// and with the number of columns that pass through each level.
const (
	maxInlineDepth = 40
	maxLevels      = 64
	levelsPerStage = 20
	maxBlockDepth  = 150
)

// items returns the block's columns that are needed, as a select list.
func (b *block) items(need idSet) []ducksql.Item {
	var items []ducksql.Item
	for _, c := range b.columns {
		if need.has(c) {
			items = append(items, item(c))
		}
	}
	for _, d := range b.defs {
		if need.has(d.column) {
			items = append(items, item(d.column))
		}
	}
	return items
}

func item(c ducksql.Column) ducksql.Item { return ducksql.Item{Expr: c, As: c} }

// derived returns the block that reads q, whose select list is items.
func (l *lowerer) derived(q ducksql.Query, items []ducksql.Item, depth int) *block {
	if s, ok := q.(*ducksql.Select); ok {
		l.program.projections = append(l.program.projections, s)
	}
	b := &block{from: &ducksql.Derived{Query: q}, depth: depth + 1}
	for _, it := range items {
		b.columns = append(b.columns, it.As.(ducksql.Column))
	}
	if b.depth > maxBlockDepth && l.nested == 0 {
		b.from, b.depth = l.stage(q), 0
	}
	return b
}

func (l *lowerer) stage(q ducksql.Query) *ducksql.Table {
	l.tables++
	table := &ducksql.Table{Name: fmt.Sprintf("stage%d", l.tables)}
	l.program.Stages, l.program.Ordered = append(l.program.Stages, Stage{Table: table, Query: q}), true
	return table
}

// close ends b's SELECT with the given list, and returns the block that reads it.
// finish, if not nil, adds the clauses that use the pinned columns.
func (l *lowerer) close(b *block, items []ducksql.Item, pinned []ducksql.Expr, finish func(*ducksql.Select)) *block {
	s := l.selectFrom(b, items, pinned...)
	if finish != nil {
		finish(s)
	}
	return l.derived(s, s.Items, b.depth)
}

// flat returns b as a plain FROM clause.
func (l *lowerer) flat(b *block, need idSet) *block {
	if b.from != nil && b.where == nil && b.defs == nil {
		return b
	}
	return l.close(b, b.items(need), nil, nil)
}

// columnsIn yields each use of a column in e, with whether that use must stay a column:
// a lambda would evaluate its definition many times, and a subquery cannot see it.
func (l *lowerer) columnsIn(e ducksql.Expr) iter.Seq2[ducksql.Column, bool] {
	return func(yield func(ducksql.Column, bool) bool) {
		for node, inLambda := range ducksql.Walk(e) {
			switch node := node.(type) {
			case ducksql.Column:
				if !yield(node, inLambda) {
					return
				}
			case *ducksql.Subquery:
				for _, c := range l.correlated[node] {
					if !yield(c, true) {
						return
					}
				}
			}
		}
	}
}

// selectFrom returns the SELECT of items from b, in which the pinned columns can be named.
// It evaluates each definition once: one that is used once is written in place, and the others
// go in nested SELECTs.
func (l *lowerer) selectFrom(b *block, items []ducksql.Item, pinned ...ducksql.Expr) *ducksql.Select {
	if b.defs != nil {
		l.cut(b, l.program.BatchRows)
	}
	for i, d := range b.defs {
		if l.callsUsers && callsOnce(d.expr) {
			b.defs[i].expr = neverCopied(d.expr)
		}
	}
	defs, items := l.inline(b.defs, items, pinned)
	levels := l.levels(defs)
	outputs := slices.Clone(pinned)
	for _, it := range items {
		outputs = append(outputs, it.Expr)
	}
	if len(levels) > maxLevels && l.nested == 0 {
		b.depth = 0
		return &ducksql.Select{Items: items, From: l.staged(b, levels, outputs)}
	}
	b.depth += len(levels)
	s := l.nest(b.from, b.where, b.columns, levels, outputs)
	s.Items = items
	return s
}

// inline drops the definitions that nothing uses, and writes in place those that allow it.
func (l *lowerer) inline(defs []def, items []ducksql.Item, pinned []ducksql.Expr) ([]def, []ducksql.Item) {
	if len(defs) == 0 {
		return nil, items
	}
	uses, stays := map[ducksql.Column]int{}, map[ducksql.Column]bool{}
	count := func(e ducksql.Expr, pin bool) {
		for c, must := range l.columnsIn(e) {
			uses[c]++
			stays[c] = stays[c] || must || pin
		}
	}
	for _, it := range items {
		count(it.Expr, false)
	}
	for _, e := range pinned {
		count(e, true)
	}
	for _, d := range slices.Backward(defs) {
		if source, renames := d.expr.(ducksql.Column); renames && !stays[d.column] {
			uses[source] += uses[d.column]
		} else if uses[d.column] > 0 {
			count(d.expr, false)
		}
	}
	inlined := map[ducksql.Expr]ducksql.Expr{}
	substitute := func(e ducksql.Expr) ducksql.Expr {
		return ducksql.Substitute(e, func(leaf ducksql.Expr) ducksql.Expr { return inlined[leaf] })
	}
	var kept []def
	for _, d := range defs {
		if uses[d.column] == 0 {
			continue
		}
		_, renames := d.expr.(ducksql.Column)
		d.expr = substitute(d.expr)
		if !stays[d.column] && (renames || uses[d.column] == 1 && movable(d.expr, maxInlineDepth)) {
			inlined[d.column] = d.expr
		} else {
			kept = append(kept, d)
		}
	}
	items = slices.Clone(items)
	for i := range items {
		items[i].Expr = substitute(items[i].Expr)
	}
	return kept, items
}

// movable reports whether e is shallow enough to go inside another expression.
// A subquery stays where it is, since DuckDB allows none in some places.
func movable(e ducksql.Expr, depth int) bool {
	_, isSubquery := e.(*ducksql.Subquery)
	ok := depth > 0 && !isSubquery
	ducksql.MapArgs(e, func(arg ducksql.Expr) ducksql.Expr {
		ok = ok && movable(arg, depth-1)
		return arg
	})
	return ok
}

// levels groups definitions so that each uses only those of earlier groups.
func (l *lowerer) levels(defs []def) [][]def {
	var levels [][]def
	after := map[ducksql.Column]int{}
	for _, d := range defs {
		level := 0
		for c := range l.columnsIn(d.expr) {
			level = max(level, after[c])
		}
		if level == len(levels) {
			levels = append(levels, nil)
		}
		levels[level], after[d.column] = append(levels[level], d), level+1
	}
	return levels
}

// lastUses returns the last level that uses each column. The outputs come after all levels.
func (l *lowerer) lastUses(levels [][]def, outputs []ducksql.Expr) map[ducksql.Column]int {
	last := map[ducksql.Column]int{}
	for level, defs := range levels {
		for _, d := range defs {
			for c := range l.columnsIn(d.expr) {
				last[c] = level
			}
		}
	}
	for _, e := range outputs {
		for c := range l.columnsIn(e) {
			last[c] = len(levels)
		}
	}
	return last
}

// nest returns a SELECT, as yet with no list, over one SELECT for each level.
func (l *lowerer) nest(
	from ducksql.From, where []ducksql.Expr, columns []ducksql.Column, levels [][]def, outputs []ducksql.Expr,
) *ducksql.Select {
	s := &ducksql.Select{From: from, Where: where}
	if len(levels) == 0 {
		return s
	}
	last, live := l.lastUses(levels, outputs), slices.Clone(columns)
	for level, defs := range levels {
		live = slices.DeleteFunc(live, func(c ducksql.Column) bool { return last[c] <= level })
		for _, c := range live {
			s.Items = append(s.Items, item(c))
		}
		for _, d := range defs {
			s.Items, live = append(s.Items, ducksql.Item{Expr: d.expr, As: d.column}), append(live, d.column)
		}
		s = &ducksql.Select{From: &ducksql.Derived{Query: s}}
	}
	return s
}

// staged computes a long chain of definitions a few levels at a time, each stage into a table of
// its own, and returns those tables side by side. No column then passes through a later stage.
func (l *lowerer) staged(b *block, levels [][]def, outputs []ducksql.Expr) ducksql.From {
	last, home := l.lastUses(levels, outputs), map[ducksql.Column]*ducksql.Table{}
	store := func(s *ducksql.Select, columns []ducksql.Column) *ducksql.Table {
		table := l.stage(s)
		for _, c := range columns {
			s.Items, home[c] = append(s.Items, item(c)), table
		}
		return table
	}
	first := store(&ducksql.Select{From: b.from, Where: b.where},
		slices.DeleteFunc(slices.Clone(b.columns), func(c ducksql.Column) bool { _, used := last[c]; return !used }))
	gather := func(exprs []ducksql.Expr) (ducksql.From, []ducksql.Column) {
		var from ducksql.From = first
		var columns []ducksql.Column
		seen := map[any]bool{first: true}
		for _, e := range exprs {
			for c := range l.columnsIn(e) {
				table := home[c]
				if table != nil && !seen[c] {
					columns = append(columns, c)
				}
				if table != nil && !seen[table] {
					from = &ducksql.Join{Keyword: "POSITIONAL JOIN", Left: from, Right: table}
				}
				seen[c], seen[table] = true, true
			}
		}
		return from, columns
	}
	done := 0
	for group := range slices.Chunk(levels, levelsPerStage) {
		done += len(group)
		var inputs, results []ducksql.Expr
		var kept []ducksql.Column
		for _, d := range slices.Concat(group...) {
			inputs = append(inputs, d.expr)
			if last[d.column] >= done {
				results, kept = append(results, d.column), append(kept, d.column)
			}
		}
		from, columns := gather(inputs)
		store(l.nest(from, nil, columns, group, results), kept)
	}
	from, _ := gather(outputs)
	return from
}
