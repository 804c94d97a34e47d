package udf

import (
	"reflect"

	"github.com/iskra-data/iskra"
	"github.com/iskra-data/iskra/internal/handle"
	"github.com/iskra-data/iskra/internal/vector"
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
	return func(parameter P) iskra.Function {
		if build == nil {
			return failed(errNil)
		}
		copied, err := snapshot(parameter)
		if err != nil {
			return failed(err)
		}
		return build(copied)
	}
}

// snapshot returns what is left of x after it has been a Spark value.
func snapshot[T any](x T) (T, error) {
	var copied [1]T
	g, err := fixedType(reflect.TypeFor[T]())
	if err != nil {
		return x, err
	}
	if g.Partial {
		return x, handle.Misuse("The parameter, a %T, has unexported or skipped fields, which would be lost.", x)
	}
	v, all := vector.New(g.Type, 1), []vector.Run{{N: 1}}
	if err := vector.Encode(g, []T{x}, v, all, "parameter"); err != nil {
		return x, err
	}
	decoder, err := vector.NewDecoder[T](g.Type, "parameter")
	if err == nil {
		err = decoder.Decode(v, all, copied[:])
	}
	return copied[0], err
}
