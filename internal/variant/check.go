package variant

import (
	"math/bits"
	"runtime"
	"unicode/utf8"

	"github.com/iskra-data/iskra/sparkerr"
)

// The limits on a variant, which are Spark's.
const (
	MaxDepth = 1000
	MaxSize  = 128 << 20
)

func malformed(problem string) error {
	return sparkerr.New("MALFORMED_VARIANT", "The bytes of a variant are malformed: %s.", problem)
}

// CheckMetadata returns the metadata without any bytes that follow it.
func CheckMetadata(metadata string) (_ string, err error) {
	defer outOfBounds(&err)
	if metadata[0]&15 != 1 {
		return "", malformed("its version is not 1")
	}
	metadata, _ = Split(metadata)
	for id := range unsigned(metadata, 1, int(metadata[0]>>6)+1) {
		if !utf8.ValidString(key(metadata, id)) {
			return "", malformed("a key is not UTF-8")
		}
	}
	return metadata, nil
}

// Check reports whether a value can be read, given metadata from [CheckMetadata].
func Check(metadata, value string) (err error) {
	defer outOfBounds(&err)
	v := Value{metadata, value}
	c := checker{keys: unsigned(metadata, 1, int(metadata[0]>>6)+1), bytes: v.size()}
	return c.check(v, 0)
}

// Join checks the two parts of a variant, and appends them as they are stored.
func Join(buf []byte, metadata, value string) ([]byte, error) {
	metadata, err := CheckMetadata(metadata)
	if err == nil {
		err = Check(metadata, value)
	}
	return append(append(buf, metadata...), value...), err
}

// outOfBounds lets Go's own tests of indexes find the offsets that point outside.
func outOfBounds(err *error) {
	if r := recover(); r != nil {
		if _, ok := r.(runtime.Error); !ok {
			panic(r)
		}
		*err = malformed("they end too early")
	}
}

type checker struct {
	keys int
	// bytes counts down, so that parts which share bytes cannot make a value much larger than it looks.
	bytes int
}

func (c *checker) check(v Value, depth int) error {
	kind, own := v.Kind(), v.data[:v.size()]
	if kind == Object || kind == Array {
		return c.checkItems(Value{v.metadata, own}.Items(), depth+1)
	}
	switch c.bytes -= len(own); {
	case c.bytes < 0:
		return malformed("its parts overlap")
	case kind == unknown:
		return sparkerr.New("UNKNOWN_PRIMITIVE_TYPE_IN_VARIANT", "A variant has a value of the type %d, which Spark lacks.", own[0]>>2)
	case kind == String && !utf8.ValidString(v.Text()):
		return malformed("a string is not UTF-8")
	case kind == Decimal:
		if lo, hi, scale := v.Decimal(); scale > 38 || !below(lo, hi, 0x098a224000000000, 0x4b3b4ca85a86c47a) {
			return malformed("a decimal has more than 38 digits")
		}
	}
	return nil
}

// below reports whether the magnitude of one 128-bit integer is less than another.
func below(lo uint64, hi int64, limitLo, limitHi uint64) bool {
	top := uint64(hi)
	if hi < 0 {
		var borrow uint64
		lo, borrow = bits.Sub64(0, lo, 0)
		top, _ = bits.Sub64(0, top, borrow)
	}
	return top < limitHi || top == limitHi && lo < limitLo
}

func (c *checker) checkItems(items Items, depth int) error {
	if c.bytes -= items.values; depth > MaxDepth || c.bytes < 0 {
		return malformed("it is more than 1000 levels deep, or its parts overlap")
	}
	for i := range items.Len {
		if items.idWidth > 0 && items.id(i) >= c.keys {
			return malformed("a key is not in its metadata")
		} else if err := c.check(items.Value(i), depth); err != nil {
			return err
		}
	}
	return nil
}
