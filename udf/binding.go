package udf

import (
	"cmp"
	"context"
	"errors"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/iskra-data/iskra"
	"github.com/iskra-data/iskra/internal/opaque"
	"github.com/iskra-data/iskra/internal/userfn/declarations"
	"github.com/iskra-data/iskra/internal/userfn/transform"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/sparkerr"
)

// This file binds a transformer to its inputs, and brings their rows to it.

// declareFunc makes every Transformer. The user's function f gives it its name.
func declareFunc(f any, bind func(transform.Signature) (*transform.Bound, error)) iskra.Transformer {
	if reflect.ValueOf(f).IsNil() {
		return iskra.Transformer(opaque.NewTransformer(nil, errNil))
	}
	declared := &transform.Func{Name: nameOf(f), Site: siteOf(f), Bind: bind}
	declared.Ref = declarations.Declare(declared)
	return iskra.Transformer(opaque.NewTransformer(declared, nil))
}

// declare makes a transformer with the given number of inputs and no parameters.
func declare(f any, inputs int, bind func(*binding) (opener, error)) iskra.Transformer {
	return declareFunc(f, func(signature transform.Signature) (*transform.Bound, error) {
		if len(signature.Inputs) != inputs {
			return nil, sparkerr.New("WRONG_NUM_ARGS.WITHOUT_SUGGESTION",
				"The function takes %d frames, but is given %d.", inputs, len(signature.Inputs))
		}
		if !slices.Contains([]string{"", "{}", "null"}, signature.Params) {
			return nil, opaque.Misuse("The function takes no parameters. Declare it with udf.WithParams.")
		}
		b := &binding{Signature: signature, Bound: &transform.Bound{Reads: make([][]bool, inputs)}}
		open, err := bind(b)
		if err != nil {
			return nil, err
		}
		b.Open = func(ctx context.Context) (transform.Runner, error) {
			c := &groupContext{Context: ctx, Signature: &b.Signature}
			c.unwatch = context.AfterFunc(ctx, func() { c.stop.Store(true) })
			c.run = open(c)
			return c, nil
		}
		return b.Bound, nil
	})
}

// binding is a transformer on its way to being bound. It keeps the first error.
type binding struct {
	transform.Signature
	*transform.Bound
	err error
}

func (b *binding) failed(err error) bool {
	b.err = cmp.Or(b.err, err)
	return b.err != nil
}

type (
	// opener makes one thread's buffers.
	opener  func(*groupContext) runFunc
	runFunc func(g *transform.Group, emit func(transform.Rows) error) error
)

// groupContext is one thread's runner, and the context that its function gets.
type groupContext struct {
	context.Context
	*transform.Signature
	run   runFunc
	group *transform.Group
	// stop is set soon after the context ends, and is cheap enough to read for each row.
	stop    atomic.Bool
	unwatch func() bool

	// A function that streams does not see why its input or output has stopped.
	failure error
	ranged  bool

	mu       sync.Mutex
	keyInput any
	closed   bool
}

type groupContextKey struct{}

func (c *groupContext) Value(key any) any {
	if key == (groupContextKey{}) {
		return c
	}
	return c.Context.Value(key)
}

func (c *groupContext) Run(g *transform.Group, emit func(transform.Rows) error) error {
	c.group, c.failure, c.ranged = g, nil, false
	return c.run(g, emit)
}

func (c *groupContext) Close() {
	c.unwatch()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.closed = true
}

// stopped reports whether the query has ended, and if so makes that the call's failure.
func (c *groupContext) stopped() bool { return c.stop.Load() && c.fail(c.Err()) }

func (c *groupContext) fail(err error) bool {
	c.failure = cmp.Or(c.failure, err)
	return c.failure != nil
}

// outcome returns the error of a function that streams, given the one that it returned.
func (c *groupContext) outcome(err error) error { return cmp.Or(c.failure, err) }

// spans yields the group's rows, at most vector.MaxRows at a time.
func (c *groupContext) spans(yield func(transform.Span) bool) {
	if c.ranged {
		c.fail(errors.New("it ranged over its rows twice, and they come only once"))
		return
	}
	for c.ranged = true; ; {
		span, err := c.group.Inputs[0].Next()
		if c.fail(err) || span.N == 0 {
			return
		}
		for done := 0; done < span.N; done += vector.MaxRows {
			if c.fail(c.Err()) || !yield(transform.Span{Batch: span.Batch, From: span.From + done, N: min(vector.MaxRows, span.N-done)}) {
				return
			}
		}
	}
}

// input holds rows as Go values.
type input[T any] struct {
	record *vector.Record[T]
	reader *vector.RowReader[T]
	chain  transform.Chain
	values []T
	buffer []T
}

func inputOf[T any](b *binding, side int) func() *input[T] {
	record, err := vector.RecordOf[T](false)
	if b.failed(err) {
		return nil
	}
	decoder, err := vector.NewRowDecoder[T](b.Inputs[side])
	b.failed(err)
	b.Reads[side] = record.Reads(b.Inputs[side])
	return func() *input[T] { return &input[T]{record: record, reader: decoder.Reader()} }
}

func (in *input[T]) resize(n int) {
	in.buffer = slices.Grow(in.buffer[:0], n)
	in.values = in.buffer[:n:n]
}

func (in *input[T]) read(span transform.Span) error {
	in.resize(span.N)
	return in.reader.Read(span.Batch, span.From, in.values)
}

// load reads a whole group.
func (in *input[T]) load(c *groupContext, r transform.Reader) error {
	if err := in.chain.Load(r); err != nil {
		return err
	}
	in.resize(in.chain.Len())
	rest := in.values
	for _, span := range in.chain.Spans {
		if c.stopped() {
			return c.failure
		}
		if err := in.reader.Read(span.Batch, span.From, rest[:span.N]); err != nil {
			return err
		}
		rest = rest[span.N:]
	}
	return nil
}

type loader interface {
	load(*groupContext, transform.Reader) error
}

func loadAll(c *groupContext, g *transform.Group, inputs ...loader) error {
	for i, in := range inputs {
		if err := in.load(c, g.Inputs[i]); err != nil {
			return err
		}
	}
	return nil
}

// columnInput holds a group as a struct of slices.
type columnInput[T any] struct {
	record  *vector.Record[T]
	reader  *vector.ColumnReader[T]
	chain   transform.Chain
	columns T
}

func columnInputOf[T any](b *binding) func() *columnInput[T] {
	record, err := vector.RecordOf[T](true)
	if b.failed(err) {
		return nil
	}
	_, err = record.ColumnReader(b.Inputs[0])
	b.failed(err)
	b.Reads[0] = record.Reads(b.Inputs[0])
	return func() *columnInput[T] {
		reader, _ := record.ColumnReader(b.Inputs[0]) // checked above
		return &columnInput[T]{record: record, reader: reader}
	}
}

func (in *columnInput[T]) load(c *groupContext, r transform.Reader) error {
	if err := in.chain.Load(r); err != nil {
		return err
	}
	in.reader.Prepare(&in.columns, in.chain.Len())
	at := 0
	for _, span := range in.chain.Spans {
		if c.stopped() {
			return c.failure
		}
		if err := in.reader.Read(span.Batch, span.From, span.N, at); err != nil {
			return err
		}
		at += span.N
	}
	return nil
}
