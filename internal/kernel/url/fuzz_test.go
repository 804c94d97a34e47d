package url

import (
	"testing"
	"unicode/utf8"

	"github.com/iskra-data/iskra/internal/testkit/fuzztest"
)

func FuzzURL(f *testing.F) {
	fuzztest.Text(f, []string{"https://me:x@[::1]:80/a%20b/é?k=v&k2=#top", "mailto:a@b.example", "//1.2.3.4/%e9+",
		"http://«a.»b/«%41»?«k=v&»"}, func(t *testing.T, text string) {
		if u, ok := Parse(text); ok {
			for _, name := range []string{"HOST", "PATH", "QUERY", "REF", "PROTOCOL", "FILE", "AUTHORITY", "USERINFO"} {
				u.Part(name)
			}
		}
		if decoded, err := Decode(nil, text); err == nil && !utf8.Valid(decoded) {
			t.Errorf("decoded as %q", decoded)
		}
		encoded, _ := Encode(nil, text)
		if again, err := Decode(nil, string(encoded)); err != nil || string(again) != text {
			t.Errorf("%q reads back as %q: %v", encoded, again, err)
		}
	})
}
