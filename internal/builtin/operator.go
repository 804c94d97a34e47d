package builtin

func operatorFuncs() []Func { return nil }
