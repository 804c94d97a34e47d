//go:build cgo

package embedded

import (
	"errors"
	"regexp"
	"runtime/debug"
	"strings"

	"github.com/iskra-data/iskra/internal/engine/duck"
	"github.com/iskra-data/iskra/internal/engine/memory"
	"github.com/iskra-data/iskra/sparkerr"
)

// translations gives Spark's condition for each error that lowering leaves to DuckDB to raise.
// The first that matches applies.
var translations = []struct {
	pattern   string
	condition sparkerr.Condition
	advice    string
}{
	{`Division by zero in expression \(.* % `, "REMAINDER_BY_ZERO", "Use try_mod to get NULL instead."},
	{`Division by zero`, "DIVIDE_BY_ZERO", "Use try_divide to get NULL instead."},
	{`Overflow in .* of DECIMAL|to (type )?DECIMAL|Overflow in HUGEINT|Overflow in .* of INT128`,
		"NUMERIC_VALUE_OUT_OF_RANGE.WITH_SUGGESTION", ""},
	{`Overflow in (addition|subtraction|multiplication) of INT(8|16)\b`,
		"BINARY_ARITHMETIC_OVERFLOW", "Use the try_ functions to get NULL instead."},
	{`Overflow (in|on) |INT128 with value .* out of range`, "ARITHMETIC_OVERFLOW", "Use the try_ functions to get NULL instead."},
	{`can't be cast because the value is out of range|Failed to cast decimal value`, "CAST_OVERFLOW", "Use try_cast to get NULL instead."},
	{`(?i)(date|timestamp).* (out of range|overflow)|with value \d+-\d+-\d+ .*can't be cast`, "DATETIME_OVERFLOW", ""},
	{`More than one row returned by a subquery`, "SCALAR_SUBQUERY_TOO_MANY_ROWS", ""},
	{`Map keys must be unique`, "DUPLICATED_MAP_KEY", ""},
	{`Map keys can ?not be NULL`, "NULL_MAP_KEY", ""},
	{`^Out of Memory Error: failed to offload`, "UNABLE_TO_ACQUIRE_MEMORY", "The disk that holds the temporary folder is full."},
	{`^Out of Memory Error`, "UNABLE_TO_ACQUIRE_MEMORY", "Raise the session's memory limit."},
	{`^IO Error|(?i)parquet`, "FAILED_READ_FILE.NO_HINT", ""},
	{`^Not implemented Error`, sparkerr.NotSupported, ""},
}

// translate turns one of DuckDB's own errors into Spark's. It returns any other unchanged.
func translate(err error) error {
	if _, ours := errors.AsType[*sparkerr.Error](err); ours {
		return err
	}
	raw, ok := errors.AsType[*duck.Error](err)
	if !ok {
		return err
	}
	// The rest quotes generated SQL, or advises DuckDB's settings.
	line, _, _ := strings.Cut(raw.Message, "\n")
	line, _, _ = strings.Cut(line, " Use TRY(")
	for _, t := range translations {
		if regexp.MustCompile(t.pattern).MatchString(line) {
			_, message, _ := strings.Cut(line, " Error: ")
			message, _, _ = strings.Cut(message, " - scalar subqueries")
			message, _, _ = strings.Cut(message, " in expression (")
			return &sparkerr.Error{Condition: t.condition,
				Message: strings.TrimSpace(strings.TrimRight(message, ".!") + ". " + t.advice), Cause: raw}
		}
	}
	return sparkerr.Internal("DuckDB failed: %w", raw)
}

// outOfMemory reports whether DuckDB or a callback has met the memory limit. A full disk does not count.
func outOfMemory(err error) bool {
	raw, fromDuckDB := errors.AsType[*duck.Error](err)
	if !fromDuckDB {
		return errors.Is(err, memory.ErrFull)
	}
	// The C API hands on an aggregate's error as one of invalid input.
	message := strings.TrimPrefix(raw.Message, "Invalid Input Error: ")
	return strings.HasPrefix(message, "Out of Memory Error") && !strings.Contains(message, "max_temp_directory_size")
}

// translate also names the damaged file, or the operator, if one is why DuckDB failed.
func (q *query) translate(err error) error {
	_, fromDuckDB := errors.AsType[*duck.Error](err)
	if outOfMemory(err) {
		refusal := q.memory.Refuse("A step of the query", "use fewer threads, or run fewer queries at once")
		refusal.Cause = err
		return refusal
	}
	err = translate(err)
	if !fromDuckDB {
		return err
	}
	if !errors.Is(err, sparkerr.Bug) && !errors.Is(err, sparkerr.Condition("FAILED_READ_FILE")) {
		return blameOperator(err, q.lowered)
	}
	damageChecks := q.damageChecks
	q.damageChecks = nil
	for _, check := range damageChecks {
		if damage := check(q.ctx); damage != nil {
			return damage
		}
	}
	return err
}

// recoverBug keeps a fault in planning from ending the user's program.
func recoverBug(err *error) {
	if r := recover(); r != nil {
		*err = sparkerr.Internal("%v\n%s", r, debug.Stack())
	}
}
