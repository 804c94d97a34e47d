package udf

import (
	"errors"
	"hash/maphash"
	"math"
	"reflect"
	"strings"
)

// Columns pass through by position, so a function that sorts its rows would pair them with the
// wrong ones. This file tells that from a function that only changes values: a field that ends
// with the same values in another order has been moved.

var errReordered = errors.New("it changed the order of its rows, so the columns that it does not return cannot pass through. " +
	"Use Presort, or give its structs all the columns")

// trace sums up the values of one field.
type trace struct {
	name string
	// bag depends only on the values, and sequence on their order too.
	bag, sequence uint64
	// distinct counts the different values, up to three.
	distinct int
	seen     [3]uint64
}

func (t *trace) add(hash uint64) {
	t.bag, t.sequence = t.bag+hash, t.sequence*0x9e3779b97f4a7c15+hash
	if t.distinct < len(t.seen) && (t.distinct < 1 || hash != t.seen[0]) && (t.distinct < 2 || hash != t.seen[1]) {
		t.seen[t.distinct] = hash
		t.distinct++
	}
}

// orderCheck watches the calls on one thread.
type orderCheck struct{ before, after []trace }

// start notes the order of rows, a pointer to a slice or to a struct of slices.
func (o *orderCheck) start(rows any) {
	o.before = appendTraces(o.before[:0], reflect.ValueOf(rows).Elem())
}

// finish fails if the function has reordered its argument, or its result from that.
func (o *orderCheck) finish(argument, result any) error {
	for _, rows := range [...]any{argument, result} {
		if o.after = appendTraces(o.after[:0], reflect.ValueOf(rows).Elem()); o.moved() {
			return errReordered
		}
	}
	return nil
}

func (o *orderCheck) moved() bool {
	evidence := 0
	for _, before := range o.before {
		for _, after := range o.after {
			switch {
			case before.distinct < 2 || before.bag != after.bag || !strings.EqualFold(before.name, after.name):
			case before.sequence != after.sequence:
				// Two values can swap by chance, as when a flag is flipped.
				evidence += before.distinct - 1
			case before.distinct > 2:
				return false
			}
		}
	}
	return evidence >= 2
}

func appendTraces(traces []trace, rows reflect.Value) []trace {
	add := func(name string, n int, value func(i int) reflect.Value) {
		t := trace{name: name}
		for i := range n {
			t.add(hashOf(value(i)))
		}
		traces = append(traces, t)
	}
	switch t := rows.Type(); {
	case t.Kind() == reflect.Struct:
		for j := range t.NumField() {
			if column := rows.Field(j); column.Kind() == reflect.Slice {
				add(t.Field(j).Name, column.Len(), column.Index)
			}
		}
	case t.Elem().Kind() == reflect.Struct:
		for j := range t.Elem().NumField() {
			add(t.Elem().Field(j).Name, rows.Len(), func(i int) reflect.Value { return rows.Index(i).Field(j) })
		}
	default:
		add("", rows.Len(), rows.Index)
	}
	return traces
}

var traceSeed = maphash.MakeSeed()

// hashOf leaves out the content of maps, and the zone of a time.
func hashOf(v reflect.Value) uint64 {
	var n uint64
	switch kind := v.Kind(); {
	case v.CanInt():
		n = uint64(v.Int())
	case v.CanUint():
		n = v.Uint()
	case v.CanFloat():
		n = math.Float64bits(v.Float())
	case kind == reflect.Bool && v.Bool():
		n = 1
	case kind == reflect.String:
		return maphash.String(traceSeed, v.String())
	case (kind == reflect.Pointer && v.CanInterface() || kind == reflect.Interface) && !v.IsNil():
		n = hashOf(v.Elem())
	case kind == reflect.Struct:
		for j := range v.NumField() {
			n = 31*n + hashOf(v.Field(j))
		}
	case kind == reflect.Slice:
		for i := range v.Len() {
			n = 31*n + hashOf(v.Index(i))
		}
	}
	return maphash.Comparable(traceSeed, n)
}
