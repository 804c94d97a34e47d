package python

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/iskra-data/iskra/internal/connect"
	"github.com/iskra-data/iskra/internal/connect/pb"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/userfn/transform"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/internal/vector/arrowconv"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// A worker is called in three ways for a table function: to describe it for its arguments, to stream the
// rows of one instance, or to give a list of rows for each row of a batch.

// TableFunction returns a client's udtf.
func (p *Pool) TableFunction(m *pb.CommonInlineUserDefinedTableFunction) (_ *plan.Function, err error) {
	f := m.GetPythonUdtf()
	u := udf{Name: m.FunctionName, EvalType: f.GetEvalType(), Command: f.GetCommand(), Version: f.GetPythonVer(), Volatile: true}
	if u.EvalType != plainTable && u.EvalType != arrowTable {
		return nil, sparkerr.Unsupported("Python table functions on Arrow batches (%s)", u.Name)
	}
	if f.GetReturnType() != nil {
		if u.Result, err = connect.DecodeType(f.ReturnType); err != nil {
			return nil, err
		} else if _, ok := u.Result.(*types.Struct); !ok {
			return nil, sparkerr.New("INVALID_SCHEMA.NON_STRUCT_TYPE", "The return type of `%s` must be a list of columns.", u.Name)
		}
	}
	return intern(p, u, func(u udf, f *program) *plan.Function {
		return &plan.Function{Name: u.Name, Table: func(ctx context.Context, args []plan.TableArgument) (*plan.TableUse, error) {
			return p.useTable(ctx, u, f, args)
		}}
	}), nil
}

// tableReport is what a worker says of a table function for one list of arguments.
type tableReport struct {
	// Schema is JSON. It and the next four come from the function's analyze method, and are empty without one.
	Schema          string
	SinglePartition bool
	PartitionBy     []string
	OrderBy         []struct {
		Text                   string
		Descending, NullsFirst bool
	}
	Select     []struct{ Text, Alias string }
	Terminates bool
	// State goes back to the worker with each task.
	State string
}

func (p *Pool) useTable(ctx context.Context, u udf, f *program, args []plan.TableArgument) (*plan.TableUse, error) {
	names := []string{}
	for _, arg := range args {
		names = append(names, arg.Name)
	}
	report, err := p.describeTable(ctx, u, f, args, names)
	if exception, ok := errors.AsType[*Exception](err); ok {
		return nil, sparkerr.New("TABLE_VALUED_FUNCTION_FAILED_TO_ANALYZE_IN_PYTHON", "Cannot analyze `%s`: %s", u.Name, exception.Error())
	} else if err != nil {
		return nil, err
	}
	schema, fixed := u.Result.(*types.Struct)
	if !fixed {
		if schema, err = connect.DecodeSchemaText(report.Schema); err != nil {
			return nil, err
		}
	}
	use := &plan.TableUse{TableLayout: plan.TableLayout{SinglePartition: report.SinglePartition}}
	for _, text := range report.PartitionBy {
		use.PartitionBy = append(use.PartitionBy, &plan.ExprText{Text: text})
	}
	for _, o := range report.OrderBy {
		use.OrderBy = append(use.OrderBy,
			&plan.SortOrder{Input: &plan.ExprText{Text: o.Text}, Descending: o.Descending, NullsFirst: o.NullsFirst})
	}
	for _, item := range report.Select {
		use.Select = append(use.Select, &plan.Alias{Input: &plan.ExprText{Text: item.Text}, Names: []string{item.Alias}})
	}
	use.Rows = &transform.Func{Name: u.Name, Bind: func(sig transform.Signature) (*transform.Bound, error) {
		sig.Params = report.State
		return p.bind(f, spec{Kind: u.EvalType, Shape: "stream", Names: names}, sig, schema), nil
	}}
	if !report.Terminates {
		u.Result = &types.Array{Elem: schema}
		use.List = p.functionWith(u, f, report.State)
	}
	return use, nil
}

// describeTable sends a row with the arguments, of which only the constants have values.
func (p *Pool) describeTable(
	ctx context.Context, u udf, f *program, args []plan.TableArgument, names []string,
) (report tableReport, err error) {
	type argument struct {
		IsTable, IsConstant bool
	}
	row, described := new(types.Struct), []argument{}
	for i, arg := range args {
		row.Fields = append(row.Fields, types.Field{Name: fmt.Sprint("_", i), Type: arg.Type, Nullable: true})
		described = append(described, argument{arg.IsTable, arg.IsConstant})
	}
	values := vector.NewBatch(row, 1)
	for i, arg := range args {
		values.Columns[i].Set(0, arg.Value)
	}
	input, err := encode(arrowconv.ExportSchema(row), values)
	if err != nil {
		return report, err
	}
	params, _ := json.Marshal(map[string]any{"arguments": described, "analyzes": u.Result == nil}) // nothing in it can fail
	text, err := p.ask(ctx, f, spec{Shape: "describe", Names: names, Params: string(params)}, input)
	if err != nil {
		return report, err
	}
	err = json.Unmarshal([]byte(text), &report)
	return report, err
}
