package format

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/iskra-data/iskra/internal/store"
)

func TestPiecesShareOutEveryLineOnce(t *testing.T) {
	random, path := rand.New(rand.NewPCG(5, 6)), filepath.Join(t.TempDir(), "lines")
	for round := range 300 {
		var text strings.Builder
		for range random.IntN(30) {
			text.WriteString([]string{"a", "bc", "\n", "\r", "\r\n"}[random.IntN(5)])
			if round%30 == 0 && random.IntN(8) == 0 {
				text.WriteString(strings.Repeat("x", LineBuffer-random.IntN(9)))
			}
		}
		if err := os.WriteFile(path, []byte(text.String()), 0o666); err != nil {
			t.Fatal(err)
		}
		entry, _ := store.Local{}.Stat(t.Context(), path)
		for sep, pattern := range map[string]string{"": `\r\n|\r|\n`, "\r\n": `\r\n`, "a": "a"} {
			want := regexp.MustCompile(pattern).Split(text.String(), -1)
			if want[len(want)-1] == "" {
				want = want[:len(want)-1]
			}
			var got []string
			r, step := LineReader{Lines: Lines{Sep: sep}}, 1+random.Int64N(entry.Size+1)
			for start := int64(0); start <= entry.Size; start += step {
				if err := r.Open(t.Context(), Piece{&File{Entry: entry, FS: store.Local{}}, 0, start, start + step}); err != nil {
					t.Fatal(err)
				}
				for line, ok := r.Next(); ok; line, ok = r.Next() {
					got = append(got, strings.Clone(line))
				}
			}
			r.Close()
			if !slices.Equal(got, want) {
				t.Fatalf("%.80q, cut at %q in pieces of %d, gives %.20q", text.String(), sep, step, got)
			}
		}
	}
}
