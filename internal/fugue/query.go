package fugue

import (
	"errors"
	"fmt"
	"slices"
	"sort"
	"strings"

	"github.com/iskra-data/iskra/internal/opaque"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/sql/parser"
	"github.com/iskra-data/iskra/internal/sql/repeatable"
	"github.com/iskra-data/iskra/sparkerr"
)

// query copies a SELECT from the script, token by token. It does not parse the SQL: it only finds where
// it ends, adds the FROM clauses that were left out, and takes out parameters and nested statements.
type query struct {
	*compiler
	step *step
	sql  strings.Builder
	// pieces maps offsets in sql to those in the script, in order.
	pieces []piece
	frames map[string]*step
	values map[string]plan.Expr
	// levels has an entry for the query, and for each parenthesis that is open.
	levels []level
}

type piece struct{ inSQL, inScript int }

type level struct {
	selects   bool // a SELECT has begun
	needsFrom bool // and has yet to reach its FROM clause
	inFrom    bool
	inValues  bool // among the rows of an inline table, which are not tables
	inOrder   bool // among the keys of ORDER BY or SORT BY
	inWith    bool // this or a level around it began with WITH, which turns the implicit FROM off
	ctes      bool // the body of its WITH is still to come
	named     []string
}

// query parses a statement that gives a frame.
func (c *compiler) query() *step {
	start, o := c.pos, c.origin()
	if c.is(0, "SUB") {
		c.refuse(o, "SUB modules")
	} else if !c.atBody(0) && !c.is(0, "(") {
		c.unexpected("a statement")
	}
	q := &query{compiler: c, step: &step{origin: o}, frames: map[string]*step{}, values: map[string]plan.Expr{}, levels: []level{{}}}
	if c.is(0, frameKeywords...) {
		s := c.frame()
		if !c.atSetOperator(0) {
			return s
		}
		q.writeFrame("(SELECT * FROM %s)", o, s)
	}
	for c.pos == start || !q.atEnd() {
		q.copyToken(c.pos == start)
	}
	q.addFrom()
	q.step.tokens = c.tokens[start:c.pos]
	return q.finish()
}

func (q *query) level() *level { return &q.levels[len(q.levels)-1] }

// awaitingOperand holds the keywords of SQL after which a name or an expression must follow.
var awaitingOperand = strings.Fields("SELECT DISTINCT FROM WHERE AND OR NOT ON BY HAVING CASE WHEN THEN ELSE AS JOIN IN IS LIKE ILIKE " +
	"RLIKE REGEXP BETWEEN DIV LIMIT OFFSET UNION EXCEPT INTERSECT MINUS WITH RECURSIVE OVER USING LATERAL EXISTS VALUES")

// alsoNames holds those that people name columns by.
var alsoNames = strings.Fields("LIMIT OFFSET VALUES DIV LIKE OVER EXISTS MINUS REGEXP RECURSIVE")

// afterOperand reports whether the query could end before the next token.
func (c *cursor) afterOperand() bool {
	switch t := c.peek(-1); {
	case t.Text == "*":
		return c.isSQL(-2, "SELECT", "DISTINCT", "ALL", ",", ".", "/")
	case t.Kind == parser.Symbol:
		// A > may close a type, as in a::array<date>.
		return c.is(-1, ")", "]", "}", "?") ||
			t.Text == ">" &&
				(c.isSQL(0, "SELECT", "WHERE", "GROUP", "ORDER") || c.is(0, "PRINT") || endsQuery(c.peek(0).Text) && c.startsLine())
	case c.isSQL(-1, alsoNames...) && !c.is(0, "(") &&
		c.isSQL(-2, "SELECT", "DISTINCT", "BY", ",", "+", "-", "/", "=", "<", ">", "<=", ">="):
		return true
	case c.isSQL(-2, ".", "AS") && t.upper != "SELECT":
		return true
	case t.upper == "ALL":
		return c.isSQL(-2, "BY", "LIMIT")
	}
	return !c.isSQL(-1, awaitingOperand...)
}

