package json

import (
	"strings"

	"github.com/iskra-data/iskra/internal/kernel"
	"github.com/iskra-data/iskra/internal/vector"
)

// GetObject is the kernel of get_json_object: it takes a document and a path.
func GetObject(args []*vector.Vector, out *vector.Vector) error {
	s := &selector{scanner: scanner{syntax: querySyntax}}
	var path []step
	var pathText string
	var pathOK bool
	var quick *finder
	for i := range out.Len {
		var text string
		found := !args[0].IsNull(i) && !args[1].IsNull(i)
		if found && args[1].String(i) != pathText {
			pathText = strings.Clone(args[1].String(i))
			path, pathOK = parsePath(pathText)
			quick = newFinder(path)
		}
		found = found && pathOK
		if found {
			document := args[0].String(i)
			text, found = s.get(document, path, quick.walked(document), 0)
		}
		if found {
			out.SetString(i, text)
		} else {
			out.SetNull(i)
		}
	}
	return nil
}

// GetObjects returns a kernel that takes a document, and gives a struct of what GetObject gives for each of some plain paths.
func GetObjects(texts []string) kernel.Func {
	paths := make([][]step, len(texts))
	for k, text := range texts {
		paths[k], _ = parsePath(text)
	}
	return func(args []*vector.Vector, out *vector.Vector) error {
		s, quick := &selector{scanner: scanner{syntax: querySyntax}}, newFinder(paths...)
		return kernel.EachRow(args, out, func(i int) error {
			document := args[0].String(i)
			walked := quick.walked(document)
			for k, path := range paths {
				if text, found := s.get(document, path, walked, k); found {
					out.Children[k].SetString(i, text)
				} else {
					out.Children[k].SetNull(i)
				}
			}
			return nil
		})
	}
}

// walked returns f, which may be nil, once it has walked a document. It returns nil if that is not regular.
func (f *finder) walked(document string) *finder {
	if f == nil || f.walk(document) == 0 {
		return nil
	}
	return f
}

// get looks up path, which is the kth of walked unless that is nil.
func (s *selector) get(document string, path []step, walked *finder, k int) (string, bool) {
	if walked == nil {
		return s.selectFrom(document, path)
	}
	if v, ok := walked.find(k); ok {
		return s.textOf(document, v)
	}
	return "", false
}

// opens starts on row i of documents, and reports whether that begins with the token t.
func (s *scanner) opens(documents *vector.Vector, i int, t token) bool {
	if documents.IsNull(i) {
		return false
	}
	s.reset(documents.String(i))
	return s.next() == t
}

// Tuple is the kernel of json_tuple: it takes a document and names, and gives a struct of those fields' texts.
func Tuple(args []*vector.Vector, out *vector.Vector) error {
	s, names := &selector{scanner: scanner{syntax: querySyntax}}, args[1:]
	texts := make([]struct{ start, end int }, len(names))
	for i := range out.Len {
		for k := range texts {
			texts[k].start = -1
		}
		s.out = s.out[:0]
		ok := s.opens(args[0], i, beginObject) && s.each(endObject, func() bool {
			name, _ := s.name()
			t, start, written := s.next(), len(s.out), false
			for k, wanted := range names {
				if t != failed && t != nullValue && !wanted.IsNull(i) && wanted.String(i) == name {
					written = written || s.write(bare)
					texts[k].start, texts[k].end = start, len(s.out)
				}
			}
			return s.ok() && s.skipChildren()
		}) && s.outputIsValid()
		for k, column := range out.Children {
			if ok && texts[k].start >= 0 {
				column.SetBytes(i, s.out[texts[k].start:texts[k].end])
			} else {
				column.SetNull(i)
			}
		}
	}
	return nil
}

// ArrayLength is the kernel of json_array_length.
var ArrayLength = kernel.Rows(func(args []*vector.Vector) func(int) (int32, error) {
	s := &scanner{syntax: querySyntax}
	return func(i int) (n int32, err error) {
		if !s.opens(args[0], i, beginArray) || !s.each(endArray, func() bool { n++; return s.skipChildren() }) {
			return 0, kernel.ErrNull
		}
		return n, nil
	}
})

// ObjectKeys is the kernel of json_object_keys.
func ObjectKeys(args []*vector.Vector, out *vector.Vector) error {
	s, keys := &scanner{syntax: querySyntax}, []string(nil)
	for i := range out.Len {
		keys = keys[:0]
		if !s.opens(args[0], i, beginObject) || !s.each(endObject, func() bool {
			key, _ := s.name()
			keys = append(keys, valid(key))
			return s.next() != failed && s.skipChildren()
		}) {
			out.SetNull(i)
			continue
		}
		offset := out.SetList(i, len(keys))
		for k, key := range keys {
			out.Children[0].SetString(offset+k, key)
		}
	}
	return nil
}
