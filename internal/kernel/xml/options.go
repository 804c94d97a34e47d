// Package xml reads and writes XML records as Spark does.
//
// A record is parsed into a [Tree], which a [Decoder] converts or an [Inferrer] takes the types of. No DTD is read, so
// no entity is fetched or expanded but XML's own five. [Options] may be shared; each thread needs its own of the rest.
package xml

import (
	"maps"
	"strings"

	"github.com/iskra-data/iskra/internal/conf"
	"github.com/iskra-data/iskra/internal/kernel/record"
	"github.com/iskra-data/iskra/sparkerr"
)

// Options is Spark's XML options.
type Options struct {
	record.Options
	RowTag, RootTag, Declaration, Indent string
	MultiLine                            bool
	// The rest of the exported fields are for a reader of files to set.
	// WholeNumbers takes no double from the start of a text, such as 1 from 1;5.
	WholeNumbers bool
	// KeepZeros infers a string for digits such as 007.
	KeepZeros bool

	attributePrefix, valueTag, itemTag, wildcard string
	null                                         string
	hasNull, trim, caseSensitive                 bool
	excludeAttributes, ignoreNamespace           bool
	inferTypes, prefersDecimal, validateNames    bool
}

// ParseOptions reads Spark's options. Like Spark, it passes over names that it does not know.
func ParseOptions(values map[string]string, settings *conf.Query) (*Options, error) {
	if r := record.NewOptionReader(values); r.Flag("preferDate", true) && !r.Has("dateFormat") {
		given := values
		values = map[string]string{"dateFormat": "yyyy-MM-dd"}
		maps.Copy(values, given)
	}
	r := record.NewOptionReader(values)
	o := &Options{
		Options:           r.Shared(settings),
		RowTag:            strings.TrimSpace(r.Text("rowTag", "ROW")),
		RootTag:           r.Text("rootTag", "ROWS"),
		Declaration:       r.Text("declaration", `version="1.0" encoding="UTF-8" standalone="yes"`),
		Indent:            r.Text("indent", "    "),
		MultiLine:         r.Flag("multiLine", true),
		attributePrefix:   r.Text("attributePrefix", "_"),
		valueTag:          r.Text("valueTag", "_VALUE"),
		itemTag:           r.Text("arrayElementName", "item"),
		wildcard:          r.Text("wildcardColName", "xs_any"),
		null:              r.Text("nullValue", ""),
		hasNull:           r.Has("nullValue"),
		trim:              r.Flag("ignoreSurroundingSpaces", true),
		caseSensitive:     settings.CaseSensitive,
		excludeAttributes: r.Flag("excludeAttribute", false),
		ignoreNamespace:   r.Flag("ignoreNamespace", false),
		inferTypes:        r.Flag("inferSchema", true),
		prefersDecimal:    r.Flag("prefersDecimal", false),
		validateNames:     r.Flag("validateName", true),
	}
	r.Flag("preferDate", true)
	for _, option := range [][2]string{{"rowTag", o.RowTag}, {"rootTag", o.RootTag}, {"declaration", o.Declaration + " "}} {
		if name, value := option[0], option[1]; value == "" || strings.ContainsAny(value, "<>") {
			r.Fail(record.InvalidOption(name, value, "a text with no angle brackets"))
		}
	}
	if o.valueTag == "" || o.valueTag == o.attributePrefix {
		r.Fail(record.InvalidOption("valueTag", o.valueTag, "neither empty nor the attributePrefix"))
	}
	if r.Flag("useLegacyXMLParser", false) {
		r.Fail(sparkerr.Unsupported("the option useLegacyXMLParser"))
	}
	if r.Has("rowValidationXSDPath") {
		r.Fail(sparkerr.Unsupported("the option rowValidationXSDPath"))
	}
	return o, r.Err
}

// Name returns the name of an element or attribute as a column has it, but for the attributePrefix.
func (o *Options) Name(written string) string {
	if o.ignoreNamespace {
		return written[strings.LastIndexByte(written, ':')+1:]
	}
	return written
}

// key returns what is the same for all the spellings of a name.
func (o *Options) key(name string) string {
	if o.caseSensitive {
		return name
	}
	return strings.ToLower(name)
}

// fieldName returns the name of the field that a node belongs to.
func (o *Options) fieldName(n *node) string {
	switch n.kind {
	case attribute:
		return o.attributePrefix + o.Name(n.name)
	case element:
		return o.Name(n.name)
	default:
		return o.valueTag
	}
}

// counts reports whether a node is more than layout.
func (o *Options) counts(n *node) bool {
	return n.kind != blank && (n.kind != attribute || !o.excludeAttributes)
}

// datum returns a text as it is converted, and whether it stands for null.
func (o *Options) datum(text string) (_ string, null bool) {
	for o.trim && text != "" && text[0] <= ' ' {
		text = text[1:]
	}
	for o.trim && text != "" && text[len(text)-1] <= ' ' {
		text = text[:len(text)-1]
	}
	return text, o.hasNull && text == o.null
}

// finder finds what belongs to a node, and mostly without hashing its name: records tend to repeat their order.
type finder[T any] struct {
	known map[spelling]*found[T]
	start found[T]
}

type spelling struct {
	kind kind
	name string
}

type found[T any] struct {
	spelling
	value T
	// next is what followed last time.
	next *found[T]
}

// maxSpellings bounds the memory of a finder, where names are data.
const maxSpellings = 1 << 16

// after returns what belongs to n, which follows last, or nil at the start.
func (f *finder[T]) after(last *found[T], n *node, resolve func(*node) T) *found[T] {
	if last == nil {
		last = &f.start
	}
	if next := last.next; next != nil && next.kind == n.kind && next.name == n.name {
		return next
	}
	if last.next = f.known[spelling{n.kind, n.name}]; last.next == nil {
		if f.known == nil || len(f.known) == maxSpellings {
			f.known, f.start.next = map[spelling]*found[T]{}, nil
		}
		last.next = &found[T]{spelling: spelling{n.kind, strings.Clone(n.name)}, value: resolve(n)}
		f.known[last.next.spelling] = last.next
	}
	return last.next
}