func (c *cursor) startsLine() bool {
	return strings.Contains(c.script[c.peek(-1).end():c.peek(0).Offset], "\n")
}

func (c *cursor) atSetOperator(i int) bool {
	return c.isSQL(i, "UNION", "INTERSECT", "EXCEPT", "MINUS")
}

func (q *query) atEnd() bool {
	t, l := q.peek(0), q.level()
	switch top := len(q.levels) == 1; {
	case t.Kind == parser.End || t.Text == ";" || top && t.Text == ")":
		return true
	case !q.afterOperand() || l.ctes:
		return false
	case !top:
		if l.selects && endsQuery(t.Text) {
			q.refuse(q.origin(), "%s inside a subquery; assign the subquery to a name, or write AS before an alias", t.Text)
		}
		return false
	case t.upper == "WITH":
		return !q.isSQL(1, "ROLLUP", "CUBE")
	case t.Text == "(":
		return q.startsLine() && (q.isSQL(1, "SELECT", "WITH") || q.atNestedFrame(1))
	case t.upper == "SELECT" || endsQuery(t.Text) || q.atAssignment(0):
		return true
	case endsQuery(t.upper) && q.startsLine():
		// It would pass for an alias, and the statement would be lost without a word.
		q.unexpected("AS before an alias")
	}
	return false
}

// atNestedFrame tells a statement from a column with a name such as ZIP, and from SQL's function TRANSFORM.
func (c *cursor) atNestedFrame(i int) bool {
	if c.is(i, "TRANSFORM") && c.is(i+1, "(") {
		return c.is(c.closing(i+1)+1, "USING", "PREPARTITION", "HASH", "EVEN", "RAND")
	}
	return c.is(i, frameKeywords...) && (c.peek(i+1).Kind != parser.Symbol || c.is(i+1, "[", "(")) &&
		(c.is(i, "SAVE") || !c.isSQL(i+1, "AS", "AND", "OR", "IS", "IN", "NOT", "LIKE", "BETWEEN", "ASC", "DESC"))
}

// closing returns how many places ahead the parenthesis that is i ahead closes, or the script ends.
func (c *cursor) closing(i int) int {
	for depth := 0; c.peek(i).Kind != parser.End; i++ {
		if c.is(i, "(") {
			depth++
		} else if c.is(i, ")") {
			depth--
			if depth == 0 {
				break
			}
		}
	}
	return i
}

// atClause reports whether the next token ends a select list or a FROM clause.
func (q *query) atClause() bool {
	if q.is(-1, "*") && q.isSQL(0, "EXCEPT") && q.is(1, "(") && !q.atBody(2) {
		return false
	}
	return q.is(0, ")", "|>") || q.afterOperand() && (q.atSetOperator(0) || q.isSQL(0, "WHERE", "HAVING") ||
		q.isSQL(0, "LIMIT", "OFFSET") && !q.isSQL(1, ",", "FROM") ||
		q.isSQL(0, "GROUP", "ORDER", "SORT", "CLUSTER", "DISTRIBUTE") && q.isSQL(1, "BY") ||
		q.isSQL(0, "WINDOW") && q.isSQL(2, "AS") || q.isSQL(0, "LATERAL") && q.isSQL(1, "VIEW"))
}

// atTable reports whether the next token is where a table's name would be.
func (q *query) atTable() bool {
	return q.level().inFrom && !q.level().inValues && q.isSQL(-1, "FROM", "JOIN", ",", "(") || q.isSQL(-1, "TABLE") && !q.is(-2, ".")
}

// atAlias reports whether a word comes next that is no part of the operand before it.
func (q *query) atAlias() bool {
	return q.isName(0) && q.afterOperand() && !q.isSQL(0, wordOperators...)
}

var wordOperators = strings.Fields("AND OR NOT IS IN BETWEEN LIKE ILIKE RLIKE REGEXP DIV")

