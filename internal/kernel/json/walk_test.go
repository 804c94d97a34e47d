package json

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/iskra-data/iskra/internal/sql/parser"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

// documents makes documents that are mostly alike and regular, so that the walker's guesses are both right and wrong.
type documents struct{ *rand.Rand }

func (r documents) pick(choices ...string) string { return choices[r.IntN(len(choices))] }

func (r documents) scalar() string {
	return r.pick("0", "-0", "-0.0", "7", "-12", "01", "1.", "1.50", "2e3", "1E-2", "12345678", "123456789.123456789", "3000000000",
		"9223372036854775807", "9223372036854775808", "true", "false", "null", "nul", "NaN", `""`, `"x"`, `"é\u00e9\n\""`, `"\ud83d"`, `"\q"`,
		`"2024-02-29"`, `"2024-02-29 12:00:00"`, `'x'`, "\"\t\"", `"`+strings.Repeat("long ", 30)+`"`, "{}", "[ ]")
}

func (r documents) value(kind byte, depth int) string {
	if r.IntN(12) == 0 {
		kind = "isdam?"[r.IntN(6)]
	}
	var items []string
	switch {
	case kind == 'i':
		return fmt.Sprint(r.IntN(2000) - 100)
	case kind == 'd':
		return fmt.Sprint(float64(r.IntN(1e6)) / 100)
	case kind == 's':
		return r.pick(`"a"`, `"café"`, `"some more text, {with} [marks]"`)
	case kind == 'a' && depth < 3:
		for range r.IntN(4) {
			items = append(items, r.value("io"[depth%2], depth+1))
		}
		return "[" + strings.Join(items, r.pick(",", ", ", " ,")) + "]"
	case kind == 'm' && depth < 3:
		for range r.IntN(3) {
			items = append(items, fmt.Sprintf(`"k%d":%s`, r.IntN(9000), r.value('i', depth+1)))
		}
	case kind == 'o' && depth < 3:
		for _, key := range []string{"i", "s", "d", "a", "o", "m", "i" + strings.Repeat("_long", 4), "s" + strings.Repeat("_longer", 7)} {
			if r.IntN(40) == 0 {
				key = r.pick("i", "S", "o", `\u0069`, "?")
			}
			if r.IntN(3+depth) > depth {
				items = append(items, `"`+key+`":`+r.pick("", "", "", "", "", " ")+r.value(key[0], depth+1))
			}
		}
	default:
		return r.scalar()
	}
	return "{" + strings.Join(items, r.pick(",", ",", ",", ", ", " ,\t")) + "}"
}

func (r documents) next() string {
	document := r.value("ooooooa"[r.IntN(7)], r.IntN(2))
	if at := r.IntN(len(document)); r.IntN(10) == 0 {
		if damaged := document[:at] + r.pick("", "", ",", "{", "}", "]", `"`, " ", "\r", "0") + document[at+r.IntN(2):]; utf8.ValidString(damaged) {
			return damaged
		}
	}
	return document
}

func TestWalkerDecodesAsScanner(t *testing.T) {
	r := documents{rand.New(rand.NewPCG(1, 2))}
	for _, ddl := range []string{"i INT, s STRING, d DOUBLE", "i STRING, s DATE, d DECIMAL(9, 1), i_long_long_long_long BIGINT",
		"a ARRAY<BIGINT>, m MAP<STRING, INT>, o STRUCT<s: STRING, a: ARRAY<STRUCT<i: FLOAT>>, o: STRUCT<d: DOUBLE>>", "o STRING"} {
		columns := must(parser.Schema(ddl))
		for _, file := range []bool{false, true} {
			o := usualOptions()
			o.AnyCase = file
			schema, _ := NewSchema(o, columns)
			quick, slow, walked := NewDecoder(schema), NewDecoder(schema), 0
			quick.file, slow.file = file, file
			for range 5000 {
				document, got, want := r.next(), vector.NewBatch(columns, 1), vector.NewBatch(columns, 1)
				rows, fault := slow.parseAny(document)
				if rows > 0 {
					slow.Store(0, want.Columns, 0)
				}
				if length, _ := quick.DecodeLines(document+"\r\n", got.Columns, 0); length > 0 {
					walked++
					if fault != nil || rows != 1 || !reflect.DeepEqual(got.Rows(), want.Rows()) && !strings.Contains(document, "NaN") {
						t.Fatalf("as a line of %s, %s gives %v, want %v (%v)", ddl, document, got.Rows(), want.Rows(), fault)
					}
				}
				got = vector.NewBatch(columns, 1)
				gotRows, gotFault := quick.Parse(document)
				if gotRows > 0 {
					quick.Store(0, got.Columns, 0)
				}
				if fmt.Sprint(got.Rows(), gotRows, gotFault, quick.pos) != fmt.Sprint(want.Rows(), rows, fault, slow.pos) {
					t.Fatalf("as %s, %s gives %v (%v), want %v (%v)", ddl, document, got.Rows(), gotFault, want.Rows(), fault)
				}
			}
			if walked < 200 {
				t.Errorf("as %s, only %d documents are regular", ddl, walked)
			}
		}
	}
}

func TestWalkerInfersAsScanner(t *testing.T) {
	r, skipped := documents{rand.New(rand.NewPCG(3, 4))}, 0
	for range 100 {
		quick, _ := NewInferrer(usualOptions())
		slow, _ := NewInferrer(usualOptions())
		for range 200 {
			document := r.next()
			want, got := slow.add(document, slow.observeRecord), (*Fault)(nil)
			if quick.SkipLines(document+"\n") > 0 {
				skipped++
			} else {
				got = quick.AddRecord(document)
			}
			if (got == nil) != (want == nil) || types.SQL(quick.Schema(false)) != types.SQL(slow.Schema(false)) {
				t.Fatalf("after %s the schema is %v (%v), want %v (%v)", document, quick.Schema(false), got, slow.Schema(false), want)
			}
		}
	}
	if skipped < 1000 {
		t.Errorf("only %d documents were skipped", skipped)
	}
}

func TestWalkerSelectsAsScanner(t *testing.T) {
	r := documents{rand.New(rand.NewPCG(5, 6))}
	texts := []string{"$.i", "$.o.s", "$.a[1]", "$.a[1].d", "$[0]", "$[1].a[0]", "$.o", "$.o.a[2].i", "$.m.k1", "$.a[0]"}
	var paths [][]step
	for _, text := range texts {
		path, _ := parsePath(text)
		paths = append(paths, path)
	}
	// A finder has from one path to all.
	for n := range paths {
		s, quick := &selector{scanner: scanner{syntax: querySyntax}}, newFinder(paths[n:]...)
		for range 3000 {
			document := r.next()
			walked := quick.walked(document)
			for k, path := range paths[n:] {
				want, found := s.selectFrom(document, path)
				want = strings.Clone(want)
				if got, ok := s.get(document, path, walked, k); ok != found || ok && got != want {
					t.Fatalf("%s of %s is %q (%v), want %q (%v)", texts[n+k], document, got, ok, want, found)
				}
			}
		}
	}
}
