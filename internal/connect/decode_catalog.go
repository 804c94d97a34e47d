package connect

import (
	"github.com/iskra-data/iskra/internal/connect/pb"
	"github.com/iskra-data/iskra/internal/plan"
)

func (d *Request) catalog(m *pb.Catalog) plan.Relation { panic(lacking(m, Variant(m, "cat_type"))) }

func (d *Request) writeTable(*pb.WriteOperation, *plan.Write) plan.Command {
	panic(unsupported("tables"))
}

func (d *Request) writeTo(*pb.WriteOperationV2) plan.Command { panic(unsupported("tables")) }