// atLoneParameter reports whether a parameter is the whole of the next item in a list.
func (c *cursor) atLoneParameter() bool {
	return c.peek(0).Kind == paramToken && c.isSQL(-1, "BY", ",") &&
		(c.is(1, ",", ")", ";") || c.peek(1).Kind != parser.Symbol && !c.isSQL(1, wordOperators...))
}

func (q *query) copyToken(first bool) {
	if !first && q.atClause() {
		q.addFrom()
		q.level().inFrom, q.level().inOrder = false, false
	}
	t, o, l := q.peek(0), q.origin(), q.level()
	l.inValues = t.upper == "VALUES" && q.atTable() || l.inValues && !q.atAlias()
	l.inOrder = l.inOrder || q.isSQL(-1, "BY") && q.isSQL(-2, "ORDER", "SORT")
	if l.inOrder && q.atLoneParameter() {
		q.refuse(o, "a parameter as a sort key; a parameter is a value, and cannot name a column")
	}
	afterSetOperator := q.atSetOperator(-1) || q.atSetOperator(-2) && q.isSQL(-1, "ALL", "DISTINCT")
	switch {
	case !first && (q.is(-1, "(") || afterSetOperator) && q.atNestedFrame(0):
		q.nestedFrame(o)
		return
	case q.isText(0) && q.atTable():
		if t.Kind == paramToken {
			q.unexpected("a frame, or a path in quotes")
		}
		s := q.read(o, &plan.Read{Paths: []string{q.text()}, Detect: true}, nil)
		s.tokens = q.tokens[q.pos-1 : q.pos]
		q.writeFrame("%s", o, s)
		return
	case q.isSQL(0, "DATE", "TIMESTAMP", "TIMESTAMP_NTZ", "TIMESTAMP_LTZ") && (q.peek(1).filled || q.peek(1).Kind == paramToken):
		q.next()
		q.write(o, fmt.Sprintf("CAST(%s AS %s)", q.marker(), t.upper))
		return
	case t.upper == "IDENTIFIER" && q.is(1, "(") && (q.atTable() || q.peek(2).filled || q.peek(2).Kind == paramToken):
		q.refuse(o, "IDENTIFIER of a frame or a parameter in FugueSQL")
	case t.upper == "INTERVAL" && (q.peek(1).filled || q.peek(1).Kind == paramToken):
		q.refuse(o, "a parameter inside an INTERVAL literal; multiply instead, as in {{n}} * INTERVAL 1 DAY")
	case t.filled || t.Kind == paramToken:
		q.write(o, q.marker())
		return
	case q.isName(0) && q.atTable() && (!q.is(1, "(") || q.atBody(2)) && !q.isSQL(0, "SELECT", "WITH", "VALUES", "LATERAL"):
		q.table()
	case q.is(-1, "."):
	case q.isName(0) && l.ctes && q.isSQL(-1, "WITH", "RECURSIVE", ","):
		l.named = append(l.named, strings.ToLower(t.Value()))
	case t.upper == "WITH" && (first || q.is(-1, "(")):
		l.inWith, l.ctes, l.inFrom = true, true, false
	case t.upper == "SELECT" && (first || !q.isSQL(-1, "AS")):
		l.needsFrom = !l.inWith && (first || !q.is(-1, "|>") && !l.inFrom || q.is(-1, "("))
		l.selects, l.ctes, l.inFrom = true, false, false
	case t.upper == "FROM" && (l.selects && !q.isSQL(-1, "DISTINCT", "AS") || q.is(-1, "(") && !q.isSQL(-2, "TRIM")):
		l.needsFrom, l.inFrom = false, true
	case t.upper == "JOIN":
		l.inFrom = true
	case t.Text == "(":
		if l.ctes && q.is(-1, ")") {
			l.ctes = false
		}
		q.levels = append(q.levels, level{inWith: l.inWith, inFrom: !first && q.atTable()})
		if len(q.levels) > parser.MaxDepth {
			q.fail(o, "FAILED_TO_PARSE_TOO_COMPLEX", "The SQL is nested more than %d levels deep.", parser.MaxDepth)
		}
	case t.Text == ")":
		q.levels = q.levels[:len(q.levels)-1]
	}
	if !first && q.peek(-1).end() == t.Offset {
		// Some pairs of tokens, such as >> and x'00', mean something else with a space between them.
		q.pieces = append(q.pieces, piece{q.sql.Len(), t.Offset})
		q.sql.WriteString(t.Text)
	} else {
		q.write(o, t.Text)
	}
	q.next()
}

