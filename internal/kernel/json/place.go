package json

import "strings"

// maxPlaces is for documents whose keys are data, such as IDs.
const maxPlaces = 4096

// place is a path from the root of the documents, on which all elements of an array count as one.
type place struct {
	lead
	// report has a bit for each token that is to be listed here.
	report uint16
	// object numbers the last object that had this field.
	object int
	// first is the field that is expected first in this object, and next the one expected after this field.
	first, next, element *place
	fields               map[string]*place
	// keyed makes this object a map: its keys are listed as values, and its values are elements.
	keyed bool

	parent    *place
	name      string
	isElement bool
	// The rest is for the walker's user.
	node              *node
	index, cell, last int
}

// braceToComma is the bits in which the two differ.
const braceToComma = '{' ^ ','

// lead is the text from the comma before a field to its value, as it was last seen. An opening brace counts as a comma.
type lead struct {
	length       int
	words, masks [5]uint64
}

func (l *lead) learn(w *window, start, end int) {
	l.length = end - start
	for k := range l.words {
		l.masks[k] = 1<<(8*max(0, l.length-8*k)) - 1
		l.words[k] = w.word(start+8*k) & l.masks[k]
	}
	if l.length > 8*len(l.words) {
		l.masks[0] = 0 // so that it never matches
	}
}

// startsAt and endsAt together report whether the lead is at i, once the bits flip of its first byte are changed.
func (l *lead) startsAt(w *window, i int, flip uint64) bool {
	return (w.word(i)^flip)&l.masks[0] == l.words[0] && w.word(i+8)&l.masks[1] == l.words[1]
}

func (l *lead) endsAt(w *window, i int) bool {
	return w.word(i+16)&l.masks[2] == l.words[2] && w.word(i+24)&l.masks[3] == l.words[3] && w.word(i+32)&l.masks[4] == l.words[4]
}

func (w *walker) fieldOf(parent *place, name string) *place {
	if parent == &w.unwanted {
		return parent
	}
	if at := parent.fields[name]; at != nil {
		return at
	}
	w.candidate = place{parent: parent, name: name}
	w.adopt(parent, &w.candidate)
	if w.candidate.report == 0 && w.places >= maxPlaces {
		return &w.unwanted
	}
	at := new(w.candidate)
	at.name = strings.Clone(name)
	if parent.fields == nil {
		parent.fields = map[string]*place{}
	}
	parent.fields[at.name] = at
	w.places++
	return at
}

func (w *walker) elementOf(parent *place) *place {
	if parent.element == nil {
		parent.element = parent
		if parent != &w.unwanted {
			parent.element = &place{parent: parent, isElement: true}
			w.adopt(parent, parent.element)
		}
	}
	return parent.element
}
