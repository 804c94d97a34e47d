package builtin

func miscFuncs() []Func { return nil }
