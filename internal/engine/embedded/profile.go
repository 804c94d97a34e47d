//go:build cgo

package embedded

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/iskra-data/iskra/internal/engine/duck"
	"github.com/iskra-data/iskra/internal/engine/profile"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/plan/build"
	"github.com/iskra-data/iskra/internal/sql/ir"
	"github.com/iskra-data/iskra/internal/sql/lower"
	"github.com/iskra-data/iskra/internal/table"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/sparkerr"
)

// profiler gathers what EXPLAIN ANALYZE shows. Any other action has none.
type profiler struct {
	functions profile.Functions
	// opens has a step for each read that the action has listed and inferred.
	opens []profile.Step
	// runs is in the order in which the programs run: one that another needs is lowered first.
	runs []*profiledRun
}

type profiledRun struct {
	program *lower.Program
	names   *profile.Names
	// purpose is what the last statement is for.
	purpose string
	// constant marks a constant that analysis works out, which counts as planning.
	constant bool
	// gathering is the time that each stage took, after its statement, to put its rows in groups.
	gathering []time.Duration
	measured  *duck.Profile
}

// explainAnalyze runs rel, drops its rows, and reports where the time went.
func (c command) explainAnalyze(rel plan.Relation) (plan.Relation, error) {
	p, start := &profiler{}, time.Now()
	c.profiler = p
	optimized, err := c.optimize(rel)
	if err != nil {
		return nil, err
	}
	var rows int64
	err = c.each(optimized, func(b *vector.Batch) error {
		rows += int64(b.Len)
		return nil
	})
	if err != nil {
		return nil, err
	}
	total := profile.Step{Text: "Total", Rows: rows, Time: time.Since(start)}
	last := p.runs[len(p.runs)-1]
	last.purpose = "output " + ir.List(optimized.Columns)
	steps, stages := p.opens, 0
	for _, run := range p.runs {
		if run != last && run.constant {
			continue
		}
		if steps, err = run.appendSteps(steps, &stages); err != nil {
			return nil, err
		}
	}
	rest := profile.Step{Text: "Planning and the rest", Rows: profile.Unmeasured, Time: total.Time}
	for _, s := range steps {
		if s.Depth == 0 {
			rest.Time -= s.Time
		}
	}
	text := profile.Format(append(steps, rest, total))
	if functions := p.functions.String(); functions != "" {
		text += "\n" + functions
	}
	return build.List("plan", []string{text}), nil
}

func (q *query) ReservedIDs() ir.ID {
	if q.profiler == nil {
		return 0
	}
	return profile.Positions
}

func (p *profiler) opened(t table.Table, took time.Duration) {
	p.opens = append(p.opens, profile.Step{Text: "Find the files and schema of " + t.String(), Rows: profile.Unmeasured, Time: took})
}

func (p *profiler) lower(q *query, analyzed *ir.Query) (*lower.Program, error) {
	program, names, err := lower.Profiled(analyzed, &p.functions)
	if err == nil {
		err = program.OpenInputs(q.ctx, q.tableEnv())
	}
	if err != nil {
		return nil, err
	}
	run := &profiledRun{program: program, names: names, gathering: make([]time.Duration, len(program.Stages))}
	run.constant = len(names.Sources) == 0
	run.purpose = "find the values of " + ir.List(analyzed.Columns)
	if len(q.filling) > 0 {
		run.purpose = "for the cache, " + ir.List(analyzed.Columns)
	}
	for i, stage := range program.Stages {
		if stage.After != nil {
			program.Stages[i].After = func() error {
				defer func(start time.Time) { run.gathering[i] = time.Since(start) }(time.Now())
				return stage.After()
			}
		}
	}
	p.runs = append(p.runs, run)
	return program, nil
}

// watch profiles the statements of program, unless they are a provider's own, whose time is in another step.
func (p *profiler) watch(q *query, conn *duck.Conn, program *lower.Program) (err error) {
	if i := slices.IndexFunc(p.runs, func(run *profiledRun) bool { return run.program == program }); i >= 0 {
		p.runs[i].measured, err = conn.Profile(q.tempDir)
	}
	return err
}

// appendSteps adds each statement as a stage, numbered on from *stages.
func (run *profiledRun) appendSteps(steps []profile.Step, stages *int) ([]profile.Step, error) {
	if run.measured == nil || len(run.measured.Statements) != len(run.program.Stages)+1 {
		return nil, sparkerr.Internal("the profile does not have one part for each statement")
	}
	run.names.Kernels, run.names.Scans = run.measured.Kernels, run.measured.Scans
	for i, statement := range run.measured.Statements {
		*stages++
		purpose := run.purpose
		operators, err := run.names.Steps(statement.JSON)
		if err != nil {
			return nil, sparkerr.Internal("cannot read DuckDB's profile: %w", err)
		}
		if i < len(run.program.Stages) {
			if stage := run.program.Stages[i]; stage.Table != nil {
				purpose, run.names.Tables[stage.Table.Name] = "store rows for later stages", fmt.Sprint("Rows of stage ", *stages)
			} else {
				purpose = "gather the input of " + stage.Feeds
				if stage.Visit == nil {
					operators = nameSink(operators)
				}
				operators = slices.Insert(operators, 0,
					profile.Step{Text: "Finish the groups", Rows: profile.Unmeasured, Time: run.gathering[i]})
			}
		}
		steps = append(steps,
			profile.Step{Text: fmt.Sprintf("Stage %d: %s", *stages, purpose), Rows: profile.Unmeasured, Time: statement.Elapsed})
		for _, s := range operators {
			s.Depth++
			steps = append(steps, s)
		}
	}
	return steps, nil
}

// nameSink makes one step of the two with which a stage hands its rows to a job: a call of the
// kernel that takes them, and a count of its results.
func nameSink(steps []profile.Step) []profile.Step {
	if len(steps) < 2 || !strings.HasPrefix(steps[1].Text, "Compute") {
		return steps
	}
	steps[1].Text, steps[1].Time = "Gather", steps[0].Time+steps[1].Time
	for i := range steps {
		steps[i].Depth--
	}
	return steps[1:]
}
