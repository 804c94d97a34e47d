package parser

import (
	"strings"

	"github.com/iskra-data/iskra/internal/conf"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/types"
)

// Where spark.sql.timestampType makes TIMESTAMP mean TIMESTAMP_NTZ, the text is changed to say so. Then the
// views, functions and defaults that are kept as text mean the same in every session.

// SpellType returns the text of a type or a schema as it is meant under the settings.
func SpellType(text string, c *conf.Query) string {
	return spell(&plan.SQL{Text: text}, c, nil, (*parser).typeOrColumns)
}

// SpellExpr is SpellType for an expression.
func SpellExpr(text string, c *conf.Query) string {
	return spell(&plan.SQL{Text: text}, c, nil, (*parser).namedExpr)
}

// SpellStatement is SpellType for the text that [Evaluating] is given.
func SpellStatement(node *plan.SQL, c *conf.Query, evaluate func(plan.Expr) (string, error)) string {
	return spell(node, c, evaluate, (*parser).statement)
}

func spell[T any](node *plan.SQL, c *conf.Query, evaluate func(plan.Expr) (string, error), rule func(*parser) T) string {
	if c.Timestamp() == types.Timestamp {
		return node.Text
	}
	// A fault is reported when the text is parsed again.
	ends, _ := parseAt(node, evaluate, func(p *parser) []int { rule(p); return p.timestamps })
	var text strings.Builder
	done := 0
	for _, end := range ends {
		if end > done {
			text.WriteString(node.Text[done:end] + "_NTZ")
			done = end
		}
	}
	return text.String() + node.Text[done:]
}

// noteTimestamp remembers a token that names a type, if it is the word TIMESTAMP.
func (p *parser) noteTimestamp(t *token) {
	if end := t.offset + len(t.text); t.key == "TIMESTAMP" && end <= len(p.sql) && p.sql[t.offset:end] == t.text {
		p.timestamps = append(p.timestamps, end)
	}
}

func (p *parser) typeOrColumns() types.Type {
	if p.atColumnList() {
		return p.fields()
	}
	return p.dataType()
}
