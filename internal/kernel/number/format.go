// Package number reads and writes numbers and booleans as Spark's casts do.
package number

import (
	"bytes"
	"math"
	"strconv"
)

// AppendDouble appends f as Java prints a double: 100.0, 1.0E7, NaN, -Infinity.
func AppendDouble(buf []byte, f float64) []byte {
	if size := math.Abs(f); size >= 1e-3 && size < 1e7 {
		signed := buf
		if f < 0 {
			signed = append(buf, '-')
		}
		if text, ok := appendShortDouble(signed, size); ok {
			return text
		}
	}
	return appendFloat(buf, f, 64)
}

// AppendFloat is AppendDouble with the fewest digits that identify a float.
func AppendFloat(buf []byte, f float32) []byte { return appendFloat(buf, float64(f), 32) }

func appendFloat(buf []byte, f float64, bits int) []byte {
	start := len(buf)
	switch size := math.Abs(f); {
	case math.IsNaN(f):
		return append(buf, "NaN"...)
	case math.IsInf(f, 1):
		return append(buf, "Infinity"...)
	case math.IsInf(f, -1):
		return append(buf, "-Infinity"...)
	case size == 0 || size >= 1e-3 && size < 1e7:
		buf = strconv.AppendFloat(buf, f, 'f', -1, bits)
		if bytes.IndexByte(buf[start:], '.') < 0 {
			buf = append(buf, ".0"...)
		}
		return buf
	}
	buf = strconv.AppendFloat(buf, f, 'E', -1, bits)
	if bytes.IndexByte(buf[start:], '.') < 0 {
		// Java takes the closest two digits: the least double is 4.9E-324, not 5.0E-324.
		buf = strconv.AppendFloat(buf[:start], f, 'E', 1, bits)
	}
	sign := bytes.LastIndexByte(buf, 'E') + 1
	exponent := bytes.TrimLeft(buf[sign+1:], "0")
	if buf[sign] == '-' {
		sign++
	}
	return append(buf[:sign], exponent...)
}
