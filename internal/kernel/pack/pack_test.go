package pack

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

// Threads that fill the dictionary in different orders must agree on every key, also past its end.
func TestKeysAgreeAndUnpack(t *testing.T) {
	const rows, threads = 3 * endCode, 4
	values := func(n int) []any {
		if n%7 == 0 {
			return []any{nil, ""}
		}
		return []any{fmt.Sprint("value ", n), strings.Repeat("é", n%200)}
	}
	var codec Codec
	var wg sync.WaitGroup
	keys := make([]map[int]string, threads)
	for thread := range keys {
		wg.Go(func() {
			number := func(row int) int { return (row + thread*endCode/3) % rows }
			pair := vector.New(types.StructOf(types.Field{Type: types.String}, types.Field{Type: types.String}), rows)
			for row := range rows {
				pair.Set(row, values(number(row)))
			}
			packed, back := vector.New(types.Binary, rows), vector.New(pair.Type, rows)
			if codec.Pack(pair.Children, packed) != nil || codec.Unpack([]*vector.Vector{packed}, back) != nil {
				t.Error("a kernel failed")
			}
			keys[thread] = map[int]string{}
			for row := range rows {
				keys[thread][number(row)] = strings.Clone(packed.String(row))
				if got, want := fmt.Sprintf("%q", back.Get(row)), fmt.Sprintf("%q", pair.Get(row)); got != want {
					t.Errorf("got %s, want %s", got, want)
					return
				}
			}
		})
	}
	wg.Wait()
	for n, key := range keys[0] {
		for _, other := range keys[1:] {
			if other[n] != key {
				t.Fatalf("row %d has the keys %q and %q", n, key, other[n])
			}
		}
	}
}
