package udf

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"reflect"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/iskra-data/iskra"
	"github.com/iskra-data/iskra/internal/kernel"
	"github.com/iskra-data/iskra/internal/opaque"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/userfn/declarations"
	"github.com/iskra-data/iskra/internal/userfn/guard"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// access says whether a loop may work on the engine's own memory. A user's function never gets
// slices of it, since it could change a cached table through them, or keep them.
type access bool

const (
	inPlace  access = true
	onCopies access = false
)

func define1[A, R any](f any, how access, loop func(*atomic.Bool, []A, []R) error) iskra.Function {
	return define(f, how, []param{paramOf[A]()}, func(stop *atomic.Bool, in []argument, out []R) error {
		return loop(stop, values[A](in[0]), out)
	})
}

func define2[A, B, R any](f any, how access, loop func(*atomic.Bool, []A, []B, []R) error) iskra.Function {
	return define(f, how, []param{paramOf[A](), paramOf[B]()}, func(stop *atomic.Bool, in []argument, out []R) error {
		return loop(stop, values[A](in[0]), values[B](in[1]), out)
	})
}

func define3[A, B, C, R any](f any, how access, loop func(*atomic.Bool, []A, []B, []C, []R) error) iskra.Function {
	return define(f, how, []param{paramOf[A](), paramOf[B](), paramOf[C]()}, func(stop *atomic.Bool, in []argument, out []R) error {
		return loop(stop, values[A](in[0]), values[B](in[1]), values[C](in[2]), out)
	})
}

func define4[A, B, C, D, R any](f any, how access, loop func(*atomic.Bool, []A, []B, []C, []D, []R) error) iskra.Function {
	return define(f, how, []param{paramOf[A](), paramOf[B](), paramOf[C](), paramOf[D]()},
		func(stop *atomic.Bool, in []argument, out []R) error {
			return loop(stop, values[A](in[0]), values[B](in[1]), values[C](in[2]), values[D](in[3]), out)
		})
}

var errNil = opaque.Misuse("The Go function is nil.")

func failed(err error) iskra.Function { return iskra.Function(opaque.NewFunction(nil, err)) }

// define declares the user's function f, which loop applies to the loaded arguments.
// A loop over rows ends early once stop is set, since a batch of slow calls can take minutes.
func define[R any](f any, how access, params []param, loop func(stop *atomic.Bool, in []argument, out []R) error) iskra.Function {
	declared, result, err := signatureOf[R](f, params)
	if err != nil {
		return failed(err)
	}
	declared.ByRow = how == inPlace
	declared.Bind = func(args []types.Type) (kernel.Func, error) {
		k := &bound[R]{how: how, params: params, result: result, loop: loop}
		return guarded(k.run), k.bindArguments(args)
	}
	declared.Ref = declarations.Declare(declared)
	return iskra.Function(opaque.NewFunction(declared, nil))
}

// guarded makes errors of a panic, while its stack is at hand, and of an exit from the goroutine.
func guarded(run kernel.Func) kernel.Func {
	recovering := func(args []*vector.Vector, out *vector.Vector) (err error) {
		defer guard.Recover(&err)
		return run(args, out)
	}
	return func(args []*vector.Vector, out *vector.Vector) error {
		return guard.Goexit(func() error { return recovering(args, out) }, func(err error) error { return err })
	}
}

// signatureOf returns the function f, as yet with no Bind, and its result.
func signatureOf[R any](f any, params []param) (*plan.Function, *vector.GoType, error) {
	if reflect.ValueOf(f).IsNil() {
		return nil, nil, errNil
	}
	result, err := fixedType(reflect.TypeFor[R]())
	if err != nil {
		return nil, nil, err
	}
	declared := &plan.Function{Name: nameOf(f), Site: siteOf(f), Result: result.Type}
	if renamed := result.SnakeCase(); !types.Equal(renamed, result.Type) {
		declared.SnakeCase = renamed
	}
	for _, p := range params {
		if p.err != nil {
			return nil, nil, p.err
		}
		declared.Params = append(declared.Params, castTarget(p.Type))
	}
	return declared, result, nil
}

func fixedType(t reflect.Type) (*vector.GoType, error) {
	g, err := vector.GoTypeOf(t)
	if err == nil && g.Type == nil {
		return nil, sparkerr.New("ENCODER_NOT_FOUND", "The Go type %s does not say what Spark type it is.", t)
	}
	return g, err
}

// castTarget returns nil where a cast would do harm: it matches a struct's fields by position,
// and would give a decimal other digits.
func castTarget(t types.Type) types.Type {
	if t == nil || coerce.Contains(t, coerce.Is[*types.Struct]) || coerce.Contains(t, coerce.Is[types.Decimal]) {
		return nil
	}
	return coerce.AsNullable(t)
}

// literalSuffix ends the name of a function literal or a method value.
var literalSuffix = regexp.MustCompile(`(\.func\d+|\.\d+|-range\d+|-fm)+$`)

// nameOf returns a function's own name, or for a literal that of the function round it.
// The other parts of the runtime's name depend on what the compiler inlined.
func nameOf(f any) string {
	name := runtime.FuncForPC(reflect.ValueOf(f).Pointer()).Name()
	name = literalSuffix.ReplaceAllString(strings.ReplaceAll(name, "[...]", ""), "")
	name = name[strings.LastIndexByte(name, '.')+1:]
	if name == "init" || name == "main" {
		return "udf"
	}
	return name
}

