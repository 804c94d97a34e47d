package builtin

func documentFuncs() []Func { return nil }
