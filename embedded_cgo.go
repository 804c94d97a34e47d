//go:build cgo

package iskra

import "github.com/iskra-data/iskra/internal/embedded"

var openEmbedded = embedded.Open
