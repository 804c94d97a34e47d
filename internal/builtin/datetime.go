package builtin

func datetimeFuncs() []Func { return nil }
