package json

import "slices"

// MaxPaths is the most paths that are followed at once.
const MaxPaths = 30

// finder follows paths of names and indexes through regular documents.
type finder struct {
	walker
	paths [][]step
}

func isPlain(path []step) bool {
	return len(path) > 0 && !slices.ContainsFunc(path, func(s step) bool { return s.index < byName })
}

// IsPlainPath reports whether text is a path that has steps, and no wildcard.
func IsPlainPath(text string) bool {
	path, ok := parsePath(text)
	return ok && isPlain(path)
}

// newFinder returns nil unless all paths are plain.
func newFinder(paths ...[]step) *finder {
	if slices.ContainsFunc(paths, func(path []step) bool { return !isPlain(path) }) {
		return nil
	}
	f := &finder{paths: paths}
	// A place's index is the number of steps that lead to it, and its cell has a bit for each path that it is on.
	f.adopt = func(parent, child *place) {
		for k, path := range paths {
			if n := parent.index; (parent == &f.root || parent.cell>>k&1 != 0) && n < len(path) &&
				child.isElement == (path[n].index != byName) && child.name == path[n].name {
				child.index, child.cell, child.report = n+1, child.cell|1<<k, anyToken
			}
		}
	}
	return f
}

// find returns the value that path k selects in the document that has been walked.
func (f *finder) find(k int) (value, bool) {
	path := f.paths[k]
	steps, elements := 0, int64(0)
	for _, v := range f.values {
		switch {
		case v.at.cell>>k&1 == 0:
		case v.at.index <= steps:
			return value{}, false
		case v.at.index > steps+1:
		case v.at.isElement && elements < path[steps].index:
			elements++
		case steps+1 == len(path):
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
