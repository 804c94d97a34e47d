package word

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
)

func randomText(r *rand.Rand, n int) []byte {
	text := make([]byte, n)
	for i := range text {
		if text[i] = byte(r.IntN(256)); r.IntN(2) == 0 {
			text[i] = "0189,\"\n\\ :/"[r.IntN(11)]
		}
	}
	return text
}

func maskOf(block []byte, test func(c byte) bool) (mask uint64) {
	for i, c := range block[:BlockSize] {
		if test(c) {
			mask |= 1 << i
		}
	}
	return mask
}

// Both the processor's own code and the portable one must agree with a loop over the bytes.
func TestMasks(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		text, wanted := randomText(r, 3*BlockSize), [4]byte(randomText(r, 4))
		var want []Masks
		var wantMarks []uint64
		for block := range slices.Chunk(text, BlockSize) {
			is := func(i int) uint64 { return maskOf(block, func(c byte) bool { return c == wanted[i] }) }
			rest := maskOf(block, func(c byte) bool { return c < ' ' || c > 0x7f })
			want, wantMarks = append(want, Masks{is(0), is(1), is(2), is(3) | rest}), append(wantMarks, is(0)|is(1)|rest)
		}
		for _, classify := range []func([]Masks, []byte, *[4]byte){Classify, classifyWords} {
			got := make([]Masks, 3)
			if classify(got, text, &wanted); !slices.Equal(got, want) {
				t.Fatalf("%q with %q gives %x, want %x", text, wanted, got, want)
			}
		}
		got, inTurn := make([]int32, len(text)), make([]int32, len(text))
		if got = got[:Positions(got, wantMarks, 7)]; !slices.Equal(got, inTurn[:positionsInTurn(inTurn, wantMarks, 7)]) {
			t.Fatalf("%x has the positions %d, want %d", wantMarks, got, inTurn)
		}
		for _, mark := range []func([]byte, []byte, byte, byte){Mark, markWords} {
			bitmap := make([]byte, 24)
			mark(bitmap, text, wanted[0], wanted[1])
			if got := []uint64{Load(bitmap, 0), Load(bitmap, 8), Load(bitmap, 16)}; !slices.Equal(got, wantMarks) {
				t.Fatalf("%q with %q gives %x, want %x", text, wanted, got, wantMarks)
			}
		}
	}
}

func TestDigits(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for range 5000 {
		text := append([]byte(strconv.Itoa(r.IntN(1e9) >> r.IntN(30))[1:]), randomText(r, 8)...)[:8]
		n := slices.IndexFunc(append(text, 0), func(c byte) bool { return c < '0' || c > '9' })
		want, _ := strconv.ParseUint(string(text[:n]), 10, 64)
		if w := Load(text, 0); Digits(w) != n || Number(w, n) != want {
			t.Fatalf("%q starts with %d digits, whose value is %d", text, Digits(w), Number(w, n))
		}
	}
}
