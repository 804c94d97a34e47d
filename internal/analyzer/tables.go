package analyzer

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/iskra-data/iskra/internal/coerce"
	"github.com/iskra-data/iskra/internal/ir"
	"github.com/iskra-data/iskra/internal/parser"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// binding is a table name that a WITH clause or a SQL statement's frames declare.
type binding struct {
	name string
	use  func() (*scope, error)
	next *binding
}

// Parse returns the statement that a SQL node holds. It is parsed once, so that the files
// that it names are listed once.
func Parse(sql *plan.SQL) (plan.Statement, error) {
	statement, err := plan.Once(context.Background(), &sql.Pinned, func() (plan.Statement, error) { return parser.SQL(sql) })
	return statement, sql.Blame(err)
}

func (a *analyzer) sql(r *plan.SQL, outside env) (*scope, error) {
	statement, err := Parse(r)
	if err != nil {
		return nil, err
	}
	query, ok := statement.(plan.Relation)
	if !ok {
		return nil, sparkerr.Unsupported("a command in the place of a query")
	}
	return a.withContext(query, r, outside)
}

// withContext analyzes query with the parameters and frames of the statement that it is part of.
func (a *analyzer) withContext(query plan.Relation, r *plan.SQL, outside env) (*scope, error) {
	e := env{params: r.Params, bound: outside.bound, level: outside.level}
	for name, frame := range r.Frames {
		e.tables = &binding{name, func() (*scope, error) { return a.relation(frame, env{bound: outside.bound, level: outside.level}) }, e.tables}
	}
	return a.sealed(query, e)
}

// sealed analyzes a relation whose inner names do not show outside it.
func (a *analyzer) sealed(rel plan.Relation, e env) (*scope, error) {
	s, err := a.relation(rel, e)
	if err != nil {
		return nil, err
	}
	return s.over(s.rel), nil
}

var fileFormats = []string{"parquet", "csv", "json", "text", "avro", "orc", "xml", "binaryfile"}

func (a *analyzer) table(r *plan.Table, e env) (*scope, error) {
	s, qualifier, err := a.lookupTable(r, e)
	if err != nil {
		return nil, err
	}
	if use, ok := s.rel.(*ir.Use); ok && !strings.ContainsAny(r.Name[len(r.Name)-1], "./") { // a path is no name
		use.Shared.Name = r.Name[len(r.Name)-1]
	}
	return &scope{rel: s.rel, columns: qualify(s.columns, qualifier...)}, nil
}

// lookupTable also returns the name that qualifies the columns.
func (a *analyzer) lookupTable(r *plan.Table, e env) (s *scope, qualifier []string, err error) {
	for b := e.tables; b != nil && len(r.Name) == 1; b = b.next {
		if a.sameName(b.name, r.Name[0]) {
			s, err = b.use()
			return s, r.Name, err
		}
	}
	name := ViewName(r.Name)
	if e.bound != nil && e.bound.Views[name] != nil {
		view, qualifier := e.bound.Views[name], r.Name
		if NamesTable(view) {
			qualifier = view.(*plan.Table).Name
		}
		s, err = a.relation(view, env{bound: e.bound, level: e.level})
		return s, qualifier, err
	}
	if view := a.catalog.View(name); view != nil {
		a.views[name] = view
		s, err = a.relation(view, env{level: e.level})
		return s, r.Name, err
	}
	if rows, fullName, err := a.catalog.Table(r.Name); err != nil {
		return nil, nil, err
	} else if rows != nil {
		if len(r.Name) < len(fullName) {
			// The name keeps its meaning after USE, and the table can still change.
			a.views[name] = &plan.Table{Name: fullName}
		}
		s, err = a.relation(rows, env{level: e.level})
		return s, fullName, err
	}
	if format := strings.ToLower(r.Name[0]); len(r.Name) == 2 && slices.Contains(fileFormats, format) {
		s, err = a.relation(&plan.Read{Node: r.Node, Format: format, Paths: r.Name[1:]}, e)
		return s, r.Name[1:], err
	}
	return nil, nil, sparkerr.New("TABLE_OR_VIEW_NOT_FOUND", "The table or view %s cannot be found.", plan.QuoteName(r.Name...))
}

