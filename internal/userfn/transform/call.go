package transform

import (
	"errors"
	"fmt"
	"strings"

	"github.com/iskra-data/iskra/internal/kernel/cast"
	"github.com/iskra-data/iskra/internal/userfn/guard"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// Call runs r on g. An error or a panic comes back as an error that names the function and the key.
func Call(name string, key *types.Struct, r Runner, g *Group, emit func(Rows) error) (err error) {
	defer func() { err = Blame(name, key, g, err) }()
	defer guard.Recover(&err)
	return r.Run(g, emit)
}

// Blame adds the function's name and the group's key to err. One of Spark's errors keeps its condition.
func Blame(name string, key *types.Struct, g *Group, err error) error {
	if err == nil {
		return nil
	}
	condition, message := sparkerr.Condition("FAILED_EXECUTE_UDF"), err.Error()
	if known, ok := errors.AsType[*sparkerr.Error](err); ok && error(known) == err { //nolint:errorlint // a wrapper's words must stay
		condition, message = known.Condition, known.Message
	}
	return &sparkerr.Error{Condition: condition, Cause: err, Params: map[string]string{"functionName": name, "reason": message},
		Message: fmt.Sprintf("The function `%s` failed%s: %s", name, describeKey(key, g.Key), message)}
}

func describeKey(key *types.Struct, row Span) string {
	if row.Batch == nil || len(key.Fields) == 0 {
		return ""
	}
	parts := make([]string, len(key.Fields))
	for i, f := range key.Fields {
		parts[i] = fmt.Sprint(f.Name, "=", cast.Style{Show: true}.Text(f.Type, row.Batch.Columns[i].Get(row.From)))
	}
	return " on the group " + strings.Join(parts, ", ")
}
