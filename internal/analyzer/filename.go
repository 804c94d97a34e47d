package analyzer

import (
	"github.com/iskra-data/iskra/internal/ir"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

const fileNameColumn = "input_file_name()"

// fileName returns the column that names the file of each of rel's rows, which it adds to their scan.
func (a *analyzer) fileName(rel ir.Rel) (*ir.Ref, error) {
	switch r := rel.(type) {
	case *ir.Scan:
		if len(r.Columns) == len(r.Table.Schema().Fields) {
			name := a.newColumn(fileNameColumn, types.String, false, 0)
			if len(r.Columns) > 0 {
				name.Sources = r.Columns[0].Sources
			}
			r.Columns = append(r.Columns, name.ref())
		}
		return r.Columns[len(r.Columns)-1], nil
	case *ir.Filter, *ir.Extend, *ir.Generate:
		return a.fileName(ir.Inputs(r)[0])
	case *ir.Use:
		if r.Shared.Recursion != nil {
			break
		}
		name, err := a.fileName(r.Shared.Body)
		if err != nil || r.Renamed == nil {
			return name, err
		}
		own := *name
		if _, ok := r.Renamed[name.ID]; !ok {
			a.lastID++
			r.Renamed[name.ID] = a.lastID
		}
		own.ID = r.Renamed[name.ID]
		return &own, nil
	default:
	}
	// Here Spark gives a name or an empty string, depending on how it runs the query.
	return nil, sparkerr.Unsupported("input_file_name() on rows that do not come straight from files, as after a join, union, sort, limit, aggregation or cache")
}
