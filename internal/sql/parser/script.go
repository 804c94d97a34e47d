package parser

import (
	"regexp"
	"slices"
	"strings"

	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/sparkerr"
)

// scriptParser finds the structure of BEGIN … END. The statements and conditions in it are parsed when they run.
type scriptParser struct {
	*parser
	// open has the blocks and loops round the current step.
	open []*plan.Step
	// conditions has those that have been declared. As in Spark, no error is one of them, whatever its SQLSTATE.
	conditions map[string]bool
}

func (p *parser) atScript() bool {
	return p.at("BEGIN") || p.isName(0) && p.is(1, ":") && p.is(2, "BEGIN")
}

func (p *parser) script(o plan.Origin) plan.Statement {
	return &plan.Script{Origin: o, Body: (&scriptParser{parser: p, conditions: map[string]bool{}}).step()}
}

// until passes the text before one of some keywords. Those in parentheses, or in a CASE expression, do not count.
func (p *scriptParser) until(keys ...string) plan.Source {
	source, start := plan.Source{Origin: p.origin()}, p.pos
	for cases := 0; !p.atEnd(0) && (cases > 0 || !p.is(0, keys...)); {
		switch {
		case p.at("("):
			p.pos += p.afterParens(0) - 1
		case p.at("CASE"):
			cases++
		case p.at("END") && cases > 0:
			cases--
		}
		p.pos++
	}
	if p.pos == start {
		p.unexpected("")
	}
	from := p.tokens[start].offset
	source.Text = p.sql[from:p.since(from).End]
	return source
}

// steps parses statements up to one of some keywords.
func (p *scriptParser) steps(keys ...string) (steps []*plan.Step) {
	for !p.is(0, keys...) || steps == nil {
		steps = append(steps, nested(p.parser, p.step))
		p.expect(";")
	}
	return steps
}

var stepKinds = map[string]plan.StepKind{"BEGIN": plan.Block, "IF": plan.If, "CASE": plan.Case, "WHILE": plan.While, "REPEAT": plan.Repeat,
	"LOOP": plan.Loop, "FOR": plan.For, "LEAVE": plan.Leave, "ITERATE": plan.Iterate}

func (p *scriptParser) step() *plan.Step {
	s := &plan.Step{Origin: p.origin()}
	if p.isName(0) && p.is(1, ":") {
		s.Label = strings.ToLower(p.identifier())
		p.pos++
		if p.labelled(s.Label) != nil {
			p.fail(s.Origin, "LABEL_OR_FOR_VARIABLE_ALREADY_EXISTS", "The label `%s` is in use.", s.Label)
		}
	}
	word := p.peek(0).key
	s.Kind = stepKinds[word]
	if s.Kind == plan.Plain {
		start := p.pos
		s.Text = p.until()
		p.checkStep(start, s.Text)
		return s
	}
	p.pos++
	p.open = append(p.open, s)
	defer func() { p.open = p.open[:len(p.open)-1] }()
	var b plan.Branch
	switch s.Kind {
	case plan.Plain, plan.Leave, plan.Iterate:
		p.jump(s, word)
		return s
	case plan.If, plan.Case:
		p.arms(s)
		p.expect("END", word)
		return s
	case plan.Block:
		b.Steps = p.block(s)
	case plan.While:
		b.Condition = p.until("DO")
		p.expect("DO")
		b.Steps = p.steps("END")
	case plan.Repeat:
		b.Steps = p.steps("UNTIL")
		p.expect("UNTIL")
		b.Condition = p.until("END")
	case plan.Loop:
		b.Steps = p.steps("END")
	case plan.For:
		if p.is(1, "AS") && !p.isQuery(0) {
			s.Variable = strings.ToLower(p.identifier())
			p.pos++
		}
		s.Text = p.until("DO")
		p.expect("DO")
		b.Steps = p.steps("END")
	}
	s.Branches = []plan.Branch{b}
	p.end(s, word)
	return s
}

// checkStep finds a mistake before any step has run, unless the names are not yet known.
func (p *scriptParser) checkStep(start int, text plan.Source) {
	if !slices.ContainsFunc(p.tokens[start:p.pos], func(t token) bool { return t.key == "IDENTIFIER" }) {
		_, err := SQL(&plan.SQL{Text: text.Text, InScript: true, Locate: text.Locate(0)})
		p.check(text.Origin, err)
	}
}

