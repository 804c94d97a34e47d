package worker_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/iskra-data/iskra"
	"github.com/iskra-data/iskra/internal/testkit/sparktest"
	"github.com/iskra-data/iskra/value"
)

// filledLate is the trap: a worker never comes to the line that fills it.
var filledLate map[string]int

func TestMain(m *testing.M) {
	iskra.Worker()
	filledLate = map[string]int{"a": 1}
	m.Run()
	shared.Close()
}

// shared saves each test the upload, and the start of Python.
var shared *iskra.Session

func cluster(t *testing.T) *iskra.Session {
	if address := sparktest.Address(t); shared == nil {
		var err error
		var options []iskra.Option
		for key, value := range sparktest.Settings() {
			options = append(options, iskra.Setting(key, value))
		}
		if shared, err = iskra.Open(t.Context(), append(options, iskra.Remote(address), inBerlin)...); err != nil {
			t.Fatal(err)
		}
	}
	return shared
}

var inBerlin = iskra.Setting("spark.sql.session.timeZone", "Europe/Berlin")

func open(t *testing.T, options ...iskra.Option) *iskra.Session {
	s, err := iskra.Open(t.Context(), append(options, inBerlin)...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.Close() })
	return s
}

// inWorkers runs a test on each engine that has worker processes.
func inWorkers(t *testing.T, test func(t *testing.T, s *iskra.Session)) {
	t.Run("local", func(t *testing.T) { test(t, open(t, iskra.LocalWorkers())) })
	t.Run("cluster", func(t *testing.T) { test(t, cluster(t)) })
}

// A query must give the same columns and rows with workers as without.
type query struct {
	name    string
	build   func(*iskra.Session) iskra.DataFrame
	ordered bool
}

func (q query) run(t *testing.T, s *iskra.Session) []string {
	t.Helper()
	df := q.build(s)
	schema, err := df.Schema(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	rows, err := iskra.Collect[value.Row](t.Context(), df)
	if err != nil {
		t.Fatal(err)
	}
	var lines []string
	for _, row := range rows {
		lines = append(lines, fmt.Sprint(row))
	}
	if !q.ordered {
		slices.Sort(lines)
	}
	return slices.Insert(lines, 0, schema.String())
}

func compare(t *testing.T, queries ...query) {
	embedded := open(t)
	inWorkers(t, func(t *testing.T, s *iskra.Session) {
		for _, q := range queries {
			t.Run(q.name, func(t *testing.T) {
				if got, want := q.run(t, s), q.run(t, embedded); !slices.Equal(got, want) {
					t.Errorf("got\n%.2000s\nwant\n%.2000s", strings.Join(got, "\n"), strings.Join(want, "\n"))
				}
			})
		}
	})
}
