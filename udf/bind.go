package udf

import (
	"reflect"

	"github.com/iskra-data/iskra"
	"github.com/iskra-data/iskra/internal/opaque"
	"github.com/iskra-data/iskra/internal/userfn/declarations"
	"github.com/iskra-data/iskra/internal/userfn/guard"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/sparkerr"
)

// Bind declares a function that has a parameter, such as a lookup table or a model's weights.
// Declare it at package level, and pass the parameter where you use it:
//
//	var translate = udf.Bind(func(words map[string]string) iskra.Function {
//		return udf.Of1(func(word string) string { return words[word] })
//	})
//	df = df.WithColumn("german", translate(dictionary).Call(fn.Col("english")))
//
// Unlike a variable that a closure captures, the parameter is data: it has a Spark type, and build
// gets a copy of it as that type holds it. So changing the original later does not change a query.
// Derive anything else, such as a compiled pattern, inside build, which runs once for each parameter.
func Bind[P any](build func(P) iskra.Function) func(P) iskra.Function {
	family := newFamily(build, func(f iskra.Function) (any, error) { return opaque.Function(f).Plan() })
	return func(parameter P) iskra.Function {
		f, ref, err := family.member(parameter)
		if err != nil {
			return failed(err)
		}
		declared, err := opaque.Function(f).Plan()
		if err != nil {
			return failed(err)
		}
		bound := *declared
		bound.Ref = ref
		return iskra.Function(opaque.NewFunction(&bound, nil))
	}
}

// family makes functions of type F from parameters of type P, here and in a worker process alike.
type family[P, F any] struct {
	build       func(P) F
	goType      *vector.GoType
	declaration *declarations.Declaration
	err         error
}

// newFamily declares build. unwrap returns what a plan holds of its result.
func newFamily[P, F any](build func(P) F, unwrap func(F) (any, error)) *family[P, F] {
	f := &family[P, F]{build: build}
	f.goType, f.err = fixedType(reflect.TypeFor[P]())
	switch {
	case build == nil:
		f.err = errNil
	case f.err != nil:
	case f.goType.Partial:
		f.err = opaque.Misuse("The parameter, a %s, has unexported or skipped fields, which would be lost.", reflect.TypeFor[P]())
	default:
		f.declaration = declarations.DeclareFamily(f.goType.Type, func(parameter *vector.Vector) (any, error) {
			built, err := f.decode(parameter)
			if err != nil {
				return nil, err
			}
			return unwrap(built)
		})
	}
	return f
}

var oneRow = []vector.Run{{N: 1}}

// stored returns x as a vector of one row, from which loaded makes a copy. Errors call it name.
func stored[T any](g *vector.GoType, x T, name string) (*vector.Vector, error) {
	v := vector.New(g.Type, 1)
	return v, vector.Encode(g, []T{x}, v, oneRow, name)
}

func loaded[T any](v *vector.Vector, name string) (T, error) {
	var copied [1]T
	decoder, err := vector.NewDecoder[T](v.Type, name)
	if err == nil {
		err = decoder.Decode(v, oneRow, copied[:])
	}
	return copied[0], err
}

// member builds a function from what is left of the parameter after it has been a Spark value.
func (f *family[P, F]) member(parameter P) (built F, ref declarations.Ref, err error) {
	if f.err != nil {
		return built, ref, f.err
	}
	ref.Declaration = f.declaration
	if ref.Parameter, err = stored(f.goType, parameter, "parameter"); err == nil {
		built, err = f.decode(ref.Parameter)
	}
	return built, ref, err
}

func (f *family[P, F]) decode(parameter *vector.Vector) (built F, err error) {
	copied, err := loaded[P](parameter, "parameter")
	if err != nil {
		return built, err
	}
	return attempt(f.build, func() F { return f.build(copied) })
}

// attempt returns the result of call, which runs the user's function f outside a query, or its panic as an error.
func attempt[R any](f any, call func() R) (result R, err error) {
	defer func() {
		if err != nil {
			err = sparkerr.New("FAILED_EXECUTE_UDF", "The function %s failed: %w", nameOf(f), err)
		}
	}()
	defer guard.Recover(&err)
	return call(), nil
}
