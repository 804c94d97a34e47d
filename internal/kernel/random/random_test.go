package random

import (
	"math/rand/v2"
	"testing"
)

func TestSparksFirstValues(t *testing.T) {
	doubles, text := Seed(1), Seed(1)
	if got := doubles.Double(); got != 0.6363787615254752 {
		t.Errorf("rand(1) = %v", got)
	}
	if got := string(text.AppendText(nil, 10)); got != "fYxVfArnv7" {
		t.Errorf("randstr(10, 1) = %v", got)
	}
	if got := NewNormal(Seed(1)).Reader()(2); got != 0.7360632906893385 {
		t.Errorf("row 2 of randn(1) = %v", got)
	}
}

func TestRowsInAnyOrder(t *testing.T) {
	const rows = 5000
	var doubles, normals [rows]float64
	state, inOrder := Seed(-7), NewNormal(Seed(-7)).Reader()
	for row := range int64(rows) {
		doubles[row], normals[row] = state.Double(), inOrder(row)
	}
	cursor, normal := NewCursor(Seed(-7), DoubleSteps), NewNormal(Seed(-7)).Reader()
	for _, row := range rand.New(rand.NewPCG(1, 2)).Perm(rows) {
		if got := cursor.At(int64(row)).Double(); got != doubles[row] {
			t.Fatalf("row %d: got %v, want %v", row, got, doubles[row])
		}
		if got := normal(int64(row)); got != normals[row] {
			t.Fatalf("normal row %d: got %v, want %v", row, got, normals[row])
		}
	}
}
