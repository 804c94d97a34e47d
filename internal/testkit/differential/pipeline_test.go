//go:build cgo

package differential

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"

	"github.com/iskra-data/iskra"
	"github.com/iskra-data/iskra/fn"
)

type column struct {
	name string
	kind kind
}

// pipeline builds the DataFrame of one seed, and describes it in story.
type pipeline struct {
	*rand.Rand
	session *iskra.Session
	// values has the Go values for awkward.
	values  map[kind][]any
	df      iskra.DataFrame
	columns []column
	named   int
	story   []string
}

func pick[T any](p *pipeline, choices []T) T { return choices[p.IntN(len(choices))] }

func (p *pipeline) note(format string, args ...any) {
	p.story = append(p.story, fmt.Sprintf(format, args...))
}

func (p *pipeline) newColumn(k kind) column {
	p.named++
	return column{fmt.Sprint(k, "_", p.named), k}
}

func names(columns []column) (all []string) {
	for _, c := range columns {
		all = append(all, c.name)
	}
	return all
}

// table returns a few rows. Each column has few values, so that they repeat.
func (p *pipeline) table(columns []column) iskra.DataFrame {
	rows := make([][]any, pick(p, []int{0, 1, 5, 8, 8, 8, 8, 12}))
	var ddl []string
	for _, c := range columns {
		ddl = append(ddl, c.name+" "+sqlTypes[c.kind])
		choices := []any{nil}
		for range 2 + p.IntN(8) {
			choices = append(choices, pick(p, p.values[c.kind]))
		}
		for i := range rows {
			rows[i] = append(rows[i], pick(p, choices))
		}
	}
	p.note("table %v: %q", names(columns), fmt.Sprint(rows))
	return p.session.FromRows(strings.Join(ddl, ", "), rows)
}

var hole = regexp.MustCompile(`<([a-z]+|T)>`)

// fill returns a template with expressions of the given depth in its holes.
func (p *pipeline) fill(template string, want kind, depth int) string {
	same := pick(p, p.columns).kind
	return hole.ReplaceAllStringFunc(template, func(name string) string {
		switch k := kind(strings.Trim(name, "<>")); k {
		case "T":
			return p.expr(want, depth)
		case "exact":
			return withoutNegativeZero(p.expr(want, depth), want)
		case "any":
			return p.expr(same, depth)
		case "num":
			return p.expr(pick(p, kinds[1:8]), depth)
		case "small":
			return "(" + p.expr("int", 0) + " % 5)"
		default:
			return p.expr(k, depth)
		}
	})
}

func withoutNegativeZero(expr string, k kind) string {
	if k == "float" || k == "double" {
		return "(" + expr + " + 0F)"
	}
	return expr
}

func (p *pipeline) expr(k kind, depth int) string {
	fitting := slices.DeleteFunc(slices.Clone(p.columns), func(c column) bool { return c.kind != k })
	switch n := p.IntN(20); {
	case depth > 0 && n < 2 && k != "var":
		return "(" + p.fill(pick(p, ofAnyKind), k, depth-1) + ")"
	case depth > 0 && n < 15:
		return "(" + p.fill(pick(p, slices.Concat(total[k], converted[k])), k, depth-1) + ")"
	case len(fitting) > 0 && p.IntN(6) > 0:
		return pick(p, fitting).name
	case p.IntN(15) == 0:
		return "CAST(NULL AS " + sqlTypes[k] + ")"
	}
	return "CAST(" + pick(p, awkward[k]) + " AS " + sqlTypes[k] + ")"
}

// compute names an expression.
func (p *pipeline) compute(k kind, text string) (column, iskra.Column) {
	c := p.newColumn(k)
	p.note("  %s = %s", c.name, text)
	return c, fn.Expr(text).As(c.name)
}

func (p *pipeline) some(most int) []column {
	chosen := slices.Clone(p.columns)
	p.Shuffle(len(chosen), func(i, j int) { chosen[i], chosen[j] = chosen[j], chosen[i] })
	return chosen[:1+p.IntN(min(most, len(chosen)))]
}

func (p *pipeline) order(key string) iskra.Column {
	way := p.IntN(4)
	p.note("  by %s %s", key, [...]string{"ASC", "DESC", "ASC NULLS LAST", "DESC NULLS FIRST"}[way])
	c := fn.Expr(key)
	return [...]iskra.Column{c.Asc(), c.Desc(), c.AscNullsLast(), c.DescNullsFirst()}[way]
}

// totalOrder leaves ties only between rows that are the same.
func (p *pipeline) totalOrder() (keys []iskra.Column) {
	for _, c := range p.columns {
		keys = append(keys, p.order(c.name))
		if c.kind == "float" || c.kind == "double" {
			keys = append(keys, p.order("string("+c.name+")"))
		}
	}
	return keys
}

func (p *pipeline) aggregate() (kind, string) {
	k := pick(p, kinds)
	return k, p.fill(pick(p, slices.Concat(aggregates[""], aggregates[k], aggregates[k])), k, p.IntN(2))
}

// one is the frame in one partition, which spares Spark a shuffle.
func (p *pipeline) one() iskra.DataFrame { return p.df.Coalesce(1) }

func (p *pipeline) withColumn() {
	p.note("with column")
	k := pick(p, kinds)
	c, e := p.compute(k, p.expr(k, 2))
	p.df, p.columns = p.df.WithColumns(e), append(p.columns, c)
}

func (p *pipeline) filter() {
	condition := "(" + p.expr("bool", 2) + ") " + pick(p, []string{"", "IS NOT FALSE", "IS NOT TRUE"})
	p.note("filter %s", condition)
	p.df = p.df.FilterExpr(condition)
}

