package json

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/iskra-data/iskra/internal/kernel/number"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/types"
)

// shape is what has been seen at one place in the documents. At most one of its first three
// fields is set, and none while there have been only nulls.
type shape struct {
	scalar  types.Type
	element *shape
	fields  map[string]*shape
	// twin is for the next field of the same name in one object, which Spark keeps apart.
	twin *shape
	// object numbers the last object that had this field.
	object int
	// name is that of a field.
	name string
	// recent has the field last seen at each place in an object, which spares most look-ups.
	recent []*shape
}

// field returns the first field of this name, or nil. It stands at the given place in its object.
func (s *shape) field(name string, position int) *shape {
	if position < len(s.recent) && s.recent[position].name == name {
		return s.recent[position]
	}
	field := s.fields[name]
	if field != nil && position < len(s.recent) {
		s.recent[position] = field
	} else if field != nil && position == len(s.recent) {
		s.recent = append(s.recent, field)
	}
	return field
}

func (s *shape) isNull() bool { return s.scalar == nil && s.element == nil && s.fields == nil }

// Inferrer finds the type that holds a set of documents.
type Inferrer struct {
	scanner
	// walker lists the kinds of value that are new at their place. A document with none changes nothing.
	walker  walker
	o       *Options
	root    shape
	objects int
	// A document is first tried, since a malformed one must leave no trace, and read again only
	// if it is news, which few are.
	trying, news bool
	// FoldCase lets keys that differ only in case be one field, where Spark does or the option AnyCase asks for it.
	// Records with such keys are slow to take in.
	FoldCase bool
}

// NewInferrer returns an Inferrer that has seen nothing.
func NewInferrer(o *Options) (*Inferrer, error) {
	in := &Inferrer{scanner: scanner{syntax: o.syntax}, o: o}
	in.walker.root.report, in.walker.adopt = anyToken, func(_, child *place) { child.report = anyToken }
	return in, o.CheckReading()
}

// Add takes a document of any type into account, unless it is malformed.
func (in *Inferrer) Add(document string) *Fault {
	return in.add(document, func() bool { return in.observe(&in.root) })
}

// AddRecord is Add for a record of a file, which must be an object or an array of objects.
func (in *Inferrer) AddRecord(document string) *Fault {
	if !in.kindsTellTypes() {
		return in.add(document, in.observeRecord)
	}
	in.pos = in.walker.walk(document)
	regular := in.pos > 0
	if regular && len(in.walker.values) == 0 {
		return nil
	}
	fault := in.add(document, in.observeRecord)
	for _, v := range in.walker.values {
		if regular && fault == nil && v.token != hugeInt {
			v.at.report &^= 1 << v.token
		}
	}
	return fault
}

// SkipLines returns the length of the records that text starts with, one on each line, that are regular and bring no news.
func (in *Inferrer) SkipLines(text string) int {
	if !in.kindsTellTypes() {
		return 0
	}
	return in.walker.eachLine(text, func(string) bool { return len(in.walker.values) == 0 })
}

func (in *Inferrer) kindsTellTypes() bool {
	return !in.FoldCase && !in.o.prefersDecimal && !in.o.inferTimestamp
}

func (in *Inferrer) add(document string, observe func() bool) *Fault {
	in.news = false
	for _, in.trying = range [...]bool{true, false} {
		in.reset(document)
		if in.next() == failed || !observe() {
			return &in.fault
		}
		if !in.news {
			break
		}
	}
	return nil
}

func (in *Inferrer) observeRecord() bool {
	switch in.token {
	case end, nullValue, beginObject:
		return in.observeItem(&in.root)
	case beginArray:
		return in.each(endArray, in.observeRecord)
	default:
		in.fail("a record is not an object")
		return false
	}
}

// each calls visit on each token up to last, while both go well.
func (s *scanner) each(last token, visit func() bool) bool {
	for t := s.next(); t != last; t = s.next() {
		if t == failed || t == end || !visit() {
			return false
		}
	}
	return true
}

// observeItem is observe for a record or an element, whose own shape decides whether its keys are folded.
func (in *Inferrer) observeItem(s *shape) bool {
	if !in.FoldCase || in.trying {
		return in.observe(s)
	}
	var own shape
	ok := in.observe(&own)
	in.merge(s, &own)
	return ok
}

