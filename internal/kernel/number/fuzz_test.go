package number

import (
	"math"
	"strconv"
	"testing"

	"github.com/iskra-data/iskra/internal/testkit/fuzztest"
	"github.com/iskra-data/iskra/types"
)

func FuzzNumber(f *testing.F) {
	decimal := types.Decimal{Precision: 38, Scale: 6}
	fuzztest.Text(f, []string{" -12 ", "+1.25e-3", "0x1.8p1d", "-Infinity", ".5F",
		"9223372036854775807", "«9»", "0.«0»1", "1e«9»", "«0»1e-«0»1"}, func(t *testing.T, text string) {
		x, isDouble := ParseDouble(text)
		if again, ok := ParseDouble(string(AppendDouble(nil, x))); !ok || again != x && !math.IsNaN(x) {
			t.Errorf("%v reads back as %v", x, again)
		}
		if n, ok := ParseInt(text, 64); ok {
			if whole, ok := ParseTruncatedInt(text, 64); !ok || whole != n || isDouble && x != float64(n) {
				t.Errorf("%.100q is %d, %d and %v", text, n, whole, x)
			}
		}
		if n, err := ParseDecimal(text, decimal); err == nil {
			printed := n.Text(decimal.Scale)
			near, _ := strconv.ParseFloat(printed, 64)
			if again, err := ParseDecimal(printed, decimal); err != nil ||
				again != n || isDouble && math.Abs(near-x) > 1e-6+math.Abs(x)*1e-15 {
				t.Errorf("%.100q is %s as a decimal, and %v as a double", text, printed, x)
			}
		}
	})
}
