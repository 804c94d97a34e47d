//go:build cgo

package embedded

import (
	"errors"

	"github.com/iskra-data/iskra/internal/engine/memory"
	"github.com/iskra-data/iskra/internal/sql/ir"
	"github.com/iskra-data/iskra/internal/sql/lower"
	"github.com/iskra-data/iskra/internal/vector"
)

// attempts runs a query with the fastest program first. While that runs out of memory, it tries
// again with one that is slower but needs less.
type attempts struct {
	query    *query
	analyzed *ir.Query
	options  lower.Options
	// program is that of the last attempt.
	program *lower.Program
}

func (q *query) attempt(analyzed *ir.Query) *attempts {
	return &attempts{query: q, analyzed: analyzed, options: lower.Options{BatchBytes: q.memory.Batch(q.threads)}}
}

// run passes a program to use, which must leave nothing behind if it fails.
func (a *attempts) run(use func(*lower.Program) error) (err error) {
	for {
		if a.program, err = a.query.lower(a.analyzed, a.options); err != nil {
			return err
		}
		if err = use(a.program); !a.adapt(err) {
			return err
		}
	}
}

// adapt changes the options so that the error might not recur, and reports whether it could.
func (a *attempts) adapt(err error) bool {
	if !outOfMemory(err) || !a.program.Repeatable {
		return false
	}
	switch wide := errors.Is(err, memory.ErrWideBatch); {
	case wide && a.program.BatchRows == vector.MaxRows:
		a.options.BatchRows = lower.SmallBatch
	case wide && a.program.BatchRows > 1:
		a.options.BatchRows = 1
	case a.program.CanSpillMore && !a.options.Frugal:
		a.options.Frugal = true
	default:
		return false
	}
	return true
}
