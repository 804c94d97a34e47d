package fugue

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/sql/parser"
	"github.com/iskra-data/iskra/sparkerr"
)

const syntaxError sparkerr.Condition = "PARSE_SYNTAX_ERROR"

// paramToken is {{name}}, a kind that SQL does not have.
const paramToken = parser.Unclosed + 1

type token struct {
	parser.Token
	// upper is a word or symbol in upper case. SQL's keywords are compared with it, and Fugue's with Text.
	upper string
	// value is that of a parameter, or of a string with its parameters filled in.
	value any
	// filled marks a string that had parameters.
	filled bool
}

func (t *token) end() int { return t.Offset + len(t.Text) }

// cursor walks the tokens of a script. A rule that fails panics with a failure, which compile recovers.
type cursor struct {
	script string
	params map[string]any
	tokens []token // the last is the End
	pos    int
	depth  int
}

type failure struct{ err error }

func (c *cursor) scan() {
	if !utf8.ValidString(c.script) {
		c.fail(plan.Origin{}, syntaxError, "The script is not valid UTF-8.")
	}
	for offset := len(c.script) - len(strings.TrimPrefix(c.script, "\ufeff")); ; {
		t := token{Token: parser.NextToken(c.script, offset)}
		o, rest := c.originOf(&t), c.script[t.Offset:]
		switch {
		case t.Text == "#":
			line, _, _ := strings.Cut(rest, "\n")
			offset = t.Offset + len(line)
			continue
		case t.Kind == parser.Unclosed:
			c.fail(o, syntaxError, "This quote or comment is never closed.")
		case strings.HasPrefix(rest, "{{"):
			var n int
			t.value, n = c.parameter(o, rest)
			t.Kind, t.Text = paramToken, rest[:n]
			if before, _ := utf8.DecodeLastRuneInString(c.script[:t.Offset]); isNameRune(before) ||
				strings.IndexFunc(rest[n:min(n+4, len(rest))], isNameRune) == 0 {
				c.refuse(o, "a parameter as part of a name; a parameter is a value")
			}
		case strings.HasPrefix(rest, "{%"), strings.HasPrefix(rest, "{#"):
			c.refuse(o, "Jinja's %s blocks", rest[:2])
		case t.Kind == parser.String:
			t.value, t.filled = c.fill(o, t.Value())
		case t.Kind == parser.Quoted && parameterPattern().MatchString(t.Text):
			c.refuse(o, "a parameter as part of a name; a parameter is a value")
		case t.Kind == parser.Word, t.Kind == parser.Symbol:
			t.upper = strings.ToUpper(t.Text)
		}
		c.tokens, offset = append(c.tokens, t), t.end()
		if t.Kind == parser.End {
			return
		}
	}
}

// peek returns the token i places ahead. Outside the script, that is the End.
func (c *cursor) peek(i int) *token {
	i += c.pos
	if i >= 0 && i < len(c.tokens) {
		return &c.tokens[i]
	}
	return &c.tokens[len(c.tokens)-1]
}

func (c *cursor) next() *token {
	c.pos++
	return c.peek(-1)
}

// is reports whether the token i places ahead is one of texts, as written.
func (c *cursor) is(i int, texts ...string) bool { return slices.Contains(texts, c.peek(i).Text) }

// isSQL is the same for SQL's keywords, whose case does not matter.
func (c *cursor) isSQL(i int, keys ...string) bool { return slices.Contains(keys, c.peek(i).upper) }

func (c *cursor) isName(i int) bool {
	return c.peek(i).Kind == parser.Word || c.peek(i).Kind == parser.Quoted
}

// accept passes the next token if it is one of texts.
func (c *cursor) accept(texts ...string) bool {
	if !c.is(0, texts...) {
		return false
	}
	c.pos++
	return true
}

// expect passes the next token, which must be one of texts, and returns it.
func (c *cursor) expect(texts ...string) string {
	if !c.is(0, texts...) {
		c.unexpected("'" + strings.Join(texts, "' or '") + "'")
	}
	return c.next().Text
}

func (c *cursor) name() string {
	if !c.isName(0) {
		c.unexpected("a name")
	}
	return c.next().Value()
}

func (c *cursor) originOf(t *token) plan.Origin { return plan.Origin{SQL: c.script, Offset: t.Offset} }

func (c *cursor) origin() plan.Origin { return c.originOf(c.peek(0)) }

func (c *cursor) check(o plan.Origin, err error) {
	if err != nil {
		panic(failure{blame(o, err)})
	}
}

func (c *cursor) fail(o plan.Origin, condition sparkerr.Condition, format string, args ...any) {
	c.check(o, sparkerr.New(condition, format, args...))
}

func (c *cursor) refuse(o plan.Origin, format string, args ...any) {
	c.check(o, sparkerr.Unsupported(format, args...))
}

func (c *cursor) unexpected(wanted string) {
	t, hint := c.peek(0), ""
	near := fmt.Sprintf("'%.40s'", t.Text)
	switch {
	case t.Kind == parser.End:
		near = "end of input"
	case t.Kind == paramToken:
		hint = " A parameter is a value, and cannot stand for a name or for other text."
	case t.Text != t.upper && isKeyword(t.upper):
		hint = " Fugue's keywords are in upper case."
	}
	c.fail(c.origin(), syntaxError, "Syntax error at or near %s: expected %s.%s", near, wanted, hint)
}

// nested applies a rule one level deeper. Every cycle of rules passes through it.
func nested[T any](c *cursor, rule func() T) T {
	c.depth++
	if c.depth > MaxDepth {
		c.fail(c.origin(), "FAILED_TO_PARSE_TOO_COMPLEX", "The script is nested more than %d levels deep.", MaxDepth)
	}
	result := rule()
	c.depth--
	return result
}

// list parses one or more items with commas between them.
func list[T any](c *cursor, item func() T) []T {
	items := []T{item()}
	for c.accept(",") {
		items = append(items, item())
	}
	return items
}

// Fugue's keywords, by where they stand.
var (
	frameKeywords  = strings.Fields("CREATE LOAD TRANSFORM PROCESS ZIP RENAME ALTER DROP FILL SAMPLE TAKE SAVE CONNECT")
	effectKeywords = strings.Fields("PRINT OUTPUT OUTTRANSFORM SUB")
	suffixKeywords = strings.Fields("PERSIST LAZY WEAK STRONG DETERMINISTIC CHECKPOINT BROADCAST YIELD")
	innerKeywords  = strings.Fields("USING PREPARTITION HASH RAND EVEN PRESORT ROWCOUNT TITLE TO OVERWRITE APPEND SINGLE " +
		"PARAMS SCHEMA COLUMNS FROM ROWS BY SELECT WITH")
)

// endsQuery reports whether a word is one that no SELECT goes on past.
func endsQuery(word string) bool {
	return slices.Contains(frameKeywords, word) || slices.Contains(effectKeywords, word) || slices.Contains(suffixKeywords, word)
}

func isKeyword(word string) bool { return endsQuery(word) || slices.Contains(innerKeywords, word) }
