package sparkerr

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// conditionLiteral leaves out the _LEGACY_ERROR_TEMP conditions, which have no SQLSTATE.
var conditionLiteral = regexp.MustCompile(`^"([A-Z][A-Z0-9_]{3,}(\.[A-Z0-9_.]*)?)"$`)

// TestConditionsAreSparks checks each literal that the module passes as a Condition.
func TestConditionsAreSparks(t *testing.T) {
	positions := token.NewFileSet()
	files := parseModule(t, positions)
	// takers has the index of the Condition parameter, by package and function.
	takers := map[string]int{"sparkerr.Condition": 0}
	for _, file := range files {
		for _, decl := range file.Decls {
			if f, ok := decl.(*ast.FuncDecl); ok {
				index := 0
				for _, param := range f.Type.Params.List {
					if lastName(param.Type) == "Condition" && !isSuffix(f, param) {
						takers[file.Name.Name+"."+f.Name.Name] = index
					}
					index += len(param.Names)
				}
			}
		}
	}
	checked := 0
	check := func(e ast.Expr) {
		if sum, ok := e.(*ast.BinaryExpr); ok {
			e = sum.X
		}
		literal, ok := e.(*ast.BasicLit)
		if !ok {
			return
		}
		if match := conditionLiteral.FindStringSubmatch(literal.Value); match != nil {
			checked++
			if (&Error{Condition: Condition(match[1])}).SQLState() == "" {
				t.Errorf("%s: Spark has no condition %s", positions.Position(e.Pos()), match[1])
			}
		}
	}
	for _, file := range files {
		for node := range ast.Preorder(file) {
			switch node := node.(type) {
			case *ast.CallExpr:
				i, ok := takers[types.ExprString(node.Fun)]
				if !ok {
					i, ok = takers[file.Name.Name+"."+lastName(node.Fun)]
				}
				if ok && i < len(node.Args) {
					check(node.Args[i])
				}
			case *ast.ValueSpec:
				if lastName(node.Type) == "Condition" && len(node.Values) > 0 {
					check(node.Values[0])
				}
			case *ast.KeyValueExpr:
				if lastName(node.Key) == "Condition" {
					check(node.Value)
				}
			}
		}
	}
	if checked == 0 {
		t.Error("found no condition in the source")
	}
}

// isSuffix reports whether f appends param to a parent condition.
func isSuffix(f *ast.FuncDecl, param *ast.Field) bool {
	for node := range ast.Preorder(f) {
		if sum, ok := node.(*ast.BinaryExpr); ok && sum.Op == token.ADD && len(param.Names) > 0 && lastName(sum.Y) == param.Names[0].Name {
			return true
		}
	}
	return false
}

func parseModule(t *testing.T, positions *token.FileSet) []*ast.File {
	var files []*ast.File
	err := filepath.WalkDir("..", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(positions, path, nil, parser.SkipObjectResolution)
		files = append(files, file)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

// lastName returns the x of `x` or `pkg.x`.
func lastName(e ast.Expr) string {
	switch e := e.(type) {
	case *ast.Ident:
		return e.Name
	case *ast.SelectorExpr:
		return e.Sel.Name
	}
	return ""
}
