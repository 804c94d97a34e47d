package builtin

func timeWindowFuncs() []Func { return nil }
