package iskra

import (
	"context"

	"github.com/iskra-data/iskra/internal/opaque"
	"github.com/iskra-data/iskra/internal/plan"
)

// Function is a Go function that queries can call. Package udf makes them.
type Function opaque.Function

// Call applies the function to a column for each of its parameters.
func (f Function) Call(args ...Column) Column {
	o := plan.Caller()
	declared, err := opaque.Function(f).Plan()
	if err != nil {
		return invalid(o, err)
	}
	return column(&plan.UDF{Origin: o, Func: declared, Args: opaque.Exprs(o, args)})
}

// Named returns the function under another name, which shows in column names and errors.
func (f Function) Named(name string) Function {
	return f.with(func(declared *plan.Function) { declared.Name, declared.Site = name, "" })
}

// Nondeterministic marks a function whose result does not depend on its arguments alone, or whose side effects must
// not be repeated. No filter moves past it, two calls of it are never merged, and its query never starts over.
func (f Function) Nondeterministic() Function {
	return f.with(func(declared *plan.Function) { declared.Volatile, declared.Pure = true, false })
}

// Pure declares that a function has no side effects, and that its result depends on its arguments alone.
// If it is slow, the engine may then remember its results, and call it once for equal arguments.
func (f Function) Pure() Function {
	return f.with(func(declared *plan.Function) { declared.Volatile, declared.Pure = false, true })
}

func (f Function) with(change func(*plan.Function)) Function {
	declared, err := opaque.Function(f).Plan()
	if err != nil {
		return f
	}
	changed := *declared
	change(&changed)
	return Function(opaque.NewFunction(&changed, nil))
}

// RegisterFunction lets this session's SQL and expression strings call f by name.
func (s *Session) RegisterFunction(ctx context.Context, name string, f Function) error {
	o := plan.Caller()
	declared, err := opaque.Function(f.Named(name)).Plan()
	if err != nil {
		return o.Blame(err)
	}
	return s.run(ctx, &plan.RegisterFunction{Origin: o, Name: name, Func: declared})
}
