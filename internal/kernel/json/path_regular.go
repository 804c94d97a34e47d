package json

import "slices"

// finder follows a path of names and indexes through regular documents.
type finder struct {
	walker
	path []step
}

// newFinder returns nil for a path that is empty or has a wildcard.
func newFinder(path []step) *finder {
	if len(path) == 0 || slices.ContainsFunc(path, func(s step) bool { return s.index < byName }) {
		return nil
	}
	f := &finder{path: path}
	// A place's index is the number of steps that lead to it.
	f.adopt = func(parent, child *place) {
		if n := parent.index; (parent == &f.root || parent.report != 0) && n < len(path) &&
			child.isElement == (path[n].index != byName) && child.name == path[n].name {
			child.index, child.report = n+1, anyToken
		}
	}
	return f
}

// find returns the value that the path selects in the document that has been walked.
func (f *finder) find() (value, bool) {
	steps, elements := 0, int64(0)
	for _, v := range f.values {
		switch {
		case v.at.index <= steps:
			return value{}, false
		case v.at.index > steps+1:
		case v.at.isElement && elements < f.path[steps].index:
			elements++
		case steps+1 == len(f.path):
			return v, v.at.isElement || v.token != nullValue
		default:
			steps, elements = steps+1, 0
		}
	}
	return value{}, false
}

// textOf returns a value of a regular document as get_json_object gives it.
func (s *selector) textOf(document string, v value) (string, bool) {
	if v.token == stringValue {
		return document[v.start+1 : v.end-1], true
	}
	return s.selectFrom(document[v.start:v.end], nil)
}
