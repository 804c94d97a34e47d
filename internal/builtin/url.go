package builtin

func urlFuncs() []Func { return nil }
