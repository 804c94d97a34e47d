//go:build cgo

package embedded_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/iskra-data/iskra"
	"github.com/iskra-data/iskra/sparkerr"
)

func TestArithmeticErrorPointsAtItsOperator(t *testing.T) {
	s, err := iskra.Open(t.Context(), iskra.Remote(""))
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	// The mark is before the operator, and is missing where more than one could have failed.
	for _, marked := range []string{
		"SELECT id + 1, 5 ▸/ id FROM range(3)",
		"SELECT id + 1, CAST(id AS INT) ▸+ 2147483647 FROM range(3)",
		"SELECT sum(id) FROM range(3) WHERE id IN (SELECT id ▸* 9223372036854775807 - 1 FROM range(3))",
		"WITH t AS (SELECT -3 ▸- 9223372036854775806L * id AS n FROM range(2)) SELECT * FROM t UNION SELECT * FROM t",
		"SELECT id + 1, id + 9223372036854775807 FROM range(3)",
		"SELECT CAST(id AS INT) + 1, INTERVAL '178956970-7' YEAR TO MONTH + make_ym_interval(CAST(id AS INT)) FROM range(3)",
	} {
		df, err := s.SQL(t.Context(), strings.Replace(marked, "▸", "", 1))
		if err == nil {
			err = df.Write().Format("noop").Save(t.Context(), "unused")
		}
		e, ok := errors.AsType[*sparkerr.Error](err)
		if !ok || e.Condition == sparkerr.Bug {
			t.Errorf("%s: %v", marked, err)
		} else if want := strings.Index(marked, "▸"); want >= 0 && e.Position.Offset != want ||
			want < 0 && e.Position.Offset == strings.Index(marked, "+") {
			t.Errorf("%s: %v", marked, err)
		}
	}
}
