// Package embedded is the engine that runs plans inside the process, on DuckDB.
package embedded

import (
	"context"

	"github.com/iskra-data/iskra/internal/engine"
	"github.com/iskra-data/iskra/sparkerr"
)

// Open starts an engine.
func Open(context.Context, engine.Options) (engine.Engine, error) {
	return nil, sparkerr.Unsupported("running plans yet")
}
