package plan

import (
	"errors"
	"runtime"
	"strings"

	"github.com/iskra-data/iskra/sparkerr"
)

// Origin is where the user wrote a node: in Go, or at an offset in SQL text.
type Origin struct {
	SQL    string
	Offset int
	stack  *[6]uintptr // resolved to a line only if there is an error
}

// Caller returns the origin of a node that the user's Go code is building.
func Caller() Origin {
	o := Origin{stack: new([6]uintptr)}
	runtime.Callers(3, o.stack[:])
	return o
}

// Where returns o. Nodes embed an Origin, and so have this method.
func (o Origin) Where() Origin { return o }

// Blame gives err this origin's position, except for the parts that it already has.
// It returns other errors than *sparkerr.Error unchanged.
func (o Origin) Blame(err error) error {
	e, ok := errors.AsType[*sparkerr.Error](err)
	if !ok {
		return err
	}
	pos := e.Position
	if pos.SQL == "" && pos.File == "" {
		pos.SQL, pos.Offset = o.SQL, o.Offset
	}
	if pos.File == "" {
		pos.File, pos.Line = o.GoLine()
	}
	if pos == e.Position {
		return err
	}
	// Errors are shared between threads, so change a copy.
	placed := *e
	placed.Position = pos
	return &placed
}

// GoLine returns the place in the user's Go code, or "" if there is none.
func (o Origin) GoLine() (file string, line int) {
	if o.stack == nil {
		return "", 0
	}
	return userLine(o.stack[:])
}

const module = "github.com/iskra-data/iskra"

func userLine(stack []uintptr) (string, int) {
	for frames := runtime.CallersFrames(stack); ; {
		frame, more := frames.Next()
		if !inLibrary(frame) {
			return frame.File, frame.Line
		}
		if !more {
			return "", 0
		}
	}
}

func inLibrary(frame runtime.Frame) bool {
	rest, ok := strings.CutPrefix(frame.Function, module)
	if !ok || strings.HasSuffix(frame.File, "_test.go") {
		return false
	}
	for _, prefix := range []string{".", "/fn.", "/udf.", "/internal/"} {
		if strings.HasPrefix(rest, prefix) {
			return true
		}
	}
	return false
}

// IllegalArgument is the condition of an error for which Spark throws Java's exception of that name, with no condition.
const IllegalArgument sparkerr.Condition = "_ILLEGAL_ARGUMENT"