func (q *query) nestedFrame(o plan.Origin) {
	enclosed := q.is(-1, "(")
	q.writeFrame("(SELECT * FROM %s)", o, nested(&q.cursor, func() *step {
		s := q.frame()
		if enclosed {
			s = q.suffixed(s, "")
		}
		return s
	}))
}

// table binds the next name, if it is a frame's.
func (q *query) table() {
	name := strings.ToLower(q.peek(0).Value())
	v, ok := q.variables[name]
	if ok && !q.is(1, ".") {
		q.frames[v.name], q.step.inputs = v.step, append(q.step.inputs, q.plain(q.origin(), v.step))
	} else if !slices.ContainsFunc(q.levels, func(l level) bool { return slices.Contains(l.named, name) }) {
		// It is one of the session's views, which can hold anything.
		q.step.varies, q.step.opaque = true, true
	}
}

// addFrom ends a select list. One with no FROM reads the last frame, if there is one.
func (q *query) addFrom() {
	if l := q.level(); l.needsFrom && q.last != nil && q.afterOperand() {
		q.writeFrame("FROM %s", q.origin(), q.last)
	}
	q.level().needsFrom = false
}

func (q *query) write(o plan.Origin, text string) {
	if q.sql.Len() > 0 {
		q.sql.WriteByte(' ')
	}
	q.pieces = append(q.pieces, piece{q.sql.Len(), o.Offset})
	q.sql.WriteString(text)
}

// writeFrame binds a frame that has no name.
func (q *query) writeFrame(format string, o plan.Origin, s *step) {
	name := fmt.Sprintf("__frame%d", len(q.step.inputs))
	if _, taken := q.variables[name]; taken {
		q.refuse(o, "a frame named %s", name)
	}
	q.frames[name], q.step.inputs = s, append(q.step.inputs, s)
	q.write(o, fmt.Sprintf(format, name))
}

// marker passes a parameter, or a string that had some, and returns the marker that stands for its value.
func (q *query) marker() string {
	name, value := fmt.Sprintf("__value%d", len(q.values)), opaque.Literal(q.origin(), q.peek(0).value)
	if invalid, ok := value.(*plan.Invalid); ok {
		q.check(q.origin(), invalid.Err)
	}
	q.step.varies = q.step.varies || !repeatable.Is(value)
	q.values[name] = value
	q.next()
	return ":" + name
}

func (q *query) finish() *step {
	script, pieces, frames := q.script, append(q.pieces, piece{q.sql.Len(), q.peek(0).Offset}), q.frames
	node := &plan.SQL{Node: plan.NewNode(q.step.origin), Text: q.sql.String(), Params: plan.Params{Named: q.values},
		Frames: map[string]plan.Relation{},
		Locate: func(offset int) plan.Origin {
			i := sort.Search(len(pieces), func(i int) bool { return pieces[i].inSQL > offset })
			return plan.Origin{SQL: script, Offset: pieces[max(0, i-1)].inScript}
		}}
	// What iskra's own parser lacks is left for the engine to judge.
	statement, err := parser.SQL(node)
	if !errors.Is(err, sparkerr.NotSupported) {
		q.check(q.step.origin, err)
		if _, ok := statement.(plan.Relation); !ok {
			q.refuse(q.step.origin, "SQL commands in FugueSQL")
		}
	}
	q.step.varies = q.step.varies || err != nil || !repeatable.Is(statement)
	q.step.build = func(r *run) (plan.Relation, error) {
		if node.Text != script {
			r.selects[node.Text] = node
		}
		for name, s := range frames {
			node.Frames[name] = s.rel
		}
		return node, nil
	}
	return q.add(q.step)
}
