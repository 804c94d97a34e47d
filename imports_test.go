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

// TestImports holds the packages to the layers in docs/architecture.md.
func TestImports(t *testing.T) {
	const internal = "github.com/iskra-data/iskra/internal/"
	onlyFrom := map[string][]string{
		"C":                   {"internal/engine/duck", "bench/tpc"},
		"unsafe":              {"internal/engine/duck", "internal/vector", "internal/connect/pb"},
		internal + "duck":     {"internal/engine/embedded", "bench/internal/plain"},
		internal + "ir":       {"internal/sql/analyzer", "internal/sql/optimizer", "internal/sql/lower", "internal/engine/embedded"},
		internal + "analyzer": {"internal/engine/embedded"},
		internal + "lower":    {"internal/engine/embedded"},
	}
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
		for _, spec := range file.Imports {
			imported, _ := strconv.Unquote(spec.Path.Value)
			if allowed, limited := onlyFrom[imported]; limited && !slices.Contains(allowed, path.Dir(filepath.ToSlash(name))) {
				t.Errorf("%s imports %s, which only %v may", name, imported, allowed)
			}
		}
		return nil
	})
	if err != nil || files == 0 {
		t.Fatalf("read %d files: %v", files, err)
	}
}
