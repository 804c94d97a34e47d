package iskra

import (
	"context"
	"log/slog"
	"time"

	"github.com/iskra-data/iskra/internal/engine"
	"github.com/iskra-data/iskra/internal/engine/observed"
)

// QueryReport describes an action or a command.
type QueryReport struct {
	// Text is its SQL, with secrets hidden, or else the steps of its plan. Caller is the file and line of Go that made it.
	Text, Caller string
	Start        time.Time
	Elapsed      time.Duration
	// Rows is how many it returned, or wrote. Files has the paths that it wrote.
	Rows  int64
	Files []string
	// BytesRead counts those of files, and of what was spilled. BytesSpilled is the most that the engine's
	// spill files held meanwhile, for this query and any others. A cluster reports neither, nor what it writes.
	BytesRead, BytesSpilled int64
	Err                     error
}

// OnQuery has hook called as each action or command ends, on the caller's goroutine and with its context.
// Sessions that are made from this one call it too.
func OnQuery(hook func(context.Context, QueryReport)) Option {
	return Option{func(o *engine.Options) {
		if hook != nil {
			o.Hooks = append(o.Hooks, func(ctx context.Context, r engine.Report) { hook(ctx, QueryReport(r)) })
		}
	}}
}

// Logger has each [QueryReport] logged, at the level Info, or Warn if it has an error.
func Logger(logger *slog.Logger) Option {
	if logger == nil {
		return Option{}
	}
	return OnQuery(func(ctx context.Context, r QueryReport) {
		level, attrs := slog.LevelInfo, []any{"text", r.Text, "caller", r.Caller, "elapsed", r.Elapsed, "rows", r.Rows,
			"files", len(r.Files), "bytes_read", r.BytesRead, "bytes_spilled", r.BytesSpilled}
		if r.Err != nil {
			level, attrs = slog.LevelWarn, append(attrs, "error", r.Err.Error())
		}
		logger.Log(ctx, level, "query", attrs...)
	})
}

// Stats is the state of an engine, which all the sessions that were made from one another share.
type Stats struct {
	// These are in bytes, and are 0 on a cluster.
	MemoryUsed, MemoryLimit, Spilled int64
	// Running has the queries that have not ended, oldest first, with their Text, Caller, Start and Elapsed.
	Running []QueryReport
}

// Stats returns the engine's state now.
func (s *Session) Stats(ctx context.Context) (Stats, error) {
	if err := s.ready(ctx); err != nil {
		return Stats{}, err
	}
	memory, err := s.engine.Memory(ctx)
	stats := Stats{MemoryUsed: memory.Used, MemoryLimit: memory.Limit, Spilled: memory.Spilled}
	for _, r := range s.engine.(*observed.Engine).Running() {
		stats.Running = append(stats.Running, QueryReport(r))
	}
	return stats, err
}

// Report has the write fill in r when it ends, with its rows and files.
func (w Writer) Report(r *QueryReport) Writer {
	w.report = r
	return w
}

func (w Writer) reporting(ctx context.Context) context.Context {
	if w.report == nil || ctx == nil {
		return ctx
	}
	return observed.WithReport(ctx, func(r engine.Report) { *w.report = QueryReport(r) })
}