// observe widens s to hold the current value.
func (in *Inferrer) observe(s *shape) bool {
	switch {
	case in.token == end || in.token == nullValue:
		return true
	case in.token == beginObject && s.fields != nil:
		in.objects++
		object, position := in.objects, -1
		return in.each(endObject, func() bool { position++; return in.observeField(s, object, position) })
	case in.token == beginArray && s.element != nil:
		return in.each(endArray, func() bool { return in.observeItem(s.element) })
	case in.token != beginObject && in.token != beginArray:
		t, ok := in.scalarType()
		if ok && t != nil && t != s.scalar {
			in.widen(s, t)
		}
		return ok
	case !s.isNull():
		in.widen(s, types.String)
		return in.skipChildren()
	case in.trying:
		in.news = true
		return in.skipChildren()
	case in.token == beginObject:
		s.fields = map[string]*shape{}
	default:
		s.element = new(shape)
	}
	return in.observe(s)
}

func (in *Inferrer) observeField(s *shape, object, position int) bool {
	name, _ := in.name()
	var previous *shape
	field := s.field(name, position)
	for twins := 0; field != nil && field.object == object; twins++ {
		previous, field = field, field.twin
		if twins == maxTwins {
			in.fail("an object has too many fields of one name")
			return false
		}
	}
	if field == nil {
		field, in.news = new(shape), true
		switch {
		case in.trying:
		case previous != nil:
			previous.twin = field
		default:
			field.name = strings.Clone(name)
			s.fields[field.name] = field
		}
	}
	field.object = object
	return in.next() != failed && in.observe(field)
}

const maxTwins = 100

func (in *Inferrer) widen(s *shape, t types.Type) {
	t = s.joined(t)
	if t != s.scalar {
		in.news = true
		if !in.trying {
			s.scalar, s.element, s.fields = t, nil, nil
		}
	}
}

// joined returns the type that holds both s and the scalar type t.
func (s *shape) joined(t types.Type) types.Type {
	switch {
	case s.isNull() || s.scalar == t:
		return t
	case s.scalar == nil:
		return types.String
	}
	if common := coerce.Tightest(s.scalar, t, false); common != nil {
		return common
	}
	if !coerce.IsNumeric(s.scalar) || !coerce.IsNumeric(t) {
		return types.String
	}
	a, b := coerce.DecimalFor(s.scalar), coerce.DecimalFor(t)
	scale := max(a.Scale, b.Scale)
	precision := max(a.Precision-a.Scale, b.Precision-b.Scale) + scale
	if s.scalar == types.Double || t == types.Double || precision > types.MaxPrecision {
		return types.Double
	}
	return types.Decimal{Precision: precision, Scale: scale}
}

// scalarType returns the type of the current value, or nil for an empty string.
func (in *Inferrer) scalarType() (types.Type, bool) {
	switch {
	case in.token == stringValue:
		text, ok := in.readString()
		if text == "" {
			return nil, ok
		}
		return in.stringType(text), ok
	case in.o.primitivesAsString:
		return types.String, true
	case in.token == trueValue || in.token == falseValue:
		return types.Boolean, true
	case in.token == floatValue && !in.o.prefersDecimal:
		return types.Double, true
	case in.token == intValue && len(in.text) < len("9223372036854775807"):
		return types.Long, true
	case in.token == intValue:
		if _, err := strconv.ParseInt(in.text, 10, 64); err == nil {
			return types.Long, true
		}
	}
	t, ok := number.BigDecimalType(in.text)
	t.Precision = max(t.Precision, t.Scale)
	if ok && t.Precision > types.MaxPrecision {
		return types.Double, true
	}
	if !ok || t.Scale < 0 {
		in.fail("a number has no decimal type")
		return nil, false
	}
	return t, true
}

func (in *Inferrer) stringType(text string) types.Type {
	if in.o.prefersDecimal {
		t, ok := number.BigDecimalType(in.o.PlainDecimal(text))
		if ok && t.Scale >= 0 && t.Scale <= t.Precision && t.Precision <= types.MaxPrecision {
			return t
		}
	}
	if !in.o.inferTimestamp {
		return types.String
	}
	if t := in.o.TimestampType(text); t != nil {
		return t
	}
	return types.String
}

