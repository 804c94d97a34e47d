package vector

import (
	"reflect"
	"sync"
	"unsafe"

	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// mapping is how a user's type goes to and from one that columns hold.
type mapping struct {
	column reflect.Type
	// Each takes the address of a user's value, and then that of a column's.
	to, from func(own, column unsafe.Pointer) error
}

// mappings has a *mapping for each of the user's types.
var mappings sync.Map

// MapType has values of T stored as values of C.
func MapType[T, C any](to func(T) (C, error), from func(C) (T, error)) {
	mappings.Store(reflect.TypeFor[T](), &mapping{reflect.TypeFor[C](),
		func(own, column unsafe.Pointer) (err error) { *(*C)(column), err = to(*(*T)(own)); return err },
		func(own, column unsafe.Pointer) (err error) { *(*T)(own), err = from(*(*C)(column)); return err }})
	goTypes.Clear()
}

func mappingOf(t reflect.Type) *mapping {
	found, _ := mappings.Load(t)
	m, _ := found.(*mapping)
	return m
}

// unmapped returns the column's value for the user's at p.
func (g *GoType) unmapped(p unsafe.Pointer) (reflect.Value, *encodeFault) {
	column := reflect.New(g.elem.rtype)
	if err := g.mapping.to(p, column.UnsafePointer()); err != nil {
		return column.Elem(), faultf("EXPRESSION_ENCODING_FAILED", "a %s cannot become a %s: %v", g.rtype, g.elem.rtype, err)
	}
	return column.Elem(), nil
}

func (g *GoType) mappedDecoder(t types.Type, name subject) (decodeFunc, error) {
	decode, err := g.elem.decoder(t, name)
	return func(v *Vector, from, n int, dst strided, a *arena) error {
		_, columns := g.elem.newValues(n)
		if err := decode(v, from, n, columns, a); err != nil {
			return err
		}
		for i := range n {
			if err := g.mapping.from(dst.from(i).base, columns.from(i).base); err != nil {
				return sparkerr.New("EXPRESSION_DECODING_FAILED", "A value of %s cannot become a Go %s: %w.", name, g.rtype, err)
			}
		}
		return nil
	}, err
}
