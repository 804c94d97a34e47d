package builtin

func mapFuncs() []Func { return nil }
