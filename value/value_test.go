package value

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/iskra-data/iskra/types"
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

func TestValuesSurviveJSON(t *testing.T) {
	type record struct {
		Day   Date
		At    TimestampNTZ
		Price Decimal
	}
	sent := record{NewDate(1969, 12, 31), NewTimestampNTZ(time.Date(2024, 3, 1, 9, 5, 0, 25e7, time.UTC)), NewDecimal(-1990, 2)}
	text, err := json.Marshal(sent)
	if want := `{"Day":"1969-12-31","At":"2024-03-01 09:05:00.25","Price":"-19.90"}`; err != nil || string(text) != want {
		t.Fatalf("got %s, %v, want %s", text, err, want)
	}
	var got record
	if err := json.Unmarshal(text, &got); err != nil || got != sent {
		t.Errorf("got %v, %v, want %v", got, err, sent)
	}
	for _, bad := range []string{`{"Day":"2023-02-29"}`, `{"At":"2024-03-01T09:05:00Z"}`, `{"Price":"1e3"}`} {
		if json.Unmarshal([]byte(bad), &got) == nil {
			t.Errorf("%s was accepted", bad)
		}
	}
}

func TestRowsAndMapsAreJSONObjects(t *testing.T) {
	row := Row{
		Schema: types.StructOf(types.Field{Name: "z"}, types.Field{Name: `"a"`}, types.Field{Name: "empty"}),
		Values: []any{nil, Map{Keys: []any{int32(2), NewDate(2024, 1, 31)}, Values: []any{"two", []any{1.5}}}, Row{}},
	}
	text, err := json.Marshal(row)
	if want := `{"z":null,"\"a\"":{"2":"two","2024-01-31":[1.5]},"empty":{}}`; err != nil || string(text) != want {
		t.Errorf("got %s, %v, want %s", text, err, want)
	}
	if text, err := json.Marshal(Row{Values: []any{1}}); err == nil {
		t.Errorf("a row with no schema gave %s", text)
	}
}
