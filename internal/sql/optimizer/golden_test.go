package optimizer_test

import (
	"os"
	"strings"
	"testing"

	"github.com/iskra-data/iskra/internal/sql/optimizer"
	"github.com/iskra-data/iskra/internal/testkit/stages"
)

func TestGolden(t *testing.T) { stages.Run(t) }

func TestEachRuleHasACaseForAndAgainst(t *testing.T) {
	for _, name := range optimizer.Names() {
		text, err := os.ReadFile("testdata/" + name + ".txt")
		if err != nil {
			t.Fatal(err)
		}
		for _, directive := range []string{"fires", "keeps"} {
			if !strings.Contains(string(text), "\n"+directive+" "+name+"\n") {
				t.Errorf("testdata/%s.txt has no case %q", name, directive)
			}
		}
	}
}
