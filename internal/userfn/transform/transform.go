// Package transform says what a function over groups of rows is, whatever its language and
// whichever engine runs it, and brings the rows of each group together. It is pure Go.
//
// An engine binds a [Func] to the schemas of its inputs, opens a [Runner] for each thread,
// and passes it one [Group] after the other through [Call].
package transform

import (
	"context"

	"github.com/iskra-data/iskra/internal/conf"
	"github.com/iskra-data/iskra/internal/userfn/declarations"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

// Func is a user's function from the rows of a group to other rows.
// All that varies between its uses is in the Signature, which is plain data.
type Func struct {
	Name string
	// Site is the file and line of a function that has no name of its own.
	Site string
	Bind func(Signature) (*Bound, error)
	// Ref is how a worker process finds the function.
	Ref declarations.Ref
}

// Signature describes one use of a Func.
type Signature struct {
	// Inputs has one schema, or for a cotransform several.
	Inputs []*types.Struct
	// Key has no fields where the rows are not grouped by key.
	Key *types.Struct
	// Schema is a schema expression for the output, or empty for the function's own.
	Schema string
	// Params is JSON, or empty.
	Params string
	Keep   Keep
	// SnakeCase names the columns of struct fields that have no tag so.
	SnakeCase bool
	conf.Names
}

// Keep says which columns come before a function's own, where there is no schema expression.
type Keep uint8

// The kinds of Keep.
const (
	KeepNothing Keep = iota
	KeepKeys
	KeepInput
)

// Bound is a Func for one Signature. Making one starts nothing: it may be wanted only for its Schema.
type Bound struct {
	Schema *types.Struct
	// Reads, if not nil, says for each input which columns the function looks at.
	// The others may be nil in its batches.
	Reads [][]bool
	// Whole promises that Run emits at most once, and that those Rows, which may refer to
	// the group's batches, last until the next Run.
	Whole bool
	// RowWise promises that the result does not depend on where the input is cut into partitions.
	RowWise bool
	// WantsOrder asks for each group's rows in their order, even where that takes time and the user has not sorted.
	WantsOrder bool
	// Numbered marks the result of [Numbered].
	Numbered bool
	// Open returns the runner for one thread. The context ends with the query.
	Open func(ctx context.Context) (Runner, error)
}

// Runner runs a function on one group at a time.
type Runner interface {
	// Run need not read all of the group. If emit fails, it returns that error.
	// Unless the function is Whole, the Rows need last only until emit returns.
	Run(g *Group, emit func(Rows) error) error
	Close()
}

// Group is the rows that have one key, or without keys the rows of one partition.
// It and its batches last until the next group starts, and must not be changed.
type Group struct {
	// Key is one row, with the columns of the Signature's Key. Without keys its Batch is nil.
	Key    Span
	Inputs []Reader
}

// Span is N rows of a batch, from row From on.
type Span struct {
	Batch   *vector.Batch
	From, N int
}

// Reader gives one input's rows of a group.
type Reader interface {
	// Next returns the next rows, or a Span with none at the end. For a function that is not
	// Whole, a Span lasts only until the next call.
	Next() (Span, error)
}

// Rows is output of a function, which has yet to be stored.
type Rows interface {
	Len() int
	// Write stores n rows, from row from on, in the rows of out from at on. Out has a vector
	// for each column of the Bound's Schema, which is nil if that column is not wanted.
	Write(out []*vector.Vector, at, from, n int) error
}

// Len returns N.
func (s Span) Len() int { return s.N }

// Write copies rows, which makes a Span usable as Rows.
func (s Span) Write(out []*vector.Vector, at, from, n int) error {
	for i, v := range out {
		if v != nil {
			v.Copy(at, s.Batch.Columns[i], s.From+from, n)
		}
	}
	return nil
}

// MoveTo takes rows off s and appends them to b, until that has the most that it may.
func (s *Span) MoveTo(b *vector.Batch, most int) {
	n := min(s.N, most-b.Len)
	for i, column := range b.Columns {
		column.Copy(column.Extend(n), s.Batch.Columns[i], s.From, n)
	}
	b.Len, s.From, s.N = b.Len+n, s.From+n, s.N-n
}

// Spans is a Reader of rows that are in memory.
type Spans []Span

// Next takes the first span that has rows.
func (s *Spans) Next() (next Span, _ error) {
	for len(*s) > 0 && next.N == 0 {
		next, *s = (*s)[0], (*s)[1:]
	}
	return next, nil
}
