package collection

import (
	"slices"

	"github.com/iskra-data/iskra/internal/kernel"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// MapRules says how keys become those of a map.
type MapRules struct {
	// LastWins keeps the last value of a repeated key, which is otherwise an error.
	LastWins bool
	// KeepsKeys leaves the sign of a key -0.0, unless some key is repeated.
	KeepsKeys bool
}

// mapBuilder writes maps from runs of keys and values, by Spark's rules for null and repeated keys.
type mapBuilder struct {
	MapRules
	keys, values *vector.Vector
	encode       encoder
	seen         index
	chosen       []entry
}

// entry holds the rows of a key and of its value.
type entry struct{ key, value int }

func newMapBuilder(keys, values *vector.Vector, rules MapRules) *mapBuilder {
	return &mapBuilder{MapRules: rules, keys: keys, values: values, encode: keysOf(keys, false)}
}

// write sets row i of out to the map of n keys and values, which start at first.
func (b *mapBuilder) write(out *vector.Vector, i int, first entry, n int) error {
	b.seen.reset(n)
	b.chosen = b.chosen[:0]
	for j := range n {
		e := entry{first.key + j, first.value + j}
		if b.keys.IsNull(e.key) {
			return sparkerr.New("NULL_MAP_KEY", "A map's key cannot be null.")
		}
		switch id, added := b.seen.add(b.encode, e.key); {
		case added:
			b.chosen = append(b.chosen, e)
		case b.LastWins:
			b.chosen[id].value = e.value
		default:
			return sparkerr.New("DUPLICATED_MAP_KEY", "The map key %v occurs twice. "+
				`To keep the last value, set "spark.sql.mapKeyDedupPolicy" to "LAST_WIN".`, b.keys.Get(e.key))
		}
	}
	at, entries := out.SetList(i, len(b.chosen)), out.Children[0].Children
	if len(b.chosen) == n {
		entries[0].Copy(at, b.keys, first.key, n)
		entries[1].Copy(at, b.values, first.value, n)
		if b.KeepsKeys {
			return nil
		}
	} else {
		for j, e := range b.chosen {
			entries[0].Copy(at+j, b.keys, e.key, 1)
			entries[1].Copy(at+j, b.values, e.value, 1)
		}
	}
	normalizeKeys(entries[0], at)
	return nil
}

// normalizeKeys turns -0.0 into 0.0, from row first on.
func normalizeKeys(keys *vector.Vector, first int) {
	switch keys.Type {
	case types.Float:
		unsignZeros(vector.Output[float32](keys)[first:])
	case types.Double:
		unsignZeros(vector.Output[float64](keys)[first:])
	}
}

func unsignZeros[T float32 | float64](values []T) {
	for i, value := range values {
		if value == 0 {
			values[i] = 0
		}
	}
}

// MapFromArrays returns the kernel that pairs an array of keys with an array of values.
func MapFromArrays(rules MapRules) kernel.Func {
	return func(args []*vector.Vector, out *vector.Vector) error {
		b := newMapBuilder(args[0].Children[0], args[1].Children[0], rules)
		return kernel.EachRow(args, out, func(i int) error {
			keys, n := args[0].List(i)
			values, m := args[1].List(i)
			if n != m {
				return sparkerr.New("_LEGACY_ERROR_TEMP_2128", "A map cannot be made of %d keys and %d values.", n, m)
			}
			return b.write(out, i, entry{keys, values}, n)
		})
	}
}

// MapFromEntries returns the kernel that makes a map of an array of pairs. A null pair makes it null.
func MapFromEntries(rules MapRules) kernel.Func {
	return func(args []*vector.Vector, out *vector.Vector) error {
		pairs := args[0].Children[0]
		b := newMapBuilder(pairs.Children[0], pairs.Children[1], rules)
		return kernel.EachRow(args, out, func(i int) error {
			offset, n := args[0].List(i)
			if pairs.AnyNull(offset, n) {
				out.SetNull(i)
				return nil
			}
			return b.write(out, i, entry{offset, offset}, n)
		})
	}
}

// EntriesAsMap makes a map of an array of pairs, with no check of their keys.
func EntriesAsMap(args []*vector.Vector, out *vector.Vector) error {
	out.Copy(0, args[0], 0, out.Len)
	return nil
}

// ZipMaps gives a struct for each key of two maps: the key, and its value in each of them or null.
func ZipMaps(args []*vector.Vector, out *vector.Vector) error {
	sides := [2][]*vector.Vector{args[0].Children[0].Children, args[1].Children[0].Children}
	encoders := [2]encoder{keysOf(sides[0][0], true), keysOf(sides[1][0], true)}
	var seen index
	var rows [][2]int
	return kernel.EachRow(args, out, func(i int) error {
		_, m := args[0].List(i)
		_, n := args[1].List(i)
		seen.reset(m + n)
		rows = rows[:0]
		for side, encode := range encoders {
			offset, n := args[side].List(i)
			for j := offset; j < offset+n; j++ {
				id, added := seen.add(encode, j)
				if added {
					rows = append(rows, [2]int{-1, -1})
				}
				if rows[id][side] < 0 {
					rows[id][side] = j
				}
			}
		}
		at, fields := out.SetList(i, len(rows)), out.Children[0].Children
		for j, pair := range rows {
			for side, row := range pair {
				if row < 0 {
					fields[1+side].SetNull(at + j)
					continue
				}
				fields[1+side].Copy(at+j, sides[side][1], row, 1)
				if side == 0 || pair[0] < 0 {
					fields[0].Copy(at+j, sides[side][0], row, 1)
				}
			}
		}
		normalizeKeys(fields[0], at)
		return nil
	})
}

// Lookup returns the kernel that finds its one argument in a constant map of type t.
func Lookup(t *types.Map, m vector.Map) kernel.Func {
	if t.Key == types.String && t.Value == types.String {
		return lookupText(m)
	}
	keys, values := vector.New(t.Key, len(m.Keys)), vector.New(t.Value, len(m.Keys))
	var table index
	table.reset(2 * len(m.Keys))
	for i, key := range m.Keys {
		keys.Set(i, key)
		values.Set(i, m.Values[i])
	}
	encode := valueKeys(keys, false)
	var rows []int // from_json can make a map with a repeated key, of which the first counts
	for i := range m.Keys {
		if _, added := table.add(encode, i); added {
			rows = append(rows, i)
		}
	}
	return func(args []*vector.Vector, out *vector.Vector) error {
		encode, key := valueKeys(args[0], false), []byte(nil)
		return kernel.EachRow(args, out, func(i int) error {
			key = encode(key[:0], i)
			if id := table.find(key); id >= 0 {
				out.Copy(i, values, rows[id], 1)
			} else {
				out.SetNull(i)
			}
			return nil
		})
	}
}

// lookupText is Lookup for the commonest table, from strings to strings.
func lookupText(m vector.Map) kernel.Func {
	table := make(map[string]any, len(m.Keys))
	for i, key := range slices.Backward(m.Keys) {
		table[key.(string)] = m.Values[i]
	}
	return func(args []*vector.Vector, out *vector.Vector) error {
		keys := args[0]
		for i := range out.Len {
			if keys.IsNull(i) {
				out.SetNull(i)
			} else if value, ok := table[keys.String(i)].(string); ok {
				out.SetString(i, value)
			} else {
				out.SetNull(i)
			}
		}
		return nil
	}
}
