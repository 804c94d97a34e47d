package xml

import (
	"slices"
	"strings"

	"github.com/iskra-data/iskra/internal/kernel/csv"
	"github.com/iskra-data/iskra/internal/kernel/number"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/variant"
	"github.com/iskra-data/iskra/types"
)

// Inferrer finds the struct that holds some records.
type Inferrer struct {
	o    *Options
	root shape
	// visits counts the elements that were taken for structs.
	visits int
}

// shape is what is known of a field.
type shape struct {
	name string
	// scalar is nil until a value is met, and while there are fields.
	scalar   types.Type
	repeated bool
	fields   []*shape
	byKey    map[string]*shape
	byNode   finder[*shape]
	// visit is that of the element in which the field was last met.
	visit int
}

// NewInferrer returns an Inferrer that has seen no record.
func NewInferrer(o *Options) *Inferrer { return &Inferrer{o: o} }

// Add takes in a record.
func (in *Inferrer) Add(tree *Tree) { in.addFields(&in.root, tree.nodes, 0) }

// AddCorrupt takes in a malformed one.
func (in *Inferrer) AddCorrupt() { in.addScalar(in.field(&in.root, in.o.CorruptColumn), types.String) }

func (in *Inferrer) field(s *shape, name string) *shape {
	key := in.o.key(name)
	if s.byKey[key] == nil {
		if s.byKey == nil {
			s.byKey = map[string]*shape{}
		}
		s.fields = append(s.fields, &shape{name: strings.Clone(name)})
		s.byKey[strings.Clone(key)] = s.fields[len(s.fields)-1]
	}
	return s.byKey[key]
}

func (in *Inferrer) addFields(s *shape, nodes []node, at int) {
	in.visits++
	visit, resolve := in.visits, func(n *node) *shape { return in.field(s, in.o.fieldName(n)) }
	var last *found[*shape]
	for i := at + 1; i < nodes[at].end; i = nodes[i].end {
		if in.o.counts(&nodes[i]) {
			last = s.byNode.after(last, &nodes[i], resolve)
			field := last.value
			field.repeated, field.visit = field.repeated || field.visit == visit, visit
			in.addNode(field, nodes, i)
		}
	}
}

func (in *Inferrer) addNode(s *shape, nodes []node, at int) {
	value, parts, texts := &nodes[at], 0, 0
	for i := at + 1; i < nodes[at].end; i = nodes[i].end {
		if in.o.counts(&nodes[i]) {
			if parts++; nodes[i].kind == text {
				value, texts = &nodes[i], texts+1
			}
		}
	}
	switch {
	case parts > 1 || parts > texts:
		if in.becomeStruct(s, texts > 0) {
			in.addFields(s, nodes, at)
		}
	case value.kind != element && s.scalar != types.String:
		in.addScalar(s, in.typeOf(value, s.scalar))
	}
}

// becomeStruct reports whether s can hold a struct. One with a text takes the scalars so far for that; any other makes a string of both.
func (in *Inferrer) becomeStruct(s *shape, hasText bool) bool {
	if s.scalar != nil && hasText {
		in.field(s, in.o.valueTag).scalar, s.scalar = s.scalar, nil
	} else if s.scalar != nil {
		s.scalar = types.String
	}
	return s.scalar == nil
}

func (in *Inferrer) addScalar(s *shape, t types.Type) {
	switch {
	case t == nil || t == s.scalar:
	case s.fields == nil:
		s.scalar = wider(s.scalar, t)
	case s.byKey[in.o.key(in.o.valueTag)] != nil:
		in.addScalar(in.field(s, in.o.valueTag), t)
	default:
		*s = shape{name: s.name, repeated: s.repeated, visit: s.visit, scalar: types.String}
	}
}

// Merge takes in what another Inferrer has seen of later records.
func (in *Inferrer) Merge(other *Inferrer) { in.merge(&in.root, &other.root) }

