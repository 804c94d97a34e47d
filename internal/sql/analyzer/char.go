package analyzer

import (
	"slices"
	"unicode/utf8"

	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/sql/ir"
	"github.com/iskra-data/iskra/internal/sql/parser"
	"github.com/iskra-data/iskra/types"
)

// This file has CHAR and VARCHAR, which are strings whose columns have a length in their metadata.

func isPadded(s parser.Size) bool { return s.Padded }

// eachString rebuilds a value with f applied to each string in it. It takes their sizes off the front of sizes.
func (b *builder) eachString(e ir.Expr, sizes *[]parser.Size, f func(ir.Expr, parser.Size) ir.Expr) ir.Expr {
	isString := func(t types.Type) bool { return t == types.String }
	if !coerce.Contains(ir.TypeOf(e), isString) {
		return e
	}
	part := func(e ir.Expr) ir.Expr { return b.eachString(e, sizes, f) }
	switch t := ir.TypeOf(e).(type) {
	case *types.Array:
		return b.mapParts("transform", e, 1, 0, part)
	case *types.Map:
		return b.mapParts("transform_values", b.mapParts("transform_keys", e, 2, 0, part), 2, 1, part)
	case *types.Struct:
		fields := make([]ir.Expr, len(t.Fields))
		for i := range fields {
			fields[i] = part(b.keep(b.field(e, i)))
		}
		return b.call("when", b.call("isnotnull", e), b.pack(t.Names(), fields))
	default:
		size := (*sizes)[0]
		*sizes = (*sizes)[1:]
		return f(e, size)
	}
}

// fitted returns a value as a column stores it. It fails for a text that is too long.
func (b *builder) fitted(e ir.Expr, column types.Field) ir.Expr {
	sizes := parser.Sizes(column)
	if sizes == nil {
		return e
	}
	return b.eachString(e, &sizes, func(text ir.Expr, size parser.Size) ir.Expr {
		if size.Length < 0 {
			return text
		}
		return b.pad(b.call("within length", text, ir.Lit(types.Int, int32(size.Length))), size)
	})
}

// pad never shortens a text.
func (b *builder) pad(text ir.Expr, size parser.Size) ir.Expr {
	if !size.Padded {
		return text
	}
	return b.call("rpad", text, b.call("greatest", b.call("length", text), ir.Lit(types.Int, int32(size.Length))))
}

func sizesOf(e ir.Expr) []parser.Size {
	if ref, ok := e.(*ir.Ref); ok {
		return parser.Sizes(types.Field{Type: ref.Type, Metadata: ref.Metadata})
	}
	return nil
}

// withPadding pads the CHAR columns of files, which another program may have written.
func (a *analyzer) withPadding(s *scope) (*scope, error) {
	b, padded := builder{analyzer: a}, extension{analyzer: a}
	s.columns = mapColumns(s.columns, func(c *column) *column {
		sizes := sizesOf(c.ref())
		if !slices.ContainsFunc(sizes, isPadded) {
			return c
		}
		defined := padded.define(c.Name, b.eachString(c.ref(), &sizes, b.pad))
		defined.Type, defined.Metadata = c.Type, c.Metadata
		return defined
	})
	s.rel = padded.on(s.rel)
	return s, b.err
}

// padCompared gives a CHAR column one length with the constants or the other such column that a function compares it with.
func (a *analyzer) padCompared(function string, operands []operand) error {
	compared := comparedOperands(function, operands)
	var sizes []parser.Size
	for i, op := range compared {
		own := sizesOf(op.expr)
		switch isChar := slices.ContainsFunc(own, isPadded); {
		case !isChar && ir.Has(op.expr, ir.Varies), isChar && i > 0 && function == "in", isChar && sizes != nil && len(own) != len(sizes):
			return nil
		case isChar && sizes == nil:
			sizes = own
		case isChar:
			for j, size := range own {
				sizes[j] = parser.Size{Length: max(size.Length, sizes[j].Length), Padded: size.Padded && sizes[j].Padded}
			}
		}
	}
	for _, op := range compared {
		if sizes == nil || ir.Has(op.expr, ir.Varies) || ir.TypeOf(op.expr) == types.Void {
			continue
		} else if ir.TypeOf(op.expr) != types.String {
			return nil
		}
		value, err := a.fold(op.expr)
		if err != nil {
			return err
		}
		text, _ := value.(string)
		sizes[0].Length = max(sizes[0].Length, utf8.RuneCountInString(text))
	}
	b := builder{analyzer: a}
	for _, op := range compared {
		if rest := sizes; sizes != nil && !slices.Equal(sizes, sizesOf(op.expr)) {
			op.expr = b.keep(a.shownAs(b.eachString(op.expr, &rest, b.pad), ir.Text(op.expr)))
		}
	}
	return b.err
}

// comparedOperands returns none unless one of them is a column with metadata.
func comparedOperands(function string, operands []operand) (compared []*operand) {
	if !slices.Contains([]string{"=", "!=", "<=>", "<", "<=", ">", ">=", "in", "decode"}, function) {
		return nil
	}
	noted := false
	for i, op := range operands {
		if op.expr != nil && (function != "decode" || i == 0 || i%2 == 1 && i < len(operands)-1) {
			ref, ok := op.expr.(*ir.Ref)
			compared, noted = append(compared, &operands[i]), noted || ok && ref.Metadata != ""
		}
	}
	if !noted {
		return nil
	}
	return compared
}
