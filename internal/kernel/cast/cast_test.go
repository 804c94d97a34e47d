package cast

import (
	"errors"
	"testing"

	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

func TestShowStyle(t *testing.T) {
	row := types.StructOf(types.Field{Type: types.Binary}, types.Field{Type: types.MapOf(types.String, types.Int)})
	value := []any{[]byte("a\xff"), vector.Map{Keys: []any{"k"}, Values: []any{nil}}}
	if got, want := (Style{Show: true}).Text(row, value), "{[61 FF], {k -> NULL}}"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestNoCastMakesAnInvalidString(t *testing.T) {
	for _, mode := range []Mode{ANSI, Legacy, Try} {
		_, err := Cast{From: types.ArrayOf(types.Binary), To: types.String, Mode: mode}.Value([]any{[]byte{0xc3}})
		if !errors.Is(err, sparkerr.Condition("INVALID_UTF8_STRING")) {
			t.Errorf("mode %d: got %v", mode, err)
		}
	}
}

func TestElementsOfDroppedRowsAreNotCast(t *testing.T) {
	c := Cast{From: types.ArrayOf(types.String), To: types.ArrayOf(types.Int)}
	in, out := vector.New(c.From, 2), vector.New(c.To, 1)
	in.Set(1, []any{"not a number"})
	in.Set(0, []any{"4"})
	in.Truncate(1)
	if err := c.Kernel()([]*vector.Vector{in}, out); err != nil {
		t.Fatal(err)
	}
	if got := (Style{}).Text(c.To, out.Get(0)); got != "[4]" {
		t.Errorf("got %s", got)
	}
}

func TestCommonCastsDoNotAllocatePerRow(t *testing.T) {
	money := types.Decimal{Precision: 12, Scale: 2}
	for _, c := range []Cast{{From: types.String, To: money},
		{From: types.String, To: types.Double}, {From: types.String, To: types.Int, Mode: Legacy}} {
		in, out := vector.New(c.From, 1000), vector.New(c.To, 1000)
		for i := range in.Len {
			in.SetString(i, "1234.565")
		}
		run, args := c.Kernel(), []*vector.Vector{in}
		if n := testing.AllocsPerRun(3, func() { _ = run(args, out) }); n > 5 || out.HasNulls() {
			t.Errorf("to %s: %v allocations", c.To, n)
		}
	}
}
