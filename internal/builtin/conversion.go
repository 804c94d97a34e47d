package builtin

func conversionFuncs() []Func { return nil }
