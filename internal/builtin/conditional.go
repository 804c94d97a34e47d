package builtin

func conditionalFuncs() []Func { return nil }
