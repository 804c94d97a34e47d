package connect

import (
	"github.com/iskra-data/iskra/internal/connect/pb"
	"github.com/iskra-data/iskra/sparkerr"
)

// Observe computes the metrics of the df.observe calls that have been decoded, with a query for each.
func (d *Request) Observe() (all []*pb.ExecutePlanResponse_ObservedMetrics, err error) {
	defer catch(&err)
	for _, o := range d.observations {
		rows := must(Collect(d.ctx, d.Engine, o.metrics))
		metrics := &pb.ExecutePlanResponse_ObservedMetrics{Name: o.name, PlanId: o.planID, Keys: rows.Schema.Names()}
		for i, value := range Boxed(rows)[0] {
			t := rows.Schema.Fields[i].Type
			literal := literalMessage(t, value)
			if literal == nil {
				return nil, sparkerr.Unsupported("an observed metric of the type %s", t)
			}
			if array := literal.GetArray(); array != nil {
				array.ElementType = literal.DataType.GetArray().ElementType //nolint:staticcheck // PySpark 4.1 reads only this.
			}
			metrics.Values = append(metrics.Values, literal)
		}
		all = append(all, metrics)
	}
	return all, nil
}
