package remote

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/iskra-data/iskra/internal/connect/pb"
	"github.com/iskra-data/iskra/internal/engine/profile"
	"github.com/iskra-data/iskra/internal/plan"
)

type operatorMetrics = pb.ExecutePlanResponse_Metrics_MetricObject

// explainAnalyze runs rel, drops its rows, and reports the metrics that Spark sends after them.
func (s *Session) explainAnalyze(ctx context.Context, rel plan.Relation) (plan.Relation, error) {
	start := time.Now()
	encoded, err := s.encode(ctx, rel)
	if err != nil {
		return nil, err
	}
	x, err := s.start(ctx, rootPlan(encoded))
	if err != nil {
		return nil, err
	}
	defer x.release()
	total := profile.Step{Text: "Total"}
	var operators []*operatorMetrics
	for {
		response, err := x.next()
		if err != nil {
			return nil, s.locate(ctx, rel, err)
		}
		if response == nil {
			break
		}
		total.Rows += response.GetArrowBatch().GetRowCount()
		if response.Metrics != nil {
			operators = response.Metrics.Metrics
		}
	}
	total.Time = time.Since(start)
	return report([][]any{{profile.Format(append(operatorSteps(operators), total))}}, "plan"), nil
}

// operatorSteps takes operators with each before its inputs. Spark times parts of an operator's
// work, which can overlap, so those are listed by name and not added up.
func operatorSteps(operators []*operatorMetrics) (steps []profile.Step) {
	depths := map[int64]int{}
	for _, op := range operators {
		step := profile.Step{Text: op.Name, Rows: profile.Unmeasured, Time: profile.Unmeasured}
		if depth, ok := depths[op.Parent]; ok {
			step.Depth = depth + 1
		}
		depths[op.PlanId] = step.Depth
		var times []string
		for _, key := range slices.Sorted(maps.Keys(op.ExecutionMetrics)) {
			switch m := op.ExecutionMetrics[key]; {
			case key == "numOutputRows":
				step.Rows = m.Value
			case m.MetricType == "timing" && m.Value > 0:
				times = append(times, fmt.Sprintf("%s %d ms", m.Name, m.Value))
			case m.MetricType == "nsTiming" && m.Value >= 1e6:
				times = append(times, fmt.Sprintf("%s %d ms", m.Name, m.Value/1e6))
			}
		}
		if times != nil {
			step.Text += " [" + strings.Join(times, ", ") + "]"
		}
		steps = append(steps, step)
	}
	return steps
}
