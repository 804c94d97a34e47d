//go:build cgo

package lake_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/iskra-data/iskra"

	"github.com/iskra-data/iskra/internal/testkit/sessiontest"
)

// iskra and another library take turns at changing a table. Both must read what a map holds, at every version.

// item is a row. Its other columns are functions of these, which testdata/peer.py has too.
type item struct {
	ID int64   `json:"id"`
	K  *string `json:"k"`
	V  int64   `json:"v"`
}

const (
	derived = "SELECT id, k, v, date_add(DATE'1969-12-01', int(id % 90)) day, CAST(id / 100 AS DECIMAL(12, 2)) price, " +
		"timestamp_micros(id * 1000001) at, named_struct('tags', array(string(id), NULL)) more FROM "
	// described has the same text for a row as the peer gives.
	described = "SELECT id, k, v, day, price, unix_micros(at), more.tags[0] FROM "
)

// turn is one change. Filters are on K if it is set, and else on the IDs from Low to High.
type turn struct {
	Action  string  `json:"action"`
	Rows    []item  `json:"rows"`
	K       *string `json:"k"`
	Low     int64   `json:"low"`
	High    int64   `json:"high"`
	Version string  `json:"version"`
}

func (c turn) covers(row item) bool {
	if c.K != nil {
		return row.K != nil && *row.K == *c.K
	}
	return row.ID >= c.Low && row.ID <= c.High
}

func (c turn) filter() string {
	if c.K != nil {
		return "k = '" + *c.K + "'"
	}
	return fmt.Sprintf("id BETWEEN %d AND %d", c.Low, c.High)
}

type model map[int64]item

// The keys are plain, since deltalake's merge repeats the rows of its own files if their folder's name needs escaping.
var keys = []*string{nil, new("a"), new("b-1"), new("c")}

func (m model) draw(random *rand.Rand, actions []string) turn {
	c := turn{Action: actions[random.IntN(len(actions))], Low: random.Int64N(3000), K: keys[max(0, random.IntN(6)-2)]}
	c.High = c.Low + random.Int64N(800)
	count, taken := map[string]int{"append": 400, "merge": 40, "replace": 2000, "overwrite": 300}[c.Action], map[int64]bool{}
	for range count {
		row := item{random.Int64N(3000), keys[random.IntN(len(keys))], random.Int64N(1000)}
		old, exists := m[row.ID]
		free := !exists || c.Action == "merge" || c.Action == "overwrite" || c.Action == "replace" && c.covers(old)
		if free && !taken[row.ID] && (c.Action != "replace" || c.covers(row)) {
			c.Rows, taken[row.ID] = append(c.Rows, row), true
		}
	}
	return c
}

func (m model) apply(c turn) {
	for id, row := range m {
		switch {
		case c.Action == "overwrite", (c.Action == "delete" || c.Action == "replace") && c.covers(row):
			delete(m, id)
		case c.Action == "update" && c.covers(row):
			m[id] = item{id, row.K, row.V + 1}
		}
	}
	for _, row := range c.Rows {
		m[row.ID] = row
	}
}

func (s *site) take(c turn) {
	s.Helper()
	s.must(iskra.FromSlice(s.Session, c.Rows).CreateOrReplaceTempView(s.Context(), "drawn"))
	s.run(map[string]string{
		"append":    "INSERT INTO $t " + derived + "drawn",
		"overwrite": "INSERT OVERWRITE $t " + derived + "drawn",
		"replace":   "INSERT INTO $t REPLACE WHERE " + c.filter() + " " + derived + "drawn",
		"delete":    "DELETE FROM $t WHERE " + c.filter(),
		"update":    "UPDATE $t SET v = v + 1 WHERE " + c.filter(),
		"merge": "MERGE INTO $t t USING (" + derived +
			"drawn) s ON t.id = s.id WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *",
		"compact": "OPTIMIZE $t",
	}[c.Action])
}

