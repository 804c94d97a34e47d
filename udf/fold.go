package udf

import (
	"context"
	"errors"
	"iter"
	"reflect"

	"github.com/iskra-data/iskra"
	"github.com/iskra-data/iskra/internal/opaque"
)

// ErrNoRows is the error of a [Reduce] over no rows.
var ErrNoRows = errors.New("there are no rows to reduce")

// Reducer combines all rows of a DataFrame into one value, whose type is one that a column can hold.
type Reducer[S any] struct {
	// partition gives one state for each partition that has rows.
	partition iskra.Transformer
	// initial gives the result for no rows.
	initial func() (S, error)
	merge   func(S, S) S
}

// state keeps S in one column, whatever it is.
type state[S any] struct{ Value S }

// Reduce makes a Reducer that combines the rows from left to right, starting with the first.
func Reduce[T any](f func(T, T) T) Reducer[T] {
	return Reducer[T]{
		initial:   func() (none T, _ error) { return none, ErrNoRows },
		partition: foldPartition(f, func(first T) (T, error) { return first, nil }, f),
	}
}

// Fold makes a Reducer that combines the rows from left to right, starting with a copy of initial.
func Fold[S, T any](initial S, f func(S, T) S) Reducer[S] {
	initial, invalid := snapshot(initial)
	fresh := func() (S, error) {
		if invalid != nil {
			return initial, invalid
		}
		return snapshot(initial)
	}
	return Reducer[S]{initial: fresh, partition: foldPartition(f, func(first T) (S, error) {
		s, err := fresh()
		if err != nil {
			return s, err
		}
		return f(s, first), nil
	}, f)}
}

// FoldParallel makes a Reducer that folds the partitions in parallel, each from a copy of initial,
// and then merges their results in order. Merging with initial should change nothing.
func FoldParallel[S, T any](initial S, f func(S, T) S, merge func(S, S) S) Reducer[S] {
	reducer := Fold(initial, f)
	reducer.merge = merge
	if merge == nil {
		reducer.partition = iskra.Transformer(opaque.NewTransformer(nil, errNil))
	}
	return reducer
}

func foldPartition[S, T any](f any, start func(T) (S, error), step func(S, T) S) iskra.Transformer {
	return overStream(f, func(_ context.Context, rows iter.Seq[T], yield func(state[S]) bool) (err error) {
		var s S
		started := false
		for row := range rows {
			if started {
				s = step(s, row)
			} else if s, err = start(row); err != nil {
				return err
			}
			started = true
		}
		if started {
			if _, err = snapshot(s); err == nil {
				yield(state[S]{s})
			}
		}
		return err
	})
}

// Run returns the value for df's rows, which are converted as by [iskra.Collect].
func (f Reducer[S]) Run(ctx context.Context, df iskra.DataFrame) (result S, err error) {
	partitions := 0
	if f.merge == nil {
		partitions = 1
	}
	states, err := iskra.Collect[state[S]](ctx, df.Transform(f.partition, iskra.Partitions(partitions, iskra.Hash)))
	if err != nil {
		return result, err
	}
	if len(states) == 0 {
		return f.initial()
	}
	if f.merge == nil {
		return states[0].Value, nil
	}
	return attempt(f.merge, func() S {
		merged := states[0].Value
		for _, s := range states[1:] {
			merged = f.merge(merged, s.Value)
		}
		return merged
	})
}

// snapshot returns what is left of x after it has been a Spark value, as a state that travels is.
func snapshot[T any](x T) (T, error) {
	g, err := fixedType(reflect.TypeFor[T]())
	if err != nil {
		return x, err
	}
	if g.Partial {
		return x, opaque.Misuse("The state, a %T, has unexported or skipped fields, which would be lost.", x)
	}
	v, err := stored(g, x, "state")
	if err != nil {
		return x, err
	}
	return loaded[T](v, "state")
}
