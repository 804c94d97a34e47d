package optimizer

import (
	"slices"

	"github.com/iskra-data/iskra/internal/sql/builtin"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/sql/ir"
	"github.com/iskra-data/iskra/internal/table"
	"github.com/iskra-data/iskra/types"
)

// readStructFields has a columnar table give address.city as a column of its own, and so spares it the other fields.
func readStructFields(o *optimizer, rel ir.Rel) ir.Rel {
	switch rel.(type) {
	case *ir.Extend, *ir.Filter, *ir.Aggregate, *ir.Window, *ir.Generate, *ir.Join:
	default:
		return nil
	}
	changed := false
	var replace func(ir.Expr) ir.Expr
	replace = func(e ir.Expr) ir.Expr {
		if column := o.scanField(rel, e); column != nil {
			changed = true
			return column
		}
		return ir.MapArgs(e, replace)
	}
	ir.MapOwnExprs(rel, replace)
	if !changed {
		return nil
	}
	return rel
}

// scanField returns a column of a scan below rel that holds e, if e is a field of one.
func (o *optimizer) scanField(rel ir.Rel, e ir.Expr) *ir.Ref {
	whole, path := fieldPath(e)
	ref, ok := whole.(*ir.Ref)
	if !ok || path == nil || ref.Outer {
		return nil
	}
	scan, index := scanOf(rel, ref.ID)
	if scan == nil {
		return nil
	}
	if reader, ok := scan.Table.(table.FieldReader); !ok || !reader.ReadsFields(index) {
		return nil
	}
	at := slices.IndexFunc(scan.Fields, func(f ir.ScanField) bool { return f.Of == index && slices.Equal(f.Path, path) })
	if at < 0 {
		at = len(scan.Fields)
		scan.Fields = append(scan.Fields, ir.ScanField{Column: o.query.Define(ir.ShortText(e), e).Column, Of: index, Path: path})
	}
	column := *scan.Fields[at].Column
	column.Nullable = e.Facts().Nullable
	return &column
}

// fieldPath parts a.b.c into a and the indexes of b and c.
func fieldPath(e ir.Expr) (whole ir.Expr, path []int) {
	c, ok := e.(*ir.Call)
	if !ok || c.Bound.Func != builtin.Lookup("get_field") || !coerce.Is[*types.Struct](ir.TypeOf(c.Args[0])) {
		return e, nil
	}
	whole, path = fieldPath(c.Args[0])
	return whole, append(path, int(c.Args[1].(*ir.Literal).Value.(int32)))
}

// scanOf finds the scan below rel that gives a column, under any name, through steps that would pass on a new one too.
func scanOf(rel ir.Rel, id ir.ID) (*ir.Scan, int) {
	if extend, ok := rel.(*ir.Extend); ok {
		if source := renames(extend)[id]; source != nil {
			id = source.ID
		}
	}
	for _, slot := range ir.Slots(rel) {
		switch input := ir.Unwrap(*slot).(type) {
		case *ir.Scan:
			if i := slices.IndexFunc(input.Columns, func(c *ir.Ref) bool { return c.ID == id }); i >= 0 {
				return input, i
			}
		case *ir.Extend, *ir.Filter, *ir.Window, *ir.Generate, *ir.Join, *ir.Sort, *ir.Limit:
			if scan, i := scanOf(input, id); scan != nil {
				return scan, i
			}
		default:
		}
	}
	return nil, 0
}
