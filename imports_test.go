package iskra_test

import (
	"go/parser"
	"go/token"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// ranks has every folder with Go code. Each may import only those after it.
// A name that ends in /* stands for the folders in it, which may import each other.
var ranks = strings.Fields(`
	bench bench/* bench/internal/plain examples/* examples/manyfiles/spell examples/service/sales cmd/iskra cmd/iskra/internal/quickstart
	internal/testkit/* internal/sql/fngen

	iskratest sqldriver udf fn . s3 gcs azure iceberg postgres mysql sqlite excel
	internal/connect/server internal/userfn/python internal/fugue

	internal/engine/observed internal/engine/remote internal/engine/remote/sparkfiles internal/engine/embedded internal/engine/duck
	internal/connect internal/connect/pb internal/opaque

	internal/sql/lower internal/engine/profile internal/sql/optimizer internal/sql/ordering internal/sql/analyzer internal/sql/ir
	internal/script internal/catalog internal/sql/repeatable internal/sql/builtin
	internal/userfn/worker internal/userfn/worker/globals internal/userfn/grouping internal/userfn/resultcache

	internal/table/providers internal/table/database internal/table/delta internal/table/lake internal/table/inmemory internal/table/files
	internal/format/formats internal/format/parquet internal/format/csv internal/format/json internal/format/xml internal/format/avro
	internal/format/text internal/format/detect internal/format internal/format/calendar
	internal/table internal/store/objects internal/store

	internal/sql/ducksql internal/show internal/vector/arrowconv internal/engine
	internal/plan/build internal/sql/parser internal/plan internal/userfn/transform internal/userfn/declarations
	internal/kernel/* internal/kernel internal/userfn/guard internal/sql/coerce
	internal/conf internal/kernel/datetime internal/kernel/number internal/kernel/decimal internal/kernel/word
	internal/vector/spool internal/engine/memory internal/vector
	value internal/variant types sparkerr internal/secret internal/suggest internal/tempdir`)

// onlyFrom has the imports that few folders may have, whatever their rank.
var onlyFrom = map[string][]string{
	"C":                              {"internal/engine/duck", "bench/tpc"},
	"unsafe":                         {"internal/engine/duck", "internal/vector", "internal/connect/pb", "cmd/iskra/internal/quickstart"},
	module + "/internal/engine/duck": {"internal/engine/embedded", "bench/internal/plain"},
	module + "/internal/sql/ir": {
		"internal/sql/analyzer", "internal/sql/optimizer", "internal/sql/lower", "internal/engine/embedded",
		"internal/sql/ordering", "internal/testkit/stages",
	},
	module + "/internal/sql/analyzer": {"internal/engine/embedded", "internal/testkit/stages"},
	module + "/internal/sql/lower":    {"internal/engine/embedded", "internal/testkit/stages"},
}

const module = "github.com/iskra-data/iskra"

func rankOf(folder string) int {
	if i := slices.Index(ranks, folder); i >= 0 {
		return i
	}
	return slices.Index(ranks, path.Dir(folder)+"/*")
}

// TestImports holds the packages to the layers in docs/architecture.md.
func TestImports(t *testing.T) {
	files := 0
	err := filepath.WalkDir(".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		files++
		folder := path.Dir(filepath.ToSlash(name))
		if rankOf(folder) < 0 {
			t.Errorf("%s has no rank", folder)
		}
		for _, spec := range file.Imports {
			imported, _ := strconv.Unquote(spec.Path.Value)
			if allowed, limited := onlyFrom[imported]; limited && !slices.Contains(allowed, folder) {
				t.Errorf("%s imports %s, which only %v may", name, imported, allowed)
			}
			if other, own := strings.CutPrefix(imported, module); own && rankOf(path.Join(".", other)) < rankOf(folder) {
				t.Errorf("%s imports %s, which ranks above it", name, imported)
			}
		}
		return nil
	})
	if err != nil || files == 0 {
		t.Fatalf("read %d files: %v", files, err)
	}
}
