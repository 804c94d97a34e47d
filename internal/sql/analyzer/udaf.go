package analyzer

import (
	"slices"
	"strings"

	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/sql/builtin"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/sql/ir"
	"github.com/iskra-data/iskra/internal/userfn/worker"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// aggregateUDF resolves a call of a user's aggregate as a scalar function of collect_list(struct(args)),
// which takes the call's clauses and its window.
func (x *resolver) aggregateUDF(f *plan.Function, c plan.Call, spec *plan.WindowSpec) (ir.Expr, error) {
	args, names := slices.Clone(c.Args), make([]string, len(c.Args))
	for i, arg := range args {
		if named, ok := arg.(*plan.NamedArg); ok && f.Open != nil {
			args[i], names[i] = named.Value, named.Name
		}
	}
	c.Name, c.Args = "collect_list", []plan.Expr{&plan.Call{Origin: c.Origin, Name: "struct", Args: args}}
	rows, err := x.call(&c, spec)
	if err != nil {
		return nil, err
	}
	if list, ok := rows.(*ir.Call); ok {
		list.ForGo = f.Open == nil
	}
	udf := ir.UDF{Func: f, Origin: c.Origin, Shown: aggregateText(f.Name, rows, names)}
	if f.Open != nil {
		udf.Names = names
		udf.Run, err = f.Open(x.ctx, []types.Type{ir.TypeOf(rows)}, names)
	} else if rows, err = x.castRows(f, rows, c.Origin); err == nil {
		udf.Run, err = worker.BindFunction(x.ctx, x.conf, f, []types.Type{ir.TypeOf(rows)})
	}
	if err != nil {
		return nil, err
	}
	udf.Args = []ir.Expr{rows}
	return ir.NewUDF(udf), nil
}

// skipEmptyGroup gives no row for no rows where a Python function aggregates them all, as in Spark.
func (s *selection) skipEmptyGroup() error {
	for _, out := range s.outputs {
		if len(s.group.node.Keys) > 0 || !ir.Has(out.expr, ir.HasUDF) {
			continue
		}
		for node := range ir.Walk(out.expr) {
			if udf, ok := node.(*ir.UDF); ok && udf.Func.Aggregate && udf.Func.Open != nil && ir.IsAggregate(udf.Args[0]) {
				b := builder{analyzer: s.analyzer}
				hasRows := b.call(">", b.call("size", udf.Args[0]), ir.Lit(types.Int, int32(0)))
				if s.having != nil {
					hasRows = b.call("and", hasRows, s.having)
				}
				s.having = hasRows
				return b.err
			}
		}
	}
	return nil
}

// aggregateText shows the call as the user wrote it.
func aggregateText(name string, rows ir.Expr, argNames []string) string {
	text := ir.Text(rows)
	if call, ok := rows.(*ir.Call); ok {
		text = strings.Replace(text, ir.Text(call.Args[0]), ir.NamedList(ir.Args(call.Args[0]), argNames), 1)
	}
	return strings.Replace(text, "collect_list", name, 1)
}

// castRows gives the fields of an array of structs the types of f's parameters.
func (a *analyzer) castRows(f *plan.Function, rows ir.Expr, origin plan.Origin) (ir.Expr, error) {
	fields := slices.Clone(ir.TypeOf(rows).(*types.Array).Elem.(*types.Struct).Fields)
	if len(fields) != len(f.Params) {
		return nil, sparkerr.New("WRONG_NUM_ARGS.WITHOUT_SUGGESTION",
			"The aggregate %s takes %d arguments, and was given %d.", plan.QuoteName(f.Name), len(f.Params), len(fields))
	}
	for i, to := range f.Params {
		if to == nil {
			continue
		}
		if !coerce.Passes(fields[i].Type, to, a.conf.SameName) {
			return nil, sparkerr.New("DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE",
				"Parameter %d of the aggregate %s takes a %s, and was given a %s. Cast it, or change the function's signature.",
				i+1, plan.QuoteName(f.Name), builtin.Quoted(to), builtin.Quoted(fields[i].Type))
		}
		fields[i].Type, fields[i].Nullable = to, true
	}
	target := &types.Array{Elem: types.StructOf(fields...)}
	if coerce.SameShape(ir.TypeOf(rows), target) {
		return rows, nil
	}
	strict := *a.conf
	strict.ANSI = true
	return a.bind(&builtin.Call{Name: "cast", Target: target, Conf: &strict},
		[]operand{{expr: rows}}, ir.Call{Implicit: true, Origin: origin})
}

// wholePartitionOf returns the window of e, if e is a user's aggregate that is the same for a whole partition.
func wholePartitionOf(e ir.Expr) *ir.Over {
	udf, ok := e.(*ir.UDF)
	if !ok || !udf.Func.Aggregate {
		return nil
	}
	rows, ok := udf.Args[0].(*ir.Call)
	if ok && rows.Implicit {
		rows, ok = rows.Args[0].(*ir.Call)
	}
	if !ok || rows.Over == nil || !rows.Over.IsWhole() || ir.Has(rows, ir.Volatile) {
		return nil
	}
	return rows.Over
}

// oncePerPartition evaluates e on the first row of each partition, and gives that value to all.
func (a *analyzer) oncePerPartition(e ir.Expr, over *ir.Over) ir.Expr {
	b := builder{analyzer: a}
	number := b.keep(a.bind(&builtin.Call{Name: "row_number", Windowed: true}, nil, ir.Call{Over: over}))
	once := b.call("if", b.call("=", number, ir.Lit(types.Int, int32(1))), e, ir.Lit(ir.TypeOf(e), nil))
	all := b.keep(a.bind(&builtin.Call{Name: "first", Windowed: true, IgnoreNulls: true}, []operand{{expr: once}}, ir.Call{Over: over}))
	if b.err != nil {
		return e
	}
	return all
}
