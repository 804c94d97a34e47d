package transform

import (
	"context"
	"slices"

	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

// Numbered returns b with further output columns: the group's key, which has the given types, and a
// bigint that counts the group's output rows. Sorting by them gives the output one order.
func Numbered(b *Bound, key []types.Type) *Bound {
	numbered := *b
	numbered.Numbered, numbered.Schema = true, types.StructOf(slices.Clone(b.Schema.Fields)...)
	for _, t := range append(slices.Clip(key), types.Long) {
		numbered.Schema.Fields = append(numbered.Schema.Fields, types.Field{Type: t, Nullable: true})
	}
	numbered.Open = func(ctx context.Context) (Runner, error) {
		inner, err := b.Open(ctx)
		return &numberingRunner{Runner: inner, width: len(b.Schema.Fields)}, err
	}
	return &numbered
}

type numberingRunner struct {
	Runner
	// width is the number of the function's own columns.
	width int
}

func (r *numberingRunner) Run(g *Group, emit func(Rows) error) error {
	var emitted int64
	return r.Runner.Run(g, func(rows Rows) error {
		numbered := &numberedRows{Rows: rows, width: r.width, key: g.Key, first: emitted}
		emitted += int64(rows.Len())
		return emit(numbered)
	})
}

type numberedRows struct {
	Rows
	width int
	key   Span
	first int64
}

func (r *numberedRows) Write(out []*vector.Vector, at, from, n int) error {
	keys, numbers := out[r.width:len(out)-1], out[len(out)-1]
	for row := range n {
		if err := r.key.Write(keys, at+row, 0, 1); err != nil {
			return err
		}
		if numbers != nil {
			vector.Output[int64](numbers)[at+row] = r.first + int64(from+row)
		}
	}
	return r.Rows.Write(out[:r.width], at, from, n)
}
