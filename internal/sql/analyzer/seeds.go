package analyzer

import (
	"math/rand/v2"

	"github.com/iskra-data/iskra/internal/plan"
)

// seeds gives a seed to each random function that SQL text calls without one. The seeds follow from the
// ID of the frame that the text is part of, so every action on that frame sees the same values.
type seeds struct {
	*rand.PCG
	// level is the nesting of subqueries at which the frame stands.
	level int
	// borrowed says that the seeds are not the plan's own, and so no part of its key in the cache.
	// A view gets them from the frame that reads it, and a plan that has no ID by chance.
	borrowed bool
}

// seedsFor returns the seeds for the expressions of rel.
func (a *analyzer) seedsFor(rel plan.Relation, e env) seeds {
	switch rel.(type) {
	case *plan.WithViews:
		return a.seeds
	case *plan.InStatement:
		return seeds{a.seeds.PCG, e.level, true}
	default:
		if rel.PlanID() == 0 {
			return a.seeds
		}
		return seeds{PCG: rand.NewPCG(a.conf.Salt, uint64(rel.PlanID())), level: e.level}
	}
}

// nextSeed returns nil in a lambda, a subquery or a recursive CTE. Those can run several
// times for one place in the rows, and would get the same value each time.
func (x *resolver) nextSeed() *int64 {
	if x.lambdas > 0 || x.env.level > x.seeds.level {
		return nil
	}
	seed := int64(x.seeds.Uint64())
	if !x.seeds.borrowed {
		x.dependsOn(seed)
	}
	return &seed
}
