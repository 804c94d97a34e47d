package builtin

import (
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/iskra-data/iskra/internal/kernel"
	"github.com/iskra-data/iskra/internal/kernel/cast"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/variant"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

// variantShape is the type that holds the variants it has seen.
type variantShape struct {
	// kind is Null while there have been no others. For any scalar but a UUID it is String, and scalar has the type.
	kind   variant.Kind
	scalar types.Type
	// parts has an array's element, or an object's members in order. Each has its key, and that as SQL has it.
	parts        []*variantShape
	key, spelled string
	// bytes, on the outermost, estimates the size of all.
	bytes int
}

// clear keeps the parts for the next value, which is likely to have the same keys.
func (s *variantShape) clear() {
	s.kind, s.scalar = variant.Null, nil
	s.parts = s.parts[:0]
}

func (s *variantShape) isMixed() bool { return s.scalar == types.Variant }

// become reports whether s now has a kind, and not a mix.
func (s *variantShape) become(kind variant.Kind, scalar types.Type) bool {
	switch {
	case s.kind == variant.Null:
		s.kind, s.scalar = kind, scalar
	case s.kind != kind:
		s.kind, s.scalar, s.parts = variant.String, types.Variant, nil
	case s.scalar != scalar:
		s.scalar = widerInVariant(s.scalar, scalar)
	}
	return !s.isMixed()
}

func widerInVariant(a, b types.Type) types.Type {
	if t := coerce.Tightest(a, b, false); t != nil {
		return t
	} else if !coerce.IsNumeric(a) || !coerce.IsNumeric(b) {
		return types.Variant
	}
	x, y := coerce.DecimalFor(a), coerce.DecimalFor(b)
	if coerce.IsFloating(a) || coerce.IsFloating(b) ||
		max(x.Precision-x.Scale, y.Precision-y.Scale)+max(x.Scale, y.Scale) > types.MaxPrecision {
		return types.Double
	}
	return coerce.WiderDecimal(x, y)
}

// part returns that of a key, and how many bytes are new. Most keys are at the place that is guessed.
func (s *variantShape) part(key string, guess int) (_ *variantShape, bytes int) {
	if guess < len(s.parts) && s.parts[guess].key == key {
		return s.parts[guess], 0
	}
	i, found := slices.BinarySearchFunc(s.parts, key, func(p *variantShape, key string) int { return variant.CompareKeys(p.key, key) })
	if found {
		return s.parts[i], 0
	}
	if spare := s.parts[:cap(s.parts)]; i == len(s.parts) && i < len(spare) && spare[i] != nil && spare[i].key == key {
		s.parts = spare[:i+1]
		spare[i].clear()
	} else {
		s.parts = slices.Insert(s.parts, i, &variantShape{key: strings.Clone(key)})
	}
	return s.parts[i], 100 + len(key)
}

// add returns how many bytes s has grown by.
func (s *variantShape) add(v variant.Value) (bytes int) {
	switch kind := v.Kind(); kind {
	case variant.Null:
	case variant.UUID:
		s.become(kind, nil)
	case variant.Object, variant.Array:
		items := v.Items()
		for i := 0; s.become(kind, nil) && i < items.Len; i++ {
			key, guess := "", 0
			if kind == variant.Object {
				key, guess = items.Key(i), i
			}
			part, grown := s.part(key, guess)
			bytes += grown + part.add(items.Value(i))
		}
	default:
		s.become(variant.String, cast.ScalarType(v))
	}
	return bytes
}

func (s *variantShape) merge(other *variantShape) {
	for i := 0; other.kind != variant.Null && s.become(other.kind, other.scalar) && i < len(other.parts); i++ {
		part, _ := s.part(other.parts[i].key, i)
		part.merge(other.parts[i])
	}
}

func (s *variantShape) appendSQL(buf []byte) []byte {
	switch s.kind {
	case variant.Null:
		return append(buf, "VOID"...)
	case variant.UUID:
		return append(buf, "UUID"...)
	case variant.Array:
		element, _ := s.part("", 0)
		return append(element.appendSQL(append(buf, "ARRAY<"...)), '>')
	case variant.Object:
		buf = append(buf, "OBJECT<"...)
		for i, part := range s.parts {
			if i > 0 {
				buf = append(buf, ", "...)
			}
			if part.spelled == "" {
				field := types.StructOf(types.Field{Name: part.key, Type: types.Int, Nullable: true})
				part.spelled = strings.TrimSuffix(field.DDL(), " INT")
			}
			buf = part.appendSQL(append(append(buf, part.spelled...), ": "...))
		}
		return append(buf, '>')
	default:
		return appendUpper(buf, s.scalar)
	}
}

func appendUpper(buf []byte, t types.Type) []byte {
	if d, ok := t.(types.Decimal); ok {
		buf = strconv.AppendInt(append(buf, "DECIMAL("...), int64(d.Precision), 10)
		return append(strconv.AppendInt(append(buf, ','), int64(d.Scale), 10), ')')
	}
	for _, c := range []byte(t.String()) {
		buf = append(buf, byte(unicode.ToUpper(rune(c))))
	}
	return buf
}

func (s *variantShape) AddRows(input *vector.Vector, from, to int) (int, error) {
	for i := from; i < to; i++ {
		if !input.IsNull(i) {
			s.bytes += s.add(variant.Of(input.String(i)))
		}
	}
	return s.bytes, nil
}

func (s *variantShape) Merge(other kernel.RowState) (int, error) {
	s.merge(other.(*variantShape))
	s.bytes += other.(*variantShape).bytes
	return s.bytes, nil
}

func (s *variantShape) Write(out *vector.Vector, row int) { out.SetBytes(row, s.appendSQL(nil)) }
