package lower

import (
	"slices"

	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/internal/sql/ir"
)

// Spark moves a filter ahead of the definitions before it, and copies into it those that it reads.
// DuckDB does so too, but not for a condition that can fail, and it then calls Go twice for a row.
// So this file decides for each of a block's definitions whether it runs before a condition, in it or after it.

// define returns b with the definitions that the expressions depend on in a SELECT of their own.
// The others stay open, and so run after the conditions that follow.
func (l *lowerer) define(b *block, need idSet, exprs ...ducksql.Expr) *block {
	used := l.dependencies(b.defs, exprs)
	var before, after []def
	for _, d := range b.defs {
		if used.has(d.column) {
			before = append(before, d)
		} else {
			after = append(after, d)
		}
	}
	if before == nil {
		return b
	}
	b.defs = before
	b = l.flat(b, l.withInputs(need, after))
	b.defs = after
	return b
}

// withInputs returns need with the columns that defs read, for a SELECT that ends ahead of them.
func (l *lowerer) withInputs(need idSet, defs []def) idSet {
	need = need.clone()
	for _, d := range defs {
		l.addColumns(&need, d.expr)
	}
	return need
}

func (l *lowerer) dependencies(defs []def, exprs []ducksql.Expr) (used idSet) {
	for _, e := range exprs {
		l.addColumns(&used, e)
	}
	for _, d := range slices.Backward(defs) {
		if used.has(d.column) {
			l.addColumns(&used, d.expr)
		}
	}
	return used
}

func (l *lowerer) addColumns(set *idSet, e ducksql.Expr) {
	for c := range l.columnsIn(e) {
		set.add(c)
	}
}

// maxCopied bounds the nodes of a copied definition, which could double with each step.
const maxCopied = 200

// placeDefs returns c with copies of the definitions that can fail and that it reads on some rows only.
// With hold, it keeps DuckDB from copying those that call Go and that it reads on every row.
// later has the columns that are read after the condition, for which a copy would call a user's function twice.
func (l *lowerer) placeDefs(b *block, c condition, hold bool, later idSet) ducksql.Expr {
	used := l.dependencies(b.defs, []ducksql.Expr{c.sql})
	var always, stays idSet
	for _, d := range slices.Backward(b.defs) {
		if later.has(d.column) {
			l.addColumns(&later, d.expr)
		}
		if later.has(d.column) && callsOnce(d.expr) {
			stays.add(d.column)
		}
	}
	always.addAlwaysRead(c.first)
	addReadInLoops(&stays, c.sql)
	for _, d := range slices.Backward(b.defs) {
		if always.has(d.column) {
			always.addAlwaysRead(l.definitions[d.column])
		}
		if used.has(d.column) {
			addReadInLoops(&stays, d.expr)
		}
	}
	copies := map[ducksql.Expr]ducksql.Expr{}
	substitute := func(e ducksql.Expr) ducksql.Expr {
		return ducksql.Substitute(e, func(leaf ducksql.Expr) ducksql.Expr { return copies[leaf] })
	}
	for i, d := range b.defs {
		if !used.has(d.column) {
			continue
		}
		switch sql := substitute(d.expr); {
		case always.has(d.column) && hold:
			b.defs[i].expr = withVolatileKernel(sql)
		case !always.has(d.column) && !stays.has(d.column) && worthCopying(l.definitions[d.column], sql):
			copies[d.column] = sql
		default:
			b.defs[i].expr = sql
		}
	}
	return substitute(c.sql)
}

func worthCopying(source ir.Expr, sql ducksql.Expr) bool {
	if source == nil || !ir.Has(source, ir.MayFail) || ir.Has(source, ir.Volatile) {
		return false
	}
	nodes := 0
	for range ducksql.Walk(sql) {
		nodes++
	}
	return nodes <= maxCopied && ducksql.Repeatable(sql)
}

func addReadInLoops(set *idSet, e ducksql.Expr) {
	for node, inLoop := range ducksql.WalkLoops(e) {
		if c, ok := node.(ducksql.Column); ok && inLoop {
			set.add(c)
		}
	}
}

// withVolatileKernel marks the outermost kernel in e that DuckDB could not fold.
func withVolatileKernel(e ducksql.Expr) ducksql.Expr {
	marked := false
	var mark func(ducksql.Expr) ducksql.Expr
	mark = func(e ducksql.Expr) ducksql.Expr {
		k, isKernel := e.(*ducksql.Kernel)
		if marked || isKernel && !readsColumn(k) {
			return e
		} else if !isKernel {
			return ducksql.MapArgs(e, mark)
		}
		f := *k.KernelFunc
		f.Volatile, marked = true, true
		return &ducksql.Kernel{KernelFunc: &f, Args: k.Args}
	}
	return mark(e)
}

func readsColumn(e ducksql.Expr) bool {
	for node := range ducksql.Walk(e) {
		if _, ok := node.(ducksql.Column); ok {
			return true
		}
	}
	return false
}

// callsOnce reports whether e calls a function that must not run twice for a row.
func callsOnce(e ducksql.Expr) bool {
	for node := range ducksql.Walk(e) {
		if k, ok := node.(*ducksql.Kernel); ok && k.Once {
			return true
		}
	}
	return false
}

// neverCopied keeps DuckDB from copying such calls out of a select list, into a filter that it moves below it.
func neverCopied(e ducksql.Expr) ducksql.Expr {
	e = ducksql.MapArgs(e, neverCopied)
	if k, ok := e.(*ducksql.Kernel); ok && k.Once {
		f := *k.KernelFunc
		f.Volatile = true
		return &ducksql.Kernel{KernelFunc: &f, Args: k.Args}
	}
	return e
}