func (p *scriptParser) end(s *plan.Step, word string) {
	p.expect("END")
	if s.Kind != plan.Block {
		p.expect(word)
	}
	if p.atEnd(0) {
		return
	} else if o, label := p.origin(), p.identifier(); s.Label == "" {
		p.fail(o, "END_LABEL_WITHOUT_BEGIN_LABEL", "The label `%s` has no start.", label)
	} else if !strings.EqualFold(label, s.Label) {
		p.fail(o, "LABELS_MISMATCH", "The label `%s` ends as `%s`.", s.Label, label)
	}
}

func (p *scriptParser) labelled(label string) *plan.Step {
	if i := slices.IndexFunc(p.open, func(s *plan.Step) bool { return s.Label == label }); i >= 0 {
		return p.open[i]
	}
	return nil
}

func (p *scriptParser) jump(s *plan.Step, word string) {
	label := strings.ToLower(p.identifier())
	if target := p.labelled(label); target == nil {
		p.fail(s.Origin, "INVALID_LABEL_USAGE.DOES_NOT_EXIST",
			"%s names `%s`, which is not the label of a statement round it.", word, label)
	} else if s.Kind == plan.Iterate && target.Kind == plan.Block {
		p.fail(s.Origin, "INVALID_LABEL_USAGE.ITERATE_IN_COMPOUND", "ITERATE names `%s`, which is not a loop.", label)
	}
	s.Label = label
}

func (p *scriptParser) arms(s *plan.Step) {
	next := "ELSEIF"
	if s.Kind == plan.Case {
		next = "WHEN"
		if !p.at(next) {
			s.Text = p.until(next)
		}
		p.expect(next)
	}
	for more := true; more; more = p.accept(next) {
		condition := p.until("THEN")
		p.expect("THEN")
		s.Branches = append(s.Branches, plan.Branch{Condition: condition, Steps: p.steps(next, "ELSE", "END")})
	}
	if p.accept("ELSE") {
		s.Branches = append(s.Branches, plan.Branch{Steps: p.steps("END")})
	}
}

func (p *scriptParser) block(s *plan.Step) (steps []*plan.Step) {
	if p.at("ATOMIC") {
		p.refuse("BEGIN ATOMIC")
	}
	p.accept("NOT", "ATOMIC")
	for declaring := true; !p.at("END"); p.expect(";") {
		declares := p.at("DECLARE")
		switch o := p.origin(); {
		case declares && !declaring:
			p.fail(o, "INVALID_VARIABLE_DECLARATION.ONLY_AT_BEGINNING", "Declarations come first in their block.")
		case declares && p.is(2, "CONDITION"):
			p.pos++
			p.conditions[strings.ToUpper(p.identifier())] = true
			p.pos++
			if p.accept("FOR") {
				p.sqlState()
			}
		case p.at("DECLARE", "CONTINUE", "HANDLER"):
			p.fail(o, "UNSUPPORTED_FEATURE.CONTINUE_EXCEPTION_HANDLER", "A handler must be an EXIT one.")
		case p.accept("DECLARE", "EXIT", "HANDLER", "FOR"):
			s.Handlers = append(s.Handlers, plan.Handler{For: list(p.parser, p.handled), Body: nested(p.parser, p.step)})
		default:
			steps = append(steps, nested(p.parser, p.step))
		}
		declaring = declares
	}
	return steps
}

var sqlStateText = regexp.MustCompile(`^[A-Z0-9]{5}$`)

func (p *scriptParser) sqlState() string {
	p.expect("SQLSTATE")
	p.accept("VALUE")
	o, state := p.origin(), strings.ToUpper(p.text())
	if !sqlStateText.MatchString(state) || slices.Contains([]string{"00", "01", "XX"}, state[:2]) {
		p.fail(o, "INVALID_SQLSTATE", "%q is not the SQLSTATE of an error.", state)
	}
	return state
}

func (p *scriptParser) handled() string {
	if p.at("SQLSTATE") {
		return p.sqlState()
	} else if p.accept("NOT", "FOUND") {
		return "NOT FOUND"
	}
	o, name := p.origin(), strings.ToUpper(strings.Join(p.qualifiedName(), "."))
	if !p.conditions[name] && name != "SQLEXCEPTION" && (&sparkerr.Error{Condition: sparkerr.Condition(name)}).SQLState() == "" {
		p.fail(o, "INVALID_HANDLER_DECLARATION.CONDITION_NOT_FOUND", "There is no condition %s.", name)
	}
	return name
}