// NamesTable reports whether an entry of Result.Views is the full name of a table, and not a temporary view.
func NamesTable(bound plan.Relation) bool {
	table, ok := bound.(*plan.Table)
	return ok && table.ID == 0
}

// ViewName returns the key under which a catalog holds the view with these name parts.
func ViewName(parts []string) string { return strings.ToLower(strings.Join(parts, "\x00")) }

func (a *analyzer) with(r *plan.With, e env) (*scope, error) {
	for i, cte := range r.CTEs {
		if slices.ContainsFunc(r.CTEs[:i], func(other plan.CTE) bool { return a.sameName(other.Name, cte.Name) }) {
			return nil, cte.Blame(sparkerr.New("DUPLICATED_CTE_NAMES", "The WITH clause defines %s twice.", plan.QuoteName(cte.Name)))
		}
		use, err := a.cte(cte, e, r.Recursive)
		if err != nil {
			return nil, cte.Blame(err)
		}
		e.tables = &binding{cte.Name, use, e.tables}
	}
	return a.sealed(r.Input, e)
}

// cte checks a CTE, whether or not it is used, and returns the function that uses it.
func (a *analyzer) cte(cte plan.CTE, e env, recursive bool) (func() (*scope, error), error) {
	if recursive && refersTo(cte.Query, func(name string) bool { return a.sameName(name, cte.Name) }) {
		node, err := a.recursive(cte, e)
		return func() (*scope, error) { return a.use(node), nil }, err
	}
	if e.outer != nil {
		// The outer columns count once the CTE is used.
		defer func(n int) { e.outer.used = e.outer.used[:n] }(len(e.outer.used))
	}
	node, err := a.prepare(cte.Query, e)
	if err != nil {
		return nil, err
	}
	if cte.Columns != nil && len(cte.Columns) != len(node.body.columns) {
		return nil, wrongNameCount(len(cte.Columns), len(node.body.columns))
	}
	return func() (*scope, error) {
		s, err := a.relation(cte.Query, e)
		if err != nil {
			return nil, err
		}
		return a.alias(s, cte.Name, cte.Columns)
	}, nil
}

// refersTo reports whether a FROM clause in rel names a table that matches.
func refersTo(rel plan.Relation, matches func(string) bool) bool {
	inputs := rel.Inputs()
	switch r := rel.(type) {
	case *plan.Table:
		return len(r.Name) == 1 && matches(r.Name[0])
	case *plan.With:
		for _, cte := range r.CTEs {
			inputs = append(inputs, cte.Query)
		}
	}
	return slices.ContainsFunc(inputs, func(input plan.Relation) bool { return refersTo(input, matches) })
}

const defaultRecursionLevels = 100

func (a *analyzer) recursive(cte plan.CTE, e env) (*sharedScope, error) {
	union, ok := cte.Query.(*plan.SetOp)
	switch {
	case !ok || union.Kind != plan.Union:
		return nil, sparkerr.New("INVALID_RECURSIVE_CTE", "A recursive CTE must be a UNION ALL of a first query and one that reads the CTE.")
	case !union.All:
		return nil, sparkerr.New("UNION_NOT_SUPPORTED_IN_RECURSIVE_CTE", "A recursive CTE must use UNION ALL.")
	}
	reach := a.reach
	a.reach = e.level
	last := len(union.Operands) - 1
	first := union.Operands[0]
	if last > 1 {
		first = &plan.SetOp{Node: union.Node, Operands: union.Operands[:last], All: true}
	}
	anchor, err := a.relation(first, e)
	if err == nil {
		anchor, err = a.alias(anchor, cte.Name, cte.Columns)
	}
	if err != nil {
		return nil, err
	}
	if a.reach < e.level {
		return nil, sparkerr.Unsupported("a recursive CTE that uses the columns of an outer query")
	}
	fields := make([]types.Field, len(anchor.columns))
	for i, c := range anchor.columns {
		fields[i] = types.Field{Name: c.Name, Type: coerce.AsNullable(c.Type), Nullable: true}
	}
	columns := a.leafColumns(fields)
	body := &ir.SetOp{All: true, Columns: refs(columns), Operands: []ir.Operand{{Rel: anchor.rel, Columns: refs(anchor.columns)}}}
	// Every use gets its own IDs, since the first is inside the body.
	node := &sharedScope{&scope{rel: body, columns: columns}, &ir.Shared{Body: body, Uses: 1, Recursion: &ir.Recursion{MaxLevel: a.maxLevel(cte)}}}
	step, err := a.recursiveStep(union.Operands[last], cte.Name, node, e)
	if err != nil {
		return nil, err
	}
	body.Operands = append(body.Operands, step)
	node.body = &scope{rel: body, columns: slices.Clone(columns)}
	for i, c := range columns {
		settled := *c
		settled.Nullable = anchor.columns[i].Nullable || step.Columns[i].Nullable
		node.body.columns[i] = &settled
	}
	a.finished++
	a.reach, node.shared.Order = reach, a.finished
	if a.prints != nil {
		node.body.print = a.prints.sum(union, a.conf)
	}
	return node, nil
}