// startPeer returns a function that has the other library take a turn, or read a version, and gives its answer.
func (s *site) startPeer(python string) func(turn) string {
	peer := exec.CommandContext(s.Context(), python, "testdata/peer.py", s.format, s.path)
	peer.Stderr = os.Stderr
	in, err := peer.StdinPipe()
	s.must(err)
	out, err := peer.StdoutPipe()
	s.must(err)
	s.must(peer.Start())
	s.Cleanup(func() { _ = peer.Wait() })
	answers := json.NewDecoder(out)
	return func(c turn) string {
		var rows []string
		s.must(json.NewEncoder(in).Encode(c))
		s.must(answers.Decode(&rows))
		slices.Sort(rows)
		return strings.Join(rows, "; ")
	}
}

func (s *site) takeTurns(python, design string, seed uint64, ours, theirs string) {
	s.must(iskra.FromSlice(s.Session, []item{{0, nil, 0}}).CreateOrReplaceTempView(s.Context(), "drawn"))
	s.run("CREATE TABLE $t $using " + design + " AS " + derived + "drawn")
	ask, random, m := s.startPeer(python), rand.New(rand.NewPCG(seed, 17)), model{0: {}}
	versions := map[string]model{}
	for n := range 30 {
		c := m.draw(random, strings.Fields([]string{ours, theirs}[n%2]))
		if n%2 == 0 {
			s.take(c)
		} else {
			ask(c)
		}
		m.apply(c)
		version := s.version()
		s.Logf("%d: %s of %d rows, where %s, gives %s", n, c.Action, len(c.Rows), c.filter(), version)
		if before, ok := versions[version]; ok && !maps.EqualFunc(before, m, func(a, b item) bool { return a.V == b.V }) {
			s.Fatal("the turn has made no version")
		}
		versions[version] = maps.Clone(m)
	}
	for version, m := range versions {
		s.must(iskra.FromSlice(s.Session, slices.Collect(maps.Values(m))).CreateOrReplaceTempView(s.Context(), "model"))
		for _, c := range []turn{{High: 3000}, m.draw(random, []string{"read"})} {
			c.Action, c.Version = "read", version
			want := s.value(described + "(" + derived + "model) WHERE " + c.filter())
			s.expect(described+"$t VERSION AS OF "+version+" WHERE "+c.filter(), want)
			if got := ask(c); got != want {
				s.Fatalf("at version %s, where %s, the peer reads\n%.500s\nwant\n%.500s", version, c.filter(), got, want)
			}
		}
	}
}

func TestTurnsWithDeltaRS(t *testing.T) {
	python := sessiontest.Needs(t, "ISKRA_TEST_PYTHON", "a Python that has the packages of bench/peers/environment.yml")
	const all = "append append merge merge delete update replace overwrite compact"
	for seed, design := range []string{"", "PARTITIONED BY (k) TBLPROPERTIES ('delta.enableChangeDataFeed' = 'true')",
		"PARTITIONED BY (k) TBLPROPERTIES ('delta.enableDeletionVectors' = 'true', 'delta.checkpointInterval' = '4')"} {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			theirs := all + " checkpoint"
			if strings.Contains(design, "DeletionVectors") {
				// Where a file has a vector, its compaction leaves the file in the table, and its update passes over other files.
				theirs = "append merge merge overwrite checkpoint"
			}
			localSite(t, "delta").takeTurns(python, design, uint64(seed), all, theirs)
		})
	}
}

func TestTurnsWithPyIceberg(t *testing.T) {
	python := sessiontest.Needs(t, "ISKRA_TEST_PYICEBERG", "a Python that has the packages of .ci/pyiceberg.yml")
	const both = "append append merge merge delete replace overwrite"
	for seed, design := range []string{"", "PARTITIONED BY (k)"} {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			restSite(t).takeTurns(python, design, uint64(seed), both+" update", both+" repartition")
		})
	}
}
