package analyzer

import (
	"crypto/sha256"
	"fmt"

	"github.com/iskra-data/iskra/internal/conf"
	"github.com/iskra-data/iskra/internal/plan"
)

// Fingerprint is equal for plans of the same structure, over the same views, files and settings.
type Fingerprint [sha256.Size]byte

// fingerprinter holds what the analysis of one node has read.
type fingerprinter struct {
	inputs []Fingerprint
	// others holds what the node's own fields do not show, such as its files and parameter values.
	others []any
}

func (a *analyzer) dependsOn(value any) {
	if a.fingerprints != nil {
		a.fingerprints.others = append(a.fingerprints.others, value)
	}
}

func (f *fingerprinter) sum(rel plan.Relation, c *conf.Query) Fingerprint {
	switch rel.(type) {
	case *plan.Table, *plan.WithViews, *plan.SQL, *plan.InStatement:
		// These only name their input, so that caching a view also serves its DataFrame.
		if len(f.inputs) == 1 {
			return f.inputs[0]
		}
	default:
	}
	h := sha256.New()
	for _, input := range f.inputs {
		h.Write(input[:])
	}
	fmt.Fprint(h, len(f.inputs), c.ANSI, c.Zone.String(), c.CaseSensitive)
	plan.WriteStructure(h, rel, false)
	plan.WriteStructure(h, f.others, false)
	return Fingerprint(h.Sum(nil))
}
