package ir

import (
	"bufio"
	"crypto/sha256"
	"fmt"
	"reflect"

	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/sql/builtin"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/internal/vector/spool"
	"github.com/iskra-data/iskra/types"
)

// Digest is equal for queries that compute the same thing in the same steps, whatever their
// columns are called and whichever API built them. The scans must have their fingerprints.
func Digest(q *Query) []byte {
	h := sha256.New()
	d := digester{Writer: bufio.NewWriter(h), numbers: map[any]int{}, copies: map[ID]copied{}}
	d.write(q.Rel, q.Columns)
	_ = d.Flush() // a hash takes all that it is given
	return h.Sum(nil)
}

type digester struct {
	*bufio.Writer
	// numbers counts columns, variables and subplans in the order that they are met.
	numbers map[any]int
	copies  map[ID]copied
}

// copied is a column that is another under a new name, or with use set, in a later use of its subplan.
type copied struct {
	of  ID
	use *Use
}

func (d *digester) number(key any) (fresh bool) {
	fresh = d.numbers[key] == 0
	if fresh {
		d.numbers[key] = len(d.numbers) + 1
	}
	fmt.Fprint(d, "#", d.numbers[key])
	return fresh
}

func (d *digester) column(id ID) {
	for c, ok := d.copies[id]; ok; c, ok = d.copies[id] {
		id = c.of
		if c.use != nil {
			d.number(c.use)
		}
	}
	d.number(id)
}

// write leaves out names, positions in the source, and all that follows from the rest.
func (d *digester) write(parts ...any) {
	for _, part := range parts {
		if v := reflect.ValueOf(part); !v.IsValid() || v.Kind() == reflect.Pointer && v.IsNil() {
			fmt.Fprint(d, "-")
		} else if !d.passThrough(part) {
			fmt.Fprintf(d, "%T(", part)
			d.node(part)
			fmt.Fprint(d, ")")
		}
	}
}

// passThrough writes the nodes that may add nothing to their input, and reports whether part is one.
func (d *digester) passThrough(part any) bool {
	switch n := part.(type) {
	case *Cached:
		d.write(n.Input)
	case *Extend:
		d.write(n.Input)
		for _, def := range n.Defs {
			if ref, ok := def.Expr.(*Ref); ok && ref.ID != def.Column.ID {
				d.copies[def.Column.ID] = copied{of: ref.ID}
			} else {
				d.write(def)
			}
		}
	case *Use:
		for body, own := range n.Renamed {
			d.copies[own] = copied{body, n}
		}
		if n.Shared.Uses == 1 || d.number(n.Shared) {
			d.write(n.Shared.Body)
		}
		if n.Renamed != nil {
			d.number(n)
		}
	default:
		return false
	}
	return true
}

func (d *digester) node(part any) {
	switch n := part.(type) {
	case *Ref:
		d.column(n.ID)
	case *Var:
		d.number(n)
	case *Literal:
		plan.WriteStructure(d, []any{n.Type.String(), n.Value}, false)
	case *Call:
		d.write(n.Bound.Func.Name, n.Type, n.Bound.Distinct, n.Bound.IgnoreNulls, n.Bound.WithinGroup, n.Args, n.Filter, n.Over)
	case builtin.OrderArg:
		d.write(n.Descending, n.NullsFirst)
	case *Over:
		d.write(n.PartitionBy, n.OrderBy, n.Frame)
	case *Lambda:
		d.write(n.Vars, n.Body)
	case *UDF:
		d.write(fmt.Sprintf("%p", n.Func), n.Names, n.Args)
	case *Subquery:
		d.write(n.Kind, n.Rel, n.Columns, n.Values)
	case *Scan:
		d.write(n.Fingerprint[:], n.Columns)
	case *Local:
		for _, c := range n.Columns {
			d.write(c, c.Type)
		}
		d.write(n.Batches, n.Spooled)
	case *spool.Rows:
		d.write(n.Digest())
	case *vector.Batch:
		for _, column := range n.Columns {
			for row := range n.Len {
				plan.WriteStructure(d, column.Get(row), false)
			}
		}
		d.write(n.Len)
	case *Transform:
		plan.WriteStructure(d, n.Plan, false)
		d.write(n.Sides, n.Columns)
	case types.Type:
		fmt.Fprintf(d, "%q", n)
	default:
		d.fields(reflect.Indirect(reflect.ValueOf(part)))
	}
}

func (d *digester) fields(v reflect.Value) {
	switch v.Kind() {
	case reflect.Struct:
		for i := range v.NumField() {
			d.write(v.Field(i).Interface())
		}
	case reflect.Slice:
		for i := range v.Len() {
			d.write(v.Index(i).Interface())
		}
	default:
		fmt.Fprintf(d, "%#v", v)
	}
}
