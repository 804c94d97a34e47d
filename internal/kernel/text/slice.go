// Package text holds Spark's algorithms on strings and binaries.
//
// Every string that comes in is valid UTF-8, and so is every string that goes out. Positions
// count from 1, as in SQL. A result that is part of an argument shares its memory.
package text

import (
	"encoding/binary"
	"math"
	"slices"
	"strings"

	"github.com/iskra-data/iskra/internal/kernel"
	"github.com/iskra-data/iskra/internal/kernel/word"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/sparkerr"
)

// MaxBytes is the longest value that a function will build by repeating or padding.
const MaxBytes = 1 << 28

// CheckSize refuses a result of more than [MaxBytes].
func CheckSize(bytes int64) error {
	if bytes > MaxBytes {
		return sparkerr.Unsupported("building a string or binary value of more than %d MiB", MaxBytes>>20)
	}
	return nil
}

// Unit is what positions and lengths count.
type Unit bool

// Strings are counted in code points, and binaries in bytes.
const (
	Chars Unit = false
	Bytes Unit = true
)

func (u Unit) count(s string) int64 {
	if u == Bytes {
		return int64(len(s))
	}
	return int64(word.CountChars(s))
}

// offset returns the size in bytes of the first n units of s.
func (u Unit) offset(s string, n int64) int {
	if u == Bytes || n <= 0 || n >= int64(len(s)) {
		return int(min(max(n, 0), int64(len(s))))
	}
	if word.IsASCII(s[:n]) {
		return int(n)
	}
	for i := range s {
		n--
		if n < 0 {
			return i
		}
	}
	return len(s)
}

// Substring returns length units from pos on. A negative pos counts from the end, and 0 acts as 1.
func (u Unit) Substring(s string, pos, length int32) string {
	if u == Bytes && pos == math.MinInt32 && length > pos {
		return s // Spark's arithmetic overflows.
	}
	start := max(int64(pos)-1, 0)
	if pos < 0 {
		start = u.count(s) + int64(pos)
	}
	s = s[u.offset(s, start):]
	return s[:u.offset(s, int64(length)+min(start, 0))]
}

// Left returns the first n units of s.
func (u Unit) Left(s string, n int32) string { return s[:u.offset(s, int64(n))] }

// Right returns the last n characters of s.
func Right(s string, n int32) string { return s[Chars.offset(s, Chars.count(s)-int64(n)):] }

// Overlay appends s with length units from pos on replaced. A negative length is that of the replacement.
func (u Unit) Overlay(buf []byte, s, replacement string, pos, length int32) []byte {
	if length < 0 {
		length = int32(u.count(replacement))
	}
	buf = append(append(buf, u.Left(s, pos-1)...), replacement...)
	return append(buf, u.Substring(s, pos+length, math.MaxInt32)...)
}

// Pad appends s, cut or padded to length units.
func (u Unit) Pad(buf []byte, s string, length int32, pad string, onLeft bool) ([]byte, error) {
	if u == Bytes && length < 0 {
		return nil, sparkerr.New("INVALID_PARAMETER_VALUE.LENGTH", "A binary value cannot be padded to the length %d.", length)
	}
	missing := int64(length) - u.count(s)
	if missing <= 0 || pad == "" {
		return append(buf, u.Left(s, length)...), nil
	}
	if !onLeft {
		buf = append(buf, s...)
	}
	each := u.count(pad)
	buf, err := Repeat(buf, pad, int32(missing/each))
	buf = append(buf, u.Left(pad, int32(missing%each))...)
	if onLeft {
		buf = append(buf, s...)
	}
	return buf, err
}

