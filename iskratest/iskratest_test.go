//go:build cgo

package iskratest_test

import (
	"strings"
	"testing"

	"github.com/iskra-data/iskra"
	"github.com/iskra-data/iskra/iskratest"
)

func TestDiff(t *testing.T) {
	s, err := iskra.Open(t.Context(), iskra.Remote(""))
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	for _, c := range []struct {
		got, want string
		option    iskratest.Option
		diff      string
	}{
		{got: "VALUES (1, double('nan')), (2, NULL)", want: "VALUES (2, NULL), (1, double('nan'))"},
		{got: "VALUES map(1, 2, 3, 4)", want: "VALUES map(3, 4, 1, 2)"},
		{got: "VALUES (1e0, 1e0), (1.0000001e0, 2e0)", want: "VALUES (1e0, 2e0), (1.0000001e0, 1e0)", option: iskratest.Within(1e-6)},
		{got: "VALUES array(1.1e0)", want: "VALUES array(1e0)", option: iskratest.Within(1e-6), diff: "- [1]\n+ [1.1]\n"},
		{got: "VALUES -0e0", want: "VALUES 0e0", diff: "+ -0\n- 0\n"},
		{got: "VALUES 1, 1", want: "VALUES 1", diff: "want has 1 and got has 2:\n  col1\n+ 1\n"},
		{got: "VALUES ('pen', 'NULL'), ('ink', '')", want: "VALUES ('pen', NULL), ('ink', '')",
			diff: "  col1  | col2\n+ \"pen\" | \"NULL\"\n- \"pen\" | NULL\n"},
		{got: "VALUES 1, 2, 3", want: "VALUES 1, 3", option: iskratest.InOrder(), diff: "- row 2: 3\n+ row 2: 2\n+ row 3: 3\n"},
		{got: "SELECT 1L AS n LIMIT 0", want: "SELECT 1 AS n LIMIT 0", diff: "- n int\n+ n bigint\n"},
		{got: "FROM range(30)", want: "FROM range(0)", diff: "and 10 more\n"},
	} {
		got, _ := s.SQL(t.Context(), c.got) // a DataFrame has its error too
		want, _ := s.SQL(t.Context(), c.want)
		if diff, err := iskratest.Diff(t.Context(), got, want, c.option); err != nil ||
			!strings.HasSuffix(diff, c.diff) || (diff == "") != (c.diff == "") {
			t.Errorf("%s against %s: %v\n%s\nwant the end\n%s", c.got, c.want, err, diff, c.diff)
		}
	}
	if _, err := iskratest.Diff(t.Context(), s.Range(0, 1), s.Table("absent")); err == nil || !strings.HasPrefix(err.Error(), "want: ") {
		t.Errorf("got %v", err)
	}
}
