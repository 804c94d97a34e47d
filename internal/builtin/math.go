package builtin

func mathFuncs() []Func { return nil }
