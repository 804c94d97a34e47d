package builtin

import (
	"fmt"
	"strings"
	"time"
)

// String returns the name that Spark gives the column of a bound call.
func (c *Call) String() string {
	if c.Func.Display != nil {
		return c.Func.Display(c, c.argTexts())
	}
	return c.Written(c.Name, c.argTexts())
}

// describe shows a call that failed to bind, which Display may not be ready for.
func (c *Call) describe() string {
	args := c.argTexts()
	if len(args) == 2 && !strings.ContainsAny(c.Name, "abcdefghijklmnopqrstuvwxyz") {
		return Infix(c.Name)(c, args)
	}
	return c.Written(c.Name, args)
}

func (c *Call) argTexts() []string {
	texts := make([]string, len(c.Args))
	for i, arg := range c.Args {
		texts[i] = arg.text()
	}
	return texts
}

func (a Arg) text() string {
	switch {
	case a.Text != nil:
		return a.Text()
	case a.Literal != nil:
		return LiteralText(a.Literal.Type, a.Literal.Value, time.UTC)
	}
	return fmt.Sprint(a.Type)
}

// Written returns name(args), with DISTINCT if the call has it.
func (c *Call) Written(name string, args []string) string {
	if c.Distinct {
		return name + "(DISTINCT " + strings.Join(args, ", ") + ")"
	}
	return name + "(" + strings.Join(args, ", ") + ")"
}

// Named is the Display of a function whose column has this name, whichever alias was used.
func Named(name string) func(*Call, []string) string {
	return func(c *Call, args []string) string { return c.Written(name, args) }
}

// Upper is the Display of a function that Spark shows in upper case.
func Upper(c *Call, args []string) string { return c.Written(strings.ToUpper(c.Name), args) }

// Infix is the Display of a binary operator.
func Infix(symbol string) func(*Call, []string) string {
	return func(_ *Call, args []string) string { return "(" + args[0] + " " + symbol + " " + args[1] + ")" }
}
