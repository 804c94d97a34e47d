package lower

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/iskra-data/iskra/internal/kernel"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/sql/builtin"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/internal/sql/ir"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// step lowers the expressions of one relation, and gathers what they need of its input.
// It keeps the first error, which input returns.
type step struct {
	*lowerer
	request
	// ahead holds the definitions that the expressions need before them.
	ahead    []def
	rowIndex ducksql.Column
	vars     map[*ir.Var]*ducksql.Var
	// conditional counts the branches and lambdas around the expression, out of which nothing may move.
	conditional int
	// filtering is the conjunct being lowered, less any NOT, for which null is as good as false.
	filtering ir.Expr
	// joinsOnRange says that the conjunct is all that DuckDB has to join on, and so gets no CASE.
	joinsOnRange bool
	// lambdas counts the lambdas alone.
	lambdas int
	// aggregate places a call's aggregate or window functions.
	aggregate func(*ducksql.Aggregate) ducksql.Expr
	// countsDraws says that a row ID or a random number is for the nth row to reach it, and not for the nth row.
	countsDraws bool
	// slicing says that the step is an aggregation that may run in slices, for which a job stores its inputs.
	slicing bool
	err     error
}

func (l *lowerer) newStep(r request) *step { return &step{lowerer: l, request: r} }

func (s *step) fail(err error) ducksql.Expr {
	if s.err == nil {
		s.err = err
	}
	return ducksql.Lit(false)
}

// input lowers the relation that the step's expressions read, and adds what they need ahead of them.
func (s *step) input(rel ir.Rel) (*block, error) {
	if s.err != nil {
		return nil, s.err
	}
	if s.rowIndex == 0 {
		b, err := s.rel(rel, request{s.need.clone(), s.ordered})
		if err == nil {
			b.defs = append(b.defs, s.ahead...)
		}
		return b, err
	}
	b, err := s.rel(rel, request{need: s.need.clone(), ordered: true})
	if err != nil {
		return nil, err
	}
	b = s.close(b, append(b.items(s.need), ducksql.Item{Expr: rowIndex, As: s.rowIndex}), nil, nil)
	b.defs = s.ahead
	return b, nil
}

var rowIndex = ducksql.T("$1 - 1", &ducksql.Aggregate{Name: "row_number", Over: &ducksql.Window{}})

// hoist returns a column that holds e.
func (s *step) hoist(e ducksql.Expr) ducksql.Column {
	if c, ok := e.(ducksql.Column); ok {
		return c
	}
	c := s.newColumn()
	s.trace.hoisted(c, e)
	s.ahead = append(s.ahead, def{c, e})
	s.need.add(c)
	return c
}

// top lowers an expression that is not part of another.
func (s *step) top(e ir.Expr) ducksql.Expr {
	sql := s.expr(e)
	s.trace.lowered(sql, e)
	if !ir.Has(e, ir.HasSubquery) {
		return sql
	}
	// DuckDB allows no subquery in a lambda, so bind those ahead of the whole expression.
	lifted := &ducksql.Lambda{}
	args := []ducksql.Expr{lifted}
	var lift func(ducksql.Expr) ducksql.Expr
	lift = func(e ducksql.Expr) ducksql.Expr {
		if !isSubquery(e) {
			return ducksql.MapArgs(e, lift)
		}
		v := new(ducksql.Var)
		lifted.Params, args = append(lifted.Params, v), append(args, e)
		return v
	}
	for node, inLambda := range ducksql.Walk(sql) {
		if inLambda && isSubquery(node) {
			lifted.Body = lift(sql)
			return ducksql.F("invoke", args...)
		}
	}
	return sql
}

// hoistEvery is how deep an expression gets before a part of it becomes a definition.
const hoistEvery = 16

func (s *step) expr(e ir.Expr) ducksql.Expr {
	var sql ducksql.Expr
	switch e := e.(type) {
	case *ir.Literal:
		return s.literal(&ducksql.Literal{Type: e.Type, Value: e.Value})
	case *ir.Ref:
		s.types[column(e)] = e.Type
		s.need.add(column(e))
		return column(e)
	case *ir.Var:
		return s.vars[e]
	case *ir.Lambda:
		return s.lambda(e)
	case *ir.Subquery:
		return s.twoValued(e, false)
	case *ir.Call:
		if ir.Has(e, ir.HasSubquery) && isPredicate(e) {
			return s.twoValued(e, false)
		}
		sql = s.call(e)
	case *ir.UDF:
		sql = s.udf(s.trace.count(e))
	default:
		return s.fail(sparkerr.Internal("lowering has no case for %T", e))
	}
	if e.Facts().Depth%hoistEvery == hoistEvery-1 && s.conditional == 0 && !ir.Has(e, ir.HasSubquery|ir.HasGenerator) {
		return s.hoist(sql)
	}
	return sql
}

// call lowers a scalar function. In `a + 1/b` Spark does not divide where a is null, and DuckDB does.
func (s *step) call(c *ir.Call) ducksql.Expr {
	operands := s.operands(c)
	// guards lists, for each operand, those that it decides about.
	var guards [][]int
	for i := range operands {
		for _, j := range s.decidingOperands(c, i) {
			if guards == nil {
				guards = make([][]int, len(operands))
			}
			guards[j] = append(guards[j], i)
		}
	}
	return s.guarded(c, operands, guards, 0)
}

// guarded binds each deciding operand from the jth on, so that it is evaluated once.
func (s *step) guarded(c *ir.Call, operands []builtin.Operand, guards [][]int, j int) ducksql.Expr {
	for j < len(guards) && guards[j] == nil {
		j++
	}
	if j >= len(guards) {
		return s.emit(c, operands)
	}
	return ducksql.Let(operands[j].SQL, func(value ducksql.Expr) ducksql.Expr {
		operands[j].SQL = value
		for _, i := range guards[j] {
			operands[i].SQL = ducksql.When(ducksql.T("$1 IS NOT NULL", value), operands[i].SQL)
		}
		return s.guarded(c, operands, guards, j+1)
	})
}

