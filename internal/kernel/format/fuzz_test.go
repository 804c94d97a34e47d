package format

import (
	"math"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/iskra-data/iskra/internal/kernel/number"
	"github.com/iskra-data/iskra/internal/testkit/fuzztest"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

func checkText(t *testing.T, printed []byte) {
	t.Helper()
	if !utf8.Valid(printed) {
		t.Errorf("printed %.200q", printed)
	}
}

// An input is a format of to_number, a bar, and a number in that format.
func FuzzTemplate(f *testing.F) {
	fuzztest.Text(f, []string{"S$999,099.99|-$12,345.6", "9G999D00PR|<1,000.25>", "MI.99|-.5",
		"0009MI| 0012-", "«9»|«1»", "«9,»9|«1,»1", "9|« »1"}, func(t *testing.T, text string) {
		source, input, _ := strings.Cut(text, "|")
		template, err := ParseTemplate(source)
		if !fuzztest.Accepted(t, err) {
			return
		}
		checkText(t, template.Append(nil, vector.Int128{}, 2))
		if template.Type().Precision > types.MaxPrecision {
			return
		}
		n, err := template.Parse(input)
		if err != nil {
			return
		}
		printed := string(template.Append(nil, n, template.Type().Scale))
		// A zero can be printed with no digit at all.
		if again, err := template.Parse(printed); err == nil && again != n || strings.Contains(printed, "#") {
			t.Errorf("%q is printed as %q", input, printed)
		}
	})
}

func FuzzDecimalPattern(f *testing.F) {
	large, _ := number.ParseDecimal("-"+strings.Repeat("9", 38), types.Decimal{Precision: 38})
	fuzztest.Text(f, []string{"#,##0.00;(#)", "'#'é0.###%", "00.0E0", "¤ #‰", "«0».«0»", "«#,»#.«#»", "«''»0"},
		func(t *testing.T, source string) {
			p, err := ParsePattern(source)
			if !fuzztest.Accepted(t, err) {
				return
			}
			for _, x := range []float64{0, -0.995, 1234.5, math.MaxFloat64, math.SmallestNonzeroFloat64, math.NaN(), math.Inf(-1)} {
				checkText(t, p.AppendDouble(nil, x))
			}
			checkText(t, p.AppendDecimal(nil, large, 0))
			checkText(t, p.AppendDecimal(nil, large, 38))
		})
}

func FuzzPrintf(f *testing.F) {
	// These widths are within the limit on a string, and rightly take memory.
	wide := regexp.MustCompile(`(^|\D)0*[1-9]\d{3,8}(\D|$)`)
	args := []Value{{Type: types.String, Text: "é😀ß"}, {Type: types.Long, Int: math.MinInt64}, {Type: types.Double, Float: 9.995e-5}, {},
		{Type: types.Int, Int: 0xd800}, {Type: types.Decimal{Precision: 5, Scale: 2}}, {Type: types.Boolean}}
	fuzztest.Text(f, []string{"%-8.2S|%(,020d|%+.3e|%b%n",
		"%3$#g %<10.0f %5$x %6$,.1f %%", "%5$c", "«%1$s»", "%«0»1d", "%3$.«9»f", "%«9»s"}, func(t *testing.T, source string) {
		if wide.MatchString(source) {
			return
		}
		if printed, err := new(Printer).Append(nil, source, args); fuzztest.Accepted(t, err) {
			checkText(t, printed)
		}
	})
}
