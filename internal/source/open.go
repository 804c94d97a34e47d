package source

import (
	"context"

	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/sparkerr"
)

// Open lists the files that read names, and finds their schema.
func Open(_ context.Context, _ Env, read *plan.Read) (Table, error) {
	return nil, sparkerr.Unsupported("the format %q", read.Format)
}

// Write saves out as write asks.
func Write(_ context.Context, _ Env, write *plan.Write, _ Output) error {
	return sparkerr.Unsupported("the format %q", write.Format)
}
