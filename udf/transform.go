package udf

import (
	"context"
	"encoding/json"
	"iter"
	"reflect"
	"slices"
	"strings"

	"github.com/iskra-data/iskra"
	"github.com/iskra-data/iskra/internal/opaque"
	"github.com/iskra-data/iskra/internal/userfn/transform"
	"github.com/iskra-data/iskra/internal/vector"
)

// Rows makes a transformer of a function over a group's rows. Their types are as for [iskra.Collect]
// and [iskra.FromSlice]. The function may change its slice and return it. The slice is used again
// for the next group, but the values in it may be kept.
func Rows[A, B any](f func(rows []A) []B) iskra.Transformer {
	return overRows(f, func(_ context.Context, rows []A) ([]B, error) { return f(rows), nil })
}

// TryRows is [Rows] for a function that can fail, or needs its [Key]. The context ends with the query.
func TryRows[A, B any](f func(ctx context.Context, rows []A) ([]B, error)) iskra.Transformer {
	return overRows(f, f)
}

// Each makes a transformer that returns no rows, for [iskra.DataFrame.OutTransform].
func Each[A any](f func(ctx context.Context, rows []A) error) iskra.Transformer {
	return overRows(f, func(ctx context.Context, rows []A) ([]struct{ None bool }, error) { return nil, f(ctx, rows) })
}

func overRows[A, B any](f any, call func(context.Context, []A) ([]B, error)) iskra.Transformer {
	return declare(f, 1, func(b *binding) (opener, error) {
		b.Whole = true
		newInput, newOutput := inputOf[A](b, 0), outputOf[B](b, true)
		return func(c *groupContext) runFunc {
			in, out := newInput(), newOutput(c)
			out.input = &in.chain
			order := out.orderCheck(rowFields(in.record, &in.values), rowFields(out.record, &out.values))
			return func(g *transform.Group, emit func(transform.Rows) error) (err error) {
				if err = in.load(c, g.Inputs[0]); err == nil {
					order.start()
					out.values, err = call(c, in.values)
				}
				return out.emit(emit, order.finish(err))
			}
		}, b.err
	})
}

// Zip2 makes a cotransform of two frames, for [iskra.Zip]. A frame that lacks the key gives no rows.
func Zip2[A, B, R any](f func(ctx context.Context, a []A, b []B) ([]R, error)) iskra.Transformer {
	return declare(f, 2, func(b *binding) (opener, error) {
		b.Whole = true
		newA, newB, newOutput := inputOf[A](b, 0), inputOf[B](b, 1), outputOf[R](b, false)
		return func(c *groupContext) runFunc {
			x, y, out := newA(), newB(), newOutput(c)
			return func(g *transform.Group, emit func(transform.Rows) error) (err error) {
				if err = loadAll(c, g, x, y); err == nil {
					out.values, err = f(c, x.values, y.values)
				}
				return out.emit(emit, err)
			}
		}, b.err
	})
}

// Zip3 is [Zip2] for three frames.
func Zip3[A, B, C, R any](f func(ctx context.Context, a []A, b []B, c []C) ([]R, error)) iskra.Transformer {
	return declare(f, 3, func(b *binding) (opener, error) {
		b.Whole = true
		newA, newB, newC, newOutput := inputOf[A](b, 0), inputOf[B](b, 1), inputOf[C](b, 2), outputOf[R](b, false)
		return func(c *groupContext) runFunc {
			x, y, z, out := newA(), newB(), newC(), newOutput(c)
			return func(g *transform.Group, emit func(transform.Rows) error) (err error) {
				if err = loadAll(c, g, x, y, z); err == nil {
					out.values, err = f(c, x.values, y.values, z.values)
				}
				return out.emit(emit, err)
			}
		}, b.err
	})
}

// Stream makes a transformer for groups that need not fit in memory. The function can range over
// rows once, and passes its output to yield, which returns false when the query wants no more.
func Stream[A, B any](f func(ctx context.Context, rows iter.Seq[A], yield func(B) bool) error) iskra.Transformer {
	return overStream(f, f)
}

