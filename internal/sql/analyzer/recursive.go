package analyzer

import (
	"cmp"
	"slices"

	"github.com/iskra-data/iskra/internal/conf"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/sql/ir"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

func invalidRecursion() error {
	return sparkerr.New("INVALID_RECURSIVE_CTE", "A recursive CTE must be a UNION ALL of a first query and one that reads the CTE.")
}

// recursiveParts returns the first query of a recursive CTE, and its step.
func recursiveParts(query plan.Relation) (first, step plan.Relation, err error) {
	switch r := query.(type) {
	case *plan.With:
		first, step, err = recursiveParts(r.Input)
		within := func(part plan.Relation) plan.Relation {
			return &plan.With{Unary: plan.Unary{Node: r.Node, Input: part}, CTEs: r.CTEs}
		}
		return within(first), within(step), err
	case *plan.SetOp:
		switch last := len(r.Operands) - 1; {
		case r.Kind != plan.Union:
		case !r.All:
			return nil, nil, sparkerr.New("UNION_NOT_SUPPORTED_IN_RECURSIVE_CTE", "A recursive CTE must use UNION ALL.")
		case last == 1:
			return r.Operands[0], r.Operands[1], nil
		default:
			return &plan.SetOp{Node: r.Node, Operands: r.Operands[:last], All: true}, r.Operands[last], nil
		}
	default:
	}
	return nil, nil, invalidRecursion()
}

func (a *analyzer) recursive(cte plan.CTE, e env) (*sharedScope, error) {
	first, next, err := recursiveParts(cte.Query)
	if err != nil {
		return nil, err
	}
	reach := a.reach
	a.reach = e.level
	unread := e
	unread.tables = &binding{cte.Name, func() (*scope, error) { return nil, invalidRecursion() }, e.tables}
	anchor, err := a.relation(first, unread)
	if err == nil {
		anchor, err = a.alias(anchor, cte.Name, cte.Columns)
	}
	if err != nil {
		return nil, err
	}
	if a.reach < e.level {
		return nil, correlatedInput("in a recursive CTE")
	}
	fields := make([]types.Field, len(anchor.columns))
	for i, c := range anchor.columns {
		fields[i] = types.Field{Name: c.Name, Type: coerce.AsNullable(c.Type), Nullable: true}
	}
	columns := a.leafColumns(fields)
	body := &ir.SetOp{All: true, Columns: refs(columns), Operands: []ir.Operand{{Rel: anchor.rel, Columns: refs(anchor.columns)}}}
	// Every use gets its own IDs, since the first is inside the body.
	node := &sharedScope{&scope{rel: body, columns: columns},
		&ir.Shared{Body: body, Uses: 1, Recursion: &ir.Recursion{MaxLevel: a.maxLevel(cte)}}}
	step, err := a.recursiveStep(next, cte.Name, node, e)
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
	if a.fingerprints != nil {
		node.body.fingerprint = a.fingerprints.sum(cte.Query, a.conf)
	}
	return node, nil
}

func (a *analyzer) maxLevel(cte plan.CTE) int {
	return cmp.Or(cte.MaxLevel, conf.RecursionLevels.In(a.conf))
}

func (a *analyzer) recursiveStep(rel plan.Relation, name string, self *sharedScope, e env) (ir.Operand, error) {
	inner := env{params: e.params, bound: e.bound, level: e.level + 1}
	inner.tables = &binding{name, func() (*scope, error) {
		// What reads the CTE's last step cannot move out of it.
		a.reach = min(a.reach, e.level)
		return a.use(self), nil
	}, e.tables}
	step, err := a.relation(rel, inner)
	if err != nil {
		return ir.Operand{}, err
	}
	if !linearIn(step.rel, self.shared, true) {
		return ir.Operand{}, sparkerr.New("INVALID_RECURSIVE_REFERENCE.PLACE",
			"A recursive CTE cannot read itself under an aggregate, a window or a sort, or on the optional side of a join.")
	}
	if len(step.columns) != len(self.body.columns) {
		return ir.Operand{}, sparkerr.New("NUM_COLUMNS_MISMATCH",
			"The two parts of a recursive CTE have %d and %d columns.", len(self.body.columns), len(step.columns))
	}
	casts, columns := extension{analyzer: a}, make([]*column, len(step.columns))
	for i, c := range step.columns {
		// As in Spark, the first query decides the types.
		want := self.body.columns[i].Type
		if t := a.unionType(want, c.Type); t == nil || !coerce.SameShape(t, want) {
			return ir.Operand{}, sparkerr.New("CANNOT_MERGE_INCOMPATIBLE_DATA_TYPE",
				"Column %d of a recursive CTE is %s in its first query and %s in its step.", i+1, want, c.Type)
		}
		if columns[i], err = casts.asType(c, want); err != nil {
			return ir.Operand{}, err
		}
	}
	return ir.Operand{Rel: casts.on(step.rel), Columns: refs(columns)}, nil
}

// linearIn reports whether rel reads self only where that is allowed.
func linearIn(rel ir.Rel, self *ir.Shared, allowed bool) bool {
	rel = ir.Unwrap(rel)
	for node := range ir.Nodes(rel) {
		if sub, ok := node.(*ir.Subquery); ok && !linearIn(sub.Rel, self, allowed) {
			return false
		}
	}
	switch r := rel.(type) {
	case *ir.Use:
		return allowed || r.Shared != self
	case *ir.Aggregate, *ir.Window, *ir.Sort:
		allowed = false
	case *ir.Join:
		left := r.Type.FiltersLeft()
		right := r.Type.FiltersRight()
		return linearIn(r.Left, self, allowed && left) && linearIn(r.Right, self, allowed && right)
	default:
	}
	return !slices.ContainsFunc(ir.Inputs(rel), func(input ir.Rel) bool { return !linearIn(input, self, allowed) })
}