// Repeat appends n copies of s.
func Repeat(buf []byte, s string, n int32) ([]byte, error) {
	size := int64(len(s)) * int64(n)
	if err := CheckSize(size); err != nil || size <= 0 {
		return buf, err
	}
	start := len(buf)
	end := start + int(size)
	for len(s) == 1 && size <= 32 && len(buf) < end {
		buf = binary.LittleEndian.AppendUint64(buf, word.Ones*uint64(s[0]))
	}
	if len(buf) > start {
		return buf[:end], nil
	}
	for buf = append(buf, s...); len(buf) < end; {
		buf = append(buf, buf[start:min(len(buf), start+end-len(buf))]...)
	}
	return buf, nil
}

// Locate returns the position of the first sub in s from start on, or 0.
func Locate(sub, s string, start int32) int32 {
	if start < 1 {
		return 0
	}
	if sub == "" {
		return 1
	}
	from := Chars.offset(s, int64(start)-1)
	at := strings.Index(s[from:], sub)
	if at < 0 {
		return 0
	}
	return start + int32(Chars.count(s[from:from+at]))
}

// Instr returns the position of the first sub in s, or 0.
func Instr(s, sub string) int32 {
	at := strings.Index(s, sub)
	if at < 0 {
		return 0
	}
	return int32(word.CountChars(s[:at])) + 1
}

// SplitPart returns the nth part of s, counted from the end if n is negative.
func SplitPart(s, delimiter string, n int32) (string, error) {
	switch {
	case n == 0:
		return "", sparkerr.New("INVALID_INDEX_OF_ZERO", "The index 0 is invalid: the first part is 1, and the last is -1.")
	case delimiter == "" && (n == 1 || n == -1):
		return s, nil
	case delimiter == "":
		return "", nil
	case n < 0:
		n += int32(strings.Count(s, delimiter)) + 2
	}
	for more := true; n > 0 && more; n-- {
		var part string
		part, s, more = strings.Cut(s, delimiter)
		if n == 1 {
			return part, nil
		}
	}
	return "", nil
}

// SubstringIndex returns what lies before the nth delimiter, or after the nth from the end if
// n is negative. Delimiters may overlap.
func SubstringIndex(s, delimiter string, n int32) string {
	if delimiter == "" || n == 0 {
		return ""
	}
	if n > 0 {
		at := -1
		for ; n > 0; n-- {
			next := strings.Index(s[at+1:], delimiter)
			if next < 0 {
				return s
			}
			at += next + 1
		}
		return s[:at]
	}
	end := len(s) + 1
	for ; n < 0; n++ {
		at := strings.LastIndex(s[:end-1], delimiter)
		if at < 0 {
			return s
		}
		end = at + len(delimiter)
	}
	return s[end:]
}

// FindInSet returns the position of s among the comma-separated items of list, or 0.
func FindInSet(s, list string) int32 {
	var n int32
	for item := range strings.SplitSeq(list, ",") {
		n++
		if item == s {
			return n
		}
	}
	return 0
}

// SplitAt returns the kernel that splits a string at each of one ASCII character.
//
//go:noinline
func SplitAt(separator byte) kernel.Func {
	return func(args []*vector.Vector, out *vector.Vector) error {
		var text []byte
		var masks []word.Masks
		var marks []uint64
		var ends []int32
		parts := out.Children[0]
		return kernel.EachRow(args, out, func(i int) error {
			s := args[0].String(i)
			// Room after the text lets it be read by the block.
			blocks := len(s)/word.BlockSize + 1
			text = slices.Grow(append(text[:0], s...), word.BlockSize+16)
			masks, marks, ends = slices.Grow(masks[:0], blocks)[:blocks], marks[:0], slices.Grow(ends[:0], blocks*word.BlockSize)
			word.Classify(masks, text, &[4]byte{separator})
			for _, m := range masks {
				marks = append(marks, m.A)
			}
			end := uint64(1) << (len(s) % word.BlockSize)
			marks[blocks-1] = marks[blocks-1]&(end-1) | end
			ends = ends[:word.Positions(ends, marks, 0)]
			offset, start := out.SetList(i, len(ends)), int32(0)
			for j, end := range ends {
				parts.SetFromBuffer(offset+j, text[start:end])
				start = end + 1
			}
			return nil
		})
	}
}
