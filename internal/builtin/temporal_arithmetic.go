package builtin

import (
	"github.com/iskra-data/iskra/internal/coerce"
	"github.com/iskra-data/iskra/internal/ducksql"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

type temporalOp struct{}

func (temporalOp) Display(c *Call, args []string) string { return c.Written(c.Name, args) }

func temporalArithmetic(c *Call, op string, _ bool) (t types.Type, handled bool, err error) {
	for _, arg := range c.Args {
		if coerce.IsDatetime(arg.Type) || coerce.IsANSIInterval(arg.Type) || arg.Type == types.CalendarInterval {
			return nil, true, sparkerr.Unsupported("%s on %s", op, arg.Type)
		}
	}
	return nil, false, nil
}

func lowerTemporalArithmetic(c *Call) ducksql.Expr {
	return c.Refuse(sparkerr.Unsupported("arithmetic on dates and intervals"))
}
