package parquet

import (
	"cmp"
	"slices"

	"github.com/iskra-data/iskra/internal/kernel"
	"github.com/iskra-data/iskra/internal/kernel/cast"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/internal/variant"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// DuckDB is shown a variant as the plain group that it is stored as. This file puts a shredded one together again.

func (s *stored) part(name string) int {
	return slices.IndexFunc(s.parts, func(part *stored) bool { return part.name == name })
}

// isShredded reports whether s is a group of value, typed_value or both, with only such groups in the latter.
func (s *stored) isShredded() bool {
	value, typed := s.part("value"), s.part("typed_value")
	switch {
	case s.held != asStorage || value < 0 && typed < 0 || value >= 0 && s.parts[value].typ != types.Binary:
		return false
	case typed < 0:
		return true
	}
	return !coerce.Is[*types.Map](s.parts[typed].typ) && !coerce.Is[types.Time](s.parts[typed].typ) &&
		!slices.ContainsFunc(s.parts[typed].parts, func(part *stored) bool { return !part.isShredded() })
}

func (c *conversion) variant(e ducksql.Expr, from *stored, name string) ducksql.Expr {
	metadata := from.part("metadata")
	if metadata < 0 || from.parts[metadata].typ != types.Binary || !from.isShredded() {
		return c.fail(sparkerr.New("INVALID_VARIANT_FROM_PARQUET.WRONG_NUM_FIELDS",
			"The column `%s` of %s is not laid out as a variant.", name, c.path), types.Variant)
	}
	return &ducksql.Kernel{KernelFunc: &ducksql.KernelFunc{Name: "unshred", Run: unshred(from), Result: types.Variant},
		Args: []ducksql.Expr{c.inStorage(e, from, name)}}
}

// inStorage gives each leaf the storage of its own type.
func (c *conversion) inStorage(e ducksql.Expr, from *stored, name string) ducksql.Expr {
	switch {
	case from.held == asUUID:
		return c.leaf(e, from, types.Binary, name)
	case from.err != nil:
		return c.fail(from.err, types.Binary)
	case from.parts == nil:
		return c.leaf(e, from, from.typ, name)
	case coerce.Is[*types.Array](from.typ):
		return mapElements(e, func(x ducksql.Expr) ducksql.Expr { return c.inStorage(x, from.parts[0], name) })
	}
	fields, changed := make([]ducksql.Expr, len(from.parts)), false
	for i, part := range from.parts {
		field := ducksql.Field(e, i)
		fields[i] = c.inStorage(field, part, name)
		changed = changed || fields[i] != field
	}
	if !changed {
		return e
	}
	return unlessNull(e, ducksql.Pack(fields...))
}

//go:noinline
func unshred(group *stored) kernel.Func {
	return kernel.Appends(func(args []*vector.Vector) func([]byte, int) ([]byte, error) {
		u, metadata := new(unshredder), args[0].Children[group.part("metadata")]
		root := u.bind(args[0], group)
		var checked string
		return func(buf []byte, row int) (_ []byte, err error) {
			// Rows tend to have the same keys.
			if text := metadata.String(row); text != checked || text == "" {
				if u.metadata, err = variant.CheckMetadata(text); err != nil {
					return nil, err
				}
				checked = text
			}
			if root.hasValue(row) && !root.hasTyped(row) {
				value := root.value.String(row)
				return append(append(buf, u.metadata...), value...), variant.Check(u.metadata, value)
			}
			u.add(root, row)
			buf, err = u.Finish(buf)
			return buf, cmp.Or(u.err, err)
		}
	})
}

type unshredder struct {
	variant.Builder
	// metadata is that of the row.
	metadata string
	err      error
}

// shred is a group of value and typed_value in a batch. Either may be nil.
type shred struct {
	key          string
	value, typed *vector.Vector
	// At most one of these is set, for what typed holds.
	scalar  func(row int)
	element *shred
	members []*shred
}

func (s *shred) hasValue(row int) bool { return s.value != nil && !s.value.IsNull(row) }
func (s *shred) hasTyped(row int) bool { return s.typed != nil && !s.typed.IsNull(row) }

func (u *unshredder) bind(v *vector.Vector, group *stored) *shred {
	s := &shred{key: group.name}
	if i := group.part("value"); i >= 0 {
		s.value = v.Children[i]
	}
	i := group.part("typed_value")
	if i < 0 {
		return s
	}
	s.typed = v.Children[i]
	switch typed := group.parts[i]; {
	case typed.held == asUUID:
		s.scalar = func(row int) { u.UUID(s.typed.String(row)) }
	case typed.parts == nil:
		s.scalar = cast.VariantAdder(&u.Builder, s.typed, typed.typ)
	case coerce.Is[*types.Array](typed.typ):
		s.element = u.bind(s.typed.Children[0], typed.parts[0])
	default:
		for j, member := range typed.parts {
			s.members = append(s.members, u.bind(s.typed.Children[j], member))
		}
	}
	return s
}

// rest returns what is in value, which is absent if that is null or malformed.
func (u *unshredder) rest(s *shred, row int) variant.Value {
	if !s.hasValue(row) {
		return variant.Value{}
	} else if err := variant.Check(u.metadata, s.value.String(row)); err != nil {
		u.err = err
		return variant.Value{}
	}
	return variant.In(u.metadata, s.value.String(row))
}

func (u *unshredder) add(s *shred, row int) {
	switch rest := u.rest(s, row); {
	case !s.hasTyped(row) && rest.Absent():
		u.Null()
	case !s.hasTyped(row):
		u.Copy(rest)
	case !rest.Absent() && (s.members == nil || rest.Kind() != variant.Object):
		u.err = sparkerr.New("MALFORMED_VARIANT", "A shredded variant has two values in one place.")
	case s.scalar != nil:
		s.scalar(row)
	case s.element != nil:
		m := u.Begin()
		for at, n := s.typed.List(row); n > 0; at, n = at+1, n-1 {
			u.Element()
			u.add(s.element, at)
		}
		u.EndArray(m)
	default:
		u.addObject(s, row, rest)
	}
}

func (u *unshredder) addObject(s *shred, row int, rest variant.Value) {
	m := u.Begin()
	for _, member := range s.members {
		if member.hasValue(row) || member.hasTyped(row) {
			u.Key(member.key)
			u.add(member, row)
		}
	}
	if !rest.Absent() {
		for items, i := rest.Items(), 0; i < items.Len; i++ {
			u.Key(items.Key(i))
			u.Copy(items.Value(i))
		}
	}
	u.EndObject(m)
}
