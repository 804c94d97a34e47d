//go:build !amd64

package word

func classify(out []Masks, text []byte, wanted *[4]byte) { classifyWords(out, text, wanted) }

func mark(bitmap, text []byte, a, b byte) { markWords(bitmap, text, a, b) }

func positions(out []int32, masks []uint64, base int32) int { return positionsInTurn(out, masks, base) }
