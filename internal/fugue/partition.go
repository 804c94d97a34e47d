package fugue

import (
	"cmp"
	"math"
	"runtime"
	"slices"

	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/sparkerr"
)

// partitioning is a PREPARTITION clause.
type partitioning struct {
	plan.Origin
	stated bool
	spread plan.Spread
	// number gives the number of partitions from that of rows, which it needs only if countsRows. It may be nil.
	number     formula
	countsRows bool
	perRow     bool
	by         []column
	presort    []*plan.SortOrder
}

type formula func(rows float64) float64

// prepartition parses the clause, if it is there.
func (c *compiler) prepartition() partitioning {
	p := partitioning{Origin: c.origin()}
	if c.is(1, "PREPARTITION") && c.accept("HASH", "EVEN", "RAND") {
		p.spread = map[string]plan.Spread{"EVEN": plan.EvenSpread, "RAND": plan.RandomSpread}[c.peek(-1).Text]
	}
	p.stated = c.accept("PREPARTITION")
	if !p.stated {
		return p
	}
	if start := c.pos; !c.is(0, "BY") {
		p.number = c.sum(&p)
		p.perRow = p.spread == plan.EvenSpread && p.countsRows && c.pos == start+1
	}
	if c.accept("BY") {
		p.by, p.perRow = c.columns(), false
	}
	p.presort = c.presort()
	c.checkPresort(p.by, p.presort)
	return p
}

// presort parses the clause, if it is there. As in Fugue, nulls come last in both directions.
func (c *compiler) presort() []*plan.SortOrder {
	if !c.accept("PRESORT") {
		return nil
	}
	return list(&c.cursor, func() *plan.SortOrder {
		column := c.column()
		return &plan.SortOrder{Origin: column.Origin, Input: column.attr(), Descending: c.accept("ASC", "DESC") && c.is(-1, "DESC")}
	})
}

func sortedColumn(order *plan.SortOrder) column {
	return column{order.Origin, order.Input.(*plan.Attr).Parts[0]}
}

func (c *compiler) checkPresort(by []column, presort []*plan.SortOrder) {
	c.distinct(slices.Concat(by, apply(presort, sortedColumn)))
}

func (c *compiler) sum(p *partitioning) formula {
	return c.operations(func() formula { return c.operations(func() formula { return c.factor(p) }, "*", "/") }, "+", "-")
}

func (c *compiler) operations(operand func() formula, symbols ...string) formula {
	operands, operators := []formula{operand()}, []string(nil)
	for c.is(0, symbols...) {
		operators = append(operators, c.next().Text)
		operands = append(operands, operand())
	}
	return func(rows float64) float64 {
		x := operands[0](rows)
		for i, operator := range operators {
			y := operands[i+1](rows)
			x = map[string]float64{"+": x + y, "-": x - y, "*": x * y, "/": x / y}[operator]
		}
		return x
	}
}

func (c *compiler) factor(p *partitioning) formula {
	var x float64
	switch {
	case c.accept("("):
		inner := nested(&c.cursor, func() formula { return c.sum(p) })
		c.expect(")")
		return inner
	case c.accept("ROWCOUNT"):
		p.countsRows = true
		return func(rows float64) float64 { return rows }
	case c.accept("CONCURRENCY"):
		x = float64(cmp.Or(c.config.Concurrency, runtime.GOMAXPROCS(0)))
	case c.isNumber(0):
		x = c.number()
	default:
		c.unexpected("a number of partitions, or BY")
	}
	return func(float64) float64 { return x }
}

// reads returns what a step reads if it partitions these inputs.
func (p partitioning) reads(inputs ...*step) []*step {
	if p.countsRows {
		return slices.Concat(inputs, inputs)
	}
	return inputs
}

// partitions returns their number, or 0 to leave that to the engine.
func (p partitioning) partitions(r *run, inputs ...*step) (int, error) {
	if p.number == nil {
		return 0, nil
	}
	var rows int64
	for i := 0; p.countsRows && i < len(inputs); i++ {
		n, err := r.count(p.Origin, inputs[i].rel)
		rows += n
		if err != nil {
			return 0, err
		}
	}
	n := p.number(float64(rows))
	if !(n >= 0 && n <= math.MaxInt32) {
		return 0, p.Blame(sparkerr.New(invalidValue, "There cannot be %v partitions.", n))
	}
	return int(n), nil
}

// arrange returns input's rows, dealt to partitions and sorted in each.
func (p partitioning) arrange(r *run, input *step) (plan.Relation, error) {
	rel := input.rel
	n, err := p.partitions(r, input)
	if n > 0 || len(p.by) > 0 {
		rel = &plan.Repartition{Unary: unary(p.Origin, rel), Count: n, By: apply(p.by, column.attr), Shuffle: true}
	}
	if len(p.presort) > 0 {
		rel = &plan.Sort{Unary: unary(p.Origin, rel), Orders: p.presort, WithinPartitions: true}
	}
	return rel, err
}
