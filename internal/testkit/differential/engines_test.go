//go:build cgo

package differential

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/iskra-data/iskra"
	"github.com/iskra-data/iskra/internal/conf"
	"github.com/iskra-data/iskra/internal/testkit/sparktest"
	"github.com/iskra-data/iskra/iskratest"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/value"
)

var (
	count     = flag.Int("pipelines", 100, "how many random pipelines to compare")
	firstSeed = flag.Int("seed", 0, "the seed of the first pipeline; each next one has the next number")
)

// perQuery is how many seeds in a row share their settings, and one query on Spark.
const perQuery = 25

var zones = []string{"America/New_York", "UTC", "America/Sao_Paulo"}

type row struct {
	Seed  int32
	Cells []*string
	Near  *float64
}

type engines struct {
	*testing.T
	embedded, cluster *iskra.Session
	// unoptimized is embedded with every rule of the optimizer off.
	unoptimized *iskra.Session
	values      map[kind][]any
}

func (e engines) check(err error) {
	if err != nil {
		e.Fatal(err)
	}
}

func (e engines) open(address string) *iskra.Session {
	options := []iskra.Option{iskra.Remote(address), iskra.Threads(1)}
	settings := sparktest.Settings()
	// Compiling and shuffling would take most of Spark's time.
	settings["spark.sql.codegen.factoryMode"], settings["spark.sql.shuffle.partitions"], settings["spark.sql.autoBroadcastJoinThreshold"] = "NO_CODEGEN", "1", "-1"
	for key, value := range settings {
		options = append(options, iskra.Setting(key, value))
	}
	s, err := iskra.Open(e.Context(), options...)
	e.check(err)
	e.Cleanup(func() { s.Close() })
	return s
}

func TestEnginesAgree(t *testing.T) {
	e := engines{T: t, values: map[kind][]any{}}
	e.cluster, e.embedded = e.open(sparktest.Address(t)), e.open("")
	e.unoptimized = e.open("")
	e.check(e.unoptimized.Set(t.Context(), conf.ExcludedRules.Key, "*"))
	for k, texts := range awkward {
		var casts []string
		for _, text := range texts {
			casts = append(casts, "CAST("+text+" AS "+sqlTypes[k]+")")
		}
		rows, err := iskra.Collect[value.Row](t.Context(), e.embedded.Range(0, 1).SelectExpr(casts...))
		e.check(err)
		e.values[k] = rows[0].Values
	}
	failing := 0
	for from, end := *firstSeed, *firstSeed+*count; from < end; {
		to := min(from-from%perQuery+perQuery, end)
		failing += e.compare(from, to)
		from = to
		if from%100 == 0 || from == end {
			t.Logf("compared the seeds %d to %d; %d of them are an error on both engines", *firstSeed, from-1, failing)
		}
	}
}

func (e engines) start(s *iskra.Session, seed int) *pipeline {
	return &pipeline{Rand: rand.New(rand.NewPCG(uint64(seed), 0)), session: s, values: e.values}
}

func (e engines) build(s *iskra.Session, seed int) (iskra.DataFrame, string) {
	p := e.start(s, seed)
	df := p.build(seed)
	return df, strings.Join(p.story, "\n")
}

type outcome struct {
	rows []row
	err  error
}

// run runs the seeds as one query, and if that fails, each half of them.
func (e engines) run(s *iskra.Session, outcomes map[int]outcome, seeds ...int) {
	frames := make([]iskra.DataFrame, len(seeds))
	for i, seed := range seeds {
		frames[i], _ = e.build(s, seed)
	}
	rows, err := iskra.Collect[row](e.Context(), iskra.Union(frames...).Coalesce(1))
	for _, r := range rows {
		outcomes[int(r.Seed)] = outcome{rows: append(outcomes[int(r.Seed)].rows, r)}
	}
	if err != nil && len(seeds) == 1 {
		outcomes[seeds[0]] = outcome{err: err}
	} else if err != nil && len(seeds) > 1 {
		e.run(s, outcomes, seeds[:len(seeds)/2]...)
		e.run(s, outcomes, seeds[len(seeds)/2:]...)
	}
}

