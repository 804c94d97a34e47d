package collection

import (
	"cmp"
	"encoding/binary"
	"slices"
	"strings"
	"sync"

	"github.com/iskra-data/iskra/internal/engine/memory"
	"github.com/iskra-data/iskra/internal/kernel"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

// Gather returns the aggregate that lists each group's values in the order of a key: a bigint or a binary, never null.
//
// It keeps the batches as they come and chains each group's rows through them, so that a group costs
// no memory of its own. DuckDB's list with an ORDER BY takes three times as long.
func Gather(value, key types.Type) *kernel.Holder {
	return &kernel.Holder{
		Name: "collect_list", Params: []types.Type{value, key}, Result: types.ArrayOf(value), RefSize: binary.Size(chain{}),
		NewTable: func(id int64, budget *memory.Budget) kernel.StateTable {
			return &gathered{id: id, claim: memory.Claim{Budget: budget}}
		},
	}
}

// chain is a group: count rows, from the one added last to the first. A row is a batch's number times MaxRows, plus its place there.
type chain struct{ Table, Last, First, Count int64 }

// link is what is stored beside each value. Of a binary key it has the first bytes.
type link struct{ key, row int64 }

type gathered struct {
	id    int64
	mu    sync.Mutex
	claim memory.Claim
	bytes int64
	store
}

// store has an entry for each batch. keys stays empty for bigints.
type store struct {
	values, keys []*vector.Vector
	links        [][]link
}

func (s *store) link(row int64) *link { return &s.links[row/vector.MaxRows][row%vector.MaxRows] }

func (s *store) key(row int64) string {
	return s.keys[row/vector.MaxRows].String(int(row % vector.MaxRows))
}

func (g *gathered) snapshot() store {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.store
}

func (g *gathered) Add(refs vector.States, inputs []*vector.Vector) error {
	links := make([]link, len(refs))
	var keys *vector.Vector
	if inputs[1].Type == types.Long {
		for i, key := range vector.Slice[int64](inputs[1]) {
			links[i].key = key
		}
	} else {
		keys = inputs[1].Clone()
		for i := range links {
			var start [8]byte
			copy(start[:], keys.String(i))
			links[i].key = int64(binary.BigEndian.Uint64(start[:]) ^ 1<<63)
		}
	}
	first, fits := g.keep(inputs[0].Clone(), keys, links)
	for i := range refs {
		c, row := vector.State[chain](refs, i), first+int64(i)
		if c.Count == 0 {
			c.Table, c.First = g.id, row
		}
		links[i].row, c.Last, c.Count = c.Last, row, c.Count+1
	}
	if !fits {
		return memory.ErrFull
	}
	return nil
}

// keep stores a batch, and returns its first row. The claim leaves room to sort the rows.
func (g *gathered) keep(values, keys *vector.Vector, links []link) (first int64, fits bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	first = int64(len(g.links)) * vector.MaxRows
	g.values, g.links = append(g.values, values), append(g.links, links)
	g.bytes += int64(values.Size() + len(links)*binary.Size(link{}))
	if keys != nil {
		g.keys, g.bytes = append(g.keys, keys), g.bytes+int64(keys.Size())
	}
	return first, g.claim.Grow(2 * g.bytes)
}

func (g *gathered) Merge(into, from vector.States) error {
	s := g.snapshot()
	for i := range into {
		target, source := vector.State[chain](into, i), vector.State[chain](from, i)
		if target.Count == 0 {
			*target = *source
		} else if source.Count > 0 {
			s.link(source.First).row, target.Last, target.Count = target.Last, source.Last, target.Count+source.Count
		}
		*source = chain{}
	}
	return nil
}

func (g *gathered) Finish(refs vector.States, out *vector.Vector, offset int) {
	s := g.snapshot()
	all := s.follow(refs)
	order := func(a, b link) int { return cmp.Compare(a.key, b.key) }
	if s.keys != nil {
		order = func(a, b link) int {
			if a.key != b.key {
				return cmp.Compare(a.key, b.key)
			}
			return strings.Compare(s.key(a.row), s.key(b.row))
		}
	}
	start, rows := out.Children[0].Len, make([]int64, 0, len(all))
	for i := range refs {
		if n := int(vector.State[chain](refs, i).Count); n > 0 {
			out.SetList(offset+i, n)
			slices.SortFunc(all[:n], order)
			for _, l := range all[:n] {
				rows = append(rows, l.row)
			}
			all = all[n:]
		}
	}
	vector.TakeFromBatches(out.Children[0], start, s.values, rows)
}

// follow returns the key and number of each row, group after group. It takes one step along every
// chain in turn, so that the processor waits for many places in memory at once.
func (s *store) follow(refs vector.States) []link {
	type cursor struct{ row, at, end int64 }
	var total int64
	cursors := make([]cursor, 0, len(refs))
	for i := range refs {
		if c := vector.State[chain](refs, i); c.Count > 0 {
			cursors = append(cursors, cursor{c.Last, total + c.Count - 1, total})
			total += c.Count
		}
	}
	all := make([]link, total)
	for len(cursors) > 0 {
		going := cursors[:0]
		for _, c := range cursors {
			l := s.link(c.row)
			all[c.at] = link{l.key, c.row}
			if c.at > c.end {
				going = append(going, cursor{l.row, c.at - 1, c.end})
			}
		}
		cursors = going
	}
	return all
}

// Drop does nothing, since a batch has rows of many groups.
func (*gathered) Drop(vector.States) {}

func (g *gathered) Close() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.store = store{}
	g.claim.Release()
}
