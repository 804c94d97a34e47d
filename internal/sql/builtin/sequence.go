package builtin

import (
	"slices"
	"time"

	"github.com/iskra-data/iskra/internal/kernel/collection"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/types"
)

func sequenceFuncs() []Func {
	return []Func{{
		Name: "sequence",
		Doc: "returns an array of the integers, dates or timestamps from start up to and including stop. " +
			"The usual step is 1 or one day, towards stop.",
		Params: []Param{{Name: "start"}, {Name: "stop"}, {Name: "step", Optional: true}},
		Result: sequenceResult,
		Lower:  lowerSequence,
		Examples: []Example{
			{"sequence(10, 4, -3)", "[10, 7, 4]"},
			{"sequence(DATE '2024-01-31', DATE '2024-03-31', INTERVAL 1 MONTH)", "[2024-01-31, 2024-02-29, 2024-03-31]"},
		},
	}}
}

func sequenceResult(c *Call) (types.Type, error) {
	var bounds []types.Type
	for _, arg := range c.Args {
		bounds = append(bounds, arg.Type)
	}
	step := bounds[len(bounds)-1]
	byInterval := len(bounds) == 3 && (coerce.IsANSIInterval(step) || step == types.CalendarInterval)
	if byInterval {
		bounds = slices.Delete(bounds, 2, 3)
	}
	t := coerce.Common(bounds, c.Conf.ANSI)
	if fits := coerce.IsIntegral(t) && !byInterval || coerce.IsDatetime(t) && len(bounds) == 2; !fits {
		return nil, c.Mismatch("SEQUENCE_WRONG_INPUT_TYPES",
			"`%s` takes integers, or dates or timestamps with an interval as the step.", c.Name)
	}
	for i := range bounds {
		c.Coerce(i, t)
	}
	return &types.Array{Elem: t}, nil
}

func lowerSequence(c *Call) ducksql.Expr {
	switch c.Args[0].Type {
	case types.Byte:
		return c.Kernel(collection.Sequence[int8])
	case types.Short:
		return c.Kernel(collection.Sequence[int16])
	case types.Int:
		return c.Kernel(collection.Sequence[int32])
	case types.Long:
		return c.Kernel(collection.Sequence[int64])
	case types.TimestampNTZ:
		return c.Kernel(collection.TimeSequence(time.UTC))
	}
	return c.Kernel(collection.TimeSequence(c.Conf.Zone))
}
