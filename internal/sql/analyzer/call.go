package analyzer

import (
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/sql/builtin"
	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/internal/sql/ir"
	"github.com/iskra-data/iskra/internal/suggest"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// operand is an argument on its way to builtin.Bind.
type operand struct {
	expr ir.Expr
	// name is the argument's own name, and aliased says that the user gave it with AS.
	name     string
	aliased  bool
	metadata string
	// A lambda has no expr until Bind has typed its variables.
	arity  int
	lambda func(vars []builtin.Arg) (ir.Expr, error)
}

// call resolves a function call, with its window if it has one.
func (x *resolver) call(c *plan.Call, spec *plan.WindowSpec) (ir.Expr, error) {
	name := strings.ToLower(c.Name)
	plain := spec == nil && !c.Distinct && c.Filter == nil && c.Nulls == plan.DefaultNulls && c.WithinGroup == nil
	if f, err := x.registered(name); err != nil {
		return nil, err
	} else if f != nil && (plain || f.Aggregate) {
		if f.Table != nil || f.SQL != nil && f.SQL.IsTable {
			return nil, sparkerr.New("NOT_A_SCALAR_FUNCTION", "%s is a table function, and belongs in a FROM clause.", plan.QuoteName(name))
		} else if f.Aggregate {
			return x.aggregateUDF(f, *c, spec)
		}
		return x.udf(f, c.Args, c.Origin)
	}
	if name == "grouping" || name == "grouping_id" {
		if spec != nil {
			return nil, notForWindow(name)
		}
		return x.groupingCall(name, c.Args)
	}
	if x.isConfined() && strings.HasPrefix(name, "input_file_") {
		return nil, x.forbidden(name)
	} else if name == "input_file_name" && plain && len(c.Args) == 0 && x.in != nil {
		return x.fileName(x.in.rel)
	}
	if f := pandasFunctions[name]; f != nil && !c.ByName {
		return x.pandasCall(f, c, spec)
	}
	x = x.comparingSides(name, c)
	f := builtin.Lookup(name)
	// Of the functions that stand for syntax, Spark has a name only for CASE.
	if f == nil || c.ByName &&
		(f.Has(builtin.Hidden) && name != "when" || slices.Contains([]string{"!=", "<>", "timestampadd", "timestampdiff"}, name)) {
		return nil, unknownFunction(name)
	} else if c.ByName && len(c.Args) != 2 && slices.Contains([]string{"and", "or", "+", "-"}, name) {
		return nil, sparkerr.New("WRONG_NUM_ARGS.WITHOUT_SUGGESTION",
			"The function %s requires 2 parameters but the actual number is %d.", plan.QuoteName(name), len(c.Args))
	}
	if err := checkClauses(f, c, spec != nil); err != nil {
		return nil, err
	}
	inner := x.insideOf(f, spec != nil)
	operands, err := inner.operands(f, name, c)
	if err != nil {
		return nil, err
	}
	if c.Nulls == plan.IgnoreNulls {
		name = f.Name // Spark forgets the alias, so last_value shows as last
	}
	bound := &builtin.Call{Func: f, Name: name, Distinct: c.Distinct, IgnoreNulls: c.Nulls == plan.IgnoreNulls, Windowed: spec != nil}
	if f.Has(builtin.NeedsRowIndex) && len(operands) < len(f.Params) {
		bound.Seed = x.nextSeed()
	}
	node := ir.Call{Origin: c.Origin}
	if err := inner.aggregateClauses(c, bound, &node); err != nil {
		return nil, err
	}
	if spec != nil {
		if node.Over, err = inner.over(spec, f, operands); err != nil {
			return nil, err
		}
		frame := node.Over.Frame
		bound.Framed = len(node.Over.OrderBy) > 0 ||
			frame != nil && (frame.Lower.Kind != plan.UnboundedPreceding || frame.Upper.Kind != plan.UnboundedFollowing)
	}
	call, err := x.bind(bound, operands, node)
	if err == nil {
		err = x.checkCall(f, call, spec != nil)
	}
	if err == nil && isTimeWindow(name) {
		return x.useTimeWindow(call.(*ir.Call))
	}
	if err != nil || !ir.IsAggregate(call) {
		return call, err
	}
	return x.checkAggregate(call.(*ir.Call))
}

func (x *resolver) insideOf(f *builtin.Func, windowed bool) *resolver {
	inner := *x
	switch {
	case windowed:
		inner.within = withinWindow
	case f.Kind == builtin.Aggregate:
		inner.within = withinAggregate
	case f.Kind == builtin.Generator:
		inner.within = withinGenerator
	default:
		return x
	}
	return &inner
}

func unknownFunction(name string) error {
	if feature, ok := builtin.Refused(name); ok {
		return sparkerr.Unsupported("the function %s (%s)", plan.QuoteName(name), feature)
	}
	return sparkerr.New("UNRESOLVED_ROUTINE", "Cannot resolve the function %s. Did you mean one of the following? [%s].",
		plan.QuoteName(name), strings.Join(suggest.Closest(name, builtin.Names(), 3), ", ")).
		With("routineName", plan.QuoteName(name))
}

func notForWindow(name string) error {
	return sparkerr.New("UNSUPPORTED_EXPR_FOR_WINDOW", "%s is neither an aggregate nor a window function.", plan.QuoteName(name))
}

func checkClauses(f *builtin.Func, c *plan.Call, windowed bool) error {
	var clause string
	switch aggregate := f.Kind == builtin.Aggregate; {
	case f.Kind == builtin.Window && !windowed:
		return sparkerr.New("WINDOW_FUNCTION_WITHOUT_OVER_CLAUSE",
			"The window function %s requires an OVER clause.", plan.QuoteName(c.Name))
	case windowed && !aggregate && f.Kind != builtin.Window:
		return notForWindow(c.Name)
	case c.Distinct && windowed && aggregate:
		return sparkerr.New("DISTINCT_WINDOW_FUNCTION_UNSUPPORTED", "DISTINCT cannot be used in a window function.")
	case c.Filter != nil && windowed:
		return sparkerr.New("_LEGACY_ERROR_TEMP_1030", "FILTER cannot be used in a window function.")
	case c.Distinct && !aggregate:
		clause = "DISTINCT"
	case c.Filter != nil && !aggregate:
		clause = "FILTER"
	case c.Nulls == plan.IgnoreNulls && !f.Has(builtin.TakesIgnoreNulls):
		clause = "IGNORE NULLS"
	case c.WithinGroup != nil && !f.Has(builtin.TakesWithinGroup):
		clause = "WITHIN GROUP"
	default:
		return nil
	}
	return sparkerr.New("INVALID_SQL_SYNTAX.FUNCTION_WITH_UNSUPPORTED_SYNTAX",
		"The function %s does not support %s.", plan.QuoteName(c.Name), clause)
}

// aggregateClauses resolves FILTER, and WITHIN GROUP into node.Args.
func (x *resolver) aggregateClauses(c *plan.Call, bound *builtin.Call, node *ir.Call) (err error) {
	orders, err := x.orders(c.WithinGroup)
	if err != nil {
		return err
	}
	for _, o := range orders {
		arg := x.arg(&operand{expr: o.Expr})
		arg.From = arg.Type
		bound.WithinGroup = append(bound.WithinGroup, builtin.OrderArg{Arg: arg, Descending: o.Descending, NullsFirst: o.NullsFirst})
		node.Args = append(node.Args, o.Expr)
	}
	if c.Filter == nil {
		return nil
	}
	if node.Filter, err = x.condition(c.Filter, "INVALID_AGGREGATE_FILTER.NOT_BOOLEAN"); err != nil {
		return err
	}
	for flag, sub := range map[ir.Flags]sparkerr.Condition{
		ir.HasAggregate: "CONTAINS_AGGREGATE", ir.HasWindow: "CONTAINS_WINDOW_FUNCTION", ir.Volatile: "NON_DETERMINISTIC",
	} {
		if ir.Has(node.Filter, flag) {
			return sparkerr.New("INVALID_AGGREGATE_FILTER."+sub, "The FILTER expression %q is not allowed.", ir.Text(node.Filter))
		}
	}
	return nil
}

// operands resolves a call's arguments, expanding each * and putting named ones in their place.
func (x *resolver) operands(f *builtin.Func, name string, c *plan.Call) ([]operand, error) {
	args, err := positional(f, name, c.Args)
	if err != nil {
		return nil, err
	}
	if name == "and" || name == "or" {
		args = flatten(name, args)
	}
	var operands []operand
	// SQL's syntax for a struct numbers the fields before a * is expanded.
	numbered := (name == "row_of" || name == "struct") && c.SQL != "" && !c.ByName
	for i, arg := range args {
		if lambda, ok := arg.(*plan.Lambda); ok {
			operands = append(operands, operand{arity: len(lambda.Params), lambda: x.lambda(lambda)})
			continue
		}
		if text, ok := arg.(*plan.ExprText); ok && strings.TrimSpace(text.Text) == "*" {
			arg = &plan.Star{Origin: text.Origin}
		}
		if star, ok := arg.(*plan.Star); ok {
			switch counted := name == "count" && len(args) == 1 && star.Except == nil; {
			case counted && star.Target != nil && x.qualified(x.in, star.Target) != nil:
				return nil, sparkerr.New("_LEGACY_ERROR_TEMP_1021",
					"count(%s.*) is not allowed. Use count(*), or list the columns.", plan.QuoteName(star.Target...))
			case counted && star.Target == nil && !c.Distinct:
				return []operand{{expr: ir.Lit(types.Int, int32(1))}}, nil
			case !unicode.IsLetter(rune(name[0])):
				return nil, sparkerr.New("INVALID_USAGE_OF_STAR_OR_REGEX", "A * cannot be an operand of %s.", name)
			case x.clause != "":
				return nil, sparkerr.New("INVALID_USAGE_OF_STAR_OR_REGEX", "A * cannot be used in %s.", x.clause)
			}
		}
		items, err := x.items(arg)
		if err != nil {
			return nil, err
		}
		for _, item := range items {
			op := operand{expr: item.expr, aliased: item.aliased, metadata: item.metadata()}
			if len(item.names) > 0 {
				op.name = item.names[0]
			} else if extract, ok := arg.(*plan.Extract); ok {
				if key, ok := extract.Key.(*plan.Literal); ok {
					op.name, _ = key.Value.(string)
				}
			}
			if numbered && op.name == "" {
				op.name = "col" + strconv.Itoa(i+1)
			}
			operands = append(operands, op)
		}
	}
	if name == "in" && len(args) == 2 {
		return x.spreadList(operands, args[1])
	}
	return operands, nil
}

// spreadList lets `x IN (:list)` take its values from an array parameter.
func (x *resolver) spreadList(operands []operand, list plan.Expr) ([]operand, error) {
	_, isParam := list.(*plan.Param)
	array, isArray := ir.TypeOf(operands[1].expr).(*types.Array)
	if _, comparesArrays := ir.TypeOf(operands[0].expr).(*types.Array); !isParam || !isArray || comparesArrays {
		return operands, nil
	}
	folded, err := x.fold(operands[1].expr)
	values, ok := folded.([]any)
	if !ok {
		values = []any{nil}
	}
	operands = operands[:1]
	for _, value := range values {
		operands = append(operands, operand{expr: ir.Lit(array.Elem, value)})
	}
	return operands, err
}

// flatten unrolls a left-deep chain of one operator, so that its length is not a depth.
func flatten(name string, args []plan.Expr) []plan.Expr {
	var reversed []plan.Expr
	for len(args) > 0 {
		for _, arg := range slices.Backward(args[1:]) {
			reversed = append(reversed, arg)
		}
		first, ok := args[0].(*plan.Call)
		if !ok || first.Name != name || len(first.Args) < 2 {
			reversed = append(reversed, args[0])
			break
		}
		args = first.Args
	}
	slices.Reverse(reversed)
	return reversed
}

func positional(f *builtin.Func, name string, args []plan.Expr) ([]plan.Expr, error) {
	first := slices.IndexFunc(args, func(e plan.Expr) bool { _, named := e.(*plan.NamedArg); return named })
	if first < 0 && len(args) == 0 && f.Has(builtin.TakesNames) && len(f.Params) > 0 {
		first = 0 // for the error about the missing parameter
	} else if first < 0 {
		return args, nil
	} else if !f.Has(builtin.TakesNames) {
		return nil, sparkerr.New("NAMED_PARAMETERS_NOT_SUPPORTED", "The function %s takes no named arguments.", plan.QuoteName(name))
	}
	placed := make([]plan.Expr, max(first, len(f.Params)))
	copy(placed, args[:first])
	for _, arg := range args[first:] {
		named, ok := arg.(*plan.NamedArg)
		if !ok {
			return nil, sparkerr.New("UNEXPECTED_POSITIONAL_ARGUMENT",
				"A call of %s has a positional argument after a named one.", plan.QuoteName(name))
		}
		i := slices.IndexFunc(f.Params, func(p builtin.Param) bool { return strings.EqualFold(p.Name, named.Name) })
		if i < 0 {
			return nil, sparkerr.New("UNRECOGNIZED_PARAMETER_NAME",
				"%s has no parameter named %s.", plan.QuoteName(name), plan.QuoteName(named.Name))
		}
		if placed[i] != nil {
			return nil, sparkerr.New("DUPLICATE_ROUTINE_PARAMETER_ASSIGNMENT",
				"A call of %s sets %s twice.", plan.QuoteName(name), plan.QuoteName(named.Name))
		}
		placed[i] = named.Value
	}
	for len(placed) > 0 && placed[len(placed)-1] == nil && f.Param(len(placed)-1).Optional {
		placed = placed[:len(placed)-1]
	}
	for i, arg := range placed {
		if p := f.Param(i); arg == nil && p.Default == nil {
			return nil, sparkerr.New("REQUIRED_PARAMETER_NOT_FOUND",
				"A call of %s lacks the parameter %s.", plan.QuoteName(name), plan.QuoteName(p.Name))
		} else if arg == nil {
			placed[i] = &plan.Literal{Type: p.Default.Type, Value: p.Default.Value}
		}
	}
	return placed, nil
}

func (x *resolver) lambda(l *plan.Lambda) func([]builtin.Arg) (ir.Expr, error) {
	return func(args []builtin.Arg) (ir.Expr, error) {
		vars := make([]*ir.Var, len(args))
		for i, arg := range args {
			if slices.ContainsFunc(l.Params[:i], func(name string) bool { return x.conf.SameName(name, l.Params[i]) }) {
				return nil, sparkerr.New("INVALID_LAMBDA_FUNCTION_CALL.DUPLICATE_ARG_NAMES",
					"A lambda function has two variables named %s.", plan.QuoteName(l.Params[i]))
			}
			vars[i] = &ir.Var{Info: ir.Info{Type: arg.Type, Nullable: arg.Nullable, Flags: ir.Varies}, Name: l.Params[i]}
		}
		inner := *x
		inner.vars = slices.Concat(x.vars, vars)
		inner.lambdas++
		if inner.lambdas > MaxLambdaDepth {
			return nil, tooLarge("Lambda functions are nested more than %d deep.", MaxLambdaDepth)
		}
		body, err := inner.expr(l.Body)
		if err != nil {
			return nil, err
		}
		return ir.NewLambda(vars, body), nil
	}
}

// arg describes op to package builtin.
func (a *analyzer) arg(op *operand) builtin.Arg {
	if op.expr == nil {
		return builtin.Arg{Arity: op.arity, Text: func() string { return "lambdafunction()" },
			Resolve: func(vars []builtin.Arg) (arg builtin.Arg, err error) {
				if op.expr, err = op.lambda(vars); err == nil {
					arg = a.arg(op)
				}
				return arg, err
			}}
	}
	e := op.expr
	arg := builtin.Arg{Type: ir.TypeOf(e), Nullable: e.Facts().Nullable,
		Name: op.name, Metadata: op.metadata, MayFail: ir.Has(e, ir.MayFail)}
	arg.Text = func() string {
		if op.aliased {
			return ir.Text(e) + " AS " + op.name
		}
		return ir.Text(e)
	}
	if call, ok := e.(*ir.Call); ok {
		arg.Call = call.Bound
	}
	if l, ok := e.(*ir.Literal); ok {
		arg.Literal = &ducksql.Literal{Type: l.Type, Value: l.Value}
	}
	if !ir.Has(e, ir.Varies) {
		var last *ir.Literal
		arg.Fold = func(t types.Type) (any, error) {
			if last == nil || !types.Equal(last.Type, t) {
				folded, err := a.foldedCast(e, t)
				if err != nil {
					return nil, err
				}
				last = folded
			}
			return last.Value, nil
		}
	}
	return arg
}

// bind types a call and casts its arguments. node has all of the call but those.
func (a *analyzer) bind(bound *builtin.Call, operands []operand, node ir.Call) (ir.Expr, error) {
	if bound.Func == nil {
		bound.Func = builtin.Lookup(bound.Name)
		if bound.Func == nil {
			return nil, unknownFunction(bound.Name)
		}
	}
	if bound.Conf == nil {
		bound.Conf = a.conf
	}
	if err := a.padCompared(bound.Func.Name, operands); err != nil {
		return nil, err
	}
	for i := range operands {
		bound.Args = append(bound.Args, a.arg(&operands[i]))
		if e := operands[i].expr; e != nil && ir.Has(e, ir.HasGenerator) {
			return nil, sparkerr.New("UNSUPPORTED_GENERATOR.NESTED_IN_EXPRESSIONS",
				"The generator %q cannot be part of an expression.", ir.Text(e))
		}
	}
	if err := builtin.Bind(bound); err != nil {
		return nil, err
	}
	keys := node.Args
	node.Bound, node.Args = bound, nil
	add := func(e ir.Expr, t types.Type) error {
		cast, err := a.castAt(e, t, node.Origin)
		node.Args = append(node.Args, cast)
		return err
	}
	for i, arg := range bound.Args {
		var e ir.Expr
		if i < len(operands) {
			e = operands[i].expr
		} else {
			e = ir.Lit(arg.Literal.Type, arg.Literal.Value)
		}
		if err := add(e, arg.Type); err != nil {
			return nil, err
		}
	}
	for i, key := range keys {
		if err := add(key, bound.WithinGroup[i].Type); err != nil {
			return nil, err
		}
	}
	if bound.Func.Has(builtin.Lazy) {
		a.foldConditions(node.Args)
	}
	return ir.NewCall(node), nil
}

// rebind types a call again, after its arguments have become nullable, or of another type.
func (a *analyzer) rebind(call *ir.Call, keepCasts bool) (ir.Expr, error) {
	old := call.Bound
	var operands []operand
	for i, arg := range old.Args {
		op := operand{expr: call.Args[i], name: arg.Name}
		if cast, ok := op.expr.(*ir.Call); ok && cast.Implicit && !keepCasts {
			op.expr = cast.Args[0]
		} else if lambda, ok := op.expr.(*ir.Lambda); ok {
			op = operand{arity: len(lambda.Vars), lambda: func([]builtin.Arg) (ir.Expr, error) { return lambda, nil }}
		}
		if !arg.Defaulted {
			operands = append(operands, op)
		}
	}
	node := *call
	node.Args = call.Args[len(old.Args):]
	return a.bind(&builtin.Call{Func: old.Func, Name: old.Name, Conf: old.Conf, Target: old.Target, Distinct: old.Distinct,
		IgnoreNulls: old.IgnoreNulls, WithinGroup: old.WithinGroup, Windowed: old.Windowed, Seed: old.Seed}, operands, node)
}

// apply calls a built-in function on resolved arguments.
func (a *analyzer) apply(name string, args ...ir.Expr) (ir.Expr, error) {
	operands := make([]operand, len(args))
	for i, arg := range args {
		operands[i].expr = arg
	}
	return a.bind(&builtin.Call{Name: name}, operands, ir.Call{})
}

// builder composes calls and keeps the first error, so that a formula reads as one.
type builder struct {
	*analyzer
	err error
}

func (b *builder) keep(e ir.Expr, err error) ir.Expr {
	if err != nil {
		if b.err == nil {
			b.err = err
		}
		return ir.Lit(types.Void, nil)
	}
	return e
}

func (b *builder) call(name string, args ...ir.Expr) ir.Expr { return b.keep(b.apply(name, args...)) }

func (b *builder) cast(e ir.Expr, t types.Type) ir.Expr { return b.keep(b.implicitCast(e, t)) }

// all joins conditions with AND; with none it is true.
func (b *builder) all(conditions []ir.Expr) ir.Expr {
	switch len(conditions) {
	case 0:
		return ir.Lit(types.Boolean, true)
	case 1:
		return conditions[0]
	}
	return b.call("and", conditions...)
}

// pack returns a struct with the given field names.
func (b *builder) pack(names []string, values []ir.Expr) ir.Expr {
	var args []ir.Expr
	for i, value := range values {
		args = append(args, ir.Lit(types.String, names[i]), value)
	}
	return b.call("named_struct", args...)
}
