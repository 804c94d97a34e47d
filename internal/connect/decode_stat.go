package connect

import (
	"cmp"

	"github.com/iskra-data/iskra/internal/connect/pb"
	"github.com/iskra-data/iskra/internal/plan"
)

// statistic decodes the relations that sum up their input. It returns nil for others.
func (d *Request) statistic(message any, in plan.Unary) plan.Relation {
	switch m := message.(type) {
	case *pb.StatSummary:
		return &plan.Summary{Unary: in, Statistics: m.Statistics}
	case *pb.StatDescribe:
		return &plan.Summary{Unary: in, Columns: m.Cols, Statistics: []string{"count", "mean", "stddev", "min", "max"}}
	case *pb.StatCov:
		return &plan.Covariance{Unary: in, X: m.Col1, Y: m.Col2}
	case *pb.StatCorr:
		if m.Method != nil && *m.Method != "pearson" {
			panic(rejected(plan.IllegalArgument, "The only method of correlation is pearson."))
		}
		return &plan.Correlation{Unary: in, X: m.Col1, Y: m.Col2}
	case *pb.StatApproxQuantile:
		return &plan.Quantiles{Unary: in, Columns: m.Cols, Probabilities: m.Probabilities, RelativeError: m.RelativeError}
	case *pb.StatCrosstab:
		return &plan.Crosstab{Unary: in, Rows: m.Col1, Columns: m.Col2}
	case *pb.StatFreqItems:
		return &plan.FrequentItems{Unary: in, Columns: m.Cols, Support: *cmp.Or(m.Support, new(0.01))}
	case *pb.StatSampleBy:
		sample := &plan.SampleBy{Unary: in, Stratum: d.expr(m.Col), Seed: seedOf(m.Seed)}
		for _, f := range m.Fractions {
			sample.Values = append(sample.Values, decodeLiteral(f.GetStratum()))
			sample.Fractions = append(sample.Fractions, f.GetFraction())
		}
		return sample
	case *pb.Transpose:
		if len(m.IndexColumns) > 1 {
			panic(rejected("TRANSPOSE_INVALID_INDEX_COLUMN", "A transpose needs exactly one index column."))
		}
		return &plan.Transpose{Unary: in, Index: cmp.Or(d.exprs(m.IndexColumns)...)}
	}
	return nil
}
