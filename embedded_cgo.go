//go:build cgo

package iskra

import "github.com/iskra-data/iskra/internal/engine/embedded"

var openEmbedded = embedded.Open
