package ir

// Constant returns the value of a literal, or of the casts, arrays and structs made of literals.
// It spares the analyzer a query for each item of a long list.
func Constant(e Expr) (value any, known bool) {
	switch e := e.(type) {
	case *Literal:
		return e.Value, true
	case *Call:
		if e.Bound.Func.Eval == nil || Has(e, Varies) {
			return nil, false
		}
		args := make([]any, len(e.Args))
		for i, arg := range e.Args {
			args[i], known = Constant(arg)
			if !known {
				return nil, false
			}
		}
		return e.Bound.Func.Eval(e.Bound, args)
	default:
		return nil, false
	}
}
