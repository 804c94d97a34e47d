package files

import (
	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/iskra-data/iskra/internal/format"
	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

// Chosen is Parquet files that a table format has chosen, in place of a listing.
type Chosen struct {
	Reader format.Reader
	Files  []*format.File
	// Partition gives each column's index in a file's Partition, or -1 if it is the Reader's.
	Partition []int
	// Overrides does so for the Reader's columns whose value is that in the Partition, unless that is null.
	Overrides map[int]int
	// Selections, unless it is nil, has one for each file.
	Selections []Selection
	// Addresses, if set, has the address of the first row of each file. _metadata is then an [AddressType].
	Addresses []any
}

// AddressType has a number that tells a row from all others of its table.
var AddressType = types.StructOf(types.Field{Name: "address", Type: types.Long})

// Selection says which of a file's rows belong to a table. The zero value has them all.
type Selection struct {
	// Rows has the indexes of those that are left out, or with Only, of all that are not.
	Rows *roaring64.Bitmap
	Only bool
}

// Table returns the table of the files. It cannot give its Latest.
func (c Chosen) Table() *Table {
	return &Table{format: "parquet", reader: c.Reader, files: c.Files, fields: c.Reader.FileSchema(), partition: c.Partition, chosen: c}
}

// selects returns the condition that a row, which has a file's number and an index there, belongs to the table.
func selects(selections []Selection, file, index ducksql.Expr) ducksql.Expr {
	run := func(args []*vector.Vector, out *vector.Vector) error {
		files, indexes, keep := vector.Slice[int32](args[0]), vector.Slice[int64](args[1]), vector.Output[bool](out)
		for start, end := 0, 0; start < len(keep); start = end {
			for end = start + 1; end < len(keep) && files[end] == files[start] && indexes[end] > indexes[end-1]; {
				end++
			}
			selections[files[start]].apply(indexes[start:end], keep[start:end])
		}
		return nil
	}
	f := &ducksql.KernelFunc{Name: "not_deleted", Run: run, Result: types.Boolean}
	return &ducksql.Kernel{KernelFunc: f, Args: []ducksql.Expr{ducksql.As(file, types.Int), index}}
}

// apply takes indexes in ascending order.
func (s Selection) apply(indexes []int64, keep []bool) {
	for i := range keep {
		keep[i] = !s.Only
	}
	if s.Rows == nil {
		return
	}
	first, last := indexes[0], indexes[len(indexes)-1]
	listed, adjacent, i := s.Rows.Iterator(), int(last-first) == len(indexes)-1, 0
	for listed.AdvanceIfNeeded(uint64(first)); listed.HasNext(); {
		next := int64(listed.Next())
		if next > last {
			return
		}
		if adjacent {
			i = int(next - first)
		}
		for indexes[i] < next {
			i++
		}
		if indexes[i] == next {
			keep[i] = s.Only
		}
	}
}
