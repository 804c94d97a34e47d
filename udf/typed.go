package udf

import (
	"slices"

	"github.com/iskra-data/iskra"
	"github.com/iskra-data/iskra/internal/opaque"
	"github.com/iskra-data/iskra/internal/userfn/transform"
)

// Map makes a transformer that turns each row into another. Like [FlatMap] and [Filter], it keeps
// the order of the rows, and runs as they pass unless an option asks for partitions.
func Map[A, B any](f func(A) B) iskra.Transformer {
	return mapRows(f, func(c *groupContext, rows []A, out []B) error {
		for i := 0; i < len(rows) && !c.stopped(); i++ {
			out[i] = f(rows[i])
		}
		return nil
	})
}

// TryMap is [Map] for a function that can fail.
func TryMap[A, B any](f func(A) (B, error)) iskra.Transformer {
	return mapRows(f, func(c *groupContext, rows []A, out []B) (err error) {
		for i := 0; i < len(rows) && err == nil && !c.stopped(); i++ {
			out[i], err = f(rows[i])
		}
		return err
	})
}

func mapRows[A, B any](f any, loop func(*groupContext, []A, []B) error) iskra.Transformer {
	return eachRow(f, func(in *input[A], out *output[B]) error {
		out.input, out.values = &in.chain, slices.Grow(out.values[:0], len(in.values))[:len(in.values)]
		return loop(out.context, in.values, out.values)
	})
}

// FlatMap makes a transformer that turns each row into any number of rows.
// A column that passes through is repeated for each of them.
func FlatMap[A, B any](f func(A) []B) iskra.Transformer {
	return eachRow(f, func(in *input[A], out *output[B]) error {
		if out.input == nil {
			out.input = &transform.Chain{}
		}
		out.input.Reset()
		out.values = out.values[:0]
		rows := in.values
		for _, span := range in.chain.Spans {
			for i, row := range rows[:span.N] {
				if out.context.stopped() {
					return nil
				}
				made := f(row)
				out.values = append(out.values, made...)
				for j := 0; out.passes && j < len(made); j++ {
					out.input.Add(transform.Span{Batch: span.Batch, From: span.From + i, N: 1})
				}
			}
			rows = rows[span.N:]
		}
		return nil
	})
}

func eachRow[A, B any](f any, loop func(*input[A], *output[B]) error) iskra.Transformer {
	return declare(f, 1, func(b *binding) (opener, error) {
		b.Whole, b.RowWise = true, true
		newInput, newOutput := inputOf[A](b, 0), outputOf[B](b, true)
		return func(c *groupContext) runFunc {
			in, out := newInput(), newOutput(c)
			return func(g *transform.Group, emit func(transform.Rows) error) (err error) {
				if err = in.load(c, g.Inputs[0]); err == nil {
					err = c.outcome(loop(in, out))
				}
				return out.emit(emit, err)
			}
		}, b.err
	})
}

// Filter makes a transformer that keeps the rows for which f is true, with all their columns.
func Filter[A any](f func(A) bool) iskra.Transformer {
	return declare(f, 1, func(b *binding) (opener, error) {
		newInput := inputOf[A](b, 0)
		b.Whole, b.RowWise, b.Bound.Schema, b.Reads = true, true, b.Inputs[0], nil
		if b.Signature.Schema != "" && b.Signature.Schema != "*" {
			b.failed(opaque.Misuse("A filter keeps its input's columns, so its schema cannot be %q.", b.Signature.Schema))
		}
		return func(c *groupContext) runFunc {
			in, kept := newInput(), &transform.Chain{}
			return func(g *transform.Group, emit func(transform.Rows) error) error {
				if err := in.load(c, g.Inputs[0]); err != nil {
					return err
				}
				kept.Reset()
				rows := in.values
				for _, span := range in.chain.Spans {
					start := 0
					for i := range span.N + 1 {
						if c.stopped() {
							return c.failure
						}
						if i < span.N && f(rows[i]) {
							continue
						}
						if i > start {
							kept.Add(transform.Span{Batch: span.Batch, From: span.From + start, N: i - start})
						}
						start = i + 1
					}
					rows = rows[span.N:]
				}
				return emit(kept)
			}
		}, b.err
	})
}
