package builtin

func aggregateFuncs() []Func { return nil }
