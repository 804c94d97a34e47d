package vector

import (
	"fmt"

	"github.com/iskra-data/iskra/types"
)

// layout is how a type's values lie in memory.
type layout uint8

const (
	boolLayout layout = iota
	int8Layout
	int16Layout
	int32Layout
	int64Layout
	int128Layout
	float32Layout
	float64Layout
	intervalLayout
	stringLayout
	listLayout
	structLayout
)

func (l layout) size() int { return [...]int{1, 1, 2, 4, 8, 16, 4, 8, 16, 16, 16, 0}[l] }

var atomicLayouts = [...]layout{
	types.Void: boolLayout, types.Boolean: boolLayout,
	types.Byte: int8Layout, types.Short: int16Layout, types.Int: int32Layout, types.Long: int64Layout,
	types.Float: float32Layout, types.Double: float64Layout,
	types.String: stringLayout, types.Binary: stringLayout,
	types.Date: int32Layout, types.Timestamp: int64Layout, types.TimestampNTZ: int64Layout,
	types.CalendarInterval: intervalLayout, types.Variant: stringLayout,
}

func layoutOf(t types.Type) layout {
	switch t := t.(type) {
	case types.Atomic:
		return atomicLayouts[t]
	case types.Decimal:
		switch {
		case t.Precision <= 4:
			return int16Layout
		case t.Precision <= 9:
			return int32Layout
		case t.Precision <= 18:
			return int64Layout
		}
		return int128Layout
	case types.YearMonthInterval:
		return int32Layout
	case types.DayTimeInterval, types.Time:
		return int64Layout
	case *types.Array, *types.Map:
		return listLayout
	case *types.Struct:
		return structLayout
	}
	panic(fmt.Sprintf("no layout for %T", t))
}
