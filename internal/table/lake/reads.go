package lake

import (
	"context"
	"sync"

	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/table"
)

// Reads is what one action has read of a table. Another writer's commit conflicts with the action's if it changes any of that.
type Reads struct {
	mu    sync.Mutex
	scans []scanned
}

type scanned struct {
	files []*File
	// choose returns those of any files that the scan would have read.
	choose func(job Job, files []*File) ([]*File, error)
}

type readsKey string

// ReadsOf returns the action's reads of the table with an ID.
func ReadsOf(ctx context.Context, env table.Env, id string) *Reads {
	reads, _ := plan.Once(context.WithoutCancel(ctx), env.Once(readsKey(id)), func() (*Reads, error) { return new(Reads), nil })
	return reads
}

func (r *Reads) add(t *Table, request table.Request, chosen []*File) {
	r.addChoice(chosen, func(job Job, all []*File) ([]*File, error) { return t.mayMatch(job.Ctx, job.Env, all, request) })
}

func (r *Reads) addChoice(chosen []*File, choose func(Job, []*File) ([]*File, error)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.scans = append(r.scans, scanned{chosen, choose})
}

// Any reports whether the action has read the table at all.
func (r *Reads) Any() bool { return len(r.scans) > 0 }

// Paths returns the set of the files that were read.
func (r *Reads) Paths() map[string]bool {
	paths := map[string]bool{}
	for _, s := range r.scans {
		for _, f := range s.files {
			paths[f.Path] = true
		}
	}
	return paths
}

// WouldRead returns one of some new files that the action would have read too, or nil.
func (r *Reads) WouldRead(job Job, added []*File) (*File, error) {
	for _, s := range r.scans {
		matching, err := s.choose(job, added)
		if err != nil {
			return nil, err
		} else if len(matching) > 0 {
			return matching[0], nil
		}
	}
	return nil, nil
}
