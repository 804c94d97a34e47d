package connect

import (
	"github.com/iskra-data/iskra/internal/connect/pb"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// Encode returns the message for an observation whose Metrics have been computed.
func (o Observation) Encode(schema *types.Struct, row []any) (*pb.ExecutePlanResponse_ObservedMetrics, error) {
	metrics := &pb.ExecutePlanResponse_ObservedMetrics{Name: o.Name, PlanId: o.PlanID, Keys: schema.Names()}
	for i, value := range row {
		t := schema.Fields[i].Type
		literal := literalMessage(t, value)
		if literal == nil {
			return nil, sparkerr.Unsupported("an observed metric of the type %s", t)
		}
		if array := literal.GetArray(); array != nil {
			array.ElementType = literal.DataType.GetArray().ElementType //nolint:staticcheck // PySpark 4.1 reads only this.
		}
		metrics.Values = append(metrics.Values, literal)
	}
	return metrics, nil
}