// Merge takes into account the documents that other has seen. other must not be used again.
func (in *Inferrer) Merge(other *Inferrer) {
	in.merge(&in.root, &other.root)
	in.objects = max(in.objects, other.objects)
}

func (in *Inferrer) merge(s, other *shape) {
	if s.twin == nil {
		s.twin = other.twin
	} else if other.twin != nil {
		in.merge(s.twin, other.twin)
	}
	switch {
	case other.isNull():
	case s.isNull():
		s.scalar, s.element, s.fields = other.scalar, other.element, other.fields
	case s.element != nil && other.element != nil:
		in.merge(s.element, other.element)
	case s.fields != nil && other.fields != nil:
		in.mergeFields(s, other)
	case other.scalar != nil:
		s.scalar, s.element, s.fields = s.joined(other.scalar), nil, nil
	default:
		s.scalar, s.element, s.fields = types.String, nil, nil
	}
}

func (in *Inferrer) mergeFields(s, other *shape) {
	// spellings has the fields that other lacks by their exact names, and that may stand for another case.
	spellings := map[string]*shape{}
	if in.FoldCase && (in.o.AnyCase || alike(s, other)) {
		for name, field := range s.fields {
			if other.fields[name] == nil {
				spellings[strings.ToLower(name)] = field
			}
		}
	}
	for name, field := range other.fields {
		if own := cmp.Or(s.fields[name], spellings[strings.ToLower(name)]); own != nil {
			delete(spellings, strings.ToLower(name))
			in.merge(own, field)
		} else {
			s.fields[name] = field
		}
	}
}

// alike reports whether two shapes have a common type that needs no strings and no new fields. Only
// then does Spark take keys in two cases for one.
func alike(a, b *shape) bool {
	switch {
	case a.isNull() || b.isNull():
		return true
	case a.scalar != nil && b.scalar != nil:
		return coerce.Tightest(a.scalar, b.scalar, false) != nil
	case a.element != nil && b.element != nil:
		return alike(a.element, b.element)
	}
	return a.fields != nil && b.fields != nil && slices.EqualFunc(a.names(), b.names(), func(x, y string) bool {
		return strings.EqualFold(x, y) && alike(a.fields[x], b.fields[y])
	})
}

func (s *shape) names() []string { return slices.Sorted(maps.Keys(s.fields)) }

// Type returns the type of the documents that Add has taken.
func (in *Inferrer) Type() types.Type {
	switch t := in.typeOf(&in.root); {
	case t != nil:
		return t
	case in.root.fields != nil:
		return types.StructOf()
	case in.root.element != nil && in.root.element.fields != nil:
		return types.ArrayOf(types.StructOf())
	}
	return types.String
}

// Schema returns the type of the records that AddRecord has taken. With corrupt,
// it has the column for malformed records.
func (in *Inferrer) Schema(corrupt bool) *types.Struct {
	fields := map[string]*shape{}
	if corrupt {
		fields[in.o.CorruptColumn] = &shape{scalar: types.String}
	}
	maps.Copy(fields, in.root.fields)
	return types.StructOf(in.fieldsOf(fields)...)
}

// typeOf returns nil for what Spark leaves out: a struct with no fields, and an array of those.
func (in *Inferrer) typeOf(s *shape) types.Type {
	switch {
	case s.element != nil:
		if element := in.typeOf(s.element); element != nil {
			return types.ArrayOf(element)
		}
	case s.fields != nil:
		if fields := in.fieldsOf(s.fields); fields != nil {
			return types.StructOf(fields...)
		}
	case s.scalar == nil && !in.o.dropFieldIfAllNull:
		return types.String
	}
	return s.scalar
}

func (in *Inferrer) fieldsOf(shapes map[string]*shape) (fields []types.Field) {
	inJavaOrder := func(a, b string) int { return slices.Compare(utf16.Encode([]rune(a)), utf16.Encode([]rune(b))) }
	for _, name := range slices.SortedFunc(maps.Keys(shapes), inJavaOrder) {
		for s := shapes[name]; s != nil && name != ""; s = s.twin {
			if t := in.typeOf(s); t != nil {
				fields = append(fields, types.Field{Name: valid(name), Type: t, Nullable: true})
			}
		}
	}
	return fields
}
