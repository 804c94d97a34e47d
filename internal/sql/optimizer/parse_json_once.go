package optimizer

import (
	"slices"

	"github.com/iskra-data/iskra/internal/kernel/json"
	"github.com/iskra-data/iskra/internal/sql/builtin"
	"github.com/iskra-data/iskra/internal/sql/ir"
	"github.com/iskra-data/iskra/types"
)

// parseJSONOnce has the calls of get_json_object on one column, in one step or in adjacent projections, share a pass over each document.
func parseJSONOnce(o *optimizer, rel ir.Rel) (changed ir.Rel) {
	steps, input := o.projectionsFrom(rel)
	for _, d := range documentsOf(steps) {
		if len(d.paths) < 2 {
			continue
		}
		var fields []types.Field
		for _, path := range d.paths {
			fields = append(fields, types.Field{Name: path, Type: types.String, Nullable: true})
		}
		found := o.query.Define("paths", kernelCall("get_json_object", json.GetObjects(d.paths), types.StructOf(fields...), d.column))
		var replace func(ir.Expr) ir.Expr
		replace = func(e ir.Expr) ir.Expr {
			if column, path := jsonPathOf(e); column != nil && column.ID == d.column.ID && slices.Contains(d.paths, path) {
				return ir.Apply("get_field", found.Column, ir.Lit(types.Int, int32(slices.Index(d.paths, path))))
			}
			return ir.MapArgs(e, replace)
		}
		for _, step := range steps {
			ir.MapOwnExprs(step, replace)
		}
		defineAfter(d.column.ID, found, steps, input)
		changed = rel
	}
	return changed
}

// defineAfter adds def just after the definition of a column, or if none of steps has that, below them all.
func defineAfter(column ir.ID, def ir.Def, steps []ir.Rel, input *ir.Rel) {
	for _, step := range steps {
		if extend, ok := step.(*ir.Extend); ok {
			if i := slices.IndexFunc(extend.Defs, func(d ir.Def) bool { return d.Column.ID == column }); i >= 0 {
				extend.Defs = slices.Insert(slices.Clone(extend.Defs), i+1, def)
				return
			}
		}
	}
	*input = &ir.Extend{Input: *input, Defs: []ir.Def{def}}
}

// document is a column of JSON, and the paths that are looked up in it.
type document struct {
	column *ir.Ref
	paths  []string
}

func documentsOf(steps []ir.Rel) (documents []document) {
	for _, step := range steps {
		for node := range ir.Nodes(step) {
			column, path := jsonPathOf(node)
			if column == nil {
				continue
			}
			at := slices.IndexFunc(documents, func(d document) bool { return d.column.ID == column.ID })
			if at < 0 {
				at, documents = len(documents), append(documents, document{column: column})
			}
			if d := &documents[at]; !slices.Contains(d.paths, path) && len(d.paths) < json.MaxPaths {
				d.paths = append(d.paths, path)
			}
		}
	}
	return documents
}

// jsonPathOf returns the arguments of e, if it is get_json_object of a column and a constant path with no wildcard.
func jsonPathOf(e ir.Expr) (column *ir.Ref, path string) {
	c, ok := e.(*ir.Call)
	if !ok || c.Bound.Func != builtin.Lookup("get_json_object") {
		return nil, ""
	}
	value, _ := ir.Constant(c.Args[1])
	path, _ = value.(string)
	if column, ok = c.Args[0].(*ir.Ref); !ok || column.Outer || !json.IsPlainPath(path) {
		return nil, ""
	}
	return column, path
}
