package analyzer

import (
	"fmt"
	"slices"
	"strings"

	"github.com/iskra-data/iskra/internal/kernel/datetime"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/sql/builtin"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/sql/ir"
	"github.com/iskra-data/iskra/internal/sql/parser"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// resolver resolves expressions at one place in a query. A change of place is a changed copy.
type resolver struct {
	*analyzer
	env env
	in  *scope
	// lookup, if set, replaces the search of in for a column.
	lookup func(x *resolver, attr *plan.Attr) (match, error)
	// sides holds the two inputs, in a join's condition.
	sides []*scope
	// aliases holds the named items so far of a select list.
	aliases []*column
	// generated holds the columns so far of its generators.
	generated []*column
	vars      []*ir.Var
	// lambdas counts those around the expression.
	lambdas int
	windows []plan.NamedWindow
	// within names the kind of function whose arguments these are, as Spark's conditions spell it.
	within string
	// clause names the place, unless that is a select list or a filter.
	clause string
	// group takes the aggregates that a subquery here computes over our rows.
	group *grouping
}

const (
	withinAggregate = "AGGREGATE_FUNC"
	withinWindow    = "WINDOW"
	withinGenerator = "GENERATOR"
	withinGrouping  = "GROUPING"
	withinSubquery  = "SUBQUERY"
)

const havingClause = "HAVING"

// at returns the resolver for a clause that sees the same input, and no select list.
func (x *resolver) at(clause string) *resolver {
	inner := *x
	inner.clause, inner.aliases, inner.generated = clause, nil, nil
	return &inner
}

// constants returns a resolver that sees no columns of its own.
func (a *analyzer) constants(e env) *resolver {
	return &resolver{analyzer: a, env: e, in: &scope{rel: &ir.Values{}}}
}

func (x *resolver) expr(e plan.Expr) (ir.Expr, error) {
	if e == nil {
		return nil, sparkerr.Internal("a plan has a missing expression")
	}
	x.exprDepth++
	x.exprNodes++
	defer func() { x.exprDepth-- }()
	switch {
	case x.exprDepth > MaxExprDepth:
		return nil, e.Where().Blame(tooLarge("An expression is nested more than %d deep.", MaxExprDepth))
	case x.exprNodes > MaxExprNodes:
		return nil, e.Where().Blame(tooLarge("The query's expressions have more than %d parts. "+
			"A Column counts each time it is used; give one that is used often a name with WithColumn.", MaxExprNodes))
	}
	resolved, err := x.dispatch(e)
	if err != nil {
		return nil, e.Where().Blame(err)
	}
	return resolved, nil
}

func (x *resolver) dispatch(e plan.Expr) (ir.Expr, error) {
	switch e := e.(type) {
	case *plan.Invalid:
		return nil, e.Err
	case *plan.Literal:
		return x.literal(e.Type, e.Value), nil
	case *plan.TypedLiteral:
		return x.typedLiteral(e)
	case *plan.Attr:
		return x.attr(e)
	case *plan.Call:
		return x.call(e, nil)
	case *plan.Window:
		return x.window(e)
	case *plan.Cast:
		return x.explicitCast(e)
	case *plan.Extract:
		return x.extract(e)
	case *plan.UpdateField:
		return x.updateField(e)
	case *plan.Subquery:
		return x.subquery(e)
	case *plan.UDF:
		return x.udf(e.Func, e.Args, e.Origin)
	case *plan.TableArg:
		return nil, sparkerr.Unsupported("a TABLE argument, except in a call of a Python table function")
	case *plan.Param:
		return x.param(e)
	case *plan.Alias:
		return x.expr(e.Input)
	case *plan.ExprText:
		inner, parsed, err := x.parse(e)
		if err != nil {
			return nil, err
		}
		return inner.expr(parsed)
	case *plan.Star:
		return nil, sparkerr.New("INVALID_USAGE_OF_STAR_OR_REGEX", "A * cannot be used here.")
	case *plan.Lambda:
		return nil, sparkerr.New("INVALID_LAMBDA_FUNCTION_CALL.NON_HIGHER_ORDER_FUNCTION",
			"A lambda function can only be an argument of a higher-order function.")
	case *plan.NamedArg:
		return nil, sparkerr.New("NAMED_PARAMETERS_NOT_SUPPORTED", "A named argument cannot be used here.")
	case *plan.SortOrder:
		return nil, sparkerr.New("UNSUPPORTED_EXPR_FOR_OPERATOR", "A sort order can only be used to sort.")
	}
	return nil, sparkerr.Internal("the analyzer has no case for %T", e)
}

func (x *resolver) exprs(es []plan.Expr) ([]ir.Expr, error) {
	resolved := make([]ir.Expr, len(es))
	for i, e := range es {
		var err error
		if resolved[i], err = x.expr(e); err != nil {
			return nil, err
		}
	}
	return resolved, nil
}

// parse returns e, parsed if it is text, and the resolver that has that text's parameters.
func (x *resolver) parse(e plan.Expr) (*resolver, plan.Expr, error) {
	text, ok := e.(*plan.ExprText)
	if !ok {
		return x, e, nil
	}
	inner := *x
	inner.env.params = text.Params
	sql, err := x.catalog.Expand(text.Text)
	if err != nil {
		return nil, nil, text.Blame(err)
	}
	parsed, err := parser.Expr(parser.SpellExpr(sql, x.conf))
	return &inner, parsed, text.Blame(err)
}

func (x *resolver) param(p *plan.Param) (ir.Expr, error) {
	value, name := x.env.params.Named[p.Name], ":"+p.Name
	if p.Name == "" {
		value, name = nil, fmt.Sprintf("number %d", p.Index+1)
		if p.Index < len(x.env.params.Positional) {
			value = x.env.params.Positional[p.Index]
		}
	}
	if value == nil {
		return nil, sparkerr.New("UNBOUND_SQL_PARAMETER", "The parameter %s has no value.", name).
			With("name", strings.TrimPrefix(name, ":"))
	}
	x.dependsOn(value)
	return x.constants(env{}).expr(value)
}

func (x *resolver) typedLiteral(l *plan.TypedLiteral) (ir.Expr, error) {
	var value any
	var ok bool
	switch now, zone := x.conf.Now, x.conf.Zone; l.Type {
	case types.Date:
		if value, ok = datetime.SpecialDate(l.Text, now, zone); !ok {
			value, ok = datetime.ParseDate(l.Text)
		}
	case types.Timestamp:
		if value, ok = datetime.Special(l.Text, now, zone); !ok {
			value, ok = datetime.ParseTimestamp(l.Text, zone)
		}
	case types.TimestampNTZ:
		if value, ok = datetime.SpecialNTZ(l.Text, now, zone); !ok {
			value, ok = datetime.ParseTimestampNTZ(l.Text)
		}
	}
	if !ok {
		return nil, sparkerr.New("INVALID_TYPED_LITERAL",
			"The value of the typed literal %s is invalid: '%s'.", builtin.Quoted(l.Type), l.Text)
	}
	return x.literal(l.Type, value), nil
}

func (a *analyzer) literal(t types.Type, value any) ir.Expr {
	l := ir.Lit(t, value)
	l.Zone = a.conf.Zone
	return l
}

func (x *resolver) explicitCast(c *plan.Cast) (ir.Expr, error) {
	input, err := x.expr(c.Input)
	if err != nil {
		return nil, err
	}
	if c.Into != "" {
		store := conformer{builder: builder{analyzer: x.analyzer}, match: plan.MatchByName, anyCast: true, needsAll: !c.Partial}
		value := store.value(input, c.Type, c.Into)
		if store.err == nil {
			value = store.fitted(value, types.Field{Type: c.Type, Metadata: c.Metadata})
		}
		return value, store.err
	}
	name := "cast"
	if c.Try {
		name = "try_cast"
	}
	return x.bind(&builtin.Call{Name: name, Target: c.Type}, []operand{{expr: input}}, ir.Call{Origin: c.Origin})
}

// implicitCast returns e as type t. It adds nothing where only nullability or field names differ.
func (a *analyzer) implicitCast(e ir.Expr, t types.Type) (ir.Expr, error) {
	return a.castAt(e, t, plan.Origin{})
}

func (a *analyzer) castAt(e ir.Expr, t types.Type, origin plan.Origin) (ir.Expr, error) {
	if coerce.SameShape(ir.TypeOf(e), t) {
		return e, nil
	}
	if lambda, ok := e.(*ir.Lambda); ok {
		body, err := a.castAt(lambda.Body, t, origin)
		if err != nil {
			return nil, err
		}
		return ir.NewLambda(lambda.Vars, body), nil
	}
	if l, ok := e.(*ir.Literal); ok && l.Value == nil {
		return ir.Lit(t, nil), nil
	}
	return a.bind(&builtin.Call{Name: "cast", Target: t}, []operand{{expr: e}}, ir.Call{Implicit: true, Origin: origin})
}

func (x *resolver) extract(e *plan.Extract) (ir.Expr, error) {
	both, err := x.exprs([]plan.Expr{e.Base, e.Key})
	if err != nil {
		return nil, err
	}
	return x.access(both[0], both[1], e.Origin)
}

func (x *resolver) fields(base ir.Expr, names []string) (ir.Expr, error) {
	for _, name := range names {
		var err error
		if base, err = x.access(base, ir.Lit(types.String, name), plan.Origin{}); err != nil {
			return nil, err
		}
	}
	return base, nil
}

// access resolves base[key]: a struct's field, that field of each struct in an array, or an item.
func (a *analyzer) access(base, key ir.Expr, origin plan.Origin) (ir.Expr, error) {
	var name string
	var isName bool
	if l, ok := key.(*ir.Literal); ok {
		name, isName = l.Value.(string)
	}
	t := ir.TypeOf(base)
	if array, ok := t.(*types.Array); ok && isName && coerce.Is[*types.Struct](array.Elem) {
		t = array.Elem
	}
	st, isStruct := t.(*types.Struct)
	switch {
	case isStruct && isName:
		i, err := a.fieldIndex(st, name)
		if err != nil {
			return nil, err
		}
		// The key's name is the field as the user spelled it, which shows in the column's name.
		return a.bind(&builtin.Call{Name: "get_field"}, []operand{{expr: base}, {expr: ir.Lit(types.Int, int32(i)), name: name}}, ir.Call{})
	case isStruct:
		return nil, sparkerr.New("INVALID_EXTRACT_FIELD_TYPE", "A field name should be a string literal, but it is %q.", ir.Text(key))
	case !coerce.IsNested(t):
		return nil, sparkerr.New("INVALID_EXTRACT_BASE_FIELD_TYPE",
			"Cannot extract a value from %q: it is %s, not a struct, array or map.", ir.Text(base), builtin.Quoted(t))
	}
	return a.bind(&builtin.Call{Name: "get_item"}, []operand{{expr: base}, {expr: key}}, ir.Call{Origin: origin})
}

func (a *analyzer) field(base ir.Expr, i int) (ir.Expr, error) {
	return a.apply("get_field", base, ir.Lit(types.Int, int32(i)))
}

func (a *analyzer) fieldIndex(t *types.Struct, name string) (int, error) {
	matches := func(f types.Field) bool { return a.conf.SameName(f.Name, name) }
	i := slices.IndexFunc(t.Fields, matches)
	if i < 0 {
		return 0, sparkerr.New("FIELD_NOT_FOUND",
			"No such struct field %s in `%s`.", plan.QuoteName(name), strings.Join(t.Names(), "`, `")).
			With("fieldName", plan.QuoteName(name))
	}
	if slices.ContainsFunc(t.Fields[i+1:], matches) {
		return 0, sparkerr.New("AMBIGUOUS_REFERENCE_TO_FIELDS", "The struct has more than one field named %s.", plan.QuoteName(name))
	}
	return i, nil
}

func (x *resolver) updateField(u *plan.UpdateField) (ir.Expr, error) {
	base, err := x.expr(u.Base)
	if err != nil {
		return nil, err
	}
	var value ir.Expr
	if u.Value != nil {
		if value, err = x.expr(u.Value); err != nil {
			return nil, err
		}
	}
	return x.update(base, u.Path, value)
}

// update returns the struct base with the field at path set to value, or dropped if value is nil.
func (x *resolver) update(base ir.Expr, path []string, value ir.Expr) (ir.Expr, error) {
	if t, ok := ir.TypeOf(base).(*types.Struct); ok && len(path) > 1 {
		i, err := x.fieldIndex(t, path[0])
		if err != nil {
			return nil, err
		}
		inner, err := x.field(base, i)
		if err != nil {
			return nil, err
		}
		if value, err = x.update(inner, path[1:], value); err != nil {
			return nil, err
		}
	}
	args := []ir.Expr{base, ir.Lit(types.String, path[0])}
	if value != nil {
		args = append(args, value)
	}
	return x.apply("update_fields", args...)
}

// condition resolves a predicate, and raises the given condition for one that is not boolean.
func (x *resolver) condition(e plan.Expr, condition sparkerr.Condition) (ir.Expr, error) {
	resolved, err := x.expr(e)
	if err != nil {
		return nil, err
	}
	if err := forbid(resolved, ir.HasGenerator, "a condition"); err != nil {
		return nil, e.Where().Blame(err)
	}
	if t := ir.TypeOf(resolved); t != types.Boolean {
		return nil, e.Where().Blame(sparkerr.New(condition, "The condition %q is %s, not a boolean.", ir.Text(resolved), builtin.Quoted(t)))
	}
	return resolved, nil
}

// forbid refuses the kinds of function in flags, which make no sense in the named clause.
func forbid(e ir.Expr, flags ir.Flags, clause string) error {
	switch {
	case ir.Has(e, flags&ir.HasGenerator):
		return sparkerr.New("UNSUPPORTED_GENERATOR.OUTSIDE_SELECT", "A generator cannot be used in %s: %q.", clause, ir.Text(e))
	case ir.Has(e, flags&(ir.HasAggregate|ir.HasWindow)):
		return sparkerr.New("UNSUPPORTED_EXPR_FOR_OPERATOR",
			"An aggregate or window function cannot be used in %s: %q.", clause, ir.Text(e))
	}
	return nil
}

const notScalar = ir.HasAggregate | ir.HasWindow | ir.HasGenerator