// siteOf returns the file and line of a function literal, and "" for any other.
func siteOf(f any) string {
	code := runtime.FuncForPC(reflect.ValueOf(f).Pointer())
	if !literalSuffix.MatchString(strings.TrimSuffix(code.Name(), "-fm")) {
		return ""
	}
	file, line := code.FileLine(code.Entry())
	return fmt.Sprintf("%s:%d", path.Base(file), line)
}

// param is a parameter of a user's function.
type param struct {
	*vector.GoType
	err error
	// bind returns the maker of each thread's buffer for arguments of type t.
	bind func(t types.Type, name string) (func() argument, error)
}

func paramOf[T any]() param {
	g, err := vector.GoTypeOf(reflect.TypeFor[T]())
	return param{g, err, func(t types.Type, name string) (func() argument, error) {
		decoder, err := vector.NewDecoder[T](t, name)
		return func() argument { return &buffer[T]{goType: g, decoder: decoder} }, err
	}}
}

// argument is a *buffer of any type.
type argument interface {
	load(v *vector.Vector, runs []vector.Run, n int, how access) error
	loadGroup(v *vector.Vector, runs []vector.Run, n int, out *vector.Vector) error
}

// buffer holds a batch's values of one argument, or its results.
type buffer[T any] struct {
	goType  *vector.GoType
	decoder *vector.Decoder[T]
	values  []T
	scratch []T
}

func values[T any](a argument) []T { return a.(*buffer[T]).values }

// prepare points b at v's own memory if it can, and otherwise at n zero values.
func (b *buffer[T]) prepare(v *vector.Vector, n int, how access) (direct bool) {
	if how == inPlace && n == v.Len {
		b.values, direct = vector.Direct[T](b.goType, v)
		if direct {
			return true
		}
	}
	b.scratch = slices.Grow(b.scratch[:0], n)[:n]
	clear(b.scratch)
	b.values = b.scratch[:n:n]
	return false
}

func (b *buffer[T]) load(v *vector.Vector, runs []vector.Run, n int, how access) error {
	if b.prepare(v, n, how) {
		return nil
	}
	return b.decoder.Decode(v, runs, b.values)
}

// loadGroup copies a batch's worth at a time, since a group of any size must not delay a cancel.
func (b *buffer[T]) loadGroup(v *vector.Vector, runs []vector.Run, n int, out *vector.Vector) error {
	if n <= vector.MaxRows {
		return b.load(v, runs, n, onCopies)
	}
	b.prepare(v, n, onCopies)
	rest, part := b.values, make([]vector.Run, 1)
	for _, run := range runs {
		for done := 0; done < run.N; done += part[0].N {
			if out.Stopped() {
				return context.Canceled
			}
			part[0] = vector.Run{From: run.From + done, N: min(run.N-done, vector.MaxRows)}
			if err := b.decoder.Decode(v, part, rest[:part[0].N]); err != nil {
				return err
			}
			rest = rest[part[0].N:]
		}
	}
	return nil
}

// bound is a user's function as a kernel for given types.
type bound[R any] struct {
	how          access
	params       []param
	result       *vector.GoType
	newArguments []func() argument
	loop         func(stop *atomic.Bool, in []argument, out []R) error
	workspaces   sync.Pool
}

// workspace is what one thread needs for a batch.
type workspace[R any] struct {
	in   []argument
	out  buffer[R]
	runs []vector.Run
}

func (k *bound[R]) bindArguments(args []types.Type) error {
	for i, p := range k.params {
		newArgument, err := p.bind(args[i], fmt.Sprint("argument ", i+1))
		if err != nil {
			return err
		}
		k.newArguments = append(k.newArguments, newArgument)
	}
	return nil
}

func (k *bound[R]) workspace() *workspace[R] {
	w, ok := k.workspaces.Get().(*workspace[R])
	if !ok {
		w = &workspace[R]{out: buffer[R]{goType: k.result}}
		for _, newArgument := range k.newArguments {
			w.in = append(w.in, newArgument())
		}
	}
	return w
}

var neverStopped atomic.Bool

func (k *bound[R]) run(args []*vector.Vector, out *vector.Vector) error {
	w := k.workspace()
	defer k.workspaces.Put(w)
	for i, p := range k.params {
		if !p.Nullable {
			out.InheritNulls(args[i])
		}
	}
	w.runs = out.ValidRuns(w.runs[:0])
	n := 0
	for _, run := range w.runs {
		n += run.N
	}
	if n == 0 {
		return nil
	}
	for i, arg := range args {
		if err := w.in[i].load(arg, w.runs, n, k.how); err != nil {
			return err
		}
	}
	direct := w.out.prepare(out, n, k.how)
	err := k.loop(cmp.Or(out.Stop, &neverStopped), w.in, w.out.values)
	if out.Stopped() {
		return context.Canceled
	} else if err != nil || direct {
		return err
	}
	return vector.Encode(k.result, w.out.values, out, w.runs, "result")
}
