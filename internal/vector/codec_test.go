package vector

import (
	"database/sql"
	"math/big"
	"math/rand"
	"reflect"
	"runtime"
	"testing"
	"testing/quick"

	"github.com/iskra-data/iskra/types"
)

type sampleLeaf struct {
	On    bool
	Small uint16
	Text  sql.Null[string]
	Bytes []byte
}

type sampleRow struct {
	N      *int
	F      float32
	Leaf   *sampleLeaf
	Leaves []*sampleLeaf
	Grid   [][]int8
	ByName map[string][]sql.Null[float64]
	Flags  []bool
}

func TestRandomRowsSurviveTheCodec(t *testing.T) {
	random := rand.New(rand.NewSource(1))
	rows := make([]sampleRow, 150)
	for i := range rows {
		row, _ := quick.Value(reflect.TypeFor[sampleRow](), random)
		rows[i] = row.Interface().(sampleRow)
		// What lies behind a null is not kept.
		for _, leaf := range append(rows[i].Leaves, rows[i].Leaf) {
			if leaf != nil && !leaf.Text.Valid {
				leaf.Text.V = ""
			}
		}
		for name := range rows[i].ByName {
			rows[i].ByName[name] = []sql.Null[float64]{{}, {V: random.Float64(), Valid: true}}[:random.Intn(3)]
		}
	}
	schema, batches, err := EncodeRows(rows)
	if err != nil {
		t.Fatal(err)
	}
	decoder, err := NewRowDecoder[sampleRow](schema)
	if err != nil {
		t.Fatal(err)
	}
	// The engine's lists need not lie in row order, so write the rows backwards.
	shuffled := New(schema, len(rows))
	for i := len(rows) - 1; i >= 0; i-- {
		shuffled.Copy(i, batches[0].asStruct(), i, 1)
	}
	for _, b := range []*Batch{batches[0], {Len: len(rows), Columns: shuffled.Children}} {
		got := make([]sampleRow, len(rows))
		if err := decoder.DecodeBatch(b, got); err != nil {
			t.Fatal(err)
		}
		runtime.GC()
		for i := range rows {
			if !reflect.DeepEqual(got[i], rows[i]) {
				t.Fatalf("row %d differs", i)
			}
		}
	}
}

func TestRescaleIsExact(t *testing.T) {
	random := rand.New(rand.NewSource(1))
	power := func(n int) *big.Int { return powersOfTen[n].Big() }
	for range 5000 {
		digits := random.Intn(39)
		n := new(big.Int).Rand(random, power(digits))
		n.Mul(n, power(random.Intn(39-digits))).Mul(n, big.NewInt(1-2*random.Int63n(2)))
		d, to := decimal{Int128FromBig(n), random.Intn(39)}, types.Decimal{Precision: 1 + random.Intn(38)}
		to.Scale = random.Intn(to.Precision + 1)
		want := new(big.Rat).SetFrac(n.Mul(n, power(to.Scale)), power(d.scale))
		fits := want.IsInt() && want.Num().CmpAbs(power(to.Precision)) < 0
		if got, ok := rescale(d, to); ok != fits || ok && got.Big().Cmp(want.Num()) != 0 {
			t.Fatalf("%s as %s: got %v, %t", d.unscaled.Text(d.scale), to, got.Big(), ok)
		}
	}
}