// compare returns how many of the seeds fail on both engines.
func (e engines) compare(from, to int) (failing int) {
	ctx, round := e.Context(), from/perQuery
	ansi, zone := fmt.Sprint(round%2 == 0), zones[round%len(zones)]
	for _, s := range []*iskra.Session{e.embedded, e.unoptimized, e.cluster} {
		e.check(cmp.Or(s.Set(ctx, "spark.sql.ansi.enabled", ansi), s.Set(ctx, "spark.sql.session.timeZone", zone)))
	}
	embedded, unoptimized, cluster := map[int]outcome{}, map[int]outcome{}, map[int]outcome{}
	var succeeding []int
	for seed := from; seed < to; seed++ {
		e.run(e.embedded, embedded, seed)
		e.run(e.unoptimized, unoptimized, seed)
		if embedded[seed].err == nil {
			succeeding = append(succeeding, seed)
		} else {
			e.run(e.cluster, cluster, seed)
		}
	}
	e.run(e.cluster, cluster, succeeding...)
	for seed := from; seed < to; seed++ {
		if embedded[seed].err != nil && sameFailure(embedded[seed].err, cluster[seed].err) {
			failing++
		}
		for rules, got := range map[string]outcome{"on": embedded[seed], "off": unoptimized[seed]} {
			if diff := e.difference(seed, got, cluster[seed]); diff != "" {
				_, story := e.build(e.embedded, seed)
				e.Errorf("seed %d (ANSI %s, %s, rules %s), where want is Spark's:\n%s%s", seed, ansi, zone, rules, diff, story)
			}
		}
	}
	return failing
}

// difference returns "" if iskra's outcome is Spark's, or differs from it in a known way.
func (e engines) difference(seed int, got, want outcome) string {
	switch {
	case got.err == nil && want.err == nil:
		gotRows, wantRows := iskra.FromSlice(e.embedded, got.rows), iskra.FromSlice(e.embedded, want.rows)
		diff, err := iskratest.Diff(e.Context(), gotRows, wantRows, iskratest.Within(1e-13))
		e.check(err)
		return diff
	case sameFailure(got.err, want.err):
	case got.err == nil && len(got.rows) == 0 && e.failsOnAConstant(seed):
		e.Logf("seed %d has no rows, and Spark fails on a constant as it plans the query", seed)
	case want.err == nil && e.skipsBesideANull(seed, got.err):
		e.Logf("seed %d fails in an expression that Spark's optimizer replaces with null", seed)
	default:
		return fmt.Sprintf("embedded: %v\ncluster: %.600v\n", got.err, want.err)
	}
	return ""
}

// failsOnAConstant reports a known difference: Spark folds constants even where no row would need them.
func (e engines) failsOnAConstant(seed int) bool {
	p := e.start(e.cluster, seed)
	_, planning := p.build(seed).Explain(e.Context())
	rows, err := p.df.Count(e.Context())
	e.check(err)
	return rows == 0 && planning != nil
}

// skipsBesideANull reports a known difference: Spark drops an expression that its optimizer shows to be null.
func (e engines) skipsBesideANull(seed int, embedded error) bool {
	const excluded = "spark.sql.optimizer.excludedRules"
	e.check(e.cluster.Set(e.Context(), excluded, "org.apache.spark.sql.catalyst.optimizer.NullPropagation"))
	evaluated := map[int]outcome{}
	e.run(e.cluster, evaluated, seed)
	e.check(e.cluster.Set(e.Context(), excluded, ""))
	return sameFailure(embedded, evaluated[seed].err)
}

// sameFailure asks only that both blame the data. Where several rows are at fault, either engine may meet another first.
func sameFailure(embedded, cluster error) bool {
	a, ok := errors.AsType[*sparkerr.Error](embedded)
	b, alsoOK := errors.AsType[*sparkerr.Error](cluster)
	return ok && alsoOK && (a.Condition == b.Condition || blamesData(a) && blamesData(b))
}

// blamesData includes the JVM's own exceptions, which have no condition.
func blamesData(e *sparkerr.Error) bool {
	state := e.SQLState()
	return state == "" || state[0] == '2' || e.Condition == sparkerr.Cluster && !strings.Contains(e.Message, "Cannot reach")
}
