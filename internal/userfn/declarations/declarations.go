// Package declarations names the functions that a program declares while its packages initialise, so that
// another process of the same program can find them. Code cannot travel, but names and parameters can.
//
// A name is made of the source lines that led to the declaration, so it is the same in a build for another platform.
package declarations

import (
	"fmt"
	"path"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// Declaration is a function, or a family of them with a parameter.
type Declaration struct {
	// ParameterType is nil for a function that has none.
	ParameterType types.Type
	// Build returns the function as a plan holds it.
	Build func(parameter *vector.Vector) (any, error)

	stack []uintptr
	// name is empty for a function that was made too late.
	name     string
	repeated bool
}

// Ref is a declared function with its parameter, which is a vector of one row.
// The zero Ref is a function that cannot leave this process.
type Ref struct {
	Declaration *Declaration
	Parameter   *vector.Vector
}

var (
	mutex sync.Mutex
	// declared holds the declarations that have names. Those on the same lines are in order.
	declared = map[string][]*Declaration{}
)

// Declare records f, which the caller of a constructor such as udf.Of1 is making.
func Declare(f any) Ref {
	return Ref{Declaration: DeclareFamily(nil, func(*vector.Vector) (any, error) { return f, nil })}
}

// DeclareFamily records the functions that build makes from parameters of type t.
func DeclareFamily(t types.Type, build func(parameter *vector.Vector) (any, error)) *Declaration {
	var stack [64]uintptr
	d := &Declaration{ParameterType: t, Build: build, stack: slices.Clone(stack[:runtime.Callers(2, stack[:])])}
	frames, initialising := d.frames()
	if !initialising {
		return d
	}
	var lines []string
	for _, frame := range frames {
		lines = append(lines, fmt.Sprintf("%s:%d", path.Base(frame.File), frame.Line))
	}
	key := packageOf(frames[len(frames)-1].Function) + " " + strings.Join(lines, "<")

	mutex.Lock()
	defer mutex.Unlock()
	for _, earlier := range declared[key] {
		// A loop over a map goes in another order in each process.
		if slices.Equal(earlier.stack, d.stack) {
			earlier.repeated, d.repeated = true, true
			return d
		}
	}
	d.name = fmt.Sprint(key, "#", len(declared[key]))
	declared[key] = append(declared[key], d)
	return d
}

// frames returns the user's calls that led to d, and whether a package's initialisation made the first of them.
func (d *Declaration) frames() (calls []runtime.Frame, initialising bool) {
	frames := runtime.CallersFrames(d.stack)
	for more := true; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		if strings.HasPrefix(frame.Function, "runtime.doInit") {
			return calls, len(calls) > 0
		}
		if len(calls) > 0 || !IsLibrary(packageOf(frame.Function)) || strings.HasSuffix(frame.File, "_test.go") {
			calls = append(calls, frame)
		}
	}
	return calls, false
}

func packageOf(function string) string {
	function, _, _ = strings.Cut(function, "[")
	start := strings.LastIndexByte(function, '/') + 1
	name, _, _ := strings.Cut(function[start:], ".")
	return function[:start] + name
}

// IsLibrary reports whether an import path is that of one of iskra's own packages.
func IsLibrary(pkg string) bool {
	rest, ok := strings.CutPrefix(pkg, "github.com/iskra-data/iskra")
	return ok &&
		(slices.Contains([]string{"", "/fn", "/udf", "/types", "/value", "/sparkerr"}, rest) || strings.HasPrefix(rest, "/internal/"))
}

// Site returns the line of the package-level declaration, or of the init function, that made d.
func (d *Declaration) Site() (file string, line int) {
	frames, _ := d.frames()
	if len(frames) == 0 {
		return "", 0
	}
	return frames[len(frames)-1].File, frames[len(frames)-1].Line
}

// Name returns what [Find] takes, or the reason why no other process can find the function, which users know as shown.
func (d *Declaration) Name(shown string) (string, error) {
	where, why := "", "was made after the program had started"
	if d != nil {
		mutex.Lock()
		name, repeated := d.name, d.repeated
		mutex.Unlock()
		if repeated {
			why = "was made in a loop, whose order another process need not repeat"
		} else if name != "" {
			return name, nil
		}
		if frames, _ := d.frames(); len(frames) > 0 {
			where = fmt.Sprintf(" (%s:%d)", frames[0].File, frames[0].Line)
		}
	}
	return "", sparkerr.New(sparkerr.NotSupported,
		"The Go function %s%s cannot run in a worker process, because it %s. "+
			"Declare it as a package-level variable, and pass what it captures as a parameter, with udf.Bind.", shown, where, why)
}

// Find returns the declaration that has the given name, or nil.
func Find(name string) *Declaration {
	key, _, _ := strings.Cut(name, "#")
	mutex.Lock()
	defer mutex.Unlock()
	for _, d := range declared[key] {
		if d.name == name && !d.repeated {
			return d
		}
	}
	return nil
}