func (in *Inferrer) merge(s, other *shape) {
	s.repeated = s.repeated || other.repeated
	if in.addScalar(s, other.scalar); other.fields != nil && in.becomeStruct(s, other.byKey[in.o.key(in.o.valueTag)] != nil) {
		for _, field := range other.fields {
			in.merge(in.field(s, field.name), field)
		}
	}
}

func wider(a, b types.Type) types.Type {
	switch {
	case a == nil:
		return b
	case coerce.IsDatetime(a) && coerce.IsDatetime(b):
		return coerce.Tightest(a, b, false)
	case !coerce.IsNumeric(a) || !coerce.IsNumeric(b):
		return types.String
	case a == types.Double || b == types.Double:
		return types.Double
	}
	whole, scale := 0, 0
	for _, t := range []types.Type{a, b} {
		d, ok := t.(types.Decimal)
		if !ok {
			d = types.Decimal{Precision: 20}
		}
		whole, scale = max(whole, d.Precision-d.Scale), max(scale, d.Scale)
	}
	if whole+scale > types.MaxPrecision {
		return types.Double
	}
	return types.Decimal{Precision: whole + scale, Scale: scale}
}

// typeOf returns the type of a text or an attribute, or nil for none.
func (in *Inferrer) typeOf(n *node, soFar types.Type) types.Type {
	o := in.o
	text, null := o.datum(n.text)
	if !o.inferTypes {
		return types.String
	} else if text == "" || null && n.kind == attribute {
		return nil
	}
	digits, _ := number.CutSign(text)
	if digits != "" && (digits[0] == '.' || digits[0]-'0' <= 9) && !strings.ContainsRune("dDfF", rune(digits[len(digits)-1])) {
		if t := o.numberType(text, digits); t != nil {
			return t
		}
	}
	if strings.EqualFold(text, "true") || strings.EqualFold(text, "false") {
		return types.Boolean
	} else if soFar == types.Timestamp && !o.PreferNTZ && o.IsTimestamp(text) {
		return soFar
	} else if _, ok := o.ParseDate(text); ok {
		return types.Date
	} else if t := o.TimestampType(text); t != nil {
		return t
	}
	return types.String
}

func (o *Options) numberType(text, digits string) types.Type {
	if o.KeepZeros && len(digits) > 1 && digits[0] == '0' && digits[1]-'0' <= 9 && !strings.ContainsAny(digits, "-/:") {
		return types.String
	} else if _, ok := csv.ParseInt(digits); ok {
		return types.Long
	}
	if o.prefersDecimal {
		if t, ok := number.BigDecimalType(o.PlainDecimal(text)); ok && t.Scale >= 0 && max(t.Precision, t.Scale) <= types.MaxPrecision {
			return types.Decimal{Precision: max(t.Precision, t.Scale), Scale: t.Scale}
		}
	}
	if _, ok := number.ParseJavaFloat(digits, 64); !ok {
		return nil
	} else if o.KeepZeros && strings.Trim(digits, "0123456789") == "" {
		return types.String // too long for a bigint, so a double would lose digits
	}
	return types.Double
}

// Schema returns the struct, with the fields of each level in order of their names.
func (in *Inferrer) Schema() *types.Struct { return in.root.structType() }

func (s *shape) structType() *types.Struct {
	fields := make([]types.Field, len(s.fields))
	for i, field := range s.fields {
		fields[i] = types.Field{Name: field.name, Type: field.scalar, Nullable: true}
		if field.fields != nil {
			fields[i].Type = field.structType()
		} else if field.scalar == nil {
			fields[i].Type = types.String
		}
		if field.repeated {
			fields[i].Type = types.ArrayOf(fields[i].Type)
		}
	}
	slices.SortFunc(fields, func(a, b types.Field) int { return variant.CompareKeys(a.Name, b.Name) })
	return types.StructOf(fields...)
}
