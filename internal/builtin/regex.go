package builtin

func regexFuncs() []Func { return nil }
