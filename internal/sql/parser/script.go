package parser

// Piece is one statement of a script, without its semicolon or the comments round it.
type Piece struct {
	Text string
	// Offset is where Text starts in the script.
	Offset int
}

// Split cuts a script at each semicolon outside quotes and comments, and drops empty statements.
// The script is complete if a semicolon ends its last statement.
func Split(script string) (pieces []Piece, complete bool) {
	l := lexer{sql: script}
	for start, end := -1, 0; ; {
		t := l.next()
		if t.kind != endToken && t.key != ";" {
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
