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

func TestLayoutsAgreeWithSteps(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, pattern := range []string{"dd/MM/yyyy HH:mm:ss", "yyyyMMddHHmmss", "yyyy-MM-dd'T'HH:mm:ss.SSS", "HH:mm:ss,SSSSSS", "MM.dd.yyyy 'é' H"} {
		formatter, _ := NewFormatter(pattern, types.Timestamp)
		parser, _ := NewParser(pattern)
		slowFormatter, slowParser := &Formatter{steps: formatter.steps, rest: formatter.steps}, &Parser{steps: parser.steps}
		for range 5000 {
			micros := int64(random.Uint64()) >> (4 + random.IntN(10))
			text := formatter.Append(nil, micros, time.UTC)
			if want := slowFormatter.Append(nil, micros, time.UTC); string(text) != string(want) {
				t.Fatalf("%s gives %s, want %s", pattern, text, want)
			}
			text[random.IntN(len(text))] = "01239/:. t"[random.IntN(10)]
			got, ok := parser.TimestampNTZ(string(text))
			if want, wantOK := slowParser.TimestampNTZ(string(text)); ok != wantOK || ok && got != want {
				t.Fatalf("%s reads %s as %d (%v), want %d (%v)", pattern, text, got, ok, want, wantOK)
			}
		}
	}
}

func TestUsualSpellingsAgreeWithTheScanner(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 20000 {
		text := AppendTimestamp(nil, int64(random.Uint64())>>(6+random.IntN(8))/1000*1000, time.UTC)
		text = append(text, "Z"[:random.IntN(2)]...)
		text[random.IntN(len(text))] = "01239-:. T"[random.IntN(10)]
		// A leading space keeps a text from the quick way.
		got, ok := ParseTimestamp(string(text), time.UTC)
		if want, wantOK := ParseTimestamp(" "+string(text), time.UTC); text[0] != 'T' && (ok != wantOK || ok && got != want) {
			t.Fatalf("%s is %d (%v), want %d (%v)", text, got, ok, want, wantOK)
		}
		_, isDate := ScanDate(string(text[:10]))
		if _, _, isClock := ScanClock(string(text[:19])); IsDate(string(text[:10])) != isDate || IsClock(string(text[:19])) != isClock {
			t.Fatalf("the tests of %s differ from its readings", text)
		}
	}
}

func TestDateFieldsAgreeWithGo(t *testing.T) {
	var dates []int32
	for days := int32(-40000); days < 60000; days += 3 {
		dates = append(dates, days)
	}
	for field, want := range map[*DateField]func(time.Time) int{
		Year: time.Time.Year, DayOfMonth: time.Time.Day, DayOfYear: time.Time.YearDay,
		ISOWeek: func(t time.Time) int { _, week := t.ISOWeek(); return week },
		ISOYear: func(t time.Time) int { year, _ := t.ISOWeek(); return year },
	} {
		got := make([]int32, len(dates))
		field.Fill(got, dates)
		for i, days := range dates {
			if date := time.Unix(int64(days)*secondsPerDay, 0).UTC(); int(got[i]) != want(date) {
				t.Fatalf("a field of %v is %d, want %d", date, got[i], want(date))
			}
		}
	}
}
