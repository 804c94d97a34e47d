package golden

import (
	"strings"
	"testing"

	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

func TestFormatKeepsTheFile(t *testing.T) {
	const text = "# top\n\nset a=1\nset b=x y\n\n# why\nrun sums ordered\ndiffers: reason\nSELECT\n1\n----\n----\n\nrun\nSELECT 2\n"
	blocks := parse(text)
	if got := format(blocks); got != text {
		t.Errorf("got %q", got)
	}
	if got := strings.Join(blocks[1].args, ","); got != "a=1,b=x y" {
		t.Errorf("settings are %s", got)
	}
	if b := blocks[2]; b.line != 7 || b.name() != "sums" || !b.ordered() || b.differs != "reason" || b.input != "SELECT\n1" {
		t.Errorf("got %+v", b)
	}
}

func TestJudge(t *testing.T) {
	schema := types.StructOf(types.Field{Type: types.Double}, types.Field{Type: types.String})
	rows := func(row string) answer { return answer{schema: schema, lines: []string{"head", row}} }
	fails := func(c sparkerr.Condition) answer { return answer{err: &sparkerr.Error{Condition: c}} }
	for _, c := range []struct {
		got  answer
		want string
		same bool
	}{
		{rows("0.30000000000000004 | a"), "head\n0.3 | a", true},
		{rows("0.3000001 | a"), "head\n0.3 | a", false},
		{rows("-0.0 | a"), "head\n0.0 | a", false},
		{rows("10000000.0 | a"), "head\n1.0E7 | a", false},
		{rows("1.0 | 0.30000000000000004"), "head\n1.0 | 0.3", false},
		{rows("1.0 | a"), "other\n1.0 | a", false},
		{rows("1.0 | a"), "head", false},
		{rows("1.0 | a"), "error", false},
		{fails("A.B"), "error: A.B", true},
		{fails("A"), "error: A.B", true},
		{fails("A.C"), "error: A.B", false},
		{fails("A"), "error: AB", false},
		{fails("A"), "error", true},
		{fails(sparkerr.Bug), "error", false},
	} {
		b := &block{directive: "run", want: strings.Split(c.want, "\n")}
		if passed := b.judge(c.got) == ""; passed != c.same {
			t.Errorf("%q against %q: passed = %t", c.got, c.want, passed)
		}
		b.differs = "known"
		if passed := b.judge(c.got) == ""; passed == c.same {
			t.Errorf("%q against %q as a known difference: passed = %t", c.got, c.want, passed)
		}
	}
}
