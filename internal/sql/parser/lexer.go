package parser

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

type tokenKind uint8

const (
	endToken tokenKind = iota
	wordToken
	quotedToken // an identifier in backticks
	stringToken
	numberToken
	symbolToken
	unclosedToken // a quote or comment that runs to the end of the text
)

type token struct {
	kind tokenKind
	// text is the token as written, and key is what keywords and symbols are compared with.
	text, key string
	offset    int
	// closer is, for an opening parenthesis, the index of the token that closes it, or of the last token.
	closer int
}

func (t *token) end() int { return t.offset + len(t.text) }

// lexer never fails: a character with no meaning is a symbol that no rule accepts.
type lexer struct {
	sql    string
	offset int
	inHint bool
}

// >> and >>> are missing because they also close nested types; binaryOperator joins their parts.
var longSymbols = []string{"<=>", "<=", "<>", "<<", ">=", "==", "=>", "!=", "!>", "!<", "||", "|>", "->", "::"}

func (l *lexer) next() token {
	kind, n := endToken, 0
	if !l.skipBlanks() {
		kind, n = unclosedToken, len(l.sql)-l.offset
	} else if l.offset < len(l.sql) {
		kind, n = l.measure(l.sql[l.offset:])
	}
	t := token{kind: kind, text: l.sql[l.offset : l.offset+n], offset: l.offset}
	if kind == symbolToken || kind == wordToken && isASCII(t.text) {
		t.key = strings.ToUpper(t.text)
	}
	l.offset += n
	return t
}

// skipBlanks passes spaces and comments. It reports false at a comment that never closes.
func (l *lexer) skipBlanks() bool {
	for {
		rest := strings.TrimLeftFunc(l.sql[l.offset:], unicode.IsSpace)
		l.offset = len(l.sql) - len(rest)
		switch {
		case strings.HasPrefix(rest, "--"):
			l.offset += lineCommentLength(rest)
		case opensComment(rest):
			n := blockCommentLength(rest)
			if n == 0 {
				return false
			}
			l.offset += n
		default:
			return true
		}
	}
}

func lineCommentLength(s string) int {
	for i := range len(s) {
		if s[i] == '\r' || s[i] == '\n' && s[i-1] != '\\' {
			return i
		}
	}
	return len(s)
}

func opensComment(s string) bool { return strings.HasPrefix(s, "/*") && !strings.HasPrefix(s, "/*+") }

func blockCommentLength(s string) int {
	for i, depth := 0, 0; i < len(s); i++ {
		if opensComment(s[i:]) {
			i, depth = i+1, depth+1
		} else if strings.HasPrefix(s[i:], "*/") {
			i, depth = i+1, depth-1
			if depth == 0 {
				return i + 1
			}
		}
	}
	return 0
}

func (l *lexer) measure(s string) (tokenKind, int) {
	switch c := s[0]; {
	case c == '\'' || c == '"':
		return measureQuoted(s, stringToken)
	case c == '`':
		return measureQuoted(s, quotedToken)
	case c|0x20 == 'r' && len(s) > 1 && (s[1] == '\'' || s[1] == '"'):
		if n := strings.IndexByte(s[2:], s[1]); n >= 0 {
			return stringToken, n + 3
		}
		return unclosedToken, len(s)
	case strings.HasPrefix(s, "/*+"):
		l.inHint = true
		return symbolToken, 3
	case l.inHint && strings.HasPrefix(s, "*/"):
		l.inHint = false
		return symbolToken, 2
	}
	// An identifier may start with digits, so the longer reading wins: 1d is a number and 1day a word.
	word := wordLength(s)
	if n := numberLength(s); n > 0 && n >= word {
		return numberToken, n
	} else if word > 0 {
		return wordToken, word
	}
	for _, symbol := range longSymbols {
		if symbol[0] == s[0] && strings.HasPrefix(s, symbol) {
			return symbolToken, len(symbol)
		}
	}
	_, n := utf8.DecodeRuneInString(s)
	return symbolToken, n
}

func measureQuoted(s string, kind tokenKind) (tokenKind, int) {
	for i := 1; i < len(s); i++ {
		switch {
		case s[i] == '\\' && kind == stringToken, s[i] == s[0] && i+1 < len(s) && s[i+1] == s[0]:
			i++
		case s[i] == s[0]:
			return kind, i + 1
		}
	}
	return unclosedToken, len(s)
}

func wordLength(s string) int {
	for i, r := range s {
		if r != '_' && (r < '0' || r > '9') && !unicode.IsLetter(r) {
			return i
		}
	}
	return len(s)
}

func skipDigits(s string, i int) int {
	for i < len(s) && s[i]-'0' <= 9 {
		i++
	}
	return i
}

func numberLength(s string) int {
	whole := skipDigits(s, 0)
	n, pointed := whole, strings.HasPrefix(s[whole:], ".")
	if pointed {
		n = skipDigits(s, n+1)
	}
	if whole == 0 && n <= 1 {
		return 0
	}
	if n+1 < len(s) && s[n]|0x20 == 'e' {
		digits := n + 1
		if s[digits] == '+' || s[digits] == '-' {
			digits++
		}
		if end := skipDigits(s, digits); end > digits {
			n = end
		}
	}
	suffix := s[n : n+wordLength(s[n:])]
	switch strings.ToUpper(suffix) {
	case "", "D", "F", "BD":
		return n + len(suffix)
	case "Y", "S", "L":
		if n == whole {
			return n + 1
		}
	}
	return whole
}

func isASCII(s string) bool {
	return !strings.ContainsFunc(s, func(r rune) bool { return r >= utf8.RuneSelf })
}
