package builtin

import (
	"github.com/iskra-data/iskra/internal/kernel"
	"github.com/iskra-data/iskra/internal/kernel/cast"
	"github.com/iskra-data/iskra/internal/kernel/xpath"
	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

func xpathFuncs() []Func {
	const document = `'<cart><n>2</n><n>4.5</n></cart>', `
	scalar := func(name, goName, what string, t types.Type, path, want string, convert func(xpath.Result) any, aliases ...string) Func {
		f := xpathFunc("xpath_"+name, "XPath"+goName, "returns what an XPath expression gives on a document, as "+what+".", t,
			func(r xpath.Result) (any, error) { return convert(r), nil })
		f.Aliases, f.Examples = aliases, []Example{{f.Name + "(" + document + "'" + path + "')", want}}
		return f
	}
	list := xpathFunc("xpath", "XPath", "returns the values of the nodes that an XPath expression selects in a document.",
		types.ArrayOf(types.String), xpath.Result.List)
	list.Examples = []Example{{"xpath(" + document + "'//n/text()')", "[2, 4.5]"}}
	toInt := func(r xpath.Result) int32 { return int32(cast.Saturate(r.Number(), 32)) }
	return []Func{
		list,
		scalar("boolean", "Boolean", "a boolean", types.Boolean, "cart/tax", "false", func(r xpath.Result) any { return r.Boolean() }),
		scalar("string", "String", "text", types.String, "cart/n[2]", "4.5", func(r xpath.Result) any { return r.Text() }),
		scalar("short", "Short", "a smallint", types.Short, "count(//n)", "2", func(r xpath.Result) any { return int16(toInt(r)) }),
		scalar("int", "Int", "an int", types.Int, "sum(//n)", "6", func(r xpath.Result) any { return toInt(r) }),
		scalar("long", "Long", "a bigint", types.Long, "//n", "2", func(r xpath.Result) any { return cast.Saturate(r.Number(), 64) }),
		scalar("float", "Float", "a float", types.Float, "//tax", "NaN", func(r xpath.Result) any { return float32(r.Number()) }),
		scalar("double", "Double", "a double", types.Double, "sum(//n)", "6.5", func(r xpath.Result) any {
			return r.Number()
		}, "xpath_number"),
	}
}

func xpathFunc(name, goName, doc string, t types.Type, convert func(xpath.Result) (any, error)) Func {
	return Func{
		Name: name, GoName: goName, Doc: doc, Result: Always(t), Nulls: MaybeNull,
		Params: []Param{{Name: "xml", Type: String}, {Name: "path", Type: String, Const: true}},
		Lower: func(c *Call) ducksql.Expr {
			text, _ := Known[string](c, 1)
			return c.Kernel(func(args []*vector.Vector, out *vector.Vector) error {
				path, invalid := xpath.Compile(text)
				return kernel.Boxed(func(args []any) (any, error) {
					if args[0] == "" || text == "" {
						return nil, kernel.ErrNull
					} else if invalid != nil {
						return nil, invalid
					}
					result, err := path.Evaluate(args[0].(string))
					if err != nil {
						return nil, err
					}
					return convert(result)
				})(args, out)
			})
		},
	}
}
