package ir

import "slices"

// columnList is a relation's columns. It points to its inputs' lists, so that a long chain of steps copies nothing.
type columnList struct {
	own       []ID
	inherited []*columnList
	// scan is set where own are its columns.
	scan *Scan
	// use is set where own are its names for the columns of body.
	use  *Use
	body *columnList
}

func (c *columnList) with(added []ID) *columnList {
	return &columnList{own: added, inherited: []*columnList{c}}
}

func (c *columnList) withPosition(position *Ref) *columnList {
	if position == nil {
		return c
	}
	return c.with([]ID{position.ID})
}

// Columns returns every column that the relation can give.
func (p *Properties) Columns() []ID { return p.columns.appendTo(nil) }

func (c *columnList) appendTo(ids []ID) []ID {
	for _, input := range c.inherited {
		ids = input.appendTo(ids)
	}
	return append(ids, c.own...)
}

// Origin returns the scan whose values a column has, and the column's index there. The scan is nil for a computed column.
func (p *Properties) Origin(id ID) (*Scan, int) { return p.columns.origin(id) }

func (c *columnList) origin(id ID) (*Scan, int) {
	if i := slices.Index(c.own, id); i >= 0 && c.use != nil {
		return c.body.origin(c.use.InBody(id))
	} else if i >= 0 {
		return c.scan, i
	}
	for _, input := range c.inherited {
		if scan, i := input.origin(id); scan != nil {
			return scan, i
		}
	}
	return nil, 0
}

func idsOf(refs []*Ref) (ids []ID) {
	for _, ref := range refs {
		ids = append(ids, ref.ID)
	}
	return ids
}

func definedBy(defs []Def) (ids []ID) {
	for _, d := range defs {
		ids = append(ids, d.Column.ID)
	}
	return ids
}
