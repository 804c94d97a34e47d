package builtin

func lambdaFuncs() []Func { return nil }
