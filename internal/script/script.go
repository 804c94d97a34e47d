package script

import (
	"errors"
	"slices"
	"strings"

	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/plan/build"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// maxNesting bounds EXECUTE IMMEDIATE within itself.
const maxNesting = 100

func (r Statement) executeImmediate(c *plan.ExecuteImmediate) (plan.Relation, error) {
	values, err := r.values(append([]plan.Expr{c.Text}, c.Using...)...)
	if err != nil {
		return nil, err
	} else if values[0].Type != types.String && values[0].Type != types.Void {
		return nil, sparkerr.New("INVALID_EXPR_TYPE_FOR_QUERY_EXECUTE_IMMEDIATE", "The statement must be a string.")
	} else if values[0].Value == nil {
		return nil, sparkerr.New("NULL_QUERY_STRING_EXECUTE_IMMEDIATE", "The statement is null.")
	}
	sql := &plan.SQL{Node: plan.NewNode(plan.Origin{}), Text: values[0].Value.(string), Params: plan.Params{Named: map[string]plan.Expr{}}}
	if r.SQL != nil {
		sql.Nesting = r.SQL.Nesting + 1
		if sql.Nesting > maxNesting {
			return nil, sparkerr.New("FAILED_TO_PARSE_TOO_COMPLEX", "EXECUTE IMMEDIATE is more than %d levels deep.", maxNesting)
		}
	}
	for i, arg := range c.Using {
		var name string
		if alias, ok := arg.(*plan.Alias); ok {
			name = alias.Names[0]
		} else if attr, ok := arg.(*plan.Attr); ok {
			name = attr.Parts[len(attr.Parts)-1]
		}
		if name != "" && sql.Params.Named[name] != nil {
			return nil, sparkerr.New("EXEC_IMMEDIATE_DUPLICATE_ARGUMENT_ALIASES", "USING has the name `%s` twice.", name)
		}
		sql.Params.Named[name], sql.Params.Positional = values[i+1], append(sql.Params.Positional, values[i+1])
	}
	// The text does not see a script's local variables.
	session := r.Scope
	for session.outer != nil {
		session = session.outer
	}
	result, err := r.Execute(session, sql)
	if err != nil || c.Into == nil {
		return result, err
	} else if _, isReport := result.(*plan.Local); isReport {
		return nil, sparkerr.New("INVALID_STATEMENT_FOR_EXECUTE_INTO", "INTO needs a query, and the statement is a command.")
	}
	return nil, r.set(&plan.SetVariables{Names: c.Into, Query: result})
}

// runner is one run of a script.
type runner struct {
	Engine
	script *plan.SQL
	// result is that of the last statement that had columns.
	result plan.Relation
}

// jump is how LEAVE and ITERATE get out to their label.
type jump struct{ *plan.Step }

func (jump) Error() string { return "a jump has missed its label" }

func (r Statement) script(c *plan.Script) (plan.Relation, error) {
	if r.SQL.Nesting > 0 {
		return nil, sparkerr.New("SQL_SCRIPT_IN_EXECUTE_IMMEDIATE", "EXECUTE IMMEDIATE cannot run a script.")
	} else if r.SQL.Params.Positional != nil {
		return nil, sparkerr.New("UNSUPPORTED_FEATURE.SQL_SCRIPTING_WITH_POSITIONAL_PARAMETERS", "A script's parameters must have names.")
	}
	run := &runner{Engine: r.Engine, script: r.SQL}
	err := run.step(r.Scope, c.Body)
	return run.result, err
}

// sql returns a part of the script as a statement, after a prefix. Its errors point into the script.
func (r *runner) sql(prefix string, s plan.Source) *plan.SQL {
	return &plan.SQL{Node: plan.NewNode(s.Origin), Text: prefix + s.Text, Params: r.script.Params, Frames: r.script.Frames, InScript: true,
		Locate: s.Locate(len(prefix))}
}

func (r *runner) steps(scope *Scope, steps []*plan.Step) error {
	for _, s := range steps {
		if err := r.step(scope, s); err != nil {
			return err
		}
	}
	return nil
}

func (r *runner) step(scope *Scope, s *plan.Step) (err error) {
	switch s.Kind {
	case plan.Plain:
		return r.plain(scope, s.Text)
	case plan.Leave, plan.Iterate:
		return jump{s}
	case plan.If, plan.Case:
		return r.choose(scope, s)
	case plan.Block:
		err = r.block(&Scope{outer: scope, label: s.Label}, s)
	case plan.While, plan.Repeat, plan.Loop:
		err = r.loop(scope, s)
	case plan.For:
		err = r.each(scope, s)
	}
	return landed(err, s, plan.Leave)
}

// landed drops a jump of one kind to s.
func landed(err error, s *plan.Step, kind plan.StepKind) error {
	if j, ok := errors.AsType[jump](err); ok && j.Kind == kind && j.Label == s.Label {
		return nil
	}
	return err
}

// plain runs a query at once, since its errors belong to this step, and later ones may change its tables.
func (r *runner) plain(scope *Scope, text plan.Source) error {
	result, err := r.Execute(scope, r.sql("", text))
	if local, isReport := result.(*plan.Local); err != nil || isReport && len(local.Schema.Fields) == 0 {
		return err
	} else if !isReport {
		result, err = r.Execute(scope, &plan.Checkpoint{Origin: text.Origin, Input: result})
	}
	if err == nil {
		r.result = result
	}
	return err
}

func (r *runner) value(scope *Scope, text plan.Source) (*plan.Literal, error) {
	schema, rows, err := r.Rows(scope, r.sql("SELECT ", text))
	if err != nil {
		return nil, err
	} else if len(rows) != 1 || len(schema.Fields) != 1 {
		return nil, text.Blame(sparkerr.New("INVALID_BOOLEAN_STATEMENT", "A condition must have one value."))
	}
	return literals(schema, rows[0])[0], nil
}

// holds tests a condition, or if subject is set, whether it is equal to that.
func (r *runner) holds(scope *Scope, condition plan.Source, subject *plan.Literal) (bool, error) {
	value, err := r.value(scope, condition)
	if err != nil {
		return false, err
	} else if subject != nil {
		equal, err := Statement{Engine: r.Engine, Scope: scope}.values(build.Call("=", subject, value))
		return err == nil && equal[0].Value == true, err
	} else if value.Type != types.Boolean {
		return false, condition.Blame(sparkerr.New("INVALID_BOOLEAN_STATEMENT", "A condition must be a boolean."))
	}
	return value.Value == true, nil
}

func (r *runner) choose(scope *Scope, s *plan.Step) (err error) {
	var subject *plan.Literal
	if s.Text.Text != "" {
		subject, err = r.value(scope, s.Text)
	}
	for i := 0; i < len(s.Branches) && err == nil; i++ {
		b, chosen := s.Branches[i], true
		if b.Condition.Text != "" {
			chosen, err = r.holds(scope, b.Condition, subject)
		}
		if chosen {
			return r.steps(scope, b.Steps)
		}
	}
	return err
}

func (r *runner) loop(scope *Scope, s *plan.Step) error {
	b := s.Branches[0]
	for first := true; ; first = false {
		// A loop of nothing but jumps must still notice that its query has been cancelled.
		condition := plan.Source{Text: "true"}
		if s.Kind == plan.While || s.Kind == plan.Repeat && !first {
			condition = b.Condition
		}
		if holds, err := r.holds(scope, condition, nil); err != nil || holds == (s.Kind == plan.Repeat && !first) {
			return err
		} else if err := landed(r.steps(scope, b.Steps), s, plan.Iterate); err != nil {
			return err
		}
	}
}

func (r *runner) each(scope *Scope, s *plan.Step) error {
	schema, rows, err := r.Rows(scope, r.sql("", s.Text))
	for i := 0; i < len(rows) && err == nil; i++ {
		inner := &Scope{outer: scope, label: s.Variable}
		for j, value := range literals(schema, rows[i]) {
			inner.put(schema.Fields[j].Name, &variable{value: value})
		}
		err = landed(r.steps(inner, s.Branches[0].Steps), s, plan.Iterate)
	}
	return err
}

// block gives an error to the handler that names it most closely.
func (r *runner) block(scope *Scope, s *plan.Step) error {
	err := r.steps(scope, s.Branches[0].Steps)
	e, ok := errors.AsType[*sparkerr.Error](err)
	// A script must not take what iskra lacks for a fault in its data.
	if !ok || errors.Is(e, sparkerr.NotSupported) || errors.Is(e, sparkerr.Bug) {
		return err
	}
	parent, _, _ := strings.Cut(string(e.Condition), ".")
	class := "SQLEXCEPTION"
	if strings.HasPrefix(e.SQLState(), "02") {
		class = "NOT FOUND"
	}
	for _, name := range []string{string(e.Condition), parent, e.SQLState(), class} {
		if i := slices.IndexFunc(s.Handlers, func(h plan.Handler) bool { return slices.Contains(h.For, name) }); i >= 0 {
			return r.step(scope, s.Handlers[i].Body)
		}
	}
	return err
}
