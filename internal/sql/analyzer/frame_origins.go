package analyzer

import (
	"cmp"
	"math"
	"slices"

	"github.com/iskra-data/iskra/internal/conf"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/sql/ir"
	"github.com/iskra-data/iskra/sparkerr"
)

// This file resolves df["a"] as classic Spark does. There it stands for the column itself, whichever frames pass it on.
// So df.select(df.filter(…)["a"]) works, and in df.join(df.filter(…)) the column is on both sides.

// origin is where a client's frame first shows a column.
type origin struct {
	frame plan.Relation
	index int
}

// origins has the origin of each column of the clients' frames that have been analyzed.
type origins struct {
	of     map[ir.ID]notedOrigin
	frames map[plan.Relation]*scope
	// apart analyzes the frames that the plan does not read.
	apart *analyzer
}

type notedOrigin struct {
	origin
	// order is that of the frame among the analyzed nodes.
	order int
}

// noPlan is the ID of no relation.
const noPlan = math.MinInt64

func (o *origins) note(rel plan.Relation, s *scope, order int) {
	frame := rel
	if bound, ok := rel.(*plan.WithViews); ok && !plan.IsClientID(bound.ID) {
		frame = bound.Input
	}
	if !plan.IsClientID(frame.PlanID()) {
		return
	} else if o.of == nil {
		o.of, o.frames = map[ir.ID]notedOrigin{}, map[plan.Relation]*scope{}
	}
	o.frames[rel] = s
	for i, c := range s.columns {
		if _, known := o.of[c.ID]; !known {
			o.of[c.ID] = notedOrigin{origin{rel, i}, order}
		}
	}
}

// inherit passes an origin on to a copy of a column, unless a node later than order gave it, such as one above another use.
func (o *origins) inherit(renamed, id ir.ID, order int) {
	if noted, ok := o.of[id]; ok && noted.order <= order {
		o.of[renamed] = noted
	}
}

// frameScope returns a frame's scope, and the origins of its columns.
func (a *analyzer) frameScope(rel plan.Relation) (*scope, *origins, error) {
	if s := a.origins.frames[rel]; s != nil {
		return s, &a.origins, nil
	}
	if a.origins.apart == nil {
		a.origins.apart = newAnalyzer(a.ctx, a.current, a.catalog)
		a.origins.apart.origins.apart = a.origins.apart
	}
	node, err := a.origins.apart.prepare(rel, env{})
	if err != nil {
		return nil, nil, err
	}
	return node.body, &a.origins.apart.origins, nil
}

// from returns the columns of sides that have an origin. Spark gives new identities to all but the first.
func (a *analyzer) from(sides []*scope, want origin) (found []*column) {
	for _, side := range sides {
		for _, columns := range [][]*column{side.columns, side.hidden} {
			for _, c := range columns {
				if want.frame != nil && a.origins.of[c.ID].origin == want {
					found = append(found, c)
				}
			}
		}
	}
	slices.SortStableFunc(found, func(a, b *column) int { return cmp.Compare(a.ID, b.ID) })
	return found
}

// originOf looks a name up in the frame that it was taken from.
func (a *analyzer) originOf(attr *plan.Attr) (match, origin, error) {
	frame, known, err := a.frameScope(attr.Frame)
	if err != nil {
		return match{}, origin{}, err
	}
	m, err := a.findIn(frame, &plan.Attr{Parts: attr.Parts, Metadata: attr.Metadata})
	if m.column == nil {
		return match{}, origin{}, err
	}
	return m, known.of[m.column.ID].origin, nil
}

func (a *analyzer) findByOrigin(sides []*scope, attr *plan.Attr) (match, error) {
	m, want, err := a.originOf(attr)
	found := a.from(sides, want)
	if len(found) == 0 {
		return match{}, err
	}
	m.column = found[0]
	if found[len(found)-1].ID == m.column.ID || !conf.FailAmbiguousSelfJoin.In(a.conf) {
		return m, nil
	}
	search := occurrences{analyzer: a, id: attr.PlanID, want: want, seen: map[*scope][]*column{}}
	for _, side := range sides {
		for _, c := range search.in(side) {
			if c.ID != m.column.ID && slices.ContainsFunc(side.columns, func(shown *column) bool { return shown.ID == c.ID }) {
				return match{}, sparkerr.New("_LEGACY_ERROR_TEMP_1182", "Column %s is ambiguous: both sides of a join come from the "+
					`DataFrame that it was taken from. Give each side an alias with alias("a"), and write the column as "a.%s".`,
					c.Name, c.Name)
			}
		}
	}
	return m, nil
}

// occurrences follows a column up from each place where a plan reads its frame.
type occurrences struct {
	*analyzer
	id   int64
	want origin
	seen map[*scope][]*column
}

func (o occurrences) in(s *scope) (found []*column) {
	if found, ok := o.seen[s]; ok {
		return found
	}
	switch {
	case s.original != nil:
		found = mapColumns(o.in(s.original), s.rename)
	case s.planID == o.id:
		found = o.from([]*scope{s}, o.want)
		found = found[:min(1, len(found))]
	default:
		for _, input := range s.inputs {
			found = append(found, o.in(input)...)
		}
		found = slices.DeleteFunc(found, func(c *column) bool { return s.has(c.ID) == nil })
	}
	o.seen[s] = found
	return found
}

// allByOrigin resolves df["*"], or returns nil if a column is missing.
func (x *resolver) allByOrigin(rel plan.Relation) (columns []*column, _ error) {
	frame, known, err := x.frameScope(rel)
	if err != nil {
		return nil, err
	}
	for _, c := range frame.columns {
		found := x.from([]*scope{x.in}, known.of[c.ID].origin)
		if len(found) == 0 {
			return nil, nil
		}
		columns = append(columns, found[0])
	}
	return columns, nil
}

// comparingSides returns the resolver for a call's arguments. In a self-join's condition, a column that is
// compared with itself stands first for the left side's and then for the right side's.
func (x *resolver) comparingSides(name string, c *plan.Call) *resolver {
	if x.sides == nil || len(c.Args) != 2 || !slices.Contains([]string{"=", "==", "!=", "<=>"}, name) {
		return x
	}
	matches := map[*plan.Attr]match{}
	var compared [2]origin
	for i, arg := range c.Args {
		attr, ok := arg.(*plan.Attr)
		if !ok || attr.Frame == nil {
			return x
		}
		var m match
		m, compared[i], _ = x.originOf(attr) // the usual lookup reports the error
		found := x.from(x.sides[i:i+1], compared[i])
		if len(found) == 0 || len(m.fields) > 0 {
			return x
		}
		m.column = found[0]
		matches[attr] = m
	}
	if compared[0] != compared[1] {
		return x
	}
	inner := *x
	inner.lookup = func(_ *resolver, attr *plan.Attr) (match, error) { return matches[attr], nil }
	return &inner
}
