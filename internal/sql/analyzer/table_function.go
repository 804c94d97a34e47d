package analyzer

import (
	"fmt"
	"slices"
	"strings"

	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/plan/build"
	"github.com/iskra-data/iskra/internal/sql/ir"
	"github.com/iskra-data/iskra/sparkerr"
)

// This file has users' table functions. One that stands alone becomes a Transform, and a lateral one a generator.

// tableFunction returns the user's function that r calls, or nil.
func (x *resolver) tableFunction(r *plan.TableFunc) *plan.Function {
	if r.Func != nil {
		return r.Func
	} else if f, _ := x.registered(strings.ToLower(r.Call.Name)); f != nil && (f.Table != nil || f.SQL != nil && f.SQL.IsTable) {
		return f
	}
	return nil
}

func splitName(arg plan.Expr) (name string, value plan.Expr) {
	if named, ok := arg.(*plan.NamedArg); ok {
		return named.Name, named.Value
	}
	return "", arg
}

// describeArguments also returns the call's table argument, if it has one.
func (x *resolver) describeArguments(c *plan.Call) (described []plan.TableArgument, table *plan.TableArg, _ error) {
	for _, arg := range c.Args {
		name, value := splitName(arg)
		var resolved ir.Expr
		var err error
		t, isTable := value.(*plan.TableArg)
		if !isTable {
			resolved, err = x.at("a table function").expr(value)
		} else if table != nil {
			err = sparkerr.New("TABLE_VALUED_FUNCTION_TOO_MANY_TABLE_ARGUMENTS",
				"%s has more than one TABLE argument.", plan.QuoteName(c.Name))
		}
		if err != nil {
			return nil, nil, err
		}
		d := plan.TableArgument{Name: name, IsTable: isTable}
		switch {
		case isTable:
			table = t
			var rows *sharedScope
			if rows, err = x.prepare(t.Query, x.env); err == nil {
				d.Type = (&ir.Query{Columns: refs(rows.body.columns)}).Schema()
			}
		case ir.Has(resolved, ir.Varies|ir.Volatile|ir.HasSubquery|ir.HasUDF):
			d.Type = ir.TypeOf(resolved)
		default:
			d.Type, d.IsConstant = ir.TypeOf(resolved), true
			d.Value, err = x.fold(resolved)
		}
		if err != nil {
			return nil, nil, err
		}
		described = append(described, d)
	}
	return described, table, nil
}

// pinnedUse spares a function that runs in another process the same question at each analysis.
type pinnedUse struct {
	*plan.TableUse
	f    *plan.Function
	args string
}

func (x *resolver) useTable(r *plan.TableFunc, f *plan.Function) (*plan.TableUse, *plan.TableArg, error) {
	args, table, err := x.describeArguments(r.Call)
	if err != nil {
		return nil, nil, err
	}
	ask := func() (pinnedUse, error) {
		use, err := f.Table(x.ctx, args)
		return pinnedUse{use, f, fmt.Sprint(args)}, err
	}
	use, err := plan.Once(x.ctx, &r.Pinned, ask)
	if err == nil && (use.f != f || use.args != fmt.Sprint(args)) {
		use, err = ask()
	}
	return use.TableUse, table, err
}

func (x *resolver) userTable(r *plan.TableFunc, f *plan.Function) (*scope, error) {
	use, table, err := x.useTable(r, f)
	if err != nil {
		return nil, err
	}
	layout, asks := use.TableLayout, use.SinglePartition || use.PartitionBy != nil || use.OrderBy != nil
	switch {
	case table == nil && asks:
		return nil, sparkerr.New("TABLE_VALUED_FUNCTION_REQUIRED_METADATA_INCOMPATIBLE_WITH_CALL",
			"%s asks for partitions or an order, and has no TABLE argument.", plan.QuoteName(f.Name))
	case table == nil:
		table, layout.SinglePartition = &plan.TableArg{Query: &plan.OneRow{}}, true
	case asks && (table.SinglePartition || table.PartitionBy != nil):
		return nil, sparkerr.New("TABLE_VALUED_FUNCTION_REQUIRED_METADATA_INCOMPATIBLE_WITH_CALL",
			"%s chooses its own partitions, so its TABLE argument cannot.", plan.QuoteName(f.Name))
	case !asks:
		layout = table.TableLayout
	}
	var items []plan.Expr
	column := func(e plan.Expr) plan.Expr {
		name := fmt.Sprint("_", len(items))
		items = append(items, build.As(e, name))
		return build.Column(name)
	}
	for _, arg := range r.Call.Args {
		_, value := splitName(arg)
		if _, isTable := value.(*plan.TableArg); isTable && use.Select != nil {
			value = build.Call("struct", use.Select...)
		} else if isTable {
			value = build.Call("struct", &plan.Star{})
		}
		column(value)
	}
	column(build.Int(0)) // a call with no arguments still has a row
	var side plan.TransformSide
	for _, key := range layout.PartitionBy {
		side.Keys = append(side.Keys, column(key))
	}
	for _, o := range layout.OrderBy {
		side.Presort = append(side.Presort, &plan.SortOrder{Input: column(o.Input), Descending: o.Descending, NullsFirst: o.NullsFirst})
	}
	side.Input = build.Project(table.Query, items...)
	t := &plan.Transform{Node: plan.Node{Origin: r.Origin}, Sides: []plan.TransformSide{side}, Func: use.Rows}
	if layout.SinglePartition {
		t.Partitions = 1
	}
	return x.transform(t, x.env)
}

// lateralUserTable returns nil unless the right side of a lateral join is a user's table function of x's columns.
func (x *resolver) lateralUserTable(r *plan.Join) (*scope, error) {
	// With no condition, Spark drops the rows that get no result even from a left join.
	right, view := r.Right, &plan.LateralView{Outer: r.Type == plan.LeftJoin && r.On != nil}
	if as, ok := right.(*plan.As); ok {
		right, view.Name, view.Columns = as.Input, as.Name, as.Columns
	}
	call, ok := right.(*plan.TableFunc)
	if !ok {
		return nil, nil
	}
	f := x.tableFunction(call)
	if f == nil || f.SQL != nil || slices.ContainsFunc(call.Call.Args, func(arg plan.Expr) bool {
		_, value := splitName(arg)
		_, isTable := value.(*plan.TableArg)
		return isTable
	}) {
		return nil, nil
	}
	use, _, err := x.useTable(call, f)
	always, _ := r.On.(*plan.Literal)
	switch {
	case err != nil:
		return nil, err
	case use.List == nil:
		return nil, sparkerr.Unsupported("a lateral join to a Python table function that has a terminate method")
	case !slices.Contains([]plan.JoinType{plan.InnerJoin, plan.CrossJoin, plan.LeftJoin}, r.Type) || r.Natural || r.Using != nil,
		view.Outer && (always == nil || always.Value != true):
		return nil, sparkerr.Unsupported("this kind of lateral join to a Python table function")
	}
	view.Call = build.Call("inline", &plan.UDF{Origin: call.Origin, Func: use.List, Args: call.Call.Args})
	s, err := x.lateralView(view)
	if err != nil {
		return nil, err
	}
	// The function's own frame finds its columns here.
	s.inputs = append(s.inputs, &scope{columns: s.columns[len(x.in.columns):], planID: r.Right.PlanID()})
	if r.On == nil || view.Outer {
		return s, nil
	}
	return (&resolver{analyzer: x.analyzer, env: x.env, in: s}).filter(&plan.Filter{Condition: r.On})
}
