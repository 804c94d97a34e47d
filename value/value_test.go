package value

import (
	"strings"
	"testing"
	"time"
)

func TestParseDecimal(t *testing.T) {
	nines := strings.Repeat("9", 38)
	for text, want := range map[string]string{
		"-19.990": "-19.990", "+.5": "0.5", "007.": "7", "-" + nines: "-" + nines, "0." + nines: "0." + nines,
		"": "", ".": "", "1e3": "", "1_0": "", "--1": "", nines + "9": "", "1." + nines: "",
	} {
		if d, err := ParseDecimal(text); (err != nil) != (want == "") || err == nil && d.String() != want {
			t.Errorf("ParseDecimal(%q) = %v, %v, want %q", text, d, err, want)
		}
	}
	if a, b := NewDecimal(-15, 1), NewDecimal(-150, 2); a.Cmp(b) != 0 || a.Cmp(Decimal{}) != -1 || b.Float64() != -1.5 {
		t.Errorf("%v and %v are not both -1.5", a, b)
	}
}

func TestDatesAndClocks(t *testing.T) {
	if got := NewDate(1969, 11, 31).String(); got != "1969-12-01" {
		t.Errorf("got %s", got)
	}
	evening := time.Date(2024, 3, 1, 23, 30, 0, 1500, time.FixedZone("", -5*3600))
	if got := NewTimestampNTZ(evening).String(); got != "2024-03-01 23:30:00.000001" {
		t.Errorf("got %s", got)
	}
}
