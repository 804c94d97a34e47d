package globals

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"
)

// Exemption, in a variable's comment, says that each process is meant to have its own value.
const Exemption = "//iskra:perprocess"

// declaration is a function, a method or a line of package variables.
type declaration struct {
	ast.Node
	uses   []*declaration
	writes []write
	exempt bool
}

type write struct {
	variable types.Object
	pos      token.Pos
	// byFlag is set where the variable is given to a flag, which fills it later.
	byFlag bool
}

type graph struct {
	all      []*declaration
	declares map[types.Object]*declaration
	methods  map[string][]*declaration
	// changedThrough holds the parameters whose functions change what they point at.
	changedThrough map[types.Object]bool
	// running holds what main or a test can reach.
	running map[*declaration]bool
}

// Change is a place where a package variable is changed.
type Change struct {
	Variable string
	Position token.Position
}

// Stale returns a change that a worker would miss, to a variable that the declaration at the given line uses.
// Changes that the declared function makes itself, as to a cache, are made in a worker too.
func (p *Program) Stale(file string, line int) (_ Change, found bool) {
	file = p.locate(file)
	used := reach(slices.DeleteFunc(slices.Clone(p.all), func(d *declaration) bool {
		from, to := p.positions.Position(d.Pos()), p.positions.Position(d.End())
		return from.Filename != file || line < from.Line || line > to.Line
	}))
	for _, d := range p.all {
		for _, w := range d.writes {
			if owner := p.declares[w.variable]; used[owner] && !owner.exempt && (w.byFlag || p.running[d] && !used[d]) {
				return Change{w.variable.Name(), p.positions.Position(w.pos)}, true
			}
		}
	}
	return Change{}, false
}

func reach(pending []*declaration) map[*declaration]bool {
	reached := map[*declaration]bool{}
	for len(pending) > 0 {
		d := pending[0]
		pending = pending[1:]
		if !reached[d] {
			reached[d] = true
			pending = append(pending, d.uses...)
		}
	}
	return reached
}

func (p *Program) link() {
	p.graph = graph{declares: map[types.Object]*declaration{},
		methods: map[string][]*declaration{}, changedThrough: map[types.Object]bool{}}
	var roots []*declaration
	for _, file := range p.files {
		for _, decl := range file.Decls {
			switch decl := decl.(type) {
			case *ast.FuncDecl:
				d, name := p.declare(decl, decl.Name), decl.Name.Name
				if decl.Recv != nil {
					p.methods[name] = append(p.methods[name], d)
				} else if name == "main" || hasPrefix(name, "Test", "Benchmark", "Example", "Fuzz") {
					roots = append(roots, d)
				}
			case *ast.GenDecl:
				for _, spec := range decl.Specs {
					if spec, ok := spec.(*ast.ValueSpec); ok && decl.Tok == token.VAR {
						p.declare(spec, spec.Names...).exempt = exempts(decl.Doc) || exempts(spec.Doc) || exempts(spec.Comment)
					}
				}
			}
		}
	}
	for _, d := range p.all {
		p.findUses(d)
	}
	// A parameter that is passed on shows only once its callee has been seen.
	for known := -1; known < len(p.changedThrough); {
		known = len(p.changedThrough)
		for _, d := range p.all {
			p.findWrites(d)
		}
	}
	p.running = reach(roots)
}

func hasPrefix(s string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(s, prefix) })
}

func exempts(comments *ast.CommentGroup) bool {
	return comments != nil && slices.ContainsFunc(comments.List, func(c *ast.Comment) bool { return strings.HasPrefix(c.Text, Exemption) })
}

func (p *Program) declare(node ast.Node, names ...*ast.Ident) *declaration {
	d := &declaration{Node: node}
	p.all = append(p.all, d)
	for _, name := range names {
		if object := p.info.Defs[name]; object != nil {
			p.declares[object] = d
		}
	}
	return d
}

