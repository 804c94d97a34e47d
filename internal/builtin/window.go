package builtin

func windowFuncs() []Func { return nil }
