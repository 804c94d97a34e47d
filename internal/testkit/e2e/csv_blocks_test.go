//go:build cgo

package e2e_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/iskra-data/iskra"
	"github.com/iskra-data/iskra/value"
)

// randomCSV returns a file whose columns mostly keep to a type. One value or record in rarity is odd.
func randomCSV(r *rand.Rand, rarity int) string {
	pick := func(choices ...string) string { return choices[r.IntN(len(choices))] }
	usual := []func() string{
		func() string { return fmt.Sprint(r.IntN(1e9)>>r.IntN(30) - 5) },
		func() string { return fmt.Sprint(float64(r.IntN(1e7)-1e5) / 1000) },
		func() string { return fmt.Sprintf("20%02d-%02d-%02d", r.IntN(100), 1+r.IntN(12), 1+r.IntN(28)) },
		func() string {
			return "2024-02-29" + pick(" ", "T") + "23:59:59" + pick("", "", ".5", ".123456", "Z", ".120Z")
		},
		func() string { return pick("true", "FALSE") },
		func() string {
			return pick("a", "café", "twelve bytes", "more than twelve", `"a, b"`, " x ", `5" pipe`, "東京", `a\b`)
		},
	}
	odd := []string{"", "", "NA", " 1", "007", "-0", "2.5", "1.500", "0.500", "-.5", "5.", "1e3", "2147483648", "-2147483648", "9007199254740993",
		"123456789012345678901", "0.12345678901234567", `"12"`, `""`, `"1,5"`, "2023-02-29", "2024-02-29", "2024-1-2", "2024-01-02 24:00:00",
		"2024-01-02 03:04:05+01:00", "2024", `"say ""hi"""`, `"say \"hi\""`, `"a"b`, ` "a"`, "\"two\nlines\"", "\"two\r\nlines\"", "\t", "\x01", "-1"}
	end, quoted := pick("\n", "\n", "\r\n"), r.IntN(5) == 0
	lines := []string{"i,d,day,ts,ok,text"}
	for range 300 {
		var fields []string
		for _, next := range usual {
			field := next()
			if quoted && !strings.Contains(field, `"`) {
				field = `"` + field + `"`
			}
			if r.IntN(rarity) == 0 {
				field = pick(odd...)
			}
			fields = append(fields, field)
		}
		line := strings.Join(fields, ",")
		if r.IntN(2*rarity) == 0 {
			line = pick("", " ", ",,,,,", "#"+line, line+",", line+",x", "1,2", lines[0], "Total,1,,,,", line+"\r"+line, line+"\xff")
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, end) + pick("", end)
}

// With maxCharsPerColumn, each record is read on its own. Blocks must give the same types, rows and errors.
func TestCSVBlocksAgreeWithRecords(t *testing.T) {
	s, r, path := open(t), rand.New(rand.NewPCG(1, 2)), filepath.Join(t.TempDir(), "a.csv")
	const ddl = "i INT, d DECIMAL(9, 3), day DATE, ts TIMESTAMP, ok BOOLEAN, text STRING"
	schema, _ := iskra.ParseSchema(ddl)
	withCorrupt, _ := iskra.ParseSchema(ddl + ", _corrupt_record STRING")
	spark := s.Read().Format("csv").Option("header", true)
	readers := []iskra.Reader{s.Loader(), s.Loader().Option("summaryRows", "skip").Option("mode", "PERMISSIVE"), s.Loader().Schema(schema),
		spark.Option("inferSchema", true).Option("mode", "PERMISSIVE"), spark.Schema(schema), spark.Schema(withCorrupt),
		spark.Schema(schema).Option("mode", "DROPMALFORMED").Option("comment", "#").Option("nullValue", "NA"),
		spark.Option("inferSchema", true).Option("multiLine", true).Option("escape", `"`).Option("nullValue", "-1").Option("mode", "PERMISSIVE")}
	outcome := func(df iskra.DataFrame) (string, bool) {
		schema, _ := df.Schema(t.Context())
		rows, err := iskra.Collect[value.Row](t.Context(), df)
		var text strings.Builder
		for _, row := range rows {
			fmt.Fprintf(&text, "%q\n", fmt.Sprint(row.Values))
		}
		message, _, _ := strings.Cut(fmt.Sprint(err), "\nat ")
		return fmt.Sprintln(schema, message, text.String()), err == nil
	}
	answered := 0
	for i := range 60 {
		if err := os.WriteFile(path, []byte(randomCSV(r, []int{20, 300, 1500}[i%3])), 0o644); err != nil {
			t.Fatal(err)
		}
		for j, reader := range readers {
			got, ok := outcome(reader.Load(path))
			if want, _ := outcome(reader.Option("maxCharsPerColumn", 1<<30).Load(path)); got != want {
				at := 0
				for at < min(len(got), len(want)) && got[at] == want[at] {
					at++
				}
				t.Fatalf("file %d, reader %d: got …%.300s\nwant …%.300s", i, j, got[max(0, at-100):], want[max(0, at-100):])
			}
			if ok {
				answered++
			}
		}
	}
	if answered < 200 {
		t.Errorf("only %d reads gave rows", answered)
	}
}
