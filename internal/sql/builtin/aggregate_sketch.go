package builtin

import (
	"github.com/iskra-data/iskra/internal/kernel"
	"github.com/iskra-data/iskra/internal/kernel/stats"
	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

// sketch is [Call.Agg] for an aggregate that keeps a state in Go for each group.
func sketch(c *Call, input Arg, newState func() kernel.SketchState) ducksql.Expr {
	t := input.Type
	k := &kernel.Sketch{Name: c.Name, Input: t, Result: c.Type, New: newState,
		Reader: func(input *vector.Vector) func(int) float64 { return doubleReader(input, t) }}
	return c.Aggregate(&ducksql.Aggregate{Name: c.Name, Holder: k.Holder(), Args: []ducksql.Expr{input.SQL}, Distinct: c.Distinct})
}

// rowSketch is sketch for a state that reads its input itself.
func rowSketch(c *Call, input Arg, newState func() kernel.RowState) ducksql.Expr {
	holder := kernel.RowSketch(c.Name, input.Type, c.Type, newState)
	return c.Aggregate(&ducksql.Aggregate{Name: c.Name, Holder: holder, Args: []ducksql.Expr{input.SQL}, Distinct: c.Distinct})
}

// percentileState is a group of percentile_approx, whose values have the type t.
type percentileState struct {
	summary   stats.Summary
	fractions *fractions
	t         types.Type
}

func (s *percentileState) Add(values []float64, scarce bool) int {
	s.summary.Add(values, scarce)
	return s.summary.Size()
}

func (s *percentileState) Merge(other kernel.SketchState, scarce bool) int {
	s.summary.Merge(&other.(*percentileState).summary, scarce)
	return s.summary.Size()
}

func (s *percentileState) Write(out *vector.Vector, row int) {
	s.summary.Query(func(quantile func(float64) float64) { s.fractions.write(out, row, s.t, quantile) })
}

// histogramState is a group of histogram_numeric, whose values have the type t.
type histogramState struct {
	histogram stats.Histogram
	t         types.Type
}

func (s *histogramState) Add(values []float64, _ bool) int {
	s.histogram.Add(values)
	return s.histogram.Size()
}

func (s *histogramState) Merge(other kernel.SketchState, _ bool) int {
	s.histogram.Merge(&other.(*histogramState).histogram)
	return s.histogram.Size()
}

func (s *histogramState) Write(out *vector.Vector, row int) {
	bins := s.histogram.Bins
	offset, fields := out.SetList(row, len(bins)), out.Children[0].Children
	for j, bin := range bins {
		setFromDouble(fields[0], offset+j, s.t, bin.X)
		setFromDouble(fields[1], offset+j, types.Double, bin.Y)
	}
}

// valuesState is a group of an exact percentile, which holds all its values until write reduces them.
type valuesState struct {
	values []float64
	write  func(out *vector.Vector, row int, values []float64)
}

func (s *valuesState) Add(values []float64, _ bool) int {
	s.values = append(s.values, values...)
	return 8 * cap(s.values)
}

func (s *valuesState) Merge(other kernel.SketchState, scarce bool) int {
	return s.Add(other.(*valuesState).values, scarce)
}

func (s *valuesState) Write(out *vector.Vector, row int) { s.write(out, row, s.values) }

// registersState is a group of approx_count_distinct. Its values are observations.
type registersState struct{ stats.Registers }

func (s *registersState) Add(values []float64, _ bool) int {
	for _, observation := range values {
		s.Registers.Add(int64(observation))
	}
	return s.Size()
}

func (s *registersState) Merge(other kernel.SketchState, _ bool) int {
	s.Registers.Merge(&other.(*registersState).Registers)
	return s.Size()
}

func (s *registersState) Write(out *vector.Vector, row int) {
	vector.Output[int64](out)[row] = s.Estimate()
}
