package analyzer

import (
	"slices"

	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/sql/builtin"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/sql/ir"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

func (a *analyzer) setOp(r *plan.SetOp, e env) (*scope, error) {
	operands := make([]*scope, len(r.Operands))
	for i, operand := range r.Operands {
		var err error
		if operands[i], err = a.relation(operand, e); err != nil {
			return nil, err
		}
	}
	first := operands[0]
	if r.ByName {
		if err := a.alignByName(operands, r.AllowMissing); err != nil {
			return nil, err
		}
	}
	s, err := a.combine(r.Kind, r.All, operands)
	if err != nil {
		return nil, err
	}
	for i, c := range first.columns {
		if coerce.SameShape(c.Type, s.columns[i].Type) {
			a.origins.inherit(s.columns[i].ID, c.ID, a.finished)
		}
	}
	if r.Kind != plan.Union {
		// Spark keeps the left side's columns here, so df.Col of that side still finds them.
		s.inputs = []*scope{{columns: s.columns, original: first, rename: func(c *column) *column {
			if i := slices.IndexFunc(first.columns, func(own *column) bool { return own.ID == c.ID }); i >= 0 {
				return s.columns[i]
			}
			return c
		}}}
	}
	return s, nil
}

// combine casts the operands' columns to their common types. Spark takes two operands at a time,
// so those before one that widens a type are combined first, in their own types.
func (a *analyzer) combine(kind plan.SetKind, all bool, operands []*scope) (*scope, error) {
	fields := make([]types.Field, len(operands[0].columns))
	for i, c := range operands[0].columns {
		fields[i] = types.Field{Name: c.Name, Type: c.Type}
	}
	run := []*scope{operands[0]}
	for n, operand := range operands[1:] {
		if len(operand.columns) != len(fields) {
			return nil, sparkerr.New("NUM_COLUMNS_MISMATCH",
				"A set operation needs inputs with the same number of columns, but the first has %d and input %d has %d.",
				len(fields), n+2, len(operand.columns))
		}
		wider, widens := slices.Clone(fields), false
		for i, c := range operand.columns {
			t := a.unionType(fields[i].Type, c.Type)
			if t == nil {
				return nil, sparkerr.New("INCOMPATIBLE_COLUMN_TYPE",
					"Column %d of a set operation is %s in input %d, which does not fit %s in those before.",
					i+1, builtin.Quoted(c.Type), n+2, builtin.Quoted(fields[i].Type))
			}
			wider[i].Type, widens = t, widens || fields[i].Type != types.Void && !coerce.SameShape(t, fields[i].Type)
		}
		if widens && len(run) > 1 {
			before, err := a.combineAs(fields, kind, all, run)
			if err != nil {
				return nil, err
			}
			run = []*scope{before}
		}
		fields, run = wider, append(run, operand)
	}
	return a.combineAs(fields, kind, all, run)
}

func (a *analyzer) combineAs(fields []types.Field, kind plan.SetKind, all bool, operands []*scope) (*scope, error) {
	node := &ir.SetOp{Kind: kind, All: all}
	for n, operand := range operands {
		casts, columns := extension{analyzer: a}, make([]*column, len(fields))
		for i, c := range operand.columns {
			var err error
			if columns[i], err = casts.asType(c, fields[i].Type); err != nil {
				return nil, err
			}
			if n == 0 {
				fields[i].Metadata = columns[i].Metadata
				if kind != plan.Union {
					fields[i].Type = columns[i].Type // all rows are the first operand's, so no other adds a nested null
				}
			}
			if null := columns[i].Nullable; n == 0 || kind == plan.Union && null || kind == plan.Intersect && !null {
				fields[i].Nullable = null
			}
		}
		node.Operands = append(node.Operands, ir.Operand{Rel: casts.on(operand.rel), Columns: refs(columns)})
	}
	columns := a.leafColumns(fields)
	node.Columns = refs(columns)
	for i, c := range columns {
		c.qualifier = operands[0].columns[i].qualifier
	}
	s := &scope{rel: node, columns: columns}
	if kind == plan.Union && all {
		return s, nil
	}
	return s, checkComparable(columns)
}

// unionType is the wider type, but also lets structs differ in their field names.
func (a *analyzer) unionType(left, right types.Type) types.Type {
	if t := coerce.Wider(left, right, a.conf.ANSI); t != nil || !coerce.SameShape(left, right) {
		return t
	}
	return withNullsOf(left, right)
}

// withNullsOf returns t with a nested value nullable wherever other, of the same shape, has one.
func withNullsOf(t, other types.Type) types.Type {
	switch t := t.(type) {
	case *types.Array:
		o := other.(*types.Array)
		return &types.Array{Elem: withNullsOf(t.Elem, o.Elem), ContainsNull: t.ContainsNull || o.ContainsNull}
	case *types.Map:
		o := other.(*types.Map)
		return &types.Map{Key: withNullsOf(t.Key, o.Key), Value: withNullsOf(t.Value, o.Value),
			ValueContainsNull: t.ValueContainsNull || o.ValueContainsNull}
	case *types.Struct:
		fields := slices.Clone(t.Fields)
		for i, o := range other.(*types.Struct).Fields {
			fields[i].Type, fields[i].Nullable = withNullsOf(fields[i].Type, o.Type), fields[i].Nullable || o.Nullable
		}
		return types.StructOf(fields...)
	default:
	}
	return t
}

// alignByName gives each operand the same columns, and nested fields, in the same order.
func (a *analyzer) alignByName(operands []*scope, allowMissing bool) error {
	target := &types.Struct{}
	for n, operand := range operands {
		own := &types.Struct{}
		for _, c := range operand.columns {
			if len(a.named(operand.columns, c.Name)) > 1 {
				return sparkerr.New("COLUMN_ALREADY_EXISTS",
					"A union by name needs distinct names, but %s is there twice.", plan.QuoteName(c.Name))
			}
			own.Fields = append(own.Fields, types.Field{Name: c.Name, Type: c.Type})
		}
		if !allowMissing && n > 0 {
			for _, f := range target.Fields {
				if a.named(operand.columns, f.Name) == nil {
					return sparkerr.New("UNRESOLVED_COLUMN.WITH_SUGGESTION",
						"Cannot resolve the column name %q among (%s).", f.Name, ir.List(refs(operand.columns)))
				}
			}
			if len(own.Fields) != len(target.Fields) {
				return sparkerr.New("NUM_COLUMNS_MISMATCH",
					"A union needs inputs with the same number of columns, but the first has %d and input %d has %d.",
					len(target.Fields), n+1, len(own.Fields))
			}
		}
		target = a.mergeNames(target, own).(*types.Struct)
	}
	b := builder{analyzer: a}
	for n, operand := range operands {
		x, columns := extension{analyzer: a}, make([]*column, len(target.Fields))
		for i, f := range target.Fields {
			var value ir.Expr = ir.Lit(f.Type, nil)
			if found := a.named(operand.columns, f.Name); found != nil {
				value = b.conform(found[0].ref(), f.Type, allowMissing)
				if value == ir.Expr(found[0].ref()) {
					columns[i] = found[0]
					continue
				}
			}
			columns[i] = x.define(f.Name, value)
		}
		operands[n] = &scope{rel: x.on(operand.rel), columns: columns}
	}
	return b.err
}

// mergeNames returns left with the struct fields that only right has, at any depth.
func (a *analyzer) mergeNames(left, right types.Type) types.Type {
	if l, ok := left.(*types.Array); ok && coerce.Is[*types.Array](right) {
		return types.ArrayOf(a.mergeNames(l.Elem, right.(*types.Array).Elem))
	}
	l, leftOK := left.(*types.Struct)
	r, rightOK := right.(*types.Struct)
	if !leftOK || !rightOK {
		return left
	}
	fields := slices.Clone(l.Fields)
	for _, f := range r.Fields {
		if i := a.conf.FieldIndex(fields, f.Name); i >= 0 {
			fields[i].Type = a.mergeNames(fields[i].Type, f.Type)
		} else {
			fields = append(fields, f)
		}
	}
	return types.StructOf(fields...)
}

// conform orders the struct fields in e as target has them. It returns e if they are.
func (b *builder) conform(e ir.Expr, target types.Type, allowMissing bool) ir.Expr {
	if array, ok := ir.TypeOf(e).(*types.Array); ok && coerce.Is[*types.Array](target) {
		v := &ir.Var{Info: ir.Info{Type: array.Elem, Nullable: array.ContainsNull, Flags: ir.Varies}}
		body := b.conform(v, target.(*types.Array).Elem, allowMissing)
		if body == ir.Expr(v) {
			return e
		}
		each := operand{arity: 1, lambda: func([]builtin.Arg) (ir.Expr, error) { return ir.NewLambda([]*ir.Var{v}, body), nil }}
		return b.keep(b.bind(&builtin.Call{Name: "transform"}, []operand{{expr: e}, each}, ir.Call{}))
	}
	own, ownOK := ir.TypeOf(e).(*types.Struct)
	want, wantOK := target.(*types.Struct)
	if !ownOK || !wantOK {
		return e
	}
	values, changed := make([]ir.Expr, len(want.Fields)), false
	for i, f := range want.Fields {
		at, err := b.fieldIndex(own, f.Name)
		if err != nil && !allowMissing {
			return b.keep(nil, err)
		}
		if err != nil {
			values[i], changed = ir.Lit(f.Type, nil), true
			continue
		}
		field := b.keep(b.field(e, at))
		values[i] = b.conform(field, f.Type, allowMissing)
		changed = changed || at != i || values[i] != field
	}
	if !changed {
		return e
	}
	return b.repack(e, want.Names(), values)
}

// repack returns a struct of values that were taken from base, and is null where base is.
func (b *builder) repack(base ir.Expr, names []string, values []ir.Expr) ir.Expr {
	if !base.Facts().Nullable {
		return b.pack(names, values)
	}
	return b.call("when", b.call("isnotnull", base), b.pack(names, values))
}
