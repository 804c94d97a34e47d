package parser

import (
	"slices"
	"strings"
)

// Piece is one statement of a script, without its semicolon or the comments round it.
type Piece struct {
	Text string
	// Offset is where Text starts in the script.
	Offset int
}

// Split cuts a script at each semicolon outside quotes, comments and BEGIN … END, and drops empty statements.
// The script is complete if a semicolon ends its last statement.
func Split(script string) (pieces []Piece, complete bool) {
	l, blocks := lexer{sql: script}, blockCounter{previous: ";"}
	for start, end := -1, 0; ; {
		t := l.next()
		if inside := blocks.pass(t.key, l); t.kind != endToken && (t.key != ";" || inside) {
			end = t.end()
			if start < 0 {
				start = t.offset
			}
			continue
		}
		if start >= 0 {
			pieces = append(pieces, Piece{Text: script[start:end], Offset: start})
		}
		if t.kind == endToken {
			return pieces, start < 0
		}
		start = -1
	}
}

// blockCounter tells the BEGIN and END of a block from names and from the END of a CASE, by the word before them.
type blockCounter struct {
	previous string
	// words counts the tokens of the current statement.
	depth, words int
}

// pass takes in a token, and reports whether a block is open after it. rest has the tokens that follow.
func (b *blockCounter) pass(key string, rest lexer) bool {
	switch next := func() string { return rest.next().key }; {
	case key == "BEGIN" && (b.previous == ";" || b.depth == 0 && b.previous == ":" && b.words == 2 ||
		b.depth > 0 && !slices.Contains(beforeNames, b.previous) && !slices.Contains(afterNames, next())):
		b.depth++
	case key == "END" && b.depth > 0 && (b.previous == ";" || b.previous == "BEGIN") &&
		!slices.Contains([]string{"IF", "CASE", "WHILE", "LOOP", "REPEAT", "FOR"}, next()):
		b.depth--
	}
	b.previous, b.words = key, b.words+1
	if key == ";" {
		b.words = 0
	}
	return b.depth > 0
}

var (
	beforeNames = strings.Fields("SELECT , . ( = < > + - * / AS BY AND OR NOT WHERE ON FROM")
	afterNames  = strings.Fields(", . ) = < > + - * / ; AS FROM THEN")
)
