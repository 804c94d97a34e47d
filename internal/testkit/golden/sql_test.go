//go:build cgo

package golden

import (
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/iskra-data/iskra/internal/conf"
	"github.com/iskra-data/iskra/internal/engine"
	"github.com/iskra-data/iskra/internal/engine/embedded"
	"github.com/iskra-data/iskra/internal/sql/builtin"
)

var examplesDir = flag.String("examples", "", "keep the functions' examples in this folder, as golden files")

func openEmbedded(t *testing.T) Target {
	e, err := embedded.Open(t.Context(), engine.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { e.Close() })
	if err := (Target{Engine: e}).set(t.Context(), conf.Warehouse.Key+"="+t.TempDir()); err != nil {
		t.Fatal(err)
	}
	return Target{Engine: e}
}

func TestSQL(t *testing.T) { Run(t, "testdata/*.txt", openEmbedded) }

func TestSQLWithoutRules(t *testing.T) {
	Run(t, "testdata/*.txt", func(t *testing.T) Target { return Target{Engine: openEmbedded(t).Engine, WithoutRules: true} })
}

var isQuery = regexp.MustCompile(`^(?i:SELECT|WITH)\s`)

// TestExamples writes each family's examples as a golden file, so that the recorder can check
// the same text against Spark.
func TestExamples(t *testing.T) {
	dir := *examplesDir
	if dir == "" {
		dir = t.TempDir()
	}
	for _, family := range builtin.Families() {
		blocks := []*block{{head: []string{"set spark.sql.timeType.enabled=true"}}}
		for _, f := range family.Funcs {
			if !f.Has(builtin.Hidden) && (f.Doc == "" || len(f.Examples) == 0) {
				t.Errorf("%s needs a Doc and an Example", f.Name)
			}
			for _, example := range f.Examples {
				query := example.SQL
				if !isQuery.MatchString(query) {
					query = "SELECT " + query
				}
				blocks = append(blocks, &block{head: []string{"value " + f.Name, query}, want: textLines(example.Want)})
			}
		}
		path := filepath.Join(dir, strings.ReplaceAll(strings.ToLower(family.Title), " ", "_")+".txt")
		if err := os.WriteFile(path, []byte(format(blocks)), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	Run(t, filepath.Join(dir, "*.txt"), openEmbedded)
}
