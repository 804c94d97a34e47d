package plan

import "github.com/iskra-data/iskra/types"

// This file has variables, SQL functions and scripts.

// DeclareVariables creates some, with one value. Type is nil where Default gives it.
type DeclareVariables struct {
	Origin
	Names   [][]string
	Type    types.Type
	Default Expr
	Replace bool
}

// SetVariables assigns the Values, of which nil is the default, or else the one row of Query.
type SetVariables struct {
	Origin
	Names  [][]string
	Values []Expr
	Query  Relation
}

// DropVariable removes one of the session's.
type DropVariable struct {
	Origin
	Name     []string
	IfExists bool
}

// ExecuteImmediate runs the statement that Text gives, and may store its one row in variables.
type ExecuteImmediate struct {
	Origin
	Text  Expr
	Into  [][]string
	Using []Expr
}

// SQLFunction is a function that CREATE FUNCTION has made.
type SQLFunction struct {
	Params []SQLParam
	// Result is nil where the Body gives it. That of a table function is a struct.
	Result  types.Type
	IsTable bool
	// Body is a query's text, or for a scalar function an expression's. Each call parses its own.
	Body    string
	Comment string
	// Definition is the whole statement.
	Definition string
	// Views is as in a WithViews.
	Views map[string]Relation
}

// SQLParam is a parameter of an SQLFunction. Default may be nil.
type SQLParam struct {
	Name    string
	Type    types.Type
	Default Expr
}

// CreateFunction adds an SQLFunction to the session, or to a database.
type CreateFunction struct {
	Origin
	Name      []string
	Func      *SQLFunction
	Temporary bool
	Mode      SaveMode
}

// DropFunction removes a user's function.
type DropFunction struct {
	Origin
	Name                []string
	Temporary, IfExists bool
}

// Script is BEGIN … END.
type Script struct {
	Origin
	Body *Step
}

// Step is a statement of a script. Its SQL stays text until it runs, since IDENTIFIER may use the variables of that moment.
type Step struct {
	Origin
	Kind StepKind
	// Label is in lower case. It is the target of a Leave or an Iterate.
	Label string
	// Text is a Plain step's statement, the query of a For, or the value of a Case that has one.
	Text Source
	// Variable names the row of a For.
	Variable string
	// Branches has the arms of an If or a Case, of which an ELSE has no Condition. A block or a loop has one.
	Branches []Branch
	Handlers []Handler
}

// Source is a part of a script's text.
type Source struct {
	Origin
	Text string
}

// Locate returns the function of that name for a SQL node that has the text after a prefix of some length.
func (s Source) Locate(prefix int) func(offset int) Origin {
	return func(offset int) Origin {
		o := s.Origin
		o.Offset += max(0, offset-prefix)
		return o
	}
}

// Branch is steps, and the condition that goes with them.
type Branch struct {
	Condition Source
	Steps     []*Step
}

// Handler runs in the place of the rest of its block, after an error there.
type Handler struct {
	// For has conditions, SQLSTATEs, "SQLEXCEPTION" and "NOT FOUND".
	For  []string
	Body *Step
}

// StepKind is the kind of a Step.
type StepKind uint8

// The kinds of step.
const (
	Plain StepKind = iota
	Block
	If
	Case
	While
	Repeat
	Loop
	For
	Leave
	Iterate
)

func (*DeclareVariables) isCommand() {}
func (*SetVariables) isCommand()     {}
func (*DropVariable) isCommand()     {}
func (*ExecuteImmediate) isCommand() {}
func (*CreateFunction) isCommand()   {}
func (*DropFunction) isCommand()     {}
func (*Script) isCommand()           {}
