package cast

import (
	"github.com/iskra-data/iskra/internal/kernel"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

func (c Cast) nested() kernel.Func {
	parts, _ := c.parts()
	kernels := make([]kernel.Func, len(parts))
	for i, p := range parts {
		kernels[i] = p.Kernel()
	}
	if _, isStruct := c.To.(*types.Struct); isStruct {
		return func(args []*vector.Vector, out *vector.Vector) error {
			out.InheritNulls(args[0])
			return convertEach(kernels, args[0].Children, out.Children)
		}
	}
	_, isMap := c.To.(*types.Map)
	return func(args []*vector.Vector, out *vector.Vector) error {
		// The copy drops the elements of rows that were filtered out, which must not raise errors.
		in := args[0].Clone()
		elements := vector.New(out.Children[0].Type, in.Children[0].Len)
		from, to := in.Children, []*vector.Vector{elements}
		if isMap {
			from, to = from[0].Children, elements.Children
		}
		if err := convertEach(kernels, from, to); err != nil {
			return err
		}
		for i := range out.Len {
			switch offset, n := in.List(i); {
			case in.IsNull(i):
				out.SetNull(i)
			case isMap && to[0].AnyNull(offset, n):
				return sparkerr.New("NULL_MAP_KEY", "A key of the map does not fit %s, and cannot be null.", types.SQL(parts[0].To))
			default:
				out.Children[0].Copy(out.SetList(i, n), elements, offset, n)
			}
		}
		return nil
	}
}

func convertEach(kernels []kernel.Func, from, to []*vector.Vector) error {
	for i, run := range kernels {
		if err := run(from[i:i+1], to[i]); err != nil {
			return err
		}
	}
	return nil
}