func (a *analyzer) maxLevel(cte plan.CTE) int {
	if cte.MaxLevel != 0 {
		return cte.MaxLevel
	}
	if level, err := strconv.Atoi(a.conf.Values["spark.sql.cteRecursionLevelLimit"]); err == nil {
		return level
	}
	return defaultRecursionLevels
}

func (a *analyzer) recursiveStep(rel plan.Relation, name string, self *sharedScope, e env) (ir.Operand, error) {
	inner := env{params: e.params, bound: e.bound, level: e.level + 1}
	inner.tables = &binding{name, func() (*scope, error) {
		if self.shared.Uses > 1 {
			return nil, sparkerr.New("INVALID_RECURSIVE_REFERENCE.NUMBER", "A recursive CTE can refer to itself only once.")
		}
		// What reads the CTE's last step cannot move out of it.
		a.reach = min(a.reach, e.level)
		return a.use(self), nil
	}, e.tables}
	step, err := a.relation(rel, inner)
	if err != nil {
		return ir.Operand{}, err
	}
	if !linearIn(step.rel, self.shared, true) {
		return ir.Operand{}, sparkerr.New("INVALID_RECURSIVE_REFERENCE.PLACE", "A recursive CTE cannot read itself under an aggregate or a window, or on the optional side of a join.")
	}
	if len(step.columns) != len(self.body.columns) {
		return ir.Operand{}, sparkerr.New("NUM_COLUMNS_MISMATCH", "The two parts of a recursive CTE have %d and %d columns.", len(self.body.columns), len(step.columns))
	}
	casts, columns := extension{analyzer: a}, make([]*column, len(step.columns))
	for i, c := range step.columns {
		// As in Spark, the first query decides the types.
		want := self.body.columns[i].Type
		if t := a.unionType(want, c.Type); t == nil || !coerce.SameShape(t, want) {
			return ir.Operand{}, sparkerr.New("CANNOT_MERGE_INCOMPATIBLE_DATA_TYPE", "Column %d of a recursive CTE is %s in its first query and %s in its step.", i+1, want, c.Type)
		}
		if columns[i], err = casts.asType(c, want); err != nil {
			return ir.Operand{}, err
		}
	}
	return ir.Operand{Rel: casts.on(step.rel), Columns: refs(columns)}, nil
}

// linearIn reports whether rel reads self only where that is allowed.
func linearIn(rel ir.Rel, self *ir.Shared, allowed bool) bool {
	switch r := ir.Unwrap(rel).(type) {
	case *ir.Use:
		return allowed || r.Shared != self
	case *ir.Aggregate, *ir.Window:
		allowed = false
	case *ir.Join:
		left := r.Type != plan.RightJoin && r.Type != plan.FullJoin
		right := r.Type == plan.InnerJoin || r.Type == plan.CrossJoin || r.Type == plan.RightJoin
		return linearIn(r.Left, self, allowed && left) && linearIn(r.Right, self, allowed && right)
	default:
	}
	return !slices.ContainsFunc(ir.Inputs(ir.Unwrap(rel)), func(input ir.Rel) bool { return !linearIn(input, self, allowed) })
}
