package lower

import (
	"maps"
	"slices"

	"github.com/iskra-data/iskra/internal/kernel"
	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/internal/sql/ir"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// sharedCTE is a subplan with several uses, and all that they want of it.
type sharedCTE struct {
	cte *ducksql.CTE
	request
	// statement is the one that has the uses.
	statement int
}

// severalStatements stands for more than one. Each would compute a CTE afresh.
const severalStatements = -1

func (l *lowerer) newStatement() int {
	l.statements++
	return l.statements
}

func (l *lowerer) use(rel *ir.Use, r request) (*block, error) {
	cheap := l.properties.Of(rel).IsCheap()
	renamed := rel.Renamed
	if renamed == nil && cheap {
		return l.rel(rel.Shared.Body, r)
	}
	if renamed == nil {
		renamed = map[ir.ID]ir.ID{}
		for _, id := range l.properties.Of(rel).Columns() {
			renamed[id] = id
		}
	}
	shared := l.pending[rel.Shared]
	if shared == nil {
		shared = &sharedCTE{cte: &ducksql.CTE{Recursive: rel.Shared.Recursion != nil, Stored: rel.Shared.Stored}, statement: l.statement}
	} else if shared.statement != l.statement {
		shared.statement = severalStatements
	}
	var items []ducksql.Item
	for _, id := range slices.Sorted(maps.Keys(renamed)) {
		if own := ducksql.Column(renamed[id]); r.need.has(own) {
			shared.need.add(ducksql.Column(id))
			items = append(items, ducksql.Item{Expr: ducksql.Column(id), As: own})
		}
	}
	shared.ordered = shared.ordered || r.ordered
	if !cheap {
		l.pending[rel.Shared] = shared
		return l.derived(&ducksql.Select{Items: items, From: shared.cte}, items, 0), nil
	}
	b, err := l.rel(rel.Shared.Body, shared.request)
	if err != nil {
		return nil, err
	}
	return l.close(b, items, nil, nil), nil
}

// defineShared lowers the bodies of the shared subplans, each after all of its uses.
func (l *lowerer) defineShared() error {
	var ctes []*ducksql.CTE
	for len(l.pending) > 0 {
		next := slices.MaxFunc(slices.Collect(maps.Keys(l.pending)), func(a, b *ir.Shared) int { return a.Order - b.Order })
		shared, later := l.pending[next], l.program.Stages
		l.program.Stages, l.statement = nil, shared.statement
		var err error
		if next.Recursion != nil {
			shared.cte.Query, err = l.recursive(next, shared.cte)
		} else if shared.statement == severalStatements {
			shared.cte.Query, err = l.stored(next.Body, shared.request)
		} else {
			shared.cte.Query, err = l.query(next.Body, shared.request)
		}
		if err != nil {
			return err
		}
		delete(l.pending, next)
		ctes, l.program.Stages = append(ctes, shared.cte), append(l.program.Stages, later...)
	}
	if ctes == nil {
		return nil
	}
	slices.Reverse(ctes)
	l.program.Query = &ducksql.With{CTEs: ctes, Body: l.program.Query}
	for i, stage := range l.program.Stages {
		l.program.Stages[i].Query = &ducksql.With{CTEs: ctes, Body: stage.Query}
	}
	return nil
}

func (l *lowerer) query(rel ir.Rel, r request) (*ducksql.Select, error) {
	b, err := l.rel(rel, request{need: r.need.clone(), ordered: r.ordered})
	if err != nil {
		return nil, err
	}
	return l.selectFrom(b, b.items(r.need)), nil
}

// stored computes rel once, in a stage, and returns the query that reads that.
func (l *lowerer) stored(rel ir.Rel, r request) (*ducksql.Select, error) {
	l.statement = l.newStatement()
	q, err := l.query(rel, r)
	if err != nil {
		return nil, err
	}
	ordered, read := l.program.Ordered || r.ordered, &ducksql.Select{}
	read.From, l.program.Ordered = l.stage(q), ordered
	for _, it := range q.Items {
		read.Items = append(read.Items, ducksql.Item{Expr: it.As, As: it.As})
	}
	return read, nil
}

// recursive lowers a recursive CTE, with one more column that counts its steps.
func (l *lowerer) recursive(shared *ir.Shared, self *ducksql.CTE) (ducksql.Query, error) {
	l.nested++
	defer func() { l.nested-- }()
	body, level := shared.Body.(*ir.SetOp), l.newColumn()
	limit := int32(shared.Recursion.MaxLevel)
	next := &ducksql.Kernel{
		Args: []ducksql.Expr{&ducksql.Subquery{Query: &ducksql.Select{From: self,
			Items: []ducksql.Item{{Expr: &ducksql.Aggregate{Name: "max", Args: []ducksql.Expr{level}}}}}}},
		KernelFunc: &ducksql.KernelFunc{Name: "next level", Result: types.Int,
			Volatile: true, Run: kernel.Try1(func(level int32) (int32, error) {
				if limit >= 0 && level >= limit {
					return 0, sparkerr.New("RECURSION_LEVEL_LIMIT_EXCEEDED",
						"A recursive CTE has not ended after %d levels. Raise the limit with MAX RECURSION LEVEL.", limit)
				}
				return level + 1, nil
			})},
	}
	union := &ducksql.SetOp{Op: "UNION ALL"}
	for n, operand := range body.Operands {
		b, err := l.rel(operand.Rel, request{need: setOf(operand.Columns)})
		if err != nil {
			return nil, err
		}
		items := []ducksql.Item{{Expr: []ducksql.Expr{ducksql.Lit(1), next}[n], As: level}}
		for i, c := range operand.Columns {
			items = append(items, ducksql.Item{Expr: column(c), As: column(body.Columns[i])})
		}
		union.Operands = append(union.Operands, l.selectFrom(b, items))
	}
	return union, nil
}
