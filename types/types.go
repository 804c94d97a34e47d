// Package types describes Spark's data types and schemas.
//
// Atomic, Decimal, Time and interval types are plain values that compare with ==.
// Arrays, maps and structs are pointers; compare those with [Equal].
// A type is never changed once built.
package types

import (
	"encoding/json"
	"fmt"
	"strings"
)

// Type is a Spark data type.
//
//sumtype:decl
type Type interface {
	// String returns Spark's short spelling, such as "array<bigint>".
	String() string
	isType()
}

// Atomic is a type with no parameters.
type Atomic uint8

// The atomic types.
const (
	Void             Atomic = iota // the type of a bare NULL
	Boolean                        // true or false
	Byte                           // tinyint, 8 bits
	Short                          // smallint, 16 bits
	Int                            // 32 bits
	Long                           // bigint, 64 bits
	Float                          // 32-bit floating point
	Double                         // 64-bit floating point
	String                         // UTF-8 text
	Binary                         // bytes
	Date                           // a day of the proleptic Gregorian calendar
	Timestamp                      // an instant in microseconds, shown in the session's time zone
	TimestampNTZ                   // a date and a time of day, with no time zone
	CalendarInterval               // months, days and microseconds
	Variant                        // a value that has its own type, as in JSON
)

var atomicNames = [...]string{
	"void", "boolean", "tinyint", "smallint", "int", "bigint", "float", "double",
	"string", "binary", "date", "timestamp", "timestamp_ntz", "interval", "variant",
}

// String returns Spark's short spelling, such as "bigint".
func (t Atomic) String() string {
	if int(t) >= len(atomicNames) {
		return fmt.Sprintf("Atomic(%d)", uint8(t))
	}
	return atomicNames[t]
}

// MaxPrecision is the most digits that a Decimal holds.
const MaxPrecision = 38

// Decimal is an exact number of Precision digits, Scale of them after the point.
type Decimal struct{ Precision, Scale int }

// String returns Spark's short spelling, such as "decimal(10,2)".
func (t Decimal) String() string { return fmt.Sprintf("decimal(%d,%d)", t.Precision, t.Scale) }

// MaxTimePrecision is the most digits that a Time has after the point of its seconds.
const MaxTimePrecision = 6

// Time is a time of day, in no time zone.
type Time struct{ Precision int }

// String returns Spark's short spelling, such as "time(6)".
func (t Time) String() string { return fmt.Sprintf("time(%d)", t.Precision) }

// Unit is a field of an interval type.
type Unit uint8

// The units, from the largest to the smallest.
const (
	Year Unit = iota
	Month
	Day
	Hour
	Minute
	Second
)

// String returns the unit's name in lower case.
func (u Unit) String() string {
	if u > Second {
		return fmt.Sprintf("Unit(%d)", uint8(u))
	}
	return [...]string{"year", "month", "day", "hour", "minute", "second"}[u]
}

// YearMonthInterval is a number of months, written in the units Start to End.
type YearMonthInterval struct{ Start, End Unit }

// String returns Spark's short spelling, such as "interval year to month".
func (t YearMonthInterval) String() string { return intervalName(t.Start, t.End) }

// DayTimeInterval is a number of microseconds, written in the units Start to End.
type DayTimeInterval struct{ Start, End Unit }

// String returns Spark's short spelling, such as "interval day to second".
func (t DayTimeInterval) String() string { return intervalName(t.Start, t.End) }

func intervalName(start, end Unit) string {
	if start == end {
		return "interval " + start.String()
	}
	return "interval " + start.String() + " to " + end.String()
}

// Array is a list of values of one type.
type Array struct {
	Elem         Type
	ContainsNull bool
}

// ArrayOf returns the type of arrays whose elements may be null.
func ArrayOf(elem Type) *Array { return &Array{Elem: elem, ContainsNull: true} }

// String returns Spark's short spelling, such as "array<int>".
func (t *Array) String() string { return "array<" + nameOf(t.Elem) + ">" }

// Map is a list of entries with distinct keys. A key is never null.
type Map struct {
	Key, Value        Type
	ValueContainsNull bool
}

// MapOf returns the type of maps whose values may be null.
func MapOf(key, value Type) *Map { return &Map{Key: key, Value: value, ValueContainsNull: true} }

// String returns Spark's short spelling, such as "map<string,int>".
func (t *Map) String() string { return "map<" + nameOf(t.Key) + "," + nameOf(t.Value) + ">" }

// Field is a column of a schema, or a field of a struct.
type Field struct {
	Name     string
	Type     Type
	Nullable bool
	// Metadata is a JSON object of notes on the field, or empty. It has no effect on values, and [Equal] ignores it.
	Metadata string
}

// Comment returns the entry "comment" of the field's metadata, which is where SQL's COMMENT goes.
func (f Field) Comment() string {
	var entries map[string]any
	if f.Metadata == "" || json.Unmarshal([]byte(f.Metadata), &entries) != nil {
		return ""
	}
	comment, _ := entries["comment"].(string)
	return comment
}

// Struct is a list of named fields. A DataFrame's schema is a Struct.
type Struct struct{ Fields []Field }

// StructOf returns the struct type with the given fields.
func StructOf(fields ...Field) *Struct { return &Struct{Fields: fields} }

// String returns Spark's short spelling, such as "struct<id:int,name:string>".
func (t *Struct) String() string {
	parts := make([]string, len(t.Fields))
	for i, f := range t.Fields {
		parts[i] = f.Name + ":" + nameOf(f.Type)
	}
	return "struct<" + strings.Join(parts, ",") + ">"
}

// Names returns the names of the fields, in order.
func (t *Struct) Names() []string {
	names := make([]string, len(t.Fields))
	for i, f := range t.Fields {
		names[i] = f.Name
	}
	return names
}

func (Atomic) isType()            {}
func (Time) isType()              {}
func (Decimal) isType()           {}
func (YearMonthInterval) isType() {}
func (DayTimeInterval) isType()   {}
func (*Array) isType()            {}
func (*Map) isType()              {}
func (*Struct) isType()           {}

// Equal reports whether a and b are the same type, with the same field names and nullability.
func Equal(a, b Type) bool {
	if a == b {
		return true
	}
	switch a := a.(type) {
	case *Array:
		b, ok := b.(*Array)
		return ok && a.ContainsNull == b.ContainsNull && Equal(a.Elem, b.Elem)
	case *Map:
		b, ok := b.(*Map)
		return ok && a.ValueContainsNull == b.ValueContainsNull && Equal(a.Key, b.Key) && Equal(a.Value, b.Value)
	case *Struct:
		b, ok := b.(*Struct)
		if !ok || len(a.Fields) != len(b.Fields) {
			return false
		}
		for i, f := range a.Fields {
			if g := b.Fields[i]; f.Name != g.Name || f.Nullable != g.Nullable || !Equal(f.Type, g.Type) {
				return false
			}
		}
		return true
	default:
	}
	return false
}
