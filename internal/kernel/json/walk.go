package json

import (
	"strings"

	"github.com/iskra-data/iskra/internal/kernel/word"
)

// walker checks a regular document in one quick pass, and lists the values that its user has asked for.
//
// A regular document is an object or array in standard JSON and UTF-8 that fits the window, with no repeated key
// and no escape in a key. Any other is for the scanner. The walker learns which key tends to follow which, and mostly
// just confirms its guess.
type walker struct {
	*window
	root place
	// adopt sets up a place when it is first met. An element of an array has no name.
	adopt func(parent, child *place)
	// values lists what the last document has at the places that report it. A container comes before its content.
	values []value
	// unwanted stands for all the places that report nothing, once there are too many to remember.
	// candidate is a new place while it is being adopted.
	unwanted, candidate place
	places, objects     int
	// ahead is how much text eachLine copies at a time. It shrinks where lines keep being left to the scanner.
	ahead int
}

// Kinds of value that only the walker tells apart.
const (
	emptyString = nullValue + 1 + iota
	escapedString
	// hugeInt may not fit 64 bits.
	hugeInt

	anyToken = 1<<(hugeInt+1) - 1
)

const maxWalkDepth = 100

// value is a value of the last document, and where it starts and ends in the window.
type value struct {
	at         *place
	token      token
	start, end int32
}

func (w *walker) load(text string, lines bool) {
	if w.window == nil {
		w.window = new(window)
	}
	w.fill(text, lines)
}

// walk returns the length of the document's first value, or 0 if it is not regular.
func (w *walker) walk(document string) int {
	if len(document) > maxWindowText {
		return 0
	}
	w.load(document, false)
	return w.document(0)
}

// eachLine walks the lines that text starts with, and passes visit the text that their values refer to.
// It stops before a line that is not a regular document or that visit turns down, and returns the length of those before.
func (w *walker) eachLine(text string, visit func(text string) bool) (length int) {
	for {
		part := text[length:min(len(text), length+min(w.ahead+1024, maxWindowText))]
		w.load(part, true)
		i, accepted := 0, true
		for {
			end := w.document(i)
			if w.at(end) == '\r' {
				end++
			}
			if end <= i+1 || w.at(end) != '\n' {
				break
			}
			accepted = visit(part)
			if !accepted {
				break
			}
			i = end + 1
		}
		length += i
		// Unless it has a line end, the rest may be a regular line that the window has cut.
		if cut := accepted && !strings.Contains(part[i:], "\n"); cut && i == 0 && w.ahead < maxWindowText && len(part) < len(text)-length {
			w.ahead = maxWindowText
		} else if cut && i > 0 {
			w.ahead = min(2*w.ahead+i, maxWindowText)
		} else {
			w.ahead = (w.ahead + i) / 2
			return length
		}
	}
}

func (w *walker) document(i int) int {
	w.values = w.values[:0]
	i = w.skipSpace(i)
	if w.at(i)|0x20 != '{' {
		return 0
	}
	return w.value(&w.root, i, 0)
}

// value reads any value. Like the other steps, it returns where that ends, or 0.
func (w *walker) value(p *place, start, depth int) (end int) {
	start = w.skipSpace(start)
	var t token
	switch c := w.at(start); {
	case c == '"':
		end, t = w.stringEnd(start + 1)
		if end == start+2 {
			t = emptyString
		}
	case c <= '9':
		end, t = w.numberEnd(start)
	case c|0x20 != '{':
		end, t = w.wordEnd(start)
	case depth < maxWalkDepth:
		n := len(w.values)
		if c == '{' {
			w.note(p, beginObject, start, 0)
			end = w.object(p, start, depth+1)
		} else {
			w.note(p, beginArray, start, 0)
			end = w.array(p, start, depth+1)
		}
		if n < len(w.values) && w.values[n].start == int32(start) {
			w.values[n].end = int32(end)
		}
		return end
	}
	w.note(p, t, start, end)
	return end
}

func (w *walker) note(p *place, t token, start, end int) {
	if p.report&(1<<(t&15)) != 0 {
		w.values = append(w.values, value{p, t, int32(start), int32(end)})
	}
}

