package analyzer

import (
	"slices"

	"github.com/iskra-data/iskra/internal/conf"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/sql/ir"
	"github.com/iskra-data/iskra/sparkerr"
)

// sharedKey includes the views in force, since one node can mean two things under two sets of them.
type sharedKey struct {
	rel   plan.Relation
	bound *plan.WithViews
}

// sharedScope is an analyzed node, ready for its next use.
type sharedScope struct {
	body   *scope // nil while the node is being analyzed
	shared *ir.Shared
}

// relation returns a new use of rel.
func (a *analyzer) relation(rel plan.Relation, e env) (*scope, error) {
	node, err := a.prepare(rel, e)
	if err != nil {
		return nil, err
	}
	return a.use(node), nil
}

// prepare analyzes rel, unless that has been done.
func (a *analyzer) prepare(rel plan.Relation, e env) (*sharedScope, error) {
	if rel == nil {
		return nil, sparkerr.Internal("a plan has a missing input")
	}
	key := sharedKey{rel, e.bound}
	if node, ok := a.shared[key]; ok {
		if node.body == nil {
			return nil, sparkerr.New("RECURSIVE_VIEW", "A view refers to itself.")
		}
		return node, nil
	}
	a.planDepth++
	if a.planDepth > MaxPlanDepth {
		return nil, rel.Where().Blame(tooLarge("The plan is more than %d steps deep.", MaxPlanDepth))
	}
	node := &sharedScope{}
	a.shared[key] = node
	reach, fingerprints := a.reach, a.fingerprints
	a.reach = e.level
	if fingerprints != nil {
		a.fingerprints = &fingerprinter{}
	}
	defer a.enterSettings(rel)()
	outerSeeds := a.seeds
	a.seeds = a.seedsFor(rel, e)
	body, err := a.resolve(rel, e)
	a.seeds = outerSeeds
	if err != nil {
		delete(a.shared, key)
		return nil, rel.Where().Blame(err)
	}
	body.planID = rel.PlanID()
	correlated := a.reach < e.level
	if fingerprints != nil {
		a.consultCache(rel, body, correlated)
	}
	if correlated {
		// It cannot move out of its subquery, so each use gets a copy.
		delete(a.shared, key)
	}
	a.planDepth--
	a.finished++
	a.origins.note(rel, body, a.finished)
	a.reach, a.fingerprints = min(reach, a.reach), fingerprints
	node.body, node.shared = body, &ir.Shared{Body: body.rel, Order: a.finished}
	return node, nil
}

// enterSettings takes on the settings that Spark fixes at a frame's analysis, and returns the function that leaves them.
func (a *analyzer) enterSettings(rel plan.Relation) (leave func()) {
	outer := a.conf
	if pin := rel.PinnedSettings(); pin != nil {
		first, _ := plan.Once(a.ctx, pin, func() (*conf.Query, error) { return a.current, nil })
		if first != nil && (first.ANSI != outer.ANSI || first.Names != outer.Names || first.Zone.String() != outer.Zone.String()) {
			own := *outer
			own.ANSI, own.Names, own.Zone = first.ANSI, first.Names, first.Zone
			a.conf = &own
		}
	}
	return func() { a.conf = outer }
}

func (a *analyzer) consultCache(rel plan.Relation, s *scope, correlated bool) {
	s.fingerprint = a.fingerprints.sum(rel, a.conf)
	if correlated {
		return
	}
	if table := a.catalog.Cached(s.fingerprint); table != nil {
		s.rel = &ir.Cached{Input: s.rel, Columns: refs(s.columns), Table: table}
		// Stored values cannot fail, so a filter on them needs no guard.
		s.columns = slices.Clone(s.columns)
		for i, c := range s.columns {
			stored := *c
			stored.Flags &^= ir.MayFail
			s.columns[i] = &stored
		}
	}
}

func (a *analyzer) use(node *sharedScope) *scope {
	if a.fingerprints != nil {
		a.fingerprints.inputs = append(a.fingerprints.inputs, node.body.fingerprint)
	}
	use := &ir.Use{Shared: node.shared}
	s := *node.body
	s.rel = use
	node.shared.Uses++
	if node.shared.Uses == 1 {
		return &s
	}
	use.Renamed = map[ir.ID]ir.ID{}
	use.Source = a.newSource()
	rename := func(c *column) *column {
		id, ok := use.Renamed[c.ID]
		if !ok {
			a.lastID++
			id = a.lastID
			use.Renamed[c.ID] = id
			a.origins.inherit(id, c.ID, node.shared.Order)
		}
		renamed := *c
		renamed.ID, renamed.Sources = id, use.Source
		return &renamed
	}
	return &scope{
		rel: use, columns: mapColumns(s.columns, rename), hidden: mapColumns(s.hidden, rename),
		original: node.body, rename: rename, fingerprint: s.fingerprint,
	}
}
