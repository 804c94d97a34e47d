// Package quickstart spares every run of the command the parsing of Substrait's function definitions, which takes longer
// than all the rest of its start. iceberg-go does that in an init function, for a reader of rows that iskra never calls.
//
// Go initializes this package first, since iceberg-go also waits for a Substrait package whose path sorts after this one.
package quickstart

import (
	"strings"
	_ "unsafe" // for go:linkname

	"github.com/substrait-io/substrait-go/v8/extensions"
)

//go:linkname defaultCollection github.com/substrait-io/substrait-go/v8/extensions.getDefaultCollectionOnce
var defaultCollection func() (*extensions.Collection, error)

func init() {
	none := new(extensions.Collection)
	// A collection is only ready once it has loaded something.
	err := none.Load("none", strings.NewReader("urn: extension:iskra:none"))
	defaultCollection = func() (*extensions.Collection, error) { return none, err }
}
