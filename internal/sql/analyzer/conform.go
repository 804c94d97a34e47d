package analyzer

import (
	"slices"

	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/sql/builtin"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/sql/ir"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

func (x *resolver) conform(r *plan.Conform) (*scope, error) {
	have := make([]types.Field, len(x.in.columns))
	for i, c := range x.in.columns {
		have[i] = types.Field{Name: c.Name, Type: c.Type, Nullable: c.Nullable}
	}
	if want := len(r.Schema.Fields); r.Match == plan.MatchByPosition && len(have) != want ||
		r.Match == plan.MatchByName && len(have) > want {
		condition := sparkerr.Condition("INSERT_COLUMN_ARITY_MISMATCH.NOT_ENOUGH_DATA_COLUMNS")
		if len(have) > want {
			condition = "INSERT_COLUMN_ARITY_MISMATCH.TOO_MANY_DATA_COLUMNS"
		}
		return nil, sparkerr.New(condition, "The rows have %d columns, for the %d of %q.", len(have), want, r.Schema.Names())
	}
	c := conformer{builder: builder{analyzer: x.analyzer}, match: r.Match, anyCast: r.AnyCast}
	values := c.fields(have, func(i int) ir.Expr { return x.in.columns[i].ref() }, r.Schema)
	defs, columns := extension{analyzer: x.analyzer}, make([]*column, len(values))
	for i, f := range r.Schema.Fields {
		if c.err == nil && r.Match != plan.MatchLoosely {
			values[i] = c.fitted(values[i], f)
		}
		if ref, ok := values[i].(*ir.Ref); ok && ref.Name == f.Name && types.Equal(ref.Type, f.Type) && ref.Metadata == f.Metadata {
			columns[i] = x.in.has(ref.ID)
			continue
		}
		columns[i] = defs.define(f.Name, values[i])
		// A cast is left out where only the names of nested fields differ.
		columns[i].Type, columns[i].Metadata = f.Type, f.Metadata
	}
	return x.in.with(defs.on(x.in.rel), columns), c.err
}

type conformer struct {
	builder
	match plan.Match
	// anyCast allows more than the safe ones, and needsAll refuses a struct that lacks a field.
	anyCast, needsAll bool
}

// fields returns a value for each field of want.
func (c *conformer) fields(have []types.Field, get func(int) ir.Expr, want *types.Struct) []ir.Expr {
	values, used := make([]ir.Expr, len(want.Fields)), 0
	for i, f := range want.Fields {
		at := i
		if named := func(h types.Field) bool { return c.conf.SameName(h.Name, f.Name) }; c.match != plan.MatchByPosition {
			at = slices.IndexFunc(have, named)
			if at >= 0 && slices.ContainsFunc(have[at+1:], named) {
				c.keep(nil, sparkerr.New("AMBIGUOUS_COLUMN_OR_FIELD", "More than one column or field is named %s.", plan.QuoteName(f.Name)))
			}
		}
		switch {
		case at < 0 && !f.Nullable:
			values[i] = c.keep(nil, sparkerr.New("UNRESOLVED_COLUMN.WITHOUT_SUGGESTION",
				"There is no column %s, and it cannot be null.", plan.QuoteName(f.Name)))
		case at < 0 && c.needsAll:
			values[i] = c.keep(nil,
				sparkerr.New("INCOMPATIBLE_DATA_FOR_TABLE.CANNOT_FIND_DATA", "The value has no field %s.", plan.QuoteName(f.Name)))
		case at < 0:
			values[i] = ir.Lit(f.Type, nil)
		case c.match == plan.MatchLoosely && have[at].Nullable && !f.Nullable:
			values[i] = c.keep(nil, sparkerr.New("NULLABLE_COLUMN_OR_FIELD",
				"%s may be null, and the schema says that it is not.", plan.QuoteName(f.Name)))
		default:
			values[i] = c.value(get(at), f.Type, f.Name)
			used++
		}
	}
	if c.match == plan.MatchByName && used < len(have) {
		c.keep(nil, sparkerr.New("INCOMPATIBLE_DATA_FOR_TABLE.EXTRA_COLUMNS",
			"The rows have a column or field that is not one of %q.", want.Names()))
	}
	return values
}

func (c *conformer) value(e ir.Expr, want types.Type, name string) ir.Expr {
	have := ir.TypeOf(e)
	if c.match != plan.MatchByPosition && coerce.Contains(want, coerce.Is[*types.Struct]) && have.String() != want.String() {
		if rebuilt := c.byName(e, want, name); rebuilt != nil {
			e, have = rebuilt, ir.TypeOf(rebuilt)
		}
	}
	switch storable := c.anyCast || canStore(have, want); {
	case !storable && c.match == plan.MatchLoosely:
		return c.keep(nil, sparkerr.New("INVALID_COLUMN_OR_FIELD_DATA_TYPE",
			"%s is %s, and cannot become %s.", plan.QuoteName(name), builtin.Quoted(have), builtin.Quoted(want)))
	case !storable:
		return c.keep(nil, sparkerr.New("INCOMPATIBLE_DATA_FOR_TABLE.CANNOT_SAFELY_CAST",
			"Cannot safely store %s in %s, which is %s.", builtin.Quoted(have), plan.QuoteName(name), builtin.Quoted(want)))
	case coerce.SameShape(have, want):
		return e
	}
	// A value that does not fit is an error even without ANSI mode.
	strict := *c.conf
	strict.ANSI = true
	return c.keep(c.bind(&builtin.Call{Name: "cast", Target: coerce.AsNullable(want), Conf: &strict},
		[]operand{{expr: e}}, ir.Call{Implicit: true}))
}

// byName reorders the fields of the structs in e. It returns nil where the types are not of one kind.
func (c *conformer) byName(e ir.Expr, want types.Type, name string) ir.Expr {
	as := func(t types.Type) func(ir.Expr) ir.Expr {
		return func(part ir.Expr) ir.Expr { return c.value(part, t, name) }
	}
	switch want := want.(type) {
	case *types.Struct:
		if have, ok := ir.TypeOf(e).(*types.Struct); ok {
			packed := c.pack(want.Names(), c.fields(have.Fields, func(i int) ir.Expr { return c.keep(c.field(e, i)) }, want))
			return c.call("when", c.call("isnotnull", e), packed)
		}
	case *types.Array:
		if coerce.Is[*types.Array](ir.TypeOf(e)) {
			return c.mapParts("transform", e, 1, 0, as(want.Elem))
		}
	case *types.Map:
		if coerce.Is[*types.Map](ir.TypeOf(e)) {
			return c.mapParts("transform_values", c.mapParts("transform_keys", e, 2, 0, as(want.Key)), 2, 1, as(want.Value))
		}
	default:
	}
	return nil
}

// mapParts calls a higher-order function with a lambda that applies f to one of its variables.
func (b *builder) mapParts(function string, e ir.Expr, arity, part int, f func(ir.Expr) ir.Expr) ir.Expr {
	return b.keep(b.bind(&builtin.Call{Name: function},
		[]operand{{expr: e}, {arity: arity, lambda: func(args []builtin.Arg) (ir.Expr, error) {
			vars := make([]*ir.Var, len(args))
			for i, arg := range args {
				vars[i] = &ir.Var{Info: ir.Info{Type: arg.Type, Nullable: arg.Nullable, Flags: ir.Varies}, Name: "x"}
			}
			return ir.NewLambda(vars, f(vars[part])), nil
		}}}, ir.Call{}))
}

// canStore is Spark's ANSI store assignment.
func canStore(from, to types.Type) bool {
	if from == types.Void || coerce.SameShape(from, to) {
		return true
	}
	switch to := to.(type) {
	case *types.Array:
		from, ok := from.(*types.Array)
		return ok && canStore(from.Elem, to.Elem)
	case *types.Map:
		from, ok := from.(*types.Map)
		return ok && canStore(from.Key, to.Key) && canStore(from.Value, to.Value)
	case *types.Struct:
		from, ok := from.(*types.Struct)
		return ok && slices.EqualFunc(from.Fields, to.Fields, func(a, b types.Field) bool { return canStore(a.Type, b.Type) })
	default:
	}
	both := func(is func(types.Type) bool) bool { return is(from) && is(to) }
	return to == types.String && !coerce.IsNested(from) || both(coerce.IsNumeric) || both(coerce.IsDatetime) ||
		both(coerce.Is[types.Time]) || both(coerce.Is[types.DayTimeInterval]) || both(coerce.Is[types.YearMonthInterval])
}
