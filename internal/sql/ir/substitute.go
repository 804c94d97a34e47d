package ir

// Substitute returns e with the columns that refs has a replacement for replaced.
func Substitute(e Expr, refs map[ID]*Ref) Expr {
	if ref, ok := e.(*Ref); ok && refs[ref.ID] != nil {
		return refs[ref.ID]
	}
	return e.mapArgs(func(arg Expr) Expr { return Substitute(arg, refs) })
}
