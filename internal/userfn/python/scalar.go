package python

import (
	"context"
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/iskra-data/iskra/internal/conf"
	"github.com/iskra-data/iskra/internal/kernel"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/userfn/resultcache"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/internal/vector/arrowconv"
	"github.com/iskra-data/iskra/types"
)

func (p *Pool) newFunction(u udf, f *program) *plan.Function { return p.functionWith(u, f, "") }

func (p *Pool) functionWith(u udf, f *program, params string) *plan.Function {
	aggregate := u.EvalType == pandasAggregate || u.EvalType == arrowAggregate
	result := types.StructOf(types.Field{Name: u.Name, Type: u.Result, Nullable: true})
	return &plan.Function{Name: u.Name, Result: u.Result, Volatile: u.Volatile,
		Aggregate: aggregate, Vectorized: !aggregate && plainModules[u.EvalType] == "",
		Open: func(ctx context.Context, args []types.Type, names []string) (kernel.Func, error) {
			input := new(types.Struct)
			for i, t := range args {
				input.Fields = append(input.Fields, types.Field{Name: fmt.Sprint("_", i), Type: t, Nullable: true})
			}
			byRow := u.EvalType == plainRows || u.EvalType == arrowRows
			remember := conf.PurePython.In(conf.FromContext(ctx)) && byRow && !u.Volatile && resultcache.Takes(args)
			s := spec{Kind: u.EvalType, Shape: "batch", Names: append([]string{}, names...), Watch: remember, Params: params,
				Inputs: [][]byte{encodeSchema(input)}, Result: encodeSchema(result)}
			if aggregate {
				s.Shape = "lists"
			}
			k := &scalar{task: p.newTask(ctx, f, s), input: arrowconv.ExportSchema(input), result: result}
			if remember {
				return resultcache.New(u.Result, k.evaluate), nil
			}
			return func(args []*vector.Vector, out *vector.Vector) error {
				_, err := k.evaluate(args, out)
				return err
			}, nil
		}}
}

// scalar is a function that has one result for each row of its arguments.
type scalar struct {
	*task
	input  *arrow.Schema
	result *types.Struct
}

func (k *scalar) evaluate(args []*vector.Vector, out *vector.Vector) (random bool, err error) {
	input, err := encode(k.input, &vector.Batch{Len: out.Len, Columns: args})
	if err != nil {
		return false, err
	}
	rows := 0
	x := &exchange{input: [][]byte{input}, output: func(stream []byte) error {
		batches, err := decode(k.result, stream)
		for _, b := range batches {
			rows += b.Len
			if rows <= out.Len {
				out.Copy(rows-b.Len, b.Columns[0], 0, b.Len)
			}
		}
		return err
	}}
	if err = k.call(x); err == nil && rows != out.Len {
		err = &Exception{fmt.Sprintf("[RESULT_ROWS_MISMATCH] The function gave %d results for %d rows.", rows, out.Len)}
	}
	return x.random, err
}
