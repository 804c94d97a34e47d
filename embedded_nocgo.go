//go:build !cgo

package iskra

import (
	"context"

	"github.com/iskra-data/iskra/internal/engine"
	"github.com/iskra-data/iskra/sparkerr"
)

func openEmbedded(context.Context, engine.Options) (engine.Engine, error) {
	return nil, sparkerr.New(sparkerr.NotSupported,
		"This program was built without cgo, so it has no embedded engine. Build it with CGO_ENABLED=1 and a C/C++ toolchain, "+
			"or set SPARK_REMOTE to run on a cluster.")
}
