package iskra

import (
	"github.com/iskra-data/iskra/internal/engine"
	"github.com/iskra-data/iskra/internal/plan"
)

func (s *Session) Engine() engine.Engine { return s.engine }

func (df DataFrame) Relation() plan.Relation { return df.rel }
