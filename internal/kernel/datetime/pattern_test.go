package datetime

import (
	"math/rand/v2"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/iskra-data/iskra/types"
)

func TestPatternsReadWhatTheyPrint(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	zone, _ := LoadZone("Australia/Lord_Howe")
	for _, pattern := range []string{
		"yyyy-MM-dd'T'HH:mm:ss.SSSSSSXXXXX", "d MMMM y G, h:m:s a SSSSSSSSS OOOO", "[yyyy/DDD ]kkmmss.SSSSSS[ O]",
	} {
		formatter, err := NewFormatter(pattern, types.Timestamp)
		if err != nil {
			t.Fatal(err)
		}
		parser, err := NewParser(pattern)
		if err != nil {
			t.Fatal(err)
		}
		for range 2000 {
			micros := int64(random.Uint64()) >> random.IntN(16)
			text := string(formatter.Append(nil, micros, zone))
			if back, ok := parser.Timestamp(text, time.UTC); !ok || back != micros {
				t.Fatalf("%s reads %s as %d, want %d", pattern, text, back, micros)
			}
		}
	}
}

func FuzzPattern(f *testing.F) {
	f.Add("yyyyMMdd[ HH:mm[:ss.SSS]][zzz]", "20440229 23:59PST", int64(0))
	f.Add("G y 'o''clock' D a K VV O xxxx", "BC 7 o'clock 366 pm 0 Asia/Tokyo GMT+9 +0900", int64(-1)<<63)
	f.Fuzz(func(t *testing.T, pattern, text string, micros int64) {
		zone, _ := LoadZone("America/St_Johns")
		if p, err := NewParser(pattern); err == nil {
			p.Timestamp(text, zone)
			p.Date(text)
		}
		if p, err := NewFormatter(pattern, types.Timestamp); err == nil && utf8.ValidString(pattern) {
			if printed := p.Append(nil, micros, zone); !utf8.Valid(printed) {
				t.Errorf("%q prints %q", pattern, printed)
			}
		}
		if micros, ok := ParseTimestampNTZ(text); ok {
			if days, ok := ParseDate(text); !ok || days != DateOf(micros, time.UTC) {
				t.Errorf("%q is day %d as a date, and %d as a timestamp", text, days, micros)
			}
		}
	})
}
