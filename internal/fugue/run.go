package fugue

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/iskra-data/iskra/internal/opaque"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/sparkerr"
)

// program is a compiled script. Each step comes after its inputs.
type program struct {
	steps  []*step
	last   *step
	yields map[string]*step
}

// step is a statement, a suffix, or a frame that the caller gave.
type step struct {
	origin plan.Origin
	// tokens is the statement, zipped any ZIP that it reads, and given the name of the caller's frame.
	tokens, zipped []token
	given          string
	// inputs has a frame once for each time that the step reads it.
	inputs []*step
	// build returns the step's frame, if it has one, after doing any work that it is there for.
	build func(*run) (plan.Relation, error)
	// zip is set on the result of ZIP, which never runs: a transform reads its sides.
	zip *zip

	effect bool // it runs even if nothing reads it
	severs bool // its frame does not read its inputs
	saves  bool // it only writes files
	varies bool // two evaluations may give different rows
	opaque bool // it reads something that the script does not describe
	cached bool

	// overwritten, unless 0, is the index of the first step that removes files that this one reads.
	overwritten int

	reads int
	// until is the index of the last step that can read the frame.
	until int
	rel   plan.Relation
}

const forever = math.MaxInt

// schedule decides which frames to cache, and until when. A frame is cached if it is read twice and
// might differ between the two, or if it outlives its files. Any other is cheap to compute again, or costly to copy.
func (p *program) schedule(results []*step) {
	for _, s := range results {
		// The caller's reads of one frame count once, however many names it has.
		s.reads, s.until = 1, forever
	}
	for i, s := range slices.Backward(p.steps) {
		if s.effect || s.reads > 0 {
			for _, input := range s.inputs {
				input.reads++
			}
		}
		s.until = max(s.until, i)
	}
	if p.onlySaved(results) {
		p.last.reads--
	}
	for _, s := range p.steps {
		s.varies = s.varies || !s.severs && slices.ContainsFunc(s.inputs, func(input *step) bool { return input.varies })
		s.cached = s.cached && (s.effect || s.reads > 0) || s.varies && s.reads > 1
		s.varies = s.varies && !s.cached
	}
	for i, s := range slices.Backward(p.steps) {
		for _, input := range s.inputs {
			input.until = max(input.until, i)
			if !s.severs && !s.cached {
				input.until = max(input.until, s.until)
			}
		}
		s.cached = s.cached || s.overwritten > 0 && s.until > s.overwritten
	}
}

// onlySaved reports whether the last frame is returned unasked, after one SAVE. Most callers
// never read it, and caching it would store all of the rows twice.
func (p *program) onlySaved(results []*step) bool {
	for _, s := range p.yields {
		if s == p.last {
			return false
		}
	}
	return slices.Contains(results, p.last) && p.last.reads == 2 &&
		slices.ContainsFunc(p.steps, func(s *step) bool { return s.saves && s.inputs[0] == p.last })
}

// run is one run of a program.
type run struct {
	*Config
	ctx context.Context
	// current is the step being built.
	current *step
	// selects holds the SQL so far by its text, unless that is the whole script.
	selects map[string]*plan.SQL

	mu sync.Mutex
	// held has the functions that free what the steps have stored, by the index of their last reader.
	held map[int][]func(context.Context) error
}

func (p *program) run(ctx context.Context, config *Config) (*Result, error) {
	var results []*step
	if config.KeepResults {
		for _, s := range p.yields {
			results = append(results, s)
		}
		if p.last != nil && p.last.zip == nil {
			results = append(results, p.last)
		}
	}
	p.schedule(results)
	r := &run{Config: config, ctx: ctx, selects: map[string]*plan.SQL{}, held: map[int][]func(context.Context) error{}}
	finished := false
	defer func() {
		// The first error says more than any that cleaning up gives.
		if !finished {
			_ = r.releaseAll()
		}
	}()
	for i, s := range p.steps {
		if err := cmp.Or(r.runStep(s), r.release(i)); err != nil {
			return nil, blame(s.origin, r.inScript(err))
		}
	}
	result := &Result{Yields: map[string]plan.Relation{}, run: r}
	if config.KeepResults {
		for name, s := range p.yields {
			result.Yields[name] = s.rel
		}
		if p.last != nil {
			result.Last = p.last.rel
		}
	}
	finished = true
	return result, nil
}

