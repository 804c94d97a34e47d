// Package resultcache calls a deterministic row function once for each distinct tuple of arguments.
//
// A memo serves one use of a function in one query, and is safe for concurrent use.
package resultcache

import (
	"encoding/binary"
	"math"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/iskra-data/iskra/internal/kernel"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

const (
	// probation is how many repeated arguments must get their earlier result before a function is
	// taken for deterministic. Many that are not lack the mark, and on Spark get away with it.
	probation = 10_000
	// memoBytes bounds what a memo keeps, to within a batch, counting entryBytes for a map's entry.
	memoBytes  = 32 << 20
	entryBytes = 64
	// After trialRows rows, a memo is dropped unless one row in minHitShare was a repeat.
	trialRows   = 200_000
	minHitShare = 8
)

// Evaluate is a kernel that also reports whether it was seen to draw random numbers.
type Evaluate func(args []*vector.Vector, out *vector.Vector) (random bool, err error)

// memo knows a tuple by a seeded 128-bit hash, which keeps its entries small and free of pointers.
type memo struct {
	evaluate Evaluate
	seed     uint64

	mu sync.RWMutex
	// rows has the row in results for each tuple. It is nil once the memo has been dropped.
	rows          map[digest]int32
	results       *vector.Vector
	seen, repeats int
}

type digest = xxh3.Uint128

// Takes reports whether a memo can serve a function of these arguments.
// Most functions that take nothing make something up, such as an ID, and are not marked for it.
func Takes(args []types.Type) bool {
	return len(args) > 0 && !slices.ContainsFunc(args, func(t types.Type) bool {
		return coerce.IsNested(t) || t == types.CalendarInterval || t == types.Variant
	})
}

// New returns evaluate behind a cache of its results.
func New(result types.Type, evaluate Evaluate) kernel.Func { return newMemo(result, evaluate).run }

func newMemo(result types.Type, evaluate Evaluate) *memo {
	return &memo{evaluate: evaluate, seed: rand.Uint64(), rows: map[digest]int32{}, results: vector.New(result, 0)}
}

func (m *memo) run(args []*vector.Vector, out *vector.Vector) error {
	m.mu.RLock()
	dropped, trusted := m.rows == nil, m.repeats >= probation
	m.mu.RUnlock()
	if dropped || !trusted {
		random, err := m.evaluate(args, out)
		if err == nil && !dropped {
			m.learn(m.digests(args, out.Len), out, random, 0)
		}
		return err
	}
	digests := m.digests(args, out.Len)
	missing := m.recall(digests, out)
	// Of the missing rows with one digest, only the first goes to the function.
	var firsts []int32
	var distinct []digest
	places, placeOf := make([]int, len(missing)), make(map[digest]int, len(missing))
	for i, row := range missing {
		place, ok := placeOf[digests[row]]
		if !ok {
			place, firsts, distinct = len(firsts), append(firsts, row), append(distinct, digests[row])
			placeOf[digests[row]] = place
		}
		places[i] = place
	}
	var random bool
	results := vector.New(out.Type, len(firsts))
	results.Stop = out.Stop
	if len(firsts) > 0 {
		fresh := make([]*vector.Vector, len(args))
		for j, arg := range args {
			fresh[j] = vector.New(arg.Type, len(firsts))
			vector.Take(fresh[j], 0, arg, firsts)
		}
		var err error
		if random, err = m.evaluate(fresh, results); err != nil {
			return err
		}
	}
	for i, row := range missing {
		out.Copy(int(row), results, places[i], 1)
	}
	m.learn(distinct, results, random, out.Len-len(firsts))
	return nil
}

// recall fills in the results that it has, and returns the other rows.
func (m *memo) recall(digests []digest, out *vector.Vector) (missing []int32) {
	m.mu.RLock()
	defer m.mu.RUnlock()
	for i, d := range digests {
		if row, ok := m.rows[d]; ok {
			out.Copy(i, m.results, int(row), 1)
		} else {
			missing = append(missing, int32(i))
		}
	}
	return missing
}

// learn keeps new results, and checks the others against those that it has.
func (m *memo) learn(digests []digest, results *vector.Vector, random bool, spared int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.seen, m.repeats = m.seen+spared+results.Len, m.repeats+spared
	drop := m.rows == nil || random
	full := drop || m.results.Size()+entryBytes*len(m.rows) > memoBytes
	for i := 0; i < results.Len && !drop; i++ {
		if row, ok := m.rows[digests[i]]; ok {
			m.repeats++
			drop = !m.results.Same(int(row), results, i)
		} else if !full {
			m.rows[digests[i]] = int32(m.results.Len)
			m.results.Copy(m.results.Extend(1), results, i, 1)
		}
	}
	if drop || m.seen > trialRows && m.repeats*minHitShare < m.seen {
		m.rows, m.results = nil, nil
	}
}

// digests tells 0.0 from -0.0, as a function can and a GROUP BY does not.
func (m *memo) digests(args []*vector.Vector, rows int) []digest {
	appenders := make([]func([]byte, int) []byte, len(args))
	for j, arg := range args {
		appenders[j] = appender(arg)
	}
	digests, key := make([]digest, rows), make([]byte, 0, 256)
	for row := range digests {
		key = key[:0]
		for j, arg := range args {
			if arg.IsNull(row) {
				key = append(key, 0)
			} else {
				key = appenders[j](append(key, 1), row)
			}
		}
		digests[row] = xxh3.Hash128Seed(key, m.seed)
	}
	return digests
}

func appender(v *vector.Vector) func(key []byte, row int) []byte {
	word := binary.LittleEndian.AppendUint64
	switch v.Type {
	case types.String, types.Binary:
		return func(key []byte, row int) []byte {
			s := v.String(row)
			return append(binary.AppendUvarint(key, uint64(len(s))), s...)
		}
	case types.Boolean, types.Void:
		values := vector.Slice[bool](v)
		return func(key []byte, row int) []byte {
			if values[row] {
				return append(key, 1)
			}
			return append(key, 0)
		}
	case types.Float:
		values := vector.Slice[float32](v)
		return func(key []byte, row int) []byte { return word(key, uint64(math.Float32bits(values[row]))) }
	case types.Double:
		values := vector.Slice[float64](v)
		return func(key []byte, row int) []byte { return word(key, math.Float64bits(values[row])) }
	}
	values := vector.Slice[vector.Int128](v)
	return func(key []byte, row int) []byte { return word(word(key, values[row].Lo), uint64(values[row].Hi)) }
}