func (p *Program) findUses(d *declaration) {
	for node := range ast.Preorder(d.Node) {
		name, _ := node.(*ast.Ident)
		object := p.info.Uses[name]
		if f, ok := object.(*types.Func); ok {
			object = f.Origin()
			if p.declares[object] == nil { // an interface's method
				d.uses = append(d.uses, p.methods[f.Name()]...)
			}
		}
		if used := p.declares[object]; used != nil {
			d.uses = append(d.uses, used)
		}
	}
}

func (p *Program) findWrites(d *declaration) {
	d.writes = nil
	for node := range ast.Preorder(d.Node) {
		switch node := node.(type) {
		case *ast.AssignStmt:
			for i, target := range node.Lhs {
				_, whole := target.(*ast.Ident)
				p.note(d, target, !whole, i < len(node.Rhs) && definesFlag(node.Rhs[i]))
			}
		case *ast.IncDecStmt:
			_, whole := node.X.(*ast.Ident)
			p.note(d, node.X, !whole, false)
		case *ast.ValueSpec:
			for i, value := range node.Values {
				if definesFlag(value) && i < len(node.Names) {
					p.note(d, node.Names[i], false, true)
				}
			}
		case *ast.CallExpr:
			p.noteCall(d, node)
		}
	}
}

func definesFlag(e ast.Expr) bool {
	call, ok := e.(*ast.CallExpr)
	return ok && hasPrefix(types.ExprString(call.Fun), "flag.", "pflag.")
}

func (p *Program) noteCall(d *declaration, call *ast.CallExpr) {
	name, _ := call.Fun.(*ast.Ident)
	selector, isSelector := call.Fun.(*ast.SelectorExpr)
	if isSelector {
		name = selector.Sel
	}
	if name == nil {
		return
	}
	if f, ok := p.info.Uses[name].(*types.Func); ok {
		signature := f.Origin().Signature()
		if isSelector && signature.Recv() != nil && p.changedThrough[signature.Recv()] {
			p.note(d, selector.X, true, false)
		}
		for i, arg := range call.Args[:min(len(call.Args), signature.Params().Len())] {
			if p.changedThrough[signature.Params().At(i)] {
				p.note(d, arg, true, false)
			}
		}
		return
	}
	// The callee's code is not at hand, so its name has to tell.
	if isSelector && slices.Contains([]string{"Store", "Swap", "CompareAndSwap", "LoadOrStore", "Set", "Put", "Insert"}, name.Name) {
		p.note(d, selector.X, true, false)
	}
	fillsFirst := slices.Contains([]string{"copy", "clear", "delete", "maps.Copy", "maps.Insert"}, types.ExprString(call.Fun))
	for i, arg := range call.Args {
		address, ok := arg.(*ast.UnaryExpr)
		if ok && address.Op == token.AND || i == 0 && fillsFirst ||
			i == len(call.Args)-1 && (name.Name == "Unmarshal" || name.Name == "Decode") {
			p.note(d, arg, true, strings.HasSuffix(strings.TrimSuffix(name.Name, "P"), "Var"))
		}
	}
}

// note records a change to target or, if it is indirect, to something that target holds.
func (p *Program) note(d *declaration, target ast.Expr, indirect, byFlag bool) {
	variable := p.variableOf(target)
	switch {
	case variable == nil:
	case p.declares[variable] != nil:
		d.writes = append(d.writes, write{variable, target.Pos(), byFlag})
	case indirect:
		if _, copied := variable.Type().Underlying().(*types.Struct); !copied {
			p.changedThrough[variable] = true
		}
	}
}

// variableOf returns the variable that e is, or is a part of.
func (p *Program) variableOf(e ast.Expr) *types.Var {
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		variable, _ := p.info.ObjectOf(e).(*types.Var)
		return variable
	case *ast.SelectorExpr:
		if p.declares[p.info.Uses[e.Sel]] != nil {
			return p.variableOf(e.Sel)
		}
		return p.variableOf(e.X)
	case *ast.IndexExpr:
		return p.variableOf(e.X)
	case *ast.SliceExpr:
		return p.variableOf(e.X)
	case *ast.StarExpr:
		return p.variableOf(e.X)
	case *ast.UnaryExpr:
		return p.variableOf(e.X)
	}
	return nil
}
