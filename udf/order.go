package udf

import (
	"errors"
	"slices"
	"strings"

	"github.com/iskra-data/iskra/internal/vector"
)

// Columns pass through by position, so a function that sorts its rows would pair them with the
// wrong ones. This file tells that from a function that only changes values: a field that ends
// with the same values in another order has been moved.

var errReordered = errors.New("it changed the order of its rows, so the columns that it does not return cannot pass through. " +
	"Use Presort, or give its structs all the columns. If it only changed values, return them in a new slice under another name")

// trace sums up the values of one field.
type trace struct {
	// bag depends only on the values, and sequence on their order too.
	bag, sequence uint64
	// distinct counts the different values, up to three.
	distinct int
	seen     [3]uint64
}

func (t *trace) add(digests []uint64) {
	bag, sequence := t.bag, t.sequence
	for _, digest := range digests {
		hash := vector.Scramble(digest)
		bag, sequence = bag+hash, sequence*0x9e3779b97f4a7c15+hash
	}
	t.bag, t.sequence = bag, sequence
	for i := 0; i < len(digests) && t.distinct < len(t.seen); i++ {
		if !slices.Contains(t.seen[:t.distinct], digests[i]) {
			t.seen[t.distinct] = digests[i]
			t.distinct++
		}
	}
}

// fields is what a function takes or returns, as columns.
type fields struct {
	names []string
	len   func(field int) int
	// digest fills digests for the values from index from on.
	digest func(field, from int, digests []uint64)
}

func rowFields[T any](record *vector.Record[T], rows *[]T) fields {
	return fields{record.Names(), func(int) int { return len(*rows) }, func(j, from int, digests []uint64) {
		record.Digest(j, (*rows)[from:from+len(digests)], digests)
	}}
}

func columnFields[T any](record *vector.Record[T], columns *T) fields {
	return fields{record.Names(), func(j int) int { return record.ColumnLen(j, columns) }, func(j, from int, digests []uint64) {
		record.DigestColumn(j, columns, from, digests)
	}}
}

// orderCheck watches the calls on one thread. A nil one, for where nothing passes through, does nothing.
type orderCheck struct {
	// watched is the argument and the result, and matches has their field for each of the argument's, or -1.
	watched [2]fields
	matches [2][]int
	before  []trace
	digests [256]uint64
}

func (r *result) orderCheck(argument, returned fields) *orderCheck {
	if !r.passes {
		return nil
	}
	o := &orderCheck{watched: [2]fields{argument, returned}, before: make([]trace, len(argument.names))}
	for j, name := range argument.names {
		o.matches[0] = append(o.matches[0], j)
		o.matches[1] = append(o.matches[1], slices.IndexFunc(returned.names, func(other string) bool {
			return strings.EqualFold(name, other)
		}))
	}
	return o
}

func (o *orderCheck) trace(f *fields, field int) (t trace) {
	for from, n := 0, f.len(field); from < n; from += len(o.digests) {
		digests := o.digests[:min(n-from, len(o.digests))]
		f.digest(field, from, digests)
		t.add(digests)
	}
	return t
}

// start notes the order of the argument.
func (o *orderCheck) start() {
	for j := 0; o != nil && j < len(o.before); j++ {
		o.before[j] = o.trace(&o.watched[0], j)
	}
}

// finish returns the function's error, or else fails if it has reordered its argument, or its result from that.
func (o *orderCheck) finish(err error) error {
	if err == nil && o != nil && (o.moved(0) || o.moved(1)) {
		return errReordered
	}
	return err
}

func (o *orderCheck) moved(which int) bool {
	evidence := 0
	for j, field := range o.matches[which] {
		before := &o.before[j]
		if field < 0 || before.distinct < 2 {
			continue
		}
		switch after := o.trace(&o.watched[which], field); {
		case before.bag != after.bag:
		case before.sequence != after.sequence:
			// Two values can swap by chance, as when a flag is flipped.
			evidence += before.distinct - 1
		case before.distinct > 2:
			return false
		}
	}
	return evidence >= 2
}
