package csv

import (
	"slices"

	"github.com/iskra-data/iskra/internal/kernel/datetime"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/types"
)

// Inferrer finds the types of columns as Spark's inferSchema does.
type Inferrer struct {
	o *Options
	// found has nil for a column with no value so far.
	found []types.Type
	// open lists the columns that are not yet strings.
	open []int
	// seen has the shapes that cannot change each column's type as it stands.
	seen []Shapes
}

// NewInferrer returns an Inferrer for records of width fields.
func NewInferrer(o *Options, width int) *Inferrer {
	in := &Inferrer{o: o, found: make([]types.Type, width), open: make([]int, width), seen: make([]Shapes, width)}
	for i := range in.open {
		in.open[i] = i
	}
	return in
}

// Add takes the fields of a record into account. It returns false once no record can change the result.
func (in *Inferrer) Add(fields []string) bool {
	for _, i := range in.open {
		if i < len(fields) && fields[i] != in.o.Null {
			in.add(i, fields[i])
		}
	}
	return in.dropStrings()
}

// AddBlock is Add for each record of b. order is as in [Decoder.DecodeBlock].
func (in *Inferrer) AddBlock(b *Block, order []int) bool {
	o := in.o
	patterns := o.Date.Parser != nil || o.Timestamp.Parser != nil || o.TimestampNTZ.Parser != nil
	for _, i := range in.open {
		field := i
		if order != nil {
			field = order[i]
		}
		b.EachNew(field, &in.seen[i], func(value string, shape Shapes) bool {
			// Numbers are not alike in a column of timestamps, where 2024 is a year, or of decimals, where each digit counts.
			changed := in.add(i, value)
			t := in.found[i]
			if isNumber := shape&numberShapes != 0; !changed && isNumber == coerce.IsNumeric(t) && (isNumber || !patterns) &&
				!coerce.Is[types.Decimal](t) {
				in.seen[i] |= shape
			}
			return in.found[i] != types.String
		})
	}
	return in.dropStrings()
}

func (in *Inferrer) add(column int, value string) (changed bool) {
	soFar := in.found[column]
	if value == "" {
		return false
	}
	if t := in.o.infer(soFar, value); t != soFar {
		in.found[column] = in.o.common(soFar, t)
	}
	if changed = in.found[column] != soFar; changed {
		in.seen[column] = 0
	}
	return changed
}

// dropStrings reports whether any column is still open.
func (in *Inferrer) dropStrings() bool {
	in.open = slices.DeleteFunc(in.open, func(i int) bool { return in.found[i] == types.String })
	return len(in.open) > 0
}

// Merge takes into account the records that other has seen. Add must not follow it.
func (in *Inferrer) Merge(other *Inferrer) {
	for i, t := range other.found {
		in.found[i] = in.o.common(in.found[i], t)
	}
}

// Type returns the type of a column.
func (in *Inferrer) Type(column int) types.Type {
	if t := in.found[column]; t != nil {
		return t
	}
	return types.String
}

// infer returns the first type that holds s, trying none that comes before soFar.
func (o *Options) infer(soFar types.Type, s string) types.Type {
	atomic, isAtomic := soFar.(types.Atomic)
	switch {
	case soFar == nil, atomic == types.Int, atomic == types.Long:
		if n, ok := ParseInt(s); ok && n == int64(int32(n)) && atomic != types.Long {
			return types.Int
		} else if ok {
			return types.Long
		}
		fallthrough
	case !isAtomic:
		if t, ok := o.DecimalType(s); ok && t.Scale == 0 && t.Precision <= types.MaxPrecision {
			return t
		}
		fallthrough
	case atomic == types.Double:
		if _, ok := o.parseFloat(s, 64); ok {
			return types.Double
		}
		fallthrough
	case atomic == types.Date:
		if o.preferDate && o.Dialect == datetime.Current && o.isDate(s) {
			return types.Date
		}
		fallthrough
	case atomic == types.TimestampNTZ:
		if o.PreferNTZ {
			if _, ok := o.ParseTimestampNTZ(s); ok {
				return types.TimestampNTZ
			}
		}
		fallthrough
	case atomic == types.Timestamp:
		if o.IsTimestamp(s) {
			return types.Timestamp
		}
	}
	if _, ok := parseBool(s); ok {
		return types.Boolean
	}
	return types.String
}

// common returns the type for a column with values of both types.
func (o *Options) common(a, b types.Type) types.Type {
	either := func(t types.Type) bool { return a == t || b == t }
	switch {
	case a == nil || a == b:
		return b
	case b == nil:
		return a
	case coerce.IsNumeric(a) && coerce.IsNumeric(b):
		if either(types.Double) {
			return types.Double
		}
		if coerce.IsIntegral(a) && coerce.IsIntegral(b) {
			return types.Long
		}
		return types.Decimal{Precision: max(coerce.DecimalFor(a).Precision, coerce.DecimalFor(b).Precision)}
	case coerce.IsTimestamp(a) && coerce.IsTimestamp(b):
		return types.Timestamp
	case either(types.Date) && either(types.Timestamp) && o.datesFit(o.Timestamp):
		return types.Timestamp
	case either(types.Date) && either(types.TimestampNTZ) && o.datesFit(o.TimestampNTZ):
		return types.TimestampNTZ
	}
	return types.String
}
