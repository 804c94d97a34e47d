package builtin

func hashFuncs() []Func { return nil }
