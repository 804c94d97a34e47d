package vector

import "unsafe"

// States views the states of an aggregate, which DuckDB owns. Several entries can be the same state.
type States []unsafe.Pointer

// Bytes returns state i, which has the given size.
func (s States) Bytes(i, size int) []byte { return unsafe.Slice((*byte)(s[i]), size) }

// State returns state i as an S, which must hold no pointer.
func State[S any](s States, i int) *S { return (*S)(s[i]) }