func (p *pipeline) group() {
	keys, how := p.some(2), p.IntN(8)
	p.note("group (kind %d) by %v", how, names(keys))
	grouped := p.one().GroupBy(names(keys)...)
	switch how {
	case 0:
		keys, grouped = nil, p.one().GroupBy()
	case 1:
		grouped = p.one().Rollup(names(keys)...)
	}
	var aggs []iskra.Column
	for range 3 {
		k, text := p.aggregate()
		if p.IntN(8) == 0 {
			k, text = "long", p.fill(pick(p, groupedOnly), "", 0)
		}
		c, e := p.compute(k, text)
		keys, aggs = append(keys, c), append(aggs, e)
	}
	p.df, p.columns = grouped.Agg(aggs...), keys
}

func (p *pipeline) window() {
	key, how := pick(p, p.columns), p.IntN(5)
	p.note("window (kind %d) over %s", how, key.name)
	w := iskra.Window().PartitionBy(fn.Col(key.name))
	k, text := p.aggregate()
	switch how {
	case 0:
		k, text, w = "int", pick(p, []string{"rank()", "dense_rank()"}), w.OrderBy(p.order(pick(p, p.columns).name))
	case 1:
		text, w = p.fill(pick(p, []string{"lag(<T>)", "lead(<T>, 2, <T>)", "last(<T>, true)", "nth_value(<T>, 2)"}), k, 0),
			w.OrderBy(p.totalOrder()...)
	case 2:
		w = w.OrderBy(p.order(pick(p, p.columns).name))
	case 3:
		w = w.OrderBy(p.totalOrder()...).RowsBetween(-2, 1)
	}
	// The outer calls of a template go around the window.
	if strings.HasPrefix(text, "sort_array") || strings.HasPrefix(text, "try_") ||
		strings.HasPrefix(text, "round") || strings.HasPrefix(text, "median") {
		k, text = "long", "count(*)"
	}
	c, _ := p.compute(k, text)
	p.df, p.columns = p.one().WithColumn(c.name, fn.Expr(text).Over(w)), append(p.columns, c)
}

func (p *pipeline) join() {
	key, how := pick(p, p.columns), pick(p, []iskra.JoinType{iskra.Inner, iskra.Left, iskra.Right, iskra.Full, iskra.Semi, iskra.Anti})
	others := []column{p.newColumn(key.kind), p.newColumn(pick(p, kinds))}
	right, before := p.table(others).Coalesce(1), p.columns
	p.columns = slices.Concat(before, others)
	on := key.name + pick(p, []string{" = ", " <=> "}) + others[0].name
	if p.IntN(3) == 0 {
		on += " AND " + p.expr("bool", 1)
	}
	p.note("join (type %d) on %s", how, on)
	p.df = p.one().Join(right, how, fn.Expr(on))
	if how == iskra.Semi || how == iskra.Anti {
		p.columns = before
	}
}

func (p *pipeline) combine() {
	p.columns = p.some(3)
	left, right := p.one().Select(fn.Cols(names(p.columns)...)...), p.table(p.columns).Coalesce(1)
	how := p.IntN(6)
	p.note("set operation %d", how)
	p.df = [...]iskra.DataFrame{
		left.Union(right), left.Union(right).Coalesce(1).Distinct(), left.Intersect(right),
		left.Except(right), left.IntersectAll(right), left.ExceptAll(right),
	}[how]
}

func (p *pipeline) top() {
	p.note("rows 2 to 5")
	p.df = p.one().OrderBy(p.totalOrder()...).Offset(1).Limit(4)
}

func (p *pipeline) explode() {
	p.note("explode")
	c, e := p.compute("int", pick(p, []string{"explode", "explode_outer"})+"("+p.expr("ints", 1)+")")
	p.df, p.columns = p.df.Select(fn.Col("*"), e), append(p.columns, c)
}

func (p *pipeline) missing() {
	chosen := names(p.some(2))
	if fill := pick(p, []any{nil, 2.5, 7, "?", true}); fill != nil {
		p.note("fill %v with %v", chosen, fill)
		p.df = p.df.FillNull(fill, chosen...)
	} else {
		p.note("drop the rows with nulls in %v", chosen)
		p.df = p.df.DropNull(chosen...)
	}
}

// build returns rows with the same columns for every seed, so that one query can run many pipelines.
func (p *pipeline) build(seed int) iskra.DataFrame {
	for _, i := range p.Perm(len(kinds))[:7] {
		p.columns = append(p.columns, p.newColumn(kinds[i]))
	}
	p.df = p.table(p.columns)
	for range 1 + p.IntN(3) {
		pick(p, []func(){p.withColumn, p.withColumn, p.withColumn, p.filter, p.filter,
			p.group, p.window, p.join, p.combine, p.top, p.explode, p.missing})()
	}
	p.note("select")
	last := fn.Cols("*")
	shown := slices.Concat(p.some(2), p.columns[len(p.columns)-1:])
	for i := range 4 {
		k := pick(p, kinds)
		text := p.expr(k, 2)
		if i == 0 {
			k, text = "other", p.fill(pick(p, partial), "", p.IntN(2))
		}
		c, e := p.compute(k, text)
		shown, last = append(shown, c), append(last, e)
	}
	near, e := p.compute("double", p.fill(pick(p, inexact), "", 0))
	var cells []string
	for _, c := range shown {
		cells = append(cells, "string("+c.name+")")
		switch c.kind {
		case "bin":
			cells[len(cells)-1] = "hex(" + c.name + ")"
		case "other":
			cells = append(cells, "typeof("+c.name+")")
		}
	}
	p.note("show %v", cells)
	return p.df.Select(append(last, e)...).
		SelectExpr(fmt.Sprint(seed, " AS seed"), "array("+strings.Join(cells, ", ")+") AS cells", near.name+" AS near")
}
