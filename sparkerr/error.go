// Package sparkerr holds the one error type that iskra returns.
//
// Test for a condition with errors.Is, and reach the details with errors.As:
//
//	if errors.Is(err, sparkerr.Condition("UNRESOLVED_COLUMN")) { ... }
package sparkerr

import (
	_ "embed"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/iskra-data/iskra/internal/secret"
)

// Condition is the name of one of Spark's error conditions, such as "DIVIDE_BY_ZERO".
// As the target of errors.Is, it also matches its sub-conditions.
type Condition string

// Error returns the name. A Condition is an error so that errors.Is can take it.
func (c Condition) Error() string { return string(c) }

// These conditions say that the query is not at fault.
const (
	// NotSupported marks something that Spark does and iskra does not.
	NotSupported Condition = "NOT_SUPPORTED_BY_ISKRA"
	// Bug marks a fault in iskra.
	Bug Condition = "INTERNAL_ERROR"
	// Cluster marks a cluster that cannot be reached, or a failure there for which Spark names no condition.
	Cluster Condition = "CLUSTER_FAILURE"
	// IcebergCatalog marks a failed request to an Iceberg catalog.
	IcebergCatalog Condition = "ICEBERG_CATALOG_FAILURE"
	// IcebergConflict marks a change that another writer's has made void. It can be run again.
	IcebergConflict Condition = "ICEBERG_COMMIT_CONFLICT"
)

// Error is a failed query.
type Error struct {
	Condition Condition
	Message   string
	// Params holds Spark's message parameters. The embedded engine has those that the constants list.
	Params   map[string]string
	Position Position
	// Cause is the underlying error, such as the one that a user's function returned.
	Cause error
}

// New returns an error with the given condition. A %w verb in format sets its Cause.
func New(condition Condition, format string, args ...any) *Error {
	err := fmt.Errorf(format, args...)
	e := &Error{Condition: condition, Message: err.Error()}
	if wrapper, ok := err.(interface{ Unwrap() error }); ok {
		e.Cause = wrapper.Unwrap()
	}
	return e
}

// With sets some of e's Params, given as names and values in turn, and returns e.
func (e *Error) With(params ...string) *Error {
	if e.Params == nil {
		e.Params = map[string]string{}
	}
	for pair := range slices.Chunk(params, 2) {
		e.Params[pair[0]] = pair[len(pair)-1]
	}
	return e
}

// Unsupported returns a [NotSupported] error for the feature that format names.
func Unsupported(format string, args ...any) *Error {
	return New(NotSupported, "iskra does not support %s.", fmt.Sprintf(format, args...))
}

// Internal returns a [Bug] error.
func Internal(format string, args ...any) *Error {
	return New(Bug, "This is a bug in iskra: "+format, args...)
}

// Error returns the condition in brackets, the message, the SQLSTATE, and then lines that show the position.
func (e *Error) Error() string {
	text := "[" + string(e.Condition) + "] " + e.Message
	if state := e.SQLState(); state != "" {
		text += " SQLSTATE: " + state
	}
	return text + e.Position.describe()
}

// Unwrap returns the Cause.
func (e *Error) Unwrap() error { return e.Cause }

// Is reports whether target is the error's condition, or the parent of it.
func (e *Error) Is(target error) bool {
	c, ok := target.(Condition)
	return ok && (e.Condition == c || strings.HasPrefix(string(e.Condition), string(c)+"."))
}

// sqlStates has a line for each of Spark 4.1's conditions: its name and its SQLSTATE.
//
//go:embed sqlstates.txt
var sqlStates string

// SQLState returns the condition's five-character SQLSTATE, or "" if it has none.
func (e *Error) SQLState() string {
	switch e.Condition {
	case NotSupported:
		return "0A000"
	case Cluster, IcebergCatalog:
		return "58000"
	case Forbidden:
		return "42501"
	case IcebergConflict:
		return "40000"
	default:
	}
	name, _, _ := strings.Cut(string(e.Condition), ".")
	if _, rest, ok := strings.Cut(sqlStates, "\n"+name+" "); ok {
		return rest[:5]
	}
	return ""
}

// Position is the place that an error points at: a line of Go, a place in SQL text, or both.
type Position struct {
	File string
	Line int
	// SQL is the statement or expression, and Offset a byte offset in it.
	SQL    string
	Offset int
}

// LineColumn returns the line and column of Offset in SQL, counted from 1.
func (p Position) LineColumn() (line, column int) {
	before := p.SQL[:min(p.Offset, len(p.SQL))]
	return strings.Count(before, "\n") + 1, utf8.RuneCountInString(before[strings.LastIndexByte(before, '\n')+1:]) + 1
}

func (p Position) describe() string {
	var text string
	if p.SQL != "" {
		line, column := p.LineColumn()
		shown, caret := excerpt([]rune(strings.Split(secret.Hide(p.SQL), "\n")[line-1]), column-1)
		text = fmt.Sprintf("\nat line %d, column %d:\n  %s\n  %s^", line, column, shown, strings.Repeat(" ", caret))
	}
	if p.File != "" {
		text += fmt.Sprintf("\nat %s:%d", p.File, p.Line)
	}
	return text
}

// excerpt cuts a long line down to the part around the caret.
func excerpt(line []rune, caret int) (string, int) {
	const reach = 60
	start, end := max(0, caret-reach), min(len(line), caret+reach)
	shown := strings.NewReplacer("\t", " ", "\r", "").Replace(string(line[start:end]))
	if end < len(line) {
		shown += "..."
	}
	if start > 0 {
		return "..." + shown, caret - start + 3
	}
	return shown, caret
}
