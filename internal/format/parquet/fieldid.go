package parquet

import (
	"encoding/json"
	"slices"

	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/types"
)

// FieldID is how a table format knows a field through renames. It travels as the field's Metadata.
type FieldID struct {
	ID int32 `json:"parquet.field.id"`
	// Parts, if set, has the IDs of the elements, keys and values between the field and any struct in it, outermost first.
	Parts []int32 `json:"parts,omitempty"`
	// Names find the field in a file that has no IDs.
	Names []string `json:"names,omitempty"`
}

// Metadata returns the metadata of a field that has this ID.
func (id FieldID) Metadata() string {
	text, _ := json.Marshal(id) // it has only numbers and strings
	return string(text)
}

// IDOf is the inverse of Metadata.
func IDOf(f types.Field) (id FieldID) {
	_ = json.Unmarshal([]byte(f.Metadata), &id) // with none, the ID is 0
	return id
}

// hasIDs reports whether a file's writer has given its columns IDs.
func (l *layout) hasIDs() bool {
	return slices.ContainsFunc(l.root.parts, func(s *stored) bool { return s.id != nil })
}

// matcher returns the test for whether a part of a file with this layout holds a field.
func (p *Reader) matcher(l *layout, want types.Field) func(*stored) bool {
	if !p.byID || want.Metadata == "" {
		return func(s *stored) bool { return p.env.Conf.SameName(s.name, want.Name) }
	}
	id := IDOf(want)
	if !l.hasIDs() {
		return func(s *stored) bool { return slices.Contains(id.Names, s.name) }
	}
	return func(s *stored) bool { return s.id != nil && *s.id == id.ID }
}

// fieldIDs returns the value of DuckDB's option FIELD_IDS for a struct.
func fieldIDs(t *types.Struct) *ducksql.Struct {
	ids := new(ducksql.Struct)
	for _, f := range t.Fields {
		if f.Metadata != "" {
			id := IDOf(f)
			pending := append([]int32{id.ID}, id.Parts...)
			addIDs(ids, f.Name, f.Type, &pending)
		}
	}
	return ids
}

// addIDs adds the entry for a value. It and its parts take their IDs from the front of a list, for as long as that lasts.
func addIDs(to *ducksql.Struct, name string, t types.Type, pending *[]int32) {
	ids, own := new(ducksql.Struct), (*pending)[:min(1, len(*pending))]
	*pending = (*pending)[len(own):]
	switch t := t.(type) {
	case *types.Struct:
		ids = fieldIDs(t)
	case *types.Array:
		addIDs(ids, "element", t.Elem, pending)
	case *types.Map:
		addIDs(ids, "key", t.Key, pending)
		addIDs(ids, "value", t.Value, pending)
	default:
	}
	for _, id := range own {
		ids.Names, ids.Args = append(ids.Names, "__duckdb_field_id"), append(ids.Args, ducksql.Lit(id))
	}
	if ids.Args != nil {
		to.Names, to.Args = append(to.Names, name), append(to.Args, ids)
	}
}
