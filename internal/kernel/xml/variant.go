package xml

import (
	"strings"

	"github.com/iskra-data/iskra/internal/kernel/csv"
	"github.com/iskra-data/iskra/internal/kernel/number"
	"github.com/iskra-data/iskra/internal/kernel/record"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

// variant converts an element.
func (d *Decoder) variant(at int) (record.Cell, bool) {
	d.addNode(at)
	return d.finishVariant()
}

func (d *Decoder) finishVariant() (record.Cell, bool) {
	first := len(d.made)
	made, err := d.builder.Finish(d.made)
	if err != nil {
		d.fault = &Fault{Reason: "the variant is too large", Limit: true}
		return record.Cell{}, false
	}
	d.made = made
	return record.Cell{Present: true, Text: vector.AsString(made[first:])}, true
}

// addNode adds an element as an object, in which the nodes of one name are an array, unless it has no more than a text.
func (d *Decoder) addNode(at int) {
	nodes, b := d.tree.nodes, &d.builder
	if nodes[at].kind != element {
		d.addScalar(nodes[at].text)
		return
	} else if nodes[at].end == at+2 && nodes[at+1].kind == text {
		d.addScalar(nodes[at+1].text)
		return
	}
	var groups [][]int
	places := map[string]int{}
	for i := at + 1; i < nodes[at].end; i = nodes[i].end {
		if !d.o.counts(&nodes[i]) {
			continue
		}
		key := d.o.key(d.o.fieldName(&nodes[i]))
		if places[key] == 0 {
			groups = append(groups, nil)
			places[key] = len(groups)
		}
		groups[places[key]-1] = append(groups[places[key]-1], i)
	}
	switch {
	case len(groups) == 0:
		b.Null()
	case len(groups) == 1 && nodes[groups[0][0]].kind == text:
		d.addGroup(groups[0])
	default:
		object := b.Begin()
		for _, group := range groups {
			b.Key(d.o.fieldName(&nodes[group[0]]))
			d.addGroup(group)
		}
		b.EndObject(object)
	}
}

func (d *Decoder) addGroup(group []int) {
	if len(group) == 1 {
		d.addNode(group[0])
		return
	}
	array := d.builder.Begin()
	for _, i := range group {
		d.builder.Element()
		d.addNode(i)
	}
	d.builder.EndArray(array)
}

func (d *Decoder) addScalar(text string) {
	text, null := d.o.datum(text)
	if n, ok := csv.ParseInt(text); null {
		d.builder.Null()
	} else if ok {
		d.builder.Long(n)
	} else if strings.EqualFold(text, "true") || strings.EqualFold(text, "false") {
		d.builder.Bool(len(text) == len("true"))
	} else if !d.addDecimal(d.o.PlainDecimal(text)) {
		d.builder.String(text)
	}
}

func (d *Decoder) addDecimal(text string) bool {
	t, ok := number.BigDecimalType(text)
	t = types.Decimal{Precision: types.MaxPrecision, Scale: max(t.Scale, 0)}
	if !ok || t.Scale > types.MaxPrecision {
		return false
	}
	n, err := number.ParseDecimal(text, t)
	if err == nil {
		d.builder.Decimal(n.Lo, n.Hi, t.Scale)
	}
	return err == nil
}
