package parser

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

const (
	syntaxError sparkerr.Condition = "PARSE_SYNTAX_ERROR"
	tooComplex  sparkerr.Condition = "FAILED_TO_PARSE_TOO_COMPLEX"
)

type parser struct {
	sql    string
	locate func(offset int) plan.Origin // may be nil
	tokens []token                      // the last is an endToken
	pos    int
	// lastWhen is the index of the last WHEN. Past it, CASE can only be a name.
	lastWhen int

	depth    int // of the rules in progress
	height   int // of the longest chain since the innermost one in progress began
	repeated int // tokens that the plan holds more than once
	markers  int // positional parameters so far

	named map[string]plan.Expr // the parameters, for IDENTIFIER
	// evaluate, if set, gives the text of any other argument of IDENTIFIER.
	evaluate func(plan.Expr) (string, error)
	inScript bool
	// sizes gathers those of the strings in a type.
	sizes []Size
	// timestamps has where each type ends that is written as TIMESTAMP.
	timestamps []int

	ctes []*visibleCTE // those in scope, from the outermost WITH RECURSIVE on

	outline *Outline // nil unless one is asked for
}

func newParser(node *plan.SQL, evaluate func(plan.Expr) (string, error)) *parser {
	sql := node.Text
	p := &parser{sql: sql, locate: node.Locate, named: node.Params.Named, evaluate: evaluate, inScript: node.InScript,
		tokens: make([]token, 0, min(len(sql)/4+1, 1024))}
	if !utf8.ValidString(sql) {
		panic(failure{sparkerr.New(syntaxError, "The SQL text is not valid UTF-8.")})
	}
	var open []int
	for l := (lexer{sql: sql}); ; {
		t := l.next()
		p.tokens = append(p.tokens, t)
		last := len(p.tokens) - 1
		switch {
		case t.kind == endToken:
			for _, i := range open {
				p.tokens[i].closer = last
			}
			return p
		case t.kind == unclosedToken && t.text[0] == '/':
			p.fail(p.originOf(&t), "UNCLOSED_BRACKETED_COMMENT", "This comment has no closing */.")
		case t.key == "WHEN":
			p.lastWhen = last
		case t.key == "(":
			open = append(open, last)
			if len(open) > MaxDepth {
				p.tooDeep(p.originOf(&t))
			}
		case t.key == ")" && len(open) > 0:
			opener := open[len(open)-1]
			p.tokens[opener].closer, open = last, open[:len(open)-1]
			if opener > 0 && p.tokens[opener-1].key == "IDENTIFIER" && !p.atScript() {
				p.inlineIdentifier(opener - 1)
			}
		}
	}
}

// inlineIdentifier replaces IDENTIFIER('a.b'), the tokens from start on, with `a`.`b`.
func (p *parser) inlineIdentifier(start int) {
	name, ok := p.joinedText(p.tokens[start+2:])
	if !ok && p.evaluate == nil {
		return
	} else if !ok {
		e, err := Expr(p.sql[p.tokens[start+1].end():p.tokens[len(p.tokens)-1].offset])
		if err == nil {
			name, err = p.evaluate(e)
		}
		p.check(p.originOf(&p.tokens[start]), err)
	}
	keyword, l := p.tokens[start], lexer{sql: name}
	p.tokens = p.tokens[:start]
	for {
		part, dot := l.next(), l.next()
		if part.kind != wordToken && part.kind != quotedToken || dot.kind != endToken && dot.key != "." {
			p.fail(p.originOf(&keyword), syntaxError, "IDENTIFIER takes a name, but got '%s'.", l.sql)
		}
		part.key, part.offset, dot.offset = "", keyword.offset, keyword.offset
		p.tokens = append(p.tokens, part)
		if dot.kind == endToken {
			return
		}
		p.tokens = append(p.tokens, dot)
	}
}

// joinedText returns the text of strings and named parameters, which may have || between them and end at a ).
func (p *parser) joinedText(tokens []token) (text string, ok bool) {
	var parts []string
	for {
		if tokens[0].key == ":" {
			value, ok := p.named[tokens[1].text].(*plan.Literal)
			if !ok || value.Type != types.String || value.Value == nil {
				return "", false
			}
			parts, tokens = append(parts, value.Value.(string)), tokens[2:]
		} else if tokens[0].kind == stringToken {
			parts, tokens = append(parts, unquote(tokens[0].text)), tokens[1:]
		} else {
			return "", false
		}
		if len(tokens) <= 1 {
			return strings.Join(parts, ""), len(tokens) == 1
		} else if tokens[0].key == "||" {
			tokens = tokens[1:]
		}
	}
}

// peek returns the token i places ahead.
func (p *parser) peek(i int) *token { return &p.tokens[min(p.pos+i, len(p.tokens)-1)] }

func (p *parser) next() *token {
	t := p.peek(0)
	p.pos++
	return t
}

// is reports whether the token i places ahead is one of keys.
func (p *parser) is(i int, keys ...string) bool { return slices.Contains(keys, p.peek(i).key) }

// at reports whether the next tokens are keys, in order.
func (p *parser) at(keys ...string) bool {
	for i, key := range keys {
		if p.peek(i).key != key {
			return false
		}
	}
	return true
}

