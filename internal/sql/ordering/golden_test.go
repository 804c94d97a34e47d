package ordering_test

import (
	"testing"

	"github.com/iskra-data/iskra/internal/testkit/stages"
)

func TestGolden(t *testing.T) { stages.Run(t) }
