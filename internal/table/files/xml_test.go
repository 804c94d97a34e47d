//go:build cgo

package files_test

import (
	"testing"

	"github.com/iskra-data/iskra/sparkerr"
)

func TestOtherWaysToReadXMLAreRefused(t *testing.T) {
	dir := folder(t, "a.xml", "<r><b><a>1</a></b></r>")
	read := open(t).Read().Format("xml").Option("rowTag", "b")
	expect(t, read.Option("multiLine", true).Load(dir), "a:bigint {1}")
	expectFailure(t, read.Option("multiLine", false).Load(dir), sparkerr.NotSupported, "multiLine")
	expectFailure(t, read.Option("useLegacyXMLParser", true).Load(dir), sparkerr.NotSupported, "useLegacyXMLParser")
}