// decidingOperands is ir.DecidingOperands, except in a comparison that DuckDB may join on, which must stay as it is.
func (s *step) decidingOperands(c *ir.Call, i int) []int {
	deciding := ir.DecidingOperands(c, i)
	if deciding == nil || s.filtering == nil || c.Type != types.Boolean {
		return deciding
	}
	if _, _, equality := ir.Equality(c); equality || c.Args[deciding[0]].Facts().Sources&^c.Args[i].Facts().Sources != 0 {
		return nil
	}
	return deciding
}

func (s *step) operands(c *ir.Call) []builtin.Operand {
	operands, conditional := make([]builtin.Operand, len(c.Args)), s.conditional
	for i, arg := range c.Args {
		sql := s.expr(arg)
		_, folded := sql.(*ducksql.Literal) // such as the cast of each item in `bigint IN (1, 2)`
		if !folded && s.conditional > 0 && c.Bound.Func.Has(builtin.Lazy) && ir.IsRiskyCondition(arg) {
			// The analyzer could not fold it. DuckDB would raise its error while planning, even for a branch that no row takes.
			sql = ducksql.Opaque(sql, types.Boolean)
		}
		operands[i] = builtin.Operand{SQL: withSign(sql, c, i), MayFail: !folded && mayFail(arg) && (!s.joinsOnRange || s.filtering != c)}
		if c.Bound.Func.Has(builtin.Lazy) {
			s.conditional = conditional + 1
		}
	}
	s.conditional = conditional
	return operands
}

// withSign hides argument i of c from DuckDB if it is the constant -0.0, or DuckDB would compute `x * 0.0` and `x * -0.0` as one.
func withSign(sql ducksql.Expr, c *ir.Call, i int) ducksql.Expr {
	t := ir.TypeOf(c.Args[i])
	if !coerce.IsFloating(t) || !ir.Has(c, ir.Varies) || i < len(c.Bound.Args) && c.Bound.Func.Param(i).Const {
		return sql
	}
	if value, known := ir.Constant(c.Args[i]); !known || fmt.Sprint(value) != "-0" {
		return sql
	}
	return ducksql.Opaque(sql, t)
}

// mayFail reports whether e must be kept from the rows that Spark keeps it from. That also holds for
// a constant, such as the 1/0 in a branch that no row takes, and for what counts the rows that reach it.
func mayFail(e ir.Expr) bool {
	_, literal := e.(*ir.Literal)
	return ir.Has(e, ir.MayFail|ir.Sequential) || !literal && !ir.Has(e, ir.Varies)
}

func (s *step) emit(c *ir.Call, operands []builtin.Operand) ducksql.Expr {
	sql, err := c.Bound.Emit(site{s, c.Origin}, operands)
	if err != nil {
		return s.fail(err)
	}
	return sql
}

type site struct {
	step *step
	plan.Origin
}

func (s site) Aggregate(a *ducksql.Aggregate) ducksql.Expr {
	if s.step.aggregate == nil {
		return s.step.fail(sparkerr.Internal("%s is outside of any aggregation", a.Name))
	}
	return s.step.aggregate(a)
}

func (s site) ExpectWidth(bytes int64) { s.step.expectWidth(bytes) }

func (s site) RowIndex() ducksql.Expr {
	if s.step.lambdas > 0 {
		// Every element of a row would get the same value.
		return s.step.fail(s.Blame(sparkerr.Unsupported("seeded random functions and row IDs inside a lambda")))
	}
	if s.step.rowIndex == 0 {
		s.step.rowIndex = s.step.newColumn()
		s.step.need.add(s.step.rowIndex)
	}
	if s.step.countsDraws {
		return countReached(s.step.rowIndex)
	}
	return s.step.rowIndex
}

func (s *step) lambda(e *ir.Lambda) ducksql.Expr {
	if s.vars == nil {
		s.vars = map[*ir.Var]*ducksql.Var{}
	}
	lambda := &ducksql.Lambda{}
	for _, v := range e.Vars {
		s.vars[v] = new(ducksql.Var)
		lambda.Params = append(lambda.Params, s.vars[v])
	}
	s.conditional++
	s.lambdas++
	lambda.Body = s.expr(e.Body)
	s.lambdas--
	s.conditional--
	return lambda
}

func (s *step) udf(u *ir.UDF) ducksql.Expr {
	args := make([]ducksql.Expr, len(u.Args))
	for i, arg := range u.Args {
		args[i] = s.expr(arg)
	}
	blamed := kernel.Blamed(cmp.Or(u.Func.Site, u.Func.Name), u.Run)
	if !u.Func.Aggregate {
		blamed = kernel.InParts(blamed)
	}
	s.program.Repeatable = s.program.Repeatable && !u.Func.Volatile
	run := func(args []*vector.Vector, out *vector.Vector) error { return u.Origin.Blame(blamed(args, out)) }
	once := isUsers(u) && !u.Func.Pure
	s.callsUsers = s.callsUsers || once
	// DuckDB would fold a call on constants. Programs count on a call for each row: udf(lambda: str(uuid4())).
	constant := !slices.ContainsFunc(u.Args, func(arg ir.Expr) bool { return ir.Has(arg, ir.Varies) })
	volatile := u.Func.Volatile || constant && once
	f := &ducksql.KernelFunc{Name: u.Func.Name, Run: run, Result: u.Type, Volatile: volatile, Once: once}
	return &ducksql.Kernel{KernelFunc: f, Args: args}
}
