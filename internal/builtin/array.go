package builtin

func arrayFuncs() []Func { return nil }