func (w *walker) array(p *place, i, depth int) int {
	if end := w.skipSpace(i + 1); w.at(end) == ']' {
		return end + 1
	}
	for element := w.elementOf(p); ; {
		if i = w.value(element, i+1, depth); i == 0 {
			return 0
		}
		if i = w.skipSpace(i); w.at(i) == ']' {
			return i + 1
		} else if w.at(i) != ',' {
			return 0
		}
	}
}

func (w *walker) object(p *place, i, depth int) int {
	w.objects++
	b, object, guess := w.window, w.objects, &p.first
	for flip := uint64(braceToComma); ; flip = 0 {
		at := *guess
		if at != nil && at.startsAt(b, i, flip) && (at.length <= 16 || at.endsAt(b, i)) {
			i += at.length
		} else if b.at(i) == '}' {
			return i + 1
		} else if at, i = w.field(p, guess, i, flip != 0); at == nil {
			return i
		}
		if at.object == object {
			return 0
		}
		at.object, guess = object, &at.next

		// Plain strings and short numbers are most values, and are worth sparing a call.
		first := b.word(i)
		if byte(first) == '"' {
			if end := b.nextStop(i + 1); b.at(end) == '"' && end > i+1 {
				w.note(at, stringValue, i, end+1)
				i = end + 1
				continue
			}
		} else if n := word.Digits(first); n > 0 && (byte(first) != '0' || n == 1) {
			if c := b.at(i + n); c == ',' {
				w.note(at, intValue, i, i+n)
				i += n
				continue
			} else if scale := word.Digits(b.word(i + n + 1)); c == '.' && scale > 0 && b.at(i+n+1+scale) == ',' {
				w.note(at, floatValue, i, i+n+1+scale)
				i += n + 1 + scale
				continue
			}
		}
		if i = w.value(at, i, depth); i == 0 {
			return 0
		}
	}
}

// field reads a lead that was not the guess, and returns the field's place and where its value starts.
// If there is none, it returns nil and where the object ends.
func (w *walker) field(p *place, guess **place, lead int, first bool) (*place, int) {
	// Writers often leave out a field that is null.
	if skipped := *guess; skipped != nil && skipped.next != nil && !first {
		if at := skipped.next; at.startsAt(w.window, lead, 0) && at.endsAt(w.window, lead) {
			return at, lead + at.length
		}
	}
	i := w.skipSpace(lead)
	start := w.skipSpace(i + 1)
	switch {
	case first && w.at(start) == '}':
		return nil, start + 1
	case w.at(i) == '}':
		return nil, i + 1
	case !first && w.at(i) != ',' || w.at(start) != '"':
		return nil, 0
	}
	end, t := w.stringEnd(start + 1)
	colon := w.skipSpace(end)
	if t != stringValue || w.at(colon) != ':' {
		return nil, 0
	}
	var at *place
	if p.keyed {
		at = w.elementOf(p)
		w.note(at, fieldName, start, end)
	} else {
		at = w.fieldOf(p, w.from(start + 1)[:end-start-2])
	}
	end = w.skipSpace(colon + 1)
	if p.keyed || at == &w.unwanted {
		// Many keys share this place, so it is neither a guess nor a repeat.
		at.object = 0
		return at, end
	}
	at.learn(w.window, lead, end)
	if first {
		at.words[0] ^= braceToComma
	}
	if guess != &w.unwanted.next {
		*guess = at
	}
	return at, end
}

// seek makes a value that is not a container the scanner's current token. The scanner has the same text.
func (s *scanner) seek(v value) {
	s.token, s.start, s.pos, s.text, s.loneSurrogate = v.token, int(v.start), int(v.end), s.src[v.start:v.end], false
	switch v.token {
	case stringValue, emptyString:
		s.token, s.text = stringValue, s.text[1:len(s.text)-1]
	case escapedString:
		s.token, s.pos, s.unread = stringValue, s.start+1, true
	case hugeInt:
		s.token = intValue
	default:
	}
}
