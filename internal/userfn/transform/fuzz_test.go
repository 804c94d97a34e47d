package transform

import (
	"strings"
	"testing"

	"github.com/iskra-data/iskra/internal/conf"
	"github.com/iskra-data/iskra/internal/testkit/fuzztest"
	"github.com/iskra-data/iskra/types"
)

func FuzzParseSchema(f *testing.F) {
	input := types.StructOf(types.Field{Name: "id", Type: types.Int}, types.Field{Name: "tag", Type: types.String})
	fuzztest.Text(f, []string{
		"*,n:long-tag+id:double~gone", "a:[{b:<str,decimal(10,2)>,`c d`:datetime}]",
		"a:«[»int«]»", "a:«{a:»int«}»", "*«+a:int»", "*«~a»", "«a:int,»", "a:decimal(«9»)",
	}, func(t *testing.T, text string) {
		schema, err := ParseSchema(text, input, conf.Names{})
		if !fuzztest.Accepted(t, err) {
			return
		}
		seen := map[string]bool{}
		for _, name := range schema.Names() {
			if seen[strings.ToLower(name)] {
				t.Errorf("%s has %q twice", schema, name)
			}
			seen[strings.ToLower(name)] = true
		}
		if again, err := ParseSchema("*", schema, conf.Names{}); err != nil || !types.Equal(schema, again) {
			t.Errorf("* of %s is %v: %v", schema, again, err)
		}
	})
}
