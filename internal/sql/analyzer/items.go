package analyzer

import (
	"slices"
	"strings"

	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/sql/builtin"
	"github.com/iskra-data/iskra/internal/sql/ir"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// item is an entry of a select list, or one of the entries that a * stands for.
type item struct {
	expr ir.Expr
	// names is the item's own name, if it has one. Only a generator has several.
	names   []string
	aliased bool
	// listed says that the names were in parentheses.
	listed bool
	// starred says that the item came from a *.
	starred bool
	// castOf is the name of the column that the item is a cast of, which Spark keeps.
	castOf string
	origin plan.Origin
	// given is the metadata that an alias sets, if any.
	given *string
}

// metadata is the alias's, or else that of the column or field that the item merely names.
func (it item) metadata() string {
	if it.given != nil {
		return *it.given
	}
	switch e := it.expr.(type) {
	case *ir.Ref:
		return e.Metadata
	case *ir.Call:
		return builtin.FieldMetadata(e.Bound)
	default:
		return ""
	}
}

func (it item) name() string {
	switch {
	case len(it.names) > 0:
		return it.names[0]
	case it.castOf != "":
		return it.castOf
	}
	return ir.Text(it.expr)
}

func (x *resolver) items(e plan.Expr) ([]item, error) {
	inner, parsed, err := x.parse(e)
	if err != nil {
		return nil, err
	}
	if star, ok := parsed.(*plan.Star); ok {
		items, err := inner.star(star)
		return items, e.Where().Blame(star.Blame(err))
	}
	resolved, err := inner.expr(parsed)
	if err != nil {
		return nil, e.Where().Blame(err)
	}
	it := item{expr: resolved, origin: e.Where()}
	switch p := parsed.(type) {
	case *plan.Alias:
		it.names, it.aliased, it.listed = p.Names, true, p.Listed
		for alias, ok := p, true; ok && it.given == nil; alias, ok = alias.Input.(*plan.Alias) {
			it.given = alias.Metadata
		}
	case *plan.Attr:
		if name, ok := ownName(p, resolved); ok {
			it.names = []string{name}
		} else if x.namesValue(p) {
			it.names = p.Parts[len(p.Parts)-1:]
		}
	case *plan.Cast:
		if attr, ok := p.Input.(*plan.Attr); ok && p.Into == "" {
			// The cast of a column keeps its name, and that of a struct's field does not.
			if _, isCall := ir.Args(resolved)[0].(*ir.Call); !isCall {
				it.castOf, _ = ownName(attr, ir.Args(resolved)[0])
			}
		} else if alias, ok := p.Input.(*plan.Alias); ok {
			it.castOf = alias.Names[0]
		} else if args := ir.Args(resolved); len(args) == 1 && p.Into == "" {
			it.castOf = lastKey(args[0])
		}
	case *plan.Call:
		if key := lastKey(resolved); key != "" {
			it.names = []string{key}
		}
	default:
	}
	return []item{it}, nil
}

func lastKey(e ir.Expr) string {
	if call, ok := e.(*ir.Call); ok {
		return builtin.LastKey(call.Bound)
	}
	return ""
}

// ownName returns the last part of attr, unless that turned out to call a function.
func ownName(attr *plan.Attr, resolved ir.Expr) (string, bool) {
	switch resolved.(type) {
	case *ir.Ref, *ir.Var:
	default:
		if len(attr.Parts) == 1 && !strings.EqualFold(attr.Parts[0], "grouping__id") {
			return "", false
		}
	}
	return attr.Parts[len(attr.Parts)-1], true
}

func (x *resolver) star(star *plan.Star) ([]item, error) {
	items, err := x.starTarget(star)
	if err != nil || star.Except == nil {
		return items, err
	}
	return x.except(items, star)
}

func columnItems(columns []*column) []item {
	items := make([]item, len(columns))
	for i, c := range columns {
		items[i] = item{expr: c.ref(), names: []string{c.Name}, starred: true}
	}
	return items
}

func (x *resolver) starTarget(star *plan.Star) ([]item, error) {
	if star.Pattern != "" {
		return x.matchingColumns(star.Pattern)
	}
	if star.Target == nil && star.PlanID == 0 {
		return columnItems(x.in.columns), nil
	}
	if star.Target == nil {
		return x.planStar(star)
	}
	if columns := x.qualified(x.in, star.Target); columns != nil {
		return columnItems(columns), nil
	}
	attr := &plan.Attr{Parts: star.Target, PlanID: star.PlanID, Frame: star.Frame}
	if m, _ := x.findColumn(attr); m.column == nil && x.env.outer != nil {
		if columns := x.qualified(x.env.outer.resolver.in, star.Target); columns != nil {
			items := columnItems(columns)
			for i, c := range columns {
				x.correlate(c.ref())
				items[i].expr, _ = x.matched(match{column: c, written: c.Name}, true)
			}
			return items, nil
		}
	}
	base, err := x.at(x.clause).attr(attr)
	if err != nil {
		return nil, sparkerr.New("CANNOT_RESOLVE_STAR_EXPAND",
			"Cannot resolve %s.*: there is no such table or struct.", plan.QuoteName(star.Target...))
	}
	return x.fieldItems(base)
}

// matchingColumns resolves colRegex.
func (x *resolver) matchingColumns(pattern string) (items []item, err error) {
	pattern = `\A(?:` + pattern + `)\z`
	if !x.conf.CaseSensitive {
		pattern = "(?i)" + pattern
	}
	b, tests := builder{analyzer: x.analyzer}, make([]ir.Expr, len(x.in.columns))
	for i, c := range x.in.columns {
		tests[i] = b.call("rlike", ir.Lit(types.String, c.Name), ir.Lit(types.String, pattern))
	}
	all := b.call("array", tests...)
	if b.err != nil {
		return nil, b.err
	}
	matches, err := x.fold(all)
	if err != nil {
		return nil, err
	}
	for i, it := range columnItems(x.in.columns) {
		if matches.([]any)[i] == true {
			items = append(items, it)
		}
	}
	return items, nil
}

// qualified returns the columns of one table. A USING join's keys come first.
func (x *resolver) qualified(s *scope, target []string) []*column {
	var columns []*column
	for _, c := range slices.Concat(s.hidden, s.columns) {
		duplicate := slices.ContainsFunc(s.hidden, func(h *column) bool { return h != c && h.ID == c.ID }) && !slices.Contains(s.hidden, c)
		if x.qualifies(target, c) && !duplicate && !c.metadata {
			columns = append(columns, c)
		}
	}
	return columns
}

func (x *resolver) fieldItems(base ir.Expr) ([]item, error) {
	t, ok := ir.TypeOf(base).(*types.Struct)
	if !ok {
		return nil, sparkerr.New("_LEGACY_ERROR_TEMP_1050",
			"Only a struct can be expanded with *, and %q is %s.", ir.Text(base), ir.TypeOf(base))
	}
	b, items := builder{analyzer: x.analyzer}, make([]item, len(t.Fields))
	for i, f := range t.Fields {
		items[i] = item{expr: b.keep(x.field(base, i)), names: []string{f.Name}, starred: true}
	}
	return items, b.err
}

// except removes the columns, and the fields of structs, that `* EXCEPT` names.
func (x *resolver) except(items []item, star *plan.Star) ([]item, error) {
	candidates := make([]*column, len(items))
	for i, it := range items {
		candidates[i] = &column{Ref: ir.Ref{ID: ir.ID(i), Name: it.name()}}
		if ref, ok := it.expr.(*ir.Ref); ok && x.in.has(ref.ID) != nil {
			candidates[i].qualifier = x.in.has(ref.ID).qualifier
		}
	}
	paths := make([][][]string, len(items))
	for _, name := range star.Except {
		m, err := x.find(candidates, name)
		if err != nil {
			return nil, err
		}
		if m.column == nil {
			return nil, unresolved(&plan.Attr{Parts: name}, candidates)
		}
		paths[m.column.ID] = append(paths[m.column.ID], m.fields)
	}
	return x.without(items, paths)
}

// without drops from each item the fields at its paths. An empty path drops the item.
func (x *resolver) without(items []item, paths [][][]string) ([]item, error) {
	var kept []item
	for i, it := range items {
		if slices.ContainsFunc(paths[i], func(path []string) bool { return len(path) == 0 }) {
			if len(paths[i]) > 1 {
				return nil, sparkerr.New("EXCEPT_OVERLAPPING_COLUMNS",
					"The EXCEPT list names %s more than once.", plan.QuoteName(it.name()))
			}
			continue
		}
		if paths[i] != nil {
			var err error
			if it.expr, err = x.withoutFields(it.expr, paths[i]); err != nil {
				return nil, err
			}
		}
		kept = append(kept, it)
	}
	return kept, nil
}

func (x *resolver) withoutFields(base ir.Expr, paths [][]string) (ir.Expr, error) {
	t, ok := ir.TypeOf(base).(*types.Struct)
	if !ok {
		return nil, sparkerr.New("EXCEPT_NESTED_COLUMN_INVALID_TYPE", "EXCEPT names a field of %q, which is not a struct.", ir.Text(base))
	}
	byField := make([][][]string, len(t.Fields))
	for _, path := range paths {
		i, err := x.fieldIndex(t, path[0])
		if err != nil {
			return nil, err
		}
		byField[i] = append(byField[i], path[1:])
	}
	fields, err := x.fieldItems(base)
	if err == nil {
		fields, err = x.without(fields, byField)
	}
	b := builder{x.analyzer, err}
	names, values := make([]string, len(fields)), make([]ir.Expr, len(fields))
	for i, f := range fields {
		names[i], values[i] = f.name(), f.expr
	}
	// As in Spark, a null struct becomes one of nulls.
	return b.pack(names, values), b.err
}