func (r *run) runStep(s *step) (err error) {
	r.current = s
	if r.ctx.Err() != nil {
		return r.ctx.Err()
	}
	if s.rel, err = s.build(r); err != nil || s.rel == nil {
		return err
	}
	switch {
	case s.cached:
		return r.cache(s)
	case s.given == "" && (s.reads == 0 || s.reads == 1 && s.until == forever):
		// No later step is sure to find this frame's mistakes.
		_, err = r.Engine.Schema(r.ctx, s.rel)
	}
	return err
}

func (r *run) cache(s *step) error {
	if s.given != "" && r.isCached(s.rel) {
		return nil
	}
	// An engine matches cached plans by their structure. This filter keeps two statements with
	// the same text apart, and keeps the caller's own cache from being freed with the script's.
	unique := &plan.Call{Origin: s.origin, Name: "isnotnull", Args: []plan.Expr{opaque.Literal(s.origin, rand.Int64())}}
	rel := &plan.Filter{Unary: unary(s.origin, s.rel), Condition: unique}
	r.hold(func(ctx context.Context) error {
		_, err := r.Engine.Execute(ctx, &plan.Uncache{Origin: s.origin, Input: rel, IfExists: true})
		return err
	})
	s.rel = rel
	_, err := r.Engine.Execute(r.ctx, &plan.Cache{Origin: s.origin, Input: rel, Eager: true})
	return err
}

// isCached only spares a copy, so it takes any failure for a no.
func (r *run) isCached(rel plan.Relation) bool {
	rows, err := r.ask(r.ctx, &plan.Inspect{Input: rel})
	return err == nil && len(rows) == 1 && rows[0][1] == true
}

// hold has free called once nothing can read the current step's frame.
func (r *run) hold(free func(context.Context) error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.held[r.current.until] = append(r.held[r.current.until], free)
}

func (r *run) release(index int) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.releaseLocked(index)
}

// releaseLocked goes backwards, since a cached plan may read an earlier step's files.
func (r *run) releaseLocked(index int) (err error) {
	for _, free := range slices.Backward(r.held[index]) {
		err = errors.Join(err, free(context.WithoutCancel(r.ctx)))
	}
	delete(r.held, index)
	return err
}

func (r *run) releaseAll() (err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, index := range slices.Backward(slices.Sorted(maps.Keys(r.held))) {
		err = errors.Join(err, r.releaseLocked(index))
	}
	return err
}

// ask returns the few rows of a query, or of a command's report.
func (r *run) ask(ctx context.Context, statement plan.Statement) (rows [][]any, err error) {
	rel, isQuery := statement.(plan.Relation)
	if !isQuery {
		if rel, err = r.Engine.Execute(ctx, statement); err != nil {
			return nil, err
		}
	}
	stream, err := r.Engine.Query(ctx, rel)
	if err != nil {
		return nil, err
	}
	defer stream.Close()
	for {
		batch, err := stream.Next()
		if batch == nil || err != nil {
			return rows, err
		}
		for i := range batch.Len {
			rows = append(rows, apply(batch.Columns, func(v *vector.Vector) any { return v.Get(i) }))
		}
	}
}

func (r *run) count(o plan.Origin, rel plan.Relation) (int64, error) {
	rows, err := r.ask(r.ctx, &plan.Aggregate{Unary: unary(o, rel), Aggs: []plan.Expr{call(o, "count", opaque.Literal(o, 1))}})
	if err != nil {
		return 0, err
	}
	return rows[0][0].(int64), nil
}

// inScript moves an error that a cluster has placed in the text of a SELECT.
func (r *run) inScript(err error) error {
	e, ok := errors.AsType[*sparkerr.Error](err)
	if !ok || r.selects[e.Position.SQL] == nil {
		return err
	}
	placed, o := *e, r.selects[e.Position.SQL].Locate(e.Position.Offset)
	placed.Position.SQL, placed.Position.Offset = o.SQL, o.Offset
	return &placed
}

func unary(o plan.Origin, input plan.Relation) plan.Unary {
	return plan.Unary{Node: plan.NewNode(o), Input: input}
}

// blame is Origin.Blame, but also adds the script's position to an error that has a line of Go.
func blame(o plan.Origin, err error) error {
	if e, ok := errors.AsType[*sparkerr.Error](err); ok && o.SQL != "" && e.Position.SQL == "" {
		placed := *e
		placed.Position.SQL, placed.Position.Offset = o.SQL, o.Offset
		return &placed
	}
	return o.Blame(err)
}