func overStream[A, B any](f any, call func(context.Context, iter.Seq[A], func(B) bool) error) iskra.Transformer {
	return declare(f, 1, func(b *binding) (opener, error) {
		newInput, newOutput := inputOf[A](b, 0), outputOf[B](b, false)
		return func(c *groupContext) runFunc {
			in, out := newInput(), newOutput(c)
			var send func(transform.Rows) error
			rows := func(visit func(A) bool) {
				for span := range c.spans {
					if c.fail(in.read(span)) || slices.ContainsFunc(in.values, func(row A) bool { return c.stopped() || !visit(row) }) {
						return
					}
				}
			}
			// A value that refers to memory is stored at once, since the function may change that next.
			limit := vector.MaxRows
			if refersToMemory(reflect.TypeFor[B]()) {
				limit = 1
			}
			yield := func(row B) bool {
				out.values = append(out.values, row)
				if len(out.values) == limit {
					c.fail(out.emit(send, c.failure))
					out.values = out.values[:0]
				}
				return !c.stopped() && c.failure == nil
			}
			return func(_ *transform.Group, emit func(transform.Rows) error) error {
				send, out.values = emit, out.values[:0]
				return out.emit(emit, c.outcome(call(c, rows, yield)))
			}
		}, b.err
	})
}

func refersToMemory(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Map:
		return true
	case reflect.Struct:
		for f := range t.Fields() {
			if (f.IsExported() || f.Anonymous) && refersToMemory(f.Type) {
				return true
			}
		}
	default:
	}
	return false
}

// Columns makes a transformer of a function over a struct with a slice for each column, which is
// the fastest form. The slices that it returns have one length. It may change those that it gets,
// which are used again for the next group.
func Columns[A, B any](f func(ctx context.Context, columns A) (B, error)) iskra.Transformer {
	return declare(f, 1, func(b *binding) (opener, error) {
		b.Whole = true
		newInput, newOutput := columnInputOf[A](b), columnOutputOf[B](b)
		return func(c *groupContext) runFunc {
			in, out := newInput(), newOutput(c)
			out.input = &in.chain
			order := out.orderCheck(columnFields(in.record, &in.columns), columnFields(out.record, &out.columns))
			return func(g *transform.Group, emit func(transform.Rows) error) (err error) {
				if err = in.load(c, g.Inputs[0]); err == nil {
					order.start()
					out.columns, err = f(c, in.columns)
				}
				return out.emit(emit, order.finish(err))
			}
		}, b.err
	})
}

// WithParams declares a transformer that has parameters, which [iskra.Params] or a FugueSQL
// script gives. They arrive through JSON: one that P lacks is an error, and a field that is not
// given is zero. Build runs when a query is planned, and may refuse them.
func WithParams[P any](build func(params P) (iskra.Transformer, error)) iskra.Transformer {
	return declareFunc(build, func(signature transform.Signature) (*transform.Bound, error) {
		var params P
		if signature.Params != "" {
			decoder := json.NewDecoder(strings.NewReader(signature.Params))
			decoder.DisallowUnknownFields()
			if err := decoder.Decode(&params); err != nil {
				return nil, opaque.Misuse("The parameters do not fit the Go type %T: %w.", params, err)
			}
		}
		var refusal error
		built, err := attempt(build, func() (built iskra.Transformer) {
			built, refusal = build(params)
			return built
		})
		if err != nil {
			return nil, err
		} else if refusal != nil {
			return nil, opaque.Misuse("The function refuses its parameters: %w.", refusal)
		}
		f, err := opaque.Transformer(built).Plan()
		if err != nil {
			return nil, err
		}
		signature.Params = ""
		return f.Bind(signature)
	})
}

// Key returns the key of the group that a function is called for, given its context, until it returns.
// K is as for [iskra.Collect]: a struct, a value.Row, or for one key column its own type.
func Key[K any](ctx context.Context) (key K, err error) {
	if ctx == nil {
		return key, opaque.Misuse("The context is nil.")
	}
	c, ok := ctx.Value(groupContextKey{}).(*groupContext)
	if !ok || len(c.Key.Fields) == 0 {
		return key, opaque.Misuse("There is no key: the context is not that of a Transform with PartitionBy.")
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		return key, opaque.Misuse("There is no key: the call that got this context has ended.")
	}
	in, ok := c.keyInput.(*input[K])
	if !ok {
		decoder, err := vector.NewRowDecoder[K](c.Key)
		if err != nil {
			return key, err
		}
		in = &input[K]{reader: decoder.Reader()}
		c.keyInput = in
	}
	if err := in.read(c.group.Key); err != nil {
		return key, err
	}
	return in.values[0], nil
}
