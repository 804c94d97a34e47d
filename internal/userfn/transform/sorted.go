package transform

import "github.com/iskra-data/iskra/internal/vector"

// Sorted cuts batches in which equal keys are adjacent into groups. It holds one batch at a time.
type Sorted struct {
	read          func() (*vector.Batch, error)
	keys, columns []int

	// rows and key are views of the current batch, whose next row is at.
	rows, key *vector.Batch
	at        int
	ended     bool
	group     Group
}

// NewSorted returns the groups of the batches that read gives until it returns nil. Those must
// stay as they are. Keys and columns list the key's and the input's columns, as for [Pick].
func NewSorted(read func() (*vector.Batch, error), keys, columns []int) *Sorted {
	s := &Sorted{read: read, keys: keys, columns: columns, rows: &vector.Batch{}}
	s.group.Inputs = []Reader{(*sortedRows)(s)}
	return s
}

// Pick returns a view of the columns of b at the given indexes. A negative index gives nil.
func Pick(b *vector.Batch, indexes []int) *vector.Batch {
	view := &vector.Batch{Len: b.Len, Columns: make([]*vector.Vector, len(indexes))}
	for i, index := range indexes {
		if index >= 0 {
			view.Columns[i] = b.Columns[index]
		}
	}
	return view
}

// Next skips what is left of the current group, and returns the next one, or nil at the end.
func (s *Sorted) Next() (*Group, error) {
	for s.group.Key.Batch != nil {
		rest, err := (*sortedRows)(s).Next()
		if err != nil {
			return nil, err
		}
		if rest.N == 0 {
			break
		}
	}
	if err := s.fill(); err != nil || s.ended {
		return nil, err
	}
	s.group.Key = Span{s.key, s.at, 1}
	return &s.group, nil
}

// fill moves on to a batch that has rows left, if there is one.
func (s *Sorted) fill() error {
	for s.at == s.rows.Len && !s.ended {
		b, err := s.read()
		if err != nil {
			return err
		}
		s.ended = b == nil
		if !s.ended {
			s.rows, s.key, s.at = Pick(b, s.columns), Pick(b, s.keys), 0
		}
	}
	return nil
}

// sortedRows reads the current group.
type sortedRows Sorted

func (s *sortedRows) Next() (Span, error) {
	if err := (*Sorted)(s).fill(); err != nil || s.ended {
		return Span{}, err
	}
	key, from := s.group.Key, s.at
	if s.key.Same(s.rows.Len-1, key.Batch, key.From) {
		s.at = s.rows.Len
	}
	for s.at < s.rows.Len && s.key.Same(s.at, key.Batch, key.From) {
		s.at++
	}
	return Span{s.rows, from, s.at - from}, nil
}
