// Package globals finds package variables that a function uses and that the program changes once main has started.
// A worker process never gets that far, so there the function would see other values.
//
// Go cannot tell this at run time, so the package reads the main module's source, where that is at hand.
// Other modules are not read: what a library does to a map or pointer that it is handed goes unseen.
package globals

import (
	"errors"
	"go/ast"
	"go/build"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/iskra-data/iskra/internal/userfn/declarations"
)

// Program is the source of a program's own packages.
type Program struct {
	// Changed is when the newest file was written.
	Changed time.Time

	root, module string
	// testDir is the folder whose test files are part of the program, if any.
	testDir   string
	positions *token.FileSet
	info      types.Info
	files     []*ast.File
	packages  map[string]*types.Package
	graph
}

// Load reads the package of mainFile, which is named as in a stack trace, and those of its module that it imports.
// It returns nil if the source is not there.
func Load(mainFile string) *Program {
	p := &Program{positions: token.NewFileSet(), packages: map[string]*types.Package{},
		info: types.Info{Defs: map[*ast.Ident]types.Object{}, Uses: map[*ast.Ident]types.Object{}}}
	start := filepath.Dir(mainFile)
	if !filepath.IsAbs(mainFile) {
		start, _ = os.Getwd()
	}
	p.root, p.module = findModule(start)
	mainFile = p.locate(mainFile)
	if _, err := os.Stat(mainFile); err != nil {
		return nil
	}
	dir := filepath.Dir(mainFile)
	if strings.HasSuffix(mainFile, "_test.go") {
		p.testDir = dir
	}
	p.load(dir)
	p.link()
	return p
}

func findModule(dir string) (root, module string) {
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		text, _ := os.ReadFile(filepath.Join(dir, "go.mod"))
		if match := regexp.MustCompile(`(?m)^module\s+"?([^\s"]+)`).FindSubmatch(text); match != nil {
			return dir, string(match[1])
		}
	}
	return "", ""
}

// locate turns an import path, or a file's name under -trimpath, into a path on disk.
func (p *Program) locate(name string) string {
	if rest, ok := strings.CutPrefix(name+"/", p.module+"/"); ok && p.module != "" {
		return filepath.Join(p.root, rest)
	}
	if strings.HasPrefix(name, "./") {
		name, _ = filepath.Abs(name)
	}
	return filepath.Clean(name)
}

// Import makes p a types.Importer of the module's own packages. The checker carries on without the others.
func (p *Program) Import(path string) (*types.Package, error) {
	if dir := p.locate(path); filepath.IsAbs(dir) && !declarations.IsLibrary(path) {
		if pkg := p.load(dir); pkg != nil {
			return pkg, nil
		}
	}
	return nil, errors.ErrUnsupported
}

func (p *Program) load(dir string) *types.Package {
	if pkg, ok := p.packages[dir]; ok {
		return pkg
	}
	p.packages[dir] = nil
	var own, external []*ast.File
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		file := p.parse(dir, entry)
		if file != nil && strings.HasSuffix(file.Name.Name, "_test") {
			external = append(external, file)
		} else if file != nil {
			own = append(own, file)
		}
	}
	p.packages[dir] = p.check(dir, own)
	p.check(dir+"_test", external)
	return p.packages[dir]
}

func (p *Program) parse(dir string, entry os.DirEntry) *ast.File {
	name := entry.Name()
	if !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") && dir != p.testDir {
		return nil
	}
	if built, _ := build.Default.MatchFile(dir, name); !built {
		return nil
	}
	if info, err := entry.Info(); err == nil && info.ModTime().After(p.Changed) {
		p.Changed = info.ModTime()
	}
	file, _ := parser.ParseFile(p.positions, filepath.Join(dir, name), nil, parser.ParseComments|parser.SkipObjectResolution)
	return file
}

func (p *Program) check(path string, files []*ast.File) *types.Package {
	if len(files) == 0 {
		return nil
	}
	p.files = append(p.files, files...)
	config := types.Config{Importer: p, FakeImportC: true, Error: func(error) {}}
	pkg, _ := config.Check(path, p.positions, files, &p.info)
	return pkg
}
