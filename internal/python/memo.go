package python

import (
	"encoding/binary"
	"math"
	"reflect"
	"sync"

	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

const (
	// probation is how many repeated arguments must get their earlier result before a function is
	// taken for deterministic. Many that are not lack the mark, and on Spark get away with it.
	probation = 10_000
	// memoBytes bounds what one use of a function keeps, counting entryBytes for a map's entry.
	memoBytes  = 64 << 20
	entryBytes = 64
	// After trialRows rows, a memo is dropped unless one row in minHitShare was a repeat.
	trialRows   = 200_000
	minHitShare = 8
)

// memo calls a row function once for each distinct tuple of arguments, within one query.
type memo struct {
	evaluate func(args []*vector.Vector, out *vector.Vector) (evaluation, error)

	mu sync.RWMutex
	// rows has the row in results for each tuple. It is nil once the memo has been dropped.
	rows                 map[string]int
	results              *vector.Vector
	bytes, seen, repeats int
}

func newMemo(result types.Type, evaluate func([]*vector.Vector, *vector.Vector) (evaluation, error)) *memo {
	return &memo{evaluate: evaluate, rows: map[string]int{}, results: vector.New(result, 0)}
}

func (m *memo) run(args []*vector.Vector, out *vector.Vector) error {
	m.mu.RLock()
	dropped, trusted := m.rows == nil, m.repeats >= probation
	m.mu.RUnlock()
	if dropped || !trusted {
		e, err := m.evaluate(args, out)
		if err == nil && !dropped {
			m.learn(args, out, e, 0)
		}
		return err
	}
	missing, firsts := m.recall(args, out)
	if len(firsts) == 0 {
		m.learn(nil, vector.New(out.Type, 0), evaluation{}, out.Len)
		return nil
	}
	fresh := make([]*vector.Vector, len(args))
	for j, arg := range args {
		fresh[j] = vector.New(arg.Type, len(firsts))
		for i, row := range firsts {
			fresh[j].Copy(i, arg, row, 1)
		}
	}
	results := vector.New(out.Type, len(firsts))
	e, err := m.evaluate(fresh, results)
	if err != nil {
		return err
	}
	for _, miss := range missing {
		out.Copy(miss.row, results, miss.first, 1)
	}
	m.learn(fresh, results, e, out.Len-len(firsts))
	return nil
}

// miss is a row with no result yet, and the index of the first such row with the same arguments.
type miss struct{ row, first int }

func (m *memo) recall(args []*vector.Vector, out *vector.Vector) (missing []miss, firsts []int) {
	keyOf, inBatch := keys(args), map[string]int{}
	m.mu.RLock()
	defer m.mu.RUnlock()
	for i := range out.Len {
		key := keyOf(i)
		if row, ok := m.rows[string(key)]; ok {
			out.Copy(i, m.results, row, 1)
			continue
		}
		first, ok := inBatch[string(key)]
		if !ok {
			first, firsts = len(firsts), append(firsts, i)
			inBatch[string(key)] = first
		}
		missing = append(missing, miss{i, first})
	}
	return missing, firsts
}

// learn keeps new results, and checks the others against those that it has.
func (m *memo) learn(args []*vector.Vector, results *vector.Vector, e evaluation, spared int) {
	keyOf := keys(args)
	m.mu.Lock()
	defer m.mu.Unlock()
	m.seen, m.repeats = m.seen+spared+results.Len, m.repeats+spared
	drop := m.rows == nil || e.random
	for i := 0; i < results.Len && !drop; i++ {
		key := keyOf(i)
		if row, ok := m.rows[string(key)]; ok {
			m.repeats++
			drop = !reflect.DeepEqual(m.results.Get(row), results.Get(i))
		} else if m.bytes < memoBytes {
			m.bytes += len(key) + entryBytes + e.bytes/results.Len
			m.rows[string(key)] = m.results.Len
			m.results.Copy(m.results.Extend(1), results, i, 1)
		}
	}
	if drop || m.seen > trialRows && m.repeats*minHitShare < m.seen {
		m.rows, m.results = nil, nil
	}
}

// keys returns a function whose bytes, which last until its next call, are equal for identical rows.
// Unlike in a GROUP BY, 0.0 and -0.0 differ.
func keys(args []*vector.Vector) func(row int) []byte {
	appenders := make([]func([]byte, int) []byte, len(args))
	for j, arg := range args {
		appenders[j] = appender(arg)
	}
	var key []byte
	return func(row int) []byte {
		key = key[:0]
		for j, arg := range args {
			if arg.IsNull(row) {
				key = append(key, 0)
			} else {
				key = appenders[j](append(key, 1), row)
			}
		}
		return key
	}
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
