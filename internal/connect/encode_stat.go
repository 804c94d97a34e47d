package connect

import (
	"github.com/iskra-data/iskra/internal/connect/pb"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/sparkerr"
)

// statistic encodes the relations that sum up their input.
func (e *Encoder) statistic(rel plan.Relation) *pb.Relation {
	out, input := new(pb.Relation), e.Relation(rel.Inputs()[0])
	switch r := rel.(type) {
	case *plan.Summary:
		// Only Describe names columns.
		if len(r.Columns) > 0 {
			out.RelType = &pb.Relation_Describe{Describe: &pb.StatDescribe{Input: input, Cols: r.Columns}}
		} else {
			out.RelType = &pb.Relation_Summary{Summary: &pb.StatSummary{Input: input, Statistics: r.Statistics}}
		}
	case *plan.Covariance:
		out.RelType = &pb.Relation_Cov{Cov: &pb.StatCov{Input: input, Col1: r.X, Col2: r.Y}}
	case *plan.Correlation:
		out.RelType = &pb.Relation_Corr{Corr: &pb.StatCorr{Input: input, Col1: r.X, Col2: r.Y}}
	case *plan.Quantiles:
		out.RelType = &pb.Relation_ApproxQuantile{ApproxQuantile: &pb.StatApproxQuantile{
			Input: input, Cols: r.Columns, Probabilities: r.Probabilities, RelativeError: r.RelativeError}}
	case *plan.Crosstab:
		out.RelType = &pb.Relation_Crosstab{Crosstab: &pb.StatCrosstab{Input: input, Col1: r.Rows, Col2: r.Columns}}
	case *plan.FrequentItems:
		out.RelType = &pb.Relation_FreqItems{FreqItems: &pb.StatFreqItems{Input: input, Cols: r.Columns, Support: &r.Support}}
	case *plan.SampleBy:
		sample := &pb.StatSampleBy{Input: input, Col: e.Expr(r.Stratum), Seed: &r.Seed}
		for i, value := range r.Values {
			sample.Fractions = append(sample.Fractions,
				&pb.StatSampleBy_Fraction{Stratum: e.Expr(value).GetLiteral(), Fraction: r.Fractions[i]})
		}
		out.RelType = &pb.Relation_SampleBy{SampleBy: sample}
	case *plan.Transpose:
		transpose := &pb.Transpose{Input: input}
		if r.Index != nil {
			transpose.IndexColumns = []*pb.Expression{e.Expr(r.Index)}
		}
		out.RelType = &pb.Relation_Transpose{Transpose: transpose}
	default:
		e.fail(rel.Where(), sparkerr.Internal("%T is no statistic", rel))
	}
	return out
}
