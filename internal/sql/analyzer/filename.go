package analyzer

import (
	"slices"

	"github.com/iskra-data/iskra/internal/sql/ir"
	"github.com/iskra-data/iskra/internal/table"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// fileFields returns the columns that a scan has after those of its table: the file's name, and any _metadata.
func (a *analyzer) fileFields(table table.Table) []types.Field {
	fields := []types.Field{{Name: "input_file_name()", Type: types.String}}
	if table.Metadata() == nil {
		return fields
	}
	// As in Spark, it makes way for a column of the files.
	name := "_metadata"
	for a.conf.FieldIndex(table.Schema().Fields, name) >= 0 {
		name = "_" + name
	}
	return append(fields, types.Field{Name: name, Type: table.Metadata()})
}

// metadataOf returns the _metadata that s keeps when it is given a name. Only a read of files does.
func metadataOf(s *scope, qualifier ...string) []*column {
	rel := s.rel
	for use, ok := rel.(*ir.Use); ok; use, ok = rel.(*ir.Use) {
		rel = use.Shared.Body
	}
	if _, isScan := rel.(*ir.Scan); !isScan {
		return nil
	}
	return qualify(slices.DeleteFunc(slices.Clone(s.hidden), func(c *column) bool { return !c.metadata }), qualifier...)
}

// fileName returns the column that names the file of each of rel's rows.
func (a *analyzer) fileName(rel ir.Rel) (*ir.Ref, error) {
	switch r := rel.(type) {
	case *ir.Scan:
		return r.Columns[len(r.Table.Schema().Fields)], nil
	case *ir.Filter, *ir.Extend, *ir.Generate, *ir.Repartition:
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
	return nil, sparkerr.Unsupported(
		"input_file_name() on rows that do not come straight from files, as after a join, union, sort, limit, aggregation or cache")
}
