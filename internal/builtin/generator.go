package builtin

func generatorFuncs() []Func { return nil }
