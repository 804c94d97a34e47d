package parser

import "strings"

// Token is a token of SQL, for a language that has SQL inside it.
type Token struct {
	Kind   TokenKind
	Text   string
	Offset int
}

// TokenKind is the kind of a Token.
type TokenKind = tokenKind

// The kinds of Token. Unclosed is a quote or comment that runs to the end of the text.
const (
	End      = endToken
	Word     = wordToken
	Quoted   = quotedToken
	String   = stringToken
	Number   = numberToken
	Symbol   = symbolToken
	Unclosed = unclosedToken
)

// NextToken returns the first token at or after offset, passing over spaces and comments.
func NextToken(text string, offset int) Token {
	t := (&lexer{sql: text, offset: offset}).next()
	return Token{t.kind, t.text, t.offset}
}

// Value returns a string or a name without its quotes and escapes.
func (t Token) Value() string {
	switch t.Kind {
	case String:
		return unquote(t.Text)
	case Quoted:
		return strings.ReplaceAll(t.Text[1:len(t.Text)-1], "``", "`")
	default:
		return t.Text
	}
}