// accept passes the next tokens if they are keys, in order.
func (p *parser) accept(keys ...string) bool {
	if !p.at(keys...) {
		return false
	}
	p.pos += len(keys)
	return true
}

// acceptAny passes the next token if it is one of keys, and returns its key, or else "".
func (p *parser) acceptAny(keys ...string) string {
	if !p.is(0, keys...) {
		return ""
	}
	return p.next().key
}

func (p *parser) expect(keys ...string) {
	for _, key := range keys {
		p.expectAny(key)
	}
}

func (p *parser) expectAny(keys ...string) string {
	if !p.is(0, keys...) {
		p.unexpected("'" + strings.Join(keys, "' or '") + "'")
	}
	return p.next().key
}

func (p *parser) originOf(t *token) plan.Origin {
	if p.locate != nil {
		return p.locate(t.offset)
	}
	return plan.Origin{SQL: p.sql, Offset: t.offset}
}

func (p *parser) origin() plan.Origin { return p.originOf(p.peek(0)) }

func node(o plan.Origin) plan.Node { return plan.Node{Origin: o} }

func unary(o plan.Origin, input plan.Relation) plan.Unary {
	return plan.Unary{Node: node(o), Input: input}
}

func (p *parser) check(o plan.Origin, err error) {
	if err != nil {
		panic(failure{o.Blame(err)})
	}
}

func (p *parser) fail(o plan.Origin, condition sparkerr.Condition, format string, args ...any) {
	p.check(o, sparkerr.New(condition, format, args...))
}

// refuse fails at the next token, on valid SQL that iskra lacks.
func (p *parser) refuse(format string, args ...any) {
	p.check(p.origin(), sparkerr.Unsupported(format, args...))
}

// unexpected fails at the next token. wanted, unless empty, says what could have come instead.
func (p *parser) unexpected(wanted string) {
	t := p.peek(0)
	near := fmt.Sprintf("'%.40s'", t.text)
	if t.kind == endToken {
		near = "end of input"
	}
	if t.kind == unclosedToken {
		near += ": the quote is never closed"
	} else if wanted != "" {
		near += ": expected " + wanted
	}
	token, _, _ := strings.Cut(near, ": ")
	panic(failure{p.origin().Blame(sparkerr.New(syntaxError, "Syntax error at or near %s.", near).With("error", token))})
}

func (p *parser) tooDeep(o plan.Origin) {
	p.fail(o, tooComplex, "The SQL is nested more than %d levels deep.", MaxDepth)
}

// nested applies a rule one level deeper. Every cycle of rules passes through it.
func nested[T any](p *parser, rule func() T) T {
	p.depth++
	if p.depth > MaxDepth {
		p.tooDeep(p.origin())
	}
	result := rule()
	p.depth--
	return result
}

// beginChain starts a loop that builds a left-deep tree. It calls link for each step, and passes the result to endChain.
func (p *parser) beginChain() (outer int) {
	outer, p.height = p.height, 0
	return outer
}

func (p *parser) link() {
	p.height++
	if p.height > MaxChain {
		p.fail(p.origin(), tooComplex, "The SQL chains more than %d operations.", MaxChain)
	}
}

func (p *parser) endChain(outer int) { p.height = max(p.height, outer) }

// size is the number of tokens so far, counting each as often as the plan holds it.
func (p *parser) size() int { return p.pos + p.repeated }

// repeat notes one more use of an operand of the given size. Nested repeats would grow exponentially.
func (p *parser) repeat(size int) {
	const maxRepeated = 1 << 21
	p.repeated += size
	if p.repeated > maxRepeated {
		p.fail(p.origin(), tooComplex, "CASE, LIKE or GROUPING SETS expands to more than %d tokens.", maxRepeated)
	}
}

// list parses one or more items with commas between them.
func list[T any](p *parser, item func() T) []T {
	items := []T{item()}
	for p.accept(",") {
		items = append(items, item())
	}
	return items
}

func inParens[T any](p *parser, rule func() T) T {
	p.expect("(")
	result := rule()
	p.expect(")")
	return result
}

func parenList[T any](p *parser, item func() T) []T {
	return inParens(p, func() []T { return list(p, item) })
}

func (p *parser) identifier() string {
	t := p.peek(0)
	switch {
	case t.kind == quotedToken:
		p.pos++
		return strings.ReplaceAll(t.text[1:len(t.text)-1], "``", "`")
	case t.kind != wordToken:
		p.unexpected("a name")
	case p.at("IDENTIFIER", "("):
		p.refuse("IDENTIFIER with anything but string literals, named parameters and ||")
	case !isASCII(t.text):
		p.needsQuotes(t.text)
	}
	return p.next().text
}

func (p *parser) needsQuotes(name string) {
	p.fail(p.origin(), "INVALID_IDENTIFIER", "The name %s must be in backticks: `%[1]s`.", name)
}

// name parses an identifier in a place where no minus can follow.
func (p *parser) name() string {
	if p.isName(0) && p.is(1, "-") && p.isName(2) {
		p.needsQuotes(p.peek(0).text + "-" + p.peek(2).text)
	}
	return p.identifier()
}

func (p *parser) qualifiedName() []string {
	parts := []string{p.name()}
	for p.accept(".") {
		parts = append(parts, p.name())
	}
	return parts
}
