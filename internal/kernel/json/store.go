package json

import (
	"github.com/iskra-data/iskra/internal/vector"
)

// Store writes the nth row of the last document to a row of columns: one for each field
// of a struct, or a single one for an array or a map.
func (d *Decoder) Store(nth int, columns []*vector.Vector, row int) {
	root, at := d.schema.root, d.rows[nth]
	if root.index == nil {
		d.cells.Store(root.t, at, columns[0], row)
		return
	}
	for i, column := range columns {
		switch {
		case i == d.schema.corrupt && d.fault.Reason != "":
			column.SetString(row, d.src)
		case d.cells[at].Present:
			d.cells.Store(root.children[i].t, d.cells[at].First+i, column, row)
		default:
			column.SetNull(row)
		}
	}
}
